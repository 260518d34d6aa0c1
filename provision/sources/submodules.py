"""The git submodules of a checkout that are still empty, and the command that fetches them."""

import re
from pathlib import Path

from provision.core.text import read_text

# As git@github.com:, ssh://git@github.com/ or git://github.com/.
_NOT_HTTPS = re.compile(r"^\s*url\s*=\s*((?:(?:ssh://)?git@|git://)([\w.-]+)[:/])(?!\d+/)", re.MULTILINE)
_CLONED_OVER_HTTPS = re.compile(r'\[remote "origin"][^[]*?\burl\s*=\s*https://(?:[^\s@/]+@)?([\w.-]+)/')


def empty_submodules(folder: Path) -> list[Path]:
    """A clone or an archive has the empty folder. An entry with none is stale."""
    paths = re.findall(r"^\s*path\s*=\s*(.*\S)", read_text(folder / ".gitmodules"), re.MULTILINE)
    return [Path(one) for one in paths if (own := folder / one).is_dir() and not any(own.iterdir())]


def fetch_command(folder: Path) -> list[str]:
    """It takes https in place of git://, which GitHub closed.

    So it does for ssh, if the checkout came from that host over https: the user may have no key there.
    """
    own = _CLONED_OVER_HTTPS.findall(read_text(folder / ".git" / "config"))
    found = dict.fromkeys(_NOT_HTTPS.findall(read_text(folder / ".gitmodules")))
    settings = (
        f"url.https://{host}/.insteadOf={start}"
        for start, host in found
        if host in own or start.startswith("git://")
    )
    options = (word for one in settings for word in ("-c", one))
    return ["git", "-C", str(folder), *options, "submodule", "update", "--init", "--recursive"]


def checkout_lacking(path: Path) -> Path | None:
    """The git checkout that has this path in one of its empty submodules."""
    checkouts = (one for one in path.parents if (one / ".git").exists())
    return next(
        (top for top in checkouts if any(path.is_relative_to(top / one) for one in empty_submodules(top))),
        None,
    )
