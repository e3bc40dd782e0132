"""Real parts for tests: a migrated database of each kind, a client, commands and a server.

A test that uses `settings`, or anything built on it, runs on SQLite. Marked `both_databases`, it
also runs on PostgreSQL when SAMESKU_TEST_POSTGRES_URL names a server that may create databases.
"""

import os
import shutil
from contextlib import ExitStack, closing
from tempfile import TemporaryDirectory

import hypothesis
import pytest
from fastapi.dependencies import models as dependency_models
from fastapi.testclient import TestClient

from app.api.factory import create_app
from app.services import open_services
from app.settings import Settings
from app.storage.database import connect
from tests.support import databases, processes
from tests.support.service import client_in

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: run on PostgreSQL too, if there is one")
    for name in [name for name in os.environ if name.startswith("SAMESKU_")]:
        if not name.startswith("SAMESKU_TEST_"):
            del os.environ[name]
    compile_cheaply(config)


def compile_cheaply(config):
    """A test's training is too short to repay JAX's optimiser. Tests also share what it built."""
    cache = TemporaryDirectory()
    config.add_cleanup(cache.cleanup)
    os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
    os.environ["JAX_COMPILATION_CACHE_DIR"] = cache.name
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.2"


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and the workers of `pytest -n` must agree on every id."""
    return argname if isinstance(val, bytes) else None


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker("both_databases")
    if marked and databases.POSTGRES_URL and "dialect" in metafunc.fixturenames:
        metafunc.parametrize("dialect", ["sqlite", "postgresql"])


@pytest.fixture
def dialect():
    return "sqlite"


@pytest.fixture(scope="session")
def templates(tmp_path_factory):
    with closing(databases.Templates(tmp_path_factory.mktemp("templates"))) as made:
        yield made


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test can reach the developer's own data folder."""
    folder = tmp_path_factory.getbasetemp() / f"home-{databases.unique_name()}"
    monkeypatch.setenv("SAMESKU_HOME", str(folder))
    return folder


@pytest.fixture
def empty_settings(dialect, home, monkeypatch):
    """A database with no tables. The environment names it too, for commands and children."""
    with databases.new_database(dialect, home, monkeypatch):
        yield Settings()


@pytest.fixture
def settings(dialect, home, monkeypatch, templates):
    """A migrated database that holds the starters. The environment names it too."""
    with databases.new_database(dialect, home, monkeypatch, templates.get(dialect)):
        yield Settings()


@pytest.fixture
def database(settings):
    with closing(connect(settings)) as opened:
        yield opened


@pytest.fixture
def services(settings):
    with open_services(settings) as opened:
        yield opened


@pytest.fixture(scope="module", autouse=True)
def release_apps():
    """FastAPI's caches of route functions would keep every test's app alive, at 10 MB each."""
    yield
    for each in vars(dependency_models).values():
        if hasattr(each, "cache_clear"):
            each.cache_clear()


@pytest.fixture
def make_client(settings):
    """`make_client(max_batch_pairs=2)` starts another service on the same database."""
    with ExitStack() as stack:

        def make(**overrides):
            app = create_app(Settings(**overrides))
            return stack.enter_context(TestClient(app, base_url="http://localhost"))

        yield make


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture(scope="session")
def shared_client(make_home):
    """One service on SQLite for all the tests that change nothing, which saves starting it."""
    with client_in(make_home("shared")) as started:
        yield started


@pytest.fixture
def run(settings, capsys, monkeypatch):
    """`run("match", "a", "b")` runs a command in this process: `.code`, `.out` and `.err`."""
    return lambda *arguments: processes.run_here(arguments, capsys, monkeypatch)


@pytest.fixture
def start_server(settings, tmp_path):
    """`start_server("--workers", "2", env={...})` gives `.http`, `.url`, `.process`, `.log()`."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            processes.serving(tmp_path, *arguments, **options)
        )


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def make_home(tmp_path_factory, templates):
    """`make_home(name)` gives a data folder with a migrated SQLite database."""

    def make(name):
        home = tmp_path_factory.mktemp(name)
        shutil.copy(templates.get("sqlite"), home)
        return home

    return make
