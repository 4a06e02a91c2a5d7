"""POST /check, GET /compare and budgets, against a real server."""

import random
from datetime import datetime, timedelta, timezone

import pytest

MACHINE = {"cpu": "Test CPU", "arch": "x86_64", "cores": 4}


def clock(hours):
    return (datetime(2026, 1, 1, tzinfo=timezone.utc) + timedelta(hours=hours)).isoformat()


def bare(value, name="decode", **fields):
    return {"benchmark": name, "unit": "ns", "value": value} | fields


def run(results, commit="head", parents=(), hours=500, branch="feature", **git):
    return {"machine": MACHINE, "results": results,
            "git": {"commit": commit, "branch": branch, "ancestors": list(parents), "time": clock(hours)} | git}


def post_history(server, levels, make=lambda value: [bare(value)], branch="main", prefix="c", root=(), start=0):
    """Commits c0, c1, ... at the given levels, with 1% of noise."""
    noise = random.Random(1)
    for index, level in enumerate(levels):
        parents = [f"{prefix}{index - 1}"] if index else root
        server.post_run(run(make(level * noise.gauss(1, 0.01)), f"{prefix}{index}", parents, start + index, branch))


def check(server, body, **query):
    return server.request("POST", "check", body, status=200, **query).json


def verdicts(report):
    return {row["benchmark"]: row["verdict"] for row in report["results"]}


def test_one_run_fails_only_beyond_doubt_and_a_repeat_decides(server):
    post_history(server, [1000] * 20)

    def judge(*values):
        return check(server, [run([bare(value)], parents=["c19"]) for value in values])

    assert [judge(value)["verdict"] for value in (1005, 1100, 2000, 500)] == [
        "pass", "inconclusive", "regressed", "improved"]
    suspect = judge(1100)
    assert (suspect["repeat"], suspect["failed"], suspect["judged"], suspect["total"]) == (["decode"], False, 1, 1)
    assert judge(1100, 1000)["verdict"] == "pass"
    confirmed = judge(1100, 1110)
    assert confirmed["failed"] and confirmed["repeat"] == []
    [median] = confirmed["results"][0]["statistics"]
    assert 1.05 < median["ratio_low"] < median["ratio"] < median["ratio_high"] < 1.16
    assert len(server.history("decode")) == 20 and len(server.get("runs")["runs"]) == 20


def test_baseline_is_the_nearest_measured_ancestor(server):
    post_history(server, [1000] * 15 + [1500] * 10)
    early = check(server, run([bare(1500)], parents=["skipped", "c12"]))
    assert (early["verdict"], early["baseline"]["commit"], early["baseline"]["branch"]) == ("regressed", "c12", "main")
    assert "ancestor" in early["baseline"]["reason"]
    for parent in ("c15", "c16", "c17", "c24"):
        assert check(server, [run([bare(1510)], parents=[parent])] * 2)["verdict"] == "pass"

    server.post_run(run([bare(1000)], "side", ["c10"], branch="side"))
    assert check(server, run([bare(1000)], parents=["side"]))["baseline"]["commit"] == "c10"
    shallow = check(server, run([bare(1000)], parents=["unknown"], hours=9.5))
    assert shallow["baseline"]["commit"] == "c9" and "no later" in shallow["baseline"]["reason"]


def test_a_posted_run_is_not_its_own_baseline(server):
    post_history(server, [1000] * 10)
    slow = run([bare(2000)], "c10", ["c9"], branch="main")
    loose = {"machine": MACHINE, "time": clock(100), "results": [bare(2000)]}
    for document in (slow, loose):
        server.post_run(document)
        assert check(server, document)["verdict"] == "regressed"


def test_pull_request_uses_its_target_branch(server):
    post_history(server, [1000] * 10)
    post_history(server, [2000] * 2, branch="release", prefix="r", root=["c9"], start=10)
    report = check(server, run([bare(2000)], parents=["r1"], target_branch="release", pull_request="7"))
    assert (report["verdict"], report["baseline"]["commit"]) == ("pass", "r1")
    assert check(server, run([bare(2000)], parents=["r1"]))["verdict"] == "regressed"
    unmeasured = check(server, run([bare(1000)], parents=["c9"], target_branch="stacked"))
    assert unmeasured["verdict"] == "pass" and "stacked has no runs" in unmeasured["baseline"]["reason"]


def test_unlike_results_have_no_baseline(server):
    post_history(server, [1000] * 8)
    slow = run([bare(9000)], parents=["c7"])
    cases = {
        "hardware": slow | {"machine": MACHINE | {"cpu": "Other"}},
        "testbed": slow | {"testbed": "laptop"},
        "version": slow | {"results": [bare(9000, version="2")]},
        "new benchmark": slow | {"results": [bare(9000, "other")]},
        "0 of the 5": slow | {"results": [{"benchmark": "decode", "unit": "ns", "samples": [9000] * 9}]},
        "3 of the 5": run([bare(9000)], parents=["c2"]),
    }
    for cause, document in cases.items():
        report = check(server, document)
        assert (report["verdict"], report["judged"], report["failed"]) == ("no_baseline", 0, False)
        assert cause in report["results"][0]["reason"]


