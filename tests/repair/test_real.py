"""Real environments made by micromamba, uv and provision. `make test-real` runs these."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from provision.binaries.elf import newest_defined
from provision.core.versions import Version
from provision.diagnose.subject import Subject
from provision.environment.installation import Installation
from tests.support import natives
from tests.support.cli import User
from tests.support.projects import create, prefix_of
from tests.support.scenes import Scene, this_machine, tree

pytestmark = pytest.mark.real
NEW, GCC_11 = "libstdcxx>=14", "libstdcxx-ng=11.2.0"
WITH_RUNPATH = natives.search_flags(runpath="$ORIGIN")


class Maker:
    def __init__(self, user):
        self.user, self.micromamba = user, shutil.which("micromamba")
        user.variables |= {"MAMBA_ROOT_PREFIX": str(user.root / "mamba")}

    def run(self, *command, **variables):
        ran = self.user.run(*command, **variables)
        assert ran.code == 0, ran.out + ran.err
        return ran.out

    def conda(self, name, *specs):
        prefix = self.user.root / name
        self.run(
            self.micromamba, "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", *specs
        )
        return prefix

    def uv(self, *arguments):
        """provision's cache, so that each wheel is downloaded once."""
        self.run(find_uv_bin(), *arguments, UV_CACHE_DIR=str(self.user.home / ".cache/provision/wheels"))

    def scene(self, prefix):
        scene = Scene(self.user, prefix)
        scene.site = Installation.at(prefix).site
        return scene


@pytest.fixture(scope="module")
def maker(tmp_path_factory):
    natives.require("micromamba", "cc", "ssh", "git")
    made = Maker(User(tmp_path_factory.mktemp("real-repairs")))
    yield made
    shutil.rmtree(made.user.root)


@pytest.fixture(scope="module")
def copies(maker):
    """GCC 9's libstdc++, as a cluster module or MATLAB has it, and one newer than the system's."""
    old, new = (
        maker.conda(name, "--no-deps", spec) / "lib/libstdc++.so.6"
        for name, spec in (("old", "libstdcxx-ng=9.5.0"), ("new", NEW))
    )
    system = Path(maker.run("cc", "-print-file-name=libstdc++.so.6").strip())
    if newest_defined(system, "CXXABI") >= Version.parse("1.3.15"):
        pytest.skip("needs a system whose libstdc++ is older than GCC 14's")
    return old, new


def needing_gcc_14(scene, copies, *flags):
    natives.extension(scene.site / "needy.so", needs=[copies[1]], calls=["__cxa_call_terminate"], flags=flags)


def library_path(maker, copies):
    scene = maker.scene(maker.conda("path", "python=3.11", NEW))
    needing_gcc_14(scene, copies, *WITH_RUNPATH)
    return scene, "needy", {"LD_LIBRARY_PATH": str(copies[0].parent)}


def import_order(maker, copies):
    scene = maker.scene(maker.conda("order", "python=3.11", NEW))
    needing_gcc_14(scene, copies)
    natives.extension(scene.site / "wheel_ext.so", needs=[copies[0]], flags=WITH_RUNPATH)
    return scene, "wheel_ext, needy", {}


def too_old(maker, copies):
    scene = maker.scene(maker.conda("too-old", "python=3.11", GCC_11))
    needing_gcc_14(scene, copies)
    return scene, "needy", {}


def absent(maker, copies):
    scene = maker.scene(maker.conda("absent", "python=3.11", "libstdcxx"))
    maker.run(maker.micromamba, "remove", "-qy", "--force", "-p", scene.prefix, "libstdcxx")
    needing_gcc_14(scene, copies, *WITH_RUNPATH)
    return scene, "needy", {}


def replaced(maker, copies):
    """Repaired once, so that the file is a hard link into provision's cache; then `cp` spoils both."""
    scene, modules, variables = too_old(maker, copies)
    scene.repair("--yes")
    shutil.copyfile(copies[0], scene.lib / "libstdc++.so.6")
    return scene, modules, variables


def preloaded(maker, copies):
    scene = maker.scene(maker.conda("preload", "python=3.11", NEW))
    needing_gcc_14(scene, copies)
    return scene, "needy", {"LD_PRELOAD": str(copies[0])}


CAUSES = {
    "libstdcxx-library-path": library_path,
    "libstdcxx-system-shadows": import_order,
    "libstdcxx-env-too-old": too_old,
    "libstdcxx-missing": absent,
    "libstdcxx-replaced": replaced,
    "libstdcxx-preload": preloaded,
}


def codes(maker, prefix, *flags, expect=0, **variables):
    findings = maker.user.provision("doctor", "-p", prefix, "--json", *flags, expect=expect, **variables).json
    return [finding["code"] for finding in findings["findings"] if finding["severity"] != "info"]


