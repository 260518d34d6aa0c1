"""Shorthand for tests that make projects in the loopback world."""

import shutil
from textwrap import dedent

import yaml

from tests.support.world import PYTHON, core_metadata

STACK = ("--cuda", "12.8", "--python", PYTHON)
OLD_STACK = ("--cuda", "12.1", "--torch", "2.4.1", "--python", PYTHON)


def pip(*specs):
    return [word for spec in specs for word in ("--pip", spec)]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))


def rows(report):
    return {check["name"]: check for check in report["checks"]}


def lock_document(user):
    return yaml.safe_load((user.folder / "conda-lock.yml").read_text())


def locked(user):
    """Versions by name, whatever the manager."""
    packages = lock_document(user)["package"]
    assert len({package["name"] for package in packages}) == len(packages)
    return {package["name"]: package["version"] for package in packages}


def create(user, *arguments, **options):
    """The miniature torch cannot pass the smoke test."""
    return user.provision("create", "--no-check", *arguments, **options)


def prefix_of(user):
    return user.folder / ".provision" / "env"


def site_of(user):
    return prefix_of(user) / "lib" / f"python{PYTHON}" / "site-packages"


def python_says(user, code, *where):
    return user.provision("run", *where, "--", "python", "-c", code).out.strip()


def snapshot(folder):
    """Without the lock files, in one of which each run leaves its process number."""
    return {
        str(path): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name not in ("busy", ".in-use")
    }


def versions(user, *names):
    return [locked(user).get(name) for name in names]


def choices(ran):
    return {choice["name"]: choice for choice in ran.json["requested"]}


def pip_install(user, name, version):
    """Leaves what pip would: the old copy's files are gone, and the new ones are no links."""
    site = site_of(user)
    for path in (site / name, *site.glob(f"{name}-*.dist-info")):
        shutil.rmtree(path, ignore_errors=True)
    info = f"{name}-{version}.dist-info"
    files = {f"{name}/__init__.py": f"__version__ = {version!r}", f"{name}/only_in_pips.py": ""}
    files |= {f"{info}/INSTALLER": "pip", f"{info}/METADATA": core_metadata(name, version, ())}
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    for path, text in files.items():
        (site / path).parent.mkdir(exist_ok=True)
        (site / path).write_text(text)


def downloads(world):
    return sorted(path.rpartition("/")[2] for path in world.requests if path.endswith((".whl", ".bz2")))


def commit(user, day):
    times = {"GIT_AUTHOR_DATE": f"{day}T12:00:00", "GIT_COMMITTER_DATE": f"{day}T12:00:00"}
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (("init",), ("add", "."), ("commit", "-m", day)):
        assert user.run("git", *identity, *words, **times).code == 0
