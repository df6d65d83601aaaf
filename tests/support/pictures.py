"""Short ways to read a picture, and to tell the stories that pictures are made of."""

from tests.support.events import dataset

BIKESHOP = "dataset:duckdb://bikeshop.duckdb:bikeshop."
RENTALS = BIKESHOP + "main_marts.fct_rentals"


def card(picture, name):
    (found,) = [card for card in picture.cards if name in (card.name, card.title) and card.kind == "dataset"] or [
        card for card in picture.cards if card.name == name
    ]
    return found


def lines(card, kind):
    return [line.field or line.text for line in card.lines if line.kind == kind]


def badges(picture, *kinds):
    found = {card.title: [tag.text for tag in card.badges if not kinds or tag.kind in kinds] for card in picture.cards}
    return {title: texts for title, texts in found.items() if texts}


def column_edges(picture):
    def end(index, line):
        return f"{picture.cards[index].title}.{picture.cards[index].lines[line].field}"

    return {
        (end(link.origin, link.origin_line), end(link.destination, link.destination_line)): link
        for link in picture.column_edges
    }


def assert_still(pictures):
    assert len({picture.layout_key for picture in pictures}) == 1
    places = {(card.id, card.x, card.y, card.width) for picture in pictures for card in picture.cards}
    assert len(places) == len({place[0] for place in places})


def versions(client, node):
    """Oldest first."""
    stops = client.get("/api/v1/timeline", {"nodeId": node}).json()["stops"]
    return [stop["nodeId"] for stop in stops]


def mapped(name, sources, **options):
    """`sources` gives each column's inputs as (dataset, field, type, subtype, masking)."""
    fields = {
        column: {
            "inputFields": [
                {
                    "namespace": "db",
                    "name": table,
                    "field": field,
                    "transformations": [{"type": kind, "subtype": subtype, "masking": masking}],
                }
                for table, field, kind, subtype, masking in inputs
            ]
        }
        for column, inputs in sources.items()
    }
    return dataset(name, columns=list(sources), columnLineage={"fields": fields}, **options)
