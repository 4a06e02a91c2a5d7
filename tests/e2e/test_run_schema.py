"""The run document's JSON Schema and the real programs agree."""

import copy
import json
import random
import re
import subprocess

import jsonschema
import pytest

from support.contract import DOCUMENTS, RUN_SCHEMA
from support.programs import BUILD, FIXTURES, ROOT
from support.workloads import FEW, compile_c, write

SCHEMA = DOCUMENTS[RUN_SCHEMA]
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
TIME = "2026-03-01T07:00:00Z"
HEADER = {
    "key": "ci-1", "time": TIME, "testbed": "ci", "suite": "codecs", "suite_version": 2, "suite_hash": "5eed",
    "suite_selection": "fast",
    "job_url": "https://ci.example/1", "imported": True, "environment": {"libc": "2.36"}, "metadata": {"cc": "gcc"},
    "machine": {"cpu": "EPYC", "arch": "x86_64", "cores": 4, "host": "runner"}, "first_sent": TIME,
    "git": {"commit": "c2", "branch": "topic", "time": TIME, "ancestors": ["c1"], "merged": ["c0"],
            "default_branch": "main", "accepted_regressions": ["decode*"], "subject": "Fix it", "tags": {"v1": "c1"},
            "pull_request": 7, "target_branch": "main", "fork": False, "dirty": False, "detached": False},
}
DETAILS = {
    "params": {"size": 1}, "version": "1", "group": "codecs", "tags": ["fast"], "metric": "time", "unit": "ms",
    "better": "lower", "sample_kind": "call", "warmup": 20, "frames": 15, "metadata": {"seed": 7},
    "budget": {"percentile": 99, "limit": 5, "fps": None, "failed_percent": None}, "process_starts": [1],
    "conditions": {"threads_requested": 1, "threads_observed": 1, "cpu_ratio": 0.9, "clock_step_ns": 20,
                   "other_load": 0.1, "steal": 0, "preliminary": False, "overridden": False, "under_load": True,
                   "rate_asked": 10, "rate_reached": 9.5, "service_p50_ns": 1, "service_p99_ns": 2,
                   "lateness_p50_ns": 0, "lateness_p99_ns": 1, "command_output": "pipe",
                   "command_input": True, "left_running": True},
}
OUTCOMES = [
    {"samples": [1, 2.5], "unit": "us"}, {"samples_ms": [1, 2.5]}, {"value": 3, "unit": "bytes"}, {"error": "crashed"},
    {"samples_ms": [1, 9], "slow_calls": {"typical_blocked_us": 5, "index": [1], "preempted_us": [8000]}},
    {"samples_ms": [1], "failed_calls": 1, "total_calls": 2, "budget": {"failed_percent": 0}},
    {"percentiles": {"50": 1, "99.9": 1.5}, "count": 900, "unit": "ms", "includes_failed": True},
    {"histogram": [[1, 2, 30], [2, 100, 1]], "unit": "us"},
    {"samples_ms": [1], "profile": {"unit": "ns", "typical": "main;f 1\n", "tail": "main;g 2\n"}},
    {"value": -3, "better_is_guessed": True, "unit": "dB", "metric": "gain"},
    {"summary": {"n": 9, "p50": 2, "p99_high": 3, "sample_kind": "call", "doubts": ["few_samples"]}, "unit": "ns"},
]
ABSENT = object()
ODD = [
    ABSENT, None, True, 0, 1, -1, 0.5, 1.5, 100, 5000001, 10**9 + 1, 1e13, 1e19, "", " ", "x", "a\0b", "summary", "ms",
    TIME, "x" * 256, "x" * 257, "x" * 1025, "x" * 4097, [], [1], [-1], ["x"], ["x"] * 65, [None], {}, {"x": 1},
]
MUTATIONS = 500


def one(result, **header):
    return {"results": [{"benchmark": "b"} | result]} | header


