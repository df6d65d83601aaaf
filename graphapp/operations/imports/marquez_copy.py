"""Copies the events of Marquez, or of another Lineage Viewer, and later what has been added to them.

Marquez orders by time alone, so offsets skip events that share a time, and a cursor skips those that arrive late.
Instead, time is halved until a stretch is small enough for one reply. Each stretch is saved with the count that the
server gave before it was read. Wherever the server's count differs from the saved ones, there is more to read.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

from django.db.models import Count, Max, Min, QuerySet, Sum

from graphapp.events.records import Item, Record, Skipped
from graphapp.ingest.receiving.report import Report
from graphapp.models.bookmarks import CopiedStretch
from graphapp.operations.imports.marquez_client import CopyFailed, MarquezClient, Stretch
from graphapp.operations.imports.resumable import import_and_save_place
from graphapp.util.ids import content_key, key_of
from graphapp.util.times import EARLIEST, LATEST, now_micros

STRETCH_EVENTS = 250
LARGEST_PAGE = 100_000  # the most that one of ours gives
MOST_PASSES = 4
ALL_TIME = Stretch(EARLIEST, LATEST + 1)


class MarquezCopy:
    def __init__(self, client: MarquezClient) -> None:
        self.report = Report()
        self._client = client
        self._server_key = key_of(client.url)
        self._found_more = False
        self._now = 0

    def forget_place(self) -> None:
        self._saved().delete()

    def run(self, on_progress: Callable[[int, int], None]) -> bool:
        """Copy all that the server had when the last pass began. False if that pass still found more."""
        for _ in range(MOST_PASSES):
            self._found_more, self._now = False, now_micros()
            # What is newer than all that was read is counted apart, or what retention deletes could cancel it out.
            newest = self._saved().aggregate(end=Max("before"))["end"]
            counts = {part: self._client.count(part) for part in _cut(ALL_TIME, newest)}
            done, total = 0, sum(counts.values())
            for part, count in counts.items():
                for settled in self._catch_up(part, count):
                    done += settled
                    on_progress(done, max(done, total))
            if not self._found_more:
                return True
        return False

    def _catch_up(self, stretch: Stretch, count: int) -> Iterator[int]:
        """Yields the count of each part, once the store has all of it."""
        within = self._saved().filter(after__gte=stretch.after, before__range=(stretch.after + 1, stretch.before))
        saved = within.aggregate(
            rows=Count("id"), events=Sum("count", default=0), start=Min("after"), end=Max("before")
        )
        if count != saved["events"]:
            self._found_more = True
            if saved["rows"] > 1:
                parts = _cut(stretch, within.order_by("before")[saved["rows"] // 2].after)
            else:
                parts = _cut(stretch, saved["start"], saved["end"], self._now)
            if len(parts) == 1 and count > STRETCH_EVENTS:
                parts = _cut(stretch, (stretch.after + stretch.before) // 2)
            if len(parts) > 1:
                for part in parts[:-1]:
                    part_count = self._client.count(part)
                    count -= part_count
                    yield from self._catch_up(part, part_count)
                # This saves half the requests. If arrivals have made it too low, the next pass sees that.
                yield from self._catch_up(parts[-1], max(0, count))
                return
            self._copy(stretch, count)
        yield count

    def _copy(self, stretch: Stretch, count: int) -> None:
        def save_place() -> None:
            self._saved().filter(before__gt=stretch.after, after__lt=stretch.before).delete()
            if count:
                CopiedStretch.objects.create(server_key=self._server_key, count=count, **stretch._asdict())

        self.report = import_and_save_place(self._items(stretch, count), self._client.url, save_place, self.report)

    def _items(self, stretch: Stretch, count: int) -> Iterator[Item]:
        """In one reply if at all possible, however many events share an instant."""
        limit = min(2 * count + STRETCH_EVENTS, LARGEST_PAGE)
        listed = 0
        seen: set[int] = set()
        while events := (page := self._client.page(stretch, limit, listed)).events:
            keys = set(map(content_key, events))
            has_changed = page.total_count != count  # then the next pass reads the stretch again
            if keys & seen and not has_changed:
                raise CopyFailed(
                    f"{self._client.url}: the events from {stretch} do not fit in one reply, "
                    "and their order changes between replies, so some would be missed."
                )
            seen |= keys
            for index, event in enumerate(events, listed):
                yield Record(event, self._client.url, f"{stretch}, index {index}")
            listed += len(events)
            if listed >= count or has_changed:
                break
        yield Skipped(self._client.url, max(0, count - listed))

    def _saved(self) -> QuerySet[CopiedStretch]:
        return CopiedStretch.objects.filter(server_key=self._server_key)


def _cut(stretch: Stretch, *times: int | None) -> list[Stretch]:
    inner = {instant for instant in times if instant is not None and stretch.after < instant < stretch.before}
    return [Stretch(*ends) for ends in pairwise(sorted({*stretch, *inner}))]
