"""Runs explain on a log that is given as text."""

import io

from provision.explain import explain_log


def explanation_of(text, environ):
    return explain_log(io.BytesIO(text.encode()), environ)


def explain_text(text, environ):
    return list(explanation_of(text, environ).findings)
