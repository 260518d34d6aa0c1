"""Fills a rule's sentences and commands with facts. docs/catalog.md describes the templates."""

import keyword
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from provision.core import NextStep, shell_command
from provision.core.specs import Manager
from provision.explain.examined import Examined

_ANYWHERE = Examined()
_MANAGERS: dict[str, Manager] = {"pip-install": "pip", "conda-install": "conda"}
_FACT = re.compile(r"\{(\w+)(\??)\}")
_OPTIONAL = re.compile(r"\[\[(.*?)\]\]")


def sentences(templates: Iterable[str], facts: Mapping[str, str]) -> Iterator[str]:
    return (_fill(template, facts) for template in _usable(templates, facts))


def commands(
    templates: Iterable[str], facts: Mapping[str, str], examined: Examined = _ANYWHERE
) -> Iterator[NextStep | str]:
    """A provision command becomes a NextStep, and an install becomes the command that suits the environment.
    In any other command, each fact is quoted for the shell."""
    for template in _usable(templates, facts):
        program, _, rest = template.partition(" ")
        if program == "provision":
            command, *options = rest.split(" --")
            yield NextStep(_fill(command, facts), dict(_option(option, facts) for option in options))
        elif program in _MANAGERS:
            yield examined.install(_MANAGERS[program], *(_fill(spec, facts) for spec in rest.split()))
        elif program == "reproduce":
            yield examined.repair(tuple(filter(None, facts.get("modules", "").split(","))))
        elif program == "pip-upgrade":
            yield examined.upgrade(_fill(rest, facts))
        elif other := examined.other_command(_fill(template, facts, shell_command)):
            yield other


def _option(template: str, facts: Mapping[str, str]) -> tuple[str, str | bool]:
    flag, _, value = template.partition(" ")
    name = _fill(flag, facts).replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name, _fill(value, facts) if value else True


def _usable(templates: Iterable[str], facts: Mapping[str, str]) -> Iterator[str]:
    """Drops each `[[optional part]]`, and then each template, that needs an unknown fact."""

    def is_known(text: str) -> bool:
        return all(name in facts for name, _ in _FACT.findall(text))

    trimmed = (_OPTIONAL.sub(lambda part: part[1] if is_known(part[1]) else "", text) for text in templates)
    return filter(is_known, trimmed)


def _fill(template: str, facts: Mapping[str, str], show: Callable[[str], str] = str) -> str:
    """Facts go in last and in one pass, so that their own text is never read as a template or a flag."""
    return _FACT.sub(lambda fact: "" if fact[2] else show(facts[fact[1]]), template)
