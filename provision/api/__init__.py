"""provision as a library. docs/api.md describes it.

The functions take plain values, return frozen results and raise ProvisionError. They print nothing and leave
os.environ alone. Each is imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from provision.api.checks import check as check
    from provision.api.creation import create as create
    from provision.api.diagnosis import doctor as doctor
    from provision.api.diagnosis import explain as explain
    from provision.api.diagnosis import repair as repair
    from provision.api.diagnosis import undo_repair as undo_repair
    from provision.api.exports import export as export
    from provision.api.exports import pack as pack
    from provision.api.locks import check_lock as check_lock
    from provision.api.locks import lock as lock
    from provision.api.nodes import Via as Via
    from provision.api.plans import plan as plan
    from provision.api.plans import render as render
    from provision.core.errors import ProvisionError as ProvisionError
    from provision.core.progress import Progress as Progress
    from provision.core.remedies import NextStep as NextStep

_EXPORTS = {
    "api.checks": ["check"],
    "api.creation": ["create"],
    "api.diagnosis": ["doctor", "explain", "repair", "undo_repair"],
    "api.exports": ["export", "pack"],
    "api.locks": ["check_lock", "lock"],
    "api.nodes": ["Via"],
    "api.plans": ["plan", "render"],
    "core.errors": ["ProvisionError"],
    "core.progress": ["Progress"],
    "core.remedies": ["NextStep"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"provision.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
