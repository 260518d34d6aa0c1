"""The settings that come from environment variables and from conda's configuration."""

import atexit
import configparser
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from provision.core import documents
from provision.core.errors import BadInput, WorkFailed
from provision.core.remedies import Remedy

_NO_HOME = Path(os.devnull)
_in_front: ContextVar[tuple[Path, ...]] = ContextVar("cache", default=())


def home() -> Path:
    """An account without a home, as in some containers, gets a path at which nothing can exist."""
    path = os.path.expanduser("~")
    return _NO_HOME if path == "~" else Path(path)


def _personal_cache() -> Path:
    if not os.environ.get("XDG_CACHE_HOME") and home() == _NO_HOME:
        summary = "This account has no home folder, so there is no place for the cache."
        raise WorkFailed(
            summary, code="not-writable", fix=Remedy("Name one:", "export PROVISION_CACHE_DIR=DIR")
        )
    return Path(os.environ.get("XDG_CACHE_HOME") or home() / ".cache") / "provision"


def cache_dirs() -> list[Path]:
    """The cache to write into, then those that are only read."""
    return [*_in_front.get(), *_chosen_caches()]


@contextmanager
def cache_in_front(folder: Path) -> Iterator[None]:
    """In this block, and this thread, new entries go into `folder`."""
    token = _in_front.set((folder,))
    try:
        yield
    finally:
        _in_front.reset(token)


def _chosen_caches() -> list[Path]:
    """If the chosen one is warm but read-only, a writable one comes before it."""
    named = os.environ.get("PROVISION_CACHE_DIR")
    chosen = Path(named).expanduser().absolute() if named else _personal_cache()
    if os.access(chosen, os.W_OK) or not os.path.isdir(chosen / "conda"):
        return [chosen]
    if home() != _NO_HOME and is_writable(_personal_cache()):
        return [_personal_cache(), chosen]
    return [_temporary_cache(), chosen]


def cache_dir() -> Path:
    return cache_dirs()[0]


@cache
def _temporary_cache() -> Path:
    folder = tempfile.mkdtemp(prefix="provision-cache-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def is_writable(folder: Path) -> bool:
    """Whether it can be written into, or made."""
    return os.access(next(filter(os.path.exists, (folder, *folder.parents))), os.W_OK)


def copies_files() -> bool:
    """Whether an environment gets its own copy of each file, instead of a hard link to the cache's."""
    mode = os.environ.get("PROVISION_LINK_MODE") or "hardlink"
    if mode not in ("hardlink", "copy"):
        fix = Remedy("Correct it, or:", "unset PROVISION_LINK_MODE")
        raise BadInput("PROVISION_LINK_MODE is neither hardlink nor copy.", code="invalid-setting", fix=fix)
    return mode == "copy"


def http_timeout() -> int:
    """How many seconds to wait for a silent server."""
    value = os.environ.get("PROVISION_HTTP_TIMEOUT") or "60"
    if not value.isdecimal() or not int(value):
        summary = "PROVISION_HTTP_TIMEOUT is not a whole number of seconds."
        fix = Remedy("Correct it, or:", "unset PROVISION_HTTP_TIMEOUT")
        raise BadInput(summary, code="invalid-setting", fix=fix)
    return int(value)


def index_setting(variable: str) -> str | None:
    """A mirror's URL, "none", or None where the variable is not set."""
    value = os.environ.get(variable, "").strip()
    if value.lower() == "none":
        return "none"
    if value and not value.startswith(("https://", "http://", "file://")):
        fix = Remedy("Set it to a mirror's address, or:", f"unset {variable}")
        raise BadInput(f"{variable} is neither a URL nor 'none'.", code="invalid-setting", fix=fix)
    return value.rstrip("/") or None


def conda_roots() -> list[Path]:
    """Where conda, mamba or micromamba keep their environments, the one in use first."""
    programs = filter(None, [os.environ.get("CONDA_EXE"), shutil.which("conda"), shutil.which("mamba")])
    roots = [Path(program).resolve().parent.parent for program in programs]
    roots = [root for root in roots if os.path.isdir(root / "conda-meta")]
    if mamba_root := os.environ.get("MAMBA_ROOT_PREFIX"):
        roots.insert(0, Path(mamba_root))
    return list(dict.fromkeys(roots))


def _condarc_files() -> Iterator[Path]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home() / ".config")
    for folder in (Path("/etc/conda"), *reversed(conda_roots()), config / "conda", home() / ".conda"):
        yield from (folder / ".condarc", folder / "condarc", *sorted(folder.glob("condarc.d/*.y*ml")))
    yield from (home() / ".condarc", home() / ".mambarc")
    yield from (
        Path(os.environ[name]).expanduser() for name in ("CONDARC", "MAMBARC") if os.environ.get(name)
    )