def test_failed_and_overridden_results_are_no_baseline(server):
    post_history(server, [1000] * 8)
    overridden = bare(5000, conditions={"overridden": True})
    server.post_run(run([overridden], "c8", ["c7"], 8, "main"))
    server.post_run(run([{"benchmark": "decode", "error": "crashed"}], "c9", ["c8"], 9, "main"))
    report = check(server, run([bare(2000)], parents=["c9"]))
    assert (report["verdict"], report["baseline"]["commit"]) == ("regressed", "c7")
    assert check(server, run([overridden], parents=["c9"]))["verdict"] == "inconclusive"
    failed = check(server, run([{"benchmark": "decode", "error": "crashed"}], parents=["c9"]))
    assert (failed["errors"], failed["judged"], failed["results"][0]["error"]) == (1, 0, "crashed")


def test_accepting_muting_and_smallest_change(server):
    def results(value):
        return [bare(value), bare(1e6 / value, "rate", metric="rate", unit="ops/s", better="higher")]

    post_history(server, [1000] * 10, results)
    slow = run(results(2000), parents=["c9"])
    assert verdicts(check(server, slow)) == {"decode": "regressed", "rate": "regressed"}
    assert check(server, slow, accept="dec*")["failed"]
    server.request("PUT", "benchmark-settings", {"benchmark": "rate", "muted": True}, status=200)
    accepted = check(server, slow, accept="dec*")
    assert accepted["verdict"] == "pass" and all(row["accepted"] for row in accepted["results"])
    server.request("PUT", "benchmark-settings", {"benchmark": "decode", "smallest_change": 0.6}, status=200)
    assert verdicts(check(server, run(results(1500), parents=["c9"])))["decode"] == "pass"


def test_tail_regression_under_a_flat_median(server):
    noise = random.Random(2)

    def results(level, stall=1):
        samples = [round(level * noise.gauss(1, 0.05) * (stall if index % 40 == 0 else 1)) for index in range(400)]
        return [{"benchmark": "decode", "unit": "ns", "samples": samples}]

    post_history(server, [1e6] * 12, results)
    [row] = check(server, run(results(1e6, 2.2), parents=["c11"]))["results"]
    assert (row["verdict"], row["statistic"], row["statistics"][0]["verdict"]) == ("regressed", "p99", "pass")


def test_a_slow_host_is_told_from_a_slow_benchmark(server):
    noise = random.Random(3)

    def results(host, first=1):
        return [bare(host * noise.gauss(1, 0.015) * (1 if index else first), f"b{index}") for index in range(12)]

    post_history(server, [1350 if index % 10 == 4 else noise.gauss(1000, 50) for index in range(30)], results)

    def judge(*parts):
        return check(server, [run(part, parents=["c29"]) for part in parts])

    assert judge(results(1350), results(1350))["verdict"] == "pass"
    suspect = results(1350, 1.14)
    assert judge(suspect)["repeat"] == ["b0"]
    assert [name for name, got in verdicts(judge(suspect, suspect[:1])).items() if got != "pass"] == ["b0"]
    doubled = judge(results(2000), results(2000))
    assert set(verdicts(doubled).values()) == {"regressed"} and doubled["suite"]["ratio"] == pytest.approx(2, rel=0.1)


def test_budgets(server):
    def frames(ms, n=400, **fields):
        return run([{"benchmark": "render", "samples_ms": [ms] * n, "frames": 3} | fields], branch="main")

    posted = server.post_run(frames(120))
    own = check(server, frames(120, budget={"percentile": 99, "limit": 100}))
    assert (own["verdict"], own["results"][0]["budget"]["verdict"]) == ("regressed", "missed")

    path = f"series/{posted['results'][0]['series']}/budget"
    assert server.get(path) == {"budget": None}
    server.request("POST", "budgets", {"benchmark": "ren*", "fps": 10}, status=201)
    rule = server.request("POST", "budgets", {"benchmark": "ren*", "fps": 30}, status=201).json
    assert server.get("budgets")["budgets"] == [rule]
    budget = server.get(path)["budget"]
    assert (budget["verdict"], budget["deadline"], budget["fps"]) == ("missed", 1e8, 25)
    assert check(server, frames(120, budget={"limit": 5000}))["failed"]
    assert check(server, frames(90))["results"][0]["budget"]["verdict"] == "met"
    assert check(server, frames(90, 200))["results"][0]["budget"]["verdict"] == "unproven"
    assert check(server, [frames(90, 200)] * 2)["results"][0]["budget"]["verdict"] == "met"

    for body, field in (({"fps": 30}, "benchmark"), ({"benchmark": "a"}, "limit"),
                        ({"benchmark": "a", "fps": 1, "percentile": 100}, "percentile")):
        assert field in server.request("POST", "budgets", body, status=400).json["detail"]
    server.request("DELETE", f"budgets/{rule['id']}", status=204)
    server.request("DELETE", f"budgets/{rule['id']}", status=404)
    assert not check(server, frames(120))["failed"]


