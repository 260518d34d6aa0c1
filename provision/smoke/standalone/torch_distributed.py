"""An all-reduce with one real process for each rank."""

from __future__ import annotations

import os
import tempfile
import time
from pathlib import Path

import torch

from .children import run_ranks
from .results import Result
from .worker import seconds_each

_SIZE = 4096
# Large enough that the network's speed shows, not its latency.
_TIMED_MIB, _TIMED_ROUNDS = 64, 5


def nccl_ranks() -> int:
    """One for each GPU. NCCL refuses two MIG instances, which it takes for the same GPU."""
    names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    return 1 if any("MIG" in name for name in names) else len(names)


def all_reduce(backend: str, world: int) -> Result:
    if not torch.distributed.is_available():
        return Result("skip", "this build has no torch.distributed")
    with tempfile.TemporaryDirectory() as folder:
        ranks = {rank: (backend, rank, world, rank, Path(folder, "store"), 0) for rank in range(world)}
        problem = run_ranks(ranks, Path(folder), lambda: time.sleep(0.05))
    if problem:
        fix = "For NCCL's log, run the check again with NCCL_DEBUG=WARN." if backend == "nccl" else ""
        return Result("fail", f"all-reduce over {backend}: {problem}", fix=fix)
    processes = "1 process" if world == 1 else f"{world} processes"
    return Result("pass", f"all-reduce over {backend} with {processes}: the sums are right")


def run_rank(backend: str, rank: int, world: int, local: int, address: str, port: int) -> int:
    """Across nodes the ranks meet at an address and a port. With port 0, `address` is a local file."""
    device = f"cuda:{local}" if backend == "nccl" else "cpu"
    if backend == "nccl":
        torch.cuda.set_device(local)
    elif not port:
        # A login node's own name often resolves to an address that it cannot bind.
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    if port:
        os.environ.update(MASTER_ADDR=address, MASTER_PORT=str(port))
    store = None if port else torch.distributed.FileStore(address, world)
    torch.distributed.init_process_group(backend, store=store, rank=rank, world_size=world)
    values = _values_of(rank, device)
    torch.distributed.all_reduce(values)
    right = torch.equal(values.cpu(), _values_of(0, "cpu") * (world * (world + 1) // 2))
    if port:
        large = torch.zeros(_TIMED_MIB * 2**20 // 4, dtype=torch.float32, device=device)
        # As nccl-tests counts it: what each link carries, so that figures compare between sizes of job.
        carried = _TIMED_MIB * 2**20 * 2 * (world - 1) / world
        speed = (
            carried / seconds_each(lambda: torch.distributed.all_reduce(large) or large, _TIMED_ROUNDS) / 1e9
        )
        print(f"\nbus bandwidth {speed:.3g} GB/s with {_TIMED_MIB} MiB")
    torch.distributed.destroy_process_group()
    if not right:
        print("the sums are wrong")
    return int(not right)


def _values_of(rank: int, device: str) -> torch.Tensor:
    """Keep every reduced tensor until the group is destroyed: if gloo's thread frees one, it waits for the
    GIL while destroy_process_group waits for that thread (seen with torch 2.0.1)."""
    return (torch.arange(_SIZE, dtype=torch.float32) * (rank + 1)).to(device)
