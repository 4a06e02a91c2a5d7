"""libtailmark as users link it. Its arithmetic is tested in tests/unit/test_latency.c."""

import json
import subprocess

import pytest

from support import manual
from support.programs import BUILD
from support.workloads import compile_c, write

pytestmark = pytest.mark.once
PROGRAM = """
    #include <tailmark.h>
    int json_string, quantile_sorted; /* names that the library uses inside */
    static void work(void *context) { tailmark_keep(context); }
    int main(void) {
        TailmarkLatency *latency;
        if (tailmark_time_callable(work, 0, 15, TAILMARK_DEFAULT_WARMUP, TAILMARK_DEFAULT_REPEATS, &latency))
            return 1;
        TailmarkField fields[] = {{"say \\"hi\\"", "line\\nbreak", 0}, {"seed", 0, 7}, {0, 0, 0}};
        TailmarkResult result = {"work", latency, 0, fields, 0, 0, 0};
        int status = tailmark_write_run(stdout, &result, 1, fields);
        tailmark_latency_free(latency);
        return status;
    }
    """


@pytest.mark.parametrize("compiler, name, flags", [
    ("gcc", "a.c", ["-std=c99", "-pedantic", "-Wextra"]), ("g++", "a.cpp", ["-std=c++11", "-pedantic", "-Wextra"]),
    ("gcc", "a.c", ["--coverage"]),
])
def test_a_program_links_and_writes_a_run(tailmark, tmp_path, compiler, name, flags):
    program = compile_c(write(tmp_path / name, PROGRAM), tmp_path / "a", *flags, compiler=compiler)
    run = json.loads(tailmark("convert", "-", input=subprocess.check_output([program], text=True)).stdout)
    [result] = run["results"]
    assert (len(result["samples"]), result["warmup"], result["frames"]) == (200, 20, 15)
    assert result["metadata"] == run["metadata"] == {'say "hi"': "line\nbreak", "seed": 7}
    assert result["conditions"].get("overridden", False) == ("--coverage" in flags)


def test_only_its_own_names_are_global():
    symbols = subprocess.check_output(["nm", "-g", "--defined-only", "-j", BUILD / "libtailmark.a"], text=True).split()
    assert symbols and all(symbol.startswith("tailmark") for symbol in symbols)


def test_the_demo_prints_a_run(tailmark):
    printed = subprocess.check_output([BUILD / "examples/demo"], text=True)
    run = json.loads(tailmark("convert", "-", input=printed).stdout)
    assert min(len(result["samples"]) for result in run["results"]) < 100
    assert any("budget" in result and result["frames"] > 1 for result in run["results"])


def example(page, language):
    return manual.blocks(f"docs/{page}", language)[0]


def test_the_manuals_examples_work(tailmark, tmp_path):
    suites = [write(tmp_path / "s.ini", example("suites.md", "ini")),
              write(tmp_path / "s.py", example("suites.md", "python")),
              compile_c(write(tmp_path / "s.c", example("suites.md", "c")), tmp_path / "s")]
    for suite in suites:
        assert " 0 failed" in tailmark("suite", suite, "--validate").stdout
    program = compile_c(write(tmp_path / "a.c", example("library.md", "c")), tmp_path / "a")
    assert json.loads(subprocess.check_output([program]))["results"][0]["benchmark"] == "clear"
    printed = subprocess.check_output(["python3", "-c", example("library.md", "python")], text=True,
                                      env=tailmark.env | {"PYTHONPATH": str(BUILD / "libexec/tailmark/python")})
    assert printed.splitlines()[1] == "met"
