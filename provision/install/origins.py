"""Where this machine gets a lock's files. The hash says what a file is; the address is only a hint."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from provision.catalog import load_catalog
from provision.catalog.vendors import VENDOR_VARIABLE, host_of, is_from_vendor, vendors_are_enabled
from provision.core import BadInput, Progress, Remedy, next_step, settings
from provision.core.specs import pip_address, pip_name
from provision.install.cache import is_cached
from provision.lockfile.model import Lock, Package


class Origins:
    """The user's mirrors and logins."""

    def __init__(self, lock: Lock, *, offline: bool = False) -> None:
        self.offline = offline
        self._lock = lock
        inputs = json.loads(lock.inputs)
        self._by_address = {pip_name(spec) for spec in inputs.get("pip", ()) if pip_address(spec)}
        listed = (
            text for key in ("channels", "pip", "find_links", "indexes") for text in inputs.get(key, ())
        )
        self.addresses = (*listed, *lock.channels)

    def located(self, packages: Sequence[Package]) -> list[Package]:
        """The same packages, each with an address that works from here."""
        from provision.backends.mirrors import conda_mirrors, wheel_mirrors

        mirrors = {
            manager: (conda_mirrors if manager == "conda" else wheel_mirrors)(self.addresses)
            for manager in {package.manager for package in packages}
        }
        pip = [package for package in packages if package.manager == "pip"]
        from_vendors = [package for package in pip if self._is_from_vendor(package)]
        if not vendors_are_enabled() and (absent := [one for one in from_vendors if not _is_in_cache(one)]):
            raise BadInput(
                f"The lock takes {absent[0].name} from {host_of(absent[0].url)}, "
                f"which {VENDOR_VARIABLE}=none turns off.",
                code="vendor-turned-off",
                fix=Remedy(
                    "Unset it, or name a mirror in it. Or choose again:", next_step("lock", update=True)
                ),
            )
        found = self._on_local_index([package for package in pip if package not in from_vendors])
        return [
            mirrors[one.manager].locate(replace(one, url=found.get(one.file_name) or self._public_url(one)))
            for one in packages
        ]

    def source_of(self, package: Package, progress: Progress) -> Path:
        """A source package, or an archive of the toolkit, in the cache."""
        from provision.sources.cache import fetch_source

        return fetch_source(self.located([package])[0], progress, offline=self.offline)

    def built(self, package: Package) -> Path | None:
        """A wheel that was already made from this source package."""
        return None

    def _is_from_vendor(self, package: Package) -> bool:
        return package.name not in self._by_address and is_from_vendor(package.url)

    def _public_url(self, package: Package) -> str:
        """An older lock may have another address for a wheel index. A mirror of that index still applies."""
        tied = load_catalog().tied.get(package.name) if package.manager == "pip" else None
        if (
            tied
            and (index := tied.maker_index)
            and index.is_enabled
            and settings.index_setting(index.variable)
        ):
            folder = index.page_for(self._lock.build, package.name).removesuffix(".html")
            _, found, file = package.url.rpartition(f"{folder.removeprefix(index.url)}/")
            return f"{folder}/{file}" if found else package.url
        return package.url

    @cached_property
    def _has_locked_index(self) -> bool:
        from provision.backends.uv import index_digest

        return self._lock.index == index_digest(self.addresses)

    def _on_local_index(self, wheels: list[Package]) -> dict[str, str]:
        """Each mirror of PyPI has its own layout, so on another index the files are looked up by name."""
        from provision.backends import uv
        from provision.backends.pylock import files_by_name
        from provision.lockfile.model import Conditions

        lock = self._lock
        wanted = {
            wheel.name: wheel.version
            for wheel in wheels
            if not wheel.git and "+" not in wheel.version and wheel.name not in self._by_address
        }
        if not wanted or self._has_locked_index:
            return {}
        conditions = Conditions(lock.build.platform, lock.build.glibc, lock.build.cuda)
        arguments = [*uv.compile_arguments(lock.python, conditions, offline=self.offline), "--no-deps"]
        # A file that this index does not have keeps its locked address.
        return files_by_name(uv.resolve_pins(arguments, wanted))


def _is_in_cache(package: Package) -> bool:
    return is_cached(package) or any(
        (one / "sources" / package.sha256).exists() for one in settings.cache_dirs()
    )
