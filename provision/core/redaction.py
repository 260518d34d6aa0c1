"""Removes secrets from text that is about to be shown, logged or written to a project file."""

import logging
import re
from urllib.parse import quote

REFERENCE = re.compile(r"\$\{(\w+)\}")
_REFERENCE = REFERENCE.pattern.replace("(", "(?:")
_SECRET_KEY = r"(?:[\w-]*(?:token|key|secret|password|passwd|pwd|jwt|signature|sig|credential|auth)|code)"
# What to look for in a URL, and what to leave in its place. A ${VARIABLE} is no secret, and stays.
_IN_URLS = (
    (rf"(?i)(https?://)(?!(?:[^/\s:]*:)?{_REFERENCE}@)[^/\s]*@", r"\1"),
    (rf"(\w://[^/\s:@]+):(?!{_REFERENCE}@)[^/\s]*@", r"\1@"),
    (rf"(https?://[^/\s]+(?:/conda)?)/t/(?!{_REFERENCE})[^/\s]+", r"\1"),
    (rf"(?i)\?(?:[^\s#]*&)?{_SECRET_KEY}=(?!{_REFERENCE})[^\s#]*", ""),
    (rf"(?i)(://[^\s#]*)#(?:\S*&)?{_SECRET_KEY}=(?!{_REFERENCE})\S*", r"\1"),
)
# Shorter values would be found in innocent text.
_SHORTEST_SECRET = 6

# Kept for the whole process, because any later message may quote a server's answer.
_references: dict[str, str] = {}


def register_secret(variable: str, value: str) -> None:
    """From now on, `redact` writes ${variable} in place of the value."""
    if len(value) >= _SHORTEST_SECRET:
        _references.update(dict.fromkeys((value, quote(value, safe="")), f"${{{variable}}}"))


def redact(text: str) -> str:
    for value, reference in list(_references.items()):
        text = text.replace(value, reference)
    for pattern, kept in _IN_URLS if "://" in text or "?" in text else ():
        text = re.sub(pattern, kept, text)
    return text


def get_logger(name: str) -> logging.Logger:
    """A logger whose records are redacted before any handler sees them."""
    logger = logging.getLogger(name)
    logger.addFilter(_redact_record)
    return logger


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    return True
