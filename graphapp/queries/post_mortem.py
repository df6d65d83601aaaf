"""Write an incident up in Markdown."""

import re
from collections.abc import Iterator

from graphapp.queries.shapes.incidents import IncidentDetail
from graphapp.util.durations import duration_text
from graphapp.util.times import SECOND, parse_time

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!$]")
_STEP_MARKS = {"done": "x", "due": " ", "too_early": " "}


def _text(text: str) -> str:
    """Users' text stays text, on one line, and mentions nobody."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split())).replace("@", "@\u200b")


def _time(time: str | None) -> str:
    return f"{time[:10]} {time[11:19]} UTC" if time else ""


def post_mortem(incident: IncidentDetail) -> str:
    return "\n".join(_lines(incident)) + "\n"


def _lines(incident: IncidentDetail) -> Iterator[str]:
    cause = incident.cause
    lasted = (parse_time(incident.resolved_at or incident.at) or 0) - (parse_time(incident.opened_at) or 0)
    yield from (f"# Incident: {_text(cause.summary)}", "")
    yield f"- **State:** {incident.state}, as of {_time(incident.at)}"
    yield f"- **Opened:** {_time(incident.opened_at)}"
    if incident.resolution:
        yield f"- **Resolved:** {_time(incident.resolved_at)}. {_text(incident.resolution.reason)}"
    yield f"- **Lasted:** {duration_text(max(lasted, 0) / SECOND)}{'' if incident.resolution else ' so far'}"
    yield f"- **Id:** {incident.id}"
    yield from ("", f"## {'Cause' if cause.certain else 'Likely cause'}", "", f"{_text(cause.summary)}.", "")
    yield from (f"- {_text(sentence)}" for sentence in cause.evidence)
    if incident.symptoms:
        yield from ("", "## Symptoms", "", *(f"- {_text(one.summary)}" for one in incident.symptoms))
    yield from ("", "## Who was affected", "")
    if incident.datasets:
        yield from ("| Dataset | Bad from | Until | Owners |", "|---|---|---|---|")
        for one in incident.datasets:
            cells = (_text(one.name), _time(one.since), _time(one.until) or "still bad", _text(", ".join(one.owners)))
            yield f"| {' | '.join(cells)} |"
        yield ""
    for title, names in (
        ("Waiting", incident.waiting),
        ("Exposures", [one.name for one in incident.exposures]),
        ("Services", list(dict.fromkeys(one.service_id for one in incident.services))),
        ("Owners", incident.owners),
    ):
        yield from [f"- **{title}:** {_text(', '.join(names))}"] if names else []
    yield from ("", "## Plan", "")
    for step in incident.plan.steps:
        yield f"{step.number}. [{_STEP_MARKS[step.state]}] {_text(step.title)}. {_text(step.note)}".rstrip()
    if incident.plan.commands:
        yield from ("", "```sh", *(one.command for one in incident.plan.commands), "```")
    yield from ("", "## Timeline", "")
    for entry in incident.timeline:
        yield f"- {_time(entry.time)}: {_text(entry.text)}{f' ({_text(entry.by)})' if entry.by else ''}"
