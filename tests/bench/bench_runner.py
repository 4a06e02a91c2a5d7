"""What the runner adds to a measurement, how fast it starts, and how often `tailmark ab` is wrong.

Arguments choose a part and the number of trials: `speed`, `ab-idle 100`, `ab-busy 100` or `ab-suites 50`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import BUILD, clean_env  # noqa: E402
from support.workloads import SOURCES, compile_c, python_suite, write  # noqa: E402

TAILMARK = BUILD / "tailmark"
ROUNDS = 11
STEPS = 1_000_000
SUITE_CASES, CASE_STEPS = 100, 1000
PLAIN_LOOP = """
import statistics, time
def nothing():
    pass
def loop(clock=time.perf_counter_ns, call=nothing):
    samples = []
    for _ in range(50000):
        start = clock()
        call()
        samples.append(clock() - start)
    return samples
print(statistics.median(loop()))
"""


def output(*argv):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, env=clean_env("."), check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def measured(*arguments):
    return median(json.loads(output(TAILMARK, arguments[0], "-o", "-", *arguments[1:]))["results"][0]["samples"])


def row(what, figure, goal, peer=""):
    print(f"{what:<46}{figure:>16}   {goal:<22}{peer}", flush=True)


def spawning(spin, floors):
    ours, theirs, bare = [], [], []
    for _ in range(ROUNDS):
        bare.append(float(output(floors, spin)))
        ours.append(measured("run", "--repeats", 300, spin) - bare[-1])
        output("hyperfine", "-N", "--warmup", 20, "--runs", 300, "--export-json", "peer.json", spin)
        theirs.append(json.loads(Path("peer.json").read_text())["results"][0]["median"] * 1e9 - bare[-1])
    row(f"run adds to a bare vfork loop of {median(bare) / 1e3:.0f} us", f"{median(ours) / 1e3:.0f} us",
        "half of the peer's", f"hyperfine -N {median(theirs) / 1e3:.0f} us")


def empty_functions(floors):
    reads, function = map(float, output(floors).split())
    row("an empty C function", f"{function:.0f} ns", "within 10 ns", f"two clock reads {reads:.0f} ns")
    suite = python_suite(Path("empty.py"), "suite.case('empty')(lambda: Work(lambda: None, print))")
    row("an empty Python callable", f"{measured('suite', suite, '--repeats', 50000):.0f} ns", "no more than the peer",
        f"perf_counter_ns loop {float(output('python3', '-c', PLAIN_LOOP)):.0f} ns")


def wall_ms(*arguments):
    def once():
        start = time.perf_counter()
        output(TAILMARK, *arguments)
        return (time.perf_counter() - start) * 1e3
    return f"{median(once() for _ in range(ROUNDS)):.1f} ms"


def starting():
    row("tailmark --version", wall_ms("--version"), "under 3 ms")
    commands = write(Path("many.ini"), "".join(f"[case{i}]\ntags = a, b\ncommand = echo {i}\n" for i in range(1000)))
    callables = python_suite(Path("many.py"), "".join(
        f"@suite.case(tags=['a', 'b'])\ndef case{i}():\n    return Work(int, print)\n" for i in range(1000)))
    row("listing 1,000 commands", wall_ms("suite", commands, "--list"), "under 100 ms")
    row("listing 1,000 Python cases", wall_ms("suite", callables, "--list"), "under 100 ms")


def error_rates(spin, trials, busy):
    def verdicts(steps):
        return [json.loads(output(TAILMARK, "ab", "--json", "--repeats", 100, "--warmup", 3, f"{spin} {STEPS}",
                                  f"{spin} {steps}"))["verdict"] for _ in range(trials)]

    # Each hog ends by itself within minutes, should this script be killed.
    hogs = [subprocess.Popen([spin, str(STEPS * 200_000)]) for _ in os.sched_getaffinity(0) if busy]
    try:
        state = "every core busy" if busy else "idle"
        changed = sum(verdict in ("slower", "faster") for verdict in verdicts(STEPS))
        row(f"ab calls identical commands changed, {state}", f"{changed} of {trials}", "at most 2%")
        row(f"ab finds 5% more work, {state}", f"{verdicts(STEPS * 105 // 100).count('slower')} of {trials}",
            "at least 90%")
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def suite_error_rates(spin, trials):
    def suite(name, first_steps):
        steps = [first_steps] + [CASE_STEPS] * (SUITE_CASES - 1)
        return write(Path(name), "".join(f"[case{i}]\ncommand = {spin} {n}\n" for i, n in enumerate(steps)))

    def slower_cases(head):
        answer = output(TAILMARK, "ab", "--json", "--repeats", 20, "--warmup", 1, "--suites", base, head)
        return [result["benchmark"] for result in json.loads(answer)["results"] if result["verdict"] == "slower"]

    base, slowed = suite("base.ini", CASE_STEPS), suite("slowed.ini", CASE_STEPS * 200)
    failed = sum(bool(slower_cases(base)) for _ in range(trials))
    row(f"ab fails an unchanged suite of {SUITE_CASES} cases", f"{failed} of {trials}", "at most 2%")
    tries = max(trials // 5, 1)
    found = sum("case0" in slower_cases(slowed) for _ in range(tries))
    row("ab finds the one slower case among them", f"{found} of {tries}", "at least 90%")


def main(part=None, trials=25):
    spin = compile_c(SOURCES / "spin.c", Path.cwd() / "spin", "-static")
    row("runner", "figure", "goal", "peer")
    if part in (None, "speed"):
        floors = compile_c(SOURCES / "floors.c", Path.cwd() / "floors")
        spawning(spin, floors)
        empty_functions(floors)
        starting()
    for name, busy in (("ab-idle", False), ("ab-busy", True)):
        if part in (None, name):
            error_rates(spin, int(trials), busy)
    if part in (None, "ab-suites"):
        suite_error_rates(spin, int(trials))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*sys.argv[1:])
