"""The Python package: suites, time_callable, and installing it."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

from support.programs import BUILD, ROOT
from support.workloads import FEW, MIB, document, lines_in, only_result, python_suite, results, write

pytestmark = pytest.mark.once
NOTHING = "suite.case('nothing')(lambda: Work(int, lambda out: out == 0))\n"


def python(code, program=sys.executable, env=None):
    env = env or {"PYTHONPATH": str(BUILD / "libexec/tailmark/python"), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([program, "-c", textwrap.dedent(code)], env=env, capture_output=True, text=True, cwd="/")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_only_the_operation_is_timed(tailmark, tmp_path):
    write(tmp_path / "helper.py", "__version__ = '1.5'")
    suite = python_suite(tmp_path / "s.py", """
        import time, helper
        class SlowToFree:
            def __del__(self):
                time.sleep(0.05)

        @suite.case(params={"scale": [1.0], "fast": True}, metadata={"seed": 7})
        def timed(scale, fast):
            assert type(scale) is float and fast is True
            print("noise")
            events = []
            return Work(lambda: (events.append("call"), SlowToFree()), lambda _: events == ["setup", "call"] * 4,
                        setup=lambda: (events.append("setup"), time.sleep(0.05)), wait=lambda: time.sleep(0.002),
                        metadata={"shape": (3, 4)})

        @suite.case()
        def unselected():
            open("built", "w")
        """)
    run = document(tailmark, "suite", suite, "--case", "timed", *FEW, "--validate-calls", 1)
    [result] = run["results"]
    assert 2e6 <= min(result["samples"]) < 50e6
    assert (result["metadata"]["seed"], result["metadata"]["shape"]) == (7, [3, 4])
    assert run["environment"]["packages"] == {"helper": {"path": str(tmp_path / "helper.py"), "version": "1.5"}}
    assert run["environment"]["python"]["version"] == sys.version.split()[0]
    assert not (tmp_path / "built").exists()


def test_each_failure_has_its_reason(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py", """
        import ctypes, gc
        async def later():
            pass
        suite.case("raises")(lambda: Work(lambda: 1 / 0, print))
        suite.case("false")(lambda: Work(int, lambda out: out == 1))
        suite.case("crash")(lambda: Work(lambda: ctypes.string_at(0), print))
        suite.case("async")(lambda: Work(later, print))
        suite.case("bare")(lambda: int)
        suite.case("no_gc")(lambda: Work(gc.disable, print))
        """ + NOTHING)
    found = results(tailmark, "suite", suite, *FEW, status=2)
    for name, reason in [("raises", "ZeroDivisionError"), ("false", "returned False"), ("crash", "signal 11"),
                         ("async", "coroutine"), ("bare", "tailmark.Work"), ("no_gc", "garbage collector is off")]:
        assert reason in found[name]["error"] and "samples" not in found[name]
    assert "s.py" in found["raises"]["error"] and len(found["nothing"]["samples"]) == 3


@pytest.mark.parametrize("line, cause", [
    ("import sys; sys.settrace(lambda *a: None)", "Python tracing"), ("import gc; gc.disable()", "garbage collector"),
    ("import cProfile; cProfile.Profile().enable()", "under Python"), (NOTHING, "two cases have the ID 'nothing'"),
])
def test_refusals(tailmark, tmp_path, line, cause):
    assert cause in tailmark("suite", python_suite(tmp_path / "s.py", NOTHING + line), status=2).stderr


def test_coverage_validates_but_is_not_timed(tailmark, tmp_path):
    arguments = ("suite", python_suite(tmp_path / "s.py", NOTHING), "--python", f"{sys.executable} -m coverage run -p")
    assert "1 passed" in tailmark(*arguments, "--validate").stdout
    assert list(tmp_path.glob(".coverage.*"))
    assert "under Python coverage" in tailmark(*arguments, status=2).stderr


def test_openblas_pools_and_a_thread_hook(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py", """
        import numpy
        def set_threads(count):
            print(count, file=open("threads", "a"))

        @suite.case(params={"threads": [1, 2]}, thread_control=(lambda: 8, set_threads))
        def product(threads):
            matrix = numpy.ones((400, 400))
            return Work(lambda: matrix @ matrix, lambda out: out[0, 0] == 400)
        """)
    run = document(tailmark, "suite", suite, *FEW)
    for result, threads in zip(run["results"], (1, min(2, len(os.sched_getaffinity(0)))), strict=True):
        pools = {pool["library"]: pool["threads"] for pool in result["metadata"]["observed"]["pools"]}
        assert pools["openblas"] == result["conditions"]["threads_observed"] == threads
    assert lines_in(tmp_path / "threads") == ["1", "8", "2", "8"]
    assert run["environment"]["packages"]["numpy"]["version"]


def test_work_in_other_processes_is_not_called_serial(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py",
                         "import os\nsuite.case('c')(lambda: Work(lambda: os.system('true'), print))")
    assert only_result(tailmark, "suite", suite, *FEW)["metadata"]["observed"]["threads"] != 1


def test_memory(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py", """
        @suite.case()
        def grow():
            len(b"x" * (60 << suite.shift))
            return Work(lambda: len(b"x" * (16 << suite.shift)), lambda _: len(b"x" * (60 << suite.shift)))
        suite.shift = 20
        """)
    found = results(tailmark, "suite", suite, "--memory", "--repeats", 1)
    assert found["grow:rss_rise"]["samples"][0] == pytest.approx(16 * MIB, abs=MIB)
    assert found["grow:peak_allocated"]["samples"][0] == pytest.approx(16 * MIB, abs=4096)
    assert found["grow:peak_rss"]["samples"][0] < 50 * MIB


def test_automatic_sampling_waits_for_steady_times_and_a_bounded_p99(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py", """
        @suite.case()
        def settling():
            lengths = (int(100 * 1.07 ** left) for left in range(80, 0, -1))  # steep enough for a busy machine
            return Work(lambda: sum(range(next(lengths, 100))), bool)
        """)
    result = only_result(tailmark, "suite", suite, "--warmup", "auto", "--repeats", "auto", "--precision", "99%",
                         "--max-time", 3)
    assert result["warmup"] >= 80 and len(result["samples"]) >= 368


def test_time_callable(tailmark):
    printed = python("""
        import gc, numpy, pickle, pytest, tailmark
        calls = []
        for arguments, word in [((0,), "frames"), ((1, -1), "warmup"), ((1, 0, 0), "repeats"), ((1.5,), "frames"),
                                ((2**32 + 1,), "frames")]:
            with pytest.raises(tailmark.BenchError, match=word):
                tailmark.time_callable(lambda: calls.append(1), *arguments)
        assert not calls
        latency = tailmark.time_callable(lambda: calls.append(1), 15)
        assert (len(calls), len(latency.samples_ms), latency.warmup) == (220, 200, 20)
        assert latency.tail_is_trustworthy
        assert latency.p95_ms == pytest.approx(numpy.percentile(latency.samples_ms, 95))
        assert latency.fps == pytest.approx(15000 / latency.p50_ms) and latency.interval_ms(99)[1] is None
        assert (latency.judge(fps=1), latency.judge(fps=1, percentile=90)) == ("unproven", "met")
        assert pickle.loads(pickle.dumps(latency)).p99_ms == latency.p99_ms
        short = tailmark.time_callable(int, 1, repeats=99)
        assert "cannot be trusted" in str(short) and short.doubts[0].name == "few_samples"
        with pytest.raises(ZeroDivisionError):
            tailmark.time_callable(lambda: 1 / 0, 1)
        gc.disable()
        with pytest.raises(tailmark.BenchError, match="garbage collector"):
            tailmark.time_callable(int, 1)
        print(tailmark.time_callable(int, 1, allow_instrumented=True).to_json("int"))
        """)
    assert json.loads(tailmark("convert", "-", input=printed).stdout)["results"][0]["conditions"]["overridden"]


def test_pip_installs_it_into_a_bare_environment(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    program = tmp_path / "env/bin/python"
    subprocess.run([sys.executable, "-m", "pip", "--python", program, "install", "-q", "--no-index", "--no-cache-dir",
                    ROOT / "runner/python"], check=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert "200 samples" in python("import tailmark; print(tailmark.time_callable(int, 1))", program, {"PATH": ""})


def test_work_that_was_never_done_or_checked_has_no_timing(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py", """
        async def later(*output):
            assert False
        def fixture():
            yield
        for name, work in {
            "validator returned a coroutine": Work(int, later),
            "validator returned a generator": Work(list, lambda output: (False for _ in range(2))),
            "validator returned [True, False]": Work(list, lambda output: [True, False]),
            "setup is a coroutine or generator": Work(list, print, setup=fixture),
            "wait is a coroutine or generator": Work(list, print, wait=later),
            "operation returned a map": Work(lambda: map(str, range(10**6)), print),
            "no NaN": Work(list, print, metadata={"loss": float("nan")}),
        }.items():
            suite.case(name)(lambda work=work: work)
        """)
    found = results(tailmark, "suite", suite, *FEW, status=2)
    assert len(found) == 7 and all(name in case["error"] and "samples" not in case for name, case in found.items())


def test_a_factory_gets_the_very_value_that_names_its_case(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py", """
        @suite.case(params={"level": [0, False, 2.0]})
        def given(level):
            return Work(list, print, metadata={"given": repr(level)})
        """)
    run = document(tailmark, "suite", suite, *FEW)
    assert [result["metadata"]["given"] for result in run["results"]] == ["0", "False", "2.0"]


def test_a_file_with_no_suite_is_shown_one_that_works(tailmark, tmp_path):
    said = tailmark("suite", write(tmp_path / "model.py", "class Model: pass"), status=2).stderr
    shown = write(tmp_path / "bench.py", said.partition("such as:\n")[2])
    assert only_result(tailmark, "suite", shown, *FEW)["benchmark"] == "order"


def test_a_missing_module_names_the_interpreter(tailmark, tmp_path):
    suite = python_suite(tmp_path / "s.py", "import not_installed")
    said = tailmark("suite", suite, "--python", sys.executable, status=2).stderr
    assert "'not_installed'" in said and sys.executable in said and "PYTHONPATH" in said
