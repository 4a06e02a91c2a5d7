"""Reports, byte for byte. Each folder of tests/fixtures/reports is a case:

command                  the arguments of `tailmark`, run in that folder
history.json             if there, runs that a server holds beforehand
expected.txt, .md, .xml  the report as text, Markdown and JUnit
expected.status          the exit status

With TAILMARK_TEST_REWRITE=1 the expected files are written anew; read their diff before you commit it.
"""

import json
import os
import shlex

import pytest

from support.programs import FIXTURES


@pytest.mark.sqlite_only
@pytest.mark.parametrize("case", sorted((FIXTURES / "reports").iterdir()), ids=lambda case: case.name)
def test_a_report_is_as_expected(case, tailmark, start_server, tmp_path):
    env = {"GIT_CEILING_DIRECTORIES": str(case.parent)}  # or the checkout around it would give the commit
    if (case / "history.json").exists():
        server = start_server()
        env |= server.cli_env()
        for run in json.loads((case / "history.json").read_bytes()):
            server.post_run(run)
    markdown, junit = tmp_path / "report.md", tmp_path / "report.xml"
    done = tailmark(*shlex.split((case / "command").read_text()), f"--report-file=markdown={markdown}",
                    f"--report-file=junit={junit}", status=None, env=env, cwd=case)
    assert done.stdout, done.stderr
    found = {"txt": done.stdout.encode(), "md": markdown.read_bytes(), "xml": junit.read_bytes(),
             "status": b"%d\n" % done.returncode}
    for suffix, content in found.items():
        expected = case / f"expected.{suffix}"
        if os.environ.get("TAILMARK_TEST_REWRITE"):
            expected.write_bytes(content)
        assert content.decode() == expected.read_bytes().decode(), expected
