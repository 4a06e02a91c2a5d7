"""Real git repositories for tests."""

import subprocess

from support.programs import clean_env


class Repository:
    def __init__(self, path):
        self.path = path

    @classmethod
    def create(cls, path, branch="main", commits=1):
        path.mkdir()
        repository = cls(path)
        repository.git("init", "-q", "--template=", "-b", branch)
        if commits:
            repository.add_commits(branch, commits)
            repository.git("reset", "-q", "--hard")
        return repository

    def git(self, *arguments, input=None):
        return subprocess.run(["git", *map(str, arguments)], cwd=self.path, env=clean_env(self.path), input=input,
                              check=True, capture_output=True, text=True).stdout.strip()

    def add_commits(self, branch, count, start=None, merge=None):
        """Commit times run backwards, so that only ancestry gives the right order."""
        script = ""
        for i in range(count):
            script += f"commit refs/heads/{branch}\ncommitter t <t@example.invalid> {1700000000 - 60 * i} +0000\n"
            script += f"data <<END\n{branch} {i}\nEND\n" + (f"from {start}\n" if start and i == 0 else "")
            script += (f"merge {merge}\n" if merge else "") + f"M 644 inline file\ndata <<END\n{branch} {i}\nEND\n"
        self.git("fast-import", "--quiet", "--force", input=script)
        return self.git("rev-parse", f"refs/heads/{branch}")

    def line(self, revision="HEAD"):
        """The commit and its first parents, newest first."""
        return self.git("rev-list", "--first-parent", revision).split()

    def shallow_clone(self, path, revision):
        """One commit deep and detached, as CI services check out."""
        clone = Repository.create(path, commits=0)
        clone.git("remote", "add", "origin", f"file://{self.path}")
        clone.git("fetch", "-q", "--depth=1", "origin", revision)
        clone.git("checkout", "-q", "--detach", "FETCH_HEAD")
        return clone
