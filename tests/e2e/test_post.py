"""Posting from the CLI: keys, retries, saved runs, certificates and tokens; and reading a history back."""

import csv
import io
import json
import shlex
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from support.repository import Repository
from support.server import ADMIN
from support.standin import StandIn

STORED = (201, {"id": 1, "url": "/projects/demo/results/1"})


def document(milliseconds=1.0, name="decode", **result):
    return json.dumps({"results": [{"benchmark": name, "samples_ms": [milliseconds] * 50} | result]})


def test_a_file_is_one_run_for_each_job(tailmark, server, tmp_path):
    (tmp_path / "run.json").write_text(document())
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + ADMIN.encode() + b"\r\n")
    env = server.cli_env(token="") | {"TAILMARK_TOKEN_FILE": "token", "GITLAB_CI": "true"}
    links = [tailmark("post", "run.json", env=env | {"CI_JOB_ID": job}).stdout.strip() for job in "112"]
    assert links[0] == links[1] != links[2] and links[0].startswith(f"{server.url}/projects/demo/results/")
    assert len(server.history("decode")) == 2


def medians(server):
    return [point["p50"] / 1e6 for point in server.history("decode")]


@pytest.mark.parametrize("way", ["pipe", "rewritten", "files", "folder", "lines"])
def test_equal_results_measured_again_are_a_new_run(tailmark, server, tmp_path, way):
    def post(*paths, **options):
        return tailmark("post", *paths, env=server.cli_env(), **options).stderr

    texts = [document(milliseconds) for milliseconds in (100, 200, 100)]
    folder = tmp_path / "results"
    folder.mkdir()
    for i, text in enumerate(texts):
        path = folder / (f"{i}.json" if way in ("files", "folder") else "run.json")
        path.write_text("\n".join(texts) if way == "lines" else text)
        if way in ("pipe", "rewritten"):
            assert "already" not in post("-" if way == "pipe" else path, input=text)
        elif way == "folder":
            assert post(folder).count("already stored") == i
    if way in ("files", "lines"):
        assert "already" not in post(*sorted(folder.iterdir()))
    if way != "pipe":
        assert "already stored" in post(path.rename(tmp_path / "moved.json"))
    assert medians(server) == [100, 200, 100]


def test_a_history_that_has_grown_adds_only_what_is_new(tailmark, server):
    runs = [json.loads(document(i)) | {"git": {"commit": str(i) * 40}} for i in (1, 2, 3)]
    for count in (2, 3):
        tailmark("post", "-", input=json.dumps(runs[:count]),
                 env=server.cli_env() | {"GITLAB_CI": "true", "CI_JOB_ID": str(count)})
    assert medians(server) == [1, 2, 3]


def test_a_saved_run_is_one_run_from_any_job(tailmark, server, tmp_path):
    flags = ("--testbed", "big", "--meta", "cc=gcc")
    tailmark("check", "--post", "--output", "run.json", *flags, "-", input=document(), env=server.cli_env())
    for job in "12":
        env = server.cli_env() | {"GITLAB_CI": "true", "CI_JOB_ID": job}
        assert "already stored" in tailmark("post", *flags, "-", input=(tmp_path / "run.json").read_text(),
                                            env=env).stderr
        tailmark("post", "--meta", "cc=clang", "-", input=(tmp_path / "run.json").read_text(), env=env)
    assert medians(server) == [1, 1]


def test_a_saved_run_keeps_its_labels_and_no_token(tailmark, server, tmp_path):
    repository = Repository.create(tmp_path / "app")
    server.stop()
    failure = tailmark("post", "--retry-for", "0.1", "-", input=document(), env=server.cli_env(), cwd=repository.path,
                       status=2).stderr
    command = shlex.split(failure.splitlines()[-1])
    assert command[:2] == ["tailmark", "post"] and ADMIN not in failure + Path(command[-1]).read_text()

    server.start()
    (repository.path / "file").write_text("edited since")
    later = {"TAILMARK_TOKEN": ADMIN, "GITLAB_CI": "true", "CI_COMMIT_REF_NAME": "other"}
    for _ in range(2):
        tailmark(*command[1:], env=later, cwd=repository.path)
    assert [point["commit"] for point in server.history("decode")] == repository.line()


