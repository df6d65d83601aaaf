"""Mask passwords, keys and tokens in a text or in a facet."""

import re
from typing import Any

from graphapp.util.secrets.assignments import mask_settings
from graphapp.util.secrets.keys import HINTS, Secrecy, secrecy_of
from graphapp.util.secrets.url_credentials import MASK, mask_logins, without_credentials

_ARGUMENT = r"""(?:'[^']*+'|"[^"]*+"|[^\s"']++)"""
_SOME_ARGUMENTS = r"\b[^\n|;]{0,300}?\s"
# Secrets that no name announces. Each pattern keeps its first group, and is tried only on a text that holds a hint.
_FORMS = [
    (hints, re.compile(pattern))
    for hints, pattern in (
        (
            ("identified",),
            r"(?i)(\bIDENTIFIED\s++(?:WITH\s++\S{1,60}\s++(?:BY|AS)|BY(?:\s++(?:PASSWORD|VALUES))?)\s++)"
            r"""(?:'(?:[^']|'')*+'|"[^"]*+"|(?-i:(?<=BY\s))[^\s;]++|[^\s;]++(?=;|$|\s+default\b))""",
        ),
        (("private key",), r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:[^-]++|-(?!----))*+"),
        (("bearer ",), r"(\b[Bb]earer )(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{8,}+"),
        (("mysql", "mariadb"), rf"(\b(?:mysql|mysqldump|mysqladmin|mariadb){_SOME_ARGUMENTS}-p){_ARGUMENT}"),
        (
            ("sshpass", " login", "beeline", "mongo"),
            rf"(\b(?:sshpass|(?:docker|az|helm registry) login|beeline|mongo(?:sh|dump|restore|export|import)?)"
            rf"{_SOME_ARGUMENTS}-p ?){_ARGUMENT}",
        ),
        (("sqlcmd", "bcp "), rf"(\b(?:sqlcmd|bcp){_SOME_ARGUMENTS}-P ?){_ARGUMENT}"),
        (("redis-cli",), rf"(\bredis-cli{_SOME_ARGUMENTS}-a ){_ARGUMENT}"),
        (("curl",), rf"""(\bcurl{_SOME_ARGUMENTS}(?:-u ?|--(?:proxy-)?user[ =])["']?[^\s:]{{0,128}}:)[^\s"']++"""),
        (("sqlplus", "sqlldr", "pdp "), rf"(\b(?:sqlplus|sqlldr|expdp|impdp){_SOME_ARGUMENTS}[\w=]{{1,60}}/)[^\s@]++"),
        (("akia",), r"""(\bAKIA[A-Z0-9]{16}["']?[\s,:]{1,9}["']?)[A-Za-z0-9/+]{40}"""),
        (("hooks.slack",), r"(hooks\.slack\.com/services/)[\w/]++"),
        (("eyj",), r"(?<![\w-])()eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
        (
            ("ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xox", "_live_", "dapi", "aiza", "lvt_"),
            r"(?<![\w-])(gh[pos]_|github_pat_|glpat-|xox[abps]-|[sr]k_live_|dapi(?=[0-9a-f]{32})|AIza|lvt_)[\w-]{20,}+",
        ),
    )
]
_ALL_HINTS = sorted({"@", *HINTS, *(hint for hints, _ in _FORMS for hint in hints)})
# JSON may spell any letter as an escape.
_HINTS_IN_JSON = [hint.encode() for hint in (*_ALL_HINTS, *(f"\\u00{digit}" for digit in "234567"))]
# Their keys are the names of columns, and a column may well be called `password`.
_BY_COLUMN = frozenset({"schema", "columnLineage", "lineage", "dataQualityMetrics", "subset"})


def may_hold_secret(json: bytes) -> bool:
    """False only if masking would change nothing. It is far quicker than decoding."""
    return any(map(json.lower().__contains__, _HINTS_IN_JSON))


def mask_text(text: str) -> str:
    holds = text.lower().__contains__
    if not any(map(holds, _ALL_HINTS)):
        return text
    if "@" in text:
        text = mask_logins(text)
    for hints, form in _FORMS:
        if any(map(holds, hints)):
            text = form.sub(rf"\1{MASK}", text)
    return mask_settings(text) if any(map(holds, HINTS)) else text


def mask_facet(name: str, facet: Any) -> Any:
    return _masked(facet, by_key=False) if name in _BY_COLUMN else _masked_under(name, facet)


def _masked(value: Any, *, by_key: bool) -> Any:
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, list):
        return [
            MASK if _is_value_of_flag(before, item) else _masked(item, by_key=by_key)
            for before, item in zip([None, *value], value, strict=False)
        ]
    if not isinstance(value, dict):
        return value
    # As in the environmentVariables and tags facets.
    label = next((value[key] for key in ("name", "key") if isinstance(value.get(key), str)), "")
    masked = {
        _masked_key(key): _masked_under(label if key == "value" else key, item)
        if by_key
        else _masked(item, by_key=False)
        for key, item in value.items()
    }
    return masked | identity_in(value)


def identity_in(holder: dict[str, Any]) -> dict[str, str]:
    """The namespace and name of a dataset or job, spelled so that they still find it."""
    if not isinstance(namespace := holder.get("namespace"), str):
        return {}
    name = {"name": holder["name"]} if isinstance(holder.get("name"), str) else {}
    return {"namespace": without_credentials(namespace), **name}


def _masked_key(key: str) -> str:
    return mask_text(key) if "://" in key else key


def _is_value_of_flag(flag: Any, value: Any) -> bool:
    """As in a command's arguments: ["--password", "x"]."""
    is_flag = isinstance(flag, str) and flag.startswith("-") and "=" not in flag and " " not in flag
    return is_flag and isinstance(value, str) and not value.startswith("-") and secrecy_of(flag) >= Secrecy.LIKELY


def _masked_under(key: str, value: Any) -> Any:
    secrecy = secrecy_of(key)
    if secrecy == Secrecy.CERTAIN or (secrecy and isinstance(value, str)):
        return _blanked(value)
    return _blanked(value) if secrecy == Secrecy.LIKELY and isinstance(value, list) else _masked(value, by_key=True)


def _blanked(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_blanked, value))
    if isinstance(value, dict):
        return {key: _blanked(item) for key, item in value.items()}
    return value if value is None or isinstance(value, bool) else MASK
