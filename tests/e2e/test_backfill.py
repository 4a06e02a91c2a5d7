"""tailmark backfill, against a real server."""

import pytest

from support.timed_history import BUILD, HARNESS, create, files
from support.workloads import FEW, lines_in, wait_until, write


@pytest.fixture
def backfill(tailmark, server, tmp_path):
    tailmark.env |= server.cli_env() | {"LOG": str(tmp_path / "log")}
    return lambda *arguments, **options: tailmark("backfill", *arguments, cwd=tmp_path / "repo", **options)


def test_coarse_first_then_resumed_and_in_place(backfill, server, tmp_path):
    _, commits = create(tmp_path / "repo", [files(10 + i, broken=i in (4, 8)) for i in range(9)])
    arguments = ("main", "--build", f"head -1 figures.txt >> $LOG; {BUILD}", *HARNESS)
    assert "2 measured, 2 recorded as failed, 0 already done, 5 left" in backfill(*arguments, "--limit", 4).stdout
    assert lines_in(tmp_path / "log") == ["18", "10", "14", "16"]
    assert "5 measured, 0 recorded as failed, 4 already done, 0 left" in backfill(*arguments).stdout
    assert "0 measured" in backfill(*arguments).stdout and len(lines_in(tmp_path / "log")) == 9
    points = server.history("work")
    assert [point["commit"] for point in points] == commits
    assert [point.get("failed") or point["p50"] / 1e6 for point in points] == [10, 11, 12, 13, True, 15, 16, 17, True]
    assert points[0]["time"].startswith("2023-11-14T22:13:20")
    assert "the build exited with status 1" in server.get(f"results/{points[4]['result']}")["error"]
    assert "2 measured, 0 recorded as failed, 7 already done" in backfill("main", *HARNESS).stdout


def test_it_joins_and_skips_what_ci_has_measured(backfill, tailmark, server, tmp_path):
    repository, commits = create(tmp_path / "repo", [files(1)] * 4)
    tailmark("run", *FEW, "--name", "work", "--", "true", cwd=repository.path)
    write(repository.path / "source.sh", "dirty")
    done = backfill("HEAD~3..", "--build", "echo >> $LOG", *FEW, "--name", "work", "--", "true")
    assert "2 measured, 0 recorded as failed, 1 already done" in done.stdout and len(lines_in(tmp_path / "log")) == 2
    assert [point["commit"] for point in server.history("work")] == commits[1:]
    assert "3 measured" in backfill("HEAD~3..", *FEW, "--name", "other", "--", "true").stdout
    assert "1 measured" in backfill("HEAD~..", "--again", *FEW, "--name", "work", "--", "true").stdout


def test_commits_go_to_their_own_branch(backfill, server, tmp_path):
    repository, commits = create(tmp_path / "repo", [files(10)] * 2)
    feature = repository.add_commits("feature", 1, start="main")
    side = repository.add_commits("side", 1, start="main")
    merge = repository.add_commits("merged", 1, start="feature", merge="side")
    pull_request = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": "refs/pull/7/merge",
                    "GITHUB_HEAD_REF": "topic", "GITHUB_BASE_REF": "main"}
    backfill("merged", *HARNESS, env=pull_request)
    assert {run["git"]["commit"]: (run["branch"], run["testbed"]) for run in server.get("runs")["runs"]} == {
        commits[0]: ("main", "ci"), commits[1]: ("main", "ci"), feature: ("merged", "ci"), merge: ("merged", "ci")}
    assert "--branch" in backfill(f"main..{side}", *HARNESS, status=2).stderr


def test_an_old_change_is_found_and_alerts_nobody(backfill, tailmark, server, tmp_path):
    repository, commits = create(tmp_path / "repo", [files((100 if i < 10 else 150) + i % 3 / 10) for i in range(20)])
    tailmark("post", "--name", "work", "--unit", "ms", "figures.txt", cwd=repository.path)
    backfill("main", *HARNESS)
    wait_until(lambda: [change["commit"] for change in server.get("changes")["changes"]] == [commits[10]])
    assert server.get("alerts")["alerts"] == []


def test_a_wrong_recipe_posts_nothing(backfill, server, tmp_path):
    create(tmp_path / "repo", [files(1)] * 12)
    done = backfill("main", "--build", "echo >> $LOG; mkae", "--", "true", status=2)
    assert "nothing is posted" in done.stderr and len(lines_in(tmp_path / "log")) == 8
    assert server.get("/api/v1/projects")["projects"] == []
    assert "older end comes first" in backfill("main..main~2", "--", "true", status=2).stderr
    assert "'nope' is no commit" in backfill("nope..main", "--", "true", status=2).stderr
