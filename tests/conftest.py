"""Fixtures that start real parts. Each skips when its program is missing, or fails if CI=true."""

from contextlib import ExitStack, contextmanager

import pytest

from tests.support.server import Server

PROCESS_FIXTURES = {"start_server", "start_module_server", "start_session_server", "browser"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgres",
        action="store_true",
        help="run the in-process database tests, and only those, on a PostgreSQL that the tests start",
    )


def pytest_configure(config):
    if config.getoption("--postgres"):
        _use_postgres(config)


def _use_postgres(config):
    """Runs before any test module is imported, so nothing has kept hold of the SQLite connection."""
    from django.conf import settings
    from django.db import connections

    from lineage_viewer import environment
    from tests.support.postgres import Postgres

    try:
        postgres = Postgres()
    except (pytest.skip.Exception, pytest.fail.Exception) as missing:
        raise pytest.UsageError(f"--postgres needs PostgreSQL: {missing}") from None
    config.add_cleanup(postgres.close)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINEAGE_DATABASE_URL", postgres.create_database())
        database = environment.database(settings.DATA_DIR, settings.LINEAGE_BUSY_SECONDS)
    connections.settings["default"] = connections.configure_settings({"default": database})["default"]
    connections["default"] = connections.create_connection("default")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--postgres"):
        config.hook.pytest_deselected(items=[item for item in items if not _uses_test_database(item)])
        items[:] = filter(_uses_test_database, items)


def _uses_test_database(item):
    from django.test import TransactionTestCase

    fixtures = set(item.fixturenames)
    return not fixtures & PROCESS_FIXTURES and bool(
        item.get_closest_marker("django_db")
        or fixtures & {"db", "transactional_db", "django_db_setup"}
        or (item.cls and issubclass(item.cls, TransactionTestCase))
    )


@contextmanager
def _server_factory(tmp_path_factory):
    def start(*files, data_dir=None, command=("serve", "--port", "0"), **options):
        """Serve a new store, after importing `files`. `env` adds environment variables."""
        server = Server(*command, *files, data_dir=data_dir or tmp_path_factory.mktemp("store"), **options)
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
