"""docs/load.md from a k6 script to a gated p99. Where k6 is not on the path, a log that it wrote stands in."""

import gzip
import json
import shutil
import subprocess

import pytest

from support.histories import levels
from support.programs import BUILD, FIXTURES
from support.repository import Repository
from support.service import run_the_k6_script
from support.workloads import write

RECORDED = FIXTURES / "harnesses" / "k6-search.json.gz"


def replay(log, scale, stall_ms=0):
    """The recorded requests, with a stall added to one in fifty."""
    points = [json.loads(line) for line in gzip.decompress(RECORDED.read_bytes()).splitlines()]
    for index, point in enumerate(point for point in points if point["type"] == "Point"):
        point["data"]["value"] = point["data"]["value"] * scale + stall_ms * (index % 50 == 0)
    log.write_bytes(gzip.compress("".join(json.dumps(point) + "\n" for point in points).encode(), 1))


@pytest.mark.once
def test_the_page_leads_from_a_k6_script_to_a_gate(tailmark, server, tmp_path):
    repository = Repository.create(tmp_path / "demo", commits=1)
    folder, env = repository.path, tailmark.env | server.cli_env() | {"PATH": f"{BUILD}:{tailmark.env['PATH']}"}
    stand_in = write(tmp_path / "k6", f'#!/bin/sh\ntest -f "$5" && cp {RECORDED} "${{4#json=}}"\n')
    stand_in.chmod(0o755)
    check = run_the_k6_script(shutil.which("k6") or stand_in, folder, env)

    def judge(*flags):
        repository.git("commit", "-q", "--allow-empty", "-m", "next")
        done = subprocess.run(["sh", "-c", " ".join([check, "--json", *flags])], cwd=folder, env=env, text=True,
                              input="", capture_output=True, timeout=100)
        rows = {row["metric"]: row for row in json.loads(done.stdout)["results"]}
        assert {row["label"] for row in rows.values()} == {"search [method=GET]", "search [method=GET] (failed_calls)"}
        return done.returncode, rows["time"]

    _, first = judge("--testbed", "this-machine")  # a real run's figures depend on what else the machine does
    assert first["n"] > 0 and first["budget"]["deadline"] == 1e9
    for scale in levels((6, 1)):
        replay(folder / "k6.json.gz", scale)
        status, row = judge()
        assert (status, row["budget"]["verdict"]) == (0, "met")
    assert row["verdict"] == "pass"
    replay(folder / "k6.json.gz", 1, stall_ms=500)
    status, row = judge()
    assert (status, row["verdict"], row["statistic"], row["budget"]["verdict"]) == (1, "regressed", "p99", "met")
