"""Three servers behind nginx, on a primary and its synchronous standby, while each part fails in turn."""

import contextlib
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.installation import manual_blocks, run_of
from support.nginx import nginx
from support.postgres import PASSWORD, Cluster, free_port, wait_until

CLIENTS, RUNS_A_STAGE, MOST_RUNS = 4, 20, 3000


@contextlib.contextmanager
def balancer(servers):
    """nginx with the manual's configuration; gives its URL."""
    port = free_port()
    [site] = manual_blocks("nginx")
    site = site.replace("listen 80;", f"listen 127.0.0.1:{port};")
    for number, server in enumerate(servers, 11):
        site = site.replace(f"10.0.0.{number}:8080", f"127.0.0.1:{server.port}")
    assert "10.0.0." not in site
    with nginx(site, port):
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def posting(tailmark, env):
    """Clients run `tailmark post` without a pause. Gives the numbers acknowledged, and a way to wait for more."""
    acknowledged, numbers, done = [], itertools.count(), threading.Event()

    def post():
        while not done.is_set() and (number := next(numbers)) < MOST_RUNS:
            tailmark("post", "-", input=json.dumps(run_of(number, keyed=False)), env=env)
            acknowledged.append(number)

    def wait_for_more():
        goal = len(acknowledged) + RUNS_A_STAGE
        wait_until(lambda: len(acknowledged) >= goal or any(client.done() for client in clients), 60)
        assert not [client.result() for client in clients if client.done()]

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(post) for _ in range(CLIENTS)]
        try:
            yield acknowledged, wait_for_more
        finally:
            done.set()
    for client in clients:
        client.result()


@pytest.mark.once
def test_no_acknowledged_run_is_lost_or_doubled(start_server, tailmark):
    with contextlib.ExitStack() as stack:
        primary = stack.enter_context(Cluster())
        url = primary.new_database()
        standby = stack.enter_context(Cluster(standby_of=primary, wal_retrieve_retry_interval="100ms"))
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()")
        wait_until(lambda: primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync")
        servers = [start_server(db=url.replace("@", f"@127.0.0.1:{standby.port},")) for _ in range(3)]
        env = servers[0].cli_env() | {"TAILMARK_SERVER": stack.enter_context(balancer(servers))}

        with posting(tailmark, env) as (acknowledged, wait_for_more):
            wait_for_more()
            servers[0].kill()
            wait_for_more()
            primary.crash()
            primary.start()
            wait_for_more()
            primary.crash()
            assert servers[1].request("GET", "/readyz").status == 503
            assert standby.sql("SELECT pg_promote()") == "t"
            wait_for_more()

        runs = servers[2].get("runs", limit=10000)["runs"]
        assert sorted(run["metadata"]["number"] for run in runs) == sorted(acknowledged)
        assert len(servers[1].history("b9", limit=10000)) == len(runs)
        for run in runs:
            stored = servers[1].get(f"runs/{run['id']}/document")["results"]
            assert [each["samples"] for each in stored] == [
                each["samples"] for each in run_of(run["metadata"]["number"])["results"]]
        for server in servers:
            server.stop()
            assert "/runs 201" in server.log and PASSWORD not in server.log
