"""Container recipes and pylock.toml. A recipe's steps run as a shell script here, in a temporary folder."""

import ensurepip
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from provision.backends.mirrors import Mirrors
from provision.backends.pylock import pylock_text
from provision.catalog.data_files import read_data
from provision.container.downloads import Download
from provision.container.own_files import files_to_copy
from provision.container.shell import literal, with_variables
from provision.core import BadInput
from provision.core.documents import parse_toml
from provision.lockfile.model import Package
from provision.project.folder import Project
from tests.support.cli import User
from tests.support.images import PASSWORD, varied_project
from tests.support.projects import STACK
from tests.support.world import PYTHON, SUBDIR, World

ODD = "it's $HOME `id` {{ name }} <<EOF \\\n%post\n# no comment\n\nRUN false"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("container")
    user, world = User(root), World(root / "served")
    wheel = next(Path(ensurepip.__file__).with_name("_bundled").glob("pip-*.whl"))
    member = f"lib/python{PYTHON}/ensurepip/_bundled/{wheel.name}"
    world.conda_module("numpy", "2.2.0", "numpy")
    world.conda("bundled", "1.0", {member: wheel.read_bytes()})
    variables = f"variables: {{ODD: {json.dumps(ODD)}, HF_TOKEN: hf_abcdefgh}}\n"
    varied_project(user, world, f"add: [bundled]\n{variables}")
    (user.folder / "my code/.env").write_text("KEY=1")
    yield user, world
    world.close()


@pytest.fixture(scope="module")
def recipes(project):
    return {kind: project[0].provision("export", "--format", kind) for kind in ("dockerfile", "apptainer")}


def steps_of(text):
    """Each shell command, as the builders join its lines."""
    body = text.partition("set +x\n")[2].partition("\ncd /; rm")[0] or text.partition("AS build\n")[2]
    lines = body.partition("\nFROM base\n")[0].replace("\\\n", "").splitlines()
    commands = (
        re.sub(r"^RUN (--mount=\S+ )*", "", line) for line in lines if not line.startswith(("#", "COPY"))
    )
    return list(filter(None, commands))


def test_a_recipe_names_each_locked_file_and_no_secret(project, recipes):
    lock = Project(project[0].folder).lock()
    for ran in recipes.values():
        assert [one.name for one in lock.packages if f" {one.checksum} " not in ran.out] == []
        assert [
            word for word in (PASSWORD[:6], "hf_abcdefgh", ".env", "nvidia/cuda") if word in ran.out
        ] == []
        assert ("LAB_PASSWORD" in ran.err, "HF_TOKEN" in ran.err) == (True, True)
        assert str(project[0].root) not in ran.out


def test_both_recipes_have_the_same_steps_and_text_starts_nothing_in_either(recipes):
    docker, apptainer = recipes["dockerfile"].out, recipes["apptainer"].out
    assert steps_of(docker.replace("/run/secrets", "/mnt")) == steps_of(apptainer)
    assert re.findall(r"^\s*%(\w+)", apptainer, re.MULTILINE) == ["files", "post", "environment", "runscript"]
    assert not re.search(r"\{\{|<<", docker + apptainer)


