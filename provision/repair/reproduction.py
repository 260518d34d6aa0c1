"""Turns the exception in a log into code that fails in the same way."""

from collections.abc import Iterator
from dataclasses import dataclass

from provision.core import pip_name
from provision.environment.packages import allows
from provision.explain.clashes import MissingName, find_clash, frame_owner
from provision.explain.failure import Failure
from provision.repair.bench import Bench
from provision.repair.suspects import suspects_in, without_paths

# Only names from the log go into these, and they call nothing but `inspect`.
_LOOKUP = """import importlib, inspect
owner = importlib.import_module({module!r})
for name in {path!r}:
    owner = getattr(owner, name)
"""
_KEYWORD = """parameters = inspect.signature(owner).parameters
if {keyword!r} not in parameters and all(one.kind != one.VAR_KEYWORD for one in parameters.values()):
    raise TypeError({message!r})
"""


@dataclass(frozen=True)
class Reproduction:
    """With neither `test` nor `limit`, there is no telling whether the failure is still there."""

    failure: Failure
    suspects: tuple[str, ...]
    # It passes once the failure is mended.
    test: str = ""
    # The requirement that a known removal or addition gives.
    limit: str = ""

    @classmethod
    def of(cls, failure: Failure, bench: Bench) -> "Reproduction":
        suspects = suspects_in(failure, bench.subject)
        if failure.statement:
            return cls(failure, suspects, failure.statement)
        gist = without_paths(failure.message)[:60]
        for test in _guesses(failure, suspects, bench):
            if gist and (outcome := bench.failure(test)) and gist in without_paths(outcome.error):
                return cls(failure, suspects, test)
        clash = find_clash(failure)
        is_known = clash and clash.change and clash.provider in bench.subject.distributions
        return cls(failure, suspects, limit=clash.limit or "" if clash and is_known else "")

    def breaks_limit(self, bench: Bench) -> bool:
        return bool(self.limit) and not allows(
            self.limit, bench.subject.distributions[pip_name(self.limit)].version
        )


def _guesses(failure: Failure, suspects: tuple[str, ...], bench: Bench) -> Iterator[str]:
    """Exercises first: they let either side move, while looking up a name tests only its provider."""
    owners = dict.fromkeys(filter(None, (frame_owner(frame, bench.subject) for frame in failure.frames)))
    yield from filter(None, map(bench.exercise_of, owners))
    if not (missing := MissingName.of(failure)) or missing.arguments:
        return
    if missing.module:
        yield _LOOKUP.format(module=missing.module, path=[missing.name])
        return
    # An instance may have attributes that its class has not.
    if not missing.keyword and "type object" not in failure.message:
        return
    path = [*missing.owner.removesuffix(".__init__").split("."), *filter(None, [missing.name])]
    keyword = _KEYWORD.format(keyword=missing.keyword, message=failure.message) if missing.keyword else ""
    homes = [module for name in suspects[:1] for module in bench.modules_of(pip_name(name))]
    for module in [*homes, *(frame.module for frame in failure.frames[-1:] if frame.module)]:
        yield _LOOKUP.format(module=module, path=path) + keyword
