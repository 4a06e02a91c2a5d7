"""Readers and writers at once. `make test` also runs this file under ThreadSanitizer."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.programs import resident_megabytes

WRITERS, RUNS = 6, 25


def run_of(number, results=5):
    draw = random.Random(number)
    level = 1000 if number < WRITERS * RUNS // 2 else 2000
    return {"key": str(number), "testbed": "ci", "git": {"commit": f"c{number}", "ancestors": [f"c{number - 1}"]},
            "results": [{"benchmark": f"b{i}", "unit": "ns",
                         "samples": [level + draw.randrange(50) for _ in range(120)]}
                        for i in range(results)]}


def read_everything(server, posted):
    series = posted["results"][0]["series"]
    for path in ("changes", "overview", "attention", "runs", "table", f"series/{series}/heatmap",
                 f"runs/{posted['id']}"):
        server.get(path)
    server.request("POST", "check", run_of(10**6), status=200)


def test_every_writer_reads_its_own_runs_and_one_failure_is_not_the_others(server):
    def work(writer):
        for number in range(writer, WRITERS * RUNS, WRITERS):
            posted = server.post_run(run_of(number))
            assert posted["id"] in [point["run"] for point in server.history("b0")]
            server.request("POST", "runs", run_of(number, results=1), status=409)
            if number % 7 == 0:
                read_everything(server, posted)

    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(work, range(WRITERS)))
    assert [point["commit"] for point in server.history("b4")] == [f"c{n}" for n in range(WRITERS * RUNS)]
    changes = server.get("changes")["changes"]
    assert sorted((change["benchmark"], change["commit"]) for change in changes) == [
        (f"b{i}", f"c{WRITERS * RUNS // 2}") for i in range(5)]


def test_one_key_from_many_clients_makes_one_run(server):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: server.request("POST", "runs", run_of(1)), range(8)))
    assert sorted(reply.status for reply in replies) == [200] * 7 + [201]
    assert len({reply.json["id"] for reply in replies}) == 1


@pytest.mark.plain_build
@pytest.mark.once
def test_memory_stays_flat(server, monkeypatch):
    monkeypatch.setattr(server, "check", lambda *_: None)  # holding one body to the schema 2,000 times is slow
    body = json.dumps({"results": run_of(0, results=40)["results"]}).encode()

    def megabytes_after(posts):
        for number in range(posts):
            posted = server.post_run(body)
            server.request("POST", "runs", body[:-5], status=400)
            if number % 50 == 0:
                read_everything(server, posted)
        return resident_megabytes(server.process, "VmRSS")

    warm = megabytes_after(1000)
    assert megabytes_after(1000) < warm + 8