@pytest.mark.slow
def test_the_steps_install_the_lock_and_activate_it(project, recipes, tmp_path):
    user, world = project
    if absent := [name for name in ("micromamba", "curl", "bzip2") if not shutil.which(name)]:
        pytest.skip(f"{absent[0]} is not installed")
    installer, packed = read_data("containers")["installer"], io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        (wrapper := tmp_path / "wrapper").write_text(f'#!/bin/sh\nexec {shutil.which("micromamba")} "$@"\n')
        wrapper.chmod(0o755)
        archive.add(wrapper, "bin/micromamba")
    (world.root / "conda/conda-forge" / SUBDIR / installer["file"]).write_bytes(packed.getvalue())
    public = Project(user.folder).lock().find("python").url.partition("/conda-forge/")[0]
    moves = {
        **{folder: f"{tmp_path}{folder}" for folder in ("/opt/", "/provision-build", "/run/secrets")},
        public: f"{world.url}/conda",
        installer["sha256"][SUBDIR]: hashlib.sha256(packed.getvalue()).hexdigest(),
        'apt="apt-get': 'apt="true',
    }
    text = re.sub("|".join(map(re.escape, moves)), lambda found: moves[found[0]], recipes["dockerfile"].out)
    for source, target in map(json.loads, re.findall(r"^COPY (\[.*)", text, re.MULTILINE)):
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(user.folder / source, target)
    (tmp_path / "run/secrets").mkdir(parents=True)
    (tmp_path / "run/secrets/provision").write_text(f"LAB_PASSWORD='{PASSWORD}'\n")
    builder, prefix = User(tmp_path / "builder", {"NO_PROXY": "127.0.0.1"}), tmp_path / "opt/env"
    for step in steps_of(text):
        ran = builder.run("sh", "-c", step, PIP_NO_INDEX="1")
        assert ran.code == 0, step + ran.out + ran.err
    code = "import os, torch, tool, internal, mine; print(mine.STATE, os.environ['ODD'], end='')"
    assert builder.run(prefix / "etc/provision/run", "python", "-c", code).out == f"live {ODD}"
    assert builder.run("grep", "-r", PASSWORD[:6], prefix).code == 1
    (world.root / "conda/conda-forge" / SUBDIR / installer["file"]).write_bytes(b"other")
    assert "FAILED" in builder.run("sh", "-c", steps_of(text)[1]).out


def test_uv_installs_pylock_toml_and_checks_its_hashes(user, world):
    user.provision("lock", *STACK, "--without", "torchvision,torchaudio")
    user.provision("export", "--format", "pylock", "--output", "pylock.toml")
    install = ("uv", "pip", "install", "--no-cache", "--python", "python", "-r", "pylock.toml", "--target")
    assert user.run(*install, "site").code == 0
    installed = {path.stem.replace("_", "-") for path in user.folder.glob("site/*.dist-info")}
    assert installed == {f"{one.name}-{one.version}" for one in Project(user.folder).lock().managed_by("pip")}
    world.wheel("sympy", "1.14.0", code="changed = True")
    assert "Hash mismatch" in user.run(*install, "other").err


def test_a_source_without_an_sdists_name_is_an_archive_in_pylock_toml():
    packages = [
        Package("x", "1.0", "pip", f"https://example.org/{n}", "0") for n in ("x-1.0.tar.gz", "main.zip")
    ]
    entries = parse_toml(pylock_text(packages))["packages"]
    assert [entry.keys() - {"name", "version"} for entry in entries] == [{"sdist"}, {"archive"}]


def test_words_stay_literal_and_only_references_are_filled_in():
    words = ["%post", "{{{ a }}}", "<<<", "a'b $X"]
    script = f"printf '%s|' {' '.join(map(literal, words))} {with_variables('a&$b/${TOKEN}/c')}"
    ran = subprocess.run(["/bin/sh", "-c", script], env={"TOKEN": "x y"}, capture_output=True, text=True)
    assert ran.stdout.split("|")[:-1] == [*words, "a&$b/x y/c"]


def test_this_machines_login_and_disk_stay_out_of_a_recipe(monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://me:hunter2secret@example.org/simple")
    wheel = Package("x", "1", "pip", "https://example.org/x.whl", "0")
    assert Download.of(wheel, Mirrors((), ())) == Download(wheel.url, "", "x.whl", "0")
    with pytest.raises(BadInput) as caught:
        Download.of(Package("x", "1", "pip", "file:///wheels/x.whl", "0"), Mirrors((), ()))
    assert caught.value.code == "not-exportable"


def test_hidden_ignored_and_built_files_are_not_copied(tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    names = (
        "pyproject.toml provision.yml .env a/x.py a/build/y.py b/x.py b/.key data/big build/z v/pyvenv.cfg"
    )
    for path in (tmp_path / name for name in names.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tmp_path / ".gitignore").write_text("data/\n")
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert files_to_copy([tmp_path], tmp_path) == ["a", "b/x.py", "pyproject.toml"]


def test_phonemizer_finds_espeak_in_a_container(user, dated_world):
    dated_world.wheel("espeakng-loader", "0.2")
    user.provision("lock", *STACK, "--pip", "espeakng-loader")
    recipe = user.provision("export", "--format", "dockerfile").out
    assert "PHONEMIZER_ESPEAK_LIBRARY" in recipe
    assert f"/opt/env/lib/python{PYTHON}/site-packages/espeakng_loader/libespeak-ng.so" in recipe
