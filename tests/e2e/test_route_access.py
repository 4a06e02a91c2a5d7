"""Every route of the server's own table, with every kind of credential."""

import pytest

from support.access import PAGE, RUN, make_token, routes, sign_in
from support.histories import changes, levels, post_history
from support.provider import give_role, own_token, person_id
from support.server import ADMIN

RANKS = ["anyone", "read", "write", "admin"]
UNUSED_ID = 987654321

# What the table may leave open, and the POST that stores nothing. A new row of either kind is added here on purpose.
OPEN = {"/", "/signin", "/projects/*", "/assets/*", "/healthz", "/readyz", "/api/v1/doubts", "/api/v1/openapi.json",
        "/api/v1/run.schema.json", "/api/v1/session", "/api/v1/projects", "/api/v1/ci-jobs", "/install.sh",
        "//install.sh", "/runner.tar.gz", "/activity", "/access", "/account", "/api/v1/provider-signins"}
ONLY_READS = {"/api/v1/projects/{project}/check", "/api/v1/signin-codes"}
OWN_TOKENS = {"/api/v1/session/tokens", "/api/v1/session/tokens/{id}"}


def ask(server, route, credential, project="demo", id=UNUSED_ID):
    """Sends a body that no route takes, so that a request that is let in changes nothing."""
    method, path, _ = route
    path = path.replace("{project}", project).replace("{id}", str(id)).replace("*", "x")
    return server.request(method, path, None if method == "GET" else b"[", **credential)


def people(server, provider):
    """As credentials(), for roles and for the tokens that rest on them."""
    def person(subject, *roles, **details):
        browser = provider.sign_in(server, subject, **details)
        return browser, [give_role(server, *role, person=person_id(server, subject)) for role in roles]

    def wide(scope, *projects):
        body = {"name": "wide", "scope": scope, "projects": projects}
        return {"token": server.request("POST", "/api/v1/tokens", body, status=201).json["token"]}

    give_role(server, "write", group="perf")
    boss, owner = person("boss", ("admin", None))[0], person("owner", ("admin", "demo"))[0]
    (former, [role]), gone = person("former", ("admin", None)), person("gone", ("admin", None))[0]
    former_token, gone_token = (own_token(server, browser)["token"] for browser in (former, gone))
    server.request("DELETE", role, status=204)
    server.request("DELETE", f"/api/v1/people/{person_id(server, 'gone')}", status=204)
    return {
        "person with no role": (former, "anyone", "anyone"),
        "person of another project": (person("stranger", ("admin", "other"))[0], "anyone", "anyone"),
        "person who reads all": (person("reader", ("read", None))[0], "read", "read"),
        "person in a group": (person("member", groups=["perf"])[0], "write", "anyone"),
        "person who runs it": (owner, "admin", "anyone"),
        "person who runs all": (boss, "admin", "admin"),
        "removed person": (gone, None, None),
        "removed person's token": ({"token": gone_token}, None, None),
        "own token with no role": ({"token": former_token}, "anyone", "anyone"),
        "own token": ({"token": own_token(server, owner)["token"]}, "admin", "anyone"),
        "own read token": ({"token": own_token(server, boss, "read")["token"]}, "read", "read"),
        "token for two": (wide("write", "demo", "other"), "write", "anyone"),
        "admin token for another": (wide("admin", "other"), "anyone", "anyone"),
        "admin token for all": (wide("admin", "*"), "admin", "admin"),
    }


def credentials(server):
    """For each kind: its request options, its rank in `demo` and that in all projects; None for no credential."""
    tokens = {"read": make_token(server, "read")["token"], "write": make_token(server, "write")["token"],
              "admin": ADMIN, "other": make_token(server, "write", project="other")["token"]}
    revoked = make_token(server, "write")
    ended = sign_in(server, token=revoked["token"])
    server.request("DELETE", f"tokens/{revoked['id']}", status=204)
    code = server.request("POST", "/api/v1/signin-codes", status=201).json["code"]
    cookie_name, session = sign_in(server, token=ADMIN)["headers"]["Cookie"].split("=")
    kinds = {
        "none": ({"token": None, "headers": PAGE}, None),
        "wrong": ({"token": ADMIN + "x"}, None),
        "revoked": ({"token": revoked["token"]}, None),
        "code as token": ({"token": code}, None),
        "session as token": ({"token": session}, None),
        "ended cookie": (ended, None),
        "code as cookie": ({"token": None, "headers": PAGE | {"Cookie": f"{cookie_name}={code}"}}, None),
    }
    kinds = {name: (*kind, None) for name, kind in kinds.items()}
    for name, token in tokens.items():
        ranks = "anyone" if name == "other" else name, "admin" if name == "admin" else "anyone"
        kinds |= {name: ({"token": token}, *ranks), f"{name} cookie": (sign_in(server, token=token), *ranks)}
    return kinds


