"""What the client raises."""

from typing import Any


class ClientError(Exception):
    """`status` is that of the server's reply, or None if there was none. `reply` is its JSON, if it had any."""

    def __init__(self, message: str, status: int | None = None, reply: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.message, self.status, self.reply = message, status, reply or {}


class BadRequest(ClientError):
    """The question or the event is not valid."""


class Ambiguous(BadRequest):
    """A name can mean several things."""

    @property
    def candidates(self) -> list[str]:
        return [candidate["nodeId"] for candidate in self.reply["candidates"]]

    def __str__(self) -> str:
        return "\n  ".join([self.message, *self.candidates])


class NotFound(ClientError):
    @property
    def suggestions(self) -> list[str]:
        return self.reply.get("suggestions", [])

    def __str__(self) -> str:
        return "\n  ".join([f"{self.message} Did you mean:", *self.suggestions]) if self.suggestions else self.message


class NotAllowed(ClientError):
    """The token is missing, is not valid, or lacks a role."""


class Unavailable(ClientError):
    """The server could not be reached, or stayed busy, through several tries."""
