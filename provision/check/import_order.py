"""Whether a script's packages import one after the other. Each may work alone, and fail after another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from provision.check.probe import ProbeFailure, Prober
from provision.core import join_truncated
from provision.sources.repository import Statement
from provision.sources.scripts import Scripts, are_essential

ROW = "imports-in-order"


@dataclass(frozen=True)
class OrderFailure:
    statement: Statement
    earlier: list[Statement]
    failure: ProbeFailure
    works_first: bool

    def __str__(self) -> str:
        modules = dict.fromkeys(one.module.partition(".")[0] for one in self.earlier)
        cure = " (they all work if that line comes first)" if self.works_first else ""
        return f"{self.statement.place}: `{self.statement}` fails after {join_truncated(modules, 8)}{cure}"


def sequences(
    repositories: Iterable[Scripts], is_installed: Callable[[Statement], bool]
) -> dict[Path, list[Statement]]:
    """For each script that must start, and that imports several packages."""
    found = {
        script: list(filter(is_installed, own.graph.load_order(script)))
        for own in repositories
        for script in [one for one in own.main if are_essential([one], own.main)]
    }
    return {
        script: statements
        for script, statements in found.items()
        if len({one.module.partition(".")[0] for one in statements}) > 1
    }


def order_failure(statements: list[Statement], prober: Prober) -> OrderFailure | None:
    """None also if the statement fails alone: its package's own row says that."""

    def first_failure(sequence: list[Statement]) -> tuple[int, ProbeFailure] | None:
        outcomes = prober.run([(one.module, list(one.names)) for one in sequence])
        return next(((position, one) for position, one in enumerate(outcomes) if one), None)

    if not (found := first_failure(statements)) or first_failure([statement := statements[found[0]]]):
        return None
    return OrderFailure(
        statement, statements[: found[0]], found[1], not first_failure([statement, *statements])
    )
