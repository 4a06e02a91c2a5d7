"""Files that stand for far more than their size, and files larger than one request."""

import gzip
import json

import pytest

from support.formats import convert, refusal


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
