"""What a rendered environment.yml asks for. The lock comes from this, so a project's template counts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from provision.core import documents, pip_name
from provision.recipe import values

# As in conda-forge/linux-64::numpy, where it is not part of the channel.
_SUBDIR = re.compile(r"/(noarch|linux-\w+)$")


@dataclass(frozen=True)
class Requirements:
    channels: tuple[str, ...]
    conda: tuple[str, ...]
    pip: tuple[str, ...]
    wheel_pages: tuple[str, ...]
    # Names that must come from those pages, as wheels.
    prebuilt: tuple[str, ...]
    indexes: tuple[str, ...] = ()
    # From the plan's routes: bounds on packages that may come, and names that are never compiled.
    limits: tuple[str, ...] = ()
    binary: tuple[str, ...] = ()

    def only(self, specs: set[str]) -> "Requirements":
        return replace(
            self,
            conda=tuple(spec for spec in self.conda if spec in specs),
            pip=tuple(spec for spec in self.pip if spec in specs),
        )


def parse_requirements(text: str, origin: str) -> Requirements:
    fields = documents.parse(text, origin).filled(required=["dependencies"])
    listed = fields["channels"].items() if "channels" in fields else []
    channels = [node.parsed(values.parse_channel) for node in listed] or ["conda-forge"]
    conda, pip, pages, prebuilt, indexes = [], [], [], [], []
    for entry in fields["dependencies"].items():
        if not isinstance(entry.value, dict):
            conda.append(entry.parsed(values.parse_conda_spec))
            continue
        for line in entry.fields(["pip"], required=["pip"])["pip"].items():
            option, _, value = line.text().partition(" ")
            if option in ("--find-links", "-f"):
                pages.append(value.strip())
            elif option == "--extra-index-url":
                indexes.append(value.strip())
            elif option == "-e" or option.startswith("."):
                # The recipe's `local` says the same, and a lock cannot hold a folder.
                continue
            elif option == "--only-binary":
                prebuilt += [pip_name(name.strip()) for name in value.split(",")]
            else:
                pip.append(line.parsed(values.parse_pip_spec))
    used = with_spec_channels(channels, conda)
    return Requirements(
        used, tuple(conda), tuple(pip), tuple(pages), tuple(filter(None, prebuilt)), tuple(indexes)
    )


def with_spec_channels(channels: Iterable[str], specs: Iterable[str]) -> tuple[str, ...]:
    named_in_specs = (_SUBDIR.sub("", spec.partition("::")[0]) for spec in specs if "::" in spec)
    return tuple(
        dict.fromkeys(channel for channel in (*channels, *named_in_specs) if channel != "nodefaults")
    )
