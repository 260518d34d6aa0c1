"""Follows a script's assignments. Programs are not run, so a branch that depends on one is not taken."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from provision.core.text import read_text
from provision.diagnose.shell import syntax
from provision.diagnose.shell.conditions import EQUALITIES, holds, opposite
from provision.diagnose.shell.tokens import Unreadable
from provision.diagnose.shell.words import UNKNOWN, expand

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)", re.DOTALL | re.ASCII)
_MOST_COMMANDS = 20_000


@dataclass(frozen=True)
class Assignment:
    script: str
    line: int
    name: str
    before: str | None
    after: str | None

    @property
    def place(self) -> str:
        return f"{self.script}, line {self.line}" if self.line else self.script


class _Jump(Exception):
    """`return`, `break` or `continue`."""


class Shell:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = dict(variables)
        self._exported = set(variables)
        self._arguments: dict[str, str] = {}
        self._functions: dict[str, syntax.Command] = {}
        self._script, self._line, self._budget = "", 0, _MOST_COMMANDS
        self.assignments: list[Assignment] = []
        # By script: `exit` and `set -e`, which act on the user's own shell.
        self.hazards: list[tuple[str, int, str]] = []
        self.unreadable: list[str] = []

    @property
    def exported(self) -> dict[str, str]:
        return {name: value for name, value in self._variables.items() if name in self._exported}

    def define(self, origin: str, variables: Mapping[str, str]) -> None:
        self._script, self._line = origin, 0
        self._exported.update(variables)
        for name, value in variables.items():
            self._set(name, value)

    def source(self, script: str) -> None:
        self._budget = _MOST_COMMANDS
        try:
            self._source(script)
        except (Unreadable, RecursionError):
            self.unreadable.append(script)

    def _source(self, script: str) -> None:
        outer, self._script = self._script, script
        try:
            self._call(syntax.parse(read_text(script)), {**self._arguments, "BASH_SOURCE": script})
        finally:
            self._script = outer

    def _call(self, body: syntax.Command, arguments: dict[str, str]) -> bool | None:
        outer, self._arguments = self._arguments, arguments
        try:
            return self._run(body)
        except _Jump:
            return None
        finally:
            self._arguments = outer

    def _set(self, name: str, value: str | None) -> None:
        before = self._variables.pop(name, None)
        self.assignments.append(Assignment(self._script, self._line, name, before, value))
        if value is not None:
            self._variables[name] = value

    def _expand(self, word: str, *, as_pattern: bool = False) -> str:
        return expand(word, ChainMap(self._arguments, self._variables), as_pattern=as_pattern)

    def _fields(self, words: Iterable[str]) -> list[str]:
        """A word with quotes stays whole; any other is split at blanks."""
        values = ((word, self._expand(word)) for word in words)
        return [
            f for word, value in values for f in ([value] if re.search("['\"\\\\]", word) else value.split())
        ]

    def _run(self, command: syntax.Command) -> bool | None:
        self._budget -= 1
        if self._budget < 0:
            raise Unreadable
        match command:
            case syntax.Simple(words, line):
                self._line = line
                return self._simple(words)
            case syntax.Group(commands):
                return [True, *map(self._run, commands)][-1]
            case syntax.Negated(inner):
                return opposite(self._run(inner))
            case syntax.Joined(left, operator, right):
                answer = self._run(left)
                return self._run(right) if answer is (operator == "&&") else answer
            case syntax.If(condition, then, otherwise):
                answer = self._run(condition)
                return None if answer is None else self._run(then if answer else otherwise)
            case syntax.CaseClause(word, branches):
                return self._case(self._expand(word), branches)
            case syntax.While(condition, body):
                while self._run(condition) and self._goes_on(body):
                    pass
            case syntax.For(name, words, body):
                for value in self._fields(words):
                    self._set(name, UNKNOWN if "*" in value else value)
                    if not self._goes_on(body):
                        break
            case syntax.Function(name, body):
                self._functions[name] = body
        return None

    def _goes_on(self, body: syntax.Group) -> bool:
        try:
            self._run(body)
        except _Jump as jump:
            if jump.args[0] == "return":
                raise
            return bool(jump.args[0] == "continue")
        return True

    def _case(self, value: str, branches: list[tuple[list[str], syntax.Group]]) -> bool | None:
        for patterns, body in branches if UNKNOWN not in value else ():
            if any(fnmatchcase(value, self._expand(pattern, as_pattern=True)) for pattern in patterns):
                return self._run(body)
        return None

    def _assign(self, word: str) -> None:
        if found := _ASSIGNMENT.fullmatch(word):
            name, appends, text = found.groups()
            value = UNKNOWN if text.startswith("(") else self._expand(text.replace(":~/", ":${HOME}/"))
            self._set(name, self._variables.get(name, "") + value if appends else value)

    def _simple(self, words: list[str]) -> bool | None:
        program, *rest = words
        if all(map(_ASSIGNMENT.fullmatch, words)) or program in ("export", "declare", "typeset", "local"):
            for word in words:
                # export "A=b" is an assignment too.
                self._assign(re.sub(r"^(['\"])(\w+=)", r"\2\1", word))
            if program == "export" or "-x" in rest:
                self._exported.update(word.strip("'\"").partition("=")[0].rstrip("+") for word in rest)
            return True
        if program == "[[":
            pairs = zip(words, rest, strict=False)
            operands = [self._expand(word, as_pattern=before in EQUALITIES) for before, word in pairs]
            return holds(operands, with_patterns=True)
        return self._builtin(program, self._fields(rest))

    def _builtin(self, program: str, arguments: list[str]) -> bool | None:
        if program in self._functions:
            return self._call(self._functions[program], {str(n): a for n, a in enumerate(arguments, 1)})
        if program in ("[", "test"):
            return holds(arguments[:-1] if program == "[" else arguments, with_patterns=False)
        if program in ("return", "break", "continue"):
            raise _Jump(program)
        if program == "exit":
            self.hazards.append((self._script, self._line, "exit"))
            raise _Jump("return")
        if program == "set" and arguments and re.fullmatch(r"[-+]\w*e\w*", arguments[0]):
            self.hazards = [hazard for hazard in self.hazards if hazard[2] != "set -e"]
            self.hazards += [(self._script, self._line, "set -e")] if arguments[0][0] == "-" else []
        elif program == "unset" and "-f" not in arguments:
            for name in arguments:
                self._set(name, None)
                self._exported.discard(name)
        elif program in (".", "source") and arguments and os.path.isfile(arguments[0]):
            self._source(arguments[0])
        return {"true": True, ":": True, "unset": True, "false": False}.get(program)
