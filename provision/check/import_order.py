"""Whether a script's packages import one after the other. Each may work alone, and fail after another."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from provision.check.probe import ProbeFailure, Prober
from provision.core import join_truncated
from provision.sources.repository import Statement
from provision.sources.scripts import Scripts, are_essential

ROW = "imports-in-order"
_MOST_FAILURES = 4
# Not a path, which could make the check run the repository's code.
_SETS_VARIABLE = re.compile(
    r"""^ *os\.environ(?:\[|\.setdefault\()["'](?!LD_|PYTHON|PATH)(\w+)["']"""
    r"""(?:] *=|,) *["']([\w,.:=-]*)["']""",
    re.MULTILINE,
)


@dataclass(frozen=True)
class OrderFailure:
    statement: Statement
    earlier: list[Statement]
    failure: ProbeFailure
    works_first: bool

    def __str__(self) -> str:
        modules = dict.fromkeys(one.module.partition(".")[0] for one in self.earlier)
        cure = " (it works if that line comes first)" if self.works_first else ""
        return f"{self.statement.place}: `{self.statement}` fails after {join_truncated(modules, 8)}{cure}"


@dataclass(frozen=True)
class ImportSequence:
    script: Path
    statements: list[Statement]
    # Those that its files set to a fixed text.
    variables: dict[str, str]

    @property
    def certain(self) -> list[Statement]:
        return [one for one in self.statements if not one.is_optional]

    def failure(self, prober: Prober) -> OrderFailure | None:
        """An import that also fails alone is left to its package's own row."""
        prober = replace(prober, variables={**prober.variables, **self.variables})

        def failures(sequence: list[Statement]) -> dict[Statement, ProbeFailure]:
            outcomes = prober.run([(one.module, list(one.names)) for one in sequence])
            return {one: failure for one, failure in zip(sequence, outcomes, strict=False) if failure}

        certain = self.certain
        for statement, failure in islice(failures(certain).items(), _MOST_FAILURES):
            earlier = certain[: certain.index(statement)]
            if failure.is_timeout:
                return OrderFailure(statement, earlier, failure, works_first=False)
            # An import under `try` or `if` may be there to cure this.
            if not failures([statement]) and (
                certain == self.statements or statement in failures(self.statements)
            ):
                return OrderFailure(
                    statement, earlier, failure, statement not in failures([statement, *certain])
                )
        return None


def sequences(
    repositories: Iterable[Scripts], is_installed: Callable[[Statement], bool]
) -> list[ImportSequence]:
    """For each script that must start, and that imports several packages."""
    found = []
    for own in repositories:
        essential = (one for one in own.main if are_essential([one], own.main))
        training = own.for_training() if own.main else []
        for script in dict.fromkeys([*essential, *training[:1]]):
            texts = (
                own.graph.texts.get(one, "") for one in sorted(own.graph.reached_from([script], lazy=False))
            )
            variables = dict(pair for text in texts for pair in _SETS_VARIABLE.findall(text))
            found.append(
                ImportSequence(script, list(filter(is_installed, own.graph.load_order(script))), variables)
            )
    return [one for one in found if len({each.module.partition(".")[0] for each in one.certain}) > 1]
