"""Everything that provision needs to know about the machine that it runs on."""

import os
import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision.core import BadInput, Remedy, Version, next_step
from provision.host.nvml import Driver, query_driver
from provision.host.target import (
    COMMON_GLIBC,
    PLATFORMS,
    TARGET_FORMAT,
    Target,
    distinct,
    own_platform,
    parse_glibc,
)
from provision.host.toolkits import Toolkit, find_toolkits


@dataclass(frozen=True)
class Host:
    platform: str
    glibc: Version
    driver: Driver
    toolkits: tuple[Toolkit, ...]

    @property
    def target(self) -> Target:
        return Target(self.platform, self.driver.version, distinct(self.driver.gpus), self.glibc)

    def as_json(self) -> dict[str, Any]:
        return {
            "version": TARGET_FORMAT,
            "platform": self.platform,
            "glibc": str(self.glibc),
            "driver": self.driver.version and str(self.driver.version),
            "driver_cuda": self.driver.cuda and str(self.driver.cuda),
            "driver_problem": self.driver.problem or None,
            "gpus": [{"name": gpu.name, "capability": str(gpu.capability)} for gpu in self.driver.gpus],
            "toolkits": [{"home": str(kit.home), "version": str(kit.version)} for kit in self.toolkits],
        }


def probe(environ: Mapping[str, str] = os.environ, *, outside: Path | None = None) -> Host:
    """`environ` says where to look for toolkits. No program in the prefix `outside` is run."""
    glibc = own_glibc()
    if glibc is None or not _is_supported():
        raise BadInput(
            "provision works on Linux with glibc, on x86_64 or aarch64: "
            "torch's CUDA builds exist only there.",
            [f"This is {sys.platform} on {platform.machine()}{'' if glibc else ', without glibc'}."],
            code="unsupported-platform",
            fix=Remedy(
                "Run that command on the server. Here you can plan, lock for the server, "
                "and print the locked versions for a virtual environment of your own:",
                *(next_step("plan"), next_step("lock"), next_step("packages", freeze=True)),
            ),
        )
    return Host(PLATFORMS[platform.machine()], glibc, query_driver(), find_toolkits(environ, outside=outside))


def local_host() -> Host:
    """For the commands that only plan: on another system, they see a login node."""
    return probe() if _is_supported() else Host(own_platform(), COMMON_GLIBC, Driver(), ())


def _is_supported() -> bool:
    return sys.platform == "linux" and own_glibc() is not None and platform.machine() in PLATFORMS


def own_glibc() -> Version | None:
    try:
        return parse_glibc((os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc "))
    except (AttributeError, ValueError, OSError, BadInput):
        return None
