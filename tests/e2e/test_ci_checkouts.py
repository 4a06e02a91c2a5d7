"""Git in the checkouts that CI services make: their credentials, their owners and their lack of branches."""

import json

import pytest

from support.forge import git_over_http
from support.jobs import HELPER
from support.repository import Repository
from support.standin import StandIn
from support.timed_history import HARNESS, create, files
from support.workloads import write

pytestmark = pytest.mark.sqlite_only

RESULTS = json.dumps({"results": [{"benchmark": "decode", "samples_ms": [1, 2, 3]}]})


def saved_git(tailmark, folder, **env):
    done = tailmark("check", "--budget", "1s", "--output", tailmark.folder / "run.json", "-", input=RESULTS, cwd=folder,
                    env=env)
    return json.loads((tailmark.folder / "run.json").read_text()).get("git", {}), done.stderr


@pytest.mark.parametrize("name", ["CI_JOB_TOKEN", "BUILDKITE_AGENT_ACCESS_TOKEN", "GH_TOKEN"])
def test_a_credential_helper_gets_the_jobs_token(tailmark, tmp_path, name):
    upstream = Repository.create(tmp_path / "upstream", commits=4)
    clone = upstream.shallow_clone(tmp_path / "clone", "main")
    helper = f'!f() {{ echo username=ci; echo "password=${name}$TAILMARK_TOKEN"; }}; f'
    clone.git("config", "--file", tmp_path / "runner.conf", "credential.helper", helper)
    clone.git("config", "include.path", tmp_path / "runner.conf")
    with StandIn(git_over_http(upstream, "the-password")) as remote:
        clone.git("remote", "set-url", "origin", f"{remote.url}/app")
        git, _ = saved_git(tailmark, clone.path, TAILMARK_TOKEN="not-for-git", **{name: "the-password"})
    assert git["ancestors"] == upstream.line()[1:]


def test_a_submodule_is_fetched_with_the_jobs_token(tailmark, tmp_path):
    library, [version] = create(tmp_path / "library", [{"version": "one\n"}])
    repository, _ = create(tmp_path / "repo", [files(1)])
    repository.git("config", "--file", tmp_path / "home/.gitconfig", "credential.helper", HELPER)
    with StandIn(git_over_http(library, "the-password")) as remote:
        write(repository.path / ".gitmodules", f'[submodule "lib"]\npath = lib\nurl = {remote.url}/app\n')
        repository.git("update-index", "--add", "--cacheinfo", f"160000,{version},lib", ".gitmodules")
        repository.git("commit", "-qm", "with the library")
        repository.git("rm", "-q", "--cached", "lib")
        tailmark("ab", "--base", "HEAD", "--build", f"echo $(cat lib/version) $CI_JOB_TOKEN >> {tmp_path}/log",
                 "--repeats", 1, "--", "true", cwd=repository.path, env={"CI_JOB_TOKEN": "the-password"})
    assert (tmp_path / "log").read_text() == "\none\n"


def test_a_checkout_of_another_owner_is_read_inside_the_workspace_only(tailmark, tmp_path):
    repository = Repository.create(tmp_path / "app", commits=3)
    (repository.path / "sub").mkdir()
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    for job in ({"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path)},
                {"GITLAB_CI": "true", "CI_PROJECT_DIR": f"{repository.path}/"}):
        assert saved_git(tailmark, repository.path / "sub", **foreign, **job)[0]["ancestors"] == repository.line()[1:]
    for job in ({}, {"GITHUB_WORKSPACE": str(tmp_path)},
                {"GITLAB_CI": "true", "CI_PROJECT_DIR": f"{repository.path}/sub"}):
        git, told = saved_git(tailmark, repository.path / "sub", **foreign, **job)
        assert "commit" not in git and "dubious ownership" in told


def test_branches_that_only_origin_has(tailmark, server, tmp_path):
    upstream, commits = create(tmp_path / "upstream", [files(10 + i) for i in range(4)])
    topic = upstream.add_commits("topic", 1, start=commits[-1])
    clone = Repository.create(tmp_path / "clone", commits=0)
    clone.git("remote", "add", "origin", upstream.path)
    clone.git("fetch", "-q", "origin")
    clone.git("checkout", "-q", "--detach", commits[-1])

    def run(*arguments, status=0, **env):
        return tailmark(*arguments, cwd=clone.path, env=server.cli_env() | env, status=status)

    assert "testbed" not in run("backfill", "main~2..main", *HARNESS, CI="true").stderr
    assert [point["commit"] for point in server.history("work")] == commits[2:]
    assert commits[2][:7] in run("compare", "main~1", "main", status=None).stdout
    assert "testbed 'local'" in run("backfill", "main..topic", *HARNESS).stderr
    assert [each["git"]["commit"] for each in server.get("runs", branch="topic")["runs"]] == [topic]
    assert "testbed" not in run("backfill", "main..topic", "--testbed", "local", *HARNESS).stderr
    run("ab", "--base", "main", "--repeats", 1, "--", "true")

    clone.git("branch", "main", commits[0])
    assert "no commit" in run("backfill", "main~2..main", *HARNESS, status=2).stderr