def test_a_saved_run_keeps_the_time_of_its_first_attempt_and_stays_one_run(tailmark, server):
    def save(name):
        with StandIn(lambda request: (500, {})) as broken:
            failure = tailmark("post", "--server", broken.url, "-", input=document(name=name), status=2).stderr
        return shlex.split(failure.splitlines()[-1])[-1], broken.requests[0].json

    path, _ = save("late")
    failed = datetime.now(timezone.utc)
    tailmark("post", path, env=server.cli_env())
    tailmark("post", "-", input=Path(path).read_text(), env=server.cli_env())
    [point] = server.history("late")
    assert failed - timedelta(minutes=1) < datetime.fromisoformat(point["time"].replace("Z", "+00:00")) <= failed

    path, sent = save("stored, with no reply")
    server.post_run(sent)
    tailmark("post", path, env=server.cli_env())
    assert len(server.history("stored, with no reply")) == 1


def test_post_rides_through_a_restart(tailmark, server):
    server.stop()
    with ThreadPoolExecutor() as pool:
        posting = pool.submit(tailmark, "post", "--retry-for", "60", "-", input=document(), env=server.cli_env())
        time.sleep(0.2)
        server.start()
        posting.result()
    assert len(server.history("decode")) == 1


@pytest.mark.plain_build
def test_a_measured_run_is_posted_once_unless_edited(tailmark, server, tmp_path):
    tailmark("run", "--name", "true", "--repeats", "5", "--output", "run.json", "--", "true", env=server.cli_env())
    tailmark("post", "run.json", env=server.cli_env())
    assert len(server.history("true")) == 1
    edited = json.loads((tmp_path / "run.json").read_text()) | {"metadata": {"edited": True}}
    tailmark("post", "-", input=json.dumps(edited), env=server.cli_env())
    assert len(server.history("true")) == 2


def test_a_dirty_run_is_compared_with_the_last_local_one(tailmark, server, tmp_path):
    repository = Repository.create(tmp_path / "app")
    (repository.path / "file").write_text("edited")
    notes = [tailmark("post", "-", input=document(ms), env=server.cli_env(), cwd=repository.path).stderr
             for ms in (1, 1.5)]
    assert "dirty" in notes[0] and "last local run" not in notes[0] and "+50.0% from the last local run" in notes[1]
    assert server.history("decode") == [] and len(server.history("decode", branch="~local")) == 2


def test_retries_wait_as_told_and_send_the_same_bytes(tailmark):
    script, times = [None, (502, {}), (503, {}, {"Retry-After": 1}), STORED], []
    with StandIn(lambda request: times.append(time.monotonic()) or script.pop(0)) as stand_in:
        done = tailmark("post", "--server", stand_in.url + "/sub/path/", "--project", "demo", "--retry-for", "0", "-",
                        input=document(), env={"http_proxy": stand_in.url})
    assert len({request.body for request in stand_in.requests}) == 1 and stand_in.requests[0].json["key"]
    assert times[3] - times[2] >= 1 and stand_in.requests[3].path == "/sub/path/api/v1/projects/demo/runs"
    assert done.stdout == f"{stand_in.url}/sub/path/projects/demo/results/1\n"


@pytest.mark.parametrize("reply, cause", [
    ((503, {"detail": "the database is away"}, {"Retry-After": 3600}), "the database is away"),
    ((401, {"detail": "bad token \x1b[2J"}), "bad token"),
    ((200, {"welcome": True}), "address"),
])
def test_what_waiting_cannot_cure_fails_at_once_and_is_saved(tailmark, reply, cause):
    with StandIn(lambda request: reply) as stand_in:
        failure = tailmark("post", "--server", stand_in.url, "-", input=document(), status=2).stderr
    assert len(stand_in.requests) == 1 and cause in failure and "tailmark post" in failure and "\x1b" not in failure


def test_the_token_follows_no_redirect(tailmark):
    with StandIn(lambda request: STORED) as other, StandIn(lambda request: (307, {}, {"Location": other.url})) as first:
        done = tailmark("post", "--server", first.url, "-", input=document(), env={"TAILMARK_TOKEN": ADMIN}, status=2)
    assert other.requests == [] and other.url in done.stderr


def test_certificates_are_verified(tailmark, tmp_path):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "ca.pem"],
                   cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with StandIn(lambda request: STORED, tls) as stand_in:
        misnamed = stand_in.url.replace("127.0.0.1", "localhost")
        for flags in (["--server", stand_in.url], ["--server", misnamed, "--ca-file", "ca.pem"]):
            assert "not trusted" in tailmark("post", *flags, "-", input=document(), status=2).stderr
        assert stand_in.requests == []
        tailmark("post", "--server", stand_in.url, "--ca-file", "ca.pem", "-", input=document())


