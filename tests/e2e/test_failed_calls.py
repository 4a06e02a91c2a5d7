"""A count of failed calls is stored, gated and budgeted as a series of its own."""

import json

import pytest

from support.histories import alerts, changes, post_commit, post_history
from support.workloads import write


def counted(failed, **members):
    return {"benchmark": "decode", "unit": "ns", "samples": [1e6] * 400, "failed_calls": failed,
            "total_calls": 1000} | members


def rows(report):
    return {row["metric"]: row for row in report["results"]}


def checked(server, *results):
    return server.request("POST", "check", [{"testbed": "ci", "results": [each]} for each in results], status=200).json


def test_the_share_is_a_series_that_survives_an_export(server):
    posted = post_commit(server, 0, {"decode": counted(100, total_calls=None, params={"rate": 5})})
    times, share = (server.get(f"results/{each['id']}") for each in posted["results"])
    assert (times["failed_calls"], times["total_calls"], times["p50"]) == (100, 500, 1e6)
    assert (share["series"]["metric"], share["unit"], share["series"]["params"]) == ("failed_calls", "%", {"rate": 5})
    [point] = server.get(f"series/{share['series']['id']}/history")["points"]
    assert (point["p50_low"], point["p50"], point["p50_high"]) == pytest.approx((16.73, 20, 23.73), abs=0.01)

    server.request("POST", "/api/v1/projects/copy/import", server.request("GET", "export").body, status=200)
    assert [run["result_count"] for run in server.get("/api/v1/projects/copy/runs")["runs"]] == [2]

    dead = post_commit(server, 1, {"decode": {"error": "all failed", "failed_calls": 9, "total_calls": 9}})
    assert server.get(f"results/{dead['results'][1]['id']}")["p50"] == 100


def test_the_gate_and_alerts_pass_a_stray_failure_and_catch_a_rise(server):
    post_history(server, [counted(0)] * 12)
    assert [rows(checked(server, counted(failed)))["failed_calls"]["verdict"] for failed in (0, 2, 3, 900)] == [
        "pass", "pass", "regressed", "regressed"]
    assert rows(checked(server, counted(900)))["time"]["verdict"] == "pass"
    post_history(server, [counted(1), counted(0)], first=12, one_by_one=True)
    assert not changes(server)
    post_history(server, [counted(200)] * 2, first=14, one_by_one=True)
    assert [(change["metric"], change["direction"]) for change in changes(server)] == [("failed_calls", "regressed")]


def test_budgets_on_the_server(server):
    post_commit(server, 0, {"decode": counted(0)})
    server.request("POST", "budgets", {"benchmark": "dec*", "limit": 5e6}, status=201)
    assert not checked(server, counted(10))["failed"]
    missed = rows(checked(server, counted(11)))["time"]["budget"]
    assert missed["verdict"] == "missed" and "11 of 1000 calls failed" in missed["reason"]

    server.request("POST", "budgets", {"benchmark": "dec*", "failed_percent": 0}, status=201)
    assert [checked(server, counted(failed))["failed"] for failed in (0, 1)] == [False, True]
    server.request("POST", "budgets", {"benchmark": "dec*", "metric": "failed_calls", "limit": 5}, status=201)
    assert [budget.get("failed_percent") for budget in server.get("budgets")["budgets"]] == [None, 5]
    assert [checked(server, counted(failed))["failed"] for failed in (50, 51)] == [False, True]
    assert not checked(server, counted(60), counted(40))["failed"]
    server.request("POST", "budgets", {"benchmark": "a", "metric": "time", "failed_percent": 1}, status=400)

    post_commit(server, 1, {"decode": counted(900)})
    assert len(server.get("attention")["budgets"]) == 2
    assert "900 of 1000 calls failed (90%)" in alerts(server, "budget")[0]["text"]


def test_budgets_and_comparisons_need_no_server(tailmark, tmp_path):
    def saved(name, result):
        return write(tmp_path / name, json.dumps({"results": [result]}))

    bad, good = saved("bad.json", counted(30)), saved("good.json", counted(0))
    shown = tailmark("check", bad, "--budget", "1% failed", status=1).stdout
    assert "30 of 1000 calls failed (3%), and 1% may" in shown
    assert "never on time" in tailmark("check", bad, "--budget", "5ms", status=1).stdout
    tailmark("check", bad, "--budget", "5ms, 3% failed")
    tailmark("check", bad, "--budget", "p95:5ms")
    tailmark("check", good, "--budget", "0%failed")
    tailmark("check", good, "--budget", "101% failed", status=2)
    in_ms = counted(30, unit="ms", budget={"failed_percent": 2})
    tailmark("check", saved("own.json", in_ms), "--budget", "p50:1000000s", status=1)
    uncounted = saved("plain.json", {"benchmark": "decode", "samples_ms": [1]})
    assert "how many calls failed" in tailmark("check", uncounted, "--budget", "1% failed", status=2).stderr
    assert "decode (failed_calls)" in tailmark("compare", good, bad, status=1).stdout