FINE = {"samples_ms": [1]}
# What the server refuses and the schema lets through: its words, and an example.
UNSTATED = {
    r"is longer than the limit of \d+ bytes": one(FINE | {"benchmark": "é" * 513}),
    r"is larger than the limit of \d+ bytes": one(FINE | {"params": {"x": "x" * 4096}}),
    r"NUL": one(FINE, metadata={"x": "\0"}),
    r"time: must be a time": one(FINE, time="2026-02-30T00:00:00Z"),
    r"for other figures, name a metric": one({"value": 1, "unit": "dB"}),
    r"samples_ms are in ms": one(FINE | {"unit": "s"}),
    r"a summary must be in": one({"summary": {"n": 1, "p50": 1}, "unit": "ms"}),
    r"a time cannot be negative": one({"value": -1, "unit": "Seconds"}),
    r"must be a finite number": one({"value": 1e308, "unit": "s"}),
    r"percentiles: p\S+ is below": one({"percentiles": {"50": 2, "99": 1}, "unit": "ms"}),
    r"histogram\[\d\]: (its high|starts|counts)": one({"histogram": [[2, 1, 1]], "unit": "ms"}),
    r"every bucket is empty": one({"histogram": [[1, 2, 0]], "unit": "ms"}),
    r"slow_calls: needs samples": one({"error": "crashed", "slow_calls": {}}),
    r"one number for each call": one(FINE | {"slow_calls": {"gc_us": [1]}}),
    r"must be above the one before": one(FINE | {"slow_calls": {"index": [1]}}),
    r"total_calls: goes with": one(FINE | {"total_calls": 1}),
    r"total_calls: is required": one({"error": "crashed", "failed_calls": 1}),
    r"cannot be more than total_calls": one(FINE | {"failed_calls": 2, "total_calls": 1}),
    r"process_starts: must list": one(FINE | {"process_starts": [2, 1]}),
    r"a folded stack is": one(FINE | {"profile": {"typical": "main"}}),
    r"holds no stack": one(FINE | {"profile": {"typical": ""}}),
    r"did you mean": one(FINE, branch="topic"),
    r"seed: there is no such field": one(FINE | {"seed": 1, "metadata": {"seed": 2}}),
}


def places(node):
    """Every (container, key) at or below a node."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutant(draw):
    """A small document of well-formed members, with one odd value."""
    result = dict(draw.sample(list(DETAILS.items()), 2)) | draw.choice(OUTCOMES)
    if draw.random() < 0.05:
        result |= draw.choice(OUTCOMES)
    run = copy.deepcopy(one(result, **dict(draw.sample(list(HEADER.items()), 2))))
    container, key = draw.choice(list(places(run)))
    alike = [value for value in ODD if isinstance(value, type(container[key]))]
    container[key] = draw.choice(draw.choice([ODD, [*alike, None, ABSENT]]))
    if container[key] is ABSENT:
        del container[key]
    return run


def assert_export_carries_all(server):
    def runs_in(export):
        """Without groups: an imported series takes its successor's."""
        lines = [json.loads(line, object_hook=lambda each: each | {"group": None}) for line in export.splitlines()]
        return [line["run"] for line in lines if line["type"] == "run"]

    export = server.request("GET", "export", status=200).body
    server.request("POST", "/api/v1/projects/copy/import", export, status=200)
    assert runs_in(server.request("GET", "/api/v1/projects/copy/export", status=200).body) == runs_in(export)
    assert len(runs_in(export)) == len(server.get("runs")["runs"])


def nest(levels):
    return {"a": nest(levels - 1)} if levels else 1


def test_the_schema_is_valid_and_the_mutations_reach_all_of_it():
    VALIDATOR.check_schema(SCHEMA)
    definitions = SCHEMA["$defs"]
    assert {*SCHEMA["properties"]} == {*HEADER, "results"}
    assert {*definitions["result"]["properties"]} == {"benchmark", *DETAILS}.union(*OUTCOMES) - {"count"}
    for name, example in (HEADER | DETAILS).items():
        assert name not in ("git", "budget", "conditions") or {*definitions[name]["properties"]} == {*example}


