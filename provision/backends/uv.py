"""Runs uv with our cache and the user's index settings."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from provision.backends import credentials
from provision.backends.mirrors import without_credentials
from provision.core import documents, processes, settings
from provision.host.limits import limit_variables

# They would change what is resolved, or where it is installed, behind the lock's back.
_IGNORED = re.compile(
    r"UV_(TORCH_BACKEND|PYTHON|SYSTEM_PYTHON|MANAGED_PYTHON|CONSTRAINT|OVERRIDE|EXCLUDE|NO_VERIFY_HASHES"
    r"|NO_BUILD|NO_BINARY|NO_PROGRESS|REQUIRE_HASHES|RESOLUTION|PRERELEASE|NO_BUILD_ISOLATION|NO_CACHE"
    r"|HIDE_BUILD_OUTPUT|WORKING_DIR|WORKING_DIRECTORY|PROJECT)|FORCE_COLOR|CLICOLOR_FORCE"
)
_SETTINGS_FILE = "uv.toml"
# Each of these keeps uv from looking for that file in its folder.
_NOT_SEARCHING = ("UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_ISOLATED")
_STRING = r""""[^"\n]+"|'[^'\n]+'"""
_PLACES = re.compile(rf"\b(find-links|url)\s*=\s*(\[[^\]]*\]|{_STRING})")
_OFF = ("", "0", "false", "f", "no", "n", "off")


@dataclass(frozen=True)
class UvResult:
    ok: bool
    report: str

    @property
    def error_lines(self) -> list[str]:
        text = self.report[max(self.report.find("error:"), 0) :]
        lines = (
            re.sub(r"^(error|cause): ", "", line.strip()) for line in without_credentials(text).splitlines()
        )
        return [line for line in lines if line]


def command(arguments: Sequence[str | Path]) -> list[str]:
    return [find_uv_bin(), *map(str, arguments)]


def environment() -> dict[str, str]:
    variables = {
        name: value for name, value in settings.child_environment().items() if not _IGNORED.fullmatch(name)
    }
    from_pip = {
        "UV_DEFAULT_INDEX": None if "UV_INDEX_URL" in variables else settings.pip_setting("index-url"),
        "UV_INSECURE_HOST": " ".join((settings.pip_setting("trusted-host") or "").split()),
        "HTTPS_PROXY": None if "https_proxy" in variables else settings.pip_setting("proxy"),
        "SSL_CERT_FILE": settings.ca_bundle(),
        "UV_SYSTEM_CERTS": "1",
        "UV_HTTP_TIMEOUT": str(settings.http_timeout()),
    }
    for index in filter(
        None, [from_pip["UV_DEFAULT_INDEX"], *map(variables.get, ("UV_DEFAULT_INDEX", "UV_INDEX_URL"))]
    ):
        credentials.learn_index(index)
    ours = {
        "UV_CACHE_DIR": str(settings.cache_dir() / "wheels"),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
    }
    if named := variables.get("UV_CONFIG_FILE"):
        # uv runs in another folder.
        ours["UV_CONFIG_FILE"] = os.path.abspath(os.path.expanduser(named))
    return {name: value for name, value in from_pip.items() if value} | limit_variables() | variables | ours


def add_settings(folder: Path, tables: str) -> None:
    """For runs in `folder`. uv merges a file that the user names with no other, so ours starts with it."""
    named = environment().get("UV_CONFIG_FILE")
    theirs = f"{_movable(Path(named))}\n" if named and tables else ""
    (folder / _SETTINGS_FILE).write_text(theirs + tables)


def _movable(file: Path) -> str:
    """Its text, with the places that are relative to it written out."""

    def absolute(text: re.Match[str]) -> str:
        place = text[0][1:-1]
        return text[0] if "://" in place else json.dumps(str(file.parent / place), ensure_ascii=False)

    return _PLACES.sub(lambda setting: re.sub(_STRING, absolute, setting[0]), documents.read_text(file))


def _environment_in(folder: Path) -> dict[str, str]:
    variables, added = environment(), folder / _SETTINGS_FILE
    switches = (variables.get(name, "").lower() for name in _NOT_SEARCHING)
    if any(value not in _OFF for value in switches) and added.is_file() and added.stat().st_size:
        variables["UV_CONFIG_FILE"] = str(added)
    return variables


def run(arguments: Sequence[str | Path], folder: Path, stdin: str = "") -> UvResult:
    """`folder` keeps uv away from the settings of any pyproject.toml near the user's own."""
    done = processes.run(command(arguments), input=stdin.encode(), cwd=folder, env=_environment_in(folder))
    return UvResult(done.returncode == 0, done.stderr.decode(errors="replace"))
