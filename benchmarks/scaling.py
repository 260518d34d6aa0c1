"""Measures the commands with ten times as many packages (on loopback) or shared libraries."""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from measuring import Command, Sample, measure_alternately
from peers import BIN, Tool

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support import natives
from tests.support.cli import User
from tests.support.scenes import OLD_VERSIONS, Scene
from tests.support.world import PYTHON, World


def with_packages(count: int, root: Path) -> dict[str, Sample]:
    world, tool = World(root / "served"), Tool(root / "user")
    world.stock()
    world.conda_module("numpy", "2.2.0", "numpy")
    for number in range(count // 2):
        world.conda_module(f"conda{number}", "1.0", f"conda{number}")
        world.wheel(f"wheel{number}", "1.0")
    lists = {
        key: [f"{name}{number}" for number in range(count // 2)]
        for key, name in (("add", "conda"), ("pip", "wheel"))
    }
    (tool.folder / "provision.yml").write_text(json.dumps({"cuda": "12.8", "python": PYTHON, **lists}))
    creating: Command = [BIN / "provision", "create", "--no-check", "-p", "env"]
    steps = {
        "lock": tool.contender([BIN / "provision", "lock"], without=("conda-lock.yml",)),
        "install": tool.contender(creating, without=("env",)),
        "again": tool.contender(creating),
    }
    return measure_alternately(
        {name: replace(one, variables={**one.variables, **world.variables}) for name, one in steps.items()},
        3,
        warm_up=True,
    )


def with_libraries(count: int, root: Path) -> dict[str, Sample]:
    """Each package has an extension, which loads a library of its own, which needs libstdc++."""
    scene, tool = Scene(User(root / "scene")), Tool(root / "user")
    runtime = scene.libstdcxx(scene.lib, OLD_VERSIONS)
    scene.record("libstdcxx", "20.1", runtime)
    mark = "p000000"
    library = natives.library(root / f"lib{mark}.so", needs=runtime[:1], calls=OLD_VERSIONS.values())
    extension = natives.extension(root / f"{mark}.so", needs=[library], rpath="$ORIGIN/../..")
    for name in (f"p{number:06}" for number in range(1, count // 2 + 1)):
        copies = {scene.lib / f"lib{name}.so": library, scene.site / f"{name}.so": extension}
        for path, original in copies.items():
            path.write_bytes(original.read_bytes().replace(mark.encode(), name.encode()))
        scene.record(name, "1.0", copies)
    return measure_alternately(
        {"doctor": tool.contender([BIN / "provision", "doctor", "-p", scene.prefix])}, 3, warm_up=True
    )


def main() -> None:
    for measure, count in ((with_packages, 100), (with_libraries, 500)):
        with tempfile.TemporaryDirectory() as name:
            small, large = (measure(size, Path(name, str(size))) for size in (count, 10 * count))
        for step in small:
            print(
                f"{step}: {large[step].seconds / small[step].seconds:.1f} times the time, "
                f"{large[step].megabytes / small[step].megabytes:.1f} times the memory"
            )


if __name__ == "__main__":
    main()
