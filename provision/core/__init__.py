"""What every layer uses. The names here are the common ones; the rest stay in their modules."""

from provision.core.errors import (
    BadInput,
    ProvisionError,
    WorkFailed,
    conflicting_options,
    invalid_value,
    suggest,
)
from provision.core.findings import Finding, RepairActions, Severity, has_error
from provision.core.progress import SILENT, Progress
from provision.core.quoting import shell_command
from provision.core.redaction import get_logger, redact
from provision.core.remedies import NextStep, Remedy, next_step, retry_with
from provision.core.specs import Manager, conda_name, pip_name
from provision.core.text import first_lines, join_truncated
from provision.core.versions import Version, cuda_tag

__all__ = [
    "SILENT",
    "BadInput",
    "Finding",
    "Manager",
    "NextStep",
    "Progress",
    "ProvisionError",
    "Remedy",
    "RepairActions",
    "Severity",
    "Version",
    "WorkFailed",
    "conda_name",
    "conflicting_options",
    "cuda_tag",
    "first_lines",
    "get_logger",
    "has_error",
    "invalid_value",
    "join_truncated",
    "next_step",
    "pip_name",
    "redact",
    "retry_with",
    "shell_command",
    "suggest",
]  # fmt: skip
