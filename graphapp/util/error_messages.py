"""Find the line of an error message that says what went wrong."""

import re

_PYTHON_TRACEBACK = "Traceback (most recent call last):"
_JAVA_CAUSE = re.compile(r"^Caused by: (.+)", re.MULTILINE)
_UNINDENTED = re.compile(r"^\S.*", re.MULTILINE)
_SURROUNDINGS = re.compile(
    r"denied|forbidden|unauthori[sz]ed|not authori[sz]ed|authenticat|credential|insufficient privilege|expired token"
    r"|connection ?(refused|reset|closed|error|timed out|was closed)|could not connect|broken ?pipe|unreachable"
    r"|name resolution|certificate|throttl|rate limit|quota|no space left|disk full"
    r"|service unavailable|preempt|evicted|deadlock|lock wait",
    re.IGNORECASE,
)


def main_line(message: str) -> str:
    """The exception that ends a Python traceback, the root cause of a Java one, or else the first line.

    A first line that only introduces the next, as dbt's "Database Error in model x" does, is given with it.
    """
    if causes := _JAVA_CAUSE.findall(message):
        return causes[-1].strip()
    if raised := _PYTHON_TRACEBACK in message and _UNINDENTED.search(
        message.rpartition(_PYTHON_TRACEBACK)[2].partition("\n")[2]
    ):
        return raised[0].strip()
    first, _, rest = message.strip().partition("\n")
    following = rest.partition("\n")[0]
    introduces = first.rstrip().endswith(":") or (
        following.startswith(" ") and not following.lstrip().startswith("at ")
    )
    return f"{first.rstrip().rstrip(':')}: {following.strip()}" if introduces and following.strip() else first.strip()


def blames_the_surroundings(message: str) -> bool:
    """Whether it is about access, the network or the machine, which no data upstream could have caused."""
    return bool(_SURROUNDINGS.search(main_line(message)[:1000]))
