"""The index over a project's benchmarks, and the table's columns for analysis."""

import csv
import io
import math
import random

import pytest
from pytest import approx

from support.histories import commit, levels, post_commit


def ratios(trend):
    return {row["benchmark"]: row["ratio"] for row in trend["rows"]}


def test_a_long_period_gives_each_benchmarks_last_figure_over_its_first(server):
    chance = random.Random(4)
    paths = {f"case{number}": [math.exp(chance.gauss(0, 0.3)) * 1000 for _ in range(60)] for number in range(3)}
    for index in range(60):
        post_commit(server, index, {name: path[index] for name, path in paths.items()})
    for since, start in [("*", 0), ("2020-01-01", 0), (commit(5), 5), ("2024-01-02T06:30:00Z", 30)]:
        trend = server.get("trend", since=since)
        assert len(trend["places"]) == min(48, 60 - start) and trend["places"][0]["commit"] == commit(start)
        shown = [int(place["commit"]) for place in trend["places"]]
        for row in trend["rows"]:
            path = paths[row["benchmark"]]
            first = sorted(path[start - 1:start + 2])[1] if start else path[0]
            assert row["path"] == approx([1] + [path[at] / first for at in shown[1:]], abs=1e-4) and shown[-1] == 59
        assert trend["index"][-1] == approx(math.prod(ratios(trend).values()) ** (1 / 3), abs=1e-4)
    first = server.get("trend", limit=2)
    assert first["rows"] + server.get("trend", cursor=first["next"])["rows"] == server.get("trend")["rows"]
    assert server.get("trend", since="2030-01-01")["count"] == server.get("trend", branch="none")["count"] == 0
    assert server.request("GET", "trend", since="v9", status=404).json["detail"].startswith("since: 'v9'")


def test_only_the_codes_own_moves_reach_the_index(server):
    for index, noise in enumerate(levels((24, 1), noise=0.002)):
        late, cpu = index >= 16, index % 2
        noise *= 1 + 2 * cpu  # the second model takes three times as long
        values = {"slower": 200 if late else 100, "spiked": 500 if index == 8 else 100, "muted": 1 + 9 * late}
        outcomes = {name: value * noise for name, value in values.items()} | {
            "rate": {"value": (400 if late else 100) * noise, "better": "higher"},
            "versioned": {"value": (900 if late else 100) * noise, "version": str(late)},
            "resampled": [700 * noise] * 3 if late else 100 * noise, "broken": {"error": "crashed"},
        } | ({"new": 5000 * noise} if late else {}) | ({"young": 100 + 5 * (index == 23)} if index > 20 else {})
        git = {"commit": commit(index), "branch": "main", "ancestors": [commit(index - 1)] if index else [],
               "tags": {8: ["v1"], 23: ["v2"]}.get(index)}
        post_commit(server, index, outcomes, machine={"cpu": str(cpu)}, git=git)
    server.request("PUT", "benchmark-settings", {"benchmark": "muted", "muted": True}, status=200)
    trend = server.get("trend")
    assert (trend["release"], trend["left_out"], [each["place"] for each in trend["releases"]]) == ("v1", 1, [0, 15])
    assert ratios(trend) == approx({"slower": 2, "rate": 4, "spiked": 1, "versioned": 1, "resampled": 1, "new": 1,
                                    "young": 1.05},
                                   rel=0.02)
    assert trend["index"][-1] == approx((2 / 4 * 1.05) ** (1 / 7), rel=0.02)
    assert [[row["benchmark"] for row in trend[side]] for side in ("losses", "gains")] == [["slower"], ["rate"]]
    assert list(ratios(server.get("trend", search="SLOW"))) == ["slower"]
    assert server.get("trend", statistic="p99")["count"] == 0


@pytest.fixture
def table(server):
    server.request("POST", "/api/v1/projects", {"name": "demo"}, status=201)
    server.request("POST", "budgets", {"benchmark": "resize", "limit": 1500}, status=201)
    results = [{"benchmark": "resize", "unit": "ns", "params": {"width": width, "=filter": name},
                "samples": [width * each for each in range(1, 1002)], "metadata": {"seed": 2**60 + 1} | own}
               for width, name, own in [(1, "=box", {}), (2, "a,b", {"cc": "clang"}), (3, "a,b", {})]]
    server.post_run({"metadata": {"cc": "gcc", "build": {"level": -2}}, "machine": {"cpu": "x", "cores": 4},
                     "results": [*results, {"benchmark": "plain", "unit": "ns", "value": 1}]})
    return lambda query: list(csv.DictReader(io.StringIO(server.request("GET", f"table?format=csv&{query}",
                                                                        status=200).body.decode())))


def test_the_table_has_a_column_and_a_filter_for_each_parameter(server, table):
    assert [(row["params.width"], row["params.=filter"]) for row in table("")] == [("1", "'=box"), ("2", "a,b"),
                                                                                   ("3", "a,b"), ("", "")]
    assert list(table("limit=1")[0]) == list(table("")[0]) and "params.width" not in table("benchmark=plain")[0]
    assert [row["params.width"] for row in table("param=width=1&param=width=3")] == ["1", "3"]
    assert table("param=width=1&param=depth=1") == []
    assert [row["params.width"] for row in server.get("table", param="width=2")["rows"]] == [2]
    for name, value in [("param", "width"), ("column", "p101"), ("column", "metadata."), ("column", "compiler")]:
        assert server.request("GET", "table", **{name: value}, status=400).json["detail"].startswith(f"{name}: ")


def test_the_table_adds_metadata_budgets_and_any_percentile(server, table):
    names = ["p99.9", "budget", "metadata.cc", "metadata.seed", "metadata.build.level", "machine.cores", "p99"]
    query = "&".join(f"column={name}" for name in names)
    rows = server.get(f"table?{query}")["rows"]
    assert [row["p99.9"] for row in rows] == [approx(1000), approx(2000), approx(3000), None]
    assert [(row["budget"], row["budget_limit"]) for row in rows] == [("met", 1500), ("missed", 1500),
                                                                      ("missed", 1500), (None, None)]
    assert [row["metadata.cc"] for row in rows] == ["gcc", "clang", "gcc", "gcc"]
    assert [table(query)[0][name] for name in names[1:6]] == ["met", "gcc", str(2**60 + 1), "-2", "4"]
