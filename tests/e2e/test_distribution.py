"""The histogram, tail curve and heat map routes, checked against NumPy."""

import numpy
import pytest


def post(server, index, samples, branch="main", parent=None, **more):
    git = {"commit": f"{branch}{index}", "branch": branch, "ancestors": [parent or f"{branch}{index - 1}"]}
    result = {"benchmark": "b", "unit": "ns", **({"samples": list(samples)} if len(samples) else {}), **more}
    return server.post_run({"git": git, "results": [result]})["results"][0]


def test_histogram_and_tail_agree_with_numpy(server):
    random = numpy.random.default_rng(1)
    before, after = random.lognormal(13, 0.1, 300), random.lognormal(13, 0.8, 5000)
    base, head = post(server, 1, before), post(server, 2, after)
    reply = server.get(f"results/{head['id']}/distribution")

    assert reply["baseline"]["result"] == base["id"]
    for shape, samples in [(reply["result"], after), (reply["baseline"], before)]:
        counts, _ = numpy.histogram(samples, reply["edges"])
        assert shape["shares"] == pytest.approx(counts / len(samples), abs=1e-7)
        assert shape["above"] == len(samples) - counts.sum()
        percentiles, values = zip(*shape["tail"])
        assert values == pytest.approx(numpy.percentile(samples, percentiles))
        assert shape["tail"][-1][1] == samples.max()
    assert len(reply["order"]) <= 2000 and [after.argmax(), after.max()] in reply["order"]


def test_the_baseline_of_another_branch_is_on_the_default_one(server):
    first, second = post(server, 1, [1, 2]), post(server, 2, [1, 2])
    post(server, 1, [3, 4], "topic", "main2")
    head = post(server, 2, [3, 4], "topic")
    path = f"results/{head['id']}/distribution"
    assert server.get(path)["baseline"]["result"] == second["id"]
    assert server.get(path, baseline=first["id"])["baseline"]["result"] == first["id"]
    assert server.get(f"results/{first['id']}/distribution")["baseline"] is None

    size = post(server, 3, [5], unit="bytes")
    assert "unit" in server.request("GET", path, baseline=size["id"], status=400).json["detail"]
    assert "baseline" in server.request("GET", path, baseline=999999, status=404).json["detail"]


def test_results_without_samples_have_no_shape(server):
    for result in [post(server, 1, [], value=5), post(server, 2, [], error="crashed")]:
        reply = server.get(f"results/{result['id']}/distribution")
        assert (reply["result"], reply["edges"], reply["order"]) == (None, [], [])
        assert server.get(f"series/{result['series']}/heatmap")["columns"] == []


def test_a_heat_map_keeps_one_slow_sample_among_merged_results(server):
    results = [post(server, index, [100, 101, 102, 5000 if index == 77 else 103]) for index in range(250)]
    path = f"series/{results[0]['series']}/heatmap"
    reply = server.get(path)
    assert len(reply["columns"]) == 240 and sum(column["results"] for column in reply["columns"]) == 250
    assert (reply["edges"][0], reply["edges"][-1], reply["logarithmic"]) == (100, 5000, True)
    assert all(sum(column["shares"]) == pytest.approx(1) for column in reply["columns"])
    assert sum(column["shares"][-1] > 0 for column in reply["columns"]) == 1

    zoomed = server.get(path, to=results[78]["id"], limit=3)["columns"]
    assert [(each["commit"], each["shares"][-1]) for each in zoomed] == [("main76", 0), ("main77", 0.25), ("main78", 0)]
