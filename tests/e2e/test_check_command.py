"""check, compare and changes, through the CLI and the real server."""

import json
import random
import shlex

import pytest

from support.repository import Repository
from support.standin import StandIn

MACHINE = {"cpu": "test", "arch": "x86_64", "cores": 2}
AWKWARD = "a b'; touch injected; $(touch injected)"


def run_of(levels, seed, **fields):
    rng = random.Random(seed)
    results = []
    for name, level in levels.items():
        median = level * rng.gauss(1, 0.02)
        results.append({"benchmark": name, "samples_ms": [round(median * rng.gauss(1, 0.01), 5) for _ in range(30)]})
    return {"machine": MACHINE, "testbed": "ci", "results": results} | fields


@pytest.fixture
def project(server, tmp_path):
    """A repository of 91 commits, of which every third has been measured."""
    repository = Repository.create(tmp_path / "app", commits=91)
    line = repository.line()
    for i in range(89, 0, -3):
        server.post_run(run_of({AWKWARD: 1, "steady": 5}, i, git={"commit": line[i], "ancestors": line[i + 1:]}))
    return repository


def test_a_pull_request_in_a_one_deep_clone(tailmark, server, project, tmp_path):
    line = project.line()
    clone = project.shallow_clone(tmp_path / "clone", project.add_commits("feature", 1, start=line[0]))
    env = server.cli_env() | {"GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": "7", "CI_COMMIT_REF_NAME": "feature",
                              "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}

    def check(level, *flags, status, **variables):
        text = json.dumps(run_of({AWKWARD: level, "steady": 5}, 1000))
        return tailmark("check", *flags, "-", input=text, env=env | variables, cwd=clone.path, status=status).stdout

    report = json.loads(check(1, "--json", status=0))
    assert (report["verdict"], report["judged"], report["baseline"]["commit"]) == ("pass", 2, line[2])
    assert "accepted" in check(5, "--accept", "a b*", status=0)
    assert "accepted" in check(5, status=0, CI_MERGE_REQUEST_DESCRIPTION=f"Why\r\nTailmark-Accept: `{AWKWARD}`\r\n")
    assert server.get("runs", branch="feature")["runs"] == []
    text = check(5, "--post", status=1)
    summary, head, baseline = text.splitlines()[:3]
    assert summary == "Judged 2 of 2 benchmarks: 1 regressed, 1 unchanged." and baseline.startswith("Baseline: main")
    assert head.startswith("Commit: ") and head.endswith(' "feature 0"')
    assert len(server.history("steady", branch="feature")) == 1

    compared = tailmark("compare", "--json", "main", "HEAD", env=env, cwd=clone.path, status=1)
    assert json.loads(compared.stdout)["results"][0]["benchmark"] == AWKWARD


def test_a_rerun_decides_a_suspect(tailmark, server, project, tmp_path):
    first = tmp_path / "first.json"
    first.write_text(json.dumps(run_of({AWKWARD: 1.25, "steady": 5}, 1000)))
    for name, level in (("slow", 1.25), ("usual", 1)):
        (tmp_path / name).write_text(json.dumps(run_of({AWKWARD: level}, 1001)))
    script = project.path / "again"
    script.write_text('#!/bin/sh\ncat "../$1"; shift; printf "%s\\n" "$@" "$TAILMARK_TOKEN" > ../given\n')
    script.chmod(0o755)

    def check(*flags, status):
        return tailmark("check", first, *flags, env=server.cli_env(), cwd=project.path, status=status)

    assert "A repeat would decide" in check(status=0).stdout
    check("--rerun", "./again slow", status=1)
    assert (tmp_path / "given").read_text() == AWKWARD + "\n\n" and not list(tmp_path.rglob("injected"))
    check("--rerun", "./again usual", status=0)
    check(tmp_path / "slow", status=1)
    stale = check("--rerun", "true", "--rerun-output", first, status=2)
    assert "anew" in stale.stderr and stale.stdout.startswith("Judged")
    check("--rerun", f"./again slow \"$@\" > {shlex.quote(str(first))}", "--rerun-output", first, status=1)
    folder = tmp_path / "results"
    folder.mkdir()
    (folder / "first.json").write_text(first.read_text())
    assert "no newly written file" in check("--rerun", "true", "--rerun-output", folder, status=2).stderr
    check("--rerun", './again usual "$@" > ../results/second.json', "--rerun-output", folder, status=0)


@pytest.mark.plain_build
def test_a_command_is_measured_judged_and_posted(tailmark, server):
    done = tailmark("check", "--post", "--name", "nothing", "--repeats", "5", "--", "true", env=server.cli_env())
    assert done.stdout.startswith("Judged 0 of 1 benchmark") and len(server.history("nothing")) == 1


@pytest.mark.plain_build
def test_a_suspect_command_is_measured_once_more(tailmark):
    def gate(request):
        failed = len(request.json) == 2
        return 200, {"verdict": "regressed" if failed else "inconclusive", "failed": failed, "judged": 1, "total": 1,
                     "repeat": ["nothing", "never measured"], "results": []}

    with StandIn(gate) as stand_in:
        tailmark("check", "--server", stand_in.url, "--name", "nothing", "--repeats", "5", "--", "true", status=1)
    first, second = (run["results"][0]["samples"] for run in stand_in.requests[-1].json)
    assert len(stand_in.requests) == 2 and len(first) == len(second) == 5 and first != second
    assert ["same_job=true" in request.path for request in stand_in.requests] == [False, True]


def test_check_with_no_server_in_reach_saves_what_it_would_post(tailmark, server):
    server.stop()
    done = tailmark("check", "--post", "--retry-for", "0", "-", input=json.dumps(run_of({"a": 1}, 1)),
                    env=server.cli_env(), status=2)
    assert "cannot reach" in done.stderr and "tailmark post --server" in done.stderr


def test_budgets_need_no_server(tailmark, tmp_path):
    (tmp_path / "frame.txt").write_text("".join(f"{20 + i % 5}\n" for i in range(400)))

    def check(*flags, status):
        return tailmark("check", "--unit", "ms", "frame.txt", *flags, status=status)

    assert "against 33.3 ms a call, 41.67 fps at p99" in check("--fps", "30", status=0).stdout
    assert "budget missed" in check("--fps", "60", status=1).stdout
    check("--fps", "60", "--frames", "2", status=0)
    check("--budget", "p50:21ms", status=1)
    assert "1 accepted" in check("--budget", "p50:21ms", "--accept", "frame", status=0).stdout
    for budget in ("p50:21ms", "21ms miss 1%"):
        assert "names no percentile" in check("--budget", budget, "--may-miss", "5%", status=2).stderr
    assert "nothing to judge by" in check(status=2).stderr


def test_a_benchmark_that_its_tool_gave_as_failed_is_reported_and_not_stored(tailmark, server, tmp_path):
    rows = [{"name": "sound", "iterations": 9, "real_time": 5, "cpu_time": 5, "time_unit": "ns"},
            {"name": "broken", "error_occurred": True, "error_message": "no input"},
            {"name": "idle", "skipped": True}]
    (tmp_path / "out.json").write_text(json.dumps({"context": {"num_cpus": 2}, "benchmarks": rows}))
    for flags, env in ((["--budget", "1ms"], {}), (["--post"], server.cli_env()), (["out.json"], server.cli_env())):
        report = json.loads(tailmark("check", "--json", "out.json", *flags, env=env, status=2).stdout)
        errors = {row["benchmark"]: row["error"] for row in report["results"]}
        assert errors == {"broken": "failed: no input", "sound": None} and report["errors"] == 1
    assert {series["benchmark"] for series in server.get("series")["series"]} == {"sound"}


def test_two_files_need_no_server(tailmark, tmp_path):
    for name, level in (("before.txt", 100), ("after.txt", 200)):
        (tmp_path / name).write_text("".join(f"{level + i % 3}\n" for i in range(50)))
    assert "1 regressed" in tailmark("compare", "--unit", "ms", "before.txt", "after.txt", status=1).stdout
    assert "1 improved" in tailmark("compare", "--unit", "ms", "after.txt", "before.txt").stdout
    assert "absent.txt" in tailmark("compare", "--unit", "ms", "before.txt", "absent.txt", status=2).stderr


def test_changes_are_listed_and_triaged(tailmark, server):
    for i in range(40):
        git = {"commit": f"c{i}", "ancestors": [f"c{i - 1}"] if i else []}
        server.post_run(run_of({"decode": 1 if i < 25 else 2}, i, git=git))

    def changes(*arguments, **options):
        return tailmark("changes", *arguments, env=server.cli_env(), **options).stdout

    [change] = json.loads(changes("--json"))["changes"]
    assert change["commit"] == "c25" and "regressed" in changes() and "c25" in changes("--csv")
    assert "on purpose" in changes(change["id"], "--mark", "accepted", "--note", "on purpose")
    assert changes("--state", "open") == "No changes.\n"
    changes("--mark", "fixed", status=2)
