"""Runs each case of the C unit tests, so that they are counted with the rest."""

import subprocess

import pytest

from support.programs import BUILD, ROOT, clean_env

pytestmark = pytest.mark.sqlite_only


def cases():
    for source in sorted((ROOT / "tests" / "unit").glob("test_*.c")):
        program = BUILD / "unit" / source.stem
        listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True).stdout
        for line in listing.splitlines():
            if line.startswith("/"):
                yield pytest.param(program, line, id=line)


@pytest.mark.parametrize("program, case", list(cases()))
def test_unit(program, case, tmp_path):
    done = subprocess.run([program, "-p", case], capture_output=True, text=True, cwd=ROOT, env=clean_env(tmp_path))
    assert done.returncode == 0, done.stdout + done.stderr
