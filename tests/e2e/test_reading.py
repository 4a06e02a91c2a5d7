"""Histories, lists and the flat table."""

import gzip
import io
import random

import pandas
import pytest


def stamp(minutes):
    return f"2026-03-{1 + minutes // 1440:02}T{minutes // 60 % 24:02}:{minutes % 60:02}:00Z"


def post(server, value, project="demo", benchmark="b", **run):
    return server.post_run(run | {"results": [{"benchmark": benchmark, "unit": "ns", "value": value}]}, project)


def values(server, **query):
    return [point["p50"] for point in server.history("b", **query)]


@pytest.mark.parametrize("depth, every", [(1, 1), (4, 3), (100, 2)])
@pytest.mark.parametrize("clocks", ["random", "backwards", "stopped"])
def test_ancestry_orders_history_whatever_the_clocks_say(server, depth, every, clocks):
    draw = random.Random(f"{depth} {clocks}")
    numbers = list(range(0, 30 * every, every))
    for number in draw.sample(numbers, len(numbers)):
        time = stamp({"random": draw.randrange(9999), "backwards": 9999 - number, "stopped": 0}[clocks])
        ancestors = [f"c{i}" for i in range(number - 1, -1, -1)][:depth]
        post(server, number, time=stamp(draw.randrange(9999)),
             git={"commit": f"c{number}", "time": time, "ancestors": ancestors})
    assert values(server) == numbers
    assert [run["commit"] for run in server.get("runs", branch="main")["runs"]] == [f"c{n}" for n in numbers[::-1]]


def test_backfills_between_two_commits_never_run_out_of_room(server):
    for number in [0, 40, *range(39, 0, -1)]:
        post(server, number, git={"commit": f"c{number}", "time": stamp(0),
                                  "ancestors": [f"c{i}" for i in range(number - 1, -1, -1)]})
    assert values(server) == list(range(41))


@pytest.mark.parametrize("order", [range(1, 60), range(59, 0, -1), random.Random(3).sample(range(1, 60), 59)])
@pytest.mark.parametrize("clock", [0, 9999])
def test_a_backfill_moves_no_later_commit(server, order, clock):
    """Moving them for each few commits would make a long backfill quadratic. A cursor holds a commit's position."""
    def post_commit(number, minutes):
        return post(server, number, git={"commit": f"c{number}", "time": stamp(minutes),
                                         "ancestors": [f"c{i}" for i in range(number - 1, -1, -1)]})

    post_commit(0, 0)
    path = f"series/{post_commit(60, 0)['results'][0]['series']}/history"
    cursor = server.get(path, limit=1)["next"]
    for number in order:
        post_commit(number, clock)
    assert values(server) == list(range(61)) and server.get(path, limit=1)["next"] == cursor


def test_without_ancestry_commit_time_decides_then_run_time(server):
    post(server, 4, time=stamp(1), git={"commit": "late", "time": stamp(20)})
    post(server, 3, time=stamp(90), git={"commit": "early", "time": stamp(10)})
    post(server, 2, time=stamp(80), git={"commit": "early", "time": stamp(10)})
    post(server, 5, time=stamp(30))
    post(server, 1, time=stamp(5))
    assert values(server) == [1, 2, 3, 4, 5]


def test_ancestry_in_a_circle_is_survived(server):
    for number, parent in enumerate("bca"):
        post(server, number, git={"commit": "abc"[number], "ancestors": [parent]})
    assert sorted(values(server)) == [0, 1, 2]


