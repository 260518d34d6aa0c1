"""A small environment whose imports really run, and really fail, with no download."""

import hashlib
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from provision.core.progress import Progress
from provision.diagnose.doctor import examine
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from provision.environment.variables import activated_variables
from provision.host.machine import Host, probe
from provision.host.nvml import Driver
from provision.host.target import Target, parse_driver, parse_glibc, parse_gpu
from provision.repair.case import Case
from provision.repair.workflow import repair_case, undo_repair
from tests.support import natives
from tests.support.world import PYTHON, SUBDIR

# Newer than any system's libstdc++, so that the tests mean the same on every machine.
NEW = "GLIBCXX_3.4.99"
OLD_VERSIONS = {"GLIBCXX_3.4": "_ZSt9terminatev"}
NEW_VERSIONS = {**OLD_VERSIONS, NEW: "from_the_future"}
TORCH_SYMBOL = "_ZN3c105Error4whatEv"


class Binary(bytes):
    """Passes through tests.support.world, which encodes the text of its files."""

    def encode(self):
        return self


def tree(folder):
    """Every name, mode, link and byte."""
    return {
        str(path): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and _digest(path),
        )
        for path in folder.rglob("*")
    }


def _digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


this_machine = cache(probe)


def faults(findings):
    return [finding.code for finding in findings if finding.severity != "info"]


