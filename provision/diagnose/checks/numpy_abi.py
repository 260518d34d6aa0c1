"""NumPy 2 under files that were compiled against NumPy 1."""

from collections.abc import Iterator
from contextlib import suppress

from provision.binaries.image import InvalidElf, open_image
from provision.catalog import load_catalog
from provision.core import Finding, RepairActions, first_lines, join_truncated
from provision.diagnose.subject import Subject
from provision.environment.packages import allows, release

_NUMPY_1 = ("1.26.4", "1.26.0", "1.24.4", "1.23.5", "1.21.6")
_CONSTANTS_READ = 4 * 2**20


def _is_for_numpy_1(path: str) -> bool:
    """NumPy's header compiles a version check into each file, and a module name that NumPy 2 changed.

    An old pybind11 holds the old name too, whether or not the file ever uses NumPy; it has no such check.
    """
    with suppress(OSError, InvalidElf), open_image(path) as image:
        text = image.constants(_CONSTANTS_READ)
        return b"module compiled against ABI version" in text and b"numpy._core" not in text
    return False


def _built_for_numpy_1(subject: Subject) -> Iterator[tuple[str, str]]:
    torch = subject.torch
    pins = [pin for pin in load_catalog().pins if pin.name == "numpy" and pin.framework == "torch"]
    if torch and any(torch.version in pin.versions for pin in pins):
        yield "torch", f"torch {torch.label} was compiled against NumPy 1, so tensor.numpy() raises."
    for module in (load.module for load in subject.loads.needed if not load.module.is_standard):
        if module.package not in ("numpy", "torch") and _is_for_numpy_1(module.path):
            yield module.import_name, f"{module.path} was compiled against NumPy 1."


def check(subject: Subject) -> Iterator[Finding]:
    numpy = subject.distributions.get("numpy")
    version = release(numpy.version) if numpy else None
    old = dict(_built_for_numpy_1(subject)) if version and version.major >= 2 else {}
    if not old:
        return
    packages = join_truncated(module.partition(".")[0] for module in old)
    needing_2 = {
        one.name: f"{one} requires {spec}."
        for one in subject.distributions.values()
        if (spec := one.requirement_on("numpy")) and not any(allows(spec, v) for v in _NUMPY_1)
    }
    if needing_2:
        advice = f"Upgrade {packages}; or go back to NumPy 1, together with the packages that need NumPy 2:"
        remedy = subject.repair_hint(advice)
        test = "".join(f"import {module}\n" for module in list(old)[:3])
        test += "torch.zeros(1).numpy()" if "torch" in list(old)[:3] else ""
        actions = RepairActions(search=("numpy",), test=test)
    else:
        remedy = subject.repair_hint("Install numpy<2:")
        actions = RepairActions("conda" if subject.is_from_conda("numpy") else "pip", ("numpy<2",))
    summary = f"{packages} cannot use NumPy {version}."
    evidence = (*first_lines(old.values()), *first_lines(needing_2.values(), 3))
    yield Finding("numpy-abi", "error", summary, evidence, remedy, imports=tuple(old)[:3], actions=actions)