def test_other_histories_stay_out_of_the_default_one(server):
    histories = {
        "trunk": {"default_branch": "trunk"}, "main": {"branch": "main", "default_branch": "main"},
        "feature": {"branch": "feature", "pull_request": 3}, "~local": {"branch": "trunk", "dirty": True},
        "pull:4": {"branch": "trunk", "pull_request": "4", "fork": True}, "fork:trunk": {"fork": "someone/repo"},
    }
    for value, (name, git) in enumerate(histories.items()):
        assert post(server, value, git=git | {"commit": f"c{value}"})["branch"] == name
    assert values(server) == [0]
    assert [values(server, branch=name) for name in histories] == [[value] for value in range(len(histories))]
    assert values(server, branch="unheard-of") == []
    assert {branch["name"] for branch in server.get("branches")["branches"]} == set(histories)


def pages(server, path, key, **query):
    found, cursor = [], {}
    while True:
        reply = server.get(path, limit=2, **query, **cursor)
        found.append(reply[key])
        if not reply["next"]:
            return found
        cursor = {"cursor": reply["next"]}


def test_every_list_pages(server):
    for i in range(5):
        post(server, i, project=f"p{i}")
        post(server, i, benchmark=f"other{i}", git={"branch": f"topic{i}"})
        series = post(server, i, time=stamp(i))["results"][0]["series"]
        post(server, i, git={"branch": "topic0"})
    for path, key, query in [("/api/v1/projects", "projects", {}), ("branches", "branches", {}), ("runs", "runs", {}),
                             ("runs", "runs", {"branch": "main"}), ("series", "series", {}), ("table", "rows", {}),
                             ("table", "rows", {"branch": "*"})]:
        whole = server.get(path, **query)[key]
        assert len(whole) >= 5 and sum(pages(server, path, key, **query), []) == whole
    history = pages(server, f"series/{series}/history", "points")
    assert [[point["p50"] for point in page] for page in history] == [[3, 4], [1, 2], [0]]
    for query in ({"limit": 0}, {"limit": 10001}, {"limit": "x"}, {"cursor": "?"}):
        assert server.request("GET", "series", status=400, **query).json["detail"].startswith(next(iter(query)))


def test_the_table_loads_in_pandas_and_filters(server):
    for day in range(3):
        for testbed in ("ci", "lab"):
            server.post_run({"time": stamp(1440 * day + 600), "testbed": testbed, "results": [
                {"benchmark": "=1+1", "samples_ms": [1, 2, 3]},
                {"benchmark": 'a,"b"\nc', "params": {"n": 1}, "samples_ms": [day + 1]}]})
    frame = pandas.read_csv(f"{server.url}/api/v1/projects/demo/table?format=csv", parse_dates=["time"],
                            storage_options={"Authorization": f"Bearer {server.env['TAILMARK_ADMIN_TOKEN']}"})
    assert len(frame) == 12 and set(frame.benchmark) == {"'=1+1", 'a,"b"\nc'}
    assert frame.p50.sum() == 24e6 and frame.tail_is_trustworthy.dtype == bool and frame.time.dt.day.max() == 3
    rows = server.get("table", search="A,", testbed="lab", since="2026-03-02", until="2026-03-02")["rows"]
    assert [(row["p50"], row["params"]) for row in rows] == [(2e6, {"n": 1})]
    history = server.request("GET", f"series/{rows[0]['series']}/history", format="csv", percentile=90, status=200)
    assert list(pandas.read_csv(io.BytesIO(history.body)).percentile) == [1e6, 2e6, 3e6]


def test_an_id_opens_nothing_in_another_project(server):
    theirs = post(server, 1, project="other")
    post(server, 1)
    [result] = theirs["results"]
    for path in (f"runs/{theirs['id']}", f"results/{result['id']}", f"series/{result['series']}/history"):
        server.request("GET", path, status=404)
    assert server.request("DELETE", "series", status=405).headers["Allow"] == "GET"