class Scene:
    """A venv of the Python that runs the tests, with conda's records."""

    def __init__(self, user, prefix=None):
        self.user, self.outside = user, user.root / "outside"
        self.prefix = prefix or user.root / "env"
        self.lib, self.site = self.prefix / "lib", self.prefix / f"lib/python{PYTHON}/site-packages"
        self.python = self.prefix / "bin" / "python"
        self.toolkits = ()
        if prefix:
            return
        for folder in (self.site, self.python.parent, self.prefix / "conda-meta"):
            folder.mkdir(parents=True)
        self.python.symlink_to(Path(sys.executable).resolve())
        (self.prefix / "pyvenv.cfg").write_text(f"home = {self.python.resolve().parent}\n")

    def write(self, path, text=""):
        (self.prefix / path).parent.mkdir(parents=True, exist_ok=True)
        (self.prefix / path).write_text(text)
        return self.prefix / path

    def activation_script(self, text):
        return self.write("etc/conda/activate.d/env_vars.sh", text)

    def record(self, name, version, paths=(), **more):
        """Notes the files as conda does when it installs a package."""
        entries = [
            {
                "_path": str(path.relative_to(self.prefix)),
                "path_type": "softlink" if path.is_symlink() else "hardlink",
                "sha256": _digest(path),
                "size_in_bytes": path.stat().st_size,
            }
            for path in paths
        ]
        record = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": SUBDIR, **more}
        record |= {"files": [entry["_path"] for entry in entries], "paths_data": {"paths": entries}}
        self.write(f"conda-meta/{name}-{version}-0.json", json.dumps(record))

    def distribution(self, name, version, paths=(), requires=(), installer="pip", site=None):
        site = site or self.site
        folder = site / f"{name.replace('-', '_')}-{version}.dist-info"
        fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        fields += [f"Requires-Dist: {spec}" for spec in requires]
        own = [
            self.write(folder / "METADATA", "\n".join(fields)),
            self.write(folder / "INSTALLER", installer),
        ]
        rows = [f"{path.relative_to(site)},,{path.stat().st_size}" for path in (*paths, *own)]
        return [*paths, *own, self.write(folder / "RECORD", "\n".join(rows))]

    def libstdcxx(self, folder, versions):
        file = natives.library(folder / "libstdc++.so.6.0.1", versions=versions, soname="libstdc++.so.6")
        link = folder / "libstdc++.so.6"
        link.unlink(missing_ok=True)
        link.symlink_to(file.name)
        return [link, file]

    def cxx_extension(self, name, versions, **search):
        """A module that needs those versions of libstdc++."""
        donor = self.libstdcxx(self.outside / "donor", versions)[0]
        return natives.extension(self.site / f"{name}.so", needs=[donor], calls=versions.values(), **search)

    def torch(
        self,
        version="2.0.1",
        cuda="11.7",
        archs=("sm_80", "sm_86"),
        needs=(),
        calls=(),
        requires=(),
        **search,
    ):
        folder = self.site / "torch"
        self.write(folder / "__init__.py", "from . import _C\n")
        self.write(folder / "version.py", f"__version__ = {version!r}\ncuda = {cuda!r}\nhip = None\n")
        code = natives.fat_binary(archs)
        core = natives.library(
            folder / "lib/libtorch_cpu.so", defines=[TORCH_SYMBOL], needs=needs, calls=calls, **search
        )
        gpu = [natives.library(folder / "lib/libtorch_cuda.so", code=code)] if cuda else []
        natives.extension(folder / "_C.abi3.so", needs=[core, *gpu], rpath="$ORIGIN/lib")
        self.distribution("torch", version, requires=requires)

    def tensorflow(self, cuda="12.3", archs=("sm_60", "sm_70", "sm_80", "sm_89", "compute_90")):
        """With build_info.py as its wheels have it."""
        gpu = [("cuda_compute_capabilities", list(archs)), ("cuda_version", cuda)] if cuda is not None else []
        pairs = [*gpu, ("is_cuda_build", cuda is not None), ("is_rocm_build", False)]
        source = f"import collections\n\nbuild_info = collections.OrderedDict({pairs})\n"
        self.write(self.site / "tensorflow/python/platform/build_info.py", source)
        self.distribution("tensorflow", "2.16.2")

    def torch_extension(
        self, package, version, file="_C.so", calls=(TORCH_SYMBOL,), cuda=None, code="", **metadata
    ):
        """A package that loads a library of operators, as torchvision does."""
        needs = [self.site / "torch/lib/libtorch_cpu.so"]
        needs += [natives.library(self.outside / f"libcudart.so.{cuda}")] if cuda else []
        path = natives.library(self.site / package / file, needs=needs, calls=calls, code=code)
        loading = f"import ctypes, torch\nctypes.CDLL({str(path)!r})\n"
        return self.distribution(
            package, version, [path, self.write(path.with_name("__init__.py"), loading)], **metadata
        )

    def nvidia_wheel(self, component, file, version="1.0", family="cu11", **options):
        path = natives.library(self.site / "nvidia" / component / "lib" / file, **options)
        self.distribution(f"nvidia-{component}-{family}", version, [path])
        return path

    def imports(self, modules, *, activated=False, **variables):
        """The last line of the error; empty when they import."""
        variables = self.activated(**variables) if activated else self.user.variables | variables
        command = [self.python, "-B", "-c", f"import {modules}"]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        return done.stderr.splitlines()[-1] if done.returncode else ""

    def findings(self, *, gpu=None, driver=None, glibc=None, **variables):
        host = self.case().host
        target = Target(
            driver=driver and parse_driver(driver),
            gpus=(parse_gpu(gpu),) if gpu else (),
            glibc=glibc and parse_glibc(glibc),
        )
        environ = self.user.variables | variables
        return examine(Subject(Installation.at(self.prefix), host, target.over(host.target), environ))

    def only_fault(self, code, **conditions):
        findings = self.findings(**conditions)
        assert faults(findings) == [code], findings
        return findings[0]

    def case(self, *named, **variables):
        here = this_machine()
        host = Host(here.platform, here.glibc, Driver(), self.toolkits)
        return Case(self.prefix, host, host.target, self.user.variables | variables, named)

    def repair_in_process(self, *named, **variables):
        """The exit code of `repair --yes`, run in this process, where no package has to change."""
        return repair_case(self.case(*named, **variables), Progress()).exit_code

    def undo(self, force=False):
        return undo_repair(self.prefix, force=force)

    def activated(self, **variables):
        return activated_variables(self.prefix, self.user.variables | variables)

    def repair(self, *flags, **options):
        return self.user.provision("repair", "-p", self.prefix, *flags, **options)
