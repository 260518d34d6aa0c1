"""Brings a project's three files in sync with a request."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provision.catalog import Source, load_catalog, wheel_indexes
from provision.core import BadInput, Progress, documents, files, pip_name
from provision.core.cache_lock import using_cache
from provision.core.files import Authorship
from provision.core.specs import pip_address
from provision.host.machine import own_glibc
from provision.host.target import COMMON_GLIBC, own_platform
from provision.lockfile.file import lock_text
from provision.lockfile.model import Lock
from provision.plan.candidates import Request
from provision.plan.model import Plan
from provision.plan.planner import rank_plans
from provision.project.contents import differences, environment_text, lock_inputs, recipe_text
from provision.project.folder import Project
from provision.recipe.editor import edit_recipe
from provision.recipe.model import STACK_KEYS, Recipe
from provision.render.templates import Templates
from provision.solve.errors import CompilerNeeded, PythonWish
from provision.solve.requirements import Requirements, parse_requirements, with_spec_channels

if TYPE_CHECKING:
    from provision.solve.choices import Choice

EVERYTHING = "*"


@dataclass(frozen=True)
class Solved:
    plan: Plan
    lock: Lock
    choices: tuple["Choice", ...]
    notes: tuple[str, ...]
    python_wish: PythonWish | None


class Workspace:
    """For one platform: by default this machine's, else the recipe's first."""

    def __init__(
        self,
        project: Project,
        recipe: Recipe,
        platform: str | None = None,
        *,
        python_is_a_guess: bool = False,
    ) -> None:
        """`python_is_a_guess` where the importer, and not the user or their file, set the recipe's Python."""
        self.python_is_a_guess = python_is_a_guess
        self.project = project
        self.recipe = recipe
        self.templates = Templates(project.folder)
        self.here = recipe.for_platform(platform or own_platform())
        self.environment_file = project.folder / self.here.environment_file
        self._inputs = lock_inputs(self.here, self.templates)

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
        return [*differences(self.saved_lock.inputs, self._inputs).values()] + [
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
        framework, lock = load_catalog().frameworks[self.here.framework], self.saved_lock
        unpinned = {name.lower() for name in update} & {EVERYTHING, "python", framework.name, framework.conda}
        return bool(unpinned or lock is None or differences(lock.inputs, self._inputs).keys() & STACK_KEYS)

    def plans(self, update: Collection[str] = ()) -> Iterator[Plan]:
        """The locked stack stays first for as long as it fits: adding a package must not change it."""
        request = _request(self.here)
        ranked, lock = rank_plans(request), self.saved_lock
        if lock is None or self.chooses_stack(update):
            return ranked
        kept = [plan for plan in rank_plans(request) if _is_locked(plan, lock)]
        if any(
            package.is_source for package in lock.packages if package.name in request.catalog.pyg_extensions
        ):
            kept.sort(key=lambda plan: plan.extensions != "source")
        else:
            # Newly requested extensions are a reason to move to a build that has them prebuilt.
            kept = [plan for plan in kept if plan.extensions != "source"]
        return chain(kept, (plan for plan in ranked if plan not in kept))

    def solve(self, progress: Progress, *, update: Collection[str] = (), offline: bool = False) -> Solved:
        """Writes nothing, so a request that fails leaves the project unchanged."""
        from provision.backends.conda_solver import CondaSolver

        earlier = self.saved_lock.packages if self.saved_lock else ()
        moving = {pip_name(name) if name != EVERYTHING else name for name in update}
        # The worker starts up during the imports and the planning.
        with CondaSolver(self.here.addresses, offline=offline) as conda, using_cache(progress):
            from provision.backends.mirrors import wheel_mirrors
            from provision.backends.package_index import PackageIndex
            from provision.backends.uv import index_digest
            from provision.solve.choices import Review, without_duplicates
            from provision.solve.search import PlanSearch
            from provision.solve.solver import Solver
            from provision.solve.source_rules import require_compiler
            from provision.solve.wheel_solver import with_hash

            plans = list(self.plans(update))
            if unknown := moving - {EVERYTHING, *(pip_name(package.name) for package in earlier)}:
                fix = f"To add it, use --add {min(unknown)} or --pip {min(unknown)}."
                raise BadInput(f"'{min(unknown)}' is not in the lock.", code="not-in-lock", fix=fix)
            self.require_writable()
            mirrors, glibc = wheel_mirrors(self.here.addresses), own_glibc() or COMMON_GLIBC
            index = PackageIndex(mirrors, self.here.indexes, offline=offline)
            digest = index_digest(self.here.addresses, index.url)
            preferred = tuple(one for one in earlier if not moving & {EVERYTHING, pip_name(one.name)})
            if self.saved_lock and "as_of" in differences(self.saved_lock.inputs, self._inputs):
                # A later date asks for later releases.
                preferred = tuple(one for one in preferred if one.manager == "conda" or one.git)
            solver = Solver(conda, mirrors, index, self.here, glibc, preferred, offline, progress)
            search = PlanSearch(solver, self._requirements, self._replan, progress, self.here)
            plan, solution = search.first_lockable(plans)
        solution, notes = without_duplicates(solution)
        review = Review(solution, plan, self.here, index)
        lock = Lock(
            build=replace(plan.build, glibc=solution.glibc),
            inputs=self._inputs,
            environment_checksum=self._environment_checksum(plan),
            channels=self._requirements(plan).channels,
            source_file=self.here.environment_file,
            packages=tuple(with_hash(package, preferred, mirrors, progress) for package in solution.packages),
            index=digest,
        )
        wish = review.python_wish()
        try:
            require_compiler(review, self.project.folder, progress, offline=offline)
        except CompilerNeeded as error:
            error.python_wish = wish
            raise
        return Solved(plan, lock, tuple(review.choices()), (*plan.warnings, *notes, *review.notes()), wish)

    def contacts(self, plan: Plan) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The channels and the wheel indexes that solving this plan reads."""
        from provision.backends.mirrors import describe_channels, describe_indexes

        here = self.here
        if self.templates.override("environment.yml"):
            listed = self._listed(plan)
        else:
            # What the built-in template would say. Loading the template engine would slow `plan` by a sixth.
            channels = with_spec_channels([*here.channels, "conda-forge"], here.add)
            listed = Requirements(
                channels, (), here.pip, (*plan.wheel_pages, *here.find_links), (), here.indexes
            )
        pages = [*listed.wheel_pages, *listed.indexes, *filter(None, map(pip_address, listed.pip))]
        return describe_channels(listed.channels), describe_indexes(pages)

    def _environment_checksum(self, plan: Plan) -> str:
        return files.checksum(environment_text(self.templates, self.here, plan))

    def _replan(self, changes: dict[str, Any]) -> Iterable[Plan]:
        try:
            return rank_plans(_request(self.here.with_choices(**changes)))
        except BadInput:
            return ()

    def _listed(self, plan: Plan) -> Requirements:
        origin = f"{self.here.environment_file} as rendered"
        return parse_requirements(environment_text(self.templates, self.here, plan), origin)

    def _requirements(self, plan: Plan) -> Requirements:
        listed = self._listed(plan)
        return replace(listed, pip=(*listed.pip, *self._local_requirements))

    @cached_property
    def _local_requirements(self) -> list[str]:
        """The project's own folders are not locked, but what they need is."""
        from provision.sources.local import local_packages

        return [
            spec for one in local_packages(self.project.folder, self.here.local) for spec in one.requires()
        ]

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
        if not self.project.exists:
            return recipe_text(self.templates, self.recipe)
        if self.project.recipe() == self.recipe:
            return None
        return edit_recipe(documents.read_text(self.project.recipe_file), self.recipe)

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
            for plan in rank_plans(Request(self.here, load_catalog())):
                if _is_locked(plan, lock) and self._environment_checksum(plan) == lock.environment_checksum:
                    self.save(plan)
        return lock


def _request(recipe: Recipe) -> Request:
    return Request(recipe, load_catalog(), Source.enabled(), wheel_indexes()["pyg"].is_enabled)


def _is_locked(plan: Plan, lock: Lock) -> bool:
    return plan.build.key == lock.build.key and plan.python.series == lock.python
