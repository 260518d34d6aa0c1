"""PyTorch's and PyG's wheel indexes. Their addresses are their makers' to state, so we ask for them."""

import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from provision.backends import uv
from provision.backends.mirrors import Mirror, without_credentials
from provision.catalog import Build
from provision.core import files, settings
from provision.core.errors import WorkFailed
from provision.core.versions import cuda_tag

# pip fills a variable in, so an environment.yml that was rendered offline is still of use.
UNKNOWN_PYG_INDEX = "${PROVISION_PYG_INDEX}"
# A file on PyPI never changes, and this one's description tells how to install the extensions.
_PYG_DESCRIPTION = "torch-geometric==2.6.1"


def _page_that_uv_reads(*options: str) -> str:
    """Asked offline, uv names the page for torch that it would have read."""
    asking = ["pip", "compile", "-", "--verbose", "--offline", "--no-cache", "--python", sys.executable]
    found = re.findall(
        r"((?:https?|file)://\S+)/torch/", uv.run([*asking, *options], Path("/"), "torch").report
    )
    return without_credentials(found[-1]) if found else ""


@cache
def torch_index() -> str:
    page = _page_that_uv_reads("--no-config", "--torch-backend", "cpu")
    if not page.endswith("/cpu"):
        raise WorkFailed(
            "uv did not tell where PyTorch's index is.", fix="Use --source pypi or --source conda-forge."
        )
    return page.removesuffix("/cpu")


@cache
def index_digest() -> str:
    """Tells one mirror of PyPI from another, wherever the user set it."""
    return files.digest(_page_that_uv_reads())[:12]


def _pyg_note() -> Path:
    return settings.cache_dir() / "pyg-index.txt"


def learn_pyg_index() -> None:
    """Needs the network, once for each cache. Where it fails, `pyg_index` makes do."""
    if _pyg_note().exists():
        return
    with tempfile.TemporaryDirectory(prefix="provision-") as name:
        fetching = "pip install --no-deps --only-binary :all: --target . --python"
        uv.run([*fetching.split(), sys.executable, _PYG_DESCRIPTION], Path(name))
        for description in Path(name).glob("*.dist-info/METADATA"):
            if found := re.search(r"-f (https://\S+)/torch-\S+\.html", description.read_text("utf-8")):
                files.write(_pyg_note(), found[1])


def pyg_index() -> str:
    if _pyg_note().exists():
        return _pyg_note().read_text("utf-8")
    return without_credentials(_mirror("PROVISION_PYG_INDEX") or UNKNOWN_PYG_INDEX)


def torch_page(build: Build, name: str) -> str:
    return f"{torch_index()}/{cuda_tag(build.cuda)}/{name}/"


def pyg_page(build: Build) -> str:
    """One page serves every patch of a release."""
    return f"{pyg_index()}/torch-{build.version.series}.0%2B{cuda_tag(build.cuda)}.html"


def _mirror(variable: str) -> str | None:
    value = settings.index_setting(variable)
    return None if value == "none" else value


def index_mirrors() -> tuple[Mirror, ...]:
    publics: dict[str, Callable[[], str]] = {
        "PROVISION_TORCH_INDEX": torch_index,
        "PROVISION_PYG_INDEX": pyg_index,
    }
    return tuple(Mirror(public(), local) for name, public in publics.items() if (local := _mirror(name)))
