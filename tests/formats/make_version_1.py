"""How v1/ was made, with provision at ded1876 on Python 3.11. A later release must not make it again."""

import json
import sys
import tempfile
from pathlib import Path

from tests.formats.samples import NEUTRAL_ROOT, moved, read_folder, store, write_folder
from tests.support import nvml
from tests.support.cli import User
from tests.support.toolkits import make_toolkit
from tests.support.world import World

# The world's own Python package names a path of this machine.
PYTHON_PROGRAM = """\
#!/bin/bash
[ -e "${0%/*}/../pyvenv.cfg" ] || echo "home = ${SAMPLE_PYTHON%/*}" > "${0%/*}/../pyvenv.cfg"
exec -a "$0" "$SAMPLE_PYTHON" "$@"
"""
# The miniature torch passes the smoke test by offering no check but its import.
NO_CHECKS = """\
import sys, types
for name in [name for name in sys.modules if name.endswith(".worker")]:
    sys.modules[name[:-6] + "torch_checks"] = types.SimpleNamespace(checks=lambda expected: ())
"""
BACKEND = r"""import zipfile


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{wheel_directory}/fused-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("fused.py", "")
        info = "fused-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: fused\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return "fused-1.0-py3-none-any.whl"
"""
SOURCE = {
    "backend.py": BACKEND,
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n\n'
    '[project]\nname = "fused"\nversion = "1.0"\ndependencies = ["einops"]\n',
}
SMALL = ("--cuda", "12.8", "--without", "torchvision,torchaudio")
COMPILER = (
    "cuda-nvcc-impl cuda-version cuda-cudart-dev cuda-cccl cuda-nvrtc-dev libcublas-dev libcusparse-dev "
    "libcusolver-dev libcurand-dev gxx ninja"
)


def stock(world):
    for subdir in ("linux-64", "linux-aarch64"):
        programs = dict.fromkeys(("bin/python", "bin/python3.11"), PYTHON_PROGRAM)
        world.conda("python", "3.11.7", programs, subdir=subdir)
        world.conda("pip", "25.0", depends=["python"], subdir=subdir)
    for name in COMPILER.split():
        world.conda(name, "12.8")
    for name, version in (("pytorch", "2.10.0"), ("torchvision", "0.25.0"), ("torchaudio", "2.10.0")):
        world.conda(name, version, depends=["python"], build="cpu_0")
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda_module("scipy", "1.15.0", "scipy", depends=["numpy"])
    world.conda("samtools", "1.21", channel="bioconda")
    world.wheel("torch", "2.10.0", ["sympy>=1.13"], code=NO_CHECKS)
    world.wheel("torch", "2.14.1", tag="py3-none-manylinux_2_28_aarch64")
    world.wheel("torchvision", "0.25.0", ["torch==2.10.0", "numpy"])
    world.wheel("torchaudio", "2.10.0", ["torch==2.10.0"])
    world.wheel("torch-geometric", "2.8.0", ["numpy"])
    page = "https://pyg.example.org/whl/torch-2.4.0+cpu.html"
    world.wheel("torch-geometric", "2.6.1", description=f"pip install pyg_lib -f {page}")
    for wheel in ("sympy 1.14.0", "numpy 2.2.0", "einops 0.8.0", "tensorflow 2.20.0", "ipykernel 6.29.5"):
        world.wheel(*wheel.split())
    for name, version in (("pyg-lib", "0.6.0"), ("torch-scatter", "2.1.2"), ("torch-sparse", "0.6.18")):
        world.pyg_wheel(name, f"{version}+pt210cu128", "torch-2.10.0+cu128")
    world.sdist("fused", "1.0", SOURCE)


