"""How surely `tailmark check` decides with no history, in pairs against the base, while every core is busy.

The arguments are the numbers of checks in which one of the suite's commands does 5% more work, and in which none does:
by default 20 and 50. That command takes about 2 ms, and the others little more than their start.
Each core has a process that never sleeps, and two checks at a time.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import Cli  # noqa: E402
from support.server import Server  # noqa: E402
from support.timed_history import create  # noqa: E402
from support.workloads import SOURCES, compile_c  # noqa: E402

CASES, FIRST_STEPS, OTHER_STEPS = 30, 1_000_000, 10_000


def tree(spin, first_steps):
    steps = [first_steps] + [OTHER_STEPS] * (CASES - 1)
    return {"suite.ini": "".join(f"[case{i}]\ncommand = ./spin {n}\n" for i, n in enumerate(steps)),
            "tailmark.ini": f"[tailmark]\nbuild = cp {spin} .\nsuite = suite.ini\nwarmup = 2\nrepeats = 12\n",
            ".gitignore": "spin\n"}


def failing_cases(scratch, server, first_steps):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    repository, _ = create(folder / "app", [tree(scratch / "spin", steps) for steps in (FIRST_STEPS, first_steps)])
    done = Cli(folder)("check", "--json", "--post", "--testbed", folder.name, env=server.cli_env(), cwd=repository.path,
                       status=None, timeout=900)
    rows = json.loads(done.stdout)["results"]
    assert [row["evidence"] for row in rows] == ["pairs"] * CASES, done.stderr
    return [row["benchmark"] for row in rows if row["fails"]]


def main(scratch, changed, unchanged):
    compile_c(SOURCES / "spin.c", scratch / "spin", "-static")
    server = Server(scratch, scratch / "db")
    # Each hog ends by itself within half an hour, should this script be killed.
    hogs = [subprocess.Popen([scratch / "spin", str(FIRST_STEPS * 500_000)]) for _ in os.sched_getaffinity(0)]
    try:
        with ThreadPoolExecutor(2 * len(hogs)) as pool:
            steps = [FIRST_STEPS * 105 // 100] * changed + [FIRST_STEPS] * unchanged
            failing = list(pool.map(lambda first: failing_cases(scratch, server, first), steps))
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
        server.stop()
    print(f"5% more work in one of {CASES} commands fails {sum('case0' in names for names in failing[:changed])} of "
          f"{changed} checks (goal: 19 of 20)")
    print(f"The unchanged suite fails {sum(map(bool, failing[changed:]))} of {unchanged} (goal: at most 1 of 50)")
    print(f"Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *(list(map(int, sys.argv[1:])) or (20, 50)))
