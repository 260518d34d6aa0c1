"""Runs the catalog's exercise and kernel of each GPU package that this Python has. For `make gpu-check`."""

from __future__ import annotations

import importlib.util
import json
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Iterator

from .children import started
from .results import SCRIPT, Result

_SECONDS = 1800


def read_table(path: Path) -> dict[str, dict[str, str]]:
    """By module. It reads only three keys, as the table writes them, since this Python may have no YAML."""
    rows: dict[str, dict[str, str]] = {}
    for row in re.split(r"^(?=\w)", path.read_text(), flags=re.MULTILINE):
        blocks = re.findall(r"^  (exercise|kernel): \|\n((?:    .*\n)+)", row, re.MULTILINE)
        module = re.search(r"^  module: (\w+)", row, re.MULTILINE)
        if module and blocks:
            rows.setdefault(module[1], {key: textwrap.dedent(code) for key, code in blocks})
    return rows


def check_packages(table: Path, has_gpu: bool) -> Iterator[Result]:
    for module, row in read_table(table).items():
        if importlib.util.find_spec(module):
            steps = [
                row[key] for key in ("exercise", "kernel") if key in row and (has_gpu or key != "kernel")
            ]
            yield _run(module, steps, has_gpu)


def _run(module: str, steps: list[str], has_gpu: bool) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        job, device = Path(folder, "job.json"), "cuda" if has_gpu else "cpu"
        job.write_text(json.dumps({"imports": [[module, []]], "exercises": steps, "device": device}))
        command = [sys.executable, str(Path(SCRIPT, "package_probe.py")), str(job)]
        with started(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            try:
                ending = f"it ended with code {child.wait(_SECONDS)}"
            except subprocess.TimeoutExpired:
                ending = f"it gave no answer in {_SECONDS} s"
        reports = [json.loads(line) for line in job.read_text().split("\n")[:-1]]
    for report in filter(None, reports):
        return Result("skip" if report.get("is_skip") else "fail", report["error"], name=module)
    if len(reports) <= len(steps):
        return Result("fail", ending, name=module)
    return Result("pass", f"the catalog's check passes on {device}", name=module, on_gpu=has_gpu)
