"""`tailmark import`, the seam between moved-in history and new results, and real runs of other harnesses."""

import json
import random
import shutil
import subprocess
import sys

import pytest

from support.formats import FORMATS, convert
from support.programs import FIXTURES

DAY_MS = 86_400_000
START_MS = 1_772_000_000_000
CI = {"CI": "true"}


def history(tool, rows_by_commit):
    """A data.js with one run a day."""
    runs = [
        {"commit": {"id": f"{day + 1:040x}", "timestamp": f"2026-01-{day + 1:02}T10:00:00Z",
                    "author": {"email": "test@example.invalid"}},
         "date": START_MS + day * DAY_MS, "tool": tool, "benches": rows}
        for day, rows in enumerate(rows_by_commit)
    ]
    random.Random(1).shuffle(runs)
    return "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 1, "entries": {"Benchmark": runs}})


def row(name, value, unit, extra=""):
    return {"name": name, "value": value, "unit": unit, "extra": extra}


def charts(server, benchmark):
    """The benchmark's series of times, grouped as the dashboard draws them."""
    found = {}
    for series in server.get("series", benchmark=benchmark, metric="time")["series"]:
        found.setdefault((json.dumps(series["params"], sort_keys=True), series["testbed"]), []).append(series)
    return found


def points(server, chart):
    return [point for series in chart for point in server.get(f"series/{series['id']}/history")["points"]]


def test_history_arrives_in_commit_order_and_only_once(tailmark, server):
    rows = [[row("start", 10 + day, "ms")] for day in range(6)]
    tailmark("import", "-", input=history("customSmallerIsBetter", rows[:4]), env=server.cli_env())
    for extra in ([], ["--meta", "again=yes"]):
        tailmark("import", *extra, "-", input=history("customSmallerIsBetter", rows), env=server.cli_env())
    assert [point["p50"] for point in server.history("start")] == [(10 + day) * 1e6 for day in range(6)]
    runs = server.get("runs")["runs"]
    assert [int(run["git"]["commit"], 16) for run in runs] == [6, 5, 4, 3, 2, 1]
    assert all(run["imported"] for run in runs) and "@" not in json.dumps(runs)


def test_an_old_change_is_found_at_its_commit(tailmark, server):
    chance = random.Random(1)
    rows = [[row("a", chance.gauss(100, 1) * (1 + (day >= 14)), "ns/iter")] for day in range(28)]
    tailmark("import", "-", input=history("cargo", rows), env=server.cli_env())
    assert [(int(each["commit"], 16), each["direction"]) for each in server.get("changes")["changes"]] == [
        (15, "regressed")]


def test_asv_and_pytest_folders(tailmark, server, tmp_path):
    saved = json.loads((FORMATS / "pytest.json").read_text())
    storage = tmp_path / ".benchmarks" / "Linux-CPython-3.11-64bit"
    storage.mkdir(parents=True)
    for number, day in enumerate((2, 1)):
        saved["commit_info"] = {"id": f"{day}" * 40, "time": f"2026-01-0{day}T10:00:00Z", "branch": "(detached head)"}
        (storage / f"000{number}.json").write_text(json.dumps(saved))
    for _ in range(2):
        tailmark("import", ".benchmarks", FORMATS / "asv", env=server.cli_env())
    assert [run["git"]["commit"][0] for run in server.get("runs")["runs"]] == ["2", "9", "2", "1"]
    assert [point["n"] for point in server.history("test_atlas.py::test_batched")] == [5, 5]


@pytest.mark.parametrize("post_first", [True, False])
def test_saved_pytest_runs_and_new_ones_of_the_same_hardware_are_one_series(tailmark, server, post_first):
    chance = random.Random(1)
    steps = [("import", 31), ("post", 34), ("import", 32), ("import", 33), ("post", 35)]
    for command, day in steps[post_first:]:
        tailmark(command, "-", input=pytest_file(day, chance), env=server.cli_env() | CI)
    days = sorted(day for _, day in steps[post_first:])
    assert [int(point["commit"], 16) for point in server.history("t.py::test_b[small]")] == days


