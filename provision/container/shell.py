"""Shell words that stay literal in a Dockerfile and in an Apptainer definition."""

import re

from provision.core import quoting
from provision.core.redaction import REFERENCE


def literal(text: object) -> str:
    """For one line. Apptainer acts on {{ name }} and a leading %, and Docker reads << as a heredoc."""
    return re.sub(r"([{<])(?=\1)", r"\1''", re.sub("^%", "''%", quoting.sh(text)))


def with_variables(text: str) -> str:
    """Each ${NAME} is filled in when the container is built, and must be set then."""
    parts = REFERENCE.split(text)
    return "".join(f'"${{{part}:?}}"' if n % 2 else literal(part) for n, part in enumerate(parts) if part)
