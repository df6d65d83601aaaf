"""A kombu transport whose messages are files in a folder.

kombu's own filesystem transport writes messages and its routing table in place. A full disk leaves them empty, and
every later worker crashes on them. This one keeps routing in memory, and a message appears only once it is whole.
"""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    @property
    def _folder(self) -> Path:
        return Path(self.connection.client.transport_options["data_folder_in"])

    def _messages(self, queue: str) -> list[Path]:
        return sorted(self._folder.glob(f"*.{queue}.msg"))

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        self._folder.mkdir(exist_ok=True)
        draft = self._folder / f"{time.time_ns()}_{uuid.uuid4()}"
        try:
            draft.write_text(dumps(message))
            draft.rename(f"{draft}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for file in self._messages(queue):
            # Of several workers, the one that deletes a message has it. A power cut can leave one empty.
            with suppress(FileNotFoundError, ValueError):
                data = file.read_bytes()
                file.unlink()
                return loads(data)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"
