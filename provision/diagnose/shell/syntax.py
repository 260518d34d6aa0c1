"""Groups a script's tokens into commands."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from provision.diagnose.shell.tokens import Token, Unreadable, tokens


class Simple(NamedTuple):
    words: list[str]
    line: int


class Joined(NamedTuple):
    left: Command
    operator: str
    right: Command


class Negated(NamedTuple):
    command: Command


class Group(NamedTuple):
    commands: list[Command]


class If(NamedTuple):
    condition: Group
    then: Group
    otherwise: Command


class While(NamedTuple):
    condition: Command
    body: Group


class For(NamedTuple):
    name: str
    words: list[str]
    body: Group


class CaseClause(NamedTuple):
    word: str
    branches: list[tuple[list[str], Group]]


class Function(NamedTuple):
    name: str
    body: Command


class Apart(NamedTuple):
    """A pipeline or a subshell: it cannot change this shell's variables."""


Command = Simple | Joined | Negated | Group | If | While | For | CaseClause | Function | Apart


def parse(text: str) -> Group:
    """Raises Unreadable."""
    return _Parser(text).group("")


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = deque([*tokens(text), Token("", 0, is_operator=True)])

    def _take(self, *texts: str) -> str:
        return self._tokens.popleft().text if self._tokens[0].text in texts else ""

    def _expect(self, text: str) -> None:
        self._skip("\n", ";")
        if not self._take(text):
            raise Unreadable

    def _skip(self, *texts: str) -> None:
        while self._take(*texts):
            pass

    def _words(self) -> list[str]:
        words = []
        while not self._tokens[0].is_operator:
            words.append(self._tokens.popleft().text)
        return words

    def _word(self) -> str:
        if self._tokens[0].is_operator:
            raise Unreadable
        return self._tokens.popleft().text

    def group(self, *ends: str) -> Group:
        commands: list[Command] = []
        while True:
            self._skip("\n", ";", "&")
            if self._tokens[0].text in ends:
                return Group(commands)
            command = self._pipeline()
            while operator := self._take("&&", "||"):
                self._skip("\n")
                command = Joined(command, operator, self._pipeline())
            commands.append(command)

    def _closed(self, end: str) -> Group:
        group = self.group(end)
        self._expect(end)
        return group

    def _pipeline(self) -> Command:
        if self._take("!"):
            return Negated(self._pipeline())
        command = self._command()
        while self._take("|"):
            self._skip("\n")
            self._command()
            command = Apart()
        return command

    def _command(self) -> Command:
        line = self._tokens[0].line
        if self._take("("):
            self._closed(")")
            return Apart()
        match word := self._word():
            case "{":
                return self._closed("}")
            case "if":
                return self._if()
            case "while" | "until":
                condition = self._closed("do")
                return While(condition if word == "while" else Negated(condition), self._closed("done"))
            case "for":
                return self._for()
            case "case":
                return self._case()
            case "[[":
                return self._test(line)
            case "function":
                return self._function(self._word())
        return self._function(word) if self._tokens[0].text == "(" else Simple([word, *self._words()], line)

    def _if(self) -> If:
        condition, then = self._closed("then"), self.group("elif", "else", "fi")
        if self._take("elif"):
            return If(condition, then, self._if())
        self._take("else")
        return If(condition, then, self._closed("fi"))

    def _for(self) -> For:
        if self._take("("):
            self._closed(")")
            name, words = "_", []
        else:
            name = self._word()
            words = self._words() if self._take("in") else ["$@"]
        self._expect("do")
        return For(name, words, self._closed("done"))

    def _case(self) -> CaseClause:
        word = self._word()
        branches: list[tuple[list[str], Group]] = []
        self._expect("in")
        while True:
            self._skip("\n", ";;")
            if self._take("esac"):
                return CaseClause(word, branches)
            self._take("(")
            patterns = [self._word()]
            while self._take("|"):
                patterns.append(self._word())
            self._expect(")")
            branches.append((patterns, self.group(";;", "esac")))

    def _test(self, line: int) -> Command:
        words = ["[["]
        while not self._take("]]"):
            if operator := self._take("&&", "||"):
                return Joined(Simple(words, line), operator, self._test(line))
            if not self._tokens[0].text:
                raise Unreadable
            words.append(self._tokens.popleft().text)
        return Simple(words, line)

    def _function(self, name: str) -> Function:
        if self._take("("):
            self._expect(")")
        self._skip("\n")
        return Function(name, self._command())
