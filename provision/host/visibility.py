"""Which GPUs CUDA_VISIBLE_DEVICES lets a process see, and under which numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

VARIABLE = "CUDA_VISIBLE_DEVICES"

# A GPU's index on the machine, or the start of the UUID of a GPU or a MIG instance.
Device = int | str


@dataclass(frozen=True)
class Visibility:
    # In the order of cuda:0, cuda:1, ... None stands for all the GPUs of an unknown machine.
    devices: tuple[Device, ...] | None
    # Why fewer GPUs are visible than the value seems to name.
    problem: str = ""

    def physical(self, visible_index: int) -> Device | None:
        """The GPU behind cuda:N."""
        if self.devices is None:
            return visible_index
        return self.devices[visible_index] if 0 <= visible_index < len(self.devices) else None

    def visible_index(self, device: Device) -> int | None:
        """The N of cuda:N for a GPU of the machine."""
        if self.devices is None:
            return device if isinstance(device, int) else None
        return self.devices.index(device) if device in self.devices else None


def parse_visibility(value: str | None, uuids: Sequence[str] | None = None) -> Visibility:
    """`value` is None when the variable is unset. `uuids` are the machine's GPUs in order, if known:
    with them, indices are checked and UUIDs become indices."""
    if value is None:
        return Visibility(None if uuids is None else tuple(range(len(uuids))))
    if not value:
        return Visibility((), "an empty value hides every GPU")
    kind = value[:4] if value.startswith(("GPU-", "MIG-")) else ""
    devices: list[Device] = []
    for entry in value.split(","):
        device = _by_uuid(entry, kind, uuids) if kind else _by_index(entry, uuids)
        if device is None:
            # A trailing comma hides nothing.
            harmless = not entry and value.split(",")[len(devices) :] == [""]
            problem = f"'{entry}' names no GPU, so it and all after it are ignored"
            return Visibility(tuple(devices), "" if harmless else problem)
        if device in devices:
            return Visibility((), f"GPU {device} is listed twice, which hides every GPU")
        devices.append(device)
    return Visibility(tuple(devices))


def _by_index(entry: str, uuids: Sequence[str] | None) -> int | None:
    """The driver reads leading digits and ignores the rest, as strtoul does."""
    digits = re.match(r"\s*\+?0*([0-9]{1,9})(?![0-9])", entry)
    if not digits or (uuids is not None and int(digits[1]) >= len(uuids)):
        return None
    return int(digits[1])


def _by_uuid(entry: str, kind: str, uuids: Sequence[str] | None) -> Device | None:
    if not entry.startswith(kind):
        return None
    if uuids is None or kind == "MIG-":
        return entry
    matching = [index for index, uuid in enumerate(uuids) if uuid.startswith(entry)]
    return matching[0] if len(matching) == 1 else None
