import msgspec
import pytest

from graphapp.render.picture import Picture
from tests.support.geometry_checks import assert_clean_picture


@pytest.fixture
def get(client, db):
    return lambda node, **query: client.get("/api/v1/graph", {"nodeId": node, **query})


@pytest.fixture
def draw(get):
    def drawn(node, **query):
        reply = get(node, **query)
        assert reply.status_code == 200, reply.content
        picture = msgspec.json.decode(reply.content, type=Picture)
        assert_clean_picture(picture)
        return picture

    return drawn
