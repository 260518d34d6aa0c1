"""Finds the very file that a route through a maker's host leads to, and NVIDIA's archives of nvcc."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet

from provision.backends.download import read_page
from provision.backends.failures import NetworkFailure
from provision.backends.messages import NetworkCause
from provision.backends.mirrors import Mirrors
from provision.backends.package_index import PackageIndex, releases_on
from provision.backends.pylock import supported_tags
from provision.catalog import Build, library_facts, load_catalog
from provision.catalog.vendors import host_of
from provision.core import Version, WorkFailed, pip_name
from provision.lockfile.model import Package
from provision.plan.model import Plan
from provision.plan.routes import Route


class RouteClosed(WorkFailed):
    """The search goes on without the routes that have this key."""

    def __init__(self, key: str, summary: str) -> None:
        super().__init__(summary, code="route-closed")
        self.key = key


@dataclass(frozen=True)
class VendorFiles:
    mirrors: Mirrors
    index: PackageIndex
    glibc: Version
    offline: bool
    # The packages of an earlier lock that should stay, and its stack.
    kept: Collection[Package] = ()
    kept_stack: tuple[str, Version] | None = None
    _pages: dict[str, str | NetworkFailure] = field(default_factory=dict)

    def requirement(self, route: Route, plan: Plan) -> str:
        """Raises RouteClosed if the host does not have the file, or does not answer."""
        if route.kind not in ("file", "page"):
            return route.spec
        wanted, (own_key, _, host_key) = route.wanted, route.keys(plan.build, plan.python)
        allowed = SpecifierSet(wanted.specifier)
        for one in self.kept if self.kept_stack == (plan.build.key, plan.python.series) else ():
            if (one.name, host_of(one.url)) == (wanted.name, route.host) and one.version in allowed:
                return wanted.requirement(f" @ {one.url}")
        if self.offline:
            raise RouteClosed(host_key, f"Offline, {route.host} cannot be asked for {wanted.name}.")
        try:
            page = self._read(route.address, "HEAD" if route.kind == "file" else "GET")
            url = route.address if route.kind == "file" else self._choose(route, plan, page, allowed)
        except NetworkFailure as failure:
            # A bucket answers 403 for what it does not have.
            if failure.problem.cause is not NetworkCause.NOT_FOUND and not failure.problem.is_forbidden:
                why = failure.summary.rpartition(": ")[2]
                raise RouteClosed(host_key, f"Could not get {wanted.name} from {route.host}: {why}") from None
            url = ""
        if not url:
            raise RouteClosed(own_key, f"{route.host} has no {wanted.asked or wanted.spec} for {plan}.")
        return wanted.requirement(f" @ {url}")

    def _read(self, address: str, method: str = "GET") -> str:
        if address not in self._pages:
            try:
                self._pages[address] = read_page(self.mirrors.to_local(address), method=method)
            except NetworkFailure as failure:
                self._pages[address] = failure
        if isinstance(page := self._pages[address], NetworkFailure):
            raise page
        return page

    def _choose(self, route: Route, plan: Plan, page: str, allowed: SpecifierSet) -> str:
        assert route.build
        build, name = plan.build, route.wanted.name
        tags = supported_tags(plan.python.series, build.platform, self.glibc)
        for release in reversed(releases_on(page, self.mirrors.to_local(route.address))):
            is_for_stack = not route.local or re.fullmatch(route.local, release.version.local or "", re.I)
            if not is_for_stack or not allowed.contains(release.version, prereleases=False):
                continue
            wheels = [one for one in release.wheels_for(tags) if pip_name(one.name.split("-")[0]) == name]
            if not wheels or str(release.version) not in route.build.versions:
                continue
            needs = self.index.requirements(replace(release, files=(wheels[0],)))
            own = (one.specifier for one in needs if one.name == build.framework and not one.marker)
            if all(str(build.version) in one or f"{build.version}+" in str(one) for one in own):
                return self.mirrors.to_public(wheels[0].url)
        return ""

    def toolkit(self, build: Build, wheels: Collection[str], earlier: Collection[Package]) -> list[Package]:
        """`wheels` are the names in the lock. Raises NetworkFailure, or ValueError for a damaged list."""
        assert build.cuda
        compiler, facts, major = load_catalog().compiler, library_facts(), build.cuda.major
        libraries = compiler.archive_libraries
        missing = (one for one in libraries if facts.wheel_of(facts.cuda_libraries[one], major) not in wheels)
        parts = [*compiler.archive_parts, *missing]
        known = {one.name: one for one in earlier}
        if known.keys() >= {*parts} and known[parts[0]].version.startswith(f"{build.cuda}."):
            return [known[name] for name in parts]
        if self.offline:
            raise ValueError("it is not in the lock, and this run is offline")
        listed = json.loads(
            self._read(f"{compiler.archives}/redistrib_{compiler.archive_releases[build.cuda]}.json")
        )
        machine = "linux-sbsa" if build.platform == "linux-aarch64" else "linux-x86_64"
        try:
            rows = [(name, listed[name]["version"], listed[name][machine]) for name in parts]
            return [
                Package(name, version, "pip", f"{compiler.archives}/{file['relative_path']}", file["sha256"])
                for name, version, file in rows
            ]
        except (KeyError, TypeError) as error:
            raise ValueError(f"its list has no {error}") from None
