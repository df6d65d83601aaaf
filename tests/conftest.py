"""Fixtures that start real parts. Each skips when its program is missing, or fails if CI=true."""

import gc
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from django.db import connections

from graphapp.ingest.receiving import commits, spool
from tests.support.server import Server, database_of, folder_databases
from tests.support.stores import copy_empty_sqlite_store
from tests.support.tuning import CONSTANTS

# By the name of a test's folder, or of a fixture that it uses. pyproject.toml describes each kind.
SLOW_KIND_OF = {
    "benchmarks": "benchmarks",
    "browser": "browser",
    "clients": "programs",
    "cluster": "cluster",
    "failures": "failures",
    "fuzz": "fuzz",
    "kafka": "programs",
    "postgres": "programs",
    "redis": "programs",
}
SLOW_KINDS = {*SLOW_KIND_OF.values(), "processes"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgres",
        action="store_true",
        help="run the tests that have a store, on a PostgreSQL that they start in place of SQLite",
    )


def pytest_configure(config):
    # Under xdist each worker has a PostgreSQL of its own, and the process that directs them needs none.
    directs_workers = config.getoption("numprocesses", None) and not hasattr(config, "workerinput")
    if config.getoption("--postgres") and not directs_workers:
        _use_postgres(config)


def _use_postgres(config):
    """Runs before any test module is imported, so nothing has kept hold of the SQLite connection."""
    from django.conf import settings

    from lineage_viewer.config import environment
    from tests.support.postgres import Postgres

    try:
        postgres = Postgres()
    except (pytest.skip.Exception, pytest.fail.Exception) as missing:
        raise pytest.UsageError(f"--postgres needs PostgreSQL: {missing}") from None
    config.add_cleanup(postgres.close)
    folder_databases.postgres = postgres
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINEAGE_DATABASE_URL", postgres.create_database())
        database = environment.database(settings.DATA_DIR, settings.LINEAGE_BUSY_SECONDS)
    connections.settings["default"] = connections.configure_settings({"default": database})["default"]
    connections["default"] = connections.create_connection("default")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(config, items):
    for item in items:
        _mark_kind(item)
    left_out = {item: mark for item in items if (mark := item.get_closest_marker("not_on_postgres"))}
    if unexplained := [item.nodeid for item, mark in left_out.items() if not mark.args]:
        raise pytest.UsageError(f"not_on_postgres needs a reason: {unexplained[0]}")
    if config.getoption("--postgres"):
        kept = {item for item in items if item not in left_out and _may_have_a_store(item)}
        config.hook.pytest_deselected(items=[item for item in items if item not in kept])
        items[:] = [item for item in items if item in kept]


def _may_have_a_store(item):
    """Any temporary folder can become the data folder of a server or a command."""
    return item.get_closest_marker("django_db") or {"db", "transactional_db", "tmp_path_factory"} & {*item.fixturenames}


def pytest_collection_finish():
    """What the tests have imported stays to the end, and each search for garbage would walk it."""
    gc.freeze()


def _mark_kind(item):
    """A slow kind comes from the folder, a fixture, `database="postgresql"` or a mark. Any other test is quick."""
    parameters = getattr(item, "callspec", None) and item.callspec.params
    on_postgres = ["postgres"] if parameters and parameters.get("database") == "postgresql" else []
    for name in (item.path.parent.name, *item.fixturenames, *on_postgres):
        if name in SLOW_KIND_OF:
            item.add_marker(SLOW_KIND_OF[name])
    if not any(mark.name in SLOW_KINDS for mark in item.iter_markers()):
        item.add_marker("quick")


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    """The thread that commits keeps its connection, which would stop PostgreSQL from dropping the database."""
    yield
    commits._writer.submit(connections.close_all).result()


@pytest.fixture(autouse=True)
def _empty_spool():
    """In this process no thread imports it, so one test's posts would reach the next."""
    yield
    shutil.rmtree(spool.folder(), ignore_errors=True)
    spool.files()
    spool.database_is_down.clear()


@pytest.fixture
def required(settings, db):
    """In-process requests need a login or a token."""
    settings.LINEAGE_AUTH = "required"
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def other_databases(transactional_db, monkeypatch):
    """Django's tests refuse a connection that was not named before they began, unless it is out of their sight."""
    monkeypatch.setattr(type(connections), "__iter__", lambda self: iter(["default"]))


@pytest.fixture
def tune(monkeypatch):
    """`tune(import_batch_items=3)` changes a constant that tests/support/tuning.py names, for this test."""

    def change(**values):
        for name, value in values.items():
            monkeypatch.setattr(CONSTANTS[name], value)

    return change


@contextmanager
def _server_factory(tmp_path_factory):
    def start(*files, data_dir=None, command=("serve", "--port", "0"), **options):
        """Serve a new store, after importing `files`. `env` adds environment variables."""
        if data_dir is None:
            data_dir = tmp_path_factory.mktemp("store")
            servers.callback(folder_databases.drop, data_dir)
            if command[0] == "serve" and not database_of(data_dir, options.get("env")):
                copy_empty_sqlite_store(data_dir)
        server = Server(*command, *files, data_dir=data_dir, **options)
        servers.callback(lambda: print(server.output))  # pytest shows it beside a failure
        servers.callback(server.stop)
        return server

    with ExitStack() as servers:
        yield start


@pytest.fixture
def start_server(tmp_path_factory):
    with _server_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="module")
def start_module_server(tmp_path_factory):
    with _server_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="session")
def start_session_server(tmp_path_factory):
    with _server_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture
def server(start_server):
    """A server with an empty store."""
    return start_server()


@pytest.fixture(scope="session")
def browser():
    from tests.support.browser import launch_chromium

    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    from tests.support.browser import open_page

    with open_page(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres

    started = Postgres()
    yield started
    started.close()


@pytest.fixture
def redis():
    from tests.support.redis import Redis

    started = Redis()
    yield started
    started.stop()
