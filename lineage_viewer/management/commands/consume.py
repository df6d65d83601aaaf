import argparse
import signal
from dataclasses import replace
from typing import Any

from django.conf import settings

from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from lineage_viewer.management.consuming import make_consumer


class Command(StoreCommand):
    help = f"{COMMANDS['consume']}. Other settings are LINEAGE_KAFKA_* variables."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("topics", nargs="*", metavar="TOPIC", help="default: $LINEAGE_KAFKA_TOPICS")
        parser.add_argument("--servers", metavar="HOST:PORT,…", help="default: $LINEAGE_KAFKA_SERVERS")
        parser.add_argument("--until-caught-up", action="store_true", help="end once its partitions have no more")

    def handle(self, *args: Any, topics: list[str], servers: str | None, until_caught_up: bool, **options: Any) -> None:
        given = settings.LINEAGE_KAFKA
        prepare_store()
        consumer = make_consumer(
            replace(given, topics=topics or given.topics, servers=[servers] if servers else given.servers)
        )

        def stop(number: int, frame: object) -> None:
            consumer.stopping.set()
            signal.signal(number, signal.SIG_DFL)  # so that a second one ends the wait for a broker that is away

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        consumer.run(until_caught_up)
        totals = consumer.totals
        self.stdout.write(f"{totals.new:,} new, {totals.duplicate:,} duplicate, {totals.rejected:,} rejected")
