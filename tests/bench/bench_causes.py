"""How often a tail is given its right cause, alone and beside a neighbour, and what the causes cost to store.

The argument is the number of runs of each case, by default 50. All of them share one CPU with the neighbour.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import BUILD, clean_env  # noqa: E402
from support.server import Server  # noqa: E402
from support.workloads import SOURCES, compile_c, python_suite  # noqa: E402

CPU = max(os.sched_getaffinity(0))
NEIGHBOUR = """
import time
for _ in range(20000):
    time.sleep(0.025)
    end = time.thread_time() + 0.002
    while time.thread_time() < end:
        pass
"""
PYTHON_CASES = """
import gc, itertools, time

def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass

@suite.case()
def steady():
    return Work(lambda: spin(560e-6), lambda output: True)

@suite.case()
def collects():
    calls, kept = itertools.count(1), [[] for _ in range(60000)]
    return Work(lambda: (spin(560e-6), next(calls) % 40 == 0 and gc.collect()), lambda output: bool(kept))
"""


@contextmanager
def neighbour():
    """Takes 2 ms of the CPU in every 27."""
    process = subprocess.Popen([sys.executable, "-c", NEIGHBOUR])
    os.sched_setaffinity(process.pid, {CPU})
    try:
        yield
    finally:
        process.kill()
        process.wait()


def measure(command, *arguments):
    """Whether it missed a budget of 1.5 ms at p99, and the run document."""
    argv = [BUILD / "tailmark", command, "--pin", CPU, "--budget", "p99:1.5ms", "--output", "-", *arguments]
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, env=clean_env("."), check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode == 1, json.loads(done.stdout)


def main_cause(result):
    shares = dict(result["tail_causes"], gc=result["tail_gc"])
    shares["cpu"] -= shares["gc"]
    return max(shares, key=shares.get)


@contextmanager
def serving(path):
    server = Server(path.parent, path)
    try:
        yield server
    finally:
        server.stop()


def stored_bytes(path, documents):
    with serving(path) as server:
        for document in documents:
            server.post_run(document)
    with sqlite3.connect(path) as database:
        return sum(database.execute(f"SELECT SUM(LENGTH({column})) FROM {table}").fetchone()[0]
                   for table, column in (("chunks", "data"), ("all_points", "summary"), ("run_headers", "header")))


def main(folder, runs):
    functions = compile_c(SOURCES / "tails.c", folder / "tails")
    callables = python_suite(folder / "tails.py", PYTHON_CASES)
    cases = [("steady C function", None, "suite", functions, "--case", "steady"),
             ("steady Python callable", None, "suite", callables, "--case", "steady"),
             ("steady command", None, "run", "--", functions, "once"),
             ("every 40th computes", "cpu", "suite", functions, "--case", "computes"),
             ("every 40th sleeps", "blocked", "suite", functions, "--case", "sleeps"),
             ("every 40th collects", "gc", "suite", callables, "--case", "collects")]
    print(f"{'of ' + str(runs) + ' runs':40} disturbed  right cause  fail 1.5 ms  p99, ms  undisturbed  load")
    for place, company in (("alone", nullcontext), ("with neighbour", neighbour)):
        documents = []
        with serving(folder / place) as server, company():
            for name, cause, *arguments in cases:
                missed, measured = zip(*(measure(*arguments) for _ in range(runs)))
                ids = [server.post_run(document)["results"][0]["id"] for document in measured]
                results = [server.get(f"results/{number}") for number in ids]
                documents += measured
                right = sum(main_cause(result) == cause for result in results) if cause else "-"
                print(f"{name + ', ' + place:40} {sum('disturbed' in result['doubts'] for result in results):9} "
                      f"{right:>12} {sum(missed):12} {median(result['p99'] for result in results) / 1e6:8.2f} "
                      f"{median(result['p99_undisturbed'] for result in results) / 1e6:12.2f} "
                      f"{os.getloadavg()[0]:5.1f}", flush=True)
        with_causes = stored_bytes(folder / f"{place} with", documents)
        for document in documents:
            del document["results"][0]["slow_calls"]
        print(f"Bytes stored, {place}: {with_causes / stored_bytes(folder / f'{place} without', documents) - 1:+.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 50)
