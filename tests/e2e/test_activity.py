"""The activity log: every change has one entry, with no secret in it, and each reader sees their own share."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from support.access import RUN, make_token, routes, sign_in, stopped
from support.contract import find_route
from support.histories import changes, levels, post_commit, post_history
from support.postgres import wait_until
from support.provider import person_id

PROJECT = "/api/v1/projects/{project}"
# Posts, signing in, and what stores nothing. A new route is added here on purpose, or to the first test.
NOT_LOGGED = {f"{PROJECT}/runs", f"{PROJECT}/check", f"{PROJECT}/retention/preview", "/api/v1/session",
              "/api/v1/signin-codes", "/api/v1/provider-signins"}


def log(server, project="demo", **options):
    return server.get(f"/api/v1/projects/{project}/activity" if project else "/api/v1/activity", **options)["activity"]


def with_change(server):
    post_history(server, levels((8, 100), (8, 200)))
    return changes(server)[0]


def test_every_write_has_its_entry(server_with_provider, provider):
    server, tried = server_with_provider, set()

    def logged(method, path, body, action, before, after, project="demo", who="admin", **credential):
        count = 0 if action == "project.created" else len(log(server, project))
        reply = server.request(method, path, body, **credential)
        assert reply.status < 300, reply.body
        tried.add(find_route(method, path if path.startswith("/") else f"/api/v1/projects/demo/{path}".rstrip("/")))
        entry, *older = log(server, project)
        assert (entry["action"], entry["who"], len(older)) == (action, who, count)
        for state, expected in ((entry["before"], before), (entry["after"], after)):
            assert state is None if expected is None else expected.items() <= state.items(), entry
        return reply.body and reply.json

    logged("POST", "/api/v1/projects", {"name": "demo"}, "project.created", None, {"name": "demo"})
    change = with_change(server)
    run, series = f"runs/{server.get('runs')['runs'][0]['id']}", f"series/{change['series']}"
    logged("PATCH", f"changes/{change['id']}", {"state": "dismissed", "note": "Noise"}, "change.triaged",
           {"state": "open", "note": None}, {"state": "dismissed", "note": "Noise"})
    logged("PUT", "benchmark-settings", {"benchmark": "decode", "muted": True}, "benchmark.changed",
           {"muted": False}, {"muted": True})
    logged("POST", "budgets", {"benchmark": "d*", "limit": 5}, "budget.set", None, {"limit": 5})
    budget = logged("POST", "budgets", {"benchmark": "d*", "limit": 9}, "budget.set", {"limit": 5}, {"limit": 9})
    logged("DELETE", f"budgets/{budget['id']}", None, "budget.deleted", {"benchmark": "d*", "limit": 9}, None)
    logged("PATCH", run, {"excluded": "Hot"}, "run.changed", {"excluded": None}, {"excluded": "Hot"})
    logged("PATCH", series, {"archived": True}, "series.changed", {"archived": False}, {"archived": True})
    logged("POST", "renames", {"from": "decode", "to": "b"}, "benchmark.renamed", {"name": "decode"}, {"name": "b"})
    logged("PATCH", "", {"public_read": True}, "project.changed", {"public_read": False}, {"public_read": True})
    for method, was, days in (("PUT", None, 36000), ("PATCH", 36000, None)):
        logged(method, "retention", {"branch_days": days}, "retention.changed", {"branch_days": was},
               {"branch_days": days})
    token = logged("POST", "tokens", {"name": "ci", "scope": "read"}, "token.created", None, {"name": "ci"})
    logged("DELETE", f"tokens/{token['id']}", None, "token.revoked", {"name": "ci", "scope": "read"}, None)
    host = {"host": "127.0.0.1"}
    webhook = logged("POST", "webhooks", {"url": f"{server.url}/healthz"}, "webhook.created", None, host)
    logged("POST", f"webhooks/{webhook['id']}/test", None, "webhook.tested", None, host)
    logged("DELETE", f"webhooks/{webhook['id']}", None, "webhook.deleted", host, None)
    browser = provider.sign_in(server, "one")
    for path, where, person in (("roles", "demo", person_id(server, "one")), ("/api/v1/roles", None, None)):
        holder = {"person": person} if person else {"group": "perf"}
        logged("POST", path, holder | {"role": "read"}, "role.given", None, holder, where)
        raised = holder | {"role": "admin"}
        role = logged("POST", path, raised, "role.given", {"role": "read"}, raised, where)
        logged("DELETE", f"{path}/{role['id']}", None, "role.taken", holder, None, where)
    for path, reach, options in (("/api/v1/tokens", {"projects": ["demo"]}, {}),
                                 ("/api/v1/session/tokens", {}, {"who": "one"} | browser)):
        body = {"name": "wide", "scope": "admin"} | reach
        token = logged("POST", path, body, "token.created", None, body, None, **options)
        logged("DELETE", f"{path}/{token['id']}", None, "token.revoked", body, None, None, **options)
    logged("DELETE", f"/api/v1/people/{person_id(server, 'one')}", None, "person.removed", {"name": "one"}, None, None)
    export = server.request("GET", "export", status=200).body
    logged("DELETE", run, None, "run.deleted", {"excluded": "Hot"}, None)
    logged("POST", "import", export, "project.imported", None, {"runs": 1})
    logged("DELETE", series, None, "series.deleted", {"metric": "time"}, None)
    logged("DELETE", "", None, "project.deleted", {"name": "demo"}, None, project=None)
    assert tried == {(method, path) for method, path, _ in routes() if method != "GET" and path not in NOT_LOGGED}
    server.post_run(RUN)
    assert log(server) == []


def test_what_fails_or_changes_nothing_has_no_entry(server):
    path = f"changes/{with_change(server)['id']}"
    for _ in range(2):
        server.request("PATCH", path, {"note": "Once"}, status=200)
        server.request("POST", "budgets", {"benchmark": "decode", "limit": 5}, status=201)
    server.request("PATCH", path, {"note": "Twice", "link": "nowhere"}, status=400)
    server.request("POST", "renames", {"from": "decode", "to": "decode"}, status=200)
    server.request("POST", "import", server.request("GET", "export").body, status=200)
    assert [entry["action"] for entry in log(server)] == ["budget.set", "change.triaged"]


@pytest.mark.sqlite_only
def test_a_change_whose_entry_cannot_be_written_is_not_made(server):
    change = with_change(server)
    with stopped(server) as db:
        db.execute("CREATE TRIGGER refuse BEFORE INSERT ON activity BEGIN SELECT raise(ABORT, 'no'); END")
    server.request("PATCH", f"changes/{change['id']}", {"state": "dismissed"}, status=500)
    server.request("DELETE", f"series/{change['series']}", status=500)
    server.request("DELETE", "", status=500)
    assert changes(server) == [change] and len(server.history("decode")) == 16


def test_who_sees_what(server):
    path = f"changes/{with_change(server)['id']}"
    writer, reader = make_token(server, "write", name="Night shift"), make_token(server, "read")
    stranger = make_token(server, "write", project="other")
    server.request("PATCH", "", {"public_read": True}, status=200)
    server.request("PATCH", path, {"note": "Noise"}, status=200, **sign_in(server, token=writer["token"]))
    webhook = server.request("POST", "webhooks", {"url": f"http://u:sesame@127.0.0.1:{server.port}/sesame?sesame"}).json
    pasted = {"note": f"{writer['token']} {webhook['secret']}", "link": "https://u:sesame@example.org/"}
    for body in (pasted, {"note": "Mended", "link": None}):
        server.request("PATCH", path, body, token=writer["token"], status=200)

    assert len(log(server)) == 7
    assert [(entry["who"], entry["action"]) for entry in log(server, token=reader["token"])] == [
        *[("Night shift", "change.triaged")] * 3, ("admin", "project.changed")]
    assert server.get(path, token=reader["token"])["triaged"]["who"] == "Night shift"
    for token in (None, stranger["token"]):
        assert [(entry["who"], entry["token"]) for entry in log(server, token=token)] == [(None, None)] * 4
        for route in ("activity", path, "changes", "overview"):
            assert b"Night shift" not in server.request("GET", route, token=token, status=200).body
    for route in ("activity", "export"):
        text = server.request("GET", route, status=200).body.decode()
        assert not [secret for secret in (writer["token"], webhook["secret"], "sesame") if secret in text]


def test_things_keep_their_own_entries_through_a_rename_and_an_export(server):
    change = with_change(server)
    server.request("PUT", "benchmark-settings", {"benchmark": "other", "muted": True}, status=200)
    for note in ("First", "Second <b>'"):
        server.request("PATCH", f"changes/{change['id']}", {"note": note}, status=200)
    server.request("PATCH", f"runs/{server.get('runs')['runs'][0]['id']}", {"excluded": "Hot"}, status=200)
    server.request("POST", "renames", {"from": "decode", "to": "unpack"}, status=200)
    export = server.request("GET", "export", status=200).body
    for _ in range(2):
        server.request("POST", "/api/v1/projects/copy/import", export, status=200)

    for project in ("demo", "copy"):
        [own] = server.get(f"/api/v1/projects/{project}/changes")["changes"]
        run = server.get(f"/api/v1/projects/{project}/runs")["runs"][0]
        assert [entry["after"]["note"] for entry in log(server, project, change=own["id"])] == ["Second <b>'", "First"]
        assert [entry["after"]["excluded"] for entry in log(server, project, run=run["id"])] == ["Hot"]
        assert [entry["action"] for entry in log(server, project, benchmark="unpack")] == [
            "benchmark.renamed", "change.triaged", "change.triaged"]
    own, *brought = log(server, "copy")
    assert own["action"] == "project.imported" and all(entry["imported"] for entry in brought)
    anywhere = dict.fromkeys(("change", "series", "run", "imported"))
    assert [entry | anywhere for entry in brought] == [entry | anywhere for entry in log(server)]
    assert log(server, "copy", change=change["id"]) == []

    line = next(line for line in map(json.loads, export.splitlines()) if "change" in line)
    for key, value in (("who", None), ("before", 1), ("time", "soon"), ("change", {"a": 1}), ("extra", 1)):
        refusal = server.request("POST", "import", json.dumps(line | {key: value}).encode(), status=400)
        assert refusal.json["detail"].startswith(f"line 1: {key}")


def test_an_import_rewrites_nobodys_entry_and_brings_no_secret(server):
    change = with_change(server)
    first, second = (run["id"] for run in server.get("runs")["runs"][:2])
    server.request("PATCH", f"changes/{change['id']}", {"note": "Mine"}, status=200)
    for run in (first, second):
        server.request("PATCH", f"runs/{run}", {"excluded": f"Run {run}"}, status=200)
    lines = map(json.loads, server.request("GET", "export", status=200).body.splitlines())
    triage, one, two = (line for line in lines if line["type"] == "activity")
    secret = make_token(server, "read")["token"]
    later = triage | {"origin": "elsewhere", "who": "Other", "time": "2090-01-01T00:00:00Z", "after": {"note": secret}}
    for line in (later, one | {"run_origin": two["run_origin"]}):
        server.request("POST", "import", json.dumps(line).encode(), status=200)
    assert server.get(f"changes/{change['id']}")["triaged"]["who"] == "admin"
    assert [entry["after"]["excluded"] for entry in log(server, run=first)] == [f"Run {first}"]
    assert "Other" in json.dumps(log(server)) and secret not in json.dumps(log(server))


def test_an_import_logs_the_settings_that_it_changes(server):
    header = {"type": "project", "format": 1, "settings": {"public_read": True}, "retention": {"sample_days": 9}}
    server.request("POST", "import", json.dumps(header).encode(), status=200)
    _, retention, settings = log(server)
    assert [settings[side]["public_read"] for side in ("before", "after")] == [False, True]
    assert [retention[side]["sample_days"] for side in ("before", "after")] == [None, 9]


def test_each_series_that_is_archived_has_an_entry(server):
    for cpu in ("Old", "New"):
        server.post_run(RUN | {"machine": {"cpu": cpu}})
    series = f"series/{server.get('series')['series'][0]['id']}"
    for body in ({}, {"all_series": True}, {"all_series": True}):
        server.request("PATCH", series, {"archived": True} | body, status=200)
    assert [(entry["before"]["archived"], entry["after"]["archived"]) for entry in log(server)] == [(False, True)] * 2


def test_retention_says_what_it_removed(server):
    start = datetime.now(timezone.utc) - timedelta(days=100)
    for branch, count in (("main", 3), ("main", 999), ("gone", 3), ("gone", 3)):
        post_commit(server, 0, {"decode": [each**2 for each in range(count)]}, start=start, git={"branch": branch})
    server.request("PUT", "retention", {"branch_days": 30, "sample_days": 10}, status=200)
    wait_until(lambda: log(server)[0]["after"] == {"deleted_runs": 2, "thinned_runs": 1})
    assert [entry["action"] for entry in log(server)] == ["retention.applied", "retention.changed"]


def test_a_new_admin_token_has_an_entry(start_server):
    server = start_server()
    server.stop()
    again = start_server(db=server.db, env={"TAILMARK_ADMIN_TOKEN": "another-long-admin-token"})
    assert [entry["action"] for entry in log(again, None, token="another-long-admin-token")] == ["token.replaced"]
