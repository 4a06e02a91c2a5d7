"""The CI jobs that the manual and the server give. tests/packages runs them in a clean system too."""

import random

import pytest
import yaml

from support.jobs import Machine, Pipeline, recipe
from support.repository import Repository

pytestmark = [pytest.mark.once, pytest.mark.plain_build]


def served(server, /, **query):
    return {job["name"]: job["text"] for job in server.get("/api/v1/ci-jobs", token=None, **query)["jobs"]}


@pytest.fixture
def pipeline(server, tmp_path):
    (tmp_path / "machine").mkdir()
    return lambda words: Pipeline(recipe(words), server, Machine(tmp_path / "machine"), tmp_path / "upstream")


def test_the_manual_has_the_servers_jobs(server):
    jobs = served(server)
    assert (jobs["github"], jobs["gitlab"]) == (recipe("merge_group"), recipe("rules:"))
    assert jobs["gitea"] == jobs["github"].replace("  merge_group:\n", "")
    lines = jobs["gitea"].replace("ubuntu-latest", "docker").splitlines()
    assert jobs["forgejo"].splitlines() == [line for line in lines if not line.startswith("permissions")]


def test_init_writes_the_manuals_job(tailmark, tmp_path):
    repository = Repository.create(tmp_path / "app")
    tailmark("init", cwd=repository.path)
    assert (repository.path / ".github/workflows/benchmarks.yml").read_text() == recipe("merge_group")


def test_what_is_filled_in_stays_text(server):
    draw = random.Random(1)
    branches = ["".join(draw.choices("ab1./-_:#,'\"{}&@ é<>|", k=draw.randint(1, 6))) for _ in range(60)]
    for branch, project in zip(["1.10", "on", "<server>", *branches], ["1e3", "null", "No", *["a.b"] * 60]):
        job = yaml.safe_load(served(server, server="http://[::1]:80/a/", project=project, branch=branch)["github"])
        assert job[True]["push"]["branches"] == [branch]  # YAML 1.1 reads the key `on` as true
        assert job["jobs"]["benchmarks"]["env"] == {"TAILMARK_SERVER": "http://[::1]:80/a", "TAILMARK_PROJECT": project}
    assert "['c\\+\\+']" in served(server, branch="c++")["github"]
    for name, value in [("server", "https://a/$(id)"), ("project", "a b"), ("branch", "a\nb"), ("branch", "${{ x }}")]:
        assert server.request("GET", "/api/v1/ci-jobs", status=400, **{name: value}).json["detail"].startswith(name)


@pytest.mark.parametrize("words", ["merge_group", "rules:"])
def test_from_install_to_a_failed_pull_request(pipeline, server, words):
    project = pipeline(words)
    project.fill_main(pushes=1)
    project.fail_the_pull_request()
    if project.is_github:
        project.fail_a_forks_pull_request()

    lost = project.job(project.slow, text=project.text.replace(server.url, f"{server.url}/nowhere"))
    assert lost.returncode == 22 and not project.artifact("work").exists(), "a failed download ends the job"
