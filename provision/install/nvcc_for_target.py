"""Runs nvcc for other architectures than a build asks for: nvcc_for_target.py "GENCODE FLAGS" ARGUMENTS...

A build runs it as a script, through PYTORCH_NVCC.
"""

import os
import sys
from collections.abc import Iterator

_ARCH_OPTIONS = ("-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code")


def _without_archs(given: list[str]) -> Iterator[str]:
    words = iter(given)
    for word in words:
        if word in _ARCH_OPTIONS:
            next(words, None)
        elif word.partition("=")[0] not in _ARCH_OPTIONS:
            yield word


if __name__ == "__main__":
    nvcc = os.path.join(os.environ["CUDA_HOME"], "bin", "nvcc") if "CUDA_HOME" in os.environ else "nvcc"
    os.execvp(nvcc, [nvcc, *_without_archs(sys.argv[2:]), *sys.argv[1].split()])
