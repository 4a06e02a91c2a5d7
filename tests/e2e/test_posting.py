"""Posting a run: what is stored comes back exactly, and what is refused leaves nothing."""

import gzip
import json
import random

import numpy
import pytest


def run_of(**result):
    return {"results": [{"benchmark": "b", "unit": "ns", "samples": [1, 2, 3]} | result]}


def test_percentiles_are_numpys_and_samples_come_back_in_order(server):
    draw = random.Random(1)
    shapes = [lambda: draw.randrange(10**6), lambda: draw.random() * 1e-3, lambda: round(draw.paretovariate(1), 3),
              lambda: float(draw.randrange(2**53)), lambda: draw.uniform(0, 1e300)]
    lists = [[shape() for _ in range(n)] for shape in shapes for n in (1, 2, 99, 100, 1000)]
    posted = server.post_run({"results": [{"benchmark": f"b{i}", "unit": "ns", "samples": samples, "frames": 15}
                                          for i, samples in enumerate(lists)]})
    for samples, receipt in zip(lists, posted["results"], strict=True):
        result = server.get(f"results/{receipt['id']}")
        [point] = server.get(f"series/{receipt['series']}/history", percentile=99.9)["points"]
        assert result["samples"] == samples
        assert [point["p50"], point["p95"], point["p99"], point.pop("percentile")["value"]] == pytest.approx(
            numpy.percentile(samples, [50, 95, 99, 99.9]), rel=1e-12)
        assert point == {key: result[key] for key in point}
        assert point["tail_is_trustworthy"] == (len(samples) >= 100)
        assert result["fps"] == pytest.approx(15e9 / point["p50"])
        assert result["ms_per_frame"] == pytest.approx(point["p50"] / 15e6)


def test_units_values_failures_and_metadata(server):
    posted = server.post_run({"metadata": {"cc": "gcc", "seed": 1}, "results": [
        {"benchmark": "a", "samples_ms": [1.04, 0.99], "warmup": 20, "metadata": {"seed": 2**63 + 1, "shape": [1, 2]}},
        {"benchmark": "a", "unit": "s", "samples": [0.00104], "sample_kind": "batch_mean", "colour": "red"},
        {"benchmark": "app", "metric": "binary_size", "unit": "KiB", "value": 80},
        {"benchmark": "a", "error": "it crashed"},
    ]})
    calls, batch, size, failed = (server.get(f"results/{result['id']}") for result in posted["results"])
    assert (calls["samples"], calls["unit"], calls["warmup"]) == ([1040000, 990000], "ns", 20)
    assert calls["metadata"] == {"cc": "gcc", "seed": 2**63 + 1, "shape": [1, 2]}
    assert batch["samples"] == [1040000] and "batch_means" in batch["doubts"] and batch["metadata"]["colour"] == "red"
    assert (size["p50"], size["p95"], size["p99"], size["unit"], size["fps"]) == (81920, None, None, "bytes", None)
    assert (failed["error"], failed["p50"], failed["failed"]) == ("it crashed", None, True)
    assert calls["series"]["id"] == batch["series"]["id"] == failed["series"]["id"]

    again = server.post_run(server.get(f"runs/{posted['id']}/document"), project="copy")
    copy = server.get(f"/api/v1/projects/copy/runs/{again['id']}/document")
    assert copy == server.get(f"runs/{posted['id']}/document")


def test_what_makes_a_series(server):
    machine = {"cpu": "A", "arch": "x86_64", "cores": 4, "host": "one"}

    def series(run=None, **result):
        document = {"machine": machine} | (run or {}) | run_of(**{"params": {"a": 1, "b": 2}} | result)
        return server.post_run(document)["results"][0]["series"]

    first = series()
    assert series(params={"b": 2, "a": 1}) == series(unit="us") == first
    assert series({"machine": machine | {"host": "two"}}) == first
    others = [series(params={"a": 2, "b": 2}), series(version="2"), series(metric="cpu_time"), series({"testbed": "x"}),
              series({"machine": machine | {"cpu": "B"}}), series({"machine": machine | {"cores": 8}}),
              series({"machine": None}), series(benchmark="B")]
    assert len({first, *others}) == 1 + len(others)


def test_a_key_makes_one_run(server):
    run = {"key": "job-1"} | run_of()
    first = server.post_run(run)
    assert server.request("POST", "runs", json.dumps(run, indent=2).encode(), status=200).json == first
    assert "job-1" in server.request("POST", "runs", run | run_of(samples=[1, 2, 4]), status=409).json["detail"]
    assert len(server.history("b")) == 1
    server.post_run(run, project="other")


