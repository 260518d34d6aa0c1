"""Shorthand for tests that make projects in the loopback world."""

import yaml

from tests.support.world import PYTHON

STACK = ("--cuda", "12.8", "--python", PYTHON)
OLD_STACK = ("--cuda", "12.1", "--torch", "2.4.1", "--python", PYTHON)


def pip(*specs):
    return [word for spec in specs for word in ("--pip", spec)]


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
    """Without the file in which each run leaves its process number."""
    return {
        str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "busy"
    }


def versions(user, *names):
    return [locked(user).get(name) for name in names]


def choices(ran):
    return {choice["name"]: choice for choice in ran.json["requested"]}
