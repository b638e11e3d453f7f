"""One JSON object a line on standard error. Nothing that a client sent is ever logged."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

_logger = logging.getLogger("intone.service")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def logging_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "intone": {"level": level.upper(), "handlers": [], "propagate": True},
            # Both quote what clients send: uvicorn logs query strings at the level below this.
            "uvicorn.error": {"level": "WARNING"},
            "python_multipart": {"level": "CRITICAL"},
        },
    }


def log(message: str, **fields: object) -> None:
    _logger.info(message, extra={"fields": fields})


def log_fault(message: str) -> None:
    """Log the exception being handled."""
    _logger.exception(message)
