"""The input and the results of the smoke test."""

from __future__ import annotations

import os
import shlex
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Mapping, Sequence, TypeVar

SCRIPT = os.path.dirname(os.path.abspath(__file__))
NO_FRAMEWORK = "none"
_R = TypeVar("_R", bound="Result")


@dataclass(frozen=True)
class Expectations:
    # Empty for whichever is installed.
    framework: str = ""
    # "11.7", "cpu", or empty for an environment that we know nothing about.
    cuda: str = ""
    # Compute capabilities that the environment is meant for, present here or not.
    gpus: list[str] = field(default_factory=list)
    # Modules that must be installed. Others are checked if they are there.
    modules: list[str] = field(default_factory=list)
    require_gpu: bool = False
    # The environment has a compiler, so it must be able to build an extension.
    compiles: bool = False
    # The modules of the packages that are compiled against a framework.
    tied_modules: list[str] = field(default_factory=list)
    # Checks that have killed a worker, and whose work the next must not repeat.
    fatal: list[str] = field(default_factory=list)
    # Further frameworks, each checked in a process of its own.
    others: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Hint:
    """A fix that is a provision command. The CLI adds the user's --dir, -p or -n to it."""

    advice: str
    command: str = "create"
    # By the flag's name, with underscores. The value is True, a text or a list of texts.
    options: dict[str, Any] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        words = [self.advice, "provision", self.command]
        for option, value in self.options.items():
            flag = "--" + option.replace("_", "-")
            for item in value if isinstance(value, list) else [value]:
                words.append(flag if item is True else f"{flag} {shlex.quote(item)}")
        return " ".join(filter(None, [*words, *map(shlex.quote, self.arguments)]))


@dataclass(frozen=True)
class Result:
    # "pass", "fail" or "skip".
    status: str
    detail: str
    compiled: str = ""
    runtime: str = ""
    # Where there is a hint, this is its text.
    fix: str = ""
    on_gpu: bool = False
    name: str = ""
    hint: Hint | None = None

    def __post_init__(self) -> None:
        if self.hint:
            object.__setattr__(self, "fix", str(self.hint))

    @classmethod
    def from_json(cls: type[_R], stored: Mapping[str, Any]) -> _R:
        """Ignores unknown keys, which a newer release may have written."""
        hint = stored.get("hint") and Hint(**_known_fields(Hint, stored["hint"]))
        return cls(**{**_known_fields(cls, stored), "hint": hint})

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, **{key: value for key, value in asdict(self).items() if value is not None}}


def _known_fields(kind: Any, stored: Mapping[str, Any]) -> dict[str, Any]:
    return {one.name: stored[one.name] for one in fields(kind) if one.name in stored}


def verdict(results: Sequence[Result]) -> str:
    if any(result.status == "fail" for result in results):
        return "failed"
    return "verified" if any(result.on_gpu and result.status == "pass" for result in results) else "cpu-only"
