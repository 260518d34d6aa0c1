"""Reads a file into a Listing. The format is detected from the content, since names such as env.txt vary."""

import re
from pathlib import Path

from provision.core import BadInput, documents
from provision.importing.listing import Adjustments, Listing
from provision.importing.readers.conda_specs import is_conda_list, read_conda_list
from provision.importing.readers.environment import read_environment
from provision.importing.readers.requirements import PipReader

_YAML = re.compile(r"^\s*([\"']?\w[\w-]*[\"']?\s*:(\s|$)|\{|- |<{7})", re.MULTILINE)


def read_listing(path: Path, platform: str, changes: Adjustments) -> Listing:
    text, listing = documents.read_text(path), Listing()
    pip = PipReader(listing, platform, changes)
    if _YAML.search(text):
        read_environment(text, path, pip)
    elif is_conda_list(text):
        read_conda_list(text, str(path), listing)
    else:
        pip.read_file(path)
    if not listing.entries and not listing.local:
        fix = "Give an environment.yml, a requirements.txt, or what `conda list --export` printed."
        raise BadInput(f"{path} lists no packages.", code="file-invalid", fix=fix)
    return listing
