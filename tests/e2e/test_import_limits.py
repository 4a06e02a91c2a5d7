"""Files that stand for far more than their size, and files larger than one request."""

import gzip
import json

import pytest

from support.formats import convert, refusal
from support.programs import BUILD
from support.workloads import only_result


def histogram(name, count):
    metric = {"scoreUnit": "ns/op", "rawDataHistogram": [[[[5, count]]]]}
    return {"benchmark": name, "mode": "sample", "primaryMetric": metric}


@pytest.mark.parametrize("counts, cause", [
    ([10**15], "the limit is 5000000"), ([4_000_000] * 100, "limit of 32000000"), ([-1], "not a whole number"),
])
def test_histograms_are_counted_before_they_are_expanded(tailmark, counts, cause):
    text = json.dumps([histogram(f"b{index}", count) for index, count in enumerate(counts)])
    assert cause in refusal(tailmark, "-", input=text)


@pytest.mark.once
def test_gzip_and_plain_files_past_the_limit(tailmark, tmp_path):
    (tmp_path / "large.gz").write_bytes(gzip.compress(b"1\n" * (1 << 19)) * 600)
    assert "unpacks to more than the limit of 512 MiB" in refusal(tailmark, "large.gz")
    with (tmp_path / "large.txt").open("wb") as sparse:
        sparse.truncate(513 << 20)
    assert "more than the limit of 512 MiB" in refusal(tailmark, "large.txt")


def test_gzip_that_is_cut_off(tailmark, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"1\n2\n3\n")[:-5])
    assert "cut.gz: the gzip data is cut short" in refusal(tailmark, "--unit", "ms", "cut.gz")


@pytest.mark.parametrize("entity", ['SYSTEM "name.txt"', '"text"'])
def test_xml_entities_are_neither_fetched_nor_expanded(tailmark, tmp_path, entity):
    (tmp_path / "name.txt").write_text("private")
    text = f'<!DOCTYPE Catch [<!ENTITY e {entity}>]><Catch><TestCase name="a">&e;</TestCase></Catch>'
    assert "DOCTYPE" in refusal(tailmark, "-", input=text)


@pytest.mark.once
def test_a_file_with_more_results_than_a_run_may_hold_becomes_several(tailmark):
    text = "goos: linux\n" + "".join(f"Benchmark{index} 9 5 ns/op\n" for index in range(100_001))
    runs = convert(tailmark, "-", input=tailmark("convert", "-", input=text).stdout)
    assert len(runs) == 2 and sum(len(run["results"]) for run in runs) == 100_001
    assert runs[0]["machine"] == runs[1]["machine"] == {"os": "linux"}


@pytest.mark.once
def test_samples_too_long_for_one_request_are_refused_and_never_rounded(tailmark):
    message = refusal(tailmark, "--unit", "ns", "--name", "long", "-", input="1234.5678901234567\n" * 3_500_000)
    assert "long: its 3500000 samples take 63 MiB as text" in message


def google_file(repetitions):
    row = {"name": "BM_Load", "run_type": "iteration", "iterations": 9, "real_time": 5.5, "threads": 1}
    return {"context": {"host_name": "a"}, "benchmarks": [row] * repetitions}


@pytest.mark.plain_build
def test_rows_of_google_benchmark_are_not_all_held_at_once(tailmark, tmp_path):
    size = (tmp_path / "rows.json").write_text(json.dumps(google_file(200_000)))
    peak = only_result(tailmark, "run", "--memory", "--repeats", 1, BUILD / "tailmark", "convert", "rows.json")
    assert size < peak["samples"][0] < 2 * size


def test_google_benchmark_reads_alike_however_it_is_laid_out(tailmark):
    plain = google_file(3)
    layouts = [json.dumps(plain, indent=2), json.dumps(plain, sort_keys=True), json.dumps(plain | {"more": [1]})]
    runs = convert(tailmark, "-", input="\n".join(layouts))
    assert runs == runs[:1] * 3 and runs[0]["results"][0]["samples"] == [5.5] * 3
    assert "benchmarks[2].threads: the JSON is cut short" in refusal(tailmark, "-", input=json.dumps(plain)[:-4])
    assert "expected a value" in refusal(tailmark, "-", input=json.dumps(plain)[:-2] + ",]}")
