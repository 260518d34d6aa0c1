"""Exports a lock in the formats that conda and pip install without provision."""

from provision.lockfile.model import Lock, Package


def explicit_list(lock: Lock) -> str:
    """conda links packages in the order given, so each comes after those that it needs."""
    wheels = len(lock.managed_by("pip"))
    lines = [
        f"# The conda packages of {lock.build}.",
        "# Install: conda create --name NAME --file THIS_FILE",
        *([f"# The lock's {wheels} wheels are in: provision export --format requirements"] if wheels else []),
        f"# platform: {lock.build.platform}",
        "@EXPLICIT",
        *(f"{one.url}#{one.md5 or one.sha256}" for one in dependencies_first(lock.managed_by("conda"))),
    ]
    return "\n".join([*lines, ""])


def requirements_text(lock: Lock) -> str:
    """pip checks every hash or none, and a git commit has none. With one in the lock, the hashes go in the
    addresses, where pip checks each by itself."""
    packages = sorted(lock.managed_by("pip"), key=lambda package: package.name)
    has_git = any(package.git for package in packages)

    def line(package: Package) -> str:
        if package.git:
            return f"{package.name} @ {package.url}"
        check = f"#sha256={package.sha256}" if has_git else f" \\\n    --hash=sha256:{package.sha256}"
        return f"{package.name} @ {package.url}{check}"

    lines = [
        f"# The wheels of {lock.build}, for Python {lock.python} on {lock.build.platform}.",
        "# They go on top of the conda packages in: provision export --format explicit",
        "# Install: pip install --no-deps --requirement THIS_FILE",
        *map(line, packages),
    ]
    return "\n".join([*lines, ""])


def dependencies_first(packages: list[Package]) -> list[Package]:
    """Depth first, which ends on a cycle such as python and pip, where graphlib would raise."""
    waiting = {package.name: package for package in packages}
    ordered: list[Package] = []

    def place(name: str) -> None:
        if package := waiting.pop(name, None):
            for needed in sorted(package.dependencies):
                # pip is installed into Python's folders, even where Python lists it.
                if (name, needed) != ("python", "pip"):
                    place(needed)
            ordered.append(package)

    for name in ("python", *sorted(waiting)):
        place(name)
    return ordered
