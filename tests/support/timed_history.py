"""Repositories whose commits take a known time, for the commands that work with git history."""

import hashlib

from support.repository import Repository

BUILD = "test ! -e broken && cp source.sh built.sh"
SLEEP = ("--", "sh", "built.sh")
# Figures that are read from the commit, so that nothing depends on this machine's speed.
HARNESS = ("--harness", "cat figures.txt", "--name", "work", "--unit", "ms")


def files(cost, broken=False):
    """A commit whose command sleeps for `cost` ms, and whose harness reports that much."""
    return {"source.sh": f"sleep {cost / 1000}\n" if cost > 1 else ":\n", "figures.txt": f"{cost}\n" * 5,
            ".gitignore": "built.sh\n"} | ({"broken": ""} if broken else {})


def create(path, trees):
    """One commit on main for each dict of files. Gives the repository and its commits, oldest first."""
    repository = Repository.create(path, commits=0)
    script = ""
    for number, tree in enumerate(trees):
        script += f"commit refs/heads/main\ncommitter t <t@example.invalid> {1700000000 - 60 * number} +0000\n"
        script += f"data <<END\nchange {number}\nEND\ndeleteall\n"
        for name, text in tree.items():
            script += f"M 644 inline {name}\ndata {len(text.encode())}\n{text}\n"
    repository.git("fast-import", "--quiet", input=script)
    repository.git("reset", "-q", "--hard")
    return repository, repository.line()[::-1]


def fingerprint(path):
    """Every file and folder of a checkout and its .git, with its time of change."""
    return {item: (item.lstat().st_mtime_ns, item.is_file() and hashlib.sha1(item.read_bytes()).digest())
            for item in [path, *path.rglob("*")]}
