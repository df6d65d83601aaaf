"""Neither the database, nor a move between databases, nor the number of processes changes a reply."""

import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests.cluster import story
from tests.cluster.story import replies_of
from tests.support.invariant import assert_same
from tests.support.samples import json_lines, start_upload, wait_for_upload
from tests.support.stores import query

SQLITE = {"LINEAGE_DATABASE_URL": ""}


def filled(server):
    server.post_events(story.events())
    story.send_spans(server)
    return server


def test_sqlite_postgresql_and_a_transferred_store_give_the_same_replies(start_server, postgres):
    sqlite = filled(start_server(env=SQLITE))
    story.add_by_hand(sqlite)
    expected = replies_of(sqlite)
    for path, word in {
        "relationships": "etl/web",
        "relationships/declared": "finance",
        "entities": "engine",
        "aliases": "Zebra",
        "tags": "MONEY",
        "lineage/rows": "row-3",
        "events/lineage": "own-1",
    }.items():
        assert any(word in json.dumps(reply) for (asked, _), reply in expected.items() if asked == path), path

    postgresql = filled(start_server(env={"LINEAGE_DATABASE_URL": postgres.create_store()}))
    story.add_by_hand(postgresql)
    assert_same(replies_of(postgresql), expected)

    url = postgres.create_database()
    assert sqlite.cli("transfer", "--to", url).returncode == 0
    assert_same(replies_of(start_server(env={"LINEAGE_DATABASE_URL": url})), expected)


def test_two_servers_and_two_workers_give_the_replies_of_one_ordered_import(
    start_server, start_workers, shared, postgres, tmp_path
):
    env = shared | {"LINEAGE_DATABASE_URL": postgres.create_database()}
    with ThreadPoolExecutor(3) as pool:  # all four find the database empty
        starting = pool.submit(start_workers, 2, env)
        servers = list(pool.map(lambda name: start_server(env=env, data_dir=tmp_path / name), "ab"))
    migrations = query(servers[0], "SELECT app, name FROM django_migrations")
    assert len(migrations) == len(set(migrations))

    events, chance = story.events(), Random(7)
    early, events = events[:12], events[12:]
    new = servers[0].post_events(early)["new"]
    before = replies_of(servers[1], questions=())  # fills its caches
    chance.shuffle(events)
    # Any two ways overlap, and each has events that no other brings.
    common, third = events[:12], len(events[12:]) // 3
    posted, batched, uploaded = (
        common + own for own in (events[12:][:third], events[12:][third:-third], events[-third:])
    )

    def post(server):
        for event in Random(server.data_dir.name).sample(posted, len(posted)):
            assert server.post("/api/v1/lineage", json=event).status_code in (200, 201)
            assert server.get("/api/v1/graph", params={"nodeId": "dataset:db:orders"}).ok

    def batch(server):
        order = Random(server.data_dir.name).sample(batched, len(batched))
        for start in range(0, len(order), 4):
            server.post_events(order[start : start + 4])
        story.send_spans(server)

    def upload(server):
        padded = b"".join(json_lines([event]) + b" " * 200_000 + b"\n" for event in uploaded)  # several parts
        other = servers[1 - servers.index(server)]
        ended = wait_for_upload(other, start_upload(server, {"events.jsonl": padded}))
        assert (ended["state"], ended["report"]["new"] + ended["report"]["duplicate"]) == ("done", len(uploaded))

    with ThreadPoolExecutor(6) as pool:
        for sending in [pool.submit(send, server) for send in (upload, post, batch) for server in servers]:
            sending.result()

    assert query(servers[0], "SELECT count(*) FROM graphapp_event") == [(new + len(events),)]
    expected = replies_of(filled(start_server(env=SQLITE)))
    assert any(reply != expected.get(question) for question, reply in before.items())
    for server in servers:
        assert_same(replies_of(server), expected)
    assert query(servers[0], "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()") == [(0,)]
    assert not [process.output for process in (*servers, *starting.result()) if "Traceback" in process.output]
