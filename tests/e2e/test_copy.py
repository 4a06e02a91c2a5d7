"""Backup and restore, and moving an installation between databases."""

import contextlib
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.installation import contents, furnish, run_of, run_server, stored_numbers


def back_up(server, path):
    path.write_bytes(server.request("GET", "/api/v1/backup", status=200).body)
    return str(path)


def test_a_backup_is_a_database_with_everything_in_it(start_server, tmp_path):
    (tmp_path / "scratch").mkdir()
    server = start_server(env={"TMPDIR": str(tmp_path / "scratch")})
    token = furnish(server)
    server.request("GET", "/api/v1/backup", token=token, status=403)
    restored = start_server(db=back_up(server, tmp_path / "backup.db"))
    assert contents(restored, token) == contents(server, token)
    assert restored.post_run(run_of(2))["id"] == server.post_run(run_of(2))["id"]
    assert not list((tmp_path / "scratch").iterdir())


def test_a_backup_during_ingest_has_every_earlier_run_and_no_part_of_another(server, start_server, tmp_path):
    acknowledged, enough, done = [], threading.Event(), threading.Event()

    def post():
        while not done.is_set() and len(acknowledged) < 2000:
            acknowledged.append(server.post_run(run_of(len(acknowledged))))
            if len(acknowledged) == 40:
                enough.set()

    with ThreadPoolExecutor(1) as pool:
        posting = pool.submit(post)
        assert enough.wait(30)
        before = len(acknowledged)
        path = back_up(server, tmp_path / "backup.db")
        done.set()
        posting.result()
    restored = start_server(db=path)
    numbers = stored_numbers(restored)
    assert len(numbers) >= before and numbers == list(range(len(numbers)))
    assert [point["run"] for point in restored.history("b9", limit=2000)] == [
        run["id"] for run in acknowledged[:len(numbers)]]
    last = restored.get(f"runs/{acknowledged[numbers[-1]]['id']}/document")
    assert last["results"][9]["samples"] == run_of(numbers[-1])["results"][9]["samples"]
    assert restored.post_run(run_of(-1))["id"] > acknowledged[numbers[-1]]["id"]


@pytest.mark.sqlite_only
def test_an_installation_moves_to_postgresql_and_back(start_server, new_postgres, tmp_path):
    server = start_server()
    token = furnish(server)
    expected = contents(server, token)
    for target in (new_postgres(), str(tmp_path / "back.db")):
        server.stop()
        assert "verified" in run_server(tmp_path, "--db", server.db, "--copy-to", target, status=0)
        server = start_server(db=target)
        assert contents(server, token) == expected
        server.request("POST", "/api/v1/projects/other/runs", run_of(1), status=200)


def test_a_copy_refuses_a_target_in_use_and_a_source_that_is_not_there(start_server, new_database, tmp_path):
    source, target = start_server(), start_server()
    for number, server in enumerate((source, target)):
        server.post_run(run_of(number))
        server.stop()
    assert "is not empty" in run_server(tmp_path, "--db", source.db, "--copy-to", target.db, status=2)
    run_server(tmp_path, "--db", source.db, "--copy-to", source.db, status=2)
    missing = new_database()
    for _ in range(2):  # the first attempt has not created it
        assert "cannot use" in run_server(tmp_path, "--db", missing, "--copy-to", "new.db", status=2)
    assert not (tmp_path / "new.db").exists()
    for number, server in enumerate((source, target)):
        server.start()
        assert stored_numbers(server) == [number]


@pytest.mark.sqlite_only
def test_a_copy_that_reads_back_otherwise_is_undone(server, start_server, tmp_path):
    server.post_run(run_of(1))
    target = start_server()
    server.stop()
    target.stop()
    with contextlib.closing(sqlite3.connect(target.db)) as db:
        db.execute("CREATE TRIGGER spoil AFTER INSERT ON runs BEGIN UPDATE runs SET time = time + 1; END")
    assert "runs reads back otherwise" in run_server(tmp_path, "--db", server.db, "--copy-to", target.db, status=2)
    target.start()
    assert target.get("/api/v1/projects")["projects"] == []
