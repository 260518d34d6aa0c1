"""Registers an environment with Jupyter, for this user."""

import json
import os
import re
import shutil
from pathlib import Path

from provision.core import BadInput, Remedy, files, settings, shell_command
from provision.environment.state import OWN_FOLDER

# The prefix is an argument, never part of the script. Activation happens on the node that starts the kernel.
_START = f'prefix=$1; shift; . "$prefix/{OWN_FOLDER}/activate.sh" >&2; exec "$prefix/bin/python" "$@"'
# bash if it is installed, because packages' scripts assume it.
_PICK_SHELL = 'exec "$(command -v bash || echo /bin/sh)" -c "$0" provision-kernel "$@"'


def register_kernel(prefix: Path, name: str) -> Path:
    """Returns the kernelspec's folder. If another kernel has the name, this one gets a suffix."""
    stem = re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip(".-") or "provision"
    plain = _kernels_folder() / stem
    suffixed = plain.with_name(f"{stem}-{files.digest(str(prefix))[:6]}")
    own = _kernels_of(prefix)
    folder = suffixed if suffixed in own or (os.path.lexists(plain) and plain not in own) else plain
    if os.path.lexists(folder) and folder not in own:
        fix = Remedy("To remove it:", shell_command("jupyter", "kernelspec", "remove", folder.name))
        raise BadInput(f"{folder} is another environment's kernel.", code="file-not-ours", fix=fix)
    launch = ["-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {
        "argv": ["/bin/sh", "-c", _PICK_SHELL, _START, str(prefix), *launch],
        "display_name": name if folder == plain else f"{name} ({prefix})",
        "language": "python",
        "metadata": {"debugger": True, "provision": {"prefix": str(prefix)}},
    }
    files.write(folder / "kernel.json", json.dumps(spec, indent=1) + "\n")
    return folder


def unregister_kernels(prefix: Path) -> None:
    for folder in _kernels_of(prefix):
        shutil.rmtree(folder)


def _kernels_folder() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or settings.home() / ".local" / "share")
    return Path(os.environ.get("JUPYTER_DATA_DIR") or data / "jupyter") / "kernels"


def _kernels_of(prefix: Path) -> list[Path]:
    return [spec.parent for spec in _kernels_folder().glob("*/kernel.json") if _owner(spec) == str(prefix)]


def _owner(spec: Path) -> object:
    try:
        return json.loads(spec.read_bytes())["metadata"]["provision"]["prefix"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
