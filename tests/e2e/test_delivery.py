"""How webhook messages get through bad receivers, crashes and several servers."""

import sqlite3
import ssl
import subprocess
import time
from contextlib import closing

import pytest

from support.histories import post_commit
from support.postgres import wait_until
from support.receiver import Receiver, send_test, wait_for_state


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


def ids(requests):
    return [request.headers["Webhook-Id"] for request in requests]


def test_a_retry_survives_a_kill(server, receiver):
    receiver.reply = (503, "busy", {"Retry-After": 2})
    receiver.subscribe(server)
    post_commit(server, 0, {"broken": {"error": "crashed"}})
    wait_for_state(server, last_status=503, pending=1)
    server.kill()
    receiver.reply = (200, "ok")
    server.start()
    wait_for_state(server, last_status=200, last_error=None, pending=0)
    first, second = receiver.requests
    assert first.body == second.body and first.json["title"] == "demo: broken failed"
    assert int(second.headers["Webhook-Timestamp"]) >= int(first.headers["Webhook-Timestamp"]) + 2


def test_a_redirect_is_not_followed_and_the_address_stays_secret(server, receiver):
    with Receiver() as elsewhere:
        receiver.reply = (307, "no such path: /hidden", {"Location": elsewhere.url + "/hidden"})
        send_test(server, receiver.subscribe(server, "/hidden"))
        state = wait_for_state(server, last_status=307, pending=1)
    assert "redirects are not followed" in state["last_error"] and elsewhere.requests == []
    assert "failed with status 307" in server.log
    told = server.log + state["last_error"] + server.request("GET", "/metrics").body.decode()
    assert "hidden" not in told and receiver.url not in told


@pytest.mark.once
def test_a_certificate_that_nobody_signed_is_refused(server, tmp_path):
    subprocess.run("openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=127.0.0.1 "
                   "-addext subjectAltName=IP:127.0.0.1".split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with Receiver(tls) as receiver:
        send_test(server, receiver.subscribe(server))
        wait_until(lambda: wait_for_state(server)["last_error"])
    assert "certificate" in wait_for_state(server, last_status=None)["last_error"] and receiver.requests == []


def test_a_long_reply_counts_by_its_status(server, receiver):
    receiver.reply = (200, "x" * 2_000_000)
    send_test(server, receiver.subscribe(server))
    wait_for_state(server, last_status=200, last_error=None, pending=0)


def test_a_slow_receiver_holds_up_neither_others_nor_a_stop(server, receiver):
    receiver.answering.clear()
    message = send_test(server, receiver.subscribe(server))
    receiver.wait_for(1)
    with Receiver() as quick:
        send_test(server, quick.subscribe(server))
        quick.wait_for(1)
    server.stop()
    assert "failed" not in server.log  # so neither waited for the time-out
    receiver.answering.set()
    server.start()
    wait_for_state(server, last_status=200, pending=0)
    assert ids(receiver.requests) == [message] * 2


@pytest.mark.sqlite_only
def test_a_refused_message_lets_others_by_and_is_given_up(server, receiver):
    webhook = receiver.subscribe(server)
    receiver.answering.clear()
    refused, accepted = send_test(server, webhook), send_test(server, webhook)
    receiver.reply = lambda request: (400 if request.json["id"] == refused else 200, "")
    receiver.answering.set()
    wait_for_state(server, last_status=200, pending=1, dropped=0)
    assert ids(receiver.requests) == [refused, refused, accepted]
    server.stop()
    with closing(sqlite3.connect(server.db)) as db, db:
        db.execute("UPDATE deliveries SET tries = 35, due = 0")
    server.start()
    wait_for_state(server, last_status=400, pending=0, dropped=1)


def test_the_queue_is_bounded_and_goes_with_its_webhook(server, receiver):
    receiver.reply = (429, "", {"Retry-After": 600})
    webhook = receiver.subscribe(server)
    for _ in range(503):
        send_test(server, webhook)
    wait_for_state(server, last_status=429, pending=500, dropped=3)
    assert b"tailmark_webhook_queue_length 500\n" in server.request("GET", "/metrics").body
    server.request("DELETE", f"webhooks/{webhook['id']}", status=204)
    assert b"tailmark_webhook_queue_length 0\n" in server.request("GET", "/metrics").body
    assert len(receiver.requests) == 1


@pytest.mark.sqlite_only
@pytest.mark.once
def test_an_idle_server_writes_nothing(server, receiver):
    receiver.reply = (429, "", {"Retry-After": 600})
    send_test(server, receiver.subscribe(server))
    wait_for_state(server, last_status=429)
    with closing(sqlite3.connect(server.db)) as db:
        before = db.execute("PRAGMA data_version").fetchone()
        time.sleep(0.8)
        assert db.execute("PRAGMA data_version").fetchone() == before


@pytest.mark.once
def test_servers_send_once_and_take_over(start_server, cluster, new_postgres, receiver):
    database = new_postgres()
    one, other = start_server(db=database), start_server(db=database)
    webhook = receiver.subscribe(one)
    for index in range(20):
        post_commit((one, other)[index % 2], index, {f"b{index}": {"error": "crashed"}})
        send_test((one, other)[index % 2], webhook)
    assert sorted(alert["title"] for alert in receiver.hear_all(one)) == sorted(f"b{n} failed" for n in range(20))
    wait_for_state(other, pending=0)
    assert len(set(ids(receiver.requests))) == len(receiver.requests) > 20

    other.stop()
    receiver.requests.clear()
    receiver.answering.clear()
    message = send_test(one, webhook)
    receiver.wait_for(1)
    other.start()
    one.kill()
    receiver.answering.set()
    time.sleep(0.6)
    assert len(receiver.requests) == 1  # the dead server's lease still holds
    cluster.sql("UPDATE webhooks SET busy_until = busy_until - 30000", database)
    wait_for_state(other, pending=0)
    assert ids(receiver.requests) == [message] * 2
