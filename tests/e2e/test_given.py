"""Results of given percentiles and of histograms, from the document to the gate."""

import collections
import json
import random

import pytest

from support.formats import convert, refusal
from support.histories import changes, levels, post_commit, post_history
from support.postgres import wait_until

GIVEN = {"unit": "ms", "percentiles": {"50": 2.6, "99": 479}, "count": 3000}
BUCKETS = {"unit": "ms", "histogram": [[1, 2, 900], [2, 4, 0], [4, 8, 80], [100, 200, 20]]}


def document(outcome):
    return {"results": [{"benchmark": "get"} | outcome]}


def stored(server, outcome, index=0):
    return server.get(f"results/{post_commit(server, index, {'get': outcome})['results'][0]['id']}")


def budget(tailmark, text, flag, status=None):
    done = tailmark("check", "--json", "--budget", flag, "-", input=text, status=status)
    return [row["budget"] for row in json.loads(done.stdout)["results"] if row["budget"]]


def test_percentiles_are_served_as_given_and_no_other_is_made_up(server):
    got = stored(server, GIVEN)
    assert (got["sample_kind"], got["n"], got["trust"], got["samples"]) == ("percentiles", 3000, "trusted", [])
    assert [got[name] for name in ("min", "p50", "p95", "p99", "max")] == [None, 2.6e6, None, 479e6, None]
    assert got["p99_low"] < 479e6 < got["p99_high"] and 2.3e6 < got["p50_low"] < 2.6e6 < got["p50_high"] < 2.9e6
    stored(server, GIVEN | {"percentiles": {"50": 2, "99.9": 30}}, 1)
    points = server.history("get", percentile=99.9)
    assert [point["percentile"]["value"] for point in points] == [None, 30e6]
    assert (points[1]["trust"], points[1]["tail_is_trustworthy"]) == ("none", False)


@pytest.mark.once
def test_the_count_decides_the_trust(server):
    got = [stored(server, GIVEN | {"count": count}, index) for index, count in enumerate([None, 50, 200, 10**12])]
    assert [(each["trust"], each["p99_high"] is None) for each in got] == [
        ("untrusted", True), ("untrusted", True), ("unbounded", True), ("trusted", False)]
    assert got[0]["doubts"] == ["no_count"] and got[3]["p99_high"] == pytest.approx(479e6, rel=1e-3)


@pytest.mark.once
@pytest.mark.parametrize("size", [7, 400, 20_000])
def test_a_histogram_of_exact_values_reads_as_its_samples_do(server, size):
    chance = random.Random(size)
    samples = [round(chance.lognormvariate(7, 1)) for _ in range(size)]
    buckets = [[value, value, count] for value, count in sorted(collections.Counter(samples).items())]
    raw, counted = stored(server, {"samples": samples}), stored(server, {"histogram": buckets}, 1)
    for name in ("n", "min", "max", "p50", "p95", "p99", "p50_low", "p50_high", "p99_low", "p99_high"):
        assert counted[name] == (raw[name] and pytest.approx(raw[name], rel=2e-3 if "_" in name else 1e-9)), name
    assert [marker["text"] for marker in server.get(f"series/{raw['series']['id']}/markers")["markers"]] == [
        "From single calls to histograms"]


def test_a_histogram_is_no_surer_than_its_buckets_and_is_drawn(server):
    got = stored(server, BUCKETS)
    assert (got["sample_kind"], got["n"], got["p99_low"], got["p99_high"]) == ("histogram", 1000, 100e6, 200e6)
    shape = server.get(f"results/{got['result']}/distribution")["result"]
    assert sum(shape["shares"]) * 1000 + shape["above"] == pytest.approx(1000) and shape["tail"][-1][1] == 200e6
    stored(server, GIVEN, 1)
    [column] = server.get(f"series/{got['series']['id']}/heatmap")["columns"]
    assert sum(column["shares"]) == pytest.approx(1)


