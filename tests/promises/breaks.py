"""What counts as breaking a promise. An addition never does."""

import operator
import re

_TIGHTER = {"maximum": operator.lt, "maxLength": operator.lt, "maxItems": operator.lt}
_TIGHTER |= {"minimum": operator.gt, "minLength": operator.gt, "minItems": operator.gt}
BOUNDS = tuple(_TIGHTER)
STEP = " > "


def in_interface(released, current):
    """Both map a place, such as `serve > --port`, to what is known of it.

    That is any of `types`, `choices`, `required`, `default`, `value` and the BOUNDS. `given` marks what the product
    gives, as opposed to what it takes.
    """
    found = []
    for place, old in released.items():
        if place in current:
            found += [f"{place}: {change}" for change in _changes(old, current[place])]
        elif _parent(place) in current or not _parent(place):
            found.append(f"{place}: is gone")
    for place, new in current.items():
        is_demanded = new.get("required") and not new.get("given") and _parent(place) in released
        if is_demanded and not released.get(place, {}).get("required"):
            found.append(f"{place}: is newly required")
    return found


def without_upgrade_step(found, changelog):
    """A break is allowed if the changelog's upgrade steps name the thing in backticks. An edited migration never is."""
    steps = "".join(re.findall(r"^### Upgrading\n(.*?)(?=^##|\Z)", changelog, re.MULTILINE | re.DOTALL))
    names = {one: one.partition(": ")[0].split()[-1] for one in found}
    return [one for one, name in names.items() if f"`{name}`" not in steps or one.startswith("migration ")]


def _parent(place):
    return place.rpartition(STEP)[0]


def _changes(old, new):
    for key in ("default", "value"):
        if key in old and old[key] != new.get(key):
            yield f"its {key} was {old[key]!r}, and is {new.get(key)!r}"
    if "choices" in new and (lost := [choice for choice in old.get("choices", ()) if choice not in new["choices"]]):
        yield f"has lost {lost}"
    before, now = set(old.get("types", ())), set(new.get("types", ()))
    if not (_covers(before, now) if old.get("given") else _covers(now, before)):
        yield f"its type was {sorted(before) or 'any'}, and is {sorted(now) or 'any'}"
    if old.get("given"):
        if old.get("required") and not new.get("required"):
            yield "may now be absent"
        return
    if "choices" in new and "choices" not in old:
        yield f"is now limited to {new['choices']}"
    for bound, is_tighter in _TIGHTER.items():
        if bound in new and (bound not in old or is_tighter(new[bound], old[bound])):
            yield f"its {bound} is now {new[bound]}"


def _covers(wide, narrow):
    """No type at all means any."""
    return not wide or (bool(narrow) and narrow <= wide | ({"integer"} if "number" in wide else set()))


def in_reply(released, current, place):
    """An object may gain keys. Nothing else may differ."""
    if isinstance(released, dict) and isinstance(current, dict):
        return [
            change
            for key, value in released.items()
            for change in (
                in_reply(value, current[key], f"{place}{STEP}{key}")
                if key in current
                else [f"{place}{STEP}{key}: is gone"]
            )
        ]
    if isinstance(released, list) and isinstance(current, list):
        if len(released) != len(current):
            return [f"{place}: had {len(released)} items, and has {len(current)}"]
        pairs = enumerate(zip(released, current, strict=True))
        return [change for index, pair in pairs for change in in_reply(*pair, f"{place}{STEP}{index}")]
    is_same = released == current and type(released) is type(current)
    return [] if is_same else [f"{place}: was {released!r}, and is {current!r}"]
