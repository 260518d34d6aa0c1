"""Describes the same stack in the format of each tool."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measuring import Command, Contender

from provision.solve.requirements import parse_requirements

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Tool:
    """A tool's own project folder, cache and home. Every tool's environment is `env` in its folder."""

    root: Path

    @property
    def folder(self) -> Path:
        (self.root / "project").mkdir(parents=True, exist_ok=True)
        return self.root / "project"

    @property
    def variables(self) -> dict[str, str]:
        kept = ("PATH", "LANG", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "HTTPS_PROXY", "https_proxy")
        cache = self.root / "cache"
        return {name: os.environ[name] for name in kept if name in os.environ} | {
            "HOME": str(self.root),
            "XDG_CACHE_HOME": str(cache),
            "MAMBA_ROOT_PREFIX": str(cache / "mamba"),
            "PIP_CONFIG_FILE": os.devnull,
            "UV_SYSTEM_CERTS": "1",
            "PIXI_TLS_ROOT_CERTS": "native",
            "PROVISION_TORCH_INDEX": "none",
            "PROVISION_PYG_INDEX": "none",
            "PROVISION_VENDOR_WHEELS": "none",
        }

    def remove(self, *names: str) -> None:
        for path in (self.folder / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def contender(self, *commands: Command, without: tuple[str, ...] = ()) -> Contender:
        return Contender(commands, self.folder, self.variables, partial(self.remove, *without))


class Tools:
    def __init__(self, root: Path, pixi: Path, flags: list[str]) -> None:
        self.ours, self.pixi, self.conda_lock, self.by_hand = (
            Tool(root / name) for name in ("ours", "pixi", "conda-lock", "by-hand")
        )
        self._pixi, self._micromamba = pixi, shutil.which("micromamba") or "micromamba"
        self.ours.contender([BIN / "provision", "lock", *flags]).run()
        text = (self.ours.folder / "environment.yml").read_text()
        self._asked = parse_requirements(text, "environment.yml")
        (self.conda_lock.folder / "environment.yml").write_text(text)
        shutil.copy(self.ours.folder / "conda-lock.yml", self.conda_lock.folder / "ours-lock.yml")
        for tool in (self.pixi, self.conda_lock):
            (tool.folder / "names.json").write_text("{}")
        (self.pixi.folder / "pixi.toml").write_text(self._manifest())

    def _manifest(self) -> str:
        from rattler import MatchSpec

        from provision.core.specs import pip_name

        lines = ['[workspace]\nchannels = ["conda-forge"]\nplatforms = ["linux-64"]']
        lines += ['conda-pypi-map = { conda-forge = "names.json" }', "[dependencies]"]
        for spec in map(MatchSpec, self._asked.conda):
            build = f", build = {json.dumps(str(spec.build))}" if spec.build else ""
            lines.append(f'{spec.name.normalized} = {{ version = "{spec.version or "*"}"{build} }}')
        lines.append("[pypi-dependencies]")
        lines += [f'{pip_name(spec)} = "{spec[len(pip_name(spec)) :] or "*"}"' for spec in self._asked.pip]
        return "\n".join(lines)

    def locking(self) -> dict[str, Contender]:
        names = (self.conda_lock.folder / "names.json").as_uri()
        conda_lock: Command = [
            BIN / "conda-lock",
            "lock",
            "--conda",
            self._micromamba,
            "-p",
            "linux-64",
            "--pypi_to_conda_lookup_file",
            names,
        ]
        return {
            "provision": self.ours.contender([BIN / "provision", "lock"], without=("conda-lock.yml",)),
            "pixi": self.pixi.contender([self._pixi, "lock"], without=("pixi.lock",)),
            "conda-lock": self.conda_lock.contender(conda_lock, without=("conda-lock.yml",)),
        }

    def installing(self, *without: str) -> dict[str, Contender]:
        """`without` is what is deleted before each run."""
        conda: Command = [
            self._micromamba,
            "create",
            "-y",
            "-p",
            "./env",
            "--override-channels",
            "-c",
            "conda-forge",
        ]
        wheels: Command = [BIN / "uv", "pip", "install", "--python", "env/bin/python", *self._asked.pip]
        conda_lock: Command = [
            BIN / "conda-lock",
            "install",
            "--conda",
            self._micromamba,
            "-p",
            "./env",
            "ours-lock.yml",
        ]
        return {
            "provision": self.ours.contender(
                [BIN / "provision", "create", "--locked", "--no-check", "-p", "env"], without=without
            ),
            "pixi": self.pixi.contender(
                [self._pixi, "install", "--frozen"], without=(*without, ".pixi") if without else ()
            ),
            "micromamba, then uv": self.by_hand.contender(
                [*conda, *self._asked.conda], wheels, without=without
            ),
            "conda-lock": self.conda_lock.contender(conda_lock, without=without),
            "micromamba": self.conda_lock.contender(
                [self._micromamba, "create", "-y", "-p", "./env", "-f", "ours-lock.yml"], without=without
            ),
        }
