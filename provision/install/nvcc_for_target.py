"""Runs nvcc for the target's architectures alone: nvcc_for_target.py "8.6 9.0+PTX" ARGUMENTS...

A build runs it as a script, through PYTORCH_NVCC. Many a setup.py names architectures of its own: all that
its author knew, some of which nvcc has dropped since, and none of the later ones.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterator

_GENCODE = ("-gencode", "--generate-code")
_ARCH = ("-arch", "--gpu-architecture")
# MAX_JOBS is sized for one compiler in each job.
_THREADS = ("-t", "--threads")
_OLDEST_IN_CUDA_13 = 75
# Its code runs on no other GPU of its generation.
_JETSON_ORIN = 87


def for_target(given: list[str], target: list[str]) -> list[str]:
    """They stay as they are if the build names no architecture, or only those for other GPUs."""
    rest, own, words = [], [], iter(given)
    for word in words:
        option, _, value = word.partition("=")
        if option not in (*_GENCODE, *_ARCH, *_THREADS, "-code", "--gpu-code"):
            rest.append(word)
            continue
        value = value or next(words, "")
        if option in _GENCODE:
            own.append(value)
        elif option in _ARCH and (found := re.fullmatch(r"(?:sm|compute)_(\w+)", value)):
            own += [f"arch=compute_{found[1]},code={kind}_{found[1]}" for kind in ("sm", "compute")]
    chosen = dict.fromkeys(code for arch in target for code in _serving(arch, own))
    return [*rest, *(f"-gencode={code}" for code in chosen)] if chosen else given


def _serving(arch: str, own: list[str]) -> Iterator[str]:
    """The build's own code for that GPU, or else new code, unless its kernels are only for other GPUs."""
    name = arch.removesuffix("+PTX").replace(".", "")
    number = int(name.rstrip("af"))
    parts = ((code, re.search(r"arch=compute_(\d+)([af]?)", code)) for code in own)
    known = [(code, int(found[1]), found[2]) for code, found in parts if found]
    oldest = min(number, max(number // 10 * 10, _OLDEST_IN_CUDA_13))
    usable = {*range(oldest, number)} - {_JETSON_ORIN} | {number}
    runs = [one for code, one, suffix in known if "sm_" in code and one in usable and suffix != "a"]
    runs += [one for _, one, suffix in known if one == number and suffix]
    can_be_new = any(one <= number and not suffix for _, one, suffix in known)
    if runs:
        yield from (code for code, one, _ in known if one == max(runs))
    elif can_be_new:
        yield f"arch=compute_{name},code=sm_{name}"
    if can_be_new and arch.endswith("+PTX"):
        yield f"arch=compute_{name},code=compute_{name}"


def command(target: list[str]) -> str:
    """As a line of a ninja file."""
    return shlex.join([sys.executable, "-I", __file__, " ".join(target)]).replace("$", "$$")


if __name__ == "__main__":
    nvcc = os.path.join(os.environ["CUDA_HOME"], "bin", "nvcc")
    os.execv(nvcc, [nvcc, *for_target(sys.argv[2:], sys.argv[1].split())])
