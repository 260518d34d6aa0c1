"""Tries the ranked plans until one can be locked. If none can, finds the part of the request to change."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from provision.backends.failures import NetworkFailure, Unsolvable, WheelIndexFailure
from provision.backends.messages import NetworkCause
from provision.backends.uv import GLIBC_LEVELS
from provision.catalog import Source, load_catalog
from provision.catalog.vendors import host_of, is_from_vendor
from provision.core import NextStep, Progress, Remedy, Version, conda_name, get_logger, pip_name, retry_with
from provision.core.errors import ProvisionError
from provision.plan.model import Plan
from provision.recipe.model import Recipe
from provision.solve.conflict_inquiry import ConflictInquiry
from provision.solve.demands import demands_in
from provision.solve.errors import PythonWish, RequirementConflict, StackUnavailable
from provision.solve.one_cuda import for_other_cuda
from provision.solve.requested import FREEZE_PINS
from provision.solve.requirements import Requirements
from provision.solve.solver import Solution, Solver, excluded_conda_names
from provision.solve.vendor_files import RouteClosed

_EVIDENCE_LINES = 8
_log = get_logger(__name__)


@dataclass(frozen=True)
class PlanSearch:
    solver: Solver
    requirements_of: Callable[[Plan], Requirements]
    # The plans for the same recipe with some of its keys changed.
    replan: Callable[[dict[str, Any]], Iterable[Plan]]
    progress: Progress
    recipe: Recipe
    is_imported: bool = False

    def first_lockable(self, ranked: Iterable[Plan]) -> tuple[Plan, Solution]:
        try:
            return self._first_lockable(ranked)
        except StackUnavailable as failure:
            self.progress.step("No plan can be locked. Looking for the closest request that can")
            if retry := replace(self, progress=Progress())._closest_request(failure.plan):
                failure.remedy = Remedy("", retry)
            raise

    def _closest_request(self, failed: Plan | None) -> NextStep | None:
        for changes, retry in _concessions(self.recipe):
            if self._lockable_with(changes):
                return retry
        framework = self.recipe.framework
        if not failed or failed.build.source != Source.CONDA_FORGE:
            return None
        # A channel need not have built each release for each Python, nor a mirror have kept it.
        for open_keys in (["python"], ["python", framework]):
            is_chosen = self.recipe.choice(open_keys[-1]) is not None
            if is_chosen and (plan := self._lockable_with(dict.fromkeys(open_keys))):
                values = {"python": plan.python, framework: plan.build.version}
                return retry_with(**{key: str(values[key]) for key in open_keys})
        return None

    def _lockable_with(self, changes: dict[str, Any]) -> Plan | None:
        with suppress(ProvisionError):
            if plans := list(self.replan(changes)):
                return self._first_lockable(plans)[0]
        return None

    def _first_lockable(self, ranked: Iterable[Plan]) -> tuple[Plan, Solution]:
        failures: list[tuple[Plan, ProvisionError]] = []
        unreachable: set[str] = set()
        without_page: set[tuple[str, str | None]] = set()
        for plan in ranked:
            if _index_labels(plan) & unreachable or (plan.build.key, plan.extensions) in without_page:
                _log.debug("passing over %s: it needs an index page that could not be read", plan)
                continue
            try:
                solution = self._solve(plan)
            except Unsolvable as failure:
                failures.append((plan, _unavailable(plan, failure)))
            # Every plan takes Python from a conda channel, so only a wheel index leaves others to try.
            except WheelIndexFailure as failure:
                if failure.problem.cause is NetworkCause.HASH_MISMATCH:
                    raise
                index = self._index_label(failure.problem.url, plan)
                problem = failure.problem
                # The makers' indexes are S3 buckets, which answer 403 for a page that does not exist.
                if problem.is_forbidden and index != Source.PYPI.label:
                    problem = replace(problem, cause=NetworkCause.NOT_FOUND)
                failures.append((plan, NetworkFailure(f"read {index}", problem)))
                if problem.cause is NetworkCause.NOT_FOUND:
                    without_page.add((plan.build.key, plan.extensions))
                else:
                    unreachable.add(index)
            else:
                for first, reason in failures[:1]:
                    # Plans that read the same differ only in their pins of CUDA libraries.
                    instead = "later CUDA libraries" if str(plan) == str(first) else plan
                    self.progress.note(f"{reason.summary} Using {instead} instead.")
                return plan, solution
            reason = failures[-1][1]
            _log.debug("passing over %s: %s", plan, " ".join([reason.summary, *reason.evidence]))
        raise failures[0][1]

    def _index_label(self, url: str, plan: Plan) -> str:
        public = self.solver.wheel_mirrors.to_public(url)
        labels = (
            pin.index.label for pin in plan.pins if pin.index and public.startswith(f"{pin.index.url}/")
        )
        return next(labels, host_of(public) if is_from_vendor(public) else Source.PYPI.label)

    def _solve(self, plan: Plan) -> Solution:
        """Raises Unsolvable only if the stack itself fails: a mistyped package must not change the stack."""
        requirements = self.requirements_of(plan)
        try:
            return self.solver.solve(plan, requirements)
        except Unsolvable as failure:
            core = {pin.spec for pin in plan.pins if not pin.requested}
            extras = [spec for spec in (*requirements.conda, *requirements.pip) if spec not in core]
            if not extras:
                raise
            stack = requirements.only(core)
            if (key := (f"{plan} {plan.build.platform}", stack)) not in self.solver.lessons.solvable:
                self.solver.solve(plan, stack, dated=False)
                self.solver.lessons.solvable.append(key)
            self.progress.step("The packages conflict. Looking for the entries that cause it")
            raise self._conflict(plan, core, extras, failure) from None

    def _failure_of(self, plan: Plan, requirements: Requirements) -> Unsolvable | None:
        try:
            self.solver.solve(plan, requirements, dated=False)
        except Unsolvable as failure:
            return failure
        return None

    def _culprits(
        self, plan: Plan, core: set[str], extras: list[str], failure: Unsolvable
    ) -> tuple[list[str], Unsolvable]:
        """Few entries that fail together. Each test is a solve, so it starts from those in the answer."""
        requirements, culprits = self.requirements_of(plan), extras
        _log.debug("no solution: %s", "\n".join(failure.report.lines))
        suspects = [spec for spec in extras if pip_name(spec.rpartition("::")[2]) in failure.report.names]
        inquiry = ConflictInquiry(self.solver, plan, requirements, extras, suspects, failure.report)
        suspects = inquiry.unusable_among(suspects)[:1] or suspects
        has_version = any(re.search("[<>=]", spec.partition(";")[0]) for spec in suspects)
        if self.is_imported and has_version and (len(suspects) == 1 or len(extras) >= FREEZE_PINS):
            # One of them is loosened next, whatever else has a part in the conflict.
            return suspects, failure
        # uv does not know which conda package brought the version that is in its way.
        with_conda = [spec for spec in extras if spec in suspects or spec in requirements.conda]
        for group in [suspects, with_conda] if with_conda != suspects else [suspects]:
            if 0 < len(group) < len(extras) and (
                smaller := self._failure_of(plan, requirements.only(core | set(group)))
            ):
                culprits, failure = group, smaller
                break
        if culprits is extras and suspects and not self._failure_of(plan, requirements):
            # Only the dates make it fail, and these trials have none, so they would clear no entry.
            return suspects, failure
        size = len(culprits)
        while size > 1:
            size = (size + 1) // 2
            for group in [culprits[start : start + size] for start in range(0, len(culprits), size)]:
                fewer = [other for other in culprits if other not in group]
                if fewer and (smaller := self._failure_of(plan, requirements.only(core | set(fewer)))):
                    culprits, failure = fewer, smaller
        return culprits, failure

    def _conflict(
        self, plan: Plan, core: set[str], extras: list[str], failure: Unsolvable
    ) -> RequirementConflict:
        requirements = self.requirements_of(plan)
        culprits, failure = self._culprits(plan, core, extras, failure)
        named = " together with ".join(f"'{spec}'" for spec in culprits)
        summary = f"{named} cannot be installed with {plan}."
        if culprits[0] in requirements.conda and failure.report.excluded & set(excluded_conda_names(plan)):
            name = conda_name(culprits[0])
            conflict = RequirementConflict(
                summary,
                [f"conda's {name} needs conda's own {plan.build.framework}, which would be a second copy."],
                code="needs-conda-framework",
                fix=f"Use the wheel instead, with --pip {pip_name(name)}. Or take the whole stack from "
                "conda-forge, with --source conda-forge.",
            )
        else:
            fix = "Check the spelling, loosen the version, or remove it."
            ours = (pin for pin in plan.pins if pin.reason and pin.name in map(pip_name, culprits))
            evidence = [
                *_evidence_of(failure),
                *(f"provision adds {pin.spec}: {pin.reason.rstrip('.')}." for pin in ours),
            ]
            if strangers := sorted(for_other_cuda(failure.report.names, plan.build.cuda)):
                rule = "an environment holds one major CUDA version"
                evidence.insert(0, f"That needs {strangers[0]}, which is for another CUDA, and {rule}.")
            conflict = RequirementConflict(summary, evidence, code="requirement-conflict", fix=fix)
            conflict.find_retry = lambda: self._working_alternative(plan, failure)
        glibc, newer = self.recipe.target.glibc or self.solver.own_glibc, failure.report.needs_newer_glibc
        if newer and newer[1] > glibc:
            where = "the target" if self.recipe.target.glibc else "this machine"
            advice = (
                f"The wheels of {newer[0]} need glibc {newer[1]}, and {where} has {glibc}. "
                "Allow an older release of it. Or, if your nodes have a newer glibc:"
            )
            level = next((one for one in GLIBC_LEVELS if one >= newer[1]), newer[1])
            conflict.remedy, conflict.find_retry = Remedy(advice, retry_with(glibc=str(level))), None
        if elsewhere := failure.report.wheels_elsewhere:
            pythons = [python for python in load_catalog().pythons if python in elsewhere[1]]
            reason = f"{elsewhere[0]} has no wheel for Python {plan.python} that fits"
            conflict.python_wish = PythonWish(pythons, reason, is_essential=True)
        dependencies_last = sorted(culprits, key=lambda spec: failure.report.is_dependency(pip_name(spec)))
        conflict.culprits, conflict.plan = tuple(dependencies_last), plan
        conflict.inquiry = ConflictInquiry(
            self.solver, plan, requirements, extras, culprits, failure.report, failure.held_by_conda
        )
        conflict.demands = demands_in(failure.report, plan.build)
        return conflict

    def _working_alternative(self, plan: Plan, failure: Unsolvable) -> NextStep | None:
        # This runs after the search has ended, and its worker with it.
        with self.solver.conda:
            for other, retry in self._alternatives(plan, failure):
                with suppress(RouteClosed):
                    if not self._failure_of(other, self.requirements_of(other)):
                        return retry
        return None

    def _alternatives(self, plan: Plan, failure: Unsolvable) -> Iterator[tuple[Plan, NextStep]]:
        """The framework version or the CUDA that the culprit asks for, then the other Pythons."""
        build = plan.build
        demands = demands_in(failure.report, build)[:3] if build.framework else ()
        for demand in demands:
            majors = (build.cuda.major, *range(build.cuda.major + 1, 9, -1)) if build.cuda else ()
            choices = [build.cuda or "cpu", *(Version.parse(str(major)) for major in dict.fromkeys(majors))]
            changes = product((plan.python, None), choices)
            found = (self.replan({build.framework: None, "cuda": cuda, "python": py}) for py, cuda in changes)
            for other in islice(
                (other for plans in found for other in plans if demand.allows(other.build)), 1
            ):
                options = {build.framework: str(other.build.version), "cuda": str(other.build.cuda or "cpu")}
                # A Python that is named can no longer move for a package that has no wheel.
                chosen = self.replan(
                    {build.framework: other.build.version, "cuda": other.build.cuda or "cpu"}
                )
                if [one.python for one in islice(chosen, 1)] != [other.python]:
                    options["python"] = str(other.python)
                yield other, retry_with(**options)
        for other in self.replan({"python": None}):
            if (other.build, other.extensions) == (build, plan.extensions) and other.python != plan.python:
                yield other, retry_with(python=str(other.python))


def _evidence_of(failure: Unsolvable) -> list[str]:
    lines = [line if len(line) < 400 else f"{line[:400]}..." for line in failure.evidence]
    return lines if len(lines) <= _EVIDENCE_LINES else [*lines[: _EVIDENCE_LINES - 1], "..."]


def _unavailable(plan: Plan, failure: Unsolvable) -> StackUnavailable:
    summary = f"Some packages for {plan} are missing from your indexes."
    fix = "Choose another --cuda or --source."
    error = StackUnavailable(summary, _evidence_of(failure), code="stack-unavailable", fix=fix)
    error.plan = plan
    return error


def _concessions(recipe: Recipe) -> Iterator[tuple[dict[str, Any], NextStep]]:
    """What a user could give up to keep the CUDA version, least first: as recipe changes and as options."""
    compiling = [False, True] if recipe.wants_pyg and "nvcc" not in recipe.features else [False]
    optional = load_catalog().companions(recipe.framework)[::-1]
    omissions = [optional[:count] for count in range(len(optional) + 1)]
    for compiles, names in product(compiling, omissions):
        if compiles or not set(names) <= recipe.without:
            features = recipe.features | {"nvcc"} if compiles else recipe.features
            options: dict[str, str | bool] = {"without": ",".join(names)} if names else {}
            options |= {"with_nvcc": True} if compiles else {}
            yield {"without": recipe.without | set(names), "features": features}, retry_with(**options)


def _index_labels(plan: Plan) -> set[str]:
    from_pypi = [Source.PYPI.label for pin in plan.pins if pin.manager == "pip"]
    return {*from_pypi, *(pin.index.label for pin in plan.pins if pin.index)}
