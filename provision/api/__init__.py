"""provision as a library. docs/api.md describes it.

The functions take plain values, return frozen results and raise ProvisionError. They print nothing and leave
os.environ alone. Each is imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from provision.api.checks import check
    from provision.api.creation import create
    from provision.api.diagnosis import doctor, explain, repair, undo_repair
    from provision.api.editing import add, remove_packages
    from provision.api.exports import export, pack
    from provision.api.listing import packages, why
    from provision.api.locks import check_lock, lock
    from provision.api.nodes import Via
    from provision.api.plans import plan, render
    from provision.core import NextStep, Progress, ProvisionError
else:
    _EXPORTS = {
        "api.checks": "check", "api.creation": "create", "api.diagnosis": "doctor explain repair undo_repair",
        "api.exports": "export pack", "api.locks": "check_lock lock", "api.nodes": "Via",
        "api.editing": "add remove_packages", "api.listing": "packages why",
        "api.plans": "plan render", "core": "NextStep Progress ProvisionError",
    }  # fmt: skip
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"provision.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "NextStep", "Progress", "ProvisionError", "Via", "add", "check", "check_lock", "create", "doctor",
    "explain", "export", "lock", "pack", "packages", "plan", "remove_packages", "render", "repair",
    "undo_repair", "why",
]  # fmt: skip