def expected_refusal(route, name, credential, rank, rank_in_all, public):
    method, path, needed = route
    held = rank or "anyone"
    if rank and ("{project}" not in path or "/webhooks" in path):
        held = max(rank_in_all, "read", key=RANKS.index)  # such a route shows a reader only what is theirs
    if path in OWN_TOKENS and not name.startswith("person"):
        return 403 if rank else 401
    if public == "server" or (public == "project" and "{project}" in path):
        held = max(held, "read", key=RANKS.index)
    if path == "/api/v1/signin-codes":
        return None if rank and credential["token"] else 401
    if not rank and credential["token"]:
        return 401
    if (method, path) == ("GET", "/api/v1/projects"):
        return None if rank or public else 401
    return None if RANKS.index(held) >= RANKS.index(needed) else 403 if rank else 401


def test_the_table_leaves_open_only_what_is_meant_to_be():
    table = routes()
    assert len(table) > 50 and all(access in RANKS for _, _, access in table)
    assert {path for _, path, access in table if access == "anyone"} <= OPEN
    assert {path for method, path, access in table if access == "read" and method != "GET"} == ONLY_READS | OWN_TOKENS
    for method, path, access in table:
        if any(word in path for word in ("/tokens", "/roles", "/people", "/webhooks", "/backup", "/export", "/import")):
            assert access == "admin" or path in OWN_TOKENS, path


@pytest.mark.parametrize("public", [None, "project", "server"])
def test_every_route_with_every_credential(start_server, provider, public):
    server = start_server(*provider.flags, *["--public-read"] * (public == "server"), env=provider.env)
    server.post_run(RUN)
    server.request("PATCH", "", {"public_read": public == "project"}, status=200)
    kinds = credentials(server) | ({} if public == "server" else people(server, provider))
    for route in routes():
        method, path, needed = route
        for name, (credential, rank, rank_in_all) in kinds.items():
            ends_the_test = method == "DELETE" and (
                (path == "/api/v1/session" and not credential["token"])
                or (path.endswith("{project}") and rank == "admin"))
            if ends_the_test:
                continue
            reply = ask(server, route, credential | {"headers": credential.get("headers", PAGE)})
            refusal = expected_refusal(route, name, credential, rank, rank_in_all, public)
            if refusal and needed == "anyone" and path != "/api/v1/projects":
                assert reply.status < 500, (route, name)  # pages do not look at a credential
            else:
                assert reply.status == refusal if refusal else reply.status not in (401, 403, 500), (route, name)


def test_no_refusal_tells_whether_a_project_exists(server_with_provider, provider):
    server = server_with_provider
    server.post_run(RUN, project="secret")
    token = make_token(server, "write")["token"]
    person = provider.sign_in(server, "one", groups=["perf"])
    give_role(server, "admin", group="perf")
    for route in routes():
        for credential in ({"token": None}, {"token": token}, person) if "{project}" in route[1] else ():
            real, unreal = (ask(server, route, credential, project) for project in ("secret", "absent"))
            assert real.status == unreal.status == (401 if credential == {"token": None} else 403), route
            assert real.body.replace(b"secret", b"absent") == unreal.body, route
        if route[0] == "GET":
            for credential in ({"token": token}, person):
                assert b"secret" not in ask(server, route, credential).body or route[2] == "anyone", route
    assert [project["name"] for project in server.get("/api/v1/projects", token=token)["projects"]] == ["demo"]


def test_an_id_opens_nothing_in_another_project(server):
    post_history(server, levels((8, 100), (8, 200)))
    [change] = changes(server)
    budget = server.request("POST", "budgets", {"benchmark": "decode", "percentile": 50, "limit": 5}, status=201).json
    ids = {"runs": server.get("runs")["runs"][0]["id"], "series": change["series"], "results": change["result"],
           "changes": change["id"], "budgets": budget["id"], "tokens": make_token(server, "read")["id"]}
    ids["webhooks"] = server.request("POST", "webhooks", {"url": server.url + "/healthz"}, status=201).json["id"]
    ids["roles"] = give_role(server, "read", group="perf").rsplit("/")[-1]
    server.post_run(RUN, project="other")
    for kind in ("roles", "tokens"):
        server.request("DELETE", f"/api/v1/{kind}/{ids[kind]}", status=404)
    for method, path, _ in routes():
        if "{id}" in path and "{project}" in path:
            kind = path.split("/{id}")[0].rsplit("/")[-1]
            body = {"excluded": "x"} if (method, kind) == ("PATCH", "runs") else None
            server.request(method, path.format(project="other", id=ids[kind]), body, status=404)
    assert changes(server) == [change] and len(server.history("decode")) == 16


def test_a_cookie_alone_writes_nothing(server):
    server.post_run(RUN)
    cookie = {"Cookie": sign_in(server, token=ADMIN)["headers"]["Cookie"], "Origin": "https://elsewhere.example"}
    for route in routes():
        if route[0] != "GET" and route[:2] != ("POST", "/api/v1/session"):
            reply = ask(server, route, {"token": None, "headers": cookie})
            assert reply.status == 403 and "X-Tailmark" in reply.json["detail"], route
    server.request("POST", "/api/v1/session", {"token": ADMIN}, token=None, status=403)
    preflight = server.request("OPTIONS", "runs", token=None, headers=cookie, status=405)
    assert not [name for name in preflight.headers if name.lower().startswith("access-control")]
