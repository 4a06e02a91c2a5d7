"""Ingest, history, size and memory against VictoriaMetrics: the same samples, default settings, one run at a time."""

import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import numpy

from load import (PROJECT, Connection, compact, crowd_seconds, folder_bytes, median_ms, peak_megabytes, post_all,
                  run_document, samples, scratch_server, seconds, table)

RUNS, RESULTS, SAMPLES = 1000, 100, 200
CLIENTS = 16
PEER_START = (int(time.time()) // 60 - RUNS - 60) * 60  # its default retention is a month


def peer_lines(number, rows):
    stamps = [(PEER_START + 60 * number) * 1000 + 1 + i for i in range(SAMPLES)]
    return b"\n".join(
        compact({"metric": {"__name__": "latency", "benchmark": f"case{i}"}, "values": row, "timestamps": stamps})
        for i, row in enumerate(rows)
    )


def history_path(connection):
    [series] = connection.get(f"{PROJECT}/series?benchmark=case7")["series"]
    return f"{PROJECT}/series/{series['id']}/history?limit={RUNS}"


def measure_tailmark(bodies):
    with scratch_server() as server:
        ingest = seconds(lambda: post_all(server.port, f"{PROJECT}/runs", bodies))
        connection = Connection(server.port)
        deferred = seconds(lambda: connection.get(f"{PROJECT}/changes"))
        path = history_path(connection)
        assert len(connection.get(path)["points"]) == RUNS
        history = median_ms(lambda: connection.call("GET", path), 200)
        memory = peak_megabytes(server.process)
        server.stop()
        return ingest, history, folder_bytes(Path(server.db).parent), memory, deferred


def start_peer(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen(
        ["victoria-metrics", f"-storageDataPath={folder}", f"-httpListenAddr=127.0.0.1:{port}"],
        stderr=subprocess.DEVNULL,
    )
    for _ in range(200):
        try:
            Connection(port).call("GET", "/health")
            break
        except ConnectionError:
            time.sleep(0.05)
    return process, port


def measure_peer(bodies):
    with tempfile.TemporaryDirectory() as folder:
        process, port = start_peer(folder)
        try:
            ingest = seconds(lambda: post_all(port, "/api/v1/import", bodies))
            connection = Connection(port)
            connection.call("GET", "/internal/force_flush")
            time.sleep(2)
            path = "/api/v1/query_range?" + urlencode({
                "query": 'quantiles_over_time("q", 0.5, 0.95, 0.99, latency{benchmark="case7"}[1m])',
                "start": PEER_START + 60, "end": PEER_START + 60 * RUNS, "step": 60, "nocache": 1,
            })
            assert [len(line["values"]) for line in connection.get(path)["data"]["result"]] == [RUNS] * 3
            history = median_ms(lambda: connection.call("GET", path), 30)
            memory = peak_megabytes(process)
        finally:
            process.terminate()
            process.wait()
        return ingest, history, folder_bytes(folder), memory


def measure_crowd(bodies):
    with scratch_server() as server:
        return crowd_seconds(server.port, bodies, CLIENTS)


def measure_history_under_ingest(bodies):
    """The p99 of a history of 500 to 1,000 runs while one client posts as fast as it can."""
    with scratch_server() as server, ThreadPoolExecutor(1) as pool:
        post_all(server.port, f"{PROJECT}/runs", bodies[:RUNS // 2])
        connection = Connection(server.port)
        path = history_path(connection)
        posting = pool.submit(post_all, server.port, f"{PROJECT}/runs", bodies[RUNS // 2:])
        times = []
        while not posting.done():
            times.append(seconds(lambda: connection.call("GET", path)))
        posting.result()
        return 1000 * numpy.percentile(times, 99), len(times)


def main():
    sys.setswitchinterval(0.0002)  # so that one client thread does not add its turn to another's time
    random = numpy.random.default_rng(8)
    ours, theirs = [], []
    for number in range(RUNS):
        rows = samples(random, RESULTS, SAMPLES)
        ours.append(compact(run_document(number, rows)))
        theirs.append(peer_lines(number, rows))

    ingest, history, size, memory, deferred = measure_tailmark(ours)
    peer_ingest, peer_history, peer_size, peer_memory = measure_peer(theirs)
    crowd = measure_crowd(ours)
    busy_history, reads = measure_history_under_ingest(ours)
    results = RUNS * RESULTS
    table(
        (f"{RUNS} runs of {RESULTS} x {SAMPLES} samples", "Tailmark", "VictoriaMetrics", "ratio", "goal"),
        ("results a second", f"{results / ingest:,.0f}", f"{results / peer_ingest:,.0f}",
         f"{peer_ingest / ingest:.2f}x", "2x, and durable"),
        ("  with all deferred work", f"{results / (ingest + deferred):,.0f}", "",
         f"{peer_ingest / (ingest + deferred):.2f}x", f"(it took {1000 * deferred:.0f} ms)"),
        (f"  from {CLIENTS} clients", f"{results / crowd:,.0f}", "", "", "more than from one"),
        ("history, ms", f"{history:.2f}", f"{peer_history:.2f}", f"{peer_history / history:.1f}x", "10x"),
        (f"  p99 of {reads} during ingest", f"{busy_history:.1f}", "", "", "under 20"),
        ("bytes a sample", f"{size / results / SAMPLES:.2f}", f"{peer_size / results / SAMPLES:.2f}", "", "3.0"),
        ("peak memory, MB", f"{memory:.0f}", f"{peer_memory:.0f}", "", "64"),
    )


if __name__ == "__main__":
    main()
