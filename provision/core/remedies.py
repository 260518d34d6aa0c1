"""What to do about an error or a finding, as values. The CLI adds the user's --dir, -p and -n."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from provision.core.quoting import shell_command

OptionValue = str | bool | int | Path | Sequence[str]

_SHORT_FLAGS = {"prefix": "-p", "name": "-n"}


def flag_of(option: str) -> str:
    """The flag for a keyword of provision.api: --with-nvcc for with_nvcc, --from for from_."""
    return _SHORT_FLAGS.get(option, f"--{option.rstrip('_').replace('_', '-')}")


@dataclass(frozen=True)
class NextStep:
    """A provision command to run. With no `command`, it is the one that failed, with these options."""

    command: str | None
    options: Mapping[str, OptionValue] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()

    def flags(self) -> list[str]:
        words = []
        for option, value in self.options.items():
            if value is True:
                words.append(flag_of(option))
            elif value is not False:
                for item in [value] if isinstance(value, str | int | Path) else value:
                    words += [flag_of(option), str(item)]
        return words

    def words(self) -> list[str]:
        return [self.command or "...", *self.flags(), *self.arguments]

    def __str__(self) -> str:
        return shell_command("provision", *self.words())


def next_step(command: str, /, *arguments: str, **options: OptionValue) -> NextStep:
    return NextStep(command, options, arguments)


def retry_with(**options: OptionValue) -> NextStep:
    return NextStep(None, options)


@dataclass(frozen=True, init=False)
class Remedy:
    """Advice, then what to type. A step that is a string is a shell command of some other program."""

    advice: str
    steps: tuple[NextStep | str, ...]

    def __init__(self, advice: str = "", *steps: NextStep | str) -> None:
        # The text form has one step on each line, so a name in the advice must not start a new one.
        object.__setattr__(self, "advice", advice.replace("\n", "\\n"))
        object.__setattr__(self, "steps", steps)

    @property
    def retry(self) -> Mapping[str, OptionValue]:
        """The options that would make the same command work."""
        return next((s.options for s in self.steps if isinstance(s, NextStep) and not s.command), {})

    def __str__(self) -> str:
        """As under "fix" in --json. A retry is left out, since only the caller knows its command."""
        commands = (str(step) for step in self.steps if isinstance(step, str) or step.command)
        return "\n".join([self.advice, *commands])
