"""tailmark suite, on commands and C functions."""

import json

import pytest

from support.programs import BUILD
from support.workloads import (EXAMPLES, FEW, MIB, SOURCES, compile_c, document, lines_in, only_result, results, write)

INI = """\
    [suite]
    version = 4
    sets = standard = not slow; exhaustive =

    [greet]
    params = who = you, me; times = 1, 2
    tags = quick, text
    command = echo "hello {who}" {times}
    validate = grep -qx 'hello {who} {times}'

    [nap]
    tags = slow
    rounds = 2
    warmup = 0
    command = sleep 0.001
    """
GREETINGS = [f"greet [times={times}, who={who}]" for who in ("you", "me") for times in (1, 2)]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return compile_c(SOURCES / "cases.c", tmp_path_factory.mktemp("cases") / "cases", "-fopenmp")


def listed(tailmark, *arguments):
    return [line.split("\t")[0] for line in tailmark("suite", "--list", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("flags, expected", [
    ([], GREETINGS + ["nap"]), (["--set", "standard"], GREETINGS), (["--set", "exhaustive"], GREETINGS + ["nap"]),
    (["--case", "n*"], ["nap"]), (["--case", GREETINGS[1]], GREETINGS[1:2]),
    (["--tags", "slow or text and not (who=you or times=2)"], [GREETINGS[2], "nap"]),
])
def test_selection(tailmark, tmp_path, flags, expected):
    assert listed(tailmark, write(tmp_path / "s.ini", INI), *flags) == expected


@pytest.mark.parametrize("flags, word", [
    (["--tags", "slow and"], "not a tag expression"), (["--tags", "(slow"], "not a tag expression"),
    (["--set", "x"], "standard, exhaustive"), (["--case", "x"], "no case matches"), (["--tags", "x"], "no case is"),
])
def test_a_bad_selection_is_refused(tailmark, tmp_path, flags, word):
    assert word in tailmark("suite", write(tmp_path / "s.ini", INI), *flags, status=2).stderr


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_files_as_people_save_them(tailmark, tmp_path, encoding, newline):
    text = "; a comment\n" + INI.replace("tags = slow", 'Tags = "slow"  # minutes').replace("[nap]", "[nap] ; zzz")
    (tmp_path / "s.ini").write_bytes(text.replace("\n", newline).encode(encoding))
    assert listed(tailmark, "s.ini", "--tags", "slow") == ["nap"]


@pytest.mark.parametrize("text, words", [
    ("[a]\ncommand = true\n[a]\ncommand = false", "line 3: two sections"),
    ("[a]\ncommand = true\ncommand = false", "line 3: 'command' is given twice"),
    ("[a]\ncomand = true", "comand"), ("[a]\nframes = 2", "no command"), ("[a]\ncommand = a | b", "sh -c"),
    ("[a]\ncommand = true\nrounds = 0", "rounds"), ("[a]\ncommand = true\nparams = n = 1, 1", "twice"),
    ("[a]\ncommand = true\nparams = n = 1, m = 2", "';'"), ("command = true", "line 1"), ("", "no cases"),
])
def test_a_bad_file_names_the_cause(tailmark, tmp_path, text, words):
    assert words in tailmark("suite", write(tmp_path / "s.ini", text), status=2).stderr


def test_a_run_records_the_suite_and_respects_fixed_rounds(tailmark, tmp_path):
    run = document(tailmark, "suite", write(tmp_path / "s.ini", INI), *FEW)
    assert (run["suite"], run["suite_version"]) == ("s", "4")
    assert run["results"][0]["params"] == {"times": 1, "who": "you"}
    nap = run["results"][-1]
    assert (len(nap["samples"]), nap["warmup"], nap["conditions"]["preliminary"]) == (2, 0, True)
    assert "preliminary" not in run["results"][0]["conditions"]
    edited = document(tailmark, "suite", write(tmp_path / "s.ini", INI + "frames = 2"), "--case", "nap")
    assert edited["suite_hash"] != run["suite_hash"]


def test_steps_run_in_order_beside_the_file(tailmark, tmp_path):
    suite = write(tmp_path / "sub" / "s.ini", """\
        [steps]
        prepare = echo {scratch} > scratch; echo prepare >> log
        setup = echo setup >> log
        command = sh -c 'echo call $OMP_NUM_THREADS $ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS >> log'
        validate = echo validate >> log
        cleanup = echo cleanup >> log
        [unselected]
        prepare = echo never >> log
        command = true
        """)
    for flags, calls, further in [(["--validate"], 1, 0), (["--memory", "--repeats", 1], 1, 0),
                                  ((*FEW, "--validate-calls", 3), 4, 2)]:
        tailmark("suite", suite, "--case", "steps", *flags, env={"OMP_NUM_THREADS": "8"})
        assert lines_in(tmp_path / "sub/log") == ["prepare", *["setup", "call 1 1"] * calls, "validate",
                                                  *["setup", "call 1 1", "validate"] * further, "cleanup"]
        (tmp_path / "sub/log").unlink()
    assert not (tmp_path / lines_in(tmp_path / "sub/scratch")[0]).exists()


def test_failed_cases_are_posted_and_the_others_go_on(tailmark, cases, server):
    found = results(tailmark, "suite", cases, "--tags", "bad or threads=1", *FEW, status=2,
                    env=server.cli_env("p"))
    for name, reason in [("wrong", "validation failed: the sum is 3"), ("crash", "signal 6"), ("hang", "timed out")]:
        assert reason in found[name]["error"] and "samples" not in found[name]
    assert len(found["parallel"]["samples"]) == 3
    assert len(server.get("/api/v1/projects/p/series")["series"]) == 4


def test_setup_is_outside_the_clock_and_waiting_inside(tailmark, cases):
    run = document(tailmark, "suite", cases, "--case", "counted", "--case", "waiting", "--repeats", 10,
                   "--validate-calls", 1)
    counted, waiting = run["results"]
    assert min(counted["samples"]) < 30e6 and min(waiting["samples"]) >= 2e6
    assert (counted["version"], counted["frames"], counted["metadata"]["seed"]) == ("2", 15, 7)
    assert run["suite_hash"] and run["environment"]["libraries"]["libgomp"]["version"]


def test_openmp_threads_are_set_and_observed(tailmark, cases):
    serial, parallel, disobedient = document(tailmark, "suite", cases, "--case", "parallel", "--case", "dis*", *FEW,
                                             env={"OMP_NUM_THREADS": "8"})["results"]
    seen = [(r["conditions"]["threads_requested"], r["conditions"]["threads_observed"])
            for r in (serial, parallel, disobedient)]
    assert seen == [(1, 1), (2, 2), (1, 2)]
    assert "extra_threads" in tailmark("suite", cases, "--case", "disobedient", *FEW).stdout
    assert only_result(tailmark, "suite", cases, "--case", "waiting", "--threads", 2, *FEW)["params"] == {"threads": 2}


def test_a_thread_hook_is_set_and_restored(tailmark, cases):
    assert tailmark("suite", cases, "--case", "hooked", "--show-output").stderr.split() == ["threads=1", "threads=8"]


def test_memory_counts_neither_factory_nor_validator(tailmark, cases):
    found = document(tailmark, "suite", cases, "--case", "hungry", "--memory", "--repeats", 2)["results"]
    assert [result["metric"] for result in found] == ["peak_rss", "rss_rise"] * 2
    for peak, rise in (found[:2], found[2:]):
        mib = peak["params"]["mib"]
        assert all(abs(sample - mib * MIB) < MIB for sample in rise["samples"])
        assert max(peak["samples"]) < (mib + 4) * MIB and peak["metadata"]["factory_mib"] == "48"


@pytest.mark.once
@pytest.mark.parametrize("launcher, cause", [("valgrind -q --tool=none", "valgrind"), ("strace -o /dev/null", "tracer"),
                                             ("gdb -nx -batch -ex run --args", "debugger")])
def test_a_launcher_that_distorts_is_refused(tailmark, cases, launcher, cause):
    said = tailmark("suite", cases, "--case", "hooked", "--launcher", launcher, status=2).stderr
    assert "refusing" in said and cause in said


@pytest.mark.once
def test_a_launcher_is_recorded_and_a_profiler_refused(tailmark, cases, tmp_path):
    perf = write(tmp_path / "perf", '#!/bin/sh\nshift\n"$@"\nexit\n')  # stays the parent, as perf does
    script = write(tmp_path / "launch", f'#!/bin/sh\nexec {perf} record "$@"\n')
    perf.chmod(0o755), script.chmod(0o755)
    commands = write(tmp_path / "commands.ini", "[hooked]\ncommand = true\n")
    for suite, launcher in ((cases, f"{perf} record"), (cases, script), (commands, f"env {perf} record")):
        arguments = ("suite", suite, "--case", "hooked", *FEW, "--launcher", launcher)
        assert "under a profiler (perf)" in tailmark(*arguments, status=2).stderr
    run = document(tailmark, "suite", commands, *FEW, "--launcher", f"{perf} record", "--allow-instrumented")
    assert run["results"][0]["conditions"]["overridden"] and run["environment"]["launcher"] == f"{perf} record"
    run = document(tailmark, "suite", commands, *FEW, "--launcher", f"{perf} stat")
    assert not run["results"][0]["conditions"].get("overridden") and run["environment"]["launcher"] == f"{perf} stat"


@pytest.mark.once
def test_a_coverage_build_validates_but_is_not_timed(tailmark, tmp_path):
    suite = compile_c(SOURCES / "cases.c", tmp_path / "covered", "-fopenmp", "--coverage")
    assert "1 passed, 1 failed" in tailmark("suite", suite, "--validate", "--case", "w*", status=2).stdout
    assert list(tmp_path.glob("*.gcda"))
    assert "under coverage" in tailmark("suite", suite, status=2).stderr
    assert only_result(tailmark, "suite", suite, "--case", "hooked", "--allow-instrumented")["conditions"]["overridden"]


def test_a_program_that_is_no_suite(tailmark):
    assert "cannot list its cases" in tailmark("suite", "/bin/true", status=2).stderr


@pytest.mark.once
@pytest.mark.parametrize("suite", [
    EXAMPLES / "text_tools.ini", BUILD / "examples/compression", EXAMPLES / "filters.py",
])
def test_the_examples_validate(tailmark, suite):
    assert " 0 failed" in tailmark("suite", suite, "--validate", "--set", "standard").stdout
    assert json.loads(tailmark("suite", suite, "--list", "--json", "--tags", "slow").stdout)["tags"] == ["slow"]


def test_a_parameter_stays_text_in_every_script(tailmark, tmp_path):
    values = ["a  b", "it's", '"', "$(touch ran)", "*", "{times}", "back\\"]
    suite = write(tmp_path / "s.ini", f"""\
        [echo]
        params = text = {", ".join(values)}; times = 2
        command = printf '%s\\n' {{text}}
        validate = cat >> seen; printf '%s\\n' {{text}} '{{text}}' "{{text}}" $(({{times}} + 1)) >> seen
        """)
    tailmark("suite", suite, "--validate")
    assert lines_in(tmp_path / "seen") == [line for value in values for line in [value] * 4 + ["3"]]
    assert not (tmp_path / "ran").exists()


def test_parameters_that_no_server_would_take_are_refused_before_measuring(tailmark, tmp_path):
    suite = write(tmp_path / "s.ini", f"[a]\ncommand = touch ran\nparams = text = short, {'x' * 5000}")
    assert "params: are longer than the limit" in tailmark("suite", suite, status=2).stderr
    assert not (tmp_path / "ran").exists()


def test_pasted_spaces_make_no_new_series(tailmark, tmp_path):
    def listed(space):
        text = "[_a_]\ncommand = true\nversion =_2\nparams =_n_=_1,_2_;_kind = x_\n"
        return tailmark("suite", write(tmp_path / "s.ini", text.replace("_", space)), "--list", "--json").stdout

    assert listed("\u00a0") == listed("\u200b") == listed(" ")
