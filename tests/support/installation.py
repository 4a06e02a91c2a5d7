"""What the tests of PostgreSQL, copying and backup share: runs to post, a lived-in installation, and its contents."""

import random
import re
import subprocess

from support.histories import changes, levels, post_history
from support.programs import BUILD, ROOT, clean_env

AWKWARD = "Zé 🚀 'q' \"d\" \\N ?1 $1 \t%_"


def run_of(number, keyed=True):
    draw = random.Random(number)
    return ({"key": f"k{number}"} if keyed else {}) | {"metadata": {"number": number}, "results": [
        {"benchmark": f"b{i}", "unit": "ns", "samples": [draw.randrange(10**6) for _ in range(50)]} for i in range(10)]}


def stored_numbers(server, project="demo"):
    runs = server.get(f"/api/v1/projects/{project}/runs", limit=10000)["runs"]
    return sorted(run["metadata"]["number"] for run in runs)


def furnish(server):
    """Stores something of every kind, and gives a token for reading."""
    post_history(server, levels((20, 100), (12, 150)))
    draw = random.Random(1)
    server.post_run({"results": [
        {"benchmark": "long", "unit": "ns", "samples": [draw.random() for _ in range(150_000)]},
        {"benchmark": "failed", "unit": "ns", "error": AWKWARD}]})
    server.post_run(run_of(1), project="other")
    [change] = changes(server)
    server.request("PATCH", f"changes/{change['id']}", {"state": "accepted", "note": AWKWARD}, status=200)
    server.request("PATCH", "", {"tracked_branches": ["release/*"]}, status=200)
    server.request("PUT", "benchmark-settings", {"benchmark": "long", "smallest_change": 0.1 + 0.2}, status=200)
    server.request("POST", "budgets", {"benchmark": "dec*", "percentile": 99, "limit": 1e-3 / 3}, status=201)
    return server.request("POST", "tokens", {"name": "reader", "scope": "read"}, status=201).json["token"]


def contents(server, token):
    """All that the API shows of a furnished installation."""
    paths = ["changes", "overview", "table", "series", "branches", "budgets", "benchmark-settings"]
    paths += [f"runs/{run['id']}/document" for run in server.get("runs")["runs"]]
    return {path: server.get(path, token=token) for path in paths} | {
        "tracked": server.get("")["tracked_branches"], "tokens": server.get("tokens"),
        "other": server.get("/api/v1/projects/other/table")}


def run_server(folder, *arguments, status):
    """Runs a tailmark-server that ends by itself, and gives all that it printed."""
    done = subprocess.run([BUILD / "tailmark-server", *map(str, arguments)], env=clean_env(folder), cwd=folder,
                          capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def manual_blocks(language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / "postgresql.md").read_text(), re.S)
