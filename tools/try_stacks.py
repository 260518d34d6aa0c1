"""Really creates and checks one environment for each CUDA version, for the table in docs/planning.md.

Each is deleted, with its downloads, before the next. Arguments narrow the run to the rows that hold them all.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from provision.catalog import Source, load_catalog

PAGE = Path(__file__).parent.parent / "docs" / "planning.md"
HEADER = "| `provision create` | Stack | Verdict | Failed checks, or the reason |\n|---|---|---|---|\n"
OTHERS = (
    "--cuda cpu --with-pyg-ext",
    "--cuda 12.6 --with-nvcc --gpu 8.6",
    "--cuda 13.0 --with-nvcc --gpu 9.0",
    *(f"--cuda {cuda} --with-tensorflow" for cuda in ("11.2", "11.8", "12.2", "12.3", "12.5", "cpu")),
)


def groups() -> list[list[str]]:
    """The requests of a group share a cache."""
    torch = [b for b in load_catalog().builds if b.framework == "torch" and b.source != Source.PYTORCH]
    cudas = [*sorted({build.cuda for build in torch if build.cuda}), "cpu"]
    return [*([f"--cuda {cuda}", f"--cuda {cuda} --with-pyg"] for cuda in cudas), *([one] for one in OTHERS)]


def create(flags: list[str], folder: Path) -> dict[str, str]:
    """Where a refusal names a command that only leaves companions out, that is run, as a user would."""
    variables = os.environ | {"PROVISION_CACHE_DIR": str(folder / "cache"), "HOME": str(folder)}
    variables |= dict.fromkeys(
        ("PROVISION_TORCH_INDEX", "PROVISION_PYG_INDEX", "PROVISION_VENDOR_WHEELS"), "none"
    )
    with tempfile.TemporaryDirectory(dir=folder) as project:
        command = [sys.executable, "-m", "provision", "create", *flags, "--json"]
        answer = json.loads(
            subprocess.run(command, cwd=project, env=variables, stdout=subprocess.PIPE).stdout
        )
    if error := answer.get("error"):
        retry = shlex.split(error["command"] or "")[2:-1]
        if retry[:1] == ["--without"] and retry[2:] == flags:
            return create(retry, folder)
        return {"stack": "", "verdict": "not created", "why": error["summary"]}
    framework = "torch" if "torch" in answer else "tensorflow"
    omitted = sorted(
        {name for flag, names in pairwise(flags) if flag == "--without" for name in names.split(",")}
    )
    stack = [f"{framework} {answer[framework]}", answer["source"], f"Python {answer['python']}"]
    failed = [check for check in answer["check"]["checks"] if check["status"] == "fail"]
    return {
        "stack": ", ".join([*stack, *(f"no {name}" for name in omitted)]),
        "verdict": answer["check"]["verdict"],
        "why": "; ".join(f"{check['name']}: {check['detail']}" for check in failed),
    }


def main(words: list[str]) -> None:
    text, _, table = PAGE.read_text().partition(HEADER)
    rows = {line.split("`")[1]: f"{line}\n" for line in table.splitlines()}
    order = [request for group in groups() for request in group]
    for group in groups():
        with tempfile.TemporaryDirectory() as folder:
            for request in (one for one in group if set(words) <= set(one.split())):
                result = create(shlex.split(request), Path(folder))
                rows[request] = f"| `{request}` | {' | '.join(result.values())} |\n"
                print(rows[request], end="", flush=True)
                PAGE.write_text(text + HEADER + "".join(rows[one] for one in order if one in rows))


if __name__ == "__main__":
    main(sys.argv[1:])
