"""All that is public besides the API, as the places that tests.promises.breaks compares."""

import argparse
import hashlib
import inspect
import json
import re
import typing

from django.core.management import get_commands, load_command_class
from django.urls import get_resolver

from graphapp.management.summaries import COMMANDS
from lineage_viewer import rows
from tests.promises.breaks import STEP
from tests.support.server import ROOT

_SETTING = re.compile(r"""(whole_number\(|comma_list\()?\s*["'](LINEAGE_[A-Z_]+)["']""")


def current():
    places = of_routes(get_resolver().url_patterns) | of_module(rows) | of_migrations(ROOT / "graphapp" / "migrations")
    sources = (path for package in ("lineage_viewer", "graphapp") for path in (ROOT / package).rglob("*.py"))
    places |= of_settings("\n".join(path.read_text() for path in sources))
    for name in COMMANDS:
        places |= of_parser(f"command {name}", load_command_class(get_commands()[name], name).create_parser("", name))
    return json.loads(json.dumps(places, default=str))


def of_routes(patterns, prefix="/"):
    """The pages and probes. The API has its schema, and the panel's fragments serve only our own scripts."""
    places = {}
    for pattern in patterns:
        route = prefix + re.sub(r"<[^>]*>", "{}", str(pattern.pattern))
        if not route.startswith("/api/") and "/panel" not in route:
            inner = getattr(pattern, "url_patterns", None)
            places |= {f"route {route}": {}} if inner is None else of_routes(inner, route)
    return places


def of_settings(source):
    places = {}
    for reader, name in _SETTING.findall(source):
        place = places.setdefault(f"setting {name}", {})
        if reader:
            place["types"] = [reader.rstrip("(")]
    return places


def of_migrations(folder):
    files = sorted(folder.glob("[0-9]*.py"))
    return {
        f"migration {path.stem}": {"value": hashlib.sha256(path.read_text().encode()).hexdigest()} for path in files
    }


def of_parser(place, parser):
    places, position = {place: {}}, 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                places |= of_parser(f"{place}{STEP}{name}", inner)
        elif action.help != argparse.SUPPRESS:
            position += not action.option_strings
            for name in action.option_strings or [f"argument {position}"]:
                places[f"{place}{STEP}{name}"] = _of_argument(action)
    return places


def _of_argument(action):
    counts = {None: ["1"], "?": ["0", "1"], "+": ["1", "many"], "*": ["0", "1", "many"]}
    # Whether argparse calls a positional with `*` required depends on Python's version.
    known = {"required": action.required and action.nargs != "*"}
    known["types"] = [f"takes {count}" for count in counts.get(action.nargs, [action.nargs])]
    if isinstance(action, argparse._AppendAction):
        known["types"].append("repeats")
    if action.type in (int, float):
        known["value"] = action.type.__name__
    if action.choices:
        known["choices"] = list(action.choices)
    if action.default not in (None, argparse.SUPPRESS):
        known["default"] = action.default
    return known


def of_module(module):
    places = {}
    for name in module.__all__:
        place, value = f"{module.__name__}.{name}", getattr(module, name)
        places[place] = {} if callable(value) else {"value": value}
        if typing.is_typeddict(value):
            for key, hint in typing.get_type_hints(value).items():
                places[f"{place}{STEP}{key}"] = {"given": True, "types": _type_names(hint)}
        elif callable(value):
            places |= _of_signature(place, inspect.signature(value))
            places |= {f"{place}{STEP}is a {base.__name__}": {} for base in getattr(value, "__mro__", ())[1:]}
    return places


def _of_signature(place, signature):
    places = {}
    for position, (name, parameter) in enumerate(signature.parameters.items(), 1):
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        known = {"types": _type_names(parameter.annotation)}
        if parameter.default is not parameter.empty:
            known["default"] = repr(parameter.default)
        elif not is_variadic:
            known["required"] = True
        if parameter.kind != parameter.KEYWORD_ONLY:
            known["value"] = f"argument {position}"
        places[f"{place}{STEP}{name}"] = known
    places[f"{place}{STEP}returns"] = {"given": True, "types": _type_names(signature.return_annotation)}
    return places


def _type_names(hint):
    if hint is inspect.Signature.empty:
        return []
    members = typing.get_args(hint) if type(hint).__name__ in ("UnionType", "_UnionGenericAlias", "Union") else [hint]
    return [getattr(typing.get_origin(member) or member, "__name__", "NoneType") for member in members]
