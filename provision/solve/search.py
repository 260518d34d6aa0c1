"""Goes down the ranked plans until one can be locked, and names the request to blame when none can."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from provision.backends.conditions import Blamed, Unavailable, Unsolvable
from provision.backends.failures import NetworkFailure
from provision.backends.indexes import index_mirrors, pyg_index, torch_index
from provision.backends.mirrors import to_public
from provision.catalog import Source
from provision.core.errors import BadInput, ProvisionError
from provision.core.progress import Progress
from provision.core.remedies import Remedy, retry_with
from provision.core.specs import conda_name, pip_name
from provision.core.versions import Version
from provision.plan.model import Plan
from provision.recipe.model import Recipe
from provision.solve.requirements import Requirements
from provision.solve.solver import Solution, Solver

_EVIDENCE_LINES = 8
_PYG = "PyG's index"


@dataclass(frozen=True)
class PlanSearch:
    solver: Solver
    requirements_of: Callable[[Plan], Requirements]
    # The plans for the same recipe with some of its keys changed.
    replan: Callable[[dict[str, Any]], Iterable[Plan]]
    progress: Progress
    recipe: Recipe

    def first_lockable(self, ranked: Iterable[Plan]) -> tuple[Plan, Solution]:
        try:
            return self._first_lockable(ranked)
        except Unavailable as failure:
            self.progress.step("No plan can be locked. Looking for the nearest request that can")
            quiet = replace(self, progress=Progress())
            for changes, flags in _concessions(self.recipe):
                with suppress(ProvisionError):
                    if plans := list(self.replan(changes)):
                        quiet._first_lockable(plans)
                        failure.remedy = Remedy(
                            "",
                            retry_with(
                                **{flag[2:].replace("-", "_"): value or True for flag, value in flags.items()}
                            ),
                        )  # TRANSITIONAL
                        break
            raise

    def _first_lockable(self, ranked: Iterable[Plan]) -> tuple[Plan, Solution]:
        first_failure: ProvisionError | None = None
        unreachable: set[str] = set()
        without_page: set[tuple[str, str | None]] = set()
        for plan in ranked:
            if _indexes(plan) & unreachable or (plan.build.key, plan.extensions) in without_page:
                continue
            try:
                solution = self._solve(plan)
            except Unsolvable as failure:
                first_failure = first_failure or _unavailable(plan, failure)
            except NetworkFailure as failure:
                # Every plan takes Python from a conda channel, so only a wheel index leaves others to try.
                if "wheel index" not in failure.summary:
                    raise
                index = _index_at(failure.url, plan)
                failure.summary = failure.summary.replace("the wheel index", index)
                first_failure = first_failure or failure
                if "does not have" in failure.summary:
                    without_page.add((plan.build.key, plan.extensions))
                else:
                    unreachable.add(index)
            else:
                if first_failure:
                    instead = "later CUDA libraries" if f"{plan}." in first_failure.summary else plan
                    self.progress.note(f"{first_failure.summary} Using {instead} instead.")
                return plan, solution
        assert first_failure
        raise first_failure

    def _solve(self, plan: Plan) -> Solution:
        """Raises Unsolvable only where the stack itself is at fault: a mistyped extra must not change
        the stack."""
        requirements = self.requirements_of(plan)
        try:
            return self.solver.solve(plan, requirements)
        except Unsolvable as failure:
            core = {pin.spec for pin in plan.pins if not pin.requested}
            extras = [spec for spec in (*requirements.conda, *requirements.pip) if spec not in core]
            if not extras:
                raise
            self.solver.solve(plan, requirements.only(core))
            raise self._blame(plan, core, extras, failure) from None

    def _failure_of(self, plan: Plan, requirements: Requirements) -> Unsolvable | None:
        try:
            self.solver.solve(plan, requirements)
        except Unsolvable as failure:
            return failure
        return None

    def _blame(self, plan: Plan, core: set[str], extras: list[str], failure: Unsolvable) -> BadInput:
        requirements = self.requirements_of(plan)
        # Each test is a solve, so a long list starts from the entries that the solver's answer names.
        said = {pip_name(word) for word in re.findall(r"\w[\w.-]*", " ".join(failure.evidence))}
        suspects = [spec for spec in extras if pip_name(spec.rpartition("::")[2]) in said]
        culprits = list(extras)
        if 0 < len(suspects) < len(extras) and (
            smaller := self._failure_of(plan, requirements.only(core | set(suspects)))
        ):
            culprits, failure = suspects, smaller
        size = len(culprits)
        while size > 1:
            size = (size + 1) // 2
            for group in [culprits[start : start + size] for start in range(0, len(culprits), size)]:
                fewer = [other for other in culprits if other not in group]
                if fewer and (smaller := self._failure_of(plan, requirements.only(core | set(fewer)))):
                    culprits, failure = fewer, smaller
        named = " together with ".join(f"'{spec}'" for spec in culprits)
        summary, evidence = f"{named} cannot be installed with {plan}.", _shortened(failure)
        if culprits[0] in requirements.conda and any("<0a0" in line for line in failure.evidence):
            name = conda_name(culprits[0])
            conflict = Blamed(
                summary,
                [f"conda's {name} needs conda's own {plan.build.framework}, which would be a second copy."],
                fix=f"Ask for the wheel instead, with --pip {pip_name(name)}; or take the whole stack from "
                "conda-forge, with --source conda-forge.",
            )
            conflict.culprits = tuple(culprits)
            return conflict

        def nearest() -> Any:
            for other, flags in self._alternatives(plan, failure):
                if not self._failure_of(other, self.requirements_of(other)):
                    return retry_with(**{flag[2:]: value for flag, value in flags.items()})
            return None

        fix = "Check the spelling, loosen the version, or take it out."
        conflict = Blamed(summary, evidence, fix=fix)
        conflict.culprits, conflict.find_retry = tuple(culprits), nearest
        return conflict

    def _alternatives(self, plan: Plan, failure: Unsolvable) -> Iterator[tuple[Plan, dict[str, str]]]:
        """The framework version that the culprit pins, then the other Pythons."""
        build, said = plan.build, " ".join(failure.evidence)
        pinned = set(
            map(Version.parse, re.findall(rf"\b{build.framework}(?:==|>=)(\d+(?:\.\d+){{1,2}})", said))
        )
        for version in sorted(pinned - {build.version}, reverse=True)[:3]:
            majors = range(build.cuda.major, 9, -1) if build.cuda else ()
            choices = [build.cuda or "cpu", *(Version.parse(str(major)) for major in majors)]
            found = (
                self.replan({build.framework: version, "cuda": cuda, "python": None}) for cuda in choices
            )
            for other in islice((other for plans in found for other in plans), 1):
                values = {
                    build.framework: other.build.version,
                    "cuda": other.build.cuda or "cpu",
                    "python": other.python,
                }
                yield other, {f"--{key}": str(value) for key, value in values.items()}
        for other in self.replan({"python": None}):
            if (other.build, other.extensions) == (build, plan.extensions) and other.python != plan.python:
                yield other, {"--python": str(other.python)}


def _shortened(failure: Unsolvable) -> list[str]:
    lines = [line if len(line) < 400 else f"{line[:400]}..." for line in failure.evidence]
    return lines if len(lines) <= _EVIDENCE_LINES else [*lines[: _EVIDENCE_LINES - 1], "..."]


def _unavailable(plan: Plan, failure: Unsolvable) -> Unavailable:
    summary = f"The indexes, as they are served here, lack part of {plan}."
    return Unavailable(summary, _shortened(failure), fix="Choose another --cuda or --source.")


def _concessions(recipe: Recipe) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """What a user would give up to keep the CUDA version, least first: as changes to the recipe, and as
    flags."""
    compiling = [False, True] if recipe.wants_pyg and "nvcc" not in recipe.features else [False]
    omissions = [(), ("torchaudio",), ("torchaudio", "torchvision")] if recipe.framework == "torch" else [()]
    for compiles, names in product(compiling, omissions):
        if compiles or not set(names) <= recipe.without:
            features = recipe.features | {"nvcc"} if compiles else recipe.features
            flags = {"--without": ",".join(names)} if names else {}
            yield (
                {"without": recipe.without | set(names), "features": features},
                flags | ({"--with-nvcc": ""} if compiles else {}),
            )


def _indexes(plan: Plan) -> set[str]:
    uses = {
        Source.PYPI.label: any(pin.manager == "pip" for pin in plan.pins),
        Source.PYTORCH.label: plan.build.source == Source.PYTORCH,
        _PYG: plan.extensions == "index",
    }
    return {index for index, used in uses.items() if used}


def _index_at(url: str, plan: Plan) -> str:
    public = to_public(url, index_mirrors())
    for index, address in ((_PYG, pyg_index), (Source.PYTORCH.label, torch_index)):
        if index in _indexes(plan) and public.startswith(f"{address()}/"):
            return index
    return Source.PYPI.label
