"""Local copies of GitHub repositories, which git reads in place of the originals."""

import re
from dataclasses import dataclass
from pathlib import Path

_PREFIXES = ("https://github.com/", "http://github.com/", "git://github.com/", "git@github.com:")
_ADDRESS = re.compile(r"\w+://[^\s\"']+")
_REPOSITORY = re.compile(r"\w+://github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?(?:[@#].*)?")


@dataclass(frozen=True)
class GitCopies:
    # Holds bare clones, as OWNER/NAME.git. It need not exist.
    folder: Path

    def serve(self, text: str) -> bool:
        """Whether the text has addresses, and there is a copy for each."""
        found = [_REPOSITORY.fullmatch(address) for address in _ADDRESS.findall(text)]
        return bool(found) and all(one and (self.folder / f"{one[1]}.git").is_dir() for one in found)

    def variables(self) -> dict[str, str]:
        """With them, neither git nor uv contacts a git host."""
        variables = {
            "GIT_ALLOW_PROTOCOL": "file",
            "UV_NO_GITHUB_FAST_PATH": "1",
            "GIT_CONFIG_COUNT": str(len(_PREFIXES)),
        }
        for number, prefix in enumerate(_PREFIXES):
            # With a plain path, git clones a submodule even if its history lacks a large file.
            variables[f"GIT_CONFIG_KEY_{number}"] = f"url.{self.folder.resolve()}/.insteadOf"
            variables[f"GIT_CONFIG_VALUE_{number}"] = prefix
        return variables