def condarc(key: str) -> list[documents.Node]:
    """Every value of a conda setting, the one that wins first."""
    variable = f"CONDA_{key.upper()}"
    found = [documents.Node(os.environ[variable], variable, 1)] if os.environ.get(variable) else []
    for path in reversed(list(_condarc_files())):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            fields = documents.parse(documents.read_text(path), str(path), last_key_wins=True).filled()
            found += [fields[key]] if key in fields else []
    return found


def child_environment() -> dict[str, str]:
    """For our own helpers, which must not act on whatever environment the user has active."""
    unwanted = ("CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONHOME", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if name not in unwanted}


def pip_setting(key: str) -> str | None:
    """What pip would use: its variable, else the last of its configuration files that sets the key."""
    if value := os.environ.get(f"PIP_{key.upper().replace('-', '_')}"):
        return value
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return None
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home() / ".config")
    usual = [
        "/etc/xdg/pip/pip.conf",
        "/etc/pip.conf",
        f"{home()}/.pip/pip.conf",
        f"{config}/pip/pip.conf",
    ]
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = lambda optionstr: optionstr.lower().replace("_", "-")  # type: ignore[method-assign]
    for path in map(Path, [*usual, *filter(None, [chosen])]):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            try:
                parser.read_string(documents.read_text(path), str(path))
            except configparser.Error as error:
                summary = f"{path} cannot be read."
                evidence = error.message.splitlines()
                raise BadInput(summary, evidence, code="file-invalid", fix="Correct that file.") from None
    return parser.get("install", key, fallback=None) or parser.get("global", key, fallback=None)


@cache
def ca_bundle() -> str | None:
    variables = [os.environ.get(name) for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")]
    configured = [*(setting.text() for setting in condarc("ssl_verify")), pip_setting("cert")]
    paths = (os.path.expanduser(path) for path in (*variables, *configured) if path)
    bundle = next((path for path in paths if os.path.isfile(path)), None)
    if bundle and b"-----BEGIN" not in Path(bundle).read_bytes():
        raise BadInput(
            f"The CA bundle {bundle} holds no certificate, so no server could be trusted.",
            code="invalid-setting",
            fix="Point SSL_CERT_FILE, REQUESTS_CA_BUNDLE, "
            "conda's ssl_verify or pip's cert at a PEM file, or unset it.",
        )
    return bundle


def conda_proxies() -> dict[str, str]:
    """By URL scheme. A scheme that has a proxy variable is left out, because the variable wins."""
    return {
        scheme: os.path.expandvars(proxy.text()).rstrip("/")
        for setting in reversed(condarc("proxy_servers"))
        for scheme, proxy in setting.filled().items()
        if scheme in ("http", "https") and f"{scheme}_proxy" not in map(str.lower, os.environ)
    }


def network_variables() -> dict[str, str]:
    """The proxies and certificates of conda's and pip's settings, in the form that other clients read."""
    variables = {f"{scheme.upper()}_PROXY": proxy for scheme, proxy in conda_proxies().items()}
    bundle = ca_bundle()
    return variables | {"SSL_CERT_FILE": os.path.abspath(bundle)} if bundle else variables
