"""Mark the names whose plain ids are equal, as those of `a:b` and `c`, and of `a` and `b:c` are."""

import re
from collections.abc import Iterable
from itertools import islice

from graphapp.models.db import sql
from graphapp.util.ids import MOST_SEPARATORS, Name, key_of


def mark_shared_ids(kind: str, names: Iterable[Name]) -> None:
    """Call it after adding or removing these datasets or jobs."""
    texts = {text for name in names if (text := f"{name.namespace}:{name.name}").count(":") > 1}
    readings = [
        [key_of(text[: cut.start()], text[cut.end() :]) for cut in islice(re.finditer(":", text), MOST_SEPARATORS)]
        for text in texts
    ]
    select = f"SELECT id, shares_id FROM graphapp_{kind} WHERE id IN ({{keys}})"
    marked: dict[int, bool] = dict(sql.fetch_in(select, [key for keys in readings for key in keys]))
    stored = [[key for key in keys if key in marked] for keys in readings]
    wrong = [key for keys in stored for key in keys if bool(marked[key]) != (len(keys) > 1)]
    sql.execute_in(f"UPDATE graphapp_{kind} SET shares_id = NOT shares_id WHERE id IN ({{keys}})", wrong)
