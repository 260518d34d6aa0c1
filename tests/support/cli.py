"""Runs the real command in a child process, with a home, a cache and settings of its own."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

# What a machine needs in order to reach its package mirrors.
NETWORK_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "no_proxy",
)


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def error_code(self):
        return re.search(r"^error: .*?\[([a-z0-9-]+)\]$", self.err, re.MULTILINE | re.DOTALL)[1]


@dataclass
class User:
    """Someone with an empty home, working in `folder`."""

    root: Path
    variables: dict = field(default_factory=dict)

    def __post_init__(self):
        self.home, self.folder = self.root / "home", self.root / "project"
        self.home.mkdir(parents=True)
        self.folder.mkdir()
        self.variables = {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "PIP_CONFIG_FILE": os.devnull,
            "PROVISION_TORCH_INDEX": "none",
            "PROVISION_PYG_INDEX": "none",
            "PROVISION_VENDOR_WHEELS": "none",
            **{name: os.environ[name] for name in NETWORK_VARIABLES if name in os.environ},
            **self.variables,
        }

    def run(self, *command, stdin="", **variables):
        done = subprocess.run(
            list(map(str, command)),
            input=os.fsencode(stdin),
            capture_output=True,
            cwd=self.folder,
            env=self.variables | variables,
        )
        return Ran(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))

    def provision(self, *arguments, expect=0, stdin="", **variables):
        ran = self.run(sys.executable, "-m", "provision", *arguments, stdin=stdin, **variables)
        assert not ran.err.count("Traceback (most recent call last)"), ran.err
        assert expect in (ran.code, None), f"exit code {ran.code}\n{ran.out}\n{ran.err}"
        return ran
