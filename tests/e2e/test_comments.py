"""Which pull request a job's results and comment go to, and which comment is its own."""

import json
from xml.etree import ElementTree

import pytest

from support.forge import Forge
from support.repository import Repository
from support.standin import StandIn

pytestmark = pytest.mark.sqlite_only

RESULTS = {"results": [{"benchmark": "decode", "samples_ms": [1] * 9}]}


@pytest.fixture
def github():
    forge = Forge(github=True)
    with StandIn(forge) as stand_in:
        forge.stand_in, forge.variables = stand_in, forge.env(stand_in.url)
        yield forge


def test_each_project_and_testbed_has_its_own_comment(tailmark, server, github):
    def check(*flags, status=0):
        tailmark("check", "--post", "--comment", *flags, "-", input=json.dumps(RESULTS), status=status,
                 env=server.cli_env() | github.variables)

    check("--budget", "p50:0.1ms", status=1)
    for _ in range(2):
        check("--project", "other")
        check("--testbed", "@arm")
        check("--comment-id", "shard 2")
    assert [comment["body"].splitlines()[2] for comment in github.comments] == [
        "Project `demo`, testbed `ci`", "Project `other`, testbed `ci`", "Project `demo`, testbed `@arm`",
        "Project `demo`, testbed `ci`, job `shard 2`"]
    assert ["Over budget" in comment["body"] for comment in github.comments] == [True, False, False, False]


def test_a_job_that_follows_a_forks(tailmark, server, github, tmp_path):
    upstream = Repository.create(tmp_path / "upstream", commits=3)
    main, theirs = upstream.line(), upstream.add_commits("theirs", 2, start=upstream.line()[1])
    clone = upstream.shallow_clone(tmp_path / "clone", "main")
    cause = {"event": "pull_request", "head_branch": "main", "head_sha": theirs,
             "head_repository": {"full_name": "them/app"}, "pull_requests": [{"number": 99}]}
    (tmp_path / "event.json").write_text(json.dumps({"workflow_run": cause}))
    env = server.cli_env() | github.variables | {
        "GITHUB_REF": "refs/heads/main", "GITHUB_SHA": main[0], "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}

    def check(folder=clone.path, **fields):
        done = tailmark("check", "--post", "--comment", "-", input=json.dumps(RESULTS | fields), env=env, cwd=folder)
        return server.get("runs", limit=1)["runs"][0], done.stderr

    head = {"label": "them:main", "ref": "main", "sha": "0" * 40, "repo": {"full_name": "them/app"}}
    github.pulls = [{"id": 1, "number": 7, "head": head, "base": {"ref": "main"}}]
    run, told = check()
    assert run["branch"] == "fork:main" and "no comment was written" in told and theirs[:12] in told

    head["sha"] = theirs
    server.post_run(RESULTS | {"git": {"commit": main[1], "branch": "main"}})
    for folder in (clone.path, tmp_path):
        run, told = check(folder)
        assert (run["branch"], run["git"]["commit"], run["git"]["target_branch"]) == ("pull:7", theirs, "main")
        assert "time" in run["git"] or folder == tmp_path, "its ancestry is fetched"
    on_main = {"git": {"commit": main[0], "branch": "main", "pull_request": "8"}}
    for claim in (on_main, on_main | {"key": "tm-" + "0" * 32}, {"imported": True, "git": {"branch": "main"}}):
        assert check(**claim)[0]["branch"] == "pull:7"
    assert len(github.comments) == 1


def test_an_external_pull_request_on_gitlab_is_githubs(tailmark, github):
    with StandIn(Forge(github=False)) as gitlab:
        env = {"GITLAB_CI": "true", "CI_API_V4_URL": gitlab.url, "CI_PROJECT_ID": "42", "GITLAB_TOKEN": "forge-token",
               "CI_EXTERNAL_PULL_REQUEST_IID": "7", "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY": "us/app"}
        check = ("check", "--comment", "--budget", "1s", "-")
        assert "pull request is on GitHub" in tailmark(*check, input=json.dumps(RESULTS), env=env).stderr
        env |= {"GITHUB_TOKEN": "forge-token", "GITHUB_API_URL": github.stand_in.url}
        tailmark(*check, input=json.dumps(RESULTS), env=env)
    assert not gitlab.requests and len(github.comments) == 1


@pytest.mark.parametrize("marker", ["GITEA_ACTIONS", "FORGEJO_ACTIONS"])
def test_gitea_gives_every_comment_on_every_page(tailmark, marker):
    """tests/forges tries the real one."""
    comments = []

    def answer(request):
        if request.path == "/user":
            return 403, {}
        if request.method == "POST":
            comments.append(request.json | {"id": len(comments) + 1, "user": {"id": -2, "login": "actions"}})
        return 200, comments if request.method == "GET" else {}

    with StandIn(answer) as gitea:
        env = Forge(True).env(gitea.url) | {marker: "true"}
        for _ in range(2):
            tailmark("check", "--comment", "--budget", "1s", "-", input=json.dumps(RESULTS), env=env)
            comments[0]["user"] = {"id": 5, "login": "somebody"}
        tailmark("check", "--comment", "--budget", "1s", "-", input=json.dumps(RESULTS), env=env)
    assert len(comments) == 2 and len(gitea.requests) < 15
    assert (gitea.requests[-1].method, gitea.requests[-1].path) == ("PATCH", "/repos/us/app/issues/comments/2")


def test_a_merge_request_with_no_token_is_told_why_and_gets_its_junit_file(tailmark, server, tmp_path):
    server.post_run(RESULTS)
    env = server.cli_env(token="") | {"GITLAB_CI": "true", "CI_COMMIT_REF_PROTECTED": "false"}
    for source, cause in (("-", "clear 'Protect variable'"), ("missing.json", "missing.json")):
        done = tailmark("check", "--post", "--report-file", "junit=report.xml", source, input=json.dumps(RESULTS),
                        env=env, status=2)
        error = ElementTree.parse(tmp_path / "report.xml").find(".//error")
        assert cause in done.stderr and cause in error.get("message")


@pytest.mark.once
def test_dependabot_is_told_why_it_has_no_token(tailmark, server):
    env = {"TAILMARK_SERVER": server.url, "GITHUB_ACTIONS": "true", "GITHUB_ACTOR": "dependabot[bot]"}
    assert "its own secrets" in tailmark("check", "-", input=json.dumps(RESULTS), env=env, status=2).stderr
