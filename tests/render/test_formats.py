"""Each export goes through a real reader of its format."""

import csv
import io
import subprocess
from pathlib import Path
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import networkx as nx
import pytest
from msgspec.structs import replace

from graphapp.render.cards.compose import compose
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.options import Options
from graphapp.render.formats import Look
from graphapp.render.picture import Trace
from graphapp.render.text_width import printable
from graphapp.render.wording import card_lines
from graphapp.store.facts import Edge
from tests.support.core import FORMATS
from tests.support.graph_shapes import Builder
from tests.support.programs import find_program, missing

MERMAID = Path(__file__).parents[2] / ".ci/js/node_modules/mermaid/dist/mermaid.min.js"
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "=1+1",
    'a"]; b',
    "two\nlines\r\t",
    "nul\x00 esc\x1b[2J",
    "back\\slash\\N\\",
    "{a|b} <p> &amp; #35;",
    "`**bold**` _it_ $$x$$",
    "%%{init: {}}%% fa:fa-car",
    "end",
    "- item",
    "数据 🚲",
]


@pytest.fixture(scope="module")
def picture():
    builder = Builder()
    for name in HOSTILE:
        builder.version(name, namespace=name, label="<b>")
        builder.run(name, [name], ["db.marts.table"], parent=name, read=Edge("inferred", 0.5, "overtaken"))
    builder.run("W" * 10_000, ["db.marts.table"], ["m" * 10_000], "FAILED")
    builder.run("idle")
    graph = builder.focused("db.marts.table")
    graph.truncated, graph.node(graph.focus_id).beyond_downstream = True, 1988
    drawn = compose(Contents(graph), None, Options(grouping="parent"))
    assert {card.title for card in drawn.cards} >= set(map(printable, HOSTILE))
    return drawn


def export(picture, name, **look):
    return FORMATS[name].write(picture, Look(**look))


def texts(svg):
    return {element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")}


def test_svg_is_xml_with_every_card(picture):
    svg = export(picture, "svg")
    nodes = [group.get("data-node") for group in ElementTree.fromstring(svg).iterfind(".//*[@data-node]")]
    assert len(nodes) == len(picture.cards)
    assert set(nodes) >= {card.id for card in picture.cards if "\x00" not in card.id}
    assert texts(svg) >= {"+1988", *map(printable, HOSTILE)}
    assert "truncated" in svg


def test_svg_takes_a_theme_and_a_zone(picture):
    assert "14 Mar 02:00" in texts(export(picture, "svg"))
    assert "14 Mar 11:00" in texts(export(picture, "svg", zone=ZoneInfo("Asia/Tokyo")))
    assert export(picture, "svg", theme="dark") != export(picture, "svg")


@pytest.mark.parametrize("font", ["Arial", "DejaVu Sans"])
def test_text_fits_its_card_in_chromium(picture, page, tmp_path, font):
    """DejaVu Sans is wider, and is what a Linux without Arial or Liberation Sans falls back to."""
    svg = export(picture, "svg")
    assert "11px Arial," in svg
    (tmp_path / "graph.svg").write_text(svg.replace("11px Arial,", f'11px "{font}",'), encoding="utf-8")
    page.goto((tmp_path / "graph.svg").as_uri())
    assert page.locator("[data-node]").count() == len(picture.cards)
    assert page.locator("img, parsererror").count() == 0
    spilling = page.evaluate("""() => [...document.querySelectorAll("[data-node] text:not(.middle)")].filter(text => {
        const box = text.getBBox();
        return box.x + box.width > text.parentNode.querySelector("rect").getBBox().width - 4;
    }).map(text => text.textContent)""")
    assert spilling == []


@pytest.mark.programs
def test_graphviz_draws_the_dot(picture):
    source = export(picture, "dot").encode()
    drawn = subprocess.run([find_program("dot"), "-Tsvg"], input=source, capture_output=True, check=True)
    assert drawn.stderr == b""
    kinds = [group.get("class") for group in ElementTree.fromstring(drawn.stdout).iter(f"{SVG}g")]
    counts = [kinds.count(kind) for kind in ("node", "edge", "cluster")]
    assert counts == [len(picture.cards), len(picture.edges), len(picture.frames)]
    assert texts(drawn.stdout) >= {card.title for card in picture.cards}


def test_mermaid_draws_the_flowchart(picture, page):
    if not MERMAID.exists():
        missing("Mermaid is not installed: run `npm ci --prefix .ci/js`")
    page.add_script_tag(path=MERMAID)
    page.evaluate(
        "async source => { document.body.innerHTML = (await mermaid.render('chart', source)).svg; }",
        export(picture, "mermaid"),
    )
    # Mermaid wraps lines where it likes, so spaces are left out of the comparison.
    labels = [text.replace(" ", "").replace("\u2060", "") for text in page.locator(".node").all_text_contents()]
    assert sorted(labels) == sorted("".join(card_lines(card)).replace(" ", "") for card in picture.cards)
    assert page.locator(".flowchart-link").count() == len({(edge.origin, edge.destination) for edge in picture.edges})
    frames = {text.replace("\u2060", "") for text in page.locator(".cluster-label").all_text_contents()}
    assert frames == {frame.title for frame in picture.frames}
    assert page.locator(".node :is(img, a, b, em, strong, i, math)").count() == 0


def test_networkx_reads_the_graphml(picture):
    graph = nx.read_graphml(io.BytesIO(export(picture, "graphml").encode()))
    assert len(graph) == sum(len(card.rows) for card in picture.cards)
    assert graph.number_of_edges() == len(picture.edges)
    assert graph.graph["truncated"] is True
    assert {name for _, name in graph.nodes(data="name")} >= {*HOSTILE[:3], *HOSTILE[5:], "nul\ufffd esc\ufffd[2J"}
    assert [confidence for _, _, confidence in graph.edges(data="confidence")].count(0.5) == len(HOSTILE)


def test_csv_holds_every_edge_and_lone_node_and_no_formula(picture):
    lines = list(csv.DictReader(io.StringIO(export(picture, "csv"), newline="")))
    assert sum(bool(line["destination_id"]) for line in lines) == len(picture.edges)
    assert [line["origin_name"] for line in lines if not line["destination_id"]] == ["idle"]
    assert {line["origin_name"] for line in lines} >= {"'=1+1", "'- item", 'a"]; b', "two\nlines\r\t"}
    assert not any(cell.startswith(tuple("=+-@")) for line in lines for cell in line.values())
    assert {line["truncated"] for line in lines} == {"true"}


def test_a_name_starts_no_cell_where_a_spreadsheet_also_splits_at_semicolons():
    builder = Builder()
    builder.run("load", ["a;=1+1"], ["b"])
    text = export(compose(Contents(builder.focused("b")), None, Options()), "csv")
    assert '"a;=1+1"' in text


def test_a_name_in_the_summary_is_no_mermaid_directive(picture, page):
    if not MERMAID.exists():
        missing("Mermaid is not installed: run `npm ci --prefix .ci/js`")
    trace = Trace(card="", field='%%{init: {"theme": "forest"}}%%', columns=1)
    page.add_script_tag(path=MERMAID)
    parsed = page.evaluate("source => mermaid.parse(source)", export(replace(picture, trace=trace), "mermaid"))
    assert "theme" not in parsed["config"]
