"""What an environment must run on. A field that is None or empty is unknown."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from platform import machine
from typing import Any

from provision.catalog import load_catalog
from provision.core import BadInput, Remedy, Version, documents, invalid_value, next_step, suggest

PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
TARGET_FORMAT = 1
# The level that most current packages are built for, if they no longer support 2.17.
COMMON_GLIBC = Version.parse("2.28")
_MIB_PER_UNIT = {"M": 1, "G": 2**10, "T": 2**20}


@dataclass(frozen=True, order=True)
class GpuModel:
    capability: Version
    name: str = field(default="", compare=False)

    @property
    def numbers(self) -> tuple[int, int]:
        return self.capability.major, self.capability.minor

    def __str__(self) -> str:
        sm = "sm_{}{}".format(*self.numbers)
        return f"{self.name} ({sm})" if self.name else f"GPU {self.capability} ({sm})"


@dataclass(frozen=True)
class Target:
    platform: str | None = None
    driver: Version | None = None
    gpus: tuple[GpuModel, ...] = ()
    glibc: Version | None = None

    def over(self, other: Target) -> Target:
        """These facts, with the gaps filled from `other`."""
        return Target(
            self.platform or other.platform,
            self.driver or other.driver,
            self.gpus or other.gpus,
            self.glibc or other.glibc,
        )

    def as_document(self) -> dict[str, Any]:
        document = {
            "platform": self.platform,
            "driver": self.driver and str(self.driver),
            "gpus": [str(gpu.capability) for gpu in self.gpus],
            "glibc": self.glibc and str(self.glibc),
        }
        return {key: value for key, value in document.items() if value}


def distinct(gpus: Iterable[GpuModel]) -> tuple[GpuModel, ...]:
    return tuple(sorted(dict.fromkeys(gpus)))


def common_target(targets: list[Target]) -> Target:
    """One target for all these machines of one platform: every GPU, with the oldest driver and glibc."""
    return Target(
        platform=next((target.platform for target in targets if target.platform), None),
        driver=min((target.driver for target in targets if target.driver), default=None),
        gpus=distinct(gpu for target in targets for gpu in target.gpus),
        glibc=min((target.glibc for target in targets if target.glibc), default=None),
    )


def by_platform(targets: list[Target]) -> list[Target]:
    """One for each platform. A target that names none counts for all."""
    platforms = sorted({target.platform for target in targets if target.platform})
    return [
        common_target([t for t in targets if t.platform in (None, platform)])
        for platform in platforms or [""]
    ]


def processor_of(platform: str) -> str:
    """As wheels and markers name it."""
    return "aarch64" if platform == "linux-aarch64" else "x86_64"


def own_platform() -> str:
    """A laptop that locks for a cluster means x86_64, whatever its own processor."""
    return PLATFORMS.get(machine(), "linux-64") if sys.platform == "linux" else "linux-64"


def parse_gpu(text: str) -> GpuModel:
    """Takes 8.6, sm_86, 86, or a card's name as nvidia-smi prints it."""
    text = text.strip()
    if number := re.fullmatch(r"(?:sm_?|compute_)?([3-9]|[12][0-9])\.?([0-9])[af]?", text, re.IGNORECASE):
        return GpuModel(Version.parse(f"{number[1]}.{number[2]}"))
    cards = {name: capability for capability, family in load_catalog().gpus.items() for name in family.names}
    mentioned = [name for name in cards if re.search(_name_pattern(name), text, re.IGNORECASE)]
    if not mentioned:
        raise invalid_value(
            f"'{text}' is not a GPU that provision knows by name.",
            "Give its compute capability, such as 8.6. On the GPU's machine: "
            "nvidia-smi --query-gpu=compute_cap --format=csv",
        )
    name = max(mentioned, key=len)
    return GpuModel(cards[name], name)


def _name_pattern(name: str) -> str:
    """People leave out the brand and the spaces: 3090, rtx3090 and GeForce RTX 3090 are one card."""
    model = re.sub(r"^[RG]TX (?=\d)", "", name).replace(" ", "[ _-]?")
    return rf"(?<![a-z0-9])(?:[rg]tx)?{model}(?:ti|[mx])?(?![a-z0-9])"


def parse_driver(text: str) -> Version:
    if not re.fullmatch(r"[0-9]{3,4}(\.[0-9]{1,3}){0,2}", text.strip()):
        fix = "Give the 'Driver Version' of nvidia-smi, such as 535.104.05, not its 'CUDA Version'."
        raise invalid_value(f"'{text}' is not an NVIDIA driver version.", fix)
    return Version.parse(text.strip())


def parse_glibc(text: str) -> Version:
    if not re.fullmatch(r"2\.[0-9]{1,2}(\.[0-9]+)?", text.strip()):
        fix = "Give one such as 2.17; `ldd --version` shows it."
        raise invalid_value(f"'{text}' is not a glibc version.", fix)
    return Version.parse(text.strip()).series


def parse_platform(text: str) -> str:
    if text not in PLATFORMS.values():
        fix = Remedy(suggest(text, PLATFORMS.values()))
        if re.match("osx|mac|darwin|win", text, re.IGNORECASE):
            advice = (
                "Environments are for Linux, so leave it out. A teammate on macOS, or on Windows in WSL, can "
                "still run `provision plan` and `provision lock`, and give pip or uv the locked versions:"
            )
            fix = Remedy(advice, next_step("packages", freeze=True))
        raise invalid_value(f"'{text}' is not a supported platform.", fix)
    return text


def parse_size(text: str) -> int:
    """An amount of memory, in MiB. G is GiB, as GPUs and schedulers count."""
    size = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([MGT])(?:I?B)?", text.strip().upper())
    if not size:
        fix = "Give it with a unit: 20G or 500M."
        raise invalid_value(f"'{text}' is not an amount of memory.", fix)
    return math.ceil(float(size[1]) * _MIB_PER_UNIT[size[2]])


def target_from_fields(fields: dict[str, documents.Node]) -> Target:
    return Target(
        platform=fields["platform"].parsed(parse_platform) if "platform" in fields else None,
        driver=fields["driver"].parsed(parse_driver) if "driver" in fields else None,
        gpus=distinct(map(_gpu_entry, fields["gpus"].items())) if "gpus" in fields else (),
        glibc=fields["glibc"].parsed(parse_glibc) if "glibc" in fields else None,
    )


def _gpu_entry(node: documents.Node) -> GpuModel:
    if not isinstance(node.value, dict):
        return node.parsed(parse_gpu)
    fields = node.filled(required=["capability"])
    return GpuModel(
        fields["capability"].parsed(parse_gpu).capability, fields["name"].text() if "name" in fields else ""
    )


def read_target_file(path: Path) -> Target:
    """Reads what `provision probe --json` printed."""
    document = documents.load(path)
    document.require_format(TARGET_FORMAT)
    target = target_from_fields(document.filled())
    if target == Target():
        fix = Remedy(
            "On the GPU's machine, save the output of this to a file:", next_step("probe", json=True)
        )
        raise BadInput(f"{path} does not describe a machine.", code="file-invalid", fix=fix)
    return target


def marker_environment(platform: str, python: Version) -> dict[str, str]:
    """The values that a requirement's markers see on a target."""
    return {
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": processor_of(platform),
        "platform_python_implementation": "CPython",
        "implementation_name": "cpython",
        "python_version": str(python.series),
        "python_full_version": f"{python.series}.99",
    }
