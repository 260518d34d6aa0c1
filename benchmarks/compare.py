"""`make bench`: compares provision with other tools. Rewrites the table and the chart in docs/."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from distant_mirror import mirror_contenders
from freeze import freeze_contenders
from measuring import Contender, Sample, measure_alternately
from peers import BIN, Tool, Tools

DOCS = Path(__file__).parent.parent / "docs"
BEGIN, END = "<!-- make bench -->\n", "<!-- end -->\n"


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: Sample
    theirs: Sample
    target: float | None

    @property
    def ratio(self) -> float:
        return self.ours.seconds / self.theirs.seconds

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio > self.target


def compare(
    work: str,
    contenders: Mapping[str, Contender],
    targets: Mapping[str, float | None],
    rounds: int,
    *,
    warm_up: bool = True,
) -> list[Row]:
    print(f"{work}: ", end="", flush=True)
    results = measure_alternately(
        {name: contenders[name] for name in ("provision", *targets)}, rounds, warm_up=warm_up
    )
    return [Row(work, peer, results["provision"], results[peer], target) for peer, target in targets.items()]


def cuda_stack(root: Path, pixi: Path, rounds: int, facts: list[str]) -> Iterator[Row]:
    tools = Tools(root, pixi, ["--cuda", "11.7", "--with-pyg"])
    hand = "micromamba, then uv"
    yield from compare("lock, warm index", tools.locking(), {"pixi": 0.75, "conda-lock": 0.33}, rounds)
    cold = tools.installing("env", "../cache")
    yield from compare(
        "install, empty cache", cold, {hand: 0.9, "pixi": 1, "conda-lock": 0.33}, rounds, warm_up=False
    )
    tools.conda_lock.remove("env", "../cache")
    tools.pixi.remove(".pixi", "../cache")
    warm = tools.installing("env")
    yield from compare("install, warm cache", warm, {hand: 0.6}, rounds)
    importing = {
        name: replace(one, commands=[*one.commands, ["env/bin/python", "-c", "import torch"]])
        for name, one in warm.items()
    }
    yield from compare(
        "the same, to the first `import torch`", importing, {hand: None}, rounds, warm_up=False
    )
    examining = {
        "provision": tools.ours.contender([BIN / "provision", "doctor"]),
        "collect_env": tools.ours.contender(["env/bin/python", "-m", "torch.utils.collect_env"]),
    }
    yield from compare("`doctor`", examining, {"collect_env": 0.25}, rounds)
    before = disk_use(tools.ours.root)
    tools.ours.contender([BIN / "provision", "create", "--no-check", "-p", "second"]).run()
    facts.append(
        f"A second environment with the same torch adds {disk_use(tools.ours.root) / before - 1:.1%} "
        "to the disk."
    )


def cpu_stack(root: Path, pixi: Path, rounds: int) -> Iterator[Row]:
    tools = Tools(
        root, pixi, ["--cuda", "cpu", "--source", "conda-forge", "--without", "torchvision,torchaudio"]
    )
    tools.locking()["pixi"].run()
    yield from compare(
        "conda only, empty cache", tools.installing("env", "../cache"), {"pixi": 1}, rounds, warm_up=False
    )
    yield from compare("conda only, warm cache", tools.installing("env"), {"pixi": 1}, rounds)
    yield from compare(
        "conda only, nothing to do", tools.installing(), {"micromamba": 0.1, "pixi": None}, rounds
    )


def freeze(root: Path, rounds: int) -> Iterator[Row]:
    lines, contenders = freeze_contenders(root)
    work = f"lock a freeze of {lines} lines"
    print(f"{work}: ", end="", flush=True)
    found = measure_alternately(contenders, 3 * rounds, warm_up=True)
    allowed = replace(found["uv"], seconds=1.5 * found["uv"].seconds + found["conda"].seconds)
    yield Row(work, "uv", found["provision"], found["uv"], None)
    yield Row(work, "1.5 times uv, plus our conda solve", found["provision"], allowed, 1)


def distant_mirror(root: Path, rounds: int) -> Iterator[Row]:
    with mirror_contenders(root) as (count, contenders):
        work = f"{count} conda packages, distant mirror"
        yield from compare(work, contenders, {"micromamba": 1}, rounds, warm_up=False)


def start_up(tool: Tool, rounds: int) -> Iterator[Row]:
    (tool.folder / "log").write_text("RuntimeError: CUDA error: no kernel image is available for execution\n")
    for words in ("plan --gpu A100 --with-pyg", "gpus", "explain log", "--help"):
        contenders = {
            "provision": tool.contender([BIN / "provision", *words.split()]),
            "conda-lock --help": tool.contender([BIN / "conda-lock", "--help"]),
        }
        yield from compare(f"`{words.split()[0]}`", contenders, {"conda-lock --help": 0.5}, 3 * rounds)


def disk_use(folder: Path) -> int:
    return int(subprocess.check_output(["du", "-s", folder]).split()[0])


def table(rows: list[Row]) -> str:
    lines = [
        "| Work | provision | Its peak | Peer | Peer's time | Ratio | Target |",
        "|---|---|---|---|---|---|---|",
    ]
    lines += [
        f"| {row.work} | {row.ours.seconds:.2f} s | {row.ours.megabytes:.0f} MB | {row.peer} | "
        f"{row.theirs.seconds:.2f} s "
        f"| {row.ratio:.2f} | {row.target or ''}{', **missed**' if row.missed else ''} |"
        for row in rows
    ]
    return "\n".join(lines)


def chart(rows: list[Row]) -> str:
    """One bar for each ratio that has a target, and a tick at the target."""
    rows = [row for row in rows if row.target]
    left, unit, height = 350, 300 / max(1.0, *(row.ratio for row in rows)), 22
    parts = [f'<text x="{left}" y="16">our time / the peer\'s; the tick is the target</text>']
    for number, row in enumerate(rows, 1):
        y, tick = number * height + 6, left + unit * (row.target or 0)
        parts += [
            f'<text x="{left - 8}" y="{y + 12}" text-anchor="end">{row.work.replace("`", "")}: '
            f"{row.peer}</text>",
            f'<rect x="{left}" y="{y}" width="{unit * row.ratio:.0f}" height="15" '
            f'fill="{"#d55e00" if row.missed else "#0072b2"}"/>',
            f'<path d="M{tick:.0f} {y - 2}v19" stroke="black" stroke-width="2"/>',
            f'<text x="{left + 312}" y="{y + 12}">{row.ratio:.2f}</text>',
        ]
    size = f'width="{left + 360}" height="{(len(rows) + 2) * height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>", ""])


def main(rounds: int) -> None:
    micromamba = shutil.which("micromamba") or sys.exit("The benchmark needs micromamba on PATH.")
    rows: list[Row] = []
    facts: list[str] = []
    with tempfile.TemporaryDirectory() as name:
        tools = Tool(Path(name, "tools"))
        tools.contender(
            [micromamba, "create", "-y", "-p", "./env", "--override-channels", "-c", "conda-forge", "pixi"]
        ).run()
        pixi = tools.folder / "env/bin/pixi"
        for stack in (partial(cuda_stack, facts=facts), cpu_stack):
            with tempfile.TemporaryDirectory(dir=name) as root:
                rows += stack(Path(root), pixi, rounds)
        rows += freeze(Path(name, "freeze"), rounds)
        rows += distant_mirror(Path(name, "mirror"), rounds)
        rows += start_up(tools, rounds)
        programs: dict[str, str | Path] = {
            "pixi": pixi,
            "micromamba": micromamba,
            "conda-lock": BIN / "conda-lock",
            "uv": BIN / "uv",
        }
        outputs = {
            key: subprocess.check_output([path, "--version"], text=True) for key, path in programs.items()
        }
    versions = ", ".join(
        f"{key} {next(word for word in text.split() if word[0].isdigit())}" for key, text in outputs.items()
    )
    processor = next(
        line.partition(": ")[2]
        for line in Path("/proc/cpuinfo").read_text().splitlines()
        if "model name" in line
    )
    method = (
        f"Medians of {rounds} alternating runs, on {os.cpu_count()} cores ({processor}), with {versions}."
    )
    page = (DOCS / "performance.md").read_text()
    measured = "\n\n".join([table(rows), " ".join([method, *facts])])
    (DOCS / "performance.md").write_text(
        f"{page.partition(BEGIN)[0]}{BEGIN}{measured}\n{END}{page.partition(END)[2]}"
    )
    (DOCS / "performance.svg").write_text(chart(rows))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
