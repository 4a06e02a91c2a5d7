"""The CI jobs against actionlint and a real Gitea on loopback. `make test-forges` installs both, and runs this.

The test takes the place of Gitea's runner: it asks Gitea for each job, and gets that job's own token and event.
"""

import base64
import json
import subprocess
import time
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import yaml

from support import manual
from support.access import make_token
from support.jobs import Machine, copy_to_history, project_files, run_actions
from support.postgres import free_port
from support.programs import PLAIN_BUILD, clean_env
from support.timed_history import create
from support.workloads import wait_until, write

PROGRAMS = PLAIN_BUILD / "forges/bin"
PASSWORD = "password-for-tests"
SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


def test_actionlint_passes_the_workflows(server, tmp_path):
    texts = [text for text in manual.blocks("docs/ci.md", "yaml") if "\njobs:" in text]
    jobs = server.get("/api/v1/ci-jobs", project="1.10", branch="c++")["jobs"]
    texts += [job["text"] for job in jobs if job["name"] in ("github", "gitea")]
    assert len(texts) == 4
    for text in texts:
        done = subprocess.run([PROGRAMS / "actionlint", "-"], input=text, text=True, capture_output=True, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr


class Gitea:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [PROGRAMS / "gitea", "--work-path", folder, "--config",
                        write(folder / "app.ini", SETTINGS.format(port=self.port))]
        self.admin("migrate")
        for name in ("us", "somebody"):
            self.admin("admin", "user", "create", f"--username={name}", f"--password={PASSWORD}",
                       f"--email={name}@example.invalid", "--must-change-password=false")

    def admin(self, *arguments):
        return subprocess.check_output([*self.command, *arguments], env=clean_env(self.folder, USER="git"), text=True)

    def send(self, method, path, body, headers):
        request = Request(self.url + path, body and json.dumps(body).encode(),
                          {"Content-Type": "application/json"} | headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
            return json.loads(reply.read() or "null")

    def api(self, method, path, body=None, user="us"):
        basic = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        return self.send(method, f"/api/v1/{path}", body, {"Authorization": f"Basic {basic}"})

    def is_up(self):
        try:
            return self.api("GET", "version")
        except URLError:
            return False

    def register(self):
        token = self.api("POST", "repos/us/app/actions/runners/registration-token")["token"]
        self.runner = {}
        runner = self.as_runner("Register", {"name": "test", "token": token, "labels": ["ubuntu-latest"]})["runner"]
        self.runner = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def as_runner(self, call, body):
        return self.send("POST", f"/api/actions/runner.v1.RunnerService/{call}", body, self.runner)

    def next_task(self):
        for _ in range(300):
            if task := self.as_runner("FetchTask", {"tasksVersion": 0}).get("task"):
                return task
            time.sleep(0.2)
        raise AssertionError("Gitea started no job")


@pytest.fixture
def gitea(tmp_path):
    made = Gitea(tmp_path / "gitea")
    with subprocess.Popen([*made.command, "web"], env=clean_env(made.folder, USER="git"),
                          stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(made.is_up)
            yield made
        finally:
            process.terminate()


def run_task(gitea, machine, upstream, task):
    context = task["context"]
    names = ("api_url", "server_url", "repository", "sha", "ref", "head_ref", "base_ref", "run_id", "run_number")
    variables = {f"GITHUB_{name.upper()}": context[name] for name in names} | {
        "CI": "true", "GITHUB_ACTIONS": "true", "GITEA_ACTIONS": "true",
        "GITHUB_EVENT_PATH": write(machine.home / "event.json", json.dumps(context["event"]))}
    upstream.git("fetch", "-q", "origin", context["sha"])
    machine.check_out(upstream, context["sha"], f"{gitea.url}/us/app.git")
    [job] = yaml.safe_load(base64.b64decode(task["workflowPayload"]))["jobs"].values()
    values = {"secrets.TAILMARK_TOKEN": task["secrets"]["TAILMARK_TOKEN"], "github.token": context["token"]}
    done = run_actions(job, machine, variables, values)
    assert "shallow" not in done.stdout and "no comment" not in done.stdout, done.stdout
    return done


def test_a_pull_request_on_gitea_fails_is_accepted_and_lands(gitea, server, tmp_path):
    [job] = [job for job in server.get("/api/v1/ci-jobs", server=server.url)["jobs"] if job["name"] == "gitea"]
    trees = [project_files(seconds) | {job["path"]: job["text"]} for seconds in [0] * 6 + [0.3]]
    upstream, (*main, slow) = create(tmp_path / "upstream", trees)
    gitea.api("POST", "user/repos", {"name": "app", "private": True, "default_branch": "main"})
    token = make_token(server, "write", "app")["token"]
    gitea.api("PUT", "repos/us/app/actions/secrets/TAILMARK_TOKEN", {"data": token})
    gitea.api("PUT", "repos/us/app/collaborators/somebody", {"permission": "write"})
    gitea.register()
    upstream.git("remote", "add", "origin", f"http://us:{PASSWORD}@127.0.0.1:{gitea.port}/us/app.git")
    (tmp_path / "machine").mkdir()

    def next_job():
        return run_task(gitea, Machine(tmp_path / "machine"), upstream, gitea.next_task())

    def comments():
        return [(each["user"]["login"], each["body"]) for each in gitea.api("GET", "repos/us/app/issues/1/comments")]

    upstream.git("push", "-q", "origin", f"{main[-1]}:refs/heads/main")
    assert next_job().returncode == 0
    copy_to_history(server, main[:-1])

    upstream.git("push", "-q", "origin", f"{slow}:refs/heads/slow")
    gitea.api("POST", "repos/us/app/pulls", {"title": "Slower", "head": "slow", "base": "main"})
    for number in range(60):
        gitea.api("POST", "repos/us/app/issues/1/comments", {"body": f"Remark {number}"}, "somebody")
    assert next_job().returncode == 1
    author, body = comments()[-1]
    assert author == "gitea-actions" and "**regressed** | `work`" in body

    gitea.api("PATCH", f"repos/us/app/issues/comments/{gitea.api('GET', 'repos/us/app/issues/1/comments')[0]['id']}",
              {"body": body}, "somebody")
    gitea.api("PATCH", "repos/us/app/pulls/1", {"body": "It must be.\r\n\r\nTailmark-Accept: work"})
    upstream.git("commit", "-q", "--allow-empty", "-m", "Again")
    upstream.git("push", "-q", "origin", "HEAD:slow")
    assert next_job().returncode == 0
    assert len(comments()) == 61 and comments()[0] == ("somebody", body) and "Accepted." in comments()[-1][1]

    def merged():
        try:
            return not gitea.api("POST", "repos/us/app/pulls/1/merge", {"Do": "squash", "MergeTitleField": "No number"})
        except HTTPError as refusal:  # until it has tried the merge for itself
            assert refusal.code == 405
            return False

    wait_until(merged)
    done = next_job()
    assert done.returncode == 0 and "Pull request 1 accepts 'work'" in done.stdout, done.stdout
