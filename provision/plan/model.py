"""A stack that works together, and why it was chosen."""

from dataclasses import dataclass
from typing import Any, Literal

from provision.catalog import Build
from provision.catalog.model import WheelIndex
from provision.core import Manager, Version
from provision.plan.routes import Route

ExtensionRoute = Literal["index", "conda-forge", "source"]


@dataclass(frozen=True)
class Pin:
    name: str
    manager: Manager
    # The whole requirement, name included, as its manager writes it.
    spec: str
    reason: str = ""
    # From the recipe's own lists, not from the catalog.
    requested: bool = False
    # Only the wheel on PyG's page for this build is accepted.
    prebuilt: bool = False
    # Where its wheel is listed, beside PyPI.
    index: WheelIndex | None = None


@dataclass(frozen=True)
class Plan:
    build: Build
    python: Version
    pins: tuple[Pin, ...]
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    extensions: ExtensionRoute | None = None
    # For the user's packages that have GPU code, or that pin the framework.
    routes: tuple[Route, ...] = ()

    @property
    def compiler_reason(self) -> str:
        """Why it needs nvcc and g++, whether or not the recipe has them. Empty if it does not."""
        for route in self.routes:
            if route.kind == "source":
                return f"{route.wanted.name} is compiled from source"
            if route.wanted.row.compiles_at_run_time and (self.build.cuda or route.wanted.row.exercise):
                return f"{route.wanted.name} compiles its kernels when they are first used"
        return ""

    @property
    def wheel_pages(self) -> list[str]:
        """One page for each package, not the whole index, so that everything else still comes from PyPI."""
        return list(dict.fromkeys(pin.index.page_for(self.build, pin.name) for pin in self.pins if pin.index))

    def as_json(self) -> dict[str, Any]:
        build = self.build
        return {
            "python": str(self.python),
            "cuda": str(build.cuda or "cpu"),
            "framework": build.framework,
            "torch": None,
            **({build.framework: str(build.version)} if build.framework else {}),
            "source": build.source.value,
            "platform": build.platform,
            "archs": list(build.archs),
            "archs_basis": build.basis,
            "pyg_extensions": self.extensions,
            "routes": [route.as_json() for route in self.routes],
            "packages": {pin.name: pin.spec for pin in self.pins},
            "reasons": [*self.reasons, *(f"{pin.spec}: {pin.reason}" for pin in self.pins if pin.reason)],
            "warnings": list(self.warnings),
        }

    def __str__(self) -> str:
        routes = {
            "index": "PyG's wheels",
            "conda-forge": "its PyG extensions",
            "source": "PyG's extensions compiled here",
        }
        extensions = f", with {routes[self.extensions]}" if self.extensions else ""
        return f"{self.build}, on Python {self.python}{extensions}"
