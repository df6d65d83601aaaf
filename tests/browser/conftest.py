import pytest

from tests.browser.viewer_page import Viewer
from tests.browser.viewer_story import whole_story


@pytest.fixture(scope="session")
def story_server(start_session_server):
    """Holds viewer_story.py. Tests only read it."""
    server = start_session_server()
    server.post_events(whole_story())
    return server


@pytest.fixture
def viewer(page, story_server):
    return Viewer(page, story_server)
