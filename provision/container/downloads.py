"""The files that a container's build downloads, with the logins that they need."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

from provision.backends.mirrors import Mirrors
from provision.core import BadInput
from provision.lockfile.model import Package


@dataclass(frozen=True)
class Download:
    # The first two may hold a ${VARIABLE}, but never its value. `login` is user:password, or empty.
    url: str
    login: str
    file: str
    # For git, the commit.
    checksum: str

    @classmethod
    def of(cls, package: Package, mirrors: Mirrors) -> "Download":
        url = mirrors.with_references(package.git.repository if package.git else package.url)
        scheme, _, rest = url.partition("://")
        if scheme == "file":
            raise BadInput(
                f"The lock takes {package.name} from this machine's disk, which a build cannot read.",
                [url],
                code="not-exportable",
                fix="Serve that folder over HTTP, or put the wheel into the project, under `local`.",
            )
        if package.git:
            return cls(url, "", package.name, package.sha256)
        host, slash, path = rest.partition("/")
        login, _, host = host.rpartition("@")
        login = f"{login}:" if login and ":" not in login else login
        name = PurePosixPath(package.file_name).name
        return cls(f"{scheme}://{host}{slash}{path}", unquote(login), name, package.checksum)
