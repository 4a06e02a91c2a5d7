"""Prometheus metrics."""

import pytest

from support.histories import START, post_commit
from support.postgres import wait_until
from support.promtool import check_metrics

PLACE = 'project="demo",branch="main",testbed="ci"'


def scrape(server, path="/metrics", **options):
    lines = server.request("GET", path, status=200, **options).body.decode().split("\n")[:-1]
    samples = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
    assert len(dict(samples)) == len(samples)
    return {name: float(value) for name, value in samples}


def of_benchmark(samples, benchmark):
    return {name.replace(f'{PLACE},benchmark="{benchmark}",metric="time"', ""): value
            for name, value in samples.items() if f'benchmark="{benchmark}"' in name}


def test_the_newest_results_are_given_in_base_units(server):
    post_commit(server, 0, {"many": 1})
    post_commit(server, 1, {"many": [2e6] * 200, "few": [3e6] * 5, "broken": {"error": "crashed"}},
                machine={"cpu": "another"})
    samples = scrape(server)
    assert of_benchmark(samples, "many") == {
        **{f'tailmark_result_seconds{{,statistic="{name}"}}': 0.002 for name in ("p50", "p95", "p99")},
        "tailmark_result_timestamp_seconds{}": START.timestamp() + 3600, "tailmark_result_failed{}": 0,
        "tailmark_result_budget_missed{}": 0, "tailmark_result_tail_is_trustworthy{}": 1}
    assert [value for name, value in of_benchmark(samples, "few").items() if "statistic" in name] == [0.003]
    broken = of_benchmark(samples, "broken")
    assert broken["tailmark_result_failed{}"] == 1 and not any("statistic" in name for name in broken)
    assert of_benchmark(scrape(server, "metrics"), "many") == of_benchmark(samples, "many")
    assert of_benchmark(scrape(server, results="false"), "many") == {}


def test_requests_are_counted_by_route_pattern(server):
    post_commit(server, 0, {"decode": 1})
    for number in range(3):
        server.request("GET", f"runs/{900 + number}", status=404)
    route = 'method="GET",route="/api/v1/projects/{project}/runs/{id}"'
    wait_until(lambda: scrape(server).get(f'tailmark_http_requests_total{{{route},code="404"}}') == 3)
    samples = scrape(server)
    buckets = [value for name, value in samples.items() if f"_bucket{{{route}," in name]
    assert buckets == sorted(buckets) and buckets[-1] == 3
    assert samples[f"tailmark_http_request_duration_seconds_count{{{route}}}"] == 3
    assert samples[f"tailmark_http_request_duration_seconds_sum{{{route}}}"] > 0


def test_a_caller_sees_only_what_it_may_read(start_server):
    server = start_server()
    for project in ("demo", "hidden", "open"):
        server.post_run({"git": {"branch": "main"}, "results": [{"benchmark": "b", "unit": "ns", "value": 1}]}, project)
    server.request("PATCH", "/api/v1/projects/open", {"public_read": True}, status=200)
    token = server.request("POST", "tokens", {"name": "prometheus", "scope": "read"}).json["token"]
    server.request("GET", "/metrics", token=None, status=401)
    names = scrape(server, token=token)
    assert all(name.startswith("tailmark_result") for name in names)
    assert {name.split('"')[1] for name in names if "project=" in name} == {"demo", "open"}
    server.stop()
    names = scrape(start_server("--public-read", db=server.db), token=None)
    assert "tailmark_analysis_queue_length" in names and any('project="hidden"' in name for name in names)


@pytest.mark.once
def test_the_reply_is_bounded(server):
    post_commit(server, 0, {f"{number}{'x' * 1000}": 1 for number in range(2500)})
    samples = scrape(server)
    assert samples["tailmark_results_truncated"] == 1
    assert 1900 < sum(name.startswith("tailmark_result_failed") for name in samples) < 2100


@pytest.mark.once
def test_promtool_finds_no_fault(server):
    name = 'a"} 1\nb\\{é'
    results = [{"benchmark": name, "unit": "ns", "samples": list(range(1, 200)), "params": {"size": size}}
               for size in (1, "1 ", 'x"')]
    results += [{"benchmark": name, "metric": unit, "unit": unit, "value": 2.5} for unit in ("KiB", "req/s")]
    server.post_run({"git": {"branch": "main"}, "results": results})
    server.request("BREW", "/nothing")
    samples = scrape(server)
    assert [value for key, value in samples.items() if key.startswith("tailmark_result_bytes")] == [2560]
    assert sum('benchmark="a\\"} 1\\nb\\\\{é"' in key for key in samples if "_failed" in key) == 5
    check_metrics(server.request("GET", "/metrics").body)
