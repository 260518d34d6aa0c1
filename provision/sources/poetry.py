"""Poetry's tables, in pip's notation."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_TERM = re.compile(r"(\^|~=|~|[<>]=?|[!=]=|=)?\s*(\d[\w.*+!]*)")


def specifier(constraint: str) -> str:
    """`^1.2` is `>=1.2,<2`. Alternatives stay joined by `||`."""
    choices = (_TERM.findall(choice) for choice in re.split(r"\|\|?", constraint))
    return "||".join(",".join(_term(*term) for term in terms) for terms in choices)


def _term(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return ("==" if operator in ("", "=") else operator) + version
    version = version.removesuffix(".*")
    parts = [int(part) for part in re.split(r"[^\d.]", version)[0].split(".") if part]
    first_nonzero = next((index for index, part in enumerate(parts) if part), len(parts) - 1)
    fixed = first_nonzero if operator == "^" else min(1, len(parts) - 1)
    return f">={version},<{'.'.join(map(str, [*parts[:fixed], parts[fixed] + 1]))}"


def variants(table: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each name with each of its constraints, in the long form."""
    for name, value in table.items():
        for one in value if isinstance(value, list) else [value]:
            if name != "python":
                yield name, {"version": one} if isinstance(one, str) else dict(one)


def requirement(name: str, details: Mapping[str, Any]) -> str:
    """pip has no `or`, so the last alternative counts, which is mostly the newest."""
    extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
    versions = specifier(details.get("version", "")).rpartition("||")[2]
    conditions = [details.get("markers"), _python_marker(details.get("python", ""))]
    conditions += [f'sys_platform == "{details["platform"]}"'] if "platform" in details else []
    marker = " and ".join(f"({one})" for one in conditions if one)
    address = address_of(details)
    return f"{name}{extras}{f' @ {address}' if address else versions}{f' ; {marker}' if marker else ''}"


def address_of(source: Mapping[str, Any]) -> str:
    """Of a table with `git` or `url`, which Poetry and uv write alike. Otherwise empty."""
    address = str(source.get("url", ""))
    if repository := source.get("git"):
        repository = re.sub(r"^(\w+@[^:/]+):", r"ssh://\1/", repository.removeprefix("git+"))
        revision = source.get("rev") or source.get("tag") or source.get("branch")
        address = f"git+{repository}{f'@{revision}' if revision else ''}"
    return f"{address}#subdirectory={source['subdirectory']}" if source.get("subdirectory") else address


def _python_marker(constraint: str) -> str:
    def condition(operator: str, version: str) -> str:
        return f'python{"_full" if version.count(".") > 1 else ""}_version {operator} "{version}"'

    choices = (_TERM.findall(choice) for choice in specifier(constraint).split("||"))
    return " or ".join(" and ".join(condition(*term) for term in terms) for terms in choices if terms)
