"""Removes from a checkout's lists of packages whatever needs a host other than PyPI and conda-forge."""

import re
from pathlib import Path

_LISTS = ("*requirements*.txt", "requirements/*.txt", "env*.yml", "env*.yaml", "pyproject.toml", "setup.py")
_ADDRESS = re.compile(r"(https?|ssh|git)://|git\+")
_OPTION = re.compile(r"(?<=\w)\s+(-f|-i|--find-links|--(extra-)?index-url)[ =]\S+")
# In a project's own file most addresses are only links.
_REQUIRED = re.compile(r"@\s*(git\+|https?://)|git\+|\b(git|index)\s*=|download\.pytorch\.org|data\.pyg\.org")
_CHANNELS = re.compile(r"^channels:.*\n((\s*(-|#).*|\s*)\n)*", re.MULTILINE)
_PREFIX = re.compile(r"(?<=- )(?!conda-forge::)[\w/.-]+::")


def remove_other_hosts(checkout: Path) -> list[str]:
    """Returns what was removed."""
    removed: list[str] = []
    for path in (path for pattern in _LISTS for path in sorted(checkout.glob(pattern))):
        found: list[str] = []
        text = path.read_text(errors="replace")
        if path.suffix in (".yml", ".yaml"):
            text = _with_conda_forge_only(text, found)
        pattern, kept = _REQUIRED if path.suffix in (".toml", ".py") else _ADDRESS, []
        for line in text.splitlines():
            if path.suffix == ".txt" and (option := _OPTION.search(line)):
                found.append(option[0].strip())
                line = _OPTION.sub("", line)
            if pattern.search(re.split(r"(?:^|\s)#", line)[0]):
                found.append(line.strip())
            else:
                kept.append(line)
        if found:
            path.write_text("\n".join(kept) + "\n")
        removed += [f"{path.name}: {one}" for one in found]
    return removed


def _with_conda_forge_only(text: str, found: list[str]) -> str:
    if not re.search("^dependencies:", text, re.MULTILINE):
        return text
    block = _CHANNELS.search(text)
    names = re.findall(r"^\s*-\s*(\S+)", block[0], re.MULTILINE) if block else ["defaults"]
    found += [f"channel {name}" for name in (*names, *_PREFIX.findall(text)) if name != "conda-forge"]
    return "channels:\n  - conda-forge\n" + _PREFIX.sub("", _CHANNELS.sub("", text))
