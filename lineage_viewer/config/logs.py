"""The two forms of a log line, and the logging configuration."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from lineage_viewer.config import environment
from lineage_viewer.config.log_masking import redacted

LEVELS = ("debug", "info", "warning", "error")

request_id: ContextVar[str] = ContextVar("request_id", default="")


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = super().formatMessage(record)
        return f"{line} [{redacted(request_id.get())}]" if request_id.get() else line


class JsonFormatter(logging.Formatter):
    """One object a line. Code adds keys of its own with `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id.get() or None,
            "exception": record.exc_text,  # as the Redact filter has worded it
            **getattr(record, "fields", {}),
        }
        return json.dumps({key: _safe(value) for key, value in entry.items() if value is not None})


def _safe(value: object) -> object:
    return value if isinstance(value, int | float) else redacted(str(value))


def configuration() -> dict[str, Any]:
    """With DEBUG off, Django's own would mail errors to the admins and print nothing."""
    form = environment.one_of("LINEAGE_LOG_FORMAT", ("text", "json"), "text")
    level = logging.getLevelNamesMapping()[environment.one_of("LINEAGE_LOG_LEVEL", LEVELS, "warning").upper()]
    logging.captureWarnings(form == "json")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": {"()": JsonFormatter if form == "json" else TextFormatter}},
        "filters": {"redact": {"()": "lineage_viewer.config.log_masking.Redact"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": ["redact"]}},
        # Libraries' debug lines hold what they send and receive, secrets included.
        "root": {"handlers": ["stderr"], "level": max(level, logging.INFO)},
        "loggers": {
            "apprise": {"level": logging.CRITICAL},  # its warnings quote destinations, which are secrets
            "django": {"handlers": [], "level": "ERROR"},
            "graphapp": {"level": level},
            "lineage_viewer": {"level": level},
        },
    }
