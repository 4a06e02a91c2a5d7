"""No change of settings makes history expire."""

import contextlib
import gzip
import json
import sqlite3

import pytest

from support.histories import post_commit
from support.postgres import wait_until
from support.programs import FIXTURES

RULES = {"branch_days": 30}


def post_old(server, *branches, **git):
    for branch in branches:
        post_commit(server, 0, {"decode": 1}, git={"branch": branch} | git)


def branches(server):
    return {branch["name"] for branch in server.get("branches")["branches"]}


def survivors(server):
    """The branches that are left after a whole sweep, which takes runs in their order of arrival."""
    post_old(server, "last")
    server.request("PUT", "retention", RULES, status=200)
    wait_until(lambda: "last" not in branches(server))
    return branches(server)


def test_repeated_flags_add_up(server, tailmark):
    post_old(server, "main", "a", "b", "c")
    tailmark("admin", "settings", "--track", "a", "--track", "b,c", env=server.cli_env())
    assert server.get("")["tracked_branches"] == ["a", "b", "c"]
    tailmark("admin", "settings", "--track", "", env=server.cli_env())
    tailmark("admin", "retention", "--release", "a", "--release", "b", "--yes", env=server.cli_env())
    assert server.get("")["protected_branches"] == ["c"]


def test_a_branch_stays_until_it_is_released(server, tailmark):
    def admin(*arguments, **options):
        return tailmark("admin", *arguments, env=server.cli_env(), **options)

    post_old(server, "main", "topic")
    post_old(server, "trunk", default_branch="trunk")
    server.request("PATCH", "", {"tracked_branches": ["release/*", "next"]}, status=200)
    post_old(server, "release/1", "release/2")
    server.request("PATCH", "", {"default_branch": "mian", "tracked_branches": ["lts"]}, status=200)
    post_old(server, "next", "release/3")
    kept = {"main", "trunk", "release/1", "release/2", "next"}
    assert survivors(server) == kept
    assert server.get("")["protected_branches"] == sorted(kept)
    assert "names them: main next release/1" in admin("retention").stdout

    assert "1 runs with 1 results, from release/1" in admin("retention", "--release", "release/1").stdout
    assert "no protected branch" in admin("retention", "--release", "topic", "--yes", status=2).stderr
    assert "default branch or tracked" in admin("retention", "--release", "lts", "--yes", status=2).stderr
    assert survivors(server) == kept
    admin("retention", "--release", "release/1", "--yes")
    assert server.get("retention")["branch_days"] == 30 and survivors(server) == kept - {"release/1"}

    admin("settings", "--track", "release/*")
    post_old(server, "release/1")
    assert "protected from retention" in admin("settings", "--track", "").stderr
    assert survivors(server) == kept


def test_protection_travels_with_an_export(start_server):
    source, fresh, busy = start_server(), start_server(), start_server()
    source.request("PATCH", "", {"default_branch": "old"}, status=200)
    post_old(source, "main", "old", "trunk", "lts/1", "topic")
    source.request("PATCH", "", {"default_branch": "trunk", "tracked_branches": ["lts/*"]}, status=200)
    before_release = source.request("GET", "export", status=200).body
    post_old(busy, "main")
    for line in before_release.splitlines():
        busy.request("POST", "import", line, status=200)
    assert survivors(busy) == {"main", "old", "trunk", "lts/1"}

    source.request("PATCH", "retention", {"release": ["main"]}, status=200)
    fresh.request("POST", "import", source.request("GET", "export").body, status=200)
    source.request("POST", "import", before_release, status=200)
    assert survivors(fresh) == survivors(source) == {"old", "trunk", "lts/1"}


def test_protection_is_in_a_backup(server, start_server, tailmark, tmp_path):
    post_old(server, "main")
    server.request("PATCH", "", {"default_branch": "trunk"}, status=200)
    tailmark("admin", "backup", "backup.db", env=server.cli_env())
    assert survivors(start_server(db=str(tmp_path / "backup.db"))) == {"main"}


def test_a_default_branch_with_no_runs_is_questioned(server, tailmark):
    def choose(branch, *flags, **options):
        return tailmark("admin", "settings", "--default-branch", branch, *flags, env=server.cli_env(), **options)

    choose("first")
    choose("trunk")
    post_old(server, "trunk", "main")
    assert "'mian' has no runs" in choose("mian", status=2).stderr and server.get("")["default_branch"] == "trunk"
    choose("main")
    assert json.loads(choose("next", "--yes").stdout)["default_branch"] == "next"


def test_commas_and_spaces_both_separate_patterns(server):
    for given in (["release/*,", "lts"], ["release/*, lts"], " release/*\tlts,"):
        project = server.request("PATCH", "", {"tracked_branches": given}, status=200).json
        assert project["tracked_branches"] == ["release/*", "lts"]
    assert "limit" in server.request("PATCH", "", {"tracked_branches": ["a," * 65]}, status=400).json["detail"]


@pytest.mark.sqlite_only
def test_an_upgrade_protects_what_was_tracked(start_server, tmp_path):
    path = tmp_path / "released.db"
    path.write_bytes(gzip.decompress((FIXTURES / "released/0.1.0/sqlite.db.gz").read_bytes()))
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE projects SET default_branch = 'mian', tracked_branches = ?", ["release/*,\nlts"])
        db.execute("DELETE FROM webhooks")
    server = start_server(db=str(path))
    assert survivors(server) == {"main", "release/1"}
    server.request("PATCH", "", {"tracked_branches": []}, status=200)
    assert survivors(server) == {"main", "release/1"}
