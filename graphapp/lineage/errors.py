"""Why a question has no answer."""

from typing import NamedTuple


class LineageError(Exception):
    pass


class NotFound(LineageError):
    def __init__(self, message: str, suggestions: list[str] | None = None) -> None:
        super().__init__(message)
        self.suggestions = suggestions or []


class Candidate(NamedTuple):
    node_id: str
    namespace: str
    name: str


class Ambiguous(LineageError):
    def __init__(self, message: str, candidates: list[Candidate]) -> None:
        super().__init__(message)
        self.candidates = candidates


class BadQuestion(LineageError):
    pass
