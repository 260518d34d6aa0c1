"""lock."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from provision.cli.options import Json, Offline, Stack
from provision.core.remedies import Remedy

if TYPE_CHECKING:
    from provision.core.progress import Progress
    from provision.lockfile.model import Lock
    from provision.plan.model import Plan
    from provision.project.workspace import Workspace


def lock(
    stack: Stack,
    packages: Annotated[
        list[str] | None, typer.Argument(metavar="[PKG]...", help="With --update: move only these.")
    ] = None,
    update: Annotated[bool, typer.Option("--update", help="Move to the newest versions that fit.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Only say whether the lock is current. Offline.")
    ] = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Write provision.yml, environment.yml and conda-lock.yml."""
    from provision.cli import choices, output
    from provision.cli.progress import showing_progress
    from provision.core.errors import BadInput
    from provision.host.limits import fit_helpers, read_limits
    from provision.host.machine import local_host
    from provision.project.workspace import EVERYTHING

    if (packages and not update) or (update and check):
        raise BadInput(
            "Package names go with --update, and --check with neither.",
            fix="For example: provision lock --update numpy",
        )
    fit_helpers(read_limits())
    workspace = choices.open_workspace(stack, local_host().target)
    if check:
        return _check_lock(workspace, choices.folder_flag(stack.folder), as_json)
    with showing_progress() as progress:
        moving = (packages or [EVERYTHING]) if update else []
        results = lock_every_platform(
            workspace, progress, moving, offline=offline, imported=bool(stack.origin)
        )
        for result in results:
            result.save()
    locked, path = results[0].lock, workspace.project.lock_file
    if as_json:
        rows = [
            {"name": name, "old": old, "new": new, "platform": result.lock.build.platform}
            for result in results
            for name, old, new in result.changes()
        ]
        return output.show_json({"lock": str(path), "packages": len(locked.packages), "changes": rows})
    for result in results:
        result.show_changes()
        platform = f" on {result.lock.build.platform}" if len(results) > 1 else ""
        output.say(f"{path} holds {len(result.lock.packages)} packages{platform}: {result.lock.build}.")
    output.say("To install them:")
    output.show_command(f"provision create{choices.folder_flag(stack.folder)}")


@dataclass(frozen=True)
class Locked:
    workspace: "Workspace"
    # None where the saved lock was current.
    plan: "Plan | None"
    lock: "Lock"

    def save(self) -> None:
        if self.plan:
            self.workspace.save(self.plan, self.lock)

    def changes(self) -> list[tuple[str, str | None, str | None]]:
        return _changes(self.workspace.saved_lock, self.lock)

    def show_changes(self) -> None:
        from provision.cli import output

        if self.workspace.saved_lock and (changes := self.changes()):
            output.show_table(
                ("package", "was", "is now"), ([cell or "-" for cell in change] for change in changes)
            )


def lock_every_platform(
    workspace: "Workspace", progress: "Progress", update: list[str], *, offline: bool, imported: bool
) -> list[Locked]:
    """Saves none of them, so that one that fails leaves the project as it was. The workspace's own
    comes first."""
    from provision.backends.conditions import Blamed, NeedsCompiler, Unavailable
    from provision.project.workspace import Workspace

    announced: set[str] = set()
    while True:
        try:
            return [_lock(one, progress, update, offline, announced) for one in workspace.every_platform()]
        except NeedsCompiler as missing:
            if not imported:
                raise
            recipe = workspace.recipe
            workspace = Workspace(workspace.project, replace(recipe, features=recipe.features | {"nvcc"}))
            progress.note(f"Adding --with-nvcc: {missing.summary}")
        except Unavailable as failure:
            if imported and not failure.remedy.retry:
                failure.remedy = Remedy("Choose another --cuda or --torch, or add --source pypi --upgrade.")
            raise
        except Blamed as blame:
            if not imported:
                raise blame.with_retry() from None
            from provision.importing import loosen

            steps = (loosen(workspace.recipe, spec) for spec in reversed(blame.culprits))
            if (step := next(filter(None, steps), None)) is None:
                raise blame.with_retry() from None
            workspace = Workspace(workspace.project, step[0])
            progress.note(f"{step[1].what}: {step[1].why}")


def _lock(
    workspace: "Workspace", progress: "Progress", update: list[str], offline: bool, announced: set[str]
) -> Locked:
    if not update and not workspace.why_stale():
        return Locked(workspace, None, workspace.keep_lock(progress))
    first = next(workspace.plans(update))
    if first.build.key not in announced:
        announced.add(first.build.key)
        progress.step(
            f"Solving {first}{f' ({first.build.platform})' if workspace.recipe.other_targets else ''}"
        )
    plan, locked = workspace.solve(progress, update=update, offline=offline)
    for warning in plan.warnings:
        progress.note(warning)
    for package in locked.packages:
        if package.url.startswith(("file:", "git+file:")):
            progress.note(
                f"{package.name} is locked at a path of this machine. For a file in the project, use `local`."
            )
    return Locked(workspace, plan, locked)


def _check_lock(workspace: "Workspace", folder_flag: str, as_json: bool) -> None:
    from provision.cli import output

    found = (one.why_stale() or one.environment_file_drift() for one in workspace.every_platform())
    reasons = list(dict.fromkeys(reason for some in found for reason in some))
    if as_json:
        output.show_json({"current": not reasons, "reasons": reasons})
    elif reasons:
        output.say("The lock is not current.")
        for reason in reasons:
            output.say(reason, indent=2)
        output.say("Then:" if "by hand" in reasons[0] else "To bring it up to date:")
        output.show_command(f"provision lock{folder_flag}")
    else:
        output.say("The lock is current.")
    raise typer.Exit(1 if reasons else 0)


def _changes(old: "Lock | None", new: "Lock") -> list[tuple[str, str | None, str | None]]:
    before, after = ({(p.name, p.manager): p for p in (lock.packages if lock else ())} for lock in (old, new))
    changes: list[tuple[str, str | None, str | None]] = []
    for key in sorted(before.keys() | after.keys()):
        was, now = before.get(key), after.get(key)
        if was and now and was.version == now.version:
            if was.sha256 != now.sha256:
                changes.append((key[0], was.version, f"{now.version} (another build)"))
        else:
            changes.append((key[0], was.version if was else None, now.version if now else None))
    return changes
