"""Where this machine gets a lock's files. The hash says what a file is; the address is only a hint."""

import json
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from provision.backends import credentials
from provision.backends.mirrors import to_local
from provision.catalog import load_catalog
from provision.core import settings
from provision.core.specs import pip_address, pip_name
from provision.lockfile.model import Lock, Package


class Origins:
    """The user's mirrors and logins."""

    def __init__(self, lock: Lock, *, offline: bool = False) -> None:
        self.offline = offline
        self._lock = lock
        asked = json.loads(lock.inputs)
        self._by_address = {pip_name(spec) for spec in asked.get("pip", ()) if pip_address(spec)}
        credentials.learn(
            text for key in ("channels", "pip", "find_links", "indexes") for text in asked.get(key, ())
        )
        credentials.learn(lock.channels)

    def located(self, packages: Sequence[Package]) -> list[Package]:
        """The same packages, each with an address that works from here."""
        from provision.backends.conda_channels import channel_mirrors
        from provision.backends.indexes import index_mirrors, learn_pyg_index

        wheels = [package for package in packages if package.manager == "pip"]
        from_pyg = any(package.name in load_catalog().pyg_extensions for package in wheels)
        if (
            from_pyg
            and not self.offline
            and settings.index_setting("PROVISION_PYG_INDEX") not in (None, "none")
        ):
            learn_pyg_index()
        mirrors = (*channel_mirrors(), *(index_mirrors() if wheels else ()))
        here = self._on_our_index(wheels)
        return [
            package
            if package.git
            else replace(package, url=to_local(here.get(package.file_name, package.url), mirrors))
            for package in packages
        ]

    def built(self, package: Package) -> Path | None:
        """A wheel that was already made from this source package."""
        return None

    def _on_our_index(self, wheels: list[Package]) -> dict[str, str]:
        """Mirrors of PyPI lay their files out as they like, so on another index each is looked up by name."""
        from provision.backends import uv
        from provision.backends.conditions import Conditions
        from provision.backends.indexes import index_digest
        from provision.backends.pylock import files_by_name
        from provision.solve.wheel_solver import compile_arguments, declare_metadata

        lock = self._lock
        wanted = {
            wheel.name: wheel.version
            for wheel in wheels
            if not wheel.git and "+" not in wheel.version and wheel.name not in self._by_address
        }
        if not wanted or lock.index == index_digest():
            return {}
        conditions = Conditions(lock.build.platform, lock.build.glibc, lock.build.cuda)
        arguments = [*compile_arguments(lock.python, conditions, offline=self.offline), "--no-deps"]
        with tempfile.TemporaryDirectory(prefix="provision-") as name:
            folder = Path(name)
            declare_metadata(folder, dict.fromkeys(wanted.items(), ()))
            while wanted:
                outcome = uv.run(arguments, folder, "\n".join(map("==".join, wanted.items())))
                if outcome.ok:
                    return files_by_name((folder / "pylock.toml").read_text())
                # What this index lacks keeps its locked address.
                lacking = wanted.keys() & set(re.findall(r"you require ([\w.-]+)==", outcome.report))
                wanted = {key: version for key, version in wanted.items() if lacking and key not in lacking}
        return {}