def test_a_bad_file_moves_nothing_in(tailmark, server):
    text = history("cargo", [[row("a", 1, "ns/iter")]] * 3)
    tailmark("import", FORMATS / "asv", "-", input=text[:-9], env=server.cli_env(), status=2)
    assert server.get("/api/v1/projects")["projects"] == []


def pytest_file(day, chance):
    """Its median is far below the mean that data.js holds, as with any long tail."""
    data = [chance.gauss(1e-3, 1e-5) for _ in range(30)] + [0.032]
    return json.dumps({
        "machine_info": {"machine": "x86_64", "cpu": {"brand_raw": "Example CPU", "count": 4}},
        "commit_info": {"id": f"{day:040x}", "time": f"2026-02-{day - 30:02}T10:00:00Z", "branch": "main"},
        "benchmarks": [{"fullname": name, "params": params, "stats": {"iterations": 1, "data": data}}
                       for name, params in [("t.py::test_a", None), ("t.py::test_b[small]", {"size": "small"})]],
    })


@pytest.mark.parametrize("env, testbed", [({}, "local"), (CI, "ci")])
def test_pytest_history_and_new_files_share_a_chart_with_no_change_at_the_seam(tailmark, server, env, testbed):
    chance, names = random.Random(1), ["t.py::test_a", "t.py::test_b[small]"]
    rows = [[row(name, chance.gauss(500, 4), "iter/sec") for name in names] for _ in range(25)]
    tailmark("import", "-", input=history("pytest", rows[:20]), env=server.cli_env())
    new_files = "\n".join(pytest_file(day, chance) for day in range(31, 46))
    tailmark("post", "-", input=new_files, env=server.cli_env() | env)
    tailmark("import", "-", input=history("pytest", rows), env=server.cli_env())
    for name, params in zip(names, ["{}", '{"size": "small"}']):
        [(key, chart)] = charts(server, name).items()
        assert key == (params, testbed)
        assert [point["sample_kind"] for point in points(server, chart)] == ["summary"] * 25 + ["call"] * 15
    assert len(server.get("overview")["rows"]) == 2
    assert server.get("changes")["changes"] == []


ARCHIVE = "write every layer of the map to a single archive, compressed, with a cold cache"
SEAMS = {
    "go": ("go.txt", "BenchmarkTile/zoom=3-2", row("BenchmarkTile/zoom=3", 9, "ns/op", "10 times\n2 procs")),
    "cargo": ("libtest.txt", "tree::fill", row("tree::fill", 9, "ns/iter")),
    "googlecpp": ("google.json", "BM_Sum/size:64", row("BM_Sum/size:64", 9, "ns/iter")),
    "jmh": ("jmh.json", "org.atlas.Tiles.share", row("org.atlas.Tiles.share", 9, "ops/s", "threads: 4")),
    "catch2": ("catch2-v2.xml", ARCHIVE, row(ARCHIVE, 9, "us")),
    "benchmarkdotnet": ("benchmarkdotnet.json", "Tiles.Load(Zoom: 3, Kind: Road)",
                        row("Tiles.Load(Zoom: 3, Kind: Road)", 9, "ns")),
}


@pytest.mark.parametrize("history_first", [True, False])
def test_other_tools_join_up_whichever_comes_first(tailmark, server, history_first):
    def move_in():
        text = [history(tool, [[old]] * 3).split(" = ", 1)[1] for tool, (_, _, old) in SEAMS.items()]
        tailmark("import", "-", input="\n".join(text), env=server.cli_env())

    def post():
        tailmark("post", *(FORMATS / file for file, _, _ in SEAMS.values()), env=server.cli_env() | CI)

    for step in (move_in, post) if history_first else (post, move_in):
        step()
    for _, name, _ in SEAMS.values():
        assert [len(points(server, chart)) for chart in charts(server, name).values()] == [4], name


