"""Runs the stages of `make test`, and ends with one line that counts them all."""

import os
import re
import subprocess
import sys
import time

PYTEST = [sys.executable, "-m", "pytest", "-c", "tests/pytest.ini", "-q", "-n", str(len(os.sched_getaffinity(0)) + 1)]
ALL = ["tests/unit", "tests/e2e"]

# name: what to build, the environment, the command
STAGES = {
    "plain": ([], {}, [*PYTEST, *ALL]),
    "postgresql": ([], {"TAILMARK_TEST_DATABASE": "postgresql"}, [*PYTEST, "tests/e2e"]),
    "asan": (
        ["BUILD=build/asan", "SANITIZE=address,undefined", "test-programs"], {"TAILMARK_TEST_BUILD": "build/asan"},
        [*PYTEST, "-m", "not plain_build and not once", *ALL],
    ),
    "tsan": (
        ["BUILD=build/tsan", "SANITIZE=thread", "server"], {"TAILMARK_TEST_BUILD": "build/tsan"},
        [*PYTEST, "-m", "not plain_build", "tests/e2e/test_concurrency.py"],
    ),
    "browser": ([], {"TAILMARK_TEST_BUILD": "build"}, ["make", "test-browser"]),
}


def counted(output, pattern):
    return sum(int(number) for number in re.findall(pattern, output, re.MULTILINE))


def run_stage(name):
    """Returns how many tests passed and failed. A stage that breaks in any other way is one failure."""
    build, settings, command = STAGES[name]
    env = {key: value for key, value in os.environ.items() if key not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")}
    print(f"== {name}", flush=True)
    started = time.monotonic()
    if build and subprocess.run(["make", *build], env=env, stdout=subprocess.DEVNULL).returncode:
        return 0, 1
    lines = []
    with subprocess.Popen(command, env=env | settings, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    if name == "browser":
        passed, failed = (counted("".join(lines), rf"^# (?:{words}) (\d+)$") for words in ("pass", "fail|cancelled"))
    else:
        passed, failed = (counted("".join(lines[-1:]), rf"(\d+) (?:{words})") for words in ("passed", "failed|error"))
    print(f"== {name} took {time.monotonic() - started:.0f} s", flush=True)
    return passed, max(failed, bool(process.returncode or not passed))


def main():
    passed, failed = map(sum, zip(*(run_stage(name) for name in sys.argv[1:] or STAGES)))
    print(f"{passed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