def test_both_survive_an_export_and_retention_keeps_their_figures(server, tailmark):
    wide = {"unit": "ns", "histogram": [[value, value + 0.5, 10**9] for value in range(100, 400)]}
    for index, outcome in enumerate([GIVEN, wide]):
        stored(server, outcome, index)
    before = server.history("get")

    def copied(project):
        server.request("POST", f"/api/v1/projects/{project}/import", server.request("GET", "export").body, status=200)
        runs = server.get(f"/api/v1/projects/{project}/runs")["runs"]
        return [server.get(f"/api/v1/projects/{project}/runs/{run['id']}/document")["results"][0] for run in runs]

    counted, given = copied("whole")
    assert (counted["histogram"], given["percentiles"], given["count"]) == (
        wide["histogram"], {"50": 2.6e6, "99": 479e6}, 3000)
    table = server.request("GET", f"results/{before[0]['result']}", format="csv").body.decode()
    assert convert(tailmark, "-", input=table)[0]["results"][0]["percentiles"] == given["percentiles"]

    tailmark("admin", "retention", "--sample-days", 1, "--yes", env=server.cli_env())
    wait_until(lambda: "histogram" not in server.get(f"results/{before[1]['result']}"))
    counted, kept = copied("thinned")
    assert server.history("get") == before and kept == given
    assert (counted["summary"]["sample_kind"], counted["summary"]["n"]) == ("histogram", 300 * 10**9)


@pytest.mark.parametrize("outcome, flag, verdict", [
    (GIVEN, "p99:100ms", "missed"), (GIVEN, "p99:1s", "met"), (GIVEN, "p99:480ms", "unproven"),
    (GIVEN, "p95:100ms", "unproven"), (GIVEN, "p95:1s", "met"), (GIVEN, "p99.9:100ms", "missed"),
    (GIVEN, "p99.9:9s", "unproven"), (GIVEN | {"count": 200}, "p99:9s", "unproven"),
    (GIVEN | {"count": None}, "p99:9s", "unproven"), (GIVEN | {"count": None}, "p99:100ms", "missed"),
    (GIVEN | {"percentiles": {"99": 50}}, "p99:100ms", "met"),
    (GIVEN | {"failed_calls": 300}, "p99:1s", "missed"),
    (BUCKETS, "p99:90ms", "missed"), (BUCKETS, "p99:150ms", "unproven"), (BUCKETS, "p95:8ms", "met"),
])
def test_budgets(tailmark, outcome, flag, verdict):
    [found] = budget(tailmark, json.dumps(document(outcome)), flag, status=int(verdict == "missed"))
    assert found["verdict"] == verdict


def test_repeats_must_agree_on_a_budget(tailmark):
    fast = GIVEN | {"percentiles": {"50": 2, "99": 5}}
    assert budget(tailmark, json.dumps([document(GIVEN), document(fast)]), "p99:100ms")[0]["verdict"] == "unproven"


def test_a_budget_is_held_against_its_own_percentile_of_a_table(tailmark):
    [found] = budget(tailmark, "name,p50_ms,p99_ms,max_ms\nget,2,50,500\n", "p99:100ms", status=0)
    assert (found["value"], found["verdict"]) == (50e6, "unproven")
    [found] = budget(tailmark, "name,p50_ms,p99_ms,max_ms,count\nget,2,50,500,9000\n", "p99:100ms", status=0)
    assert found["verdict"] == "met"
    assert len(budget(tailmark, "name,median_ms,max_ms,stddev_ms\nget,2,500,300\n", "p99:100ms", status=0)) == 1
    assert len(budget(tailmark, "BenchmarkGet-2 900 2000 ns/op 90000 p99-ns/op\n", "p50:5us", status=0)) == 1


def scaled(kind, median, tail):
    if kind == "percentiles":
        return {"percentiles": {"50": median, "99": tail}, "count": 5000}
    return {"histogram": [[median, median, 4900], [tail, tail, 100]]}


