"""Installing many conda packages from a slow mirror on loopback, beside micromamba."""

import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from measuring import Command, Contender
from peers import BIN, Tool

from provision.backends.download import download
from provision.core import SILENT
from provision.lockfile.file import read_locks
from provision.lockfile.model import Package

_REQUEST_SECONDS, _CONNECTION_SECONDS, _BYTES_A_SECOND = 0.15, 0.3, 3_000_000
_ENVIRONMENT = """channels: [conda-forge]
dependencies: [python=3.11, pip, scipy, pandas, matplotlib-base, jupyterlab]
"""


class _Distant(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self) -> None:
        time.sleep(_CONNECTION_SECONDS)
        super().setup()

    def send_head(self) -> Any:
        time.sleep(_REQUEST_SECONDS)
        return super().send_head()

    def copyfile(self, source: Any, outputfile: Any) -> None:
        while block := source.read(2**16):
            outputfile.write(block)
            time.sleep(len(block) / _BYTES_A_SECOND)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def _path(package: Package) -> str:
    return "/".join(package.url.split("/")[-3:])


@contextmanager
def mirror_contenders(root: Path) -> Iterator[tuple[int, dict[str, Contender]]]:
    """Also the number of packages."""
    ours, peer, served = Tool(root / "ours"), Tool(root / "peer"), root / "served"
    (ours.folder / "env-templates").mkdir()
    (ours.folder / "env-templates/environment.yml").write_text(_ENVIRONMENT)
    ours.contender([BIN / "provision", "lock", "--cuda", "11.7"]).run()
    packages = read_locks(ours.folder / "conda-lock.yml")["linux-64"].packages

    def fetch(package: Package) -> None:
        (served / _path(package)).parent.mkdir(parents=True, exist_ok=True)
        with (served / _path(package)).open("wb") as file:
            download(package.url, package.name, SILENT, file)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(fetch, packages))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Distant, directory=str(served))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, cold = f"http://127.0.0.1:{server.server_port}", ("env", "../cache")
        (peer.folder / "list.txt").write_text(
            "\n".join(["@EXPLICIT", *(f"{url}/{_path(one)}" for one in packages)])
        )
        mamba: Command = [shutil.which("micromamba") or "", "create", "-y", "-p", "./env", "-f", "list.txt"]
        contenders = {
            "provision": ours.contender(
                [BIN / "provision", "create", "--locked", "--no-check", "-p", "env"], without=cold
            ),
            "micromamba": peer.contender(mamba, without=cold),
        }
        mirror = {"CONDA_CHANNEL_ALIAS": url, "NO_PROXY": "127.0.0.1"}
        yield (
            len(packages),
            {name: replace(one, variables={**one.variables, **mirror}) for name, one in contenders.items()},
        )
        server.shutdown()
