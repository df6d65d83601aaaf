"""Mask the values that a text gives to names such as `password`, in whichever language it is written.

One pass finds each name that something is assigned to. A value is either masked, and then passed over, or refused
after a look at a few characters, so the time is linear in the text.
"""

import re

from graphapp.util.secrets.keys import Secrecy, secrecy_of
from graphapp.util.secrets.url_credentials import MASK

_QUOTE = r"\\{0,7}+[\"']"  # in JSON within JSON, quotes come escaped
_SETTING = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]++)(?:
        (?:{_QUOTE}\]?|`)?[ \t]*+(?P<assigned>:[ \t]*+str[ \t]*+=|:=|=>|={{1,2}}|%3[Dd]|:(?!:|//))
            (?:\s++(?=["'][^"'\n]{{0,200}}["'](?!:))|[ \t]*+)
      | {_QUOTE}\s*+,\s*+{_QUOTE}value{_QUOTE}\s*+(?P<paired>:)\s*+
      | {_QUOTE}(?P<listed>,)\s*+(?={_QUOTE})
      | (?P<tagged>>|</name>\s*+<value>)
      | (?P<spaced>[ \t]++|\s++(?='))
    )""",
    re.VERBOSE,
)
_OPENING = re.compile(r"""[bBrRuUfNE]?(\\{0,7}+)(\$\$|\"\"\"|'''|["'])(?![ \t]*+(?:\|\||\+[ \t]))""")
_QUOTED = {
    "'": re.compile(r"(?:[^'\\]++|\\.|'')*+", re.DOTALL),
    '"': re.compile(r'(?:[^"\\]++|\\.|"")*+', re.DOTALL),
}
# Up to a space or a quote, or to the mark before the next setting.
_WORD = re.compile(r"""(?:[^\s"'`&;,)\]}\\<]++|\\(?![\\"'n])|<(?!/)|[&;,](?![\w. -]{1,40}=|[\s"']|$)|[)\]}](?=\w))++""")
_BRACED = re.compile(r"""\{(?![\s"'\\{])(?:[^{}\n]|\}\})*+\}|[(\[](?=["'])[^()\[\]]*+[)\]]""")
_UP_TO_SEMICOLON = re.compile(r"""[^;="'\n]*+(?=;)""")
_REST_OF_LINE = re.compile(r"""[^\r\n"'\\]*+""")
_WORDS_TO_LINE_END = re.compile(r"[^\s=:,;]++(?: [^\s=:,;]++)*+(?=\r?\n|$)")
_ELEMENT_TEXT = re.compile(r"[^<>]++(?=</)")
_AUTH_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Negotiate|ApiKey|Digest|OAuth|AWS4-HMAC-SHA256) +", re.IGNORECASE)
# What stands for a value that is given elsewhere, or says that there is none.
_NO_VALUE = re.compile(
    r"(?:null|none|true|false|str|\?|%s|\$\d|:[a-z_]{1,40}|(?-i:\$[A-Z_]{2,60}))(?![^\s,;&)\]}\"'])"
    r"|\$[{(]|\{\{|%\(|[{\[(][\s\"'\\{]|\(select\b|\(\w{1,60} ?=|[a-z_][\w.]{0,60}[(\[](?:[\"')]|[a-z_.]{1,60}[,)\]])",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d{1,20}\b")
_WORD_WITH_DIGITS = re.compile(r"[A-Za-z]{1,100}+\d")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z_.]{0,100}+(?![^\s,;)])")
_SQL = re.compile(r"(?<!\bto )\b(?:select|update|delete\s+from|merge\s+into)\s", re.IGNORECASE)
_SQL_BEFORE_COLUMN = re.compile(
    r"(?:\b(?:where|and|or|on|not|when|then|having|select|by|qualify)\s+|\w\s+set\s+)\(*"
    r"(?:[\"`]?\w+[\"`]?\.)?[\"`]?$",
    re.IGNORECASE,
)
_COLUMN = re.compile(r"[A-Za-z_]{1,100}+(?![^\s,;)])|\"?\w{1,100}+\"?\.[\"A-Za-z_]|\w{1,100}+\(")
_SETTER_BEFORE = re.compile(rf"(?:option|set\w*|config|put|getenv|get|header)\(\s*{_QUOTE}$", re.IGNORECASE)
_COMMAND_BEFORE = re.compile(r"(?:\bconfigure set|\blogin \S+|\bENV) $")
_LINE_START = re.compile(r"(?:\A|\n)[ \t]*$")
_CONTEXT = 60  # characters before a name

Span = tuple[int, int]


