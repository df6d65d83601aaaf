"""How much room each card keeps. It must not depend on the stop, or cards would move with the slider."""

from graphapp.lineage.graph.model import ALL_LOADS
from graphapp.render.cards.arrangement import Room
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.notes import Notes
from graphapp.render.cards.options import Options

RESERVED_ROWS = 3
USUAL_MAX_ROWS = 8
ALL_ROWS = 200
ROWS_STEP = 10  # room for an opened card grows in steps, so that a row more or less moves nothing
PATH_LINES = 4  # on a dataset, for a traced column's path; under a job, for that path's labels
MOST_PATH_LINES = 12
LABEL_GUTTER = 190  # with no job to pass under, a label stands between two cards


def plan_room(contents: Contents, options: Options, notes: Notes) -> Room:
    versioned, comparing = contents.view == "version", notes.compared is not None
    # Outside the version view a dataset has one row, and a line for its partition or logical date.
    dataset_rows = (RESERVED_ROWS if versioned else 1 + (contents.view == "time")) + comparing
    job_rows = RESERVED_ROWS if versioned else 1 + comparing
    rows: dict[str, int] = {}
    if versioned:
        unfolding = contents.earlier_loads.keys() if ALL_LOADS in options.loads else options.loads
        rows = dict.fromkeys(unfolding, USUAL_MAX_ROWS + 2)
        for card in options.all_rows & contents.entries.keys():
            steps = (len(contents.entries[card]) + 1) // ROWS_STEP + 1
            rows[card] = min(ALL_ROWS + 2, steps * ROWS_STEP)
    path = PATH_LINES if notes.path else 0
    tall = frozenset(
        (card, rows.get(card, dataset_rows) + column_lines(notes, card)) for card in rows.keys() | notes.page_sizes
    )
    gutter = LABEL_GUTTER if path and (options.hide_runs or options.namespaces) else 0
    return Room(dataset_rows + path, job_rows + path, 1 + path, tall, gutter)


def column_lines(notes: Notes, card: str) -> int:
    """The lines of a card's room that its rows leave free: a heading and a page if it is unfolded, and the path's."""
    page = notes.page_sizes.get(card)
    return (0 if page is None else 1 + page) + (PATH_LINES if notes.path else 0)
