"""Replays the fuzzers' seeds and every input that once failed."""

import re
import subprocess

import pytest

from support.programs import BUILD, ROOT, clean_env

FUZZ = ROOT / "tests" / "fuzz"


@pytest.mark.parametrize("target", re.findall(r'\{"(\w+)", fuzz_', (FUZZ / "targets.c").read_text()))
def test_kept_inputs(target, tmp_path):
    inputs = sorted((FUZZ / "inputs" / target).iterdir())
    done = subprocess.run([BUILD / "fuzz-replay", *inputs], capture_output=True, text=True, errors="replace",
                          env=clean_env(tmp_path, FUZZ_TARGET=target), timeout=120)
    assert inputs and done.returncode == 0, (done.stdout + done.stderr)[-6000:]
