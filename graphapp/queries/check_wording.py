"""A check's reply in words: as plain text, and as Markdown for a pull request's comment."""

import re
from collections.abc import Iterator
from urllib.parse import urlencode

from graphapp.queries.shapes.check import CheckedModel, CheckFinding, CheckReply
from graphapp.render.text_width import printable
from graphapp.util.column_names import listed
from graphapp.util.text import plural

TITLES = {
    "breaks": "Breaks",
    "blocked": "Cannot run, as something upstream breaks",
    "changes": "Changes in value",
    "unknown": "Cannot be known",
}
CHANGES = {
    "added": "added",
    "removed": "removed",
    "retyped": "retyped",
    "changed": "changed in logic",
    "unknown": "not comparable",
}
_ROWS = "its rows are chosen differently, which bears on every column"
_LONGEST_COMMENT = 60_000  # GitHub takes 65,536 characters
_MOST_NAMES = 20
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!$]")


def sections(reply: CheckReply) -> list[tuple[str, str, list[CheckFinding]]]:
    """The verdict, title and findings of each that has any."""
    return [(verdict, title, found) for verdict, title in TITLES.items() if (found := getattr(reply, verdict))]


def headline(reply: CheckReply) -> str:
    if not reply.models and not sections(reply):
        return f"No change: {plural(reply.compared, 'model')} compared with production."
    counts = {"cannot run": reply.blocked, "would change in value": reply.changes, "cannot be judged": reply.unknown}
    rest = ", ".join(f"{len(found):,} {words}" for words, found in counts.items() if found)
    is_sure = not (reply.unknown or reply.notices)
    first = f"This change breaks {plural(len(reply.breaks), 'thing')}." if reply.breaks else ""
    return (first or ("Nothing breaks." if is_sure else "Nothing is known to break.")) + (
        f" Downstream, {rest}." if rest else ""
    )


def changes_of(model: CheckedModel) -> Iterator[tuple[str, list[str]]]:
    """Each kind of change in words, with its columns."""
    if model.change != "changed":
        yield "a new model" if model.change == "added" else "no longer built", []
        return
    for change, words in CHANGES.items():
        types = change == "retyped"
        found = [one for one in model.columns if one.change == change]
        if names := [f"{one.name} ({one.type_before} to {one.type_after})" if types else one.name for one in found]:
            yield words, names
    if model.rows_changed:
        yield _ROWS, []
    elif same := sum(column.change == "same" for column in model.columns):
        yield f"{plural(same, 'column')} the same", []


def as_plain_text(reply: CheckReply) -> Iterator[str]:
    yield headline(reply)
    if reply.models:
        yield from ("", f"Changed: {len(reply.models):,} of {plural(reply.compared, 'model')}")
    for model in reply.models:
        yield f"  {model.name}" + (f"  ({model.node_id})" if model.node_id else "")
        yield from (f"    {words}{': ' if names else ''}{', '.join(names)}" for words, names in changes_of(model))
    for _, title, findings in sections(reply):
        yield from ("", f"{title}: {len(findings):,}")
        for found in findings:
            notes = [found.kind, *([f"owned by {', '.join(found.owners)}"] if found.owners else [])]
            notes += [f"last ran {found.last_ran[:19]}Z"] if found.last_ran else []
            yield f"  {found.name}  ({'; '.join(notes)})"
            yield f"    {found.why}" + (f". Columns: {', '.join(found.columns)}" if found.columns else "")
    if reply.owners:
        yield from ("", "Owners to tell:", *(f"  {one.name}  ({_some(one.concerns)})" for one in reply.owners))
    if reply.notices:
        yield from ("", *reply.notices)


def _some(names: list[str]) -> str:
    return listed(names, _MOST_NAMES)


def link_of(found: CheckFinding) -> str | None:
    """Below the site's root."""
    node_id = found.node_id if found.kind in ("job", "service") else next(iter(found.dataset_ids), None)
    if node_id is None:
        return None
    return f"services?{urlencode({'select': node_id})}" if found.kind == "service" else _graph_link(node_id)


def _graph_link(node_id: str, **more: str) -> str:
    return f"graph?{urlencode({'nodeId': node_id, 'view': 'time', **more})}"


def as_markdown(reply: CheckReply, site: str) -> str:
    """`site` is the viewer's address. What does not fit in a comment is left out, from the end."""
    lines = list(_markdown_lines(reply, site.rstrip("/")))
    room = _LONGEST_COMMENT
    for count, line in enumerate(lines):
        if (room := room - len(line.encode()) - 1) < 0:
            lines[count:] = "", f"{plural(len(lines) - count, 'more line')} did not fit. Run the check for all of it."
            break
    return "\n".join(lines) + "\n"


def _markdown_lines(reply: CheckReply, site: str) -> Iterator[str]:
    def linked(name: str, link: str | None) -> str:
        return f"[{_escaped(name)}]({site}/{link})" if link else _escaped(name)

    def section(title: str, findings: list[CheckFinding]) -> Iterator[str]:
        yield from (
            "",
            f"#### {title}: {len(findings):,}",
            "",
            "| What | Why | Owners | Last ran |",
            "|---|---|---|---|",
        )
        for found in findings:
            why = found.why + (f". Columns: {_some(found.columns)}" if found.columns else "")
            last = f"{found.last_ran[:16].replace('T', ' ')} UTC" if found.last_ran else ""
            cells = (
                f"{linked(found.name, link_of(found))} ({found.kind})",
                _escaped(why),
                _escaped(_some(found.owners)),
                last,
            )
            yield f"| {' | '.join(cells)} |"

    yield f"### Lineage check: {headline(reply)}"
    for notice in reply.notices:
        yield from ("", f"> {_escaped(notice)}")
    if reply.owners:
        yield from ("", f"**Owners to tell:** {_escaped(_some([owner.name for owner in reply.owners]))}")
    yield from section(TITLES["breaks"], reply.breaks) if reply.breaks else ()
    if reply.models:
        yield from ("", f"#### Changed: {len(reply.models):,} of {plural(reply.compared, 'model')}", "")
    for model in reply.models:
        changes = "; ".join(f"{words}{': ' if names else ''}{_some(names)}" for words, names in changes_of(model))
        yield f"- {linked(model.name, model.node_id and _graph_link(model.node_id, tab='impact'))}: {_escaped(changes)}"
    for verdict, title, findings in sections(reply):
        yield from section(title, findings) if verdict != "breaks" else ()


def _escaped(text: str) -> str:
    """Names stay text. A word joiner keeps one from mentioning a person, or from becoming a link by itself."""
    text = _MARKUP.sub(r"\\\g<0>", printable(text))
    return re.sub(r"@|:(?=//)|www(?=\.)", "\\g<0>\u2060", text)