def test_compare_runs_commits_and_branches(server):
    noise = random.Random(4)
    post_history(server, [1000] * 20, lambda value: [bare(value), bare(noise.lognormvariate(7, 0.25), "noisy")],
                 prefix="commit")
    noisy = server.history("noisy")[-1]["p50"]
    head = run([bare(1300), bare(noisy * 1.3, "noisy"), bare(1, "new")], "abcdef123", ["commit19"])
    posted = server.post_run(head | {"metadata": {"compiler": "clang"}})
    for side in ("feature", "branch:feature", "abcdef1", "commit:abcdef123", f"run:{posted['id']}"):
        report = server.get("compare", base="main", head=side)
        assert verdicts(report) == {"decode": "regressed", "noisy": "pass", "new": "no_baseline"}
        assert (report["base"]["commit"], report["head"]["runs"]) == ("commit19", [posted["id"]])
    assert {"name": "metadata.compiler", "before": None, "after": "clang"} in report["differences"]
    assert verdicts(server.get("compare", base="feature", head="main"))["decode"] == "improved"
    assert server.get("compare", base="commit3", head="commit:commit18")["verdict"] == "pass"
    assert b"decode" in server.request("GET", "compare", head="feature", format="markdown", status=200).body
    assert "head" in server.request("GET", "compare", head="nothing", status=404).json["detail"]
    server.request("GET", "compare", status=400)


@pytest.mark.parametrize("slow_runs", [1, 2, 3, 4, 5, 6, 7, 12])
def test_compare_takes_no_step_after_an_early_base_for_noise(server, slow_runs):
    noise = random.Random(slow_runs)
    steps = {"twice": 2, "fifth": 1.2, "half": 0.5, "same": 1}
    post_history(server, [False] * 6 + [True] * slow_runs, lambda after: [
        {"benchmark": name, "unit": "ns", "samples": [level + index for index in range(20)]}
        for name, step in steps.items() for level in [1e6 * (step if after else 1) * noise.gauss(1, 0.005)]
    ], prefix="commit")
    assert verdicts(server.get("compare", base="commit2", head="main")) == {
        "twice": "regressed", "fifth": "regressed", "half": "improved", "same": "pass"}


def test_compare_lets_no_step_widen_the_noise_that_it_is_held_against(server):
    values = iter([212518, 211738, 212151, 210259, 217349, 206964, 427954, 414497])
    post_history(server, [1] * 8, lambda _: [bare(next(values))], prefix="commit")
    assert server.get("compare", base="commit2", head="main")["verdict"] == "regressed"


def test_compare_without_history_says_so(server):
    def post(*levels, **changes):
        results = [{"benchmark": name, "unit": "ns", "samples": [level + index % 7 for index in range(50)]}
                   for name, level in zip("abc", levels)]
        return f"run:{server.post_run({'machine': MACHINE, 'results': results} | changes)['id']}"

    base = post(1000, 1000, 1000)
    report = server.get("compare", base=base, head=post(1010, 1070, 1300))
    assert list(verdicts(report).items()) == [("c", "regressed"), ("b", "inconclusive"), ("a", "pass")]
    assert "no history" in report["notes"][0]
    other = server.get("compare", base=base, head=post(3000, machine=MACHINE | {"cores": 1}))
    assert other["verdict"] == "inconclusive" and "hardware" in other["results"][0]["reason"]


def test_check_refuses_bad_bodies(server):
    server.post_run(run([bare(1)]))
    for body in (b"", b"[]", {"results": []}, [run([bare(1)]), 7]):
        server.request("POST", "check", body, status=400)
    server.request("POST", "check", run([bare(1)]), token=None, status=401)


def test_a_repeat_in_the_same_job_does_not_confirm_a_slow_host(server):
    post_history(server, [1300 if index in (9, 27) else 1000 for index in range(40)])

    def judge(value, **query):
        return check(server, [run([bare(value)], parents=["c39"])] * 2, **query)["verdict"]

    assert [judge(1300), judge(1300, same_job="true"), judge(1700, same_job="true")] == [
        "regressed", "inconclusive", "regressed"]
    assert "same_job" in server.request("POST", "check", run([bare(1)]), status=400, same_job="so").json["detail"]


def test_a_history_without_hardware_is_explained_with_what_to_do(server):
    server.post_run({"results": [bare(1000)]})
    report = check(server, run([bare(3000)]) | {"testbed": "ci"})
    assert "names no hardware" in report["results"][0]["reason"] and "tailmark backfill" in report["notes"][0]
