"""Works out from an exception which two packages do not fit each other, and which of them is the newer."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from provision.catalog import api_changes
from provision.catalog.api_changes import PYTHON, ApiChange, package_api, package_apis
from provision.catalog.known_packages import known_package
from provision.catalog.modules import project_of_module
from provision.core import pip_name
from provision.environment.packages import Distribution, allows, release
from provision.explain.failure import Failure, Frame

Direction = Literal["too-new", "too-old"]

# Each names what is missing: in a `module`, or in an `owner`, which is a class or a function.
_SHAPES = [
    re.compile(pattern.replace(" ", " ?"))
    for pattern in (
        r"cannot import name '?(?P<name>\w+)'? from (?:partially initialized module )?'?(?P<module>[\w.]*\w)",
        r"No module named '?(?P<module>\w+(?:\.\w+)*)",
        r"[Mm]odule '?(?P<module>[\w.]+)'?(?: from '[^']*')? has no attribute '?(?P<name>\w+)",
        r"(?:type object '(?P<owner>\w+)') has no attribute '(?P<name>\w+)'",
        r"'(?:\w+\.)*(?P<owner>\w+)' object has no attribute '(?P<name>\w+)'",
        r"^(?P<owner>\w+) has no attribute (?P<name>\w+)",
        r"(?P<owner>[\w.]+?)(?:\.__init__)?\(\) got an unexpected keyword argument '?(?P<keyword>\w+)",
        r"(?P<owner>[\w.]+?)(?:\.__init__)?\(\) (?P<arguments>missing \d+ required|takes (?:from )?\d+ )",
    )
]
# Other people's code that is not in site-packages: plug-ins, and the code that comes with a model.
_BORROWED = re.compile(r"/(?:custom_nodes|extensions|repositories|transformers_modules(?:/[^/]+)?)/([^/]+)/")
# These pass a call on, or raise on behalf of the object that was asked.
_RELAYS = frozenset(
    ["__getattr__", "__getattribute__", "__call__", "wrapper", "wrapped", "inner", "_inner_fn", "inner_f"]
)


class Installed(Protocol):
    @property
    def distributions(self) -> Mapping[str, Distribution]: ...


@dataclass(frozen=True)
class Clash:
    # The distribution that lacks something, or "python".
    provider: str
    # The distribution that uses it. None for code outside site-packages, or if the log has no frames.
    caller: str | None
    # Of the provider. It is a guess unless `limit` is set.
    direction: Direction
    # What is missing, such as numpy.float or Trainer(tokenizer=). Empty if the error names nothing.
    symbol: str = ""
    # A requirement on the provider under which the caller works, such as huggingface-hub<0.26.
    limit: str | None = None
    change: ApiChange | None = None
    frame: Frame | None = None


@dataclass(frozen=True)
class MissingName:
    """What an exception says is not there."""

    module: str = ""
    owner: str = ""
    name: str = ""
    keyword: str = ""
    arguments: str = ""

    @classmethod
    def of(cls, failure: Failure) -> "MissingName | None":
        matches = filter(None, (shape.search(failure.message) for shape in _SHAPES))
        found = min(matches, key=lambda match: match.start(), default=None)
        if found is None:
            return None
        missing = cls(**found.groupdict())
        # Before Python 3.10, the message does not name the class.
        if missing.owner == "__init__" and failure.raised_in:
            called = re.findall(r"\b([A-Z]\w+)\(", failure.raised_in.source)
            return replace(missing, owner=called[0]) if called else missing
        return missing

    @property
    def symbol(self) -> str:
        if self.keyword or self.arguments:
            return f"{self.owner}({self.keyword}=)" if self.keyword else f"{self.owner}()"
        return ".".join(filter(None, [self.module or self.owner, self.name]))

    @property
    def is_whole_package(self) -> bool:
        return bool(self.module) and "." not in self.module and not self.name


def distribution_of(module: str, installed: Installed | None = None) -> str:
    top = module.partition(".")[0]
    distributions = installed.distributions if installed else {}
    named = project_of_module(module)
    if top in sys.stdlib_module_names:
        return PYTHON
    if named in distributions:
        return named
    owners = (name for name, one in distributions.items() if f"{top}/__init__.py" in one.files)
    return next(owners, named)


def frame_owner(frame: Frame | None, installed: Installed | None = None) -> str | None:
    """The distribution that a frame belongs to. A checkout of a well-known package counts as that package."""
    if frame is None:
        return None
    if frame.module:
        return distribution_of(frame.module, installed)
    checkout = re.search(r"/([\w-]+)/(?:src/)?\1/", frame.path.replace("_", "-"))
    return checkout[1] if checkout and checkout[1] in package_apis() else None


def borrowed_code(frame: Frame | None) -> str | None:
    found = _BORROWED.search(frame.path) if frame else None
    return found[1] if found else None


def find_clash(failure: Failure, subject: Installed | None = None) -> Clash | None:
    missing = MissingName.of(failure)
    frames = [frame for frame in failure.frames if not frame.is_python]
    clash = (
        _known_change(failure, missing, frames, subject)
        or (missing and _named_sides(failure, missing, frames, subject))
        or _failed_import(failure, missing, frames, subject)
        or _parts_of_one_project(failure, frames, subject)
    )
    return _with_versions(clash, subject) if clash and subject else clash


def _known_change(
    failure: Failure, missing: MissingName | None, frames: list[Frame], installed: Installed | None
) -> Clash | None:
    symbol = missing.symbol if missing else ""
    # A method is listed under its own name where many classes have it.
    symbols = [symbol, symbol.rpartition(".")[2]] if missing and missing.keyword else [symbol]
    change = next(filter(None, (api_changes.find_change(one, str(failure)) for one in symbols)), None)
    if change is None or _contradicts(change, failure, installed):
        return None
    frame = _calling_frame(frames, change.package, installed)
    direction: Direction = "too-new" if change.is_removal else "too-old"
    shown = "" if " " in change.entry else symbol
    return Clash(change.package, frame_owner(frame, installed), direction, shown, change.limit, change, frame)


def _contradicts(change: ApiChange, failure: Failure, installed: Installed | None) -> bool:
    """Whether the version in use is on the side of the change where this error cannot come from it."""
    if change.package == PYTHON:
        versions = re.findall(r"/python(3\.\d+)", " ".join(frame.path for frame in failure.frames))
    else:
        found = installed.distributions.get(change.package) if installed else None
        versions = [found.version] if found else []
    return bool(versions) and allows(change.limit, versions[-1])


def _calling_frame(frames: list[Frame], provider: str, installed: Installed | None) -> Frame | None:
    """The innermost frame outside the provider. torch only passes calls on between other packages."""
    others = [frame for frame in frames if frame_owner(frame, installed) != provider]
    callers = (frame for frame in reversed(others) if not (frame.module and frame.function in _RELAYS))
    return next(callers, None)


def _named_sides(
    failure: Failure, missing: MissingName, frames: list[Frame], installed: Installed | None
) -> Clash | None:
    provider = _provider(failure, missing, frames, installed)
    if provider is None:
        return None
    frame = _calling_frame(frames, provider, installed)
    caller = frame_owner(frame, installed)
    # A package that fails on a name of its own has a bug or damaged files, unless it only reports the lookup.
    # A call's error is raised in the function's decorator, if it has one.
    inner = frames[-2:] if missing.keyword or missing.arguments else frames[-1:]
    if (
        inner
        and all(frame_owner(one, installed) == provider for one in inner)
        and inner[-1].function not in _RELAYS
    ):
        return None
    if not caller and not borrowed_code(frame) and not _is_plausible(failure, missing, provider, frames):
        return None
    return Clash(provider, caller, _likely_direction(missing, caller, provider), missing.symbol, frame=frame)


def _is_plausible(failure: Failure, missing: MissingName, provider: str, frames: list[Frame]) -> bool:
    """Whether code outside site-packages is more likely written for another release than misspelled."""
    api = package_api(provider)
    if "Did you mean" in failure.message:
        return False
    is_imported = "has no attribute" not in failure.message
    is_a_project = len({one.path for one in frames if not one.module}) > 1
    if not missing.module:
        return api.active and (is_a_project or not frames)
    if api.active or known_package(provider).needs_planning:
        return is_imported or is_a_project or provider in api_changes.packages_of_class(missing.name)
    is_installed = "-packages" in failure.message or provider in package_apis()
    return is_installed and provider != PYTHON and (is_a_project or (is_imported and not frames))


def _likely_direction(missing: MissingName, caller: str | None, provider: str) -> Direction:
    """An install takes the newest releases, so too new is the rule. But a fast-growing library is more often
    too old for a project that follows it, and for an unknown name: its well-known removals are listed."""
    api = package_api(provider)
    asks_for_news = package_api(caller).active if caller else bool(missing.name)
    return "too-old" if asks_for_news and (api.active or api.stack) else "too-new"


def _provider(
    failure: Failure, missing: MissingName, frames: list[Frame], installed: Installed | None
) -> str | None:
    if missing.module:
        path = re.search(r"\(([^()]+\.py)\)", failure.message)
        is_own_file = path and "-packages" not in path[1] and not Frame(path[1]).is_python
        provider = distribution_of(missing.module, installed)
        # Compiled helpers call themselves by names, such as lib, that are no package's.
        if "has no attribute" in failure.message and missing.module in ("lib", "ffi"):
            return None
        if missing.is_whole_package or "partially initialized" in failure.message:
            return None
        is_checkout = (
            path and package_api(provider).active and path[1].count(missing.module.split(".")[0]) > 1
        )
        return None if is_own_file and not is_checkout else provider
    if owners := api_changes.packages_of_class(missing.owner.partition(".")[0]):
        in_frames = (frame_owner(frame, installed) for frame in reversed(frames))
        return next((name for name in in_frames if name in owners), owners[0])
    last = frames[-1] if frames else None
    # A decorator's frame shows whose function was called.
    is_relay = last and last.module and last.function in _RELAYS and not missing.name
    provider_of_call = frame_owner(last, installed) if is_relay else None
    return provider_of_call if provider_of_call != "torch" else None


def _failed_import(
    failure: Failure, missing: MissingName | None, frames: list[Frame], installed: Installed | None
) -> Clash | None:
    """No package fails while it is imported, if what it calls is of the release that it was written for."""
    importing = [frame for frame in frames if frame.is_importing]
    if not importing or (missing and missing.is_whole_package):
        return None
    caller, raiser = frame_owner(importing[-1], installed), frame_owner(frames[-1], installed)
    if caller and failure.error == "SyntaxError":
        return Clash(PYTHON, raiser, "too-old", frame=frames[-1])
    is_about_files = failure.error.endswith(("OSError", "FileNotFoundError", "PermissionError"))
    if not caller or not raiser or caller == raiser or is_about_files:
        return None
    is_stack = package_api(raiser).stack
    return Clash(raiser, caller, "too-old" if is_stack else "too-new", frame=importing[-1])


def _parts_of_one_project(failure: Failure, frames: list[Frame], installed: Installed | None) -> Clash | None:
    """Such as gradio and gradio-client: they are released together, and use each other's internals."""
    raiser = frame_owner(frames[-1], installed) if frames else None
    if not raiser or failure.error not in ("KeyError", "AttributeError", "TypeError"):
        return None
    frame = _calling_frame(frames, raiser, installed)
    caller = frame_owner(frame, installed)
    if caller and package_api(caller).active and raiser.startswith(f"{caller}-"):
        return Clash(raiser, caller, "too-new", frame=frame)
    return None


def _with_versions(clash: Clash, installed: Installed) -> Clash:
    """What the caller requires, or what was measured for it, is better than a guess."""
    caller, provider = (installed.distributions.get(name or "") for name in (clash.caller, clash.provider))
    if clash.limit or not caller or not provider:
        return clash
    stated = (
        spec for spec in caller.requirements + caller.extra_requirements if pip_name(spec) == provider.name
    )
    unmet = next((spec for spec in stated if not provider.satisfies(spec)), None)
    if unmet is None:
        return clash
    floors = [release(floor) for floor in re.findall(r"(?:>=?|[=~]=)(\d[\d.]*)", unmet)]
    present = release(provider.version)
    is_old = any(floor and present and present < floor for floor in floors)
    return replace(clash, direction="too-old" if is_old else "too-new", limit=unmet)


def measured_limit(package: str, framework: str, version: str) -> str | None:
    """The releases of a package that were seen to work with this version of the framework."""
    known, used = known_package(package), release(version)
    newest = release(known.newest.get(used.series, "")) if used and known.uses == framework else None
    return f"{package}<{newest.major}.{newest.minor + 1}" if newest else None
