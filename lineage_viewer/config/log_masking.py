"""Keeps secrets out of the log, whichever library words the message."""

import logging
import re
import traceback

_SECRETS = re.compile(
    r"(\blvt_[0-9a-f]{12}_)[0-9a-f]+"  # a token, of which the id may stay
    r"|(://[^\s/:@]*:)[^\s/]+(?=@)"
    r"|(password=|client_secret=)[^\s&]+"
)


def redacted(text: str) -> str:
    return _SECRETS.sub(lambda match: f"{match[1] or match[2] or match[3]}***", text)


class Redact(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        try:
            record.msg, record.args = redacted(record.getMessage()), None
        except (TypeError, ValueError):  # a filter's error would reach the code that logged
            record.msg, record.args = redacted(f"{record.msg} {record.args}"), None
        if record.exc_info:
            record.exc_text = redacted("".join(traceback.format_exception(*record.exc_info)).rstrip("\n"))
        return True
