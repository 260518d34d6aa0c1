"""Finds the module of each scheduler in host/schedulers.py. Such a module defines `submission(job)`, and
`gpu_types(partition)` if the scheduler can list them."""

from importlib import import_module
from types import ModuleType

from provision.cluster.model import Job, Submission
from provision.host.schedulers import find_scheduler


def submission_for(scheduler: str, job: Job) -> Submission:
    submission: Submission = _module(scheduler).submission(job)
    return submission


def gpu_types(scheduler: str, partition: str | None) -> list[str]:
    """The types that a job in this partition, or in the default one, might get."""
    module = _module(scheduler)
    return list(module.gpu_types(partition)) if hasattr(module, "gpu_types") else []


def _module(scheduler: str) -> ModuleType:
    return import_module(f"provision.cluster.{find_scheduler(scheduler).name}")
