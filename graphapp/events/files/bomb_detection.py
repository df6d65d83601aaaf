"""Tell a decompression bomb from a file that merely packs well: a bomb grows and grows, and gives no record."""

from collections.abc import Iterable, Iterator

from graphapp.events.limits import Limits, size_in_words

MOST_GROWTH = 100


class Bomb(Exception):
    pass


class Expansion:
    """One count for all the archives within a file, since nesting them multiplies their growth."""

    def __init__(self, limits: Limits) -> None:
        self.packed_bytes = 0
        self._least = limits.request_bytes
        self._since_record = 0

    def packed(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.packed_bytes += len(chunk)
            yield chunk

    def unpacked(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._since_record += len(chunk)
            if self._since_record > max(self._least, MOST_GROWTH * self.packed_bytes):
                raise Bomb(
                    f"it unpacks to more than the limit of {size_in_words(self._least)} (LINEAGE_MAX_REQUEST_MB) and "
                    f"{MOST_GROWTH} times its size with no event, so the rest was not read"
                )
            yield chunk

    def found_record(self) -> None:
        self._since_record = 0
