"""Ingest, history and size on PostgreSQL with its default settings, against a bare COPY of the same samples."""

import itertools
import struct
import tempfile
from pathlib import Path

import numpy

from load import PROJECT, Connection, compact, crowd_seconds, median_ms, run_document, samples, seconds, table
from support.postgres import Cluster
from support.server import Server

RUNS, RESULTS, SAMPLES = 1000, 100, 200
ALL_RESULTS = RUNS * RESULTS
ROUNDS = 5  # in turn, and the median counts: whichever goes first pays for a new cluster's memory and log files
CLIENTS = 4
INT8 = 20


def text_rows(run, rows):
    return b"".join(b"%d\t%d\t{%s}\n" % (run, i, compact(row)[1:-1]) for i, row in enumerate(rows))


def binary_rows(run, rows):
    cells = numpy.zeros((RESULTS, SAMPLES), [("length", ">i4"), ("value", ">i8")])
    cells["length"], cells["value"] = 8, rows
    return b"".join(struct.pack(">hiqiq6i", 3, 8, run, 8, i, 20 + row.nbytes, 1, 0, INT8, SAMPLES, 1) + row.tobytes()
                    for i, row in enumerate(cells))


def measure_copy(cluster, data, form):
    """One COPY of everything from a file, in one transaction, into a table with no index."""
    url, path = cluster.new_database(), cluster.folder / "samples"
    path.write_bytes(data)
    path.chmod(0o644)
    cluster.sql("CREATE TABLE results (run BIGINT, series BIGINT, samples BIGINT[]); CHECKPOINT", url)
    elapsed = seconds(lambda: cluster.sql(f"\\copy results FROM '{path}' (FORMAT {form})", url))
    assert int(cluster.sql("SELECT count(*) FROM results", url)) == ALL_RESULTS
    size = int(cluster.sql("SELECT pg_total_relation_size('results')", url))
    cluster.drop_database(url)
    return elapsed, size


def table_sizes(cluster, url):
    lines = cluster.sql("SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables", url).splitlines()
    return {name: int(size) for name, size in (line.split("|") for line in lines)}


def first_read_ms(server, path):
    """On a server that has just started, and so remembers no run and has planned no query."""
    server.stop()
    server.start()
    connection = Connection(server.port)
    connection.get(PROJECT)
    return median_ms(lambda: connection.call("GET", path), 1)


def measure_crowd(cluster, server, bodies):
    cluster.sql("CHECKPOINT")
    return crowd_seconds(server.port, bodies, CLIENTS)


def measure_tailmark(cluster, server, bodies):
    connection = Connection(server.port)
    cluster.sql("CHECKPOINT")
    log_start = cluster.sql("SELECT pg_current_wal_lsn()")
    ingest = seconds(lambda: [connection.call("POST", f"{PROJECT}/runs", body) for body in bodies])
    deferred = seconds(lambda: connection.get(f"{PROJECT}/changes"))
    log = int(cluster.sql(f"SELECT pg_current_wal_lsn() - '{log_start}'"))
    paths = [f"{PROJECT}/series/{series['id']}/history?limit={RUNS}"
             for series in connection.get(f"{PROJECT}/series")["series"]]
    assert len(connection.get(paths[0])["points"]) == RUNS
    turns = itertools.cycle(paths)
    history = median_ms(lambda: connection.call("GET", next(turns)), 200)
    first_history = numpy.median([first_read_ms(server, path) for path in paths[:5]])
    connection = Connection(server.port)
    sizes = table_sizes(cluster, server.db)
    backup = seconds(lambda: connection.call("GET", "/api/v1/backup"))
    return ingest, deferred, history, first_history, backup, log, sum(sizes.values()), sizes["chunks"], sizes["points"]


def on_new_server(measure, cluster, bodies):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), cluster.new_database())
        try:
            figures = measure(cluster, server, bodies)
        finally:
            server.stop()
    cluster.drop_database(server.db)
    return figures


def measure_round(cluster, bodies, text, binary):
    return (on_new_server(measure_tailmark, cluster, bodies), measure_copy(cluster, text, "text"),
            measure_copy(cluster, binary, "binary"), on_new_server(measure_crowd, cluster, bodies))


def main():
    random = numpy.random.default_rng(8)
    bodies, text, binary = [], [], [b"PGCOPY\n\xff\r\n\0" + bytes(8)]
    for number in range(RUNS):
        rows = samples(random, RESULTS, SAMPLES)
        bodies.append(compact(run_document(number, rows)))
        text.append(text_rows(number, rows))
        binary.append(binary_rows(number, rows))

    inputs = bodies, b"".join(text), b"".join(binary) + b"\xff\xff"
    with Cluster(fsync="on", shared_buffers="128MB") as cluster:
        rounds = [measure_round(cluster, *inputs) for _ in range(ROUNDS)]
    medians = [numpy.median(figures, axis=0) for figures in zip(*rounds)]
    ingest, deferred, history, first_history, backup, log, size, chunks, points = medians[0]
    (copy, copy_size), (binary_copy, _), crowd = medians[1:]
    ratios = [peer[0] / ours[0] for ours, peer, *_ in rounds]

    def rate(elapsed):
        return f"{ALL_RESULTS / elapsed:,.0f}"

    def each(total):
        return f"{total / ALL_RESULTS:,.0f}"

    table(
        (f"{RUNS} runs of {RESULTS} x {SAMPLES} samples", "Tailmark", "bare COPY", "ratio", "goal"),
        ("results a second", rate(ingest), rate(copy), f"{copy / ingest:.2f}x", "0.5x"),
        ("  lowest and highest round", "", "", f"{min(ratios):.2f}x to {max(ratios):.2f}x", ""),
        ("  with all deferred work", rate(ingest + deferred), "", f"{copy / (ingest + deferred):.2f}x", ""),
        (f"  from {CLIENTS} clients", rate(crowd), "", f"{copy / crowd:.2f}x", ""),
        ("  against a binary COPY", "", rate(binary_copy), f"{binary_copy / ingest:.2f}x", ""),
        ("history, ms", f"{history:.2f}", "", "", "5"),
        ("  the first after a start", f"{first_history:.2f}", "", "", ""),
        ("bytes a result", each(size), each(copy_size), "", ""),
        ("  samples", each(chunks), "", "", ""),
        ("  summaries and their index", each(points), "", "", ""),
        ("write-ahead log, bytes a result", each(log), "", "", ""),
        ("backup, results a second", rate(backup), "", "", ""),
    )


if __name__ == "__main__":
    main()
