"""Brings a project's three files in sync with a request."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from provision.catalog import Source, load_catalog, pypi_name, wheel_indexes
from provision.catalog.known_packages import known_package
from provision.catalog.vendors import vendors_are_enabled
from provision.core import BadInput, Progress, Version, documents, files, pip_name
from provision.core.files import Authorship
from provision.core.specs import pip_address
from provision.host.machine import own_glibc
from provision.host.target import own_platform
from provision.lockfile.file import lock_text
from provision.lockfile.model import Lock, Package
from provision.plan.candidates import Request
from provision.plan.compiler import nvcc_origin
from provision.plan.model import Plan
from provision.plan.package_refusal import refuse_packages
from provision.plan.planner import rank_plans
from provision.plan.routes import Demand, Learned
from provision.project.contents import differences, environment_text, lock_inputs, recipe_text
from provision.project.folder import Project
from provision.project.preferences import first_of_each, followed_inputs, offered_by
from provision.recipe.editor import edit_recipe
from provision.recipe.model import STACK_KEYS, Recipe
from provision.render.templates import Templates
from provision.solve.requirements import Requirements, parse_requirements, with_spec_channels

if TYPE_CHECKING:
    from provision.project.own_files import OwnFiles

EVERYTHING = "*"


@dataclass(frozen=True)
class EntryOrigins:
    """Who wrote the entries of a recipe in this run."""

    # The stack keys that the importer set, and not the user or their file.
    guesses: tuple[str, ...] = ()
    # The projects that an imported file lists, and that the user did not type as well.
    from_file: frozenset[str] = frozenset()
    # Whether --from left a project's dependencies in its own file.
    follows_import: bool = False
    # The projects that --pip and --add name. They are never loosened.
    typed: frozenset[str] = frozenset()
    # The values of --pip, with its folders.
    pip_flags: tuple[str, ...] = ()


class Workspace:
    """For one platform: by default this machine's, else the recipe's first."""

    def __init__(
        self,
        project: Project,
        recipe: Recipe,
        platform: str | None = None,
        origins: EntryOrigins | None = None,
    ) -> None:
        self.origins = origins or EntryOrigins()
        self.project = project
        self.recipe = recipe
        self.templates = Templates(project.folder)
        self.here = recipe.for_platform(platform or own_platform())
        self.environment_file = project.folder / self.here.environment_file

    @cached_property
    def inputs(self) -> str:
        outside = followed_inputs(self.default_lock) if self.default_lock else {}
        return lock_inputs(self.here, self.templates, outside | (self._own.inputs() if self._own else {}))

    @cached_property
    def _own(self) -> "OwnFiles | None":
        if not self.here.has_own_files:
            return None
        from provision.project.own_files import OwnFiles

        return OwnFiles(self.project.folder, self.here)

    @cached_property
    def default_lock(self) -> Lock | None:
        """The one that a named environment follows."""
        locks = self.project.default.locks() if self.project.env else {}
        return locks.get(self.here.target.platform or own_platform())

    def every_platform(self) -> list["Workspace"]:
        """This one first."""
        others = (target.platform for target in self.recipe.targets if target != self.here.target)
        return [self, *(Workspace(self.project, self.recipe, platform) for platform in others)]

    @cached_property
    def _saved_locks(self) -> dict[str, Lock]:
        return self.project.locks()

    @property
    def saved_lock(self) -> Lock | None:
        return self._saved_locks.get(self.here.target.platform or own_platform())

    def stale_reasons(self) -> list[str]:
        """Empty when the saved lock matches this request."""
        if not self._saved_locks:
            return [f"{self.project.lock_file} does not exist."]
        if self.saved_lock is None:
            return [f"The lock does not cover {self.here.target.platform}."]
        changed = dict.fromkeys(differences(self.saved_lock.inputs, self.inputs).values())
        return [*(changed or (self._own.missing_from(self.saved_lock) if self._own else ()))] + [
            f"The lock covers {platform}, which is no longer requested."
            for platform in sorted(self._saved_locks.keys() - self._platforms())
        ]

    def _platforms(self) -> set[str]:
        return {target.platform or own_platform() for target in self.recipe.targets}

    def environment_file_reasons(self) -> list[str]:
        """Empty when environment.yml is the one that was locked."""
        name = self.environment_file.name
        if files.authorship(self.environment_file) == Authorship.EDITED:
            advice = f"Make the change in provision.yml, then delete {name}."
            return [f"{name} was edited by hand, and the lock ignores that edit. {advice}"]
        locked = self.saved_lock and self.saved_lock.environment_checksum
        is_same = files.stamped_checksum(self.environment_file) == locked
        return [] if is_same else [f"{name} is not the one that was locked."]

    def chooses_stack(self, update: Collection[str] = ()) -> bool:
        """Changing a stack key asks for a new choice of stack. Any other change keeps the locked one."""
        framework, lock = load_catalog().framework(self.here.framework), self.saved_lock
        unpinned = {name.lower() for name in update} & {EVERYTHING, "python", framework.name, framework.conda}
        if unpinned or lock is None or lock.build.framework != framework.name:
            return True
        return bool(differences(lock.inputs, self.inputs).keys() & {*STACK_KEYS, "default_stack"})

    def request(self, learned: Learned | None = None, update: Collection[str] = ()) -> Request:
        request = Request(
            self.here,
            load_catalog(),
            Source.enabled(),
            wheel_indexes()["pyg"].is_enabled,
            vendors_are_enabled(),
            own_glibc(),
            tuple(self.local_requirements),
            learned or Learned(),
        )
        if not self._own and not self.default_lock:
            return request
        from provision.project.own_request import OwnRequest, StackPreference

        is_free = {*map(pip_name, update), *update} & {EVERYTHING, self.here.framework}
        own = self._own.narrowing(request, follow_lock=not is_free) if self._own else OwnRequest.of(request)
        if (lock := self.default_lock) and not {*update} & {self.here.framework, "python"}:
            own = replace(
                own, preference=StackPreference(str(lock.build.version), lock.python, lock.build.key)
            )
        return own

    def preferred(self, update: Collection[str], *, imported: bool = False) -> list[Package]:
        """The versions to keep where they fit, less those that `update` names."""
        saved, default = self.saved_lock, self.default_lock
        moving = {name if name == EVERYTHING else pip_name(name) for name in update}
        earlier = list(saved.packages) if saved and EVERYTHING not in moving else []
        if saved and "as_of" in differences(saved.inputs, self.inputs):
            # A later date asks for later releases.
            earlier = [one for one in earlier if one.manager == "conda" or one.git]
        theirs = []
        if self._own and EVERYTHING not in moving:
            theirs = self._own.locked(saved.python if saved else self._first_python())
        sources = [theirs, earlier] if imported else [earlier, theirs]
        if default and json.loads(default.inputs).get("as_of") == json.loads(self.inputs).get("as_of"):
            # On another release of the framework, the default's versions may be too new.
            is_apart = (
                saved
                and not self.chooses_stack(update)
                and saved.build.version.series != default.build.version.series
            )
            sources.insert(2 if is_apart else 0, offered_by(default))
        packages = first_of_each(*sources) if theirs or default else earlier
        return [one for one in packages if not moving & {pip_name(one.name), pypi_name(one.name)}]

    def differs_from_other_lock(self) -> bool:
        """Whether a uv.lock or the like has other versions than the saved lock."""
        if not self._own or not (saved := self.saved_lock):
            return False
        ours = {pypi_name(one.name): one.version.partition("+")[0] for one in saved.packages}
        return any(ours.get(one.name, one.version) != one.version for one in self._own.locked(saved.python))

    def _first_python(self) -> Version:
        with suppress(BadInput):
            return next(self.plans()).python
        return load_catalog().pythons[0]

    def plans(self, update: Collection[str] = (), learned: Learned | None = None) -> Iterator[Plan]:
        """The locked stack stays first for as long as it fits: adding a package must not change it."""
        request, lock = self.request(learned, update), self.saved_lock
        if self._own:
            self._own.require_stack(request)
        if lock is None or self.chooses_stack(update):
            return rank_plans(request)
        ranked = list(rank_plans(request))
        kept = [plan for plan in ranked if _is_locked(plan, lock)]
        builds = [build for build in request.fitting_builds() if build.key == lock.build.key]
        if builds and not any(plan.build.key == lock.build.key for plan in ranked):
            raise refuse_packages(request, builds, is_locked=True)
        if any(
            package.is_source for package in lock.packages if package.name in request.catalog.pyg_extensions
        ):
            kept.sort(key=lambda plan: plan.extensions != "source")
        else:
            # Newly requested extensions are a reason to move to a build that has them prebuilt.
            kept = [plan for plan in kept if plan.extensions != "source"]
        if not kept and self._own:
            # The project's own file has ruled out the locked Python or the locked release: keep the other.
            ranked.sort(key=lambda plan: (plan.extensions == "source", plan.build.key != lock.build.key))
            same = [plan for plan in ranked if plan.build.key == ranked[0].build.key]
            kept = [plan for plan in same if plan.python.series == lock.python]
        return chain(kept, (plan for plan in ranked if plan not in kept))

    def wants_compiler(self, plan: Plan) -> bool:
        """Whether a package should bring one into the recipe."""
        if not plan.compiler_reason or "nvcc" in (*self.recipe.features, *self.recipe.without):
            return False
        asking = self.here.with_choices(features=frozenset({"nvcc"}))
        origin = nvcc_origin(asking, plan.build, load_catalog(), use_archives=vendors_are_enabled())
        # To compile only at run time is no reason to demand a toolkit on every teammate's machine.
        return origin != "machine" or any(route.kind == "source" for route in plan.routes)

    def contacts(self, plan: Plan) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The channels and the wheel indexes that solving this plan reads."""
        from provision.backends.mirrors import describe_channels, describe_indexes

        here = self.here
        if self.templates.override("environment.yml"):
            listed = self.listed(plan)
        else:
            # What the built-in template would say. Loading the template engine would slow `plan` by a sixth.
            channels = with_spec_channels([*here.channels, "conda-forge"], here.add)
            listed = Requirements(
                channels, (), here.pip, (*plan.wheel_pages, *here.find_links), (), here.indexes
            )
        pages = [*listed.wheel_pages, *listed.indexes, *filter(None, map(pip_address, listed.pip))]
        pages += [route.address for route in plan.routes if route.address]
        catalog = load_catalog()
        if nvcc_origin(here, plan.build, catalog, use_archives=vendors_are_enabled()) == "archives":
            pages.append(catalog.compiler.archives)
        return describe_channels(listed.channels), describe_indexes(pages)

    def environment_checksum(self, plan: Plan) -> str:
        return files.checksum(environment_text(self.templates, self.here, plan))

    def listed(self, plan: Plan) -> Requirements:
        """What environment.yml would ask for."""
        origin = f"{self.here.environment_file} as rendered"
        return parse_requirements(environment_text(self.templates, self.here, plan), origin)

    @property
    def local_requirements(self) -> list[str]:
        """The project's own folders are not locked, but what they need is. Without the stack."""
        return self._own.specs if self._own else []

    @property
    def constraints(self) -> list[str]:
        return self._own.requirements.constraints if self._own else []

    def require_writable(self) -> None:
        files.require_writable(self.project.folder, "--dir")
        files.require_replaceable(
            self.environment_file, "Put your changes into provision.yml (`add`, `pip`, `channels`)"
        )

    def save(self, plan: Plan, lock: Lock | None = None) -> list[Path]:
        """The lock goes last: until it is there, the next run sees that the work is not finished."""
        texts = {
            self.project.recipe_file: self._recipe_text(),
            self.environment_file: files.stamp(environment_text(self.templates, self.here, plan)),
        }
        if lock:
            locks = self.project.locks() | {lock.build.platform: lock}
            texts[self.project.lock_file] = lock_text(
                locks[name] for name in locks.keys() & self._platforms()
            )
        for path, text in texts.items():
            if text is not None:
                files.write(path, text)
        return list(texts)

    def _recipe_text(self) -> str | None:
        whole = self.project.whole_recipe(self.recipe)
        if not self.project.exists:
            return recipe_text(self.templates, whole)
        if self.project.default.recipe() == whole:
            return None
        text = edit_recipe(documents.read_text(self.project.recipe_file), whole)
        return text.replace("\n", "\r\n") if b"\r\n" in self.project.recipe_file.read_bytes() else text

    def keep_lock(self, progress: Progress) -> Lock:
        """For a lock that is current. Restores what is missing beside it, and solves nothing."""
        lock = self.saved_lock
        assert lock
        if (text := self._recipe_text()) is not None:
            files.write(self.project.recipe_file, text)
        drift = self.environment_file_reasons()
        if drift and files.authorship(self.environment_file) in (Authorship.EDITED, Authorship.FOREIGN):
            progress.note(drift[0])
        elif drift:
            plan = self.locked_plan()
            if plan and self.environment_checksum(plan) == lock.environment_checksum:
                self.save(plan)
        return lock

    def locked_plan(self) -> Plan | None:
        """The plan that the saved lock was made from, as far as it can be told."""
        lock, plans = self.saved_lock, []
        assert lock
        request = Request(self.here, load_catalog(), learned=_shown_by(lock))
        with suppress(BadInput):
            request = self._own.narrowing(request, follow_lock=False) if self._own else request
            plans = [plan for plan in rank_plans(request) if _is_locked(plan, lock)]
        same = (plan for plan in plans if self.environment_checksum(plan) == lock.environment_checksum)
        return next(same, next(iter(plans), None))


def _shown_by(lock: Lock) -> Learned:
    """What was learned in making a lock, as far as that shows in environment.yml."""
    wheels = {one.name: one.version.partition("+")[0] for one in lock.managed_by("pip")}
    companions = {name: wheels[name] for name in load_catalog().companions() if name in wheels}
    listed = [name for name in wheels if known_package(name).needs_planning]
    demands = {name: (Demand(wheels[name], companions=companions),) for name in listed}
    return Learned(demands, tuple(listed), frozenset(f"conda-forge {name}" for name in listed))


def _is_locked(plan: Plan, lock: Lock) -> bool:
    return plan.build.key == lock.build.key and plan.python.series == lock.python
