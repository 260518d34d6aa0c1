"""cache and cache prune."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from provision.cli import output, progress
from provision.cli.options import Json, switch
from provision.core import conflicting_options, invalid_value, join_truncated, next_step, suggest

if TYPE_CHECKING:
    from provision.api.caches import Pruning
    from provision.install.pruning import DiskUse


def cache(
    action: Annotated[str | None, typer.Argument(metavar="[prune]")] = None,
    dry_run: bool = switch("With prune: only list what would be deleted."),
    yes: bool = switch("With prune: do not ask. It asks only on a terminal."),
    json: Json = False,
) -> None:
    """Show the cache's size. `cache prune` frees unused files."""
    from provision.api.caches import cache_summary, prune_cache

    if action not in (None, "prune"):
        raise invalid_value(f"There is no `provision cache {action}`.", suggest(action or "", ["prune"]))
    if action:
        confirm = _confirm if sys.stdin.isatty() and not yes else None
        result = progress.call(prune_cache, dry_run=dry_run, confirm=confirm)
        return output.show_json(result.as_json()) if json else output.say(_described(result))
    if dry_run or yes:
        raise conflicting_options("--dry-run and --yes are for `provision cache prune`.", "Leave them out.")
    summary = cache_summary()
    if json:
        return output.show_json(summary.as_json())
    output.say(f"{summary.path} holds {_amount(summary.use)}.")
    if summary.read_only:
        output.say(f"{summary.read_only} is read-only, and serves what it has.")
    output.say("To free what no environment uses:")
    output.show_steps(next_step("cache", "prune"))


def _confirm(preview: "Pruning") -> bool:
    output.say(_described(preview), errors=True)
    return typer.confirm("Delete them?", abort=True, err=True)


def _described(pruning: "Pruning") -> str:
    if not pruning.entries:
        return "The cache holds no unused package."
    lead = "Freed" if pruning.deleted else "Pruning would free"
    return f"{lead} {_amount(pruning.use)}: {join_truncated(pruning.entries, 12)}."


def _amount(use: "DiskUse") -> str:
    from rich import filesize

    return f"{filesize.decimal(use.size)} in {use.files:,} files"