@pytest.mark.parametrize("kind", ["percentiles", "histogram"])
def test_a_slower_tail_fails_the_gate_and_is_a_change(server, kind):
    medians, tails = levels((24, 1000)), levels((12, 5000), (12, 15000), seed=2)
    outcomes = [scaled(kind, median, tail) for median, tail in zip(medians, tails)]
    post_history(server, outcomes[:12])

    def check(outcome):
        run = {"testbed": "ci", "results": [{"benchmark": "decode", "unit": "ns"} | outcome]}
        return server.request("POST", "check", [run, run], status=200).json

    assert check(outcomes[5])["verdict"] == "pass"
    assert [(row["verdict"], row["statistic"]) for row in check(outcomes[20])["results"]] == [("regressed", "p99")]
    flattered = scaled(kind, 100, 500) | {"includes_failed": True, "failed_calls": 4500}
    [row] = [row for row in check(flattered)["results"] if row["metric"] == "time"]
    assert row["verdict"] == "no_baseline" and "failed_mixed_in" in row["doubts"] and "failed" in row["reason"]
    post_history(server, outcomes[12:], first=12)
    assert [change["statistic"] for change in changes(server)] == ["p99"]


@pytest.mark.once
def test_a_tail_alone_is_gated(server):
    post_history(server, [{"percentiles": {"99": tail}, "count": 5000} for tail in levels((8, 5000))])
    run = {"testbed": "ci", "results": [{"benchmark": "decode", "unit": "ns", "percentiles": {"99": 20000}}]}
    [row] = server.request("POST", "check", [run, run], status=200).json["results"]
    assert (row["verdict"], [each["name"] for each in row["statistics"]]) == ("regressed", ["p99"])
    assert b"decode: p99 " in server.request("GET", "badge.svg", benchmark="decode").body


@pytest.mark.parametrize("name", ["95", "99"])
def test_a_tail_alone_has_changes(server, name):
    """Beside enough others to make a suite, and after runs that had a median."""
    for index, tail in enumerate(levels((18, 5000), (12, 15000))):
        given = {"percentiles": {name: tail} | ({"50": 1000} if index < 4 else {}), "count": 5000}
        post_commit(server, index, {"get": given} | {f"other{i}": {"value": 100 + index % 2} for i in range(12)})
    [change] = changes(server)
    assert change["statistic"] == "p" + name and change["after"] / change["before"] == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("count", [None, 5000])
def test_two_files_of_percentiles_compare(tailmark, tmp_path, count):
    for name, tail in ("before", 20), ("after", 200):
        outcome = {"unit": "ms", "percentiles": {"0": 1, "50": 2, "99": tail, "100": 900}, "count": count}
        (tmp_path / name).write_text(json.dumps(document(outcome)))
    tailmark("compare", "before", "before")
    assert "p99" in tailmark("compare", "before", "after", status=1).stdout


@pytest.mark.parametrize("outcome, cause", [
    ({"percentiles": {"p99": 1}}, "each name must be a number"), ({"percentiles": {"101": 1}}, "from 0 to 100"),
    ({"percentiles": {"50": 1, "50.0": 1}}, "given twice"), ({"percentiles": {"50": -1}}, "negative"),
    ({"percentiles": {"50": 1}, "count": 1.5}, "whole number"), ({"percentiles": {"50": 1}, "value": 1}, "together"),
    ({"histogram": [[1, 3, 1], [2, 4, 1]]}, "do not overlap"), ({"histogram": [[1, 2]]}, "three numbers"),
    ({"histogram": [[1, 2, 3]], "count": 4}, "add up to 3"),
])
def test_refusals(tailmark, outcome, cause):
    assert cause in refusal(tailmark, "-", input=json.dumps(document({"unit": "ms"} | outcome)))
