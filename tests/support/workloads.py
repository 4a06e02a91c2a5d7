"""Builds and runs small workloads for the runner's tests."""

import json
import subprocess
import textwrap
import time
from pathlib import Path

from support.programs import BUILD, FIXTURES, ROOT

SOURCES = FIXTURES / "runner"
EXAMPLES = ROOT / "runner" / "examples"
FEW = ("--warmup", 1, "--repeats", 3)
MIB = 1 << 20


def compile_c(source, output, *flags, compiler="gcc"):
    """Links against libtailmark as a user does."""
    subprocess.run([compiler, "-O1", "-Wall", "-Werror", f"-I{ROOT}/runner/include", source, *flags, f"-L{BUILD}",
                    "-ltailmark", "-lm", "-o", output], check=True, cwd=Path(output).parent)
    return output


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def python_suite(path, body):
    return write(path, "import tailmark\nfrom tailmark import Work\nsuite = tailmark.Suite()\n" + textwrap.dedent(body))


def document(tailmark, command, *arguments, **options):
    return json.loads(tailmark(command, "--output", "-", *arguments, **options).stdout)


def results(tailmark, command, *arguments, **options):
    """The results by name; a metric other than time follows a colon."""
    return {result["benchmark"] + ("" if result["metric"] == "time" else ":" + result["metric"]): result
            for result in document(tailmark, command, *arguments, **options)["results"]}


def only_result(tailmark, command, *arguments, **options):
    [result] = document(tailmark, command, *arguments, **options)["results"]
    return result


def lines_in(path):
    return path.read_text().splitlines()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True
