"""Folded stacks go in with a result, come out by function and as they were, and last as long as its samples."""

import gzip
import json
import random

import pytest

from support.histories import post_commit, result
from support.workloads import wait_until, write

TYPICAL = "serve;parse 300\nserve;store 100\n"
TAIL = "serve;parse 310\nserve;store 100\nserve;store;evict 2000\n"
PROFILE = {"unit": "ns", "typical": TYPICAL, "tail": TAIL}
LIMIT = 1 << 20


def profiled(profile=PROFILE):
    return {"samples": list(range(1000, 9000, 7)), "profile": profile}


def ids(receipt):
    return [each["id"] for each in receipt["results"]]


def folded(server, id, project="demo", status=200, **query):
    path = f"/api/v1/projects/{project}/results/{id}/profile"
    return server.request("GET", path, format="folded", status=status, **query).body.decode()


def changes(profile):
    return [(each["function"], each["change"]) for each in profile["functions"]]


def test_slow_calls_are_held_against_typical_ones(server):
    plain, id = ids(post_commit(server, 0, {"plain": 1, "serve": profiled()}))
    assert [server.get(f"results/{each}")["profiled"] for each in (plain, id)] == [[], ["typical", "tail"]]
    typical = server.get(f"results/{id}/profile")
    assert (typical["unit"], typical["total"], typical["total_before"]) == ("ns", 400, None)
    assert typical["functions"] == [{"function": name, "own": own, "total": total} for name, own, total in [
        ("parse", 300, 300), ("store", 100, 100), ("serve", 0, 400)]]
    tail = server.get(f"results/{id}/profile", calls="tail")
    assert changes(tail) == [("evict", 2000), ("parse", 10), ("serve", 0), ("store", 0)]
    assert [(frame["depth"], frame["function"], frame["total"], frame["total_before"]) for frame in tail["frames"]] == [
        (0, "serve", 2410, 400), (1, "parse", 310, 300), (1, "store", 2100, 100), (2, "evict", 2000, 0)]
    assert (folded(server, id), folded(server, id, calls="tail")) == (TYPICAL, TAIL)
    assert f"result {plain} has no profile" in folded(server, plain, status=404)
    assert "there is no result" in folded(server, id + 99, status=404)


@pytest.mark.parametrize("unit, noisy", [("ns", ["parse", "serve"]), ("instructions", [])])
def test_a_small_sampled_difference_may_be_noise(server, unit, noisy):
    [base], [head] = (ids(post_commit(server, at, {"serve": profiled({"unit": unit, "typical": typical})}))
                      for at, typical in enumerate([TYPICAL, "serve;parse 310\nserve;store 140\n"]))
    found = server.get(f"results/{head}/profile", baseline=base)
    for part in ("functions", "frames"):
        assert sorted(each["function"] for each in found[part] if each.get("may_be_noise")) == noisy


def test_the_baseline_is_the_nearest_earlier_result_with_such_a_profile(server):
    [first] = ids(post_commit(server, 0, {"serve": profiled()}))
    [counted] = ids(post_commit(server, 1, {"serve": profiled({"typical": "serve;parse 1\nserve;gone 1\n"})}))
    post_commit(server, 2, {"serve": [1000]})
    [head] = ids(post_commit(server, 3, {"serve": profiled(PROFILE | {"typical": "serve;parse 800"})}, branch="topic"))
    path = f"results/{head}/profile"
    assert [server.get(path, calls=calls)["usual_baseline"] for calls in ("typical", "tail")] == [counted, first]
    assert server.get(f"results/{first}/profile")["usual_baseline"] is None
    in_time, by_shares = (server.get(path, baseline=id) for id in (first, counted))
    assert not in_time["by_shares"] and changes(in_time) == [("parse", 500), ("serve", 0), ("store", -100)]
    assert by_shares["by_shares"] and changes(by_shares) == [("parse", 400), ("serve", 0), ("gone", -400)]
    refusal = server.request("GET", path, baseline=counted, calls="tail", status=404).json["detail"]
    assert refusal == f"baseline: result {counted} has no profile of slow calls"


@pytest.mark.once
def test_a_bad_profile_is_named_and_a_field_of_that_name_is_kept(server):
    for profile, status, words in [
        ({"tail": TAIL}, 400, "typical: is required"), ({"typical": "a 1\nb"}, 400, "typical: line 2: "),
        ({"typical": "a 0"}, 400, "typical: holds no stack"), (PROFILE | {"unit": "ms"}, 400, "unit: "),
        (PROFILE | {"slow": TAIL}, 400, "slow: "), (PROFILE | {"tail": "a" * (LIMIT - 1) + " 1"}, 413, "tail: is long"),
    ]:
        reply = server.request("POST", "runs", {"results": [result("b", profiled(profile))]}, status=status)
        assert reply.json["detail"].startswith(f"results[0].profile.{words}")
    [id] = ids(post_commit(server, 0, {"b": profiled("release")}))
    assert server.get(f"results/{id}")["metadata"] == {"profile": "release"}


def test_a_key_covers_the_profile(server):
    run = {"key": "k", "results": [result("b", profiled())]}
    server.post_run(run)
    server.request("POST", "runs", run, status=200)
    server.request("POST", "runs", run | {"results": [result("b", profiled({"typical": TYPICAL}))]}, status=409)


