"""Runs the jobs of docs/ci.md as their services would, from a first push to a pull request that fails."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import yaml

from support import manual
from support.access import make_token
from support.forge import Forge, git_over_http
from support.programs import clean_env
from support.standin import StandIn
from support.timed_history import create
from support.workloads import write

EXAMPLE_SERVER = "https://tailmark.example.com"
# As GitLab's runner sets it.
HELPER = '!f() { echo username=ci; echo "password=${CI_JOB_TOKEN:-$GITHUB_TOKEN}"; }; f'


def recipe(words):
    """The one YAML block of the page that holds these words."""
    [text] = [text for text in manual.blocks("docs/ci.md", "yaml") if words in text]
    return text


def project_files(seconds):
    return {"Makefile": "work: work.sh\n\tcp work.sh work\n", "work.sh": f"exec sleep {seconds}\n",
            "benchmarks.ini": "[work]\ncommand = sh work\nwarmup = 0\nrounds = 3\n",
            "tailmark.ini": "[tailmark]\nbuild = make\nsuite = benchmarks.ini\n"}


class Machine:
    """Where jobs run. `home` is the job's home folder as it sees it, and `outside` the same as this process does."""

    def __init__(self, folder):
        self.home = self.outside = folder

    def command(self, script):
        return ["sh", "-c", script]

    def run(self, script, variables):
        words = ["env", *(f"{name}={value}" for name, value in variables.items()), "bash", "-e", "-c", script]
        return subprocess.run(self.command(f"cd {shlex.quote(str(self.home))}/app && exec {shlex.join(words)}"),
                              env=clean_env(self.home), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=300)

    def check_out(self, upstream, commit, url):
        """Leaves a machine that has nothing but the checkout. In a clean root, the job's user does not own that."""
        subprocess.run(["rm", "-rf", self.outside / "app", self.outside / ".local"], check=True)
        clone = upstream.shallow_clone(self.outside / "app", commit)
        clone.git("remote", "set-url", "origin", url)
        clone.git("config", "credential.helper", HELPER)
        clone.path.chmod(0o777)


def run_actions(job, machine, variables, values):
    """Runs each `run` step, up to one that fails, and gives that one. `values` stand for the expressions."""
    path = machine.outside / "path"
    path.write_text("")
    path.chmod(0o666)
    variables = variables | {"GITHUB_PATH": machine.home / "path", "GITHUB_WORKSPACE": machine.home / "app"}
    for step in (step for step in job["steps"] if "run" in step):
        own = {name: re.sub(r"\$\{\{ (.*?) }}", lambda found: values[found[1]], value)
               for name, value in (job["env"] | step.get("env", {})).items()}
        search = ":".join([*path.read_text().splitlines(), "/usr/bin", "/bin"])
        done = machine.run(step["run"], variables | own | {"PATH": search})
        if done.returncode:
            break
    return done


