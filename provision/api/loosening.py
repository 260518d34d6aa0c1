"""Chooses which entries of an imported file give way in a conflict. importing/relaxation.py has the steps."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from provision.catalog.known_packages import known_package
from provision.catalog.modules import git_requirement
from provision.core import Progress, pip_name
from provision.importing.listing import Adjustment
from provision.importing.relaxation import is_dated_export, left_out, loosen, respelled
from provision.project.workspace import Workspace
from provision.recipe.model import Recipe
from provision.solve.errors import RequirementConflict
from provision.sources.usage import RepositoryUse


@dataclass
class Loosening:
    progress: Progress
    # The projects that the command itself names. Those never give way.
    typed: Collection[str]
    # By name: the wheels' pins whose conflict outlasted them.
    in_vain: dict[str, str] = field(default_factory=dict)
    _first_pins: dict[str, str] = field(default_factory=dict)
    # How often it may still look for all the pins to move. That is slow when it finds none.
    _soft_solves: int = 3
    _use: RepositoryUse | None = None

    def after(self, conflict: RequirementConflict, workspace: Workspace) -> Recipe:
        """A solver reports only the first pin that is in its way, and an export may have dozens."""
        recipe, inquiry = workspace.recipe, conflict.inquiry
        is_export = is_dated_export(recipe)
        self._use = use = self._use or RepositoryUse(
            [workspace.project.folder / one for one in recipe.check_imports]
        )

        def is_spare(spec: str) -> bool:
            return is_export and recipe.projects.get(spec) not in self.typed and use.is_spare(spec, recipe)

        def without(changed: Recipe, specs: Iterable[str]) -> Recipe:
            for spec in specs:
                changed = self._taking(left_out(changed, spec))
            return changed

        if unknown := inquiry.unknown():
            # No other version of these can help.
            changed = recipe
            for spec in (one for one in unknown if recipe.projects.get(one) not in self.typed):
                step = respelled(changed, spec)
                changed = self._taking(step) if step else without(changed, filter(is_spare, [spec]))
            return changed
        batch = unusable = inquiry.unusable()
        spare: list[str] = []
        if not batch and is_export:
            batch = [spec for spec in recipe.pip if pip_name(spec) in inquiry.held_by_conda]
        if not batch and inquiry.is_about_wheels and is_export and self._soft_solves:
            self._soft_solves -= 1
            moved, spare = inquiry.outgrown(is_spare)
            batch = [spec for spec in moved if spec in recipe.pip]
        changed = without(recipe, spare)
        if batch or not spare:
            changed = self._loosened(changed, conflict, batch, use, are_unusable=bool(unusable))
        if changed is recipe:
            return without(recipe, [one for one in conflict.culprits if is_spare(one)][:1])
        return changed

    def _loosened(
        self,
        recipe: Recipe,
        conflict: RequirementConflict,
        batch: list[str],
        use: RepositoryUse,
        *,
        are_unusable: bool,
    ) -> Recipe:
        """All of the batch, or else the first culprit that can give way."""
        inquiry = conflict.inquiry

        def is_imported(name: str) -> bool:
            return name in use.projects and not known_package(name).namesake and inquiry.was_on_index(name)

        for spec in batch or reversed(conflict.culprits):
            if recipe.projects.get(spec) in self.typed:
                continue
            is_from_git = are_unusable and git_requirement(pip_name(spec))
            if spec in recipe.pip and (is_from_git or inquiry.is_newer_project(spec)):
                # On PyPI the name may be a stranger's.
                continue
            may_cure = inquiry.can_be_met if are_unusable else inquiry.may_cure
            facts = {"is_unusable": are_unusable, "needs_python": inquiry.is_stopped_by_python}
            if step := loosen(recipe, spec, may_cure, inquiry.is_on_index, is_imported=is_imported, **facts):
                if spec in recipe.pip and not batch:
                    self._first_pins.setdefault(pip_name(spec), spec)
                recipe = self._taking(step)
                if not batch:
                    break
            elif spec in recipe.pip and (pin := self._first_pins.get(pip_name(spec))):
                self.in_vain[pip_name(spec)] = pin
        return recipe

    def _taking(self, step: tuple[Recipe, Adjustment]) -> Recipe:
        self.progress.note(f"{step[1].what}: {step[1].why}")
        return step[0]
