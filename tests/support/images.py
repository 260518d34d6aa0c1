"""Real mksquashfs and squashfuse, served from the loopback channel, and one small image made with them."""

import os
import subprocess
from pathlib import Path

import pytest

from provision.image.programs import MKSQUASHFS, SQUASHFUSE, with_libraries
from tests.support.projects import STACK
from tests.support.sources import source_files
from tests.support.world import PASSING_TORCH

PROGRAMS = Path(__file__).parents[2] / "build" / "images"
# A user who is not root, and has no capability.
AS_USER = ("unshare", "--user", "--map-user=1000", "--map-group=1000")
PASSWORD = "Zq8Xk2:Lm9/Pw4"
EDITABLE = """
import os
def build_editable(wheel_directory, *_, **__):
    name = "mine-1.0-py3-none-any.whl"
    with zipfile.ZipFile(f"{wheel_directory}/{name}", "w") as wheel:
        wheel.writestr("mine.pth", os.getcwd())
        wheel.writestr("mine-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: mine\\nVersion: 1.0\\n")
        wheel.writestr("mine-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("mine-1.0.dist-info/RECORD", "mine.pth,,\\n")
    return name
"""


def require_mounts():
    if not (PROGRAMS / MKSQUASHFS).exists():
        pytest.skip(f"conda-forge's apptainer, squashfs-tools and squashfuse are not in {PROGRAMS}")
    if not os.access("/dev/fuse", os.W_OK) or subprocess.run([*AS_USER, "true"]).returncode:
        pytest.skip("this machine gives no user namespace, or no /dev/fuse")


def serve_programs(world):
    members = {*with_libraries(PROGRAMS, MKSQUASHFS), *with_libraries(PROGRAMS, SQUASHFUSE)} - {SQUASHFUSE}
    world.conda("squashfs-tools", "4.7", {name: (PROGRAMS / name).read_bytes() for name in members})
    world.conda("squashfuse", "0.6", {SQUASHFUSE: (PROGRAMS / SQUASHFUSE).read_bytes()})


def varied_project(user, world, more=""):
    """Locks a wheel from an index with a password, a source package and an editable folder."""
    world.stock(PASSING_TORCH)
    world.logins["private"] = f"lab:{PASSWORD}"
    world.private_wheel("internal", "1.0", "private")
    script = {"MORE_FILES": {"tool-1.0.data/scripts/tool": "#!python\nimport sys; print(sys.prefix)"}}
    preamble = f"globals().update({script!r})"
    world.sdist("tool", "1.0", source_files("tool", "1.0", preamble=preamble))
    (mine := user.folder / "my code").mkdir()
    for name, text in source_files("mine", "1.0", "STATE = 'packed'", EDITABLE).items():
        (mine / name).write_text(text)
    (mine / "mine.py").write_text("STATE = 'live'")
    index = world.url.replace("//", "//lab:${LAB_PASSWORD}@") + "/private/simple"
    (user.folder / "provision.yml").write_text(
        f"pip: [internal, tool]\nindexes: ['{index}']\nlocal: ['-e ./my code']\n{more}"
    )
    user.variables |= world.variables | {"LAB_PASSWORD": PASSWORD}
    user.provision("lock", *STACK, "--without", "torchvision,torchaudio")
