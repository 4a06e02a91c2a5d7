"""Files that could be taken for something else."""

import json

import pytest

from support.formats import FORMATS, convert, figures, refusal
from support.histories import levels
from support.workloads import write


def outcomes(tailmark, text, *flags):
    [run] = convert(tailmark, *flags, "-", input=text)
    return {r["metric"]: r.get("percentiles") or r.get("samples") or r["value"] for r in run["results"]}


@pytest.mark.parametrize("text, expected", [
    ("name,p50_ns,p99_ns,max_ns\na,2,50,500\n", {"time": {"50": 2, "99": 50, "100": 500}}),
    ("name,mean_ns,Median (ns),p99.9 (ns)\na,3,2,50\n", {"mean": [3], "time": {"50": 2, "99.9": 50}}),
    ("name,p50,p999,unit\na,2,50,ns\na,4,70,ns\n", {"time": {"50": 3, "99.9": 60}}),
    ("name,50th percentile (ns),95th percentile (ns)\na,2,9\n", {"time": {"50": 2, "95": 9}}),
    ("name,get_p50_ns,get_p99_ns,put_p50_ns,put_p99_ns\na,1,2,3,4\n",
     {"time": {"50": 1, "99": 2}, "put": {"50": 3, "99": 4}}),
    ("name,time_ns,p99_ns\na,2,9\n", {"time": [2], "p99": 9}),
    ("start_time_ns,created_at_ns,rtt_ns\n1790000000,1790000000,2\n", {"time": [2]}),
    ("name,Thread(s),req_s,rtt_ns\na,4,900,2\n", {"time": [2]}),
    ("name,time(s)\na,2\n", {"time": [2e9]}),
    ("timeout_ns,rtt_ns\n9000,2\n", {"time": [2], "timeout": [9000]}),
    ("sample,time,unit\n1,2,ns\n", {"time": [2]}),
])
def test_columns(tailmark, text, expected):
    assert outcomes(tailmark, text) == expected


@pytest.mark.parametrize("text, cause", [
    ("name,elapsed,Latency\na,120,110\n", "could be in 'Latency' or in 'elapsed'"),
    ("time,latency\n1790000000,2\n", "could be in"),
    ("Benchmark,Samples,Score,Unit\na,5,0.04,ms\n", "could be in 'Samples' or in 'Score'"),
    ("name,p50_ms,p99_ms\na,9,2\n", "p99 is below p50"),
])
def test_a_column_is_never_guessed(tailmark, text, cause):
    assert cause in refusal(tailmark, "--unit", "ms", "-", input=text)


@pytest.mark.parametrize("title", ["time", "elapsed"])
def test_a_setting_is_not_taken_for_the_samples(tailmark, title):
    text = f"name,{title},timeout_ms\na,2,9000\n"
    assert f"'{title}' has no unit" in refusal(tailmark, "-", input=text)
    [run] = convert(tailmark, "--unit", "ns", "-", input=text)
    assert run["results"][0]["samples"] == [2]


def test_labels_are_not_pooled(tailmark):
    assert [row[0] for row in figures(convert(tailmark, "-", input="label,time_ms\nget,1\nput,2\n"))] == ["get", "put"]


@pytest.mark.parametrize("figures_ms, expected", [
    ({"median": 0, "mean": 0.002}, 2000),
    ({"min": 0, "median": 0.09999999403953552, "p75": 0.1, "p99": 0.2, "max": 0.7, "mean": 0.06}, 60_000),
    ({"min": 4.9, "median": 5, "p75": 5.1, "p99": 5.2, "max": 9, "mean": 5.5}, 5e6),
    ({"min": 0.0413, "median": 0.05, "p75": 0.0521, "p99": 0.2, "max": 0.7, "mean": 0.06}, 50_000),
    ({"samples": [0, 0, 0, 0.1], "mean": 0.025}, 25_000),
])
def test_a_clock_too_coarse_for_a_median_gives_the_mean(tailmark, figures_ms, expected):
    report = {"files": [{"groups": [{"fullName": "g", "benchmarks": [{"name": "a"} | figures_ms]}]}]}
    assert outcomes(tailmark, json.dumps(report)) == {"time": pytest.approx(expected)}


def google(time, rows):
    row = {"name": "BM_Decode", "iterations": 9, "real_time": time, "RowsDecoded": rows, "misses": rows}
    return json.dumps({"context": {}, "benchmarks": [row] * 8})


def test_a_guessed_direction_fails_no_build(tailmark, server, tmp_path):
    for time in levels((6, 100)):
        tailmark("post", "-", input=google(time, 1000), env=server.cli_env())
    write(tmp_path / "old.json", google(100, 1000))
    write(tmp_path / "new.json", google(50, 2000))
    for command in ("check", "new.json", "new.json"), ("compare", "old.json", "new.json"):
        report = json.loads(tailmark(*command, "--json", env=server.cli_env()).stdout)
        assert (report["outcome"], report["repeat"]) == ("improved", [])
        assert ["--better" in row["reason"] for row in report["results"] if row["metric"] != "time"] == [True] * 2
        tailmark(*command, "--better", "lower", env=server.cli_env(), status=1)
    for name, allocations in ("old.txt", 2), ("new.txt", 9):
        write(tmp_path / name, f"BenchmarkLoad-2 900 50 ns/op {allocations} allocs/op\n")
    tailmark("compare", "old.txt", "new.txt", status=1)


@pytest.mark.parametrize("tool", ["go", "googlecpp", "jmh", "customSmallerIsBetter"])
def test_a_history_s_unusable_rows_are_left_out_and_counted(tailmark, tool):
    good = {"name": "a", "value": 5, "unit": "ns/op"}
    bad = [good | {"name": ""}, good | {"name": " "}, {"value": 1}, 7, good | {"name": "b", "value": -1}]
    runs = [{"commit": {"id": f"{n:040}"}, "date": n, "tool": tool, "benches": [*bad, good]} for n in (1, 2)]
    text = "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 1, "entries": {"suite": runs}})
    assert [(row[0], row[5]) for row in figures(convert(tailmark, "-", input=text))] == [("a", 5)] * 2
    assert "rows left out as unusable: 10" in tailmark("convert", "-", input=text).stderr
    assert "no name" in refusal(tailmark, "-", input=text.replace('"a"', '""').replace('"b"', '""'))


@pytest.mark.sqlite_only
@pytest.mark.parametrize("names, suspect", [
    (["BenchmarkPack/size-16-2", "BenchmarkOpen-2"], "BenchmarkPack/size-16"),
    (["BenchmarkPack/size-16", "BenchmarkOpen"], "BenchmarkPack/size-16"),
    (["BenchmarkOpen-4", "BenchmarkOpen"], "BenchmarkOpen"),
])
def test_go_s_suspects_are_named_as_go_test_matches_them(tailmark, server, tmp_path, names, suspect):
    def output(first):
        return f"{names[0]} 900 {first} ns/op\n{names[1]} 900 100 ns/op\n"

    for time in levels((8, 100), noise=0.01):
        tailmark("post", "-", input=output(time), env=server.cli_env())
    write(tmp_path / "first.txt", output(112))
    done = tailmark("check", "first.txt", "--rerun", 'echo "$@" >asked; echo PASS', env=server.cli_env(), status=2)
    assert (tmp_path / "asked").read_text() == suspect + "\n"
    assert "what it printed" in done.stderr and "first.txt" not in done.stderr


def test_a_vitest_test_that_throws_is_a_failure(tailmark):
    assert "sum broken: failed: Error: no input" in tailmark("convert", FORMATS / "vitest5.json").stderr
