"""Tell a log's line from what is left of a damaged event. A clock time alone does not: every event holds one."""

import re

_LOG_MARK = re.compile(rb".{0,80}?(?:\d\d:\d\d:\d\d|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b)")
# A key with its value, the end of an object, or the end of a quoted time.
_JSON_PUNCTUATION = re.compile(rb"""["']\s?:\s?(?:["'\[]|\d+[,}]|\Z)|["']\]*\}|:\d\d[^\s"']{0,20}",""")
# What a cut leaves of a pretty-printed line: a member, or the end of a value.
_END_OF_MEMBER = re.compile(rb'"|[^"]*"(?:\s?:|,?\Z)|[\w.]*[,\[]\Z|:\s')
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"')


def is_log_line(line: bytes) -> bool:
    """For example `08:00:00 INFO sent {"run": …`, but not `08:00:00Z", "run": {…`."""
    prefix = line.partition(b"{")[0]
    if not _LOG_MARK.match(prefix) or _JSON_PUNCTUATION.search(prefix) or is_end_of_object(prefix):
        return False
    is_end_of_string = line.endswith((b'"', b'",')) and (line.count(b'"') % 2 == 1 or line.startswith((b":", b'"')))
    return not is_end_of_string


def is_cut_json(line: bytes) -> bool:
    """Whether a file that opens with this line is JSON that has lost its start, as after `tail -c` or `split`."""
    if is_log_line(line):
        return False
    prefix = line.partition(b"{")[0]
    return bool(_closes_more_than_it_opens(line) or _JSON_PUNCTUATION.search(prefix) or _END_OF_MEMBER.match(line))


def is_end_of_object(text: bytes) -> bool:
    """For example `ITE"}}}]}`. It takes a quote, since logs have stray brackets too."""
    return b'"' in text and text.rstrip(b" ,]").endswith(b"}") and _closes_more_than_it_opens(text)


def has_unopened_brackets(line: bytes) -> bool:
    """For a line that starts with a bracket, so that its strings can be told from the rest."""
    return line.endswith(b"}") and _closes_more_than_it_opens(_STRING.sub(b"", line))


def _closes_more_than_it_opens(text: bytes) -> bool:
    return text.count(b"}") + text.count(b"]") > text.count(b"{") + text.count(b"[")
