"""tailmark ab --base: the working tree against a commit."""

import json

from support.timed_history import BUILD, HARNESS, SLEEP, create, files
from support.workloads import lines_in, write


def verdicts(done):
    return {(row["benchmark"], row["metric"]): row["verdict"] for row in json.loads(done.stdout)["results"]}


def go_output(times):
    return "".join(f"Benchmark{name} 100 {time} ns/op {1e4 / time} MB/s 0 allocs/op\n" for name, time in times.items())


def test_an_uncommitted_slowdown_fails(tailmark, tmp_path):
    repository, [commit] = create(tmp_path / "repo", [files(1)])
    write(repository.path / "source.sh", files(20)["source.sh"])
    summary, junit = tmp_path / "summary.md", tmp_path / "junit.xml"
    done = tailmark("ab", "--base", "main", "--build", BUILD, "--warmup", 0, "--repeats", 16, "--json", "--report-file",
                    f"junit={junit}", *SLEEP, cwd=repository.path, env={"GITHUB_STEP_SUMMARY": str(summary)}, status=1)
    report = json.loads(done.stdout)
    assert report["verdict"] == "regressed" and report["baseline"]["commit"] == commit
    assert report["results"][0]["statistics"][0]["ratio_low"] > 1
    assert "<failure" in junit.read_text() and "built.sh" in summary.read_text()


def test_a_new_suite_measures_the_base_too(tailmark, tmp_path):
    repository, _ = create(tmp_path / "repo", [files(20)])
    write(repository.path / "source.sh", ":")
    write(repository.path / "bench/suite.ini", "[work]\ncommand = sh ../source.sh\nvalidate = true\n")
    done = tailmark("ab", "--base", "HEAD", "--suite", "bench/suite.ini", "--warmup", 0, "--repeats", 16, "--json",
                    cwd=repository.path)
    assert verdicts(done) == {("work", "time"): "improved"}


def test_a_harness_alternates_in_random_order(tailmark, tmp_path):
    repository, _ = create(tmp_path / "repo", [files(100), files(101)])
    done = tailmark("ab", "--base", "HEAD~", "--harness", f"head -1 figures.txt >> {tmp_path}/log; cp figures.txt out",
                    "--harness-output", "out", "--unit", "ms", "--repeats", 30, "--json", cwd=repository.path)
    calls = lines_in(tmp_path / "log")
    assert len(calls) == 60 and set(zip(calls[::2], calls[1::2])) == {("100", "101"), ("101", "100")}
    assert verdicts(done) == {("out", "time"): "pass"}


def test_only_what_a_harness_has_just_written_to_its_folder_counts(tailmark, tmp_path):
    repository, _ = create(tmp_path / "repo", [{"results/old.txt": "900\n"}])
    compare = ("ab", "--base", "HEAD", "--harness-output", "results", "--unit", "ms", "--repeats", 8, "--json")
    assert "no newly written file" in tailmark(*compare, "--harness", "true", cwd=repository.path, status=2).stderr
    done = tailmark(*compare, "--harness", "mkdir results/$$; echo 10 > results/$$/new.txt", cwd=repository.path)
    assert verdicts(done) == {("new", "time"): "pass"}


def test_each_metric_is_judged_its_own_way(tailmark, tmp_path):
    repository, _ = create(tmp_path / "repo", [{"out": go_output({"A": 100, "B": 100})},
                                               {"out": go_output({"A": 125, "B": 80, "New": 5})}])
    compare = ("ab", "--base", "HEAD~", "--harness", "cat out", "--json")
    done = tailmark(*compare, cwd=repository.path, status=1)
    assert sorted((name[-1], verdict) for (name, _), verdict in verdicts(done).items()) == [
        ("A", "pass"), ("A", "regressed"), ("A", "regressed"), ("B", "improved"), ("B", "improved"), ("B", "pass")]
    assert "left out" in done.stderr
    tailmark(*compare, "--accept", "*A", cwd=repository.path)


def test_a_harness_shows_a_slower_tail(tailmark, tmp_path):
    repository, _ = create(tmp_path / "repo", [{"figures.txt": "10\n" * 194 + f"{slow}\n" * 6} for slow in (12, 30)])
    done = tailmark("ab", "--base", "HEAD~", *HARNESS, "--json", cwd=repository.path, status=1)
    assert json.loads(done.stdout)["results"][0]["statistic"] == "p99"


def test_among_many_benchmarks_a_change_must_show_again(tailmark, tmp_path):
    repository, _ = create(tmp_path / "repo", [{"out": go_output({"A": 100, "B": 100})}])
    write(repository.path / "fluke", go_output({"A": 150, "B": 100}))
    harness = "echo >> calls; test $(wc -l < calls) -le 12 && cat fluke 2>/dev/null || cat out"
    done = tailmark("ab", "--base", "HEAD", "--harness", harness, "--json", cwd=repository.path)
    assert set(verdicts(done).values()) == {"pass"} and "again" in done.stderr


def test_two_commands_get_the_gates_reports(tailmark, tmp_path):
    flags = ("ab", "--warmup", 0, "--repeats", 2)
    assert json.loads(tailmark(*flags, "--report", "json", "true", "true").stdout)["kind"] == "compare"
    done = tailmark(*flags, "--json", "--report-file", "markdown=report.md", "--", "true", "true")
    assert "ratio_low" in json.loads(done.stdout) and (tmp_path / "report.md").read_text()
    assert "need --base" in tailmark(*flags, "--build", "make", "true", "true", status=2).stderr