def make(root, world):
    def someone(name, files=()):
        user = User(root / name, world.variables | {"SAMPLE_PYTHON": str(Path(sys.executable).resolve())})
        write_folder(user.folder, {path: text.encode() for path, text in dict(files).items()})
        return user

    def project(name, *flags, files=(), **variables):
        user = someone(name, files)
        user.provision("lock", "--python", "3.11", *flags, **variables)
        store(f"projects/{name}", read_folder(user.folder))

    node = someone("node")
    gpus = (("NVIDIA A100-SXM4-80GB", "8.0"), ("NVIDIA GeForce RTX 3090", "8.6"))
    node.variables |= nvml.machine_variables(nvml.build_library(root), "570.86.15", "12.8", *gpus)
    probed = node.provision("probe", "--json", CUDA_HOME=str(make_toolkit(node.root / "cuda", "12.8")))
    # Without the toolkits that this machine really has.
    text = json.dumps(probed.json | {"toolkits": probed.json["toolkits"][:1]}, indent=2) + "\n"
    store("targets", moved({"gpu-node.json": text.encode()}, node.root, NEUTRAL_ROOT))
    (root / "node.json").write_text(probed.out)

    project("cpu", "--cuda", "cpu", "--torch", "2.10")
    project(
        "cuda",
        *("--cuda", "12.8", "--torch", "2.10", "--with-pyg", "--with-pyg-ext", "--with-nvcc"),
        *("--target", root / "node.json", "--glibc", "2.28", "--add", "scipy=1.15", "--add", "samtools"),
        *("--pip", "sympy", "--pip", "einops>=0.8"),
        files={"provision.yml": "name: gnn\nchannels: [bioconda]\nvariables:\n  WANDB_MODE: offline\n"},
        PROVISION_PYG_INDEX=f"{world.url}/pyg",
    )
    project("tensorflow", "--tensorflow", "2.20", "--gpu", "A100", "--driver", "570.86.15")
    ops = {f"ops/{name}": text for name, text in SOURCE.items()}
    project("local", *SMALL, files={"provision.yml": "local: [./ops]\n", **ops})
    project(
        "two-platforms",
        "--without",
        "torchvision,torchaudio",
        "--target",
        "x86.json",
        "--target",
        "arm.json",
        files={
            "x86.json": '{"platform": "linux-64", "gpus": ["V100"]}\n',
            "arm.json": '{"platform": "linux-aarch64", "gpus": ["GH200"], "driver": "580.65.06"}\n',
        },
    )
    template = (
        "channels: [conda-forge]\ndependencies:\n  - python=3.11\n  - pip\n  - pip: [torch==2.10.0, einops]\n"
    )
    project("own-template", *SMALL, files={"env-templates/environment.yml.j2": template})

    packer = someone("packer")
    packer.provision("create", "--no-check", "--python", "3.11", *SMALL, "--pip", "fused")
    packed = Path(packer.provision("pack", "--json").json["pack"])
    store("pack", {packed.name: packed.read_bytes()})

    owner = someone("owner")
    old, new = (make_toolkit(owner.root / f"cuda-{version}", version) for version in ("12.6", "12.8"))
    owner.provision(
        *("create", "--python", "3.11", *SMALL, "--gpu", "8.6", "--kernel"),
        *("-p", owner.root / "env", "--cuda-home", new),
    )

    def snapshot():
        files = {name: data for name, data in read_folder(owner.root).items() if "/.cache/" not in name}
        return moved(files, owner.root, NEUTRAL_ROOT)

    def is_bulk(name):
        return not name.endswith((".yml", ".json")) or name.startswith(("env/lib/", "env/conda-meta/"))

    store("installed", installed := snapshot(), is_bulk)
    # Twice, so that one journal has made files and the other has replaced them.
    version = {
        "env/lib/python3.11/site-packages/torch/version.py": b"__version__ = '2.10.0'\ncuda = '12.8'\n"
    }
    write_folder(owner.root, version)
    for toolkit in (old, new):
        ran = owner.provision("repair", "--yes", "--json", "--cuda-home", toolkit)
        assert ran.json["status"] == "repaired", ran.out
    store("repaired", dict(sorted(snapshot().items() - installed.items())), is_bulk)
    store("served", read_folder(world.root), lambda name: True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        served = World(Path(folder, "served"))
        stock(served)
        make(Path(folder), served)
        served.close()
