"""Makes a lock for one platform. What each solve shows about the packages goes back to the planner."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from provision.backends.conda_solver import CondaSolver
from provision.backends.failures import NetworkFailure
from provision.backends.mirrors import Mirrors, wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.backends.uv import index_digest
from provision.catalog import DEFAULT_FRAMEWORK, load_catalog
from provision.catalog.known_packages import known_package
from provision.catalog.vendors import vendors_are_enabled
from provision.core import BadInput, NextStep, Progress, Remedy, pip_name, retry_with
from provision.core.cache_lock import using_cache
from provision.environment.packages import allows
from provision.host.machine import own_glibc
from provision.host.target import COMMON_GLIBC
from provision.lockfile.model import Lock, Package
from provision.plan.compiler import nvcc_origin
from provision.plan.model import Plan
from provision.plan.package_refusal import nearest_option, retry_for
from provision.plan.planner import rank_plans
from provision.plan.routes import Learned
from provision.project.contents import wheels_asked_for
from provision.project.workspace import EVERYTHING, Workspace
from provision.solve.choices import Choice, Review, without_duplicates
from provision.solve.demands import DemandReader
from provision.solve.errors import CompilerNeeded, PythonWish, RequirementConflict
from provision.solve.lessons import Lessons
from provision.solve.requirements import Requirements
from provision.solve.search import PlanSearch
from provision.solve.solver import Solution, Solver
from provision.solve.source_rules import require_compiler
from provision.solve.vendor_files import RouteClosed, VendorFiles
from provision.solve.wheel_solver import with_hash


@dataclass(frozen=True)
class Solved:
    # Its recipe has the compiler that a package brought.
    workspace: Workspace
    plan: Plan
    lock: Lock
    choices: tuple[Choice, ...]
    notes: tuple[str, ...]
    python_wish: PythonWish | None
    review: Review


@dataclass
class Locking:
    """Writes nothing, so a request that fails leaves the project unchanged."""

    workspace: Workspace
    conda: CondaSolver
    progress: Progress
    # Told of each plan that comes first.
    announce: Callable[[Plan], None] = lambda plan: None
    update: Collection[str] = ()
    offline: bool = False
    # Whether the request has --from. A lock beside that project then wins over the saved one.
    imported: bool = False
    lessons: Lessons = field(default_factory=Lessons)
    # What the user has been told, also by earlier attempts at this request.
    noted: set[str] = field(default_factory=set)
    _learned: Learned = field(default_factory=Learned)

    def run(self) -> Solved:
        if unknown := self._moving - {EVERYTHING, *(pip_name(package.name) for package in self._earlier)}:
            fix = f"To add it, use --add {min(unknown)} or --pip {min(unknown)}."
            raise BadInput(f"'{min(unknown)}' is not in the lock.", code="not-in-lock", fix=fix)
        self.workspace.require_writable()
        with using_cache(self.progress):
            self._read_demands()
            found = None
            while not found:
                found = self._attempt()
        return self._finished(*found)

    @cached_property
    def _earlier(self) -> tuple[Package, ...]:
        return self.workspace.saved_lock.packages if self.workspace.saved_lock else ()

    @cached_property
    def _moving(self) -> set[str]:
        return {pip_name(name) if name != EVERYTHING else name for name in self.update}

    @cached_property
    def _preferred(self) -> tuple[Package, ...]:
        return tuple(self.workspace.preferred(self.update, imported=self.imported))

    @cached_property
    def _mirrors(self) -> Mirrors:
        return wheel_mirrors(self.workspace.here.addresses)

    @cached_property
    def _index(self) -> PackageIndex:
        return PackageIndex(self._mirrors, self.workspace.here.indexes, offline=self.offline)

    @cached_property
    def _vendor_files(self) -> VendorFiles:
        saved, glibc = self.workspace.saved_lock, self.workspace.request().target.glibc or COMMON_GLIBC
        stack = (saved.build.key, saved.python) if saved else None
        earlier = tuple(one for one in self._preferred if one in self._earlier)
        return VendorFiles(self._mirrors, self._index, glibc, self.offline, earlier, stack)

    def _plans(self) -> list[Plan]:
        return list(self.workspace.plans(self.update, self._learned))

    def _change_recipe(self, **choices: Any) -> None:
        old = self.workspace
        self.workspace = Workspace(old.project, old.recipe.with_choices(**choices), old.here.target.platform)

    def _note(self, text: str, *steps: NextStep) -> None:
        if text not in self.noted:
            self.noted.add(text)
            self.progress.note(text, *steps)

    def _read_demands(self) -> None:
        workspace, request = self.workspace, self.workspace.request()
        specs = [*workspace.here.pip, *workspace.local_requirements]
        if not specs or self.offline or not (builds := request.fitting_builds()):
            return
        keeps = not workspace.chooses_stack(self.update)
        locked = {one.name: one.version for one in self._preferred} if keeps else {}
        reader = DemandReader(workspace.here, self._index, builds, next(request.pythons(builds[0])), locked)
        self._learned = Learned(demands := reader.read(specs))
        if unmet := [name for name, own in demands.items() if not any(map(own[0].allows, builds))]:
            # Where no release that runs here suits it, the newest would only be further from its time.
            free = request.with_choices(**self._without_guesses).fitting_builds()
            if helped := [name for name in unmet if any(map(demands[name][0].allows, free))]:
                self._drop_guesses(helped[0])

    @property
    def _without_guesses(self) -> dict[str, Any]:
        return {key: "auto" if key == "cuda" else None for key in self.workspace.origins.guesses}

    def _drop_guesses(self, package: str) -> None:
        framework = self.workspace.here.framework
        if framework in self.workspace.origins.guesses:
            self._note(f"{package} asks for another {framework} than that of its time, and gets it.")
            self._change_recipe(**self._without_guesses)

    def _attempt(self) -> tuple[Plan, Solution] | None:
        """None where it has learned something, and should be tried again."""
        plans, here = self._plans(), self.workspace.here
        glibc = own_glibc() or COMMON_GLIBC
        solver = Solver(
            self.conda,
            self._mirrors,
            self._index,
            here,
            glibc,
            self._preferred,
            self.offline,
            self.progress,
            self.lessons,
            wheels_asked_for(saved.inputs) if (saved := self.workspace.saved_lock) else (),
        )
        search = PlanSearch(solver, self._requirements, self._replan, self.progress, here, self.imported)
        try:
            self._requirements(plans[0])
            if self._add_compiler(plans[0]):
                return None
            self.announce(plans[0])
            plan, solution = search.first_lockable(plans)
        except RouteClosed as closed:
            self._close(closed.key, closed.summary)
            return None
        except RequirementConflict as conflict:
            if not self._learn_from(conflict):
                raise
            return None
        # Advice and later attempts must not lead back to a route whose stack could not be locked.
        for other in plans[: plans.index(plan)]:
            keys = {
                one.keys(other.build, other.python)[1] for one in other.routes if one.kind == "conda-forge"
            }
            if plan.build.source != other.build.source:
                self._learned = replace(self._learned, closed=self._learned.closed | keys)
        is_final = self._has_all_it_needs(plan, solution) and not self._add_compiler(self._with_routes(plan))
        return (self._with_routes(plan), solution) if is_final else None

    def _close(self, key: str, why: str) -> None:
        # One note for each host and package, however many stacks are tried.
        if (start := why.partition(" for ")[0]) not in self.noted:
            self.noted.add(start)
            self.progress.note(f"{why} Trying the next route.")
        self._learned = replace(self._learned, closed=self._learned.closed | {key})

    def _requirements(self, plan: Plan) -> Requirements:
        """environment.yml, with each package's line replaced by its route's."""
        listed = self.workspace.listed(plan)
        pip = [*listed.pip, *self.workspace.local_requirements]
        for route in plan.routes:
            wanted = route.wanted
            if route.kind == "conda-forge":
                pip = [spec for spec in pip if pip_name(spec) != wanted.name]
            elif (spec := self._vendor_files.requirement(route, plan)) != (
                asked := wanted.asked or wanted.spec
            ):
                pip = [spec if one == asked else one for one in pip] if wanted.is_requested else [*pip, spec]
        limits = (
            *(one.name + one.spec for one in load_catalog().limits if one.concerns(plan.build)),
            *(limit for route in plan.routes for limit in route.limits),
            *self.workspace.constraints,
        )
        binary = tuple(pip_name(route.spec) for route in plan.routes if route.kind == "pypi" and route.build)
        return replace(listed, pip=tuple(pip), limits=limits, binary=binary)

    def _replan(self, changes: dict[str, Any]) -> Iterable[Plan]:
        try:
            return rank_plans(self.workspace.request(self._learned).with_choices(**changes))
        except BadInput:
            return ()

    def _add_compiler(self, plan: Plan) -> bool:
        if not self.workspace.wants_compiler(plan):
            return False
        what = f"nvcc {plan.build.cuda} and g++" if plan.build.cuda else "g++"
        self._note(f"{plan.compiler_reason}, so the environment gets {what}. --without nvcc leaves them out.")
        request = self.workspace.request(self._learned)
        compiles = any(route.kind == "source" and route.wanted.row.builds for route in plan.routes)
        if compiles and (other := nearest_option(request, prebuilt=True)):
            self._note(f"With {other.build}, nothing would be compiled:", retry_for(request, other))
        self._change_recipe(features=self.workspace.recipe.features | {"nvcc"})
        return True

    def _learn_from(self, conflict: RequirementConflict) -> bool:
        plan, names = conflict.plan, [pip_name(spec) for spec in conflict.culprits]
        assert plan
        for route in plan.routes:
            is_culprit = route.wanted.name in names or route.spec in conflict.culprits
            if is_culprit and route.kind in ("file", "page", "conda-forge"):
                keys = route.keys(plan.build, plan.python)
                why = f"{route.wanted.name} from {route.host} does not solve for {plan}."
                self._close(keys[0] if route.kind == "conda-forge" else keys[1], why)
                return True
        # From here on, an error names the recipe's own lines.
        own = {pip_name(route.spec): route.wanted.asked or route.wanted.spec for route in plan.routes}
        conflict.culprits = tuple(own.get(pip_name(spec), spec) for spec in conflict.culprits)
        name = next((name for name in names if name not in self._learned.demands), None)
        if not name or not conflict.demands or not self.workspace.chooses_stack(self.update):
            return False
        self._learned = replace(self._learned, demands={**self._learned.demands, name: conflict.demands})
        self._drop_guesses(name)
        first = self._plans()[0].build
        return first.key != plan.build.key and any(demand.allows(first) for demand in conflict.demands)

    def _has_all_it_needs(self, plan: Plan, solution: Solution) -> bool:
        """A package of the catalog that came as a dependency needs a route too."""
        wheels = {one.name: one.version for one in solution.packages if one.manager == "pip"}
        routed = {name for route in plan.routes for name in (route.wanted.name, pip_name(route.spec))}
        fresh = [name for name in wheels if known_package(name).needs_planning and name not in routed]
        if not (fresh := [name for name in fresh if name not in self._learned.dependencies]):
            return True
        self._learned = replace(self._learned, dependencies=(*self._learned.dependencies, *fresh))
        again = self._with_routes(plan)
        limits = (limit for route in again.routes for limit in route.limits)
        return (
            again is not plan
            and again.pins == plan.pins
            and all(allows(limit, wheels[pip_name(limit)]) for limit in limits if pip_name(limit) in wheels)
            and all(one.spec == one.wanted.spec for one in again.routes if one.wanted.name in fresh)
        )

    def _with_routes(self, plan: Plan) -> Plan:
        """The same stack, planned again with all that is known now. `plan` itself if it no longer fits."""
        names = {route.wanted.name for route in plan.routes}
        if names.issuperset(self._learned.dependencies):
            return plan
        return next((other for other in self._plans() if str(other) == str(plan)), plan)

    def _toolkit(self, plan: Plan, solution: Solution) -> tuple[Package, ...]:
        here, saved = self.workspace.here, self.workspace.saved_lock
        if nvcc_origin(here, plan.build, load_catalog(), use_archives=vendors_are_enabled()) != "archives":
            return ()
        try:
            return tuple(
                self._vendor_files.toolkit(plan.build, solution.versions, saved.toolkit if saved else ())
            )
        except (NetworkFailure, ValueError) as error:
            why = str(error).rpartition(": ")[2].rstrip(".")
            self.progress.note(f"Could not get nvcc from NVIDIA's archives: {why}. This machine's is used.")
            return ()

    def _finished(self, plan: Plan, solution: Solution) -> Solved:
        workspace, here = self.workspace, self.workspace.here
        if (
            DEFAULT_FRAMEWORK in here.without
            and not here.framework
            and DEFAULT_FRAMEWORK in solution.versions
        ):
            summary = f"Your packages need {DEFAULT_FRAMEWORK}, which the recipe leaves out."
            fix = Remedy("To have it:", retry_with(**{DEFAULT_FRAMEWORK: "auto"}))
            raise BadInput(summary, code="conflicting-options", fix=fix)
        solution, notes = without_duplicates(solution)
        review = Review(solution, plan, here, self._index)
        lock = Lock(
            build=replace(plan.build, glibc=solution.glibc),
            inputs=workspace.inputs,
            environment_checksum=workspace.environment_checksum(plan),
            channels=workspace.listed(plan).channels,
            source_file=here.environment_file,
            packages=tuple(
                with_hash(one, self._preferred, self._mirrors, self.progress) for one in solution.packages
            ),
            index=index_digest(here.addresses, self._index.url),
            toolkit=self._toolkit(plan, solution),
        )
        wish = review.python_wish()
        try:
            require_compiler(review, workspace.project.folder, self.progress, offline=self.offline)
        except CompilerNeeded as error:
            error.python_wish = wish
            raise
        notes = [*plan.warnings, *notes, *review.notes()]
        return Solved(workspace, plan, lock, tuple(review.choices()), tuple(notes), wish, review)
