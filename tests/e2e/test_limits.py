"""Large input works, input past a limit is refused quickly, and slow clients starve nobody."""

import contextlib
import gzip
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.programs import resident_megabytes
from support.server import ADMIN

SMALL = {"results": [{"benchmark": "b", "samples_ms": [1]}]}


def connect(server, head=""):
    client = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    client.sendall(head.encode())
    return client


def post_head(*headers):
    lines = ["POST /api/v1/projects/demo/runs HTTP/1.1", "Host: test", f"Authorization: Bearer {ADMIN}", *headers]
    return "\r\n".join(lines) + "\r\n\r\n"


def test_a_million_samples_and_ten_thousand_results(server):
    samples = [1000 + i * 7919 % 10007 for i in range(1_000_000)]
    posted = server.post_run({"results": [{"benchmark": "long", "unit": "ns", "samples": samples}]})
    assert server.get(f"results/{posted['results'][0]['id']}")["samples"] == samples
    posted = server.post_run({"results": [{"benchmark": f"b{i}", "unit": "ns", "samples": [i, 1, 2], "warmup": i}
                                          for i in range(10_000)]})
    results = server.get(f"runs/{posted['id']}/document")["results"]
    assert [result["samples"][0] for result in results] == list(range(10_000))
    assert server.get(f"results/{posted['results'][-1]['id']}")["warmup"] == 9999


@pytest.mark.plain_build
@pytest.mark.once
def test_past_a_limit_under_a_memory_cap(start_server):
    server = start_server(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20)))
    one = b'{"benchmark":"b","unit":"ns","samples":[%s0]}'
    packed = {"Content-Encoding": "gzip"}
    for body, headers, status, cause in [
        (b" " * (65 << 20), {}, 413, "body"),
        (gzip.compress(b" " * (200 << 20), 1), packed, 413, "unpacked"),
        (b'{"results":[%s]}' % (one % (b"0," * 5_000_000)), {}, 413, "results[0].samples"),
        (b'{"results":[%s]}' % (one % (b"0," * 30_000_000)), {}, 413, "samples"),
        (b'{"results":[%s{}]}' % (b"{}," * 100_000), {}, 413, "results"),
        (b'{"metadata":[%s0]}' % (b"[]," * 20_000_000), {}, 413, "values"),
        (b'{"results":[%s{}]}' % (b'{"metadata":{"samples":[%s0]}},' % (b"0," * 100_000) * 150), {}, 413, "values"),
        (SMALL | {"metadata": {"a": "x" * 262_000}, "unknown": "y" * 1000}, {}, 400, "metadata"),
        (SMALL | {"metadata": {"a": "x" * 300_000}}, {}, 400, "metadata"),
        (SMALL | {"git": {"commit": "c", "ancestors": ["a"] * 10_001}}, {}, 400, "git.ancestors"),
    ]:
        assert cause in server.request("POST", "runs", body, headers=headers, status=status).json["detail"]
    server.post_run(SMALL)


@pytest.mark.plain_build
@pytest.mark.once
@pytest.mark.parametrize("cap", [300 << 20, resource.RLIM_INFINITY])  # a container's cap is not one that it can see
def test_many_costly_bodies_at_once_under_a_memory_cap(start_server, cap):
    server = start_server(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)))
    body = b'{"metadata":[%s0]}' % (b"[]," * 330_000)
    with ThreadPoolExecutor(30) as pool:
        assert set(pool.map(lambda _: server.request("POST", "runs", body).status, range(30))) == {400}
    assert resident_megabytes(server.process) < 200
    assert cap == resource.RLIM_INFINITY or resident_megabytes(server.process, "VmData") < 170
    server.post_run(SMALL)


@pytest.mark.plain_build
@pytest.mark.once
def test_a_body_that_memory_cannot_hold_is_told_to_come_back(start_server):
    server = start_server(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (80 << 20, 80 << 20)))
    assert server.request("POST", "runs", b" " * (64 << 20), status=503).headers["Retry-After"]
    server.post_run(SMALL)


@pytest.mark.sqlite_only
def test_a_body_is_refused_before_it_is_sent(server):
    with connect(server, post_head("Content-Length: 99999999999")) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 413")
    with connect(server, post_head("Content-Length: 2", "Content-Length: 3")) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 400")


@pytest.mark.sqlite_only
def test_a_dripping_client_is_cut_off(start_server):
    server = start_server("--request-timeout", "1")
    with connect(server, post_head("Content-Length: 1000")) as client, pytest.raises(ConnectionError):
        for _ in range(200):
            client.sendall(b" ")
            time.sleep(0.1)


@pytest.mark.once
def test_stalled_clients_starve_nobody(server):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as stack:
        for i in range(1100):
            stack.enter_context(connect(server, post_head("Content-Length: 100") if i % 2 else "GET /"))
            if i % 40 == 0:
                server.get("/healthz")
        server.post_run(SMALL)
        assert len(server.history("b")) == 1


@pytest.mark.once
def test_too_much_at_once_is_told_to_come_back(server):
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(connect(server, post_head(f"Content-Length: {64 << 20}"))).sendall(b" " * (63 << 20))
        body = b'{"results": []}' + b" " * (40 << 20)
        for _ in range(50):
            reply = server.request("POST", "runs", body)
            if reply.status != 400:
                break
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
