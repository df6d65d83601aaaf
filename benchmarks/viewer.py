"""How fast the viewer opens, pans, zooms and scrubs, in Chromium against a server that this starts.

    python -m benchmarks.viewer [--repeats 5]

Exits with 1 if a median misses its target.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Browser, Page

from tests.support.browser import launch_chromium, open_page
from tests.support.server import Process, Server

PROBES = Path(__file__).with_name("viewer_probes.js")
WINDOW = {"width": 1440, "height": 900}
FIRST_NIGHT = datetime(2026, 3, 1, tzinfo=UTC)
LAYERS = 10
NIGHTS = 21


@dataclass
class Figure:
    work: str
    unit: str
    target: float
    samples: list[float]
    higher_is_better: bool = False

    @property
    def holds(self) -> bool:
        median = statistics.median(self.samples)
        return median >= self.target if self.higher_is_better else median <= self.target

    def __str__(self) -> str:
        figures = (statistics.median(self.samples), min(self.samples), max(self.samples), self.target)
        median, least, most, target = (f"{figure:,.0f}" for figure in figures)
        verdict = "yes" if self.holds else "NO"
        return f"| {self.work} | {median} {self.unit} | {least} to {most} | {target} {self.unit} | {verdict} |"


def pipeline(namespace: str, nodes: int, nights: int = 1) -> Iterator[dict[str, Any]]:
    """A source and layers of jobs below it. Each job writes one table and reads up to three from earlier layers."""
    chance = random.Random(namespace)
    jobs = nodes // 2
    layers = [["source"]] + [[f"layer_{n}.table_{i}" for i in range(n, jobs - 1, LAYERS)] for n in range(LAYERS)]
    steps: list[tuple[int, str, list[str]]] = [(0, "source", [])]
    for depth, layer in enumerate(layers[1:], 1):
        for table in layer:
            inputs = chance.choices(layers[depth - 1], k=chance.choice((1, 2)))
            if chance.random() < 0.2:
                inputs.append(chance.choice(layers[max(depth - 2, 0)]))
            steps.append((depth, table, inputs))
    for night in range(nights):
        for depth, table, inputs in steps:
            for event_type, minute in (("START", 0), ("COMPLETE", 2)):
                yield {
                    "eventType": event_type,
                    "eventTime": (FIRST_NIGHT + timedelta(days=night, minutes=5 * depth + minute)).isoformat(),
                    "run": {"runId": f"{namespace}-{night}-{table}"},
                    "job": {"namespace": namespace, "name": f"build.{table}"},
                    "inputs": [{"namespace": namespace, "name": name} for name in inputs],
                    "outputs": [{"namespace": namespace, "name": table}],
                }


def serve(events: Iterable[dict[str, Any]], store: Path) -> Server:
    """The events go in first, since that can take longer than a server may to start."""
    file = store.with_suffix(".jsonl")
    file.write_text("".join(json.dumps(event) + "\n" for event in events))
    loading = Process("ingest", file, data_dir=store)
    if loading.process.wait():
        raise SystemExit(loading.output)
    return Server("serve", "--port", "0", data_dir=store)


def open_graph(page: Page, server: Server, namespace: str, nodes: int) -> float:
    """Milliseconds from the start of navigation to the first frame that holds the graph."""
    page.add_init_script(path=PROBES)
    query = {"nodeId": f"dataset:{namespace}:source", "maxNodes": nodes, "fanOut": nodes}
    page.goto(f"{server.url}/graph?{urlencode(query)}")
    elapsed = page.evaluate("probes.opened")
    status = page.inner_text("#graph-status")
    if f"{nodes // 2:,} datasets, {nodes // 2:,} runs" not in status:
        raise SystemExit(f"Expected a graph of {nodes} nodes, but the viewer says: {status}")
    return elapsed


def drag_rate(page: Page) -> float:
    """Frames a second while dragging in circles as wide as half the canvas."""
    box = page.locator("#canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    rate = page.evaluate("probes.drag()")
    page.mouse.up()
    return rate


def steps(browser: Browser, server: Server, *, fetch_ahead: bool) -> tuple[list[float], int]:
    """The milliseconds of each step back through the nights, and how many cards moved in all."""
    found = []
    with open_page(browser, viewport=WINDOW) as page:
        open_graph(page, server, "nightly", 100)
        if not fetch_ahead:
            page.evaluate("probes.fetchNothingAhead()")
        for _ in range(NIGHTS - 1):
            page.wait_for_timeout(300)  # as a person does, who looks at each stop
            page.evaluate("probes.watchStep()")
            page.get_by_role("slider").press("ArrowLeft")
            found.append(page.evaluate("probes.stepped"))
    return [elapsed for elapsed, _ in found], sum(moved for _, moved in found)


def measure(browser: Browser, server: Server, repeats: int) -> list[Figure]:
    figures = {
        "open 500": Figure("Open 500 nodes, nothing cached, to first full paint", "ms", 1000, []),
        "open 5000": Figure("Open 5,000 nodes, nothing cached", "ms", 4000, []),
        "open 10000": Figure("Open 10,000 nodes, nothing cached", "ms", 8000, []),
        "pan": Figure("Pan 5,000 nodes, close up", "frames/s", 30, [], higher_is_better=True),
        "pan all": Figure("Pan 5,000 nodes, all on screen", "frames/s", 30, [], higher_is_better=True),
        "zoom": Figure("Zoom 5,000 nodes, from all to close up and back", "frames/s", 30, [], higher_is_better=True),
        "step": Figure("A slider step on 100 nodes, key to paint", "ms", 50, []),
        "unready": Figure("A step that was not fetched ahead, against one that was", "%", 200, []),
        "moved": Figure("Cards moved by those steps", "cards", 0, []),
    }
    for repeat in range(repeats):
        with open_page(browser, viewport=WINDOW) as page:
            figures["open 500"].samples.append(open_graph(page, server, f"medium-{repeat}", 500))
        with open_page(browser, viewport=WINDOW) as page:
            figures["open 5000"].samples.append(open_graph(page, server, f"large-{repeat}", 5000))
            figures["pan"].samples.append(drag_rate(page))
            page.get_by_role("button", name="Fit to the window").click()
            figures["pan all"].samples.append(drag_rate(page))
            figures["zoom"].samples.append(page.evaluate("probes.zoom()"))
        with open_page(browser, viewport=WINDOW) as page:
            figures["open 10000"].samples.append(open_graph(page, server, f"huge-{repeat}", 10_000))
        ready, moved = steps(browser, server, fetch_ahead=True)
        unready, _ = steps(browser, server, fetch_ahead=False)
        figures["step"].samples += ready
        figures["unready"].samples.append(100 * statistics.median(unready) / statistics.median(ready))
        figures["moved"].samples.append(moved)
    figures["moved"].samples = [sum(figures["moved"].samples)]
    return list(figures.values())


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the viewer in Chromium.")
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    # Each repeat has a graph of its own shape, so that no layout is cached.
    pipelines = [pipeline("nightly", 100, NIGHTS), pipeline("warm-up", 24)]
    for repeat in range(repeats):
        sizes = {"medium": 500, "large": 5000, "huge": 10_000}
        pipelines += [pipeline(f"{name}-{repeat}", nodes) for name, nodes in sizes.items()]
    with tempfile.TemporaryDirectory() as folder, launch_chromium() as browser:
        server = serve((event for each in pipelines for event in each), Path(folder, "store"))
        try:
            with open_page(browser, viewport=WINDOW) as page:
                open_graph(page, server, "warm-up", 24)  # so that the server has imported its code
            figures = measure(browser, server, repeats)
        finally:
            server.stop()
        print(f"Chromium {browser.version}, {WINDOW['width']} by {WINDOW['height']}, no GPU, {repeats} repeats\n")
    print("| Work | Median | Range | Target | Holds |\n|---|---|---|---|---|", *figures, sep="\n")
    return 0 if all(figure.holds for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
