"""What each released version stored opens whole, through every later migration. See fixtures/released/make.py."""

import base64
import contextlib
import gzip
import hashlib
import hmac
import json
import sqlite3

import pytest

from support.access import is_signed_in
from support.postgres import wait_until
from support.programs import FIXTURES, ROOT
from support.receiver import Receiver

RELEASES = sorted(path for path in (FIXTURES / "released").iterdir() if path.name[0].isdigit())
IDS = {"id", "run", "result", "series", "previous_result", "url"}  # an import gives new ones

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def read(release, name):
    return gzip.decompress((release / f"{name}.gz").read_bytes())


def assert_holds(now, then, where, ignored=frozenset()):
    """A reply may have gained members since."""
    if isinstance(then, dict):
        for key in then.keys() - ignored - {"revision"}:
            assert_holds(now[key], then[key], f"{where}.{key}", ignored)
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then)):
            assert_holds(*pair, f"{where}[{index}]", ignored)
    else:
        assert now == then, where


def assert_alias_and_key_work(server, known):
    server.request("POST", "runs", known["keyed"], status=200)
    server.post_run({"results": known["keyed"]["results"]})
    assert len(server.history("new name")) == 2


def redirect_webhook(receiver):
    return f"UPDATE webhooks SET url = '{receiver.url}/hook', busy_until = 0; UPDATE deliveries SET due = 0;"


def assert_whole(server, known, receiver):
    secrets = known["secrets"]
    for path, then in known["replies"].items():
        now = server.get(path)
        if path == "alerts":  # time has passed, so some benchmarks may have gone silent
            now["alerts"] = now["alerts"][-len(then["alerts"]):]
        assert_holds(now, then, path)
    assert '"last"' in json.dumps(server.get("/api/v1/projects/unanalysed/overview"))
    server.get("runs", token=secrets["read"])
    server.request("POST", "runs", known["keyed"], token=secrets["read"], status=403)
    server.request("POST", "runs", known["keyed"], token=secrets["write"], status=200)
    assert is_signed_in(server, secrets["browser"])
    assert_alias_and_key_work(server, known)

    wait_until(lambda: any(alert["kind"] == "change" for alert in receiver.alerts))
    message = receiver.requests[0]
    signed = f"{message.headers['Webhook-Id']}.{message.headers['Webhook-Timestamp']}.".encode() + message.body
    signature = hmac.digest(base64.b64decode(secrets["webhook"].removeprefix("whsec_")), signed, "sha256")
    assert message.headers["Webhook-Signature"] == "v1," + base64.b64encode(signature).decode()


@pytest.mark.sqlite_only
def test_a_sqlite_file_opens_whole(release, start_server, tmp_path):
    path = tmp_path / "released.db"
    path.write_bytes(read(release, "sqlite.db"))
    with Receiver() as receiver:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.executescript(redirect_webhook(receiver))
        server = start_server(db=str(path))
        assert_whole(server, json.loads(read(release, "sqlite.json")), receiver)
        server.stop()


@pytest.mark.sqlite_only
def test_a_postgresql_database_opens_whole(release, start_server, cluster, new_postgres):
    url = new_postgres()
    cluster.sql(read(release, "postgresql.sql").decode() + "\n", url)
    with Receiver() as receiver:
        cluster.sql(redirect_webhook(receiver), url)
        server = start_server(db=url)
        assert_whole(server, json.loads(read(release, "postgresql.json")), receiver)
        server.stop()


def test_an_export_imports_whole(release, server, tailmark, tmp_path):
    (tmp_path / "export.jsonl").write_bytes(read(release, "export.jsonl"))
    tailmark("admin", "import", "export.jsonl", env=server.cli_env())
    known = json.loads(read(release, "sqlite.json"))
    replies = known["replies"]
    for path in "", "retention", "budgets", "benchmark-settings", "changes", "branches", "runs", "series?archived=true":
        assert_holds(server.get(path), replies[path], path, IDS)
    for route, path, below in ("runs", "runs", "document"), ("series", "series?archived=true", "history"):
        for now, then in zip(server.get(path)[route], replies[path][route]):
            was = f"{route}/{then['id']}/{below}"
            assert_holds(server.get(f"{route}/{now['id']}/{below}"), replies[was], was, IDS)
    assert_alias_and_key_work(server, known)


@pytest.mark.once
def test_released_migrations_never_change(release):
    for line in (release / "migrations.sha256").read_text().splitlines():
        digest, name = line.split()
        assert hashlib.sha256((ROOT / name).read_bytes()).hexdigest() == digest, name
