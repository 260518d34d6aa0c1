"""One node's part of an all-reduce across nodes. The nodes find each other through a shared folder."""

from __future__ import annotations

import json
import os
import socket
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from .children import rank_log, run_ranks
from .results import Result
from .worker import failure

NAME = "all-reduce-nodes"
_FIXES = {
    "nccl": "For NCCL's log, run it with NCCL_DEBUG=INFO. NCCL_SOCKET_IFNAME names the network.",
    "gloo": "Name the network that joins the nodes, as `ip link` shows it, in GLOO_SOCKET_IFNAME.",
}


@dataclass(frozen=True)
class Peer:
    name: str
    address: str
    port: int
    gpus: int


class AnotherNodeFailed(Exception):
    pass


class Rendezvous:
    def __init__(self, folder: Path, index: int, seconds: float) -> None:
        self.folder, self.index, self.seconds = folder, index, seconds
        self._deadline = time.monotonic() + seconds

    def post(self, kind: str, value: Any) -> None:
        partial = self.folder / f"{self.index}.partial"
        partial.write_text(json.dumps(value))
        partial.replace(self.folder / f"{self.index}.{kind}")

    def _names(self, kind: str) -> list[str]:
        # Listing the folder makes NFS look again; asking for one name would not.
        names = [name for name in os.listdir(self.folder) if name.endswith(f".{kind}")]
        return sorted(names, key=lambda name: int(name.partition(".")[0]))

    def posted(self, kind: str) -> list[Any]:
        return [json.loads((self.folder / name).read_text()) for name in self._names(kind)]

    def pause(self, waiting_for: str) -> None:
        if self._names("failed"):
            raise AnotherNodeFailed
        if time.monotonic() > self._deadline:
            raise TimeoutError(f"waited {self.seconds:g} s for {waiting_for}")
        time.sleep(0.1)


def run_node(count: int, seconds: float, folder: Path, index: int, name: str, address: str) -> int:
    rendezvous = Rendezvous(folder, index, seconds)
    try:
        rendezvous.post("node", asdict(_this_node(name, address)))
        while len(rendezvous.posted("node")) < count:
            rendezvous.pause("the other nodes to start")
        result = _run_ranks([Peer(**node) for node in rendezvous.posted("node")], rendezvous)
    except AnotherNodeFailed:
        result = Result("skip", "another node failed")
    except Exception as error:
        result = failure(error, "On a slow file system, allow more time with --timeout.")
    if result.status == "fail":
        rendezvous.post("failed", name)
    print(json.dumps({"node": name, "result": replace(result, name=NAME).as_json()}))
    return 0


def _this_node(name: str, address: str) -> Peer:
    import torch

    from .torch_distributed import nccl_ranks

    with socket.socket() as spare:
        spare.bind(("", 0))
        port = spare.getsockname()[1]
    return Peer(name, address, port, nccl_ranks() if torch.cuda.is_available() else 0)


def _run_ranks(nodes: list[Peer], rendezvous: Rendezvous) -> Result:
    backend = "nccl" if all(node.gpus for node in nodes) else "gloo"
    counts = [node.gpus if backend == "nccl" else 1 for node in nodes]
    first, world = sum(counts[: rendezvous.index]), sum(counts)
    ranks = {
        first + local: (backend, first + local, world, local, nodes[0].address, nodes[0].port)
        for local in range(counts[rendezvous.index])
    }
    try:
        problem = run_ranks(
            ranks, rendezvous.folder, lambda: rendezvous.pause(f"the all-reduce over {backend}")
        )
    except TimeoutError as error:
        return Result("fail", str(error), fix=_FIXES[backend])
    if problem:
        return Result("fail", f"over {backend}: {problem}", fix=_FIXES[backend])
    lines = rank_log(rendezvous.folder, first).read_text(errors="replace").splitlines()
    measured = next(line for line in lines if line.startswith("bus bandwidth"))
    names = ", ".join(node.name for node in nodes)
    detail = f"over {backend} with {world} processes on {names}: the sums are right; {measured}"
    return Result("pass", detail, on_gpu=backend == "nccl")