def result_text(members):
    return b'{"results":[{"benchmark":"ok","value":1,"unit":"ns"},{%s}]}' % members


BAD_BODIES = [
    (b"", "nothing"), (b'{"results": [', "cut short"), (b"[]", "object"), (b"{}", "results"),
    (json.dumps(run_of()).encode() + b" x", "after"), (json.dumps(run_of()).encode() * 2, "after"),
    ({"results": []}, "results"), ({"results": [3]}, "results"), ({"results": [{"benchmark": "b"}]}, "samples"),
    (run_of(samples=[]), "results[0].samples: the list is empty"), (run_of(samples=[1, "2"]), "samples[1]"),
    (run_of(samples=[1, None]), "samples[1]"), (run_of(samples=[1, float("nan")]), "samples[1]"),
    (run_of(samples=[1, -1]), "samples[1]: a time cannot be negative"), (run_of(samples=7), "samples"),
    (run_of(samples=[1e305], unit="s"), "finite"), (run_of(unit=None), "unit"), (run_of(unit="furlongs"), "unit"),
    (run_of(value=1), "value"), (run_of(frames=0), "frames"), (run_of(frames=1.5), "frames"),
    (run_of(frames=2**40), "frames"), (run_of(warmup=-1), "warmup"), (run_of(warmup="3"), "warmup"),
    (run_of(benchmark=""), "benchmark"), (run_of(benchmark="a\0b"), "benchmark: the text holds a NUL"),
    (run_of(benchmark="\ud800"), "benchmark"), (run_of(benchmark="x" * 1025), "limit"),
    (run_of(sample_kind="mean"), "sample_kind"), (run_of(params=[1]), "params"), (run_of(tags=[1]), "tags"),
    (run_of(budget={"percentile": 100, "fps": 1}), "budget.percentile"),
    (run_of() | {"time": "yesterday"}, "time"), (run_of() | {"git": {"ancestors": "a"}}, "git.ancestors"),
    (run_of() | {"machine": {"cores": 1.5}}, "machine.cores"),
    (run_of() | {"time": "9999-12-31T23:59:59-10:00"}, "time"),
    (result_text(b'"benchmark":"\xff","value":1,"unit":"ns"'), "results[1].benchmark: the text is not valid UTF-8"),
    (result_text(b'"benchmark":"b","samples_ms":[1e999]'), "results[1].samples_ms[0]"),
    (result_text(b'"benchmark":"b","samples_ms":[012]'), "results[1].samples_ms[0]"),
    (result_text(b'"benchmark":"b","samples_ms":[1,]'), "results[1].samples_ms[1]"),
    (result_text(b'"benchmark":"b","benchmark":"c","samples_ms":[1]'), "twice"),
    (result_text(b'"metadata":' + b"[" * 5000), "nesting"),
]


def test_a_bad_body_is_named_and_stores_nothing(server):
    for body, cause in BAD_BODIES:
        reply = server.request("POST", "runs", body, status=400)
        assert reply.headers["Content-Type"] == "application/problem+json"
        assert cause in reply.json["detail"], body
    assert server.get("/api/v1/projects")["projects"] == []


def test_gzipped_bodies(server):
    packed = gzip.compress(json.dumps(run_of(samples=list(range(50000)))).encode())
    headers = {"Content-Encoding": "gzip"}
    for broken in (packed[:-9], packed + b"x", b"plain"):
        assert "gzip" in server.request("POST", "runs", broken, headers=headers, status=400).json["detail"]
    server.post_run(packed, headers=headers)
    assert [point["n"] for point in server.history("b")] == [50000]


def test_names_stay_text(server):
    names = ["=1+1", "a/b?c=d&e#f", "c++ 100%", "'; DROP TABLE runs; --", "<script>", "naïve ☃ 😀", 'a"b\\c\nd']
    server.post_run({"results": [{"benchmark": name, "samples_ms": [1]} for name in names]})
    for name in names:
        assert [series["benchmark"] for series in server.get("series", benchmark=name)["series"]] == [name]
    assert [series["benchmark"] for series in server.get("series", search="0%")["series"]] == ["c++ 100%"]
    server.request("GET", "series?benchmark=a%00b", status=400)
    server.request("POST", "/api/v1/projects/a%2Fb/runs", run_of(), status=400)
