"""Text in a CSV cell: a spreadsheet never runs it, and reading it gives the same text back."""

import re

# What databases write for a null.
_NULL_WORDS = r"(?:NULL|\\N)\Z"
_RISKY = rf"\s*[=+\-@＝＋－＠]|[\t\r\n]|{_NULL_WORDS}"
# Text that already starts with apostrophes gets one more, so that taking one off is never wrong.
_NEEDS_GUARD = re.compile(rf"'*(?:{_RISKY})")
_GUARDED = re.compile(rf"'+(?:{_RISKY})")
_NULL = re.compile(_NULL_WORDS)


def guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguarded(cell: str) -> str | None:
    if _NULL.match(cell):
        return None
    return cell[1:] if _GUARDED.match(cell) else cell