@pytest.mark.sqlite_only
def test_the_schema_and_the_server_refuse_the_same_documents(server):
    draw, accepted = random.Random(1), 0
    for _ in range(MUTATIONS):
        run = mutant(draw)
        reply = server.request("POST", "runs", run)
        well_formed = reply.status in (200, 201, 409)
        assert well_formed or reply.status == 400, reply.body
        accepted += well_formed
        if VALIDATOR.is_valid(run) != well_formed:
            assert not well_formed and re.search("|".join(UNSTATED), reply.json["detail"]), (run, reply.body)
    assert MUTATIONS / 5 < accepted < MUTATIONS * 4 / 5
    assert_export_carries_all(server)


@pytest.mark.once
def test_the_rules_that_the_schema_leaves_out(server):
    for words, run in UNSTATED.items():
        VALIDATOR.validate(run)
        assert re.search(words, server.request("POST", "runs", run, status=400).json["detail"])


def test_a_stored_run_comes_back_as_a_valid_document(server):
    results = [{"benchmark": "all"} | DETAILS | FINE, *({"benchmark": "b"} | outcome for outcome in OUTCOMES)]
    run = server.post_run(HEADER | {"results": results})
    document = server.get(f"runs/{run['id']}/document")
    VALIDATOR.validate(document)
    assert {*document} == {*HEADER, "results"} - {"first_sent"}
    assert len(document["results"]) == len(results) + sum("failed_calls" in result for result in results)
    for result in run["results"]:
        server.get(f"results/{result['id']}")


