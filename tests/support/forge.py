"""What a StandIn answers in place of a forge: its API, and git over HTTP."""

import base64
import re
import subprocess
from urllib.parse import parse_qsl, urlsplit

from support.programs import clean_env


def git_over_http(repository, password):
    """Serves a repository at the path /app to those who give the password."""
    def answer(request):
        given = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if given.partition(":")[2] != password:
            return 401, b"", {"WWW-Authenticate": 'Basic realm="git"'}
        url = urlsplit(request.path)
        env = clean_env(
            repository.path, GIT_PROJECT_ROOT=repository.path, GIT_HTTP_EXPORT_ALL=1, REQUEST_METHOD=request.method,
            PATH_INFO=url.path.removeprefix("/app"), QUERY_STRING=url.query,
            CONTENT_TYPE=request.headers.get("Content-Type", ""), GIT_PROTOCOL=request.headers.get("Git-Protocol", ""),
            HTTP_CONTENT_ENCODING=request.headers.get("Content-Encoding", ""))
        head, _, body = subprocess.check_output(["git", "http-backend"], input=request.body, env=env).partition(
            b"\r\n\r\n")
        return 200, body, dict(line.split(": ", 1) for line in head.decode().splitlines())
    return answer


class Forge:
    """The comment routes of GitHub or GitLab, with their paging and size limits, and GitHub's list of pull requests."""

    def __init__(self, github):
        self.github = github
        self.list = "/repos/us/app/issues/7/comments" if github else "/projects/42/merge_requests/7/notes"
        self.item = "/repos/us/app/issues/comments/" if github else self.list + "/"
        self.comments, self.pulls = [], []

    def env(self, url):
        if self.github:
            return {"GITHUB_ACTIONS": "true", "GITHUB_API_URL": url, "GITHUB_REPOSITORY": "us/app",
                    "GITHUB_REF": "refs/pull/7/merge", "GITHUB_TOKEN": "forge-token"}
        return {"GITLAB_CI": "true", "CI_API_V4_URL": url, "CI_PROJECT_ID": "43", "CI_MERGE_REQUEST_PROJECT_ID": "42",
                "CI_MERGE_REQUEST_IID": "7", "GITLAB_TOKEN": "forge-token"}

    def add(self, body, own):
        author = {"user": {"type": "Bot" if own else "User"}} if self.github else {"author": {"username": str(own)}}
        self.comments.append({"id": 3_000_000_000 + len(self.comments), "body": body} | author)
        return self.comments[-1]

    def listed(self, path, query):
        if path == "/repos/us/app/pulls":
            return [pull for pull in self.pulls if pull["head"]["label"] == query["head"]]
        if found := re.fullmatch(r"/repos/us/app/commits/(\w+)/pulls", path):
            return [pull for pull in self.pulls if pull.get("merge_commit_sha") == found[1]]
        return self.comments if path == self.list else None

    def __call__(self, request):
        url = urlsplit(request.path)
        if request.headers.get("Authorization") != "Bearer forge-token":
            return 401, {"message": "Bad credentials"}
        if url.path == "/user":
            return (403, {"message": "Not for integrations"}) if self.github else (200, {"username": "True"})
        if request.method == "GET":
            query = dict(parse_qsl(url.query))
            size = min(int(query.get("per_page", 20)), 100)
            items = self.listed(url.path, query)
            return (404, {}) if items is None else (200, items[(int(query.get("page", 1)) - 1) * size:][:size])
        if len(request.json["body"]) > (65536 if self.github else 1_000_000):
            return 422, {"message": "Validation Failed"}
        if (request.method, url.path) == ("POST", self.list):
            return 201, self.add(request.json["body"], own=True)
        for comment in self.comments:
            if (request.method, url.path) == ("PATCH" if self.github else "PUT", f"{self.item}{comment['id']}"):
                comment["body"] = request.json["body"]
                return 200, comment
        return 404, {"message": "Not Found"}
