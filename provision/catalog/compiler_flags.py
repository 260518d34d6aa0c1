"""The flags that cure an old extension's compile errors, from compiler_flags.yml."""

import re
from dataclasses import dataclass, replace

from provision.catalog.data_files import from_row, read_data


@dataclass(frozen=True)
class CompilerFlags:
    error: str
    why: str
    flags: str = ""
    nvcc: str = ""


def flags_for(log: str) -> list[CompilerFlags]:
    rows = (from_row(CompilerFlags, row) for row in read_data("compiler_flags"))
    cures = (
        replace(row, flags=found.expand(row.flags), nvcc=found.expand(row.nvcc))
        for row in rows
        for found in re.finditer(row.error, log, re.MULTILINE)
    )
    return list(dict.fromkeys(cures))