@pytest.mark.once
def test_what_the_cli_and_the_libraries_write_meets_the_schema(tailmark, tmp_path):
    timed = "import tailmark; print(tailmark.time_callable(int, frames=1, warmup=1, repeats=3).to_json('int'))"
    example = re.search("```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[1]
    program = compile_c(write(tmp_path / "example.c", example), tmp_path / "example")
    suite = write(tmp_path / "suite.ini", "[passes]\ncommand = true\n[fails]\ncommand = false\n")
    outputs = [
        tailmark("run", *FEW, "--meta", "a=b", "--output", "-", "--", "true").stdout,
        tailmark("run", *FEW, "--memory", "--output", "-", "--", "true").stdout,
        tailmark("suite", suite, *FEW, "--output", "-", status=None).stdout,
        subprocess.check_output([program], text=True),
        subprocess.check_output(["python3", "-c", timed], text=True,
                                env=tailmark.env | {"PYTHONPATH": str(BUILD / "libexec/tailmark/python")}),
    ]
    converted = [tailmark("convert", path, status=None).stdout for path in sorted((FIXTURES / "formats").iterdir())]
    assert sum(map(bool, converted)) >= 10
    for text in outputs + "".join(converted).splitlines():
        VALIDATOR.validate(json.loads(text))


def test_the_most_that_a_post_takes_can_be_read_checked_and_moved(server, tailmark):
    for run in [one(FINE, metadata=nest(64)), one(FINE, mine=nest(63)), one(FINE | {"mine": nest(63)}),
                one(FINE | {"params": nest(64), "metadata": nest(64)}, machine=nest(64), environment=nest(64)),
                one({"value": 1, "unit": "s", "budget": {"limit": 1e18}})]:
        posted = server.post_run(run)
        server.get(f"results/{posted['results'][0]['id']}")
        document = server.get(f"runs/{posted['id']}/document")
        server.request("POST", "check", [document], status=200)
        tailmark("post", "-", input=json.dumps(document), env=server.cli_env("again"))
    assert_export_carries_all(server)
    for run in one(FINE, metadata=nest(65)), one(FINE, mine=nest(64)), one(FINE | {"params": nest(65)}):
        assert "64 levels" in server.request("POST", "runs", run, status=400).json["detail"]
    huge = one({"value": 1, "unit": "s", "budget": {"limit": 1e305}})
    assert "budget.limit" in server.request("POST", "runs", huge, status=400).json["detail"]


@pytest.mark.once
def test_a_misplaced_or_mistyped_field_is_refused_by_the_right_name(server, tailmark):
    def refusal(run):
        return server.request("POST", "runs", run, status=400).json["detail"]

    definitions = SCHEMA["$defs"]
    own = {"git": definitions["git"], "machine": SCHEMA["properties"]["machine"], "budget": definitions["budget"],
           "conditions": definitions["conditions"]}
    for owner, schema in own.items():
        # Two are fields elsewhere too, and a program may have a subject of its own.
        for name in schema["properties"].keys() - {"time", "tags", "subject"}:
            assert f"{owner}.{name}?" in refusal(one(FINE, **{name: 1})) and name in refusal(one(FINE | {name: 1}))
    for name in SCHEMA["properties"].keys() - {"metadata"}:
        assert f"the run's {name}?" in refusal(one(FINE | {name: 1}))
    for name in definitions["result"]["properties"].keys() - {"metadata"}:
        assert f"a result's {name}?" in refusal(one(FINE, **{name: {"typical": "f 1"} if name == "profile" else 1}))
    for run, right in [
        (one(FINE, git={"brnach": "topic"}), "git.branch"), (one(FINE, git={"pullRequest": 7}), "git.pull_request"),
        (one(FINE, git={"testbed": "ci"}), "the run's testbed"), (one(FINE, git={"author": "x"}), "git.author: "),
        (one(FINE, git_branch="topic"), "git.branch"), (one(FINE, brnch="topic"), "git.branch"),
        (one(FINE, Git={}), "the run's git"), (one(FINE, gti={}), "the run's git"),
        (one(FINE, gitt={"branch": "f"}), "the run's git?"), (one(FINE, vcs={"pullRequest": 7}), "the run's git?"),
        (one(FINE, branch_name="f"), "git.branch"), (one(FINE, commitSha="a" * 40), "git.commit"),
        (one(FINE, testbeds="ci"), "testbed?"),
        (one(FINE | {"param": {}}), "params"), (one(FINE | {"parameters": {}}), "params"),
        (one(FINE | {"budgets": []}), "budget?"), (one(FINE | {"verzion": 2}), "version"),
    ]:
        assert right in refusal(run)
    assert "git.branch" in tailmark("convert", "-", input=json.dumps(one(FINE, branch="topic")), status=2).stderr

    mine = dict.fromkeys("name type gpu work march score flags mean min max host note date comment batch".split(), 1)
    mine["build"] = {"time": 3}
    posted = server.post_run(one(FINE | mine, **mine, git={"tag": ""}))
    document = server.get(f"runs/{posted['id']}/document")
    assert document["metadata"] == document["results"][0]["metadata"] == mine
    assert len(server.get("runs")["runs"]) == 1
    saved = one(FINE, metadata={"git.brnach": "topic", "branch": "topic"})  # as 0.1.0 kept such slips
    server.post_run(saved)


@pytest.mark.once
def test_a_long_whole_number_stays_exact_in_reports(server, tailmark, tmp_path):
    params = {"seed": 1234567890123456789}
    run = one(FINE | {"params": params, "budget": {"limit": 5}})
    posted = server.post_run(run)
    path = write(tmp_path / "run.json", json.dumps(run))
    reports = [server.request("POST", "check", run, status=200).json,
               server.get("compare", base=posted["id"], head=posted["id"]),
               json.loads(tailmark("check", "--json", path).stdout),
               json.loads(tailmark("compare", "--json", path, path).stdout)]
    assert [report["results"][0]["params"] for report in reports] == [params] * 4
