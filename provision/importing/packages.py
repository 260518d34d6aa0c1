"""Decides what becomes of each package that a file lists, once the stack is chosen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from provision.catalog import FRAMEWORKS, Source, load_catalog
from provision.catalog.import_rules import import_rules
from provision.catalog.modules import is_in_every_python
from provision.core import Version, pip_name
from provision.importing.bounds import Bound
from provision.importing.listing import Adjustments, Entry, first_series_for
from provision.importing.stack import ImportedStack
from provision.importing.variant import cuda_in
from provision.plan.package_refusal import for_cuda
from provision.plan.routes import Router, Wanted


def as_wheel(entry: Entry, specifier: str | None = None) -> Entry:
    """From PyPI, under its name there. A local version, such as +cu117, is never on PyPI."""
    specifier = re.sub(r"\+[\w.]+", "", entry.bound.for_pip) if specifier is None else specifier
    extras = re.match(r"[\w.-]+(\[[^]]*\])", entry.spec) if entry.manager == "pip" else None
    marker = "".join(entry.spec.partition("; ")[1:]) if entry.manager == "pip" else ""
    spec = f"{entry.project}{extras[1] if extras else ''}{specifier}{marker}"
    bound = Bound((specifier,) if specifier else ())
    return replace(entry, manager="pip", name=entry.project, spec=spec, bound=bound, channel="", address="")


def without_leftovers(entries: list[Entry], changes: Adjustments, *, exported: bool) -> Iterator[Entry]:
    """Drops the packages that no stack needs."""
    for entry in entries:
        scopes = {"", entry.manager, "export" if exported and entry.manager == "conda" else ""}
        scopes |= set() if entry.address else {"index"}
        rules = (rule for rule in import_rules().dropped if rule.only in scopes)
        rule = next((rule for rule in rules if rule.matches(entry.name)), None)
        is_version_zero = re.fullmatch(r"==0(\.0)+", entry.bound.for_pip)
        if rule and entry.spec != "pip":
            changes.drop(entry.name, rule.why)
        elif entry.manager == "pip" and is_version_zero and entry.name != "sklearn":
            changes.drop(str(entry), "that version marks a package installed from the author's folder.")
        elif entry.manager == "pip" and not entry.address and is_in_every_python(entry.name):
            changes.drop(entry.name, "it is part of Python.")
        elif not rule:
            yield entry


@dataclass
class Packages:
    stack: ImportedStack
    changes: Adjustments
    has_nvcc: bool
    # Whether the file is an export whose pins name the files of a channel that is being replaced.
    needs_replaced_channel: bool
    router: Router
    has_makers_channel: bool
    # Whether something that is listed loads CUDA's libraries from the environment.
    _needs_libraries: bool = field(init=False, default=False)

    def kept(self, entries: list[Entry]) -> list[Entry]:
        build = self.stack.build
        others = [entry for entry in entries if not self._is_planned(entry)]
        self._needs_libraries = any(entry.project in import_rules().cuda["library_users"] for entry in others)
        adapted = [self._adapted(entry) for entry in others if not self._is_supplied(entry)]
        why = f"CUDA is chosen for {build.framework}, so it may find no GPU."
        for entry in adapted:
            if entry.project in FRAMEWORKS[1:] and not Wanted(entry.spec).cuda:
                self.changes.add("Kept", f"{entry.project} as a plain package", why)
        return self._once_each(adapted)

    def _is_planned(self, entry: Entry) -> bool:
        build = self.stack.build
        if entry.project in load_catalog().companions(build.framework):
            own = build.companions.get(entry.project)
            if own and not entry.bound.allows(Version.parse(own)):
                why = f"that is the release that goes with {build.framework} {build.version}."
                self.changes.replace(str(entry), f"{entry.project} {own}", why)
            return True
        if entry.project == build.framework and entry.address and not entry.bound:
            self.changes.replace(str(entry), str(build), "compiling the framework takes hours.")
        conda_name = load_catalog().frameworks[build.framework].conda
        is_part = build.framework == "jax" and re.fullmatch(r"jaxlib|jax-cuda\d+-\w+", entry.project)
        return entry.project in ("python", build.framework) or entry.name == conda_name or bool(is_part)

    def _is_supplied(self, entry: Entry) -> bool:
        build, groups = self.stack.build, import_rules().cuda
        in_conda = entry.manager == "conda"
        if self.has_nvcc and in_conda and (entry.name in groups["nvcc"] or entry.name in groups["compilers"]):
            self.changes.drop(entry.name, "`with: nvcc` brings an nvcc and a g++ that match the framework.")
            return True
        is_library = (
            entry.name in groups[f"{entry.manager}_libraries"] and entry.name not in groups["not_libraries"]
        )
        is_triton = entry.name == "triton" and build.framework == "torch" and build.version.major > 1
        if not is_library and not is_triton:
            return False
        is_needed_toolkit = self._needs_libraries and entry.name == "cudatoolkit"
        if is_needed_toolkit and build.cuda and entry.bound.touches(build.cuda):
            return build.cuda.major > 11
        self.changes.drop(entry.name, f"{build.framework} brings the CUDA libraries that it was built with.")
        return True

    def _adapted(self, entry: Entry) -> Entry:
        build, known = self.stack.build, import_rules()
        if entry.manager == "conda" and entry.build:
            self.changes.drop("build strings", "they name files of the author's channels and platform.")
        if entry.address.startswith("file:"):
            entry = self._changed(entry, as_wheel(entry), "the address is a folder on the author's machine.")
        plain = re.sub(r"-cu(da)?[\d.-]+$", "", entry.name)
        stays = plain in known.named_after_cuda and self._only_its_channel_has(entry, plain)
        if plain != entry.name and plain in known.named_after_cuda and not stays:
            renamed = as_wheel(replace(entry, project=plain))
            entry = self._changed(entry, renamed, "provision chooses its build for the stack.")
        if entry.manager == "pip" and entry.name != entry.project:
            bare = as_wheel(entry, "" if entry.name == "sklearn" else None)
            entry = self._changed(entry, bare, "that is the project's name on PyPI.")
        if (fork := known.forks_with_wheels.get(entry.name)) and entry.manager == "pip" and not entry.address:
            why = "its build downloads code that no lock would hold, and this fork has wheels."
            entry = self._changed(entry, as_wheel(replace(entry, project=fork), ""), why)
        if stays:
            return self._for_this_cuda(entry)
        if entry.manager == "conda" and entry.project in known.need_framework and self._uses_wheels:
            entry = as_wheel(entry)
            why = f"conda would install a second {build.framework}."
            self.changes.add("Took from PyPI", entry.spec, why)
        if entry.manager == "conda" and self.needs_replaced_channel and self._can_move_to_pypi(entry):
            entry = as_wheel(entry)
            why = "it has every release, and the export's own channel is being replaced."
            self.changes.add("Took from PyPI, at the same versions,", entry.name, why)
        pinned = None if self.stack.is_authors_release else entry.bound.pinned
        if portable := pinned and known.portable_instead.get(entry.project, {}).get(pinned.series):
            why = "that loads only beside the torch of its day, and this has the same interface."
            entry = self._changed(entry, as_wheel(entry, f"=={portable}"), why)
        if specifier := first_series_for(entry, self.stack.python):
            moved = as_wheel(entry, specifier) if entry.manager == "pip" else _in_conda(entry, specifier)
            entry = self._changed(entry, moved, f"it is the nearest release for Python {self.stack.python}.")
        return self._for_this_cuda(entry)

    def _only_its_channel_has(self, entry: Entry, name: str) -> bool:
        return entry.manager == "conda" and self.has_makers_channel and not self.router.route(Wanted(name))

    def _can_move_to_pypi(self, entry: Entry) -> bool:
        """What the planner pins is conda's as soon as there is any conda package."""
        planned = any(pin.name == entry.project for pin in load_catalog().pins)
        return self._uses_wheels and import_rules().is_on_pypi(entry.name) and not planned

    @property
    def _uses_wheels(self) -> bool:
        return self.stack.recipe.source != Source.CONDA_FORGE

    def _changed(self, old: Entry, new: Entry, why: str) -> Entry:
        self.changes.replace(old.name if old.address else old.spec, new.spec, why)
        return new

    def _for_this_cuda(self, entry: Entry) -> Entry:
        cuda = self.stack.build.cuda
        in_extras = cuda_in(Wanted(entry.spec).extras) if entry.manager == "pip" else None
        own = cuda_in(entry.name) or in_extras or (cuda_in(entry.build) if entry.manager == "pip" else None)
        is_pyg = entry.project in (*load_catalog().pyg_extensions, "torch-geometric")
        if not own or not cuda or own.major == cuda.major or is_pyg:
            return entry
        if (
            entry.manager == "pip"
            and (in_extras or cuda_in(entry.name))
            and (spec := for_cuda(entry.spec, cuda.major))
        ):
            renamed = replace(entry, project=pip_name(spec), spec=spec)
            return self._changed(entry, as_wheel(renamed, ""), f"the stack is on CUDA {cuda}.")
        why = f"no build of it for CUDA {cuda} is known here. If it fails to load, name one in provision.yml."
        self.changes.add("Kept", f"{entry.spec}, which is for CUDA {own}", why)
        return entry

    def _once_each(self, entries: list[Entry]) -> list[Entry]:
        """conda runs pip last, so where both have a package, pip's pin is the one that the author ran."""
        pinned_in_pip = {e.project for e in entries if e.manager == "pip" and (e.bound or e.address)}
        in_conda = {entry.project for entry in entries if entry.manager == "conda"} - pinned_in_pip
        kept: dict[tuple[str, str], Entry] = {}
        for entry in entries:
            is_bare_wheel = entry.manager == "pip" and entry.spec == entry.project
            if entry.manager == "conda" and entry.project in pinned_in_pip:
                self.changes.drop(f"conda's {entry.spec}", "the file has pip install another over it.")
            elif not (is_bare_wheel and entry.project in in_conda | pinned_in_pip):
                kept.setdefault((entry.manager, entry.spec), entry)
        return list(kept.values())


def _in_conda(entry: Entry, specifier: str) -> Entry:
    version = specifier.replace("==", "=").removesuffix(".*")
    return replace(entry, spec=entry.name + version, bound=Bound((specifier,)))
