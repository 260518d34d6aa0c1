"""Runs nvcc for other architectures than a build asks for: nvcc_for_target.py "8.6 9.0+PTX" ARGUMENTS...

A build runs it as a script, through PYTORCH_NVCC.
"""

import os
import sys
from collections.abc import Iterator

_ARCH_OPTIONS = ("-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code")


def _arguments(archs: list[str], given: list[str]) -> Iterator[str]:
    words = iter(given)
    for word in words:
        if word in _ARCH_OPTIONS:
            next(words, None)
        elif word.partition("=")[0] not in _ARCH_OPTIONS:
            yield word
    for arch in archs:
        number = arch.removesuffix("+PTX").replace(".", "")
        for kind in ("sm", "compute") if arch.endswith("+PTX") else ("sm",):
            yield f"-gencode=arch=compute_{number},code={kind}_{number}"


if __name__ == "__main__":
    nvcc = os.path.join(os.environ["CUDA_HOME"], "bin", "nvcc") if "CUDA_HOME" in os.environ else "nvcc"
    os.execvp(nvcc, [nvcc, *_arguments(sys.argv[1].split(), sys.argv[2:])])
