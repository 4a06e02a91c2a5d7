"""Fixtures for the real binaries."""

import itertools
import os

import pytest

from support.postgres import Cluster
from support.programs import Cli
from support.provider import Provider
from support.server import Server

DATABASE = os.environ.get("TAILMARK_TEST_DATABASE", "sqlite")


def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, keeps the tests that use a database and are not marked as gaining nothing from it."""
    if DATABASE not in ("sqlite", "postgresql"):
        raise pytest.UsageError("TAILMARK_TEST_DATABASE must be sqlite or postgresql")
    if DATABASE == "postgresql":
        wanted = {item for item in items if "new_database" in item.fixturenames
                  and not any(mark.name in ("sqlite_only", "once") for mark in item.iter_markers())}
        config.hook.pytest_deselected(items=[item for item in items if item not in wanted])
        items[:] = [item for item in items if item in wanted]


@pytest.fixture
def tailmark(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="session")
def cluster():
    """A PostgreSQL cluster for each worker, started when a test first asks for it."""
    with Cluster() as started:
        yield started


@pytest.fixture
def new_postgres(cluster):
    """Gives the URL of a fresh, empty PostgreSQL database on each call."""
    urls = []

    def create(options=""):
        urls.append(cluster.new_database(options))
        return urls[-1]

    yield create
    for url in urls:
        cluster.drop_database(url)


@pytest.fixture
def new_database(request, tmp_path):
    """Gives the --db of a fresh, empty database on each call."""
    if DATABASE == "postgresql":
        return request.getfixturevalue("new_postgres")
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


@pytest.fixture
def provider():
    with Provider() as started:
        yield started


@pytest.fixture
def server_with_provider(start_server, provider):
    return start_server(*provider.flags, env=provider.env)