@pytest.mark.parametrize("flags, cause", [
    ([], "TAILMARK_SERVER"), (["--server", "ftp://127.0.0.1"], "https://HOST"), (["--meta", "x"], "KEY=VALUE"),
    (["--server", "http://me:hunter2@127.0.0.1"], "TAILMARK_TOKEN"),
    (["--server", "127.0.0.1", "--project", "../x"], "project"),
])
def test_bad_settings_name_their_cause(tailmark, flags, cause):
    failure = tailmark("post", *flags, "absent.json", status=2).stderr
    assert cause in failure and "hunter2" not in failure


def test_history_in_every_format(tailmark, server):
    name = "=1+1 & c++\x1b[2J"
    for size, ms in (("small", 1), ("small", 2), ("large", 30)):
        server.post_run(json.loads(document(ms, name, params={"size": size})))

    def history(*arguments, **options):
        return tailmark("history", *arguments, env=server.cli_env(), **options)

    table = history(name)
    assert "2.00 ms" in table.stdout and "30.0 ms" in table.stdout and "\x1b" not in table.stdout
    assert "2 series match" in table.stderr
    small = json.loads(history(name, "--param", "size=small", "--json", "-p", "p99.9").stdout)
    assert [point["percentile"]["value"] for point in small["points"]] == [1e6, 2e6]
    rows = list(csv.DictReader(io.StringIO(history(name, "--csv", "--limit", "1").stdout)))
    assert sorted(float(row["p50"]) for row in rows) == [2e6, 30e6] and rows[0]["benchmark"] == "'" + name
    assert "=1+1 & c++" in history("c++", status=2).stderr and "size=large" in history().stdout


def test_history_leads_to_the_run_just_made(tailmark, server, tmp_path):
    repository = Repository.create(tmp_path / "app")

    def cli(*arguments, **options):
        return tailmark(*arguments, env=server.cli_env(), cwd=repository.path, **options)

    cli("post", "-", input=document(1))
    assert cli("history", "decode").stderr == ""
    repository.git("checkout", "-b", "feature")
    cli("post", "-", input=document(2))
    cli("post", "-", input=document(3, "new"))
    server.post_run(json.loads(document(9)) | {"git": {"branch": "theirs"}})
    done = cli("history", "decode")
    assert "1.00 ms" in done.stdout and "2.00 ms" not in done.stdout and "add --branch 'feature'" in done.stderr
    assert "3.00 ms" in cli("history", "new").stdout
    done = cli("history", "new", "--json")
    assert json.loads(done.stdout)["points"] == [] and "add --branch 'feature'" in done.stderr

    (repository.path / "file").write_text("edited")
    cli("post", "-", input=document(4))
    assert "add --branch '~local'" in cli("history", "decode").stderr
    assert "4.00 ms" in cli("history", "decode", "--branch", "~local").stdout


@pytest.mark.once
def test_a_run_too_large_for_one_request_is_posted_in_parts(tailmark):
    samples = "[" + "7," * 4_000_000 + "7]"
    results = ",".join(f'{{"benchmark": "{name}", "unit": "ns", "samples": {samples}}}' for name in "abcd")
    with StandIn(lambda request: STORED) as stand_in:
        tailmark("post", "--server", stand_in.url, "-", input=f'{{"key": "k", "results": [{results}]}}')
    parts = [json.loads(request.body.replace(samples.encode(), b'"whole"')) for request in stand_in.requests]
    assert {part["key"]: [(result["benchmark"], result["samples"]) for result in part["results"]]
            for part in parts} == {"k": [(name, "whole") for name in "abc"], "k+3": [("d", "whole")]}


def test_a_refused_token_says_what_to_set(tailmark, server):
    token = tailmark("token", "create", "ci", env=server.cli_env()).stdout.strip()
    elsewhere = server.cli_env(project="checkout", token=token)
    for env, advice in ((elsewhere, "--project or TAILMARK_PROJECT"), (server.cli_env(token=""), "TAILMARK_TOKEN_FILE"),
                        (server.cli_env(token="tmk_wrong"), "wrong, revoked or expired")):
        said = tailmark("history", env=env, status=2).stderr
        assert advice in said and "Authorization" not in said
    assert tailmark("admin", "projects", env=elsewhere).stdout.split() == ["demo"]
