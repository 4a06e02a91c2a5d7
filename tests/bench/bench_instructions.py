"""How surely `check --instructions` fails 1% more work and passes unchanged code, from one past run, on busy cores.

Each check has another environment and another folder, as jobs in CI do. The arguments are the numbers of checks of each
kind with more work and with none, by default 20 and 50, and half of that for Python, which is slow to start under
Valgrind. The checks run side by side, twice as many as there are cores.
"""

import json
import os
import random
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import Cli  # noqa: E402
from support.server import Server  # noqa: E402
from support.workloads import SOURCES, compile_c, python_suite  # noqa: E402

PYTHON_CASE = """
import json, os

def varied(words):
    return "".join(json.dumps({word.upper(): len(word)}) for word in words)

@suite.case()
def plain():
    words = [f"word{number:06}" for number in range(int(os.environ["WORK"]) // 20)]
    return Work(lambda: varied(words), lambda output: "WORD" in output)
"""
# Each with the WORK that makes it 1% more than 10000 does: half of the C code's work is constant.
KINDS = {"command": (10212, "--name", "plain", "--", "./counted", "once"),
         "C function": (10208, "--suite", "counted", "--case", "plain"),
         "Python callable": (10100, "--suite", "counted.py")}


def check(scratch, server, kind, work, seed, *flags):
    rng = random.Random(f"{kind} {work} {seed}")
    folder = Path(tempfile.mkdtemp(prefix="j" * rng.randrange(1, 120), dir=scratch))
    for name in ("counted", "counted.py"):
        shutil.copy(scratch / name, folder)
    noise = {f"CI_{rng.getrandbits(40):X}": "v" * rng.randrange(200) for _ in range(rng.randrange(150))}
    env = noise | server.cli_env(kind.split()[0]) | {"WORK": str(work)}
    done = Cli(folder)("check", "--instructions", "--json", *flags, *KINDS[kind][1:], env=env, status=None)
    assert done.returncode < 2, done.stderr
    return json.loads(done.stdout)["results"][0]


def main(scratch, *counts):
    compile_c(SOURCES / "counted.c", scratch / "counted")
    python_suite(scratch / "counted.py", PYTHON_CASE)
    server = Server(scratch, scratch / "db")
    print(f"{'':16} {'1% more fails':>14} {'measured':>9} {'unchanged fails':>16} {'furthest':>9} {'load':>5}")
    try:
        for kind, (more, *_) in KINDS.items():
            changed, unchanged = (-(-count // 2) if "Python" in kind else count for count in counts)
            check(scratch, server, kind, 10000, "base", "--post")
            with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as pool:
                works = [more] * changed + [10000] * unchanged
                rows = list(pool.map(lambda job: check(scratch, server, kind, job[1], job[0]), enumerate(works)))
            fails = [row["fails"] for row in rows]
            moves = [row["statistics"][0]["ratio"] - 1 for row in rows]
            print(f"{kind:16} {f'{sum(fails[:changed])} of {changed}':>14} {min(moves[:changed]):9.2%} "
                  f"{f'{sum(fails[changed:])} of {unchanged}':>16} {max(map(abs, moves[changed:])):9.3%} "
                  f"{os.getloadavg()[0]:5.1f}", flush=True)
    finally:
        server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *(list(map(int, sys.argv[1:])) or (20, 50)))