def test_validators_and_compression(server):
    path = f"results/{server.post_run({'results': [{'benchmark': 'b', 'samples_ms': [1] * 999}]})['id'] + 1}"
    plain = server.request("GET", path, status=200)
    remote = server.request("GET", path, headers={"Accept-Encoding": "gzip", "X-Forwarded-For": "127.0.0.2"})
    assert gzip.decompress(remote.body) == plain.body
    known = {"If-None-Match": plain.headers["ETag"]}
    server.request("GET", path, headers=known, status=304)
    server.request("GET", path, headers=known, token=None, status=401)
    post(server, 1)
    server.request("GET", path, headers=known, status=200)

    asset = server.request("GET", "/assets/library.js", token=None, headers={"Accept-Encoding": "gzip"})
    assert b"Chart.js" in gzip.decompress(asset.body)
    server.request("GET", "/assets/library.js", headers={"If-None-Match": asset.headers["ETag"]}, status=304)
    server.request("GET", "/assets/../schema/001_results.sql", status=404)


def objects_of(blocks):
    assert all(len(values) == block["count"] for block in blocks for values in block["columns"].values())
    return [block["same"] | {key: values[at] for key, values in block["columns"].items()}
            for block in blocks for at in range(block["count"])]


def without_nulls(objects):
    return [{key: value for key, value in each.items() if value is not None} for each in objects]


def test_columns_hold_what_objects_do(server):
    draw = random.Random(3)

    def awkward():
        return "x" + "".join(draw.choices(['"', "\\", ",", ":", "[", "]", "{", "}", "é", "\n", "null"], k=4))

    def outcome():
        return draw.choice([{"value": 1}, {"error": awkward()}, {"samples": [draw.random() for _ in range(5)]},
                            {"value": 2, "conditions": {"preliminary": True}}])

    many = [{"benchmark": f"{awkward()}{i}", "params": {awkward(): awkward()}, "tags": [awkward()], "unit": "ns"}
            | outcome() for i in range(2001)]
    server.post_run({"results": many})
    for _ in range(30):
        run = server.post_run({"git": {"commit": awkward()}, "results": [{"benchmark": "b", "unit": "ns"} | outcome()]})
    history = f"series/{run['results'][0]['series']}/history"
    for path, key, query, count in [("overview", "rows", {"limit": 5000}, 2002), ("overview", "rows", {"limit": 1}, 1),
                                    (history, "points", {"percentile": 90}, 30), (history, "points", {"limit": 7}, 7),
                                    (history, "points", {"branch": "none"}, 0)]:
        plain, packed = server.get(path, **query), server.get(path, layout="columns", **query)
        assert len(plain[key]) == count
        assert without_nulls(objects_of(packed.pop(key))) == without_nulls(plain.pop(key))
        assert packed == plain
    assert "layout" in server.request("GET", history, layout="rows", status=400).json["detail"]


def test_long_lists_come_whole_and_compressed(server):
    metadata = {"log": "x" * 40_000}
    posted = [post(server, i, metadata=metadata)["id"] for i in range(130)]
    plain = server.request("GET", "runs", status=200, limit=129)
    assert [run["id"] for run in plain.json["runs"]] == posted[:0:-1]
    assert all(run["metadata"] == metadata for run in plain.json["runs"])
    assert [run["id"] for run in server.get("runs", cursor=plain.json["next"])["runs"]] == posted[:1]
    distant = {"Accept-Encoding": "gzip", "X-Forwarded-For": "127.0.0.2"}
    remote = server.request("GET", "runs", limit=129, headers=distant)
    assert gzip.decompress(remote.body) == plain.body


def test_a_list_of_runs_goes_on_after_one_that_was_deleted(server):
    posted = [post(server, i, time=stamp(i))["id"] for i in range(4)]
    cursor = server.get("runs", branch="main", limit=2)["next"]
    server.request("DELETE", f"runs/{posted[2]}", status=204)
    assert [run["id"] for run in server.get("runs", branch="main", cursor=cursor)["runs"]] == posted[1::-1]


def test_the_first_moment_of_1970_is_not_now(server):
    post(server, 2, time=stamp(0))
    post(server, 1, time="1970-01-01T00:00:00Z")
    assert values(server) == [1, 2]