@pytest.mark.parametrize("code", CAUSES)
def test_each_cause_of_a_missing_cxxabi(maker, copies, code):
    scene, modules, variables = CAUSES[code](maker, copies)
    assert "CXXABI_1.3.15' not found" in scene.imports(modules, **variables)
    assert codes(maker, scene.prefix, expect=1, **variables) == [code]
    before = tree(scene.prefix)
    scene.repair("--yes", **variables)
    assert scene.imports(modules, activated=code == "libstdcxx-preload", **variables) == ""
    # micromamba itself needs a newer libstdc++ than the user's variables would give it.
    exports = "".join(f"export {name}={value}\n" for name, value in variables.items())
    hook = maker.run(maker.micromamba, "shell", "activate", "-s", "bash", "-p", scene.prefix)
    maker.run("bash", "-c", f"{exports}{hook}\nssh -V && git --version && python -B -c 'import {modules}'")
    repaired = tree(scene.prefix)
    assert "Nothing to repair" in scene.repair("--yes", **variables).out
    assert tree(scene.prefix) == repaired
    scene.repair("--undo")
    assert tree(scene.prefix) == before
    shutil.rmtree(scene.prefix)


def test_a_package_in_the_users_home_is_kept_out(maker):
    scene, base = (
        maker.scene(maker.conda("hidden", "python=3.11", "packaging>=24")),
        maker.user.root / "local",
    )
    maker.uv("pip", "install", "--python", scene.python, "--prefix", base, "packaging==21.3")
    newer, variables = "packaging.metadata", {"PYTHONUSERBASE": str(base)}
    assert "No module named" in scene.imports(newer, activated=True, **variables)
    # pip's own dependencies may ask for a newer `packaging`, which is reported after the cause.
    assert codes(maker, scene.prefix, **variables)[0] == "user-site-shadows"
    scene.repair("--yes", **variables)
    assert scene.imports(newer, activated=True, **variables) == ""


def assert_healthy(maker, prefix, modules, *flags):
    """No fault is found, the imports work, and the real loader takes the files that the model does."""
    assert codes(maker, prefix, *flags) == []
    scene, host = maker.scene(prefix), this_machine()
    subject = Subject(Installation.at(prefix), host, host.target, maker.user.variables)
    loads = {load.module.name: load for load in subject.loads.needed}
    for module in modules:
        load = loads[module]
        alone = f"import _ctypes, os; _ctypes.dlopen({load.module.path!r}); os._exit(0)"
        command = [scene.python, "-B", "-c", "import torch" if module == "torch" else alone]
        real, code, said = natives.really_loaded(command, scene.activated())
        assert (code, scene.imports(module, activated=True)) == (0, ""), said
        predicted = {os.path.realpath(one.path) for one in load.opened.added}
        assert predicted
        assert predicted - real == set()


def test_healthy_environments_of_micromamba(maker):
    science = maker.conda("science", "python=3.12", "scipy", "h5py")
    assert_healthy(maker, science, ["scipy.linalg._flapack", "scipy.special._ufuncs", "h5py.h5f"])
    old = maker.conda("old-python", "python=3.8", "numpy", "greenlet")
    assert_healthy(maker, old, ["numpy.core._multiarray_umath", "greenlet._greenlet"])


def test_healthy_environments_of_wheels(maker):
    venv, mixed = maker.user.root / "venv", maker.conda("mixed", "python=3.12")
    maker.uv("venv", "--python", sys.executable, venv)
    for prefix in (venv, mixed):
        maker.uv("pip", "install", "--python", prefix / "bin/python", "scipy", "pyarrow", "numba", "pillow")
        assert_healthy(maker, prefix, ["scipy.linalg._flapack", "pyarrow.lib", "PIL._imaging"])


def test_the_two_faults_that_uv_leaves(maker):
    scene = maker.scene(maker.conda("by-uv", "python=3.11"))
    maker.uv(
        "pip",
        "install",
        "--python",
        scene.python,
        "torch==2.0.1",
        "torchvision",
        "torchaudio",
        "torch-geometric",
    )
    work = "torch, torchaudio; torch.zeros(1).numpy()"
    assert "Numpy is not available" in scene.imports("torch; torch.zeros(1).numpy()")
    assert "OSError" in scene.imports("torchaudio")
    assert codes(maker, scene.prefix, expect=1) == ["extension-abi-mismatch", "numpy-abi"]
    scene.repair("--yes")
    assert scene.imports(work) == ""
    assert_healthy(maker, scene.prefix, ["torch"], "--gpu", "8.6", "--driver", "515.43.04")
    assert codes(maker, scene.prefix, "--gpu", "H100", expect=1) == ["gpu-arch-not-in-build"]
    for folder in (scene.prefix, maker.user.home / ".cache/provision/wheels"):
        shutil.rmtree(folder)


def test_a_projects_environment_is_healthy_and_returns_to_its_lock(maker):
    user, prefix = maker.user, prefix_of(maker.user)
    create(user, "--cuda", "cpu", "--source", "conda-forge", "--python", "3.12", "--without", "torchaudio")
    assert_healthy(maker, prefix, ["torch"])
    lock = (user.folder / "conda-lock.yml").read_bytes()
    maker.uv("pip", "install", "--python", prefix / "bin/python", "--no-deps", "torchvision==0.17.2")
    assert maker.scene(prefix).imports("torchvision")
    assert codes(maker, prefix, expect=1) == ["torchvision-mismatch", "conda-pip-duplicate"]
    user.provision("repair", "--yes")
    assert (user.folder / "conda-lock.yml").read_bytes() == lock
    assert not create(user, "--locked", "--json").json["changed"]
    assert codes(maker, prefix) == []
    shutil.rmtree(prefix)