def mask_settings(text: str) -> str:
    parts, kept_from, position = [], 0, 0
    is_sql = _SQL.search(text) is not None
    while setting := _SETTING.search(text, position):
        position = setting.end()
        if (secrecy := secrecy_of(setting["name"])) and (span := _secret_value(setting, secrecy, is_sql)):
            position = max(position, span[1])
            if span[0] < span[1]:
                parts += [text[kept_from : span[0]], MASK]
                kept_from = position
    return "".join([*parts, text[kept_from:]])


def _secret_value(setting: re.Match[str], secrecy: Secrecy, is_sql: bool) -> Span | None:
    text, name, start = setting.string, setting["name"], setting.end()
    before = text[max(0, setting.start() - _CONTEXT) : setting.start()]
    is_flag, is_property = name.startswith("-"), name.count(".") > 2
    if before.lower().endswith(("unexpected ", "near ")):  # a parser's token
        return None
    if secrecy == Secrecy.MENTIONED and not (is_property or (name.isupper() and not setting[0][-1].isspace())):
        return None
    if setting["tagged"]:
        element = _ELEMENT_TEXT.match(text, start)
        return element.span() if element else None
    if setting["listed"]:
        return _quoted(text, start) if is_flag or is_property or _SETTER_BEFORE.search(before) else None
    if setting["spaced"]:
        if is_flag or _COMMAND_BEFORE.search(before) or (is_property and _LINE_START.search(before) and not is_sql):
            return None if text.startswith("-", start) else _quoted(text, start) or _unquoted(text, start)
        # As in PASSWORD 'x'. In double quotes, what follows a column is its alias.
        is_clause = text[start : start + 1] != '"' or before.rstrip().endswith(("(", '",')) or not is_sql
        return _quoted(text, start) if is_clause and secrecy == Secrecy.CERTAIN else None
    if is_sql and not is_property and setting["assigned"] == "=" and _is_about_a_column(setting, secrecy, before):
        return None
    return _quoted(text, start) or _assigned(setting, secrecy, before)


def _is_about_a_column(setting: re.Match[str], secrecy: Secrecy, before: str) -> bool:
    """Whether SQL compares or sets a column, and to no password. The same text may hold other code too."""
    text, start, is_spaced = setting.string, setting.end(), setting[0].endswith(" ")
    if _SQL_BEFORE_COLUMN.search(before):
        is_literal = bool(_OPENING.match(text, start) or _WORD_WITH_DIGITS.match(text, start))
        return secrecy < Secrecy.CERTAIN or bool(_COLUMN.match(text, start)) or (is_spaced and not is_literal)
    return is_spaced and before.rstrip().endswith((",", "(")) and bool(_COLUMN.match(text, start))


def _quoted(text: str, start: int) -> Span | None:
    """What lies between the quotes. One that is never closed reaches to the end, since errors are often cut short."""
    opening = _OPENING.match(text, start)
    if opening is None:
        return None
    if opening[1] or len(opening[2]) > 1:
        closing = re.compile(rf"(?<!\\){re.escape(opening[1] + opening[2])}").search(text, opening.end())
        end = closing.start() if closing else len(text)
    else:
        inside = _QUOTED[opening[2]].match(text, opening.end())
        end = inside.end() if inside else len(text)
    is_template = text.startswith(("{{", "${"), opening.end()) and text.endswith("}", 0, end)
    return (end, end) if is_template else (opening.end(), end)


def _assigned(setting: re.Match[str], secrecy: Secrecy, before: str) -> Span | None:
    """An unquoted value, whose end depends on the kind of text that it stands in."""
    text, name, start = setting.string, setting["name"].lower(), setting.end()
    if secrecy < Secrecy.CERTAIN and _NUMBER.match(text, start) and name != "sig":
        return None
    variable = _VARIABLE.match(text, start)
    if variable and "." in variable[0] and secrecy_of(variable[0]):  # password=settings.password
        return None
    if scheme := _AUTH_SCHEME.match(text, start):
        start = scheme.end()
    if setting["assigned"] == ":" and (scheme or name.endswith("cookie")):
        is_one_word = scheme and not scheme[0].lower().startswith(("digest", "oauth", "aws"))
        found = None if is_one_word else _REST_OF_LINE.match(text, start)
    elif before.rstrip().endswith(";"):
        found = _UP_TO_SEMICOLON.match(text, start)
    elif _LINE_START.search(before) and text[start - 1] == " ":
        found = _WORDS_TO_LINE_END.match(text, start)
    else:
        found = None
    if found and found[0] and not _BRACED.match(text, start):
        return (found.end(), found.end()) if _NO_VALUE.match(text, start) else found.span()
    return _unquoted(text, start)


def _unquoted(text: str, start: int) -> Span | None:
    found = _BRACED.match(text, start) or (None if _NO_VALUE.match(text, start) else _WORD.match(text, start))
    return found.span() if found else None
