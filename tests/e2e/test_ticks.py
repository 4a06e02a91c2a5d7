"""No verdict rests on one tick of the clock, whether the conditions state it or only the samples show it."""

import json

import pytest

from support.histories import changes, commit, post_commit, post_history, result
from support.repository import Repository


def stated(median):
    return {"samples": [median] * 40, "conditions": {"clock_step_ns": 10}}


def shown(median):
    return {"samples": [median - 10 * (i % 5 == 0) + 10 * (i % 5 == 1) for i in range(40)]}


def rounded(median):
    """A clock that steps by 41.67 ns."""
    return {"samples": [int(sample / 10 * 125 / 3) for sample in shown(median)["samples"]]}


CLOCKS = pytest.mark.parametrize("clock", [stated, shown, rounded])


def document(outcome, names=("decode",)):
    return {"testbed": "ci", "results": [result(name, outcome) for name in names]}


@CLOCKS
def test_the_gate_and_compare_need_two_ticks(server, clock):
    names = [f"b{i}" for i in range(6)]
    for index in range(8):
        post_commit(server, index, dict.fromkeys(names, clock(30)))

    def check(*medians):
        git = {"commit": "head", "branch": "topic", "ancestors": [commit(7)]}
        runs = [document(clock(median), names) | {"git": git} for median in medians]
        return server.request("POST", "check", runs, status=200).json

    for medians in ([40], [40, 40], [20, 20], [40, 60]):
        report = check(*medians)
        assert (report["verdict"], report["suite"]["verdict"], report["repeat"]) == ("pass", "pass", [])
        assert "one tick" in report["results"][0]["reason"]
    assert check(50, 50)["failed"] and check(90)["failed"]
    for index, median, verdict in ((8, 40, "pass"), (9, 60, "regressed")):
        post_commit(server, index, dict.fromkeys(names, clock(median)))
        assert server.get("compare", base=f"commit:{commit(7)}", head=f"commit:{commit(index)}")["verdict"] == verdict


def test_a_tick_that_only_the_past_shows_counts(server):
    post_history(server, [shown(30)] * 6)
    assert server.request("POST", "check", [document([40] * 40)] * 2, status=200).json["verdict"] == "pass"


def test_two_files_need_two_ticks_of_a_clock(tailmark, tmp_path):
    def verdict(base, head):
        for name, outcome in (("base.json", base), ("head.json", head)):
            (tmp_path / name).write_text(json.dumps(document(outcome)))
        return json.loads(tailmark("compare", "--json", "base.json", "head.json", status=None).stdout)["verdict"]

    for clock in (stated, shown, rounded):
        assert [verdict(clock(30), clock(median)) for median in (20, 40, 60)] == ["pass", "pass", "regressed"]
    count, means = {"metric": "allocations", "unit": "count"}, {"sample_kind": "batch_mean"}
    assert verdict(shown(30) | count, shown(40) | count) == "regressed"
    assert verdict(stated(30) | means, stated(40) | means) == "regressed"
    assert verdict([1000] * 30 + [5000] * 10, [3000] * 30 + [7000] * 10) == "regressed"  # two modes are no ticks


@pytest.mark.parametrize("clock", [stated, shown])
def test_a_budget_is_decided_by_a_whole_tick(tailmark, clock):
    def verdict(limit):
        text = json.dumps(document(clock(40) | {"budget": {"percentile": 50, "limit": limit}}))
        return json.loads(tailmark("check", "--json", "-", input=text, status=None).stdout)["results"][0]["budget"]

    assert [verdict(limit)["verdict"] for limit in (30, 35, 45, 50)] == ["missed", "unproven", "unproven", "met"]


@CLOCKS
def test_one_tick_is_no_change_creep_or_alert(server, clock):
    post_history(server, [clock(30)] * 20)
    post_history(server, [clock(40)] * 20, first=20, one_by_one=True)
    assert changes(server) == [] and server.get("alerts")["alerts"] == []
    assert "since_commit" not in json.dumps(server.get("overview"))
    post_history(server, [clock(70)] * 8, first=40, one_by_one=True)
    assert [change["commit"] for change in changes(server)] == [commit(40)]
    assert len(server.get("alerts")["alerts"]) == 1


def test_ab_needs_two_ticks(tailmark, tmp_path):
    repository = Repository.create(tmp_path / "app", commits=1)
    out = repository.path / "out.json"
    out.write_text(json.dumps(document(shown(30))))
    repository.git("add", "out.json")
    repository.git("commit", "-m", "Results")
    for median, verdict in ((40, "inconclusive"), (60, "regressed")):
        out.write_text(json.dumps(document(shown(median))))
        done = tailmark("ab", "--base", "HEAD", "--harness", "cat out.json", "--repeats", 8, "--report", "json",
                        cwd=repository.path, status=None)
        [row] = json.loads(done.stdout)["results"]
        assert row["verdict"] == verdict and ("one tick" in (row["reason"] or "")) == (median == 40)