class Pipeline:
    """The project `app`, whose main has six commits, and whose pull request 7 makes its one benchmark far slower."""

    def __init__(self, text, server, machine, folder):
        self.server, self.machine = server, machine
        self.is_github = "jobs:" in text
        self.text = text.replace(EXAMPLE_SERVER, server.url)
        self.token = make_token(server, "write", project="app")["token"]
        self.upstream, (*self.main, self.slow) = create(folder, [project_files(0)] * 6 + [project_files(0.3)])
        self.upstream.git("branch", "slow")
        self.upstream.git("reset", "-q", "--hard", self.main[-1])
        self.forge = Forge(self.is_github)

    def job(self, commit, token=None, text=None, event=None, downloads=None):
        """On the slow commit it is the pull request's job, and on any other a push's."""
        token = self.token if token is None else token
        document = yaml.safe_load(text or self.text)
        with StandIn(self.forge) as api, StandIn(git_over_http(self.upstream, "forge-token")) as git:
            self.machine.check_out(self.upstream, commit, f"{git.url}/app")
            for name, content in (downloads or {}).items():
                write(self.artifact(name), content)
            if not self.is_github:
                return self.gitlab(document["benchmarks"], commit, api.url, token)
            [job] = document["jobs"].values()
            return self.github(job, commit, api.url, token, event)

    def github(self, job, commit, api, token, event):
        pull = {"number": 7, "head": {"ref": "slow", "repo": {"full_name": "us/app"}}, "base": {"ref": "main"}}
        event = event or ({"pull_request": pull} if commit == self.slow else {})
        (self.machine.outside / "event.json").write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
        variables = {
            "CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_API_URL": api, "GITHUB_REPOSITORY": "us/app",
            "GITHUB_SHA": commit, "GITHUB_REF": "refs/pull/7/merge" if commit == self.slow else "refs/heads/main",
            "GITHUB_EVENT_PATH": self.machine.home / "event.json"}
        values = {"secrets.TAILMARK_TOKEN": token, "github.token": "forge-token"}
        return run_actions(job, self.machine, variables, values)

    def gitlab(self, job, commit, api, token):
        variables = {
            "CI": "true", "GITLAB_CI": "true", "CI_API_V4_URL": api, "CI_PROJECT_ID": "42", "CI_PROJECT_NAME": "app",
            "CI_PROJECT_DIR": self.machine.home / "app", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_SHA": commit,
            "CI_COMMIT_REF_NAME": "slow" if commit == self.slow else "main", "CI_JOB_TOKEN": "forge-token",
            "TAILMARK_TOKEN": token, "GITLAB_TOKEN": token and "forge-token", "PATH": "/usr/bin:/bin"}
        if commit == self.slow:
            variables |= {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
        return self.machine.run("\n".join(job["script"]), variables | job["variables"])

    def runs(self, **query):
        return self.server.get("/api/v1/projects/app/runs", **query)["runs"]

    def artifact(self, name):
        return Path(self.machine.outside, "app", name)

    def fill_main(self, pushes):
        """The newest commits are pushed. The others get copies of a run, which takes less time."""
        for commit in self.main[-pushes:]:
            done = self.job(commit)
            assert done.returncode == 0 and "shallow" not in done.stdout, done.stdout
        copy_to_history(self.server, self.main[:-pushes])

    def fail_the_pull_request(self):
        done = self.job(self.slow)
        assert done.returncode == 1 and "1 regressed" in done.stdout, done.stdout
        assert f"Baseline: main at {self.main[-1][:7]}" in done.stdout and "shallow" not in done.stdout, done.stdout
        [comment] = self.forge.comments
        assert "**regressed** | `work`" in comment["body"] and f"({self.server.url}/projects/app/" in comment["body"]
        assert self.runs(branch="slow") and len(self.runs(branch="main")) == len(self.main)
        assert self.is_github or "<failure" in self.artifact("benchmarks.xml").read_text()

    def fail_a_forks_pull_request(self):
        """On GitHub, with the manual's step for a job with no secret, and its workflow that follows that job."""
        self.forge.comments.clear()
        self.server.request("PATCH", "/api/v1/projects/app", {"public_read": True}, status=200)
        step = recipe("TAILMARK_TOKEN:+").replace("tailmark check", "tailmark check --output results.json")
        head = {"label": "them:main", "ref": "main", "sha": self.slow, "repo": {"full_name": "them/app"}}
        self.forge.pulls = [{"id": 1, "number": 7, "head": head, "base": {"ref": "main"}}]
        done = self.job(self.slow, "", self.text[:self.text.index("      - run: tailmark check")] + step,
                        {"pull_request": self.forge.pulls[0]})
        assert done.returncode == 1 and not self.forge.comments and not self.runs(branch="pull:7"), done.stdout

        cause = {"event": "pull_request", "head_branch": "main", "head_sha": self.slow, "head_repository": head["repo"]}
        done = self.job(self.main[-1], text=recipe("workflow_run").replace(EXAMPLE_SERVER, self.server.url),
                        event={"workflow_run": cause},
                        downloads={"from-fork/results.json": self.artifact("results.json").read_text()})
        assert done.returncode == 1 and self.runs(branch="pull:7"), done.stdout
        assert ["**regressed**" in comment["body"] for comment in self.forge.comments] == [True]


def copy_to_history(server, commits):
    """Posts the newest run of the project `app` again for each of main's first commits, given oldest first."""
    [newest] = server.get("/api/v1/projects/app/runs", limit=1)["runs"]
    run = server.get(f"/api/v1/projects/app/runs/{newest['id']}/document")
    for i, commit in enumerate(commits):
        git = {"commit": commit, "branch": "main", "ancestors": commits[:i][::-1]}
        server.post_run(run | {"key": None, "git": git}, project="app")
