"""Fills a rule's sentences and commands with facts.

`{name}` is a fact. `[[...]]` is left out when one of its facts is unknown, and so is a whole template.
`{name?}` asks for the fact without showing it.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping

_FACT = re.compile(r"\{(\w+)(\??)\}")
_OPTIONAL = re.compile(r"\[\[(.*?)\]\]")


def sentences(templates: Iterable[str], facts: Mapping[str, str]) -> Iterator[str]:
    return _filled(templates, facts, str)


def commands(templates: Iterable[str], facts: Mapping[str, str]) -> Iterator[str]:
    """Every fact is quoted for the shell."""
    return _filled(templates, facts, shlex.quote)


def _filled(templates: Iterable[str], facts: Mapping[str, str], show: Callable[[str], str]) -> Iterator[str]:
    def is_known(text: str) -> bool:
        return all(name in facts for name, _ in _FACT.findall(text))

    for template in templates:
        # Facts go in last and in one pass, so that their own text is never read as a template.
        chosen = _OPTIONAL.sub(lambda part: part[1] if is_known(part[1]) else "", template)
        if is_known(chosen):
            yield _FACT.sub(lambda fact: "" if fact[2] else show(facts[fact[1]]), chosen)
