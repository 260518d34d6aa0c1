"""Removes from a checkout's lists of packages whatever needs a host other than PyPI and conda-forge."""

import re
from pathlib import Path

from trial.git_copies import GitCopies

_LISTS = ("*requirement*.txt", "requirements/*.txt", "*.yml", "*.yaml", "pyproject.toml", "setup.py")
_ADDRESS = re.compile(r"(https?|ssh|git)://|git\+")
_OPTION = re.compile(r"(?<=\w)\s+(-f|-i|--find-links|--(extra-)?index-url)[ =]\S+")
# In a project's own file most addresses are only links.
_REQUIRED = re.compile(
    r"@\s*(git\+|https?://)|git\+\w+://|\b(git|index)\s*=|download\.pytorch\.org|data\.pyg\.org"
)
_INDEX_TABLE = re.compile(r"^\[\[tool\.(?:uv\.index|poetry\.source)]].*\n?(?:[^[\n].*\n?)*", re.MULTILINE)
_CONDA_FILE = re.compile(r"^https?://\S*/(\S+)-([^-\s]+)-([^-\s]+)\.(?:conda|tar\.bz2)\S*", re.MULTILINE)
_CHANNELS = re.compile(r"^channels:.*\n((\s*(-|#).*|\s*)\n)*", re.MULTILINE)
_PREFIX = re.compile(r"(?<=- )([\w/.-]+?)(?:/(?:linux-64|noarch))?::")
# provision replaces all but the first, and the peer is given conda-forge alone.
_NEVER_CONTACTED = ("conda-forge", "pytorch", "pyg", "defaults", "anaconda")


def is_conda_file(path: Path) -> bool:
    return bool(re.search("^dependencies:", path.read_text(errors="replace"), re.MULTILINE))


def remove_other_hosts(checkout: Path, copies: GitCopies) -> list[str]:
    """Returns what was removed."""
    removed: list[str] = []
    for path in sorted({path for pattern in _LISTS for path in checkout.rglob(pattern) if path.is_file()}):
        found: list[str] = []
        text = path.read_text(errors="replace")
        if path.suffix in (".yml", ".yaml"):
            if not is_conda_file(path):
                continue
            text = _without_other_channels(text, found)
        if "@EXPLICIT" in text:
            found.append("the addresses of an explicit list")
            text = _CONDA_FILE.sub(r"\1=\2=\3", text.replace("@EXPLICIT", ""))
        if path.suffix == ".toml":
            found += (" ".join(table.split()) for table in _INDEX_TABLE.findall(text))
            text = _INDEX_TABLE.sub("", text)
        pattern, kept = _REQUIRED if path.suffix in (".toml", ".py") else _ADDRESS, []
        for line in text.splitlines():
            if path.suffix == ".txt" and (option := _OPTION.search(line)):
                found.append(option[0].strip())
                line = _OPTION.sub("", line)
            if pattern.search(bare := re.split(r"(?:^|\s)#", line)[0]) and not copies.serve(bare):
                found.append(line.strip())
                # hatchling refuses an extra that names another, if that one is gone or empty.
                extra = re.match(r'([\w-]+) *= *\["[^"]*"] *$', line) if path.suffix == ".toml" else None
                kept += [f'{extra[1]} = ["packaging"]'] if extra else []
            else:
                kept.append(line)
        if found:
            path.write_text(_without_empty_sources("\n".join(kept) + "\n"))
        removed += [f"{path.name}: {one}" for one in found]
    return removed


def _without_empty_sources(text: str) -> str:
    """uv refuses a package whose list of sources is empty."""
    before, table, rest = text.partition("[tool.uv.sources]")
    own, end, after = rest.partition("\n[")
    return before + table + re.sub(r"\n[\w\"-]+ *= *\[\s*]", "", own) + end + after


def _without_other_channels(text: str, found: list[str]) -> str:
    block = _CHANNELS.search(text)
    names = re.findall(r"^\s*-\s*(\S+)", block[0], re.MULTILINE) if block else []
    others = [name for name in (*names, *_PREFIX.findall(text)) if name not in _NEVER_CONTACTED]
    found += [f"channel {name}" for name in dict.fromkeys(others)]
    kept = "".join(f"  - {name}\n" for name in names if name not in others)
    text = _CHANNELS.sub(f"channels:\n{kept}" if kept else "", text)
    return _PREFIX.sub(lambda prefix: "" if prefix[1] in others else prefix[0], text)
