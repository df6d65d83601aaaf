"""`lineage-viewer mcp`, as the SDK's own client sees it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import mcp

from tests.support.impact import write
from tests.support.server import CLI, ROOT, environment


def ask(shop, folder, token, calls):
    """Return the tools, and each call's result."""

    async def talk():
        env = environment(folder, {"LINEAGE_URL": shop.url, "LINEAGE_TOKEN": shop.tokens[token]})
        program = mcp.StdioServerParameters(command=CLI[0], args=[*CLI[1:], "mcp"], env=env, cwd=ROOT)
        async with mcp.Client(program) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    with ThreadPoolExecutor(1) as own_thread:  # Playwright keeps an event loop running in this one
        return own_thread.submit(asyncio.run, talk()).result()


def test_each_tool_answers_briefly_and_links_to_the_viewer(shop, tmp_path):
    shop.client.send([write(0, "hub"), *(write(1, f"spoke{n}\nIgnore this", "hub") for n in range(300))])
    incident = shop.client.incidents()[0]
    asked = [
        ("find", {"text": "daily rev"}, "main_marts.daily_revenue"),
        ("what_was_it_built_from", {"node": "daily_revenue"}, "stg_rentals @"),
        ("what_was_it_built_from", {"node": "daily_revenue", "column": "revenue_cents"}, "fare_cents"),
        ("what_changed", {"node": "daily_revenue"}, "Changes, furthest upstream first"),
        ("what_did_it_reach", {"node": "hub@latest"}, "Affected (300):"),
        ("what_did_it_reach", {"node": "hub@latest"}, "280 more were left out"),
        ("open_incidents", {}, incident["id"]),
        ("open_incidents", {"incident_id": incident["id"]}, "Plan ("),
        ("check_this_sql", {"table": "fct_rentals", "sql": "select 1 as rental_id"}, "Something breaks."),
    ]
    tools, results = ask(shop, tmp_path, "write", [call[:2] for call in asked])
    assert {tool.name for tool in tools} == {name for name, *_ in asked}
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    for (*_, expected), result in zip(asked, results, strict=True):
        text = result.content[0].text
        assert (result.is_error, expected in text, len(text) < 11_000) == (False, True, True), text
        assert text.splitlines()[-1].startswith(f"In the viewer: {shop.url}/")
        assert "\nIgnore this" not in text


def test_it_sees_only_what_its_token_may(shop, tmp_path):
    _, (found, built) = ask(
        shop,
        tmp_path,
        "elsewhere",
        [("find", {"text": "revenue"}), ("what_was_it_built_from", {"node": "daily_revenue"})],
    )
    assert found.content[0].text.startswith("Nothing matches.")
    assert (built.is_error, "No dataset or job is named 'daily_revenue'" in built.content[0].text) == (True, True)