def test_profiles_travel_in_documents_exports_and_backups(server, start_server, tmp_path):
    receipt = post_commit(server, 0, {"gone": profiled(), "plain": 1, "serve": profiled(PROFILE | {"typical": TAIL})})
    server.request("DELETE", f"series/{receipt['results'][0]['series']}", status=204)
    folded(server, ids(receipt)[0], status=404)
    document = server.get(f"runs/{receipt['id']}/document")
    assert [each.get("profile") for each in document["results"]] == [None, PROFILE | {"typical": TAIL}]

    server.request("POST", "/api/v1/projects/copy/import", server.request("GET", "export").body, status=200)
    [run] = server.get("/api/v1/projects/copy/runs")["runs"]
    assert server.get(f"/api/v1/projects/copy/runs/{run['id']}/document") == document
    folded(server, run["id"] + 2, status=404)  # it is the other project's
    (tmp_path / "backup.db").write_bytes(server.request("GET", "/api/v1/backup", status=200).body)
    assert start_server(db=str(tmp_path / "backup.db")).get(f"runs/{receipt['id']}/document") == document
    server.request("DELETE", f"runs/{receipt['id']}", status=204)
    folded(server, ids(receipt)[2], status=404)


def test_retention_drops_profiles_with_samples(server):
    [old] = ids(post_commit(server, 0, {"serve": {"value": 5, "profile": PROFILE}}))
    [new] = ids(server.post_run({"results": [result("serve", profiled())]}))
    preview = server.request("POST", "retention/preview", {"sample_days": 1}).json
    assert (preview["thinned_runs"], preview["samples"], preview["profiles"]) == (1, 0, 1)
    server.request("PUT", "retention", {"sample_days": 1}, status=200)
    wait_until(lambda: not server.get(f"results/{old}")["profiled"])
    assert server.get(f"results/{old}")["p50"] == 5 and folded(server, new) == TYPICAL


@pytest.fixture
def post(server, tailmark):
    """Posts results with these flags, and gives the CLI's outcome with the ids of the newest run's results."""
    def post(results, *flags, env=None, **options):
        write(tailmark.folder / "results.json", json.dumps({"results": results}))
        done = tailmark("post", "results.json", *flags, env=server.cli_env() | (env or {}), **options)
        [run] = server.get("runs", limit=1)["runs"] if done.returncode == 0 else [None]
        return done, run and [each["result"] for each in server.get(f"runs/{run['id']}")["results"]]

    return post


@pytest.mark.once
def test_stacks_go_in_and_come_out_by_the_command_line(server, tailmark, post):
    (tailmark.folder / "a=b.gz").write_bytes(gzip.compress(TYPICAL.replace("\n", "\r\n").encode("utf-16")))
    memory = result("serve", {"value": 5, "metric": "peak_rss", "unit": "bytes"})
    _, [_, id] = post([memory, result("serve", [1, 2])], "--profile", "a=b.gz", "--tail-profile", "-",
                      "--profile-unit", "ns", input=TAIL)
    assert server.get(f"results/{id}/profile")["unit"] == "ns"
    assert [tailmark("stacks", id, *tail, env=server.cli_env()).stdout for tail in ([], ["--tail"])] == [TYPICAL, TAIL]
    assert "has no profile" in tailmark("stacks", id - 1, env=server.cli_env(), status=2).stderr


@pytest.mark.once
def test_each_file_names_its_result(server, tailmark, post):
    write(tailmark.folder / "one", "f 1\n")
    write(tailmark.folder / "bad", "f 1\n\nf\n")
    results = [result("sort", {"value": 1, "params": {"n": n}}) for n in (1, 2)] + [result("sum", 1)]
    for flags, words in [
        (["--profile", "one"], "as in 'sort [n=1]=FILE'"), (["--profile", "sort=one"], "or 'sort [n=2]'"),
        (["--profile", "sum=bad"], "bad: line 3: "), (["--tail-profile", "sum=one"], "needs a --profile"),
        (["--profile", "sum=one", "--profile-unit", "ms"], "is not samples, ns or instructions"),
    ]:
        assert words in post(results, *flags, status=2)[0].stderr
    piped = tailmark("post", "-", "--unit", "ms", "--profile", "bad", input="1\n2\n", env=server.cli_env(), status=2)
    assert "bad: line 3: " in piped.stderr and "The results are saved" in piped.stderr
    _, [first, second, third] = post(results, *(f"--profile={name}=one" for name in ("sort [n=2]", "sum", "sum")))
    assert (folded(server, second), folded(server, third)) == ("f 1\n", "f 2\n")
    folded(server, first, status=404)


@pytest.mark.once
def test_a_large_profile_is_shortened_and_secrets_are_masked(server, tailmark, post):
    chance, secret = random.Random(3), "wJalrXUtnFEMI/K7MDENG+bPxRfiCY"
    lines = [f"main;{'caller_' * 30}{i};leaf_{i % 7} {chance.randrange(1, 50)}" for i in range(6000)]
    write(tailmark.folder / "large", "\n".join([*lines, f"main;login({secret}) 900"]))
    done, [id] = post([result("b", 1)], "--profile", "large", env={"API_TOKEN": secret})
    assert "over the limit of 1 MiB" in done.stderr
    text = folded(server, id)
    assert len(text) <= LIMIT and "main;login(***) 900\n" in text and "(other);leaf_3 " in text
    own = {each["function"]: each["own"] for each in server.get(f"results/{id}/profile")["functions"]}
    assert [own[f"leaf_{i}"] for i in range(7)] == [sum(int(line.split()[1]) for line in lines[i::7]) for i in range(7)]


@pytest.mark.once
def test_a_graph_keeps_its_widest_boxes_and_the_table_every_function(server):
    stacks = "".join(f"main;{f'f{i};' * 100}leaf {i}\n" for i in range(1, 201))
    [id] = ids(post_commit(server, 0, {"b": profiled({"typical": stacks})}))
    found = server.get(f"results/{id}/profile")
    assert len(found["functions"]) == 202 and len(found["frames"]) == 1 + 99 * 101
    assert min(frame["total"] for frame in found["frames"]) == 102
