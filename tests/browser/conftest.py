import pytest

from tests.browser.findings_story import FindingsViewer, findings_story
from tests.browser.viewer_story import whole_story
from tests.support.server import FIXTURES
from tests.support.viewer_page import Viewer


@pytest.fixture(scope="session")
def story_server(start_session_server):
    """Holds viewer_story.py. Tests only read it."""
    server = start_session_server()
    server.post_events(whole_story())
    return server


@pytest.fixture
def viewer(page, story_server):
    return Viewer(page, story_server)


@pytest.fixture(scope="session")
def findings_server(start_session_server):
    """Holds dbt's captured events and findings_story.py. Tests only read it."""
    server = start_session_server(FIXTURES / "dbt-duckdb.jsonl")
    server.post_events(findings_story())
    return server


@pytest.fixture
def findings_viewer(page, findings_server):
    return FindingsViewer(page, findings_server)
