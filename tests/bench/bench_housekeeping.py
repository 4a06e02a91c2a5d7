"""Times each housekeeping task on a project of 100,000 results, and how long a post waits meanwhile."""

import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import Cli  # noqa: E402
from support.server import Server  # noqa: E402

RUNS, RESULTS, SAMPLES = 1000, 100, 200
LONGEST_WAIT_GOAL_MS = 100
PROBE = {"results": [{"benchmark": "probe", "unit": "ns", "value": 1}]}


def fill(server: Server) -> None:
    """Every other run is on a branch that retention expires."""
    chance = random.Random(1)
    results = json.dumps([
        {"benchmark": f"b{number}", "unit": "ns",
         "samples": [round(chance.lognormvariate(14, 0.05)) for _ in range(SAMPLES)]} for number in range(RESULTS)])
    for number in range(RUNS):
        git = json.dumps({"commit": f"{number:040d}", "branch": "topic" if number % 2 else "main"})
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.6e9 + number * 3600))
        server.post_run(f'{{"time": "{when}", "git": {git}, "results": {results}}}'.encode())
    server.get("changes")


def measure(server: Server, name: str, task: Callable[[], object]) -> None:
    longest, start = 0.0, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(lambda: (task(), time.perf_counter())[1])
        while not ended.done():
            sent = time.perf_counter()
            server.post_run(PROBE, project="bystander")
            longest = max(longest, time.perf_counter() - sent)
            time.sleep(0.01)
    print(f"{name:<36}{(ended.result() - start) * 1000:>10.0f}{longest * 1000:>20.0f}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        server, cli = Server(folder, str(folder / "bench.db")), Cli(folder)

        def admin(*arguments: object) -> Callable[[], object]:
            return lambda: cli("admin", *arguments, env=server.cli_env())

        def retain() -> None:
            admin("retention", "--branch-days", 30, "--sample-days", 30, "--yes")()
            while server.get(f"results/{newest[1]['id'] + 3}")["samples"]:
                time.sleep(0.02)

        try:
            fill(server)
            newest = server.get("runs", limit=2)["runs"]
            print(f"{RUNS} runs of {RESULTS} results; goal: no post waits {LONGEST_WAIT_GOAL_MS} ms; no peer")
            print(f"{'task':<36}{'ms':>10}{'longest post, ms':>20}")
            measure(server, "export", admin("export", "export.jsonl"))
            measure(server, "import", admin("import", "export.jsonl", "--project", "copy"))
            measure(server, "delete the project", admin("delete-project", "copy", "--yes"))
            measure(server, "exclude a run", admin("exclude", newest[0]["id"], "bad"))
            server.post_run({"results": [{"benchmark": "heir", "unit": "ns", "value": 1}]})
            measure(server, "merge two benchmarks", admin("rename", "b0", "heir", "--yes"))
            [series] = server.get("series", benchmark="b9")["series"]
            measure(server, "delete a series", admin("delete-series", series["id"], "--yes"))
            measure(server, "preview retention", admin("retention", "--sample-days", 30))
            measure(server, "expire half, and thin the rest", retain)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
