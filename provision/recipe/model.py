"""A request for an environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal

from provision.catalog import DEFAULT_FRAMEWORK, FRAMEWORKS, Source, pypi_name
from provision.core import Version, conda_name, pip_name
from provision.host.target import Target

RECIPE_FORMAT = 1
# The default framework is a feature only beside another one.
FEATURES = ("pyg", "pyg-ext", "nvcc", *FRAMEWORKS)
# What can be left out beside the companions: the framework, and the compiler that a package would bring.
OMISSIONS = (DEFAULT_FRAMEWORK, "nvcc")
# The keys, and flags, that choose the stack.
STACK_KEYS = ("cuda", *FRAMEWORKS, "python", "source")
ENVIRONMENT_FILE = "environment.yml"

CudaChoice = Version | Literal["auto", "cpu"]
# "none" turns every rule that goes by release dates off.
AsOf = date | Literal["none"]
# These keys change neither the lock nor whether it is current.
UNLOCKED_KEYS = ("variables", "shims", "checks", "check_imports", "environments")
DEFAULT_ENVIRONMENT = "default"


@dataclass(frozen=True)
class HeldBack:
    """A package whose newest fitting release failed the check."""

    # The day as of which it and its dependencies are solved. Without upload times: a version to stay below.
    limit: date | str
    why: str = ""

    def __str__(self) -> str:
        limit = self.limit if isinstance(self.limit, date) else f"<{self.limit}"
        return f"{limit}, because {self.why}" if self.why else str(limit)


@dataclass(frozen=True, eq=False)
class Recipe:
    """None leaves a choice to the planner."""

    name: str | None = None
    cuda: CudaChoice = "auto"
    # By framework. Flags can still resolve a recipe that names two, so only the planner refuses it.
    versions: Mapping[str, Version] = field(default_factory=dict)
    python: Version | None = None
    source: Source | None = None
    features: frozenset[str] = frozenset()
    without: frozenset[str] = frozenset()
    channels: tuple[str, ...] = ()
    add: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    # Where wheels are looked for beside PyPI: pages of links, and whole indexes.
    find_links: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()
    # Folders of the project that are installed as packages: "./ops", or "-e ." for an editable one.
    local: tuple[str, ...] = ()
    # Folders whose dependencies are installed without the folder itself, and dependency groups: "dev".
    dependencies_of: tuple[str, ...] = ()
    # Folders under `local` whose own requirements are not followed, as with pip's --no-deps.
    no_deps: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    as_of: AsOf | None = None
    held_back: Mapping[str, HeldBack] = field(default_factory=dict)
    # Removed names that the environment brings back, from the catalog's shims.yml.
    shims: tuple[str, ...] = ()
    # Shell commands that must succeed, and folders whose files' import statements must work.
    checks: tuple[str, ...] = ()
    check_imports: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    target: Target = field(default_factory=Target)
    # For a lock that serves several platforms: the target on each of the others.
    other_targets: tuple[Target, ...] = ()
    environment_file: str = ENVIRONMENT_FILE
    environments: Mapping[str, "Overrides"] = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        """Compares versions as written: 2.10 allows any patch and 2.10.0 does not, though they are equal."""
        return isinstance(other, Recipe) and self.as_document() == other.as_document()

    def choice(self, key: str) -> Any:
        """The value of a field, or the version of the framework with that name."""
        return self.versions.get(key) if key in FRAMEWORKS else getattr(self, key)

    def with_choices(self, **choices: Any) -> "Recipe":
        """Like dataclasses.replace, but a framework's name sets its version, as in torch=None."""
        versions = {name: version for name in FRAMEWORKS if (version := choices.pop(name, self.choice(name)))}
        return replace(self, versions=versions, **choices)

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.other_targets)

    def for_platform(self, platform: str | None) -> "Recipe":
        """Stacks differ between platforms, so each but the first has an environment file of its own."""
        other = next((target for target in self.other_targets if target.platform == platform), None)
        stem, _, suffix = self.environment_file.rpartition(".")
        file = f"{stem}.{platform}.{suffix}" if other else self.environment_file
        return replace(self, target=other or self.target, other_targets=(), environment_file=file)

    @property
    def projects(self) -> dict[str, str]:
        """For each entry under `add` and `pip`, the name of its project on PyPI."""
        return {one: pypi_name(conda_name(one)) for one in self.add} | {
            one: pip_name(one) for one in self.pip
        }

    @property
    def frameworks(self) -> list[str]:
        """All that are asked for, the default one first. Empty for `without: [torch]`."""
        named = [name for name in FRAMEWORKS if name in self.versions or name in self.features]
        if DEFAULT_FRAMEWORK in self.without:
            return [name for name in named if name != DEFAULT_FRAMEWORK]
        return named or [DEFAULT_FRAMEWORK]

    @property
    def framework(self) -> str:
        """The one that the stack is planned around."""
        return next(iter(self.frameworks), "")

    @property
    def framework_version(self) -> Version | None:
        return self.versions.get(self.framework)

    @property
    def cutoff(self) -> date | None:
        return self.as_of if isinstance(self.as_of, date) else None

    @property
    def addresses(self) -> tuple[str, ...]:
        """The entries that may hold a URL."""
        return (*self.channels, *self.pip, *self.find_links, *self.indexes)

    @property
    def has_own_files(self) -> bool:
        """Whether some of its requirements are declared in the project's own files."""
        return bool(self.local or self.dependencies_of or self.groups)

    @property
    def wants_pyg(self) -> bool:
        """Its own metadata names no torch, so a bare request for it needs the planner's choice too."""
        bare = {spec.lower().replace("_", "-") for spec in self.pip}
        return bool(self.features & {"pyg", "pyg-ext"}) or "torch-geometric" in bare

    def as_document(self) -> dict[str, Any]:
        """The keys of provision.yml. Those at their default are left out."""
        targets = [target.as_document() for target in self.targets]
        document = {
            "version": RECIPE_FORMAT,
            "name": self.name,
            "cuda": str(self.cuda),
            **{name: str(self.versions[name]) for name in FRAMEWORKS if name in self.versions},
            "python": self.python and str(self.python),
            "source": self.source and self.source.value,
            "with": sorted(self.features),
            "without": sorted(self.without),
            "channels": list(self.channels),
            "add": list(self.add),
            "pip": list(self.pip),
            "find_links": list(self.find_links),
            "indexes": list(self.indexes),
            "local": list(self.local),
            "dependencies_of": list(self.dependencies_of),
            "no_deps": list(self.no_deps),
            "groups": list(self.groups),
            "as_of": self.as_of and str(self.as_of),
            "held_back": {name: str(held) for name, held in self.held_back.items()},
            "shims": list(self.shims),
            "checks": list(self.checks),
            "check_imports": list(self.check_imports),
            "variables": dict(self.variables),
            "target": targets if self.other_targets else targets[0],
            "environment_file": self.environment_file != ENVIRONMENT_FILE and self.environment_file,
            "environments": {name: one.as_document() for name, one in self.environments.items()},
        }
        return {key: value for key, value in document.items() if value}


@dataclass(frozen=True)
class Overrides:
    """An entry of `environments`. recipe/environments.py applies it."""

    # Its `without` may name anything that would be inherited.
    own: Recipe = field(default_factory=Recipe)
    # The STACK_KEYS that it sets. One that is "auto" undoes the default environment's choice.
    stack_keys: frozenset[str] = frozenset()

    def as_document(self) -> dict[str, Any]:
        document = self.own.as_document()
        stack = {key: document.get(key, "auto") for key in STACK_KEYS if key in self.stack_keys}
        return stack | {key: value for key, value in document.items() if key not in ("version", *STACK_KEYS)}