def test_history_follows_ci_after_a_first_try_on_a_laptop(tailmark, server):
    tailmark("import", "-", input=history("cargo", [[row("tree::fill", 9, "ns/iter")]] * 3), env=server.cli_env())
    for env in ({}, CI, {"TAILMARK_TESTBED": "arm"}):
        tailmark("post", FORMATS / "libtest.txt", env=server.cli_env() | env)
    sizes = {testbed: len(points(server, chart)) for (_, testbed), chart in charts(server, "tree::fill").items()}
    assert sizes == {"local": 1, "ci": 4, "arm": 1}


def test_history_is_not_given_to_one_of_several_namesakes_or_to_another_testbed(tailmark, server):
    old = history("customSmallerIsBetter", [[row("nap", 9, "ms")]])
    tailmark("import", "-", input=old, env=server.cli_env())
    tailmark("import", "--testbed", "arm", "-", input=old.replace("nap", "tree::fill"), env=server.cli_env())
    tailmark("post", FORMATS / "hyperfine.json", FORMATS / "libtest.txt", env=server.cli_env() | CI)
    assert len(charts(server, "nap")) == 3
    assert sorted(testbed for _, testbed in charts(server, "tree::fill")) == ["arm", "ci"]


def test_the_server_takes_every_fixture(tailmark, server):
    paths = sorted(FORMATS.iterdir())
    tailmark("post", "--unit", "ms", *paths, env=server.cli_env())
    stored = sum(run["result_count"] for run in server.get("runs", limit=100)["runs"])
    results = [result for run in convert(tailmark, "--unit", "ms", *paths) for result in run["results"]]
    assert stored == len(results) + sum("total_calls" in result for result in results)


@pytest.mark.once
def test_real_harnesses_reach_the_overview(tailmark, server, tmp_path):
    shutil.copy(FIXTURES / "harnesses" / "pytest_benchmarks.py", tmp_path / "test_atlas.py")
    for command in (
        ["hyperfine", "-N", "--runs", "7", "--export-json", "hyperfine.json", "sleep 0.002"],
        ["g++", FIXTURES / "harnesses" / "google_benchmark.cc", "-o", "bench", "-lbenchmark", "-lpthread"],
        ["./bench", "--benchmark_repetitions=4", "--benchmark_min_time=0.002", "--benchmark_out=google.json"],
        [sys.executable, "-m", "pytest", "-q", "test_atlas.py", "--benchmark-json", "pytest.json"],
    ):
        subprocess.run(command, cwd=tmp_path, env=tailmark.env, capture_output=True, check=True)
    tailmark("post", "hyperfine.json", "google.json", "pytest.json", env=server.cli_env())
    rows = {each["benchmark"]: each for each in server.get("overview")["rows"] if each["metric"] == "time"}
    assert {name: each["n"] for name, each in rows.items()} == {
        "sleep 0.002": 7, "BM_Sum/size:64": 4, "BM_Running_mean/4096/iterations:1": 4,
        "test_atlas.py::test_sum[100]": 9, "test_atlas.py::test_sum[2000]": 9, "test_atlas.py::test_batched": 5}
    assert rows["sleep 0.002"]["p50"] >= 2e6
    # A stall while it calibrates makes the harness time single calls.
    rounds = json.loads((tmp_path / "google.json").read_text())["benchmarks"]
    batched = any(each["name"] == "BM_Sum/size:64" and each["iterations"] > 1 for each in rounds)
    assert ("batch_means" in rows["BM_Sum/size:64"]["doubts"]) == batched


def test_an_import_says_when_it_gives_the_gate_no_baseline(tailmark, server):
    bare = history("customSmallerIsBetter", [[row("start", 10, "ms")]])
    assert "tailmark backfill" in tailmark("import", "-", input=bare, env=server.cli_env()).stderr
    assert "backfill" not in tailmark("import", FIXTURES / "formats/pytest.json", env=server.cli_env()).stderr


def test_a_moved_in_figure_shows_no_count_of_samples(tailmark, server):
    tailmark("import", "-", input=history("customSmallerIsBetter", [[row("start", 10, "ms")]]), env=server.cli_env())
    newest = tailmark("history", "start", env=server.cli_env()).stdout.splitlines()[-1]
    assert newest.split()[3:6] == ["-", "10.0", "ms"]
