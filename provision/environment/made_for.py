"""The target that an environment was made for, so that it can be checked on a machine with no GPU."""

import json
import os
from dataclasses import replace
from pathlib import Path

from provision.core import BadInput, files
from provision.core.text import read_object
from provision.environment.state import OWN_FOLDER, state_file
from provision.host.target import TARGET_FORMAT, Target, common_target, distinct, parse_gpu, read_target_file

_FILE = f"{OWN_FOLDER}/target.json"
_NO_DEPS = f"{OWN_FOLDER}/no-deps.json"


def record_target(prefix: Path, target: Target) -> None:
    if os.access(prefix / OWN_FOLDER, os.W_OK):
        files.write(prefix / _FILE, json.dumps({"version": TARGET_FORMAT, **target.as_document()}) + "\n")


def target_of(prefix: Path, here: Target) -> Target:
    """This machine if it has a GPU. Otherwise the recorded target, with a glibc that suits both."""
    try:
        recorded = read_target_file(prefix / _FILE)
    except BadInput:
        # The first release recorded only the GPUs.
        gpus = read_object(state_file(prefix)).get("gpus")
        recorded = Target(gpus=distinct(map(parse_gpu, gpus))) if isinstance(gpus, list) else Target()
    if here.gpus or recorded == Target(recorded.platform):
        return here
    return common_target([replace(here, driver=None if recorded.driver else here.driver), recorded])


def record_no_deps(prefix: Path, folders: list[Path]) -> None:
    if (folders or (prefix / _NO_DEPS).exists()) and os.access(prefix / OWN_FOLDER, os.W_OK):
        files.write(prefix / _NO_DEPS, json.dumps({"folders": list(map(str, folders))}) + "\n")


def no_deps_folders(prefix: Path) -> list[str]:
    """The folders whose requirements were left unmet on purpose."""
    return list(read_object(prefix / _NO_DEPS).get("folders", ()))
