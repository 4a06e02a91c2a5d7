"""Fixtures for the real binaries."""

import itertools

import pytest

from support.programs import Cli
from support.server import Server


@pytest.fixture
def tailmark(tmp_path):
    return Cli(tmp_path)


@pytest.fixture
def new_database(tmp_path):
    """Gives the --db of a fresh, empty database on each call."""
    numbers = itertools.count()
    return lambda: str(tmp_path / f"tailmark{next(numbers)}.db")


@pytest.fixture
def start_server(tmp_path, new_database):
    """Starts servers, and checks afterwards that each one ends cleanly."""
    servers = []

    def start(*flags, db=None, **options):
        servers.append(Server(tmp_path, db or new_database(), *flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(start_server):
    return start_server()
