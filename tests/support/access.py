"""Tokens, browser sessions, the server's own list of routes, and a look inside a stopped server's SQLite file."""

import contextlib
import sqlite3
import subprocess

from support.programs import BUILD

PAGE = {"X-Tailmark": "1"}
RUN = {"results": [{"benchmark": "decode", "unit": "ns", "samples": [3, 1, 2]}]}


def routes():
    """(method, path, access) for each row of the route table."""
    listed = subprocess.run([BUILD / "tailmark-server", "--routes"], capture_output=True, text=True, check=True)
    return [tuple(line.split()) for line in listed.stdout.splitlines()]


def make_token(server, scope, project="demo", **fields):
    body = {"name": f"a {scope} token", "scope": scope} | fields
    return server.request("POST", f"/api/v1/projects/{project}/tokens", body, status=201).json


def sign_in(server, **body):
    """The request options of a browser that has signed in."""
    reply = server.request("POST", "/api/v1/session", body, token=None, headers=PAGE, status=200)
    return {"token": None, "headers": PAGE | {"Cookie": reply.headers["Set-Cookie"].split(";")[0]}}


def is_signed_in(server, browser):
    return server.get("/api/v1/session", **browser)["signed_in"]


@contextlib.contextmanager
def stopped(server):
    """Gives a connection to the server's file, and starts the server again afterwards."""
    server.stop()
    with contextlib.closing(sqlite3.connect(server.db)) as db, db:
        yield db
    server.start()
