"""Posts seeded histories, one commit an hour, and reads what analysis made of them."""

import math
import random
from datetime import datetime, timedelta, timezone

START = datetime(2024, 1, 1, tzinfo=timezone.utc)


def commit(index):
    return f"{index:040d}"


def levels(*stretches, noise=0.005, seed=1):
    """Values for (count, level) pairs."""
    chance = random.Random(seed)
    return [level * math.exp(chance.gauss(0, noise)) for count, level in stretches for _ in range(count)]


def result(benchmark, outcome):
    """A bare value, a list of samples, or the result's own members."""
    if not isinstance(outcome, dict):
        outcome = {"samples": outcome} if isinstance(outcome, list) else {"value": outcome}
    return {"benchmark": benchmark, "unit": "ns"} | outcome


def post_commit(server, index, outcomes, branch="main", start=START, **header):
    time = (start + timedelta(hours=index)).isoformat()
    ancestors = [commit(older) for older in range(index - 1, max(index - 12, -1), -1)]
    git = {"commit": commit(index), "branch": branch, "time": time, "ancestors": ancestors}
    results = [result(benchmark, outcome) for benchmark, outcome in outcomes.items()]
    return server.post_run({"time": time, "testbed": "ci", "git": git, "results": results} | header)


def post_history(server, outcomes, first=0, benchmark="decode", one_by_one=False, **header):
    """With `one_by_one`, each run is analysed before the next arrives."""
    for index, outcome in enumerate(outcomes, first):
        post_commit(server, index, {benchmark: outcome}, **header)
        if one_by_one:
            changes(server)


def changes(server, **query):
    return server.get("changes", **query)["changes"]


def alerts(server, kind):
    return [alert for alert in server.get("alerts")["alerts"] if alert["kind"] == kind]
