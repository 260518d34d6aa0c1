"""Whether a package's files are in place, in as few calls as can be: on NFS each is a round trip."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path


def sizes_hold(root: Path, sizes: Iterable[tuple[str, int | None]]) -> bool:
    """A file without a size only has to be there, which one listing of its folder tells for all."""
    unsized: defaultdict[str, set[str]] = defaultdict(set)
    try:
        top = os.open(root, os.O_RDONLY)
        try:
            for path, size in sizes:
                if size is None:
                    folder, _, name = path.rpartition("/")
                    unsized[folder].add(name)
                elif os.stat(path, dir_fd=top).st_size != size:
                    return False
        finally:
            os.close(top)
        return all(_all_in(os.path.join(root, folder), names) for folder, names in unsized.items())
    except OSError:
        return False


def _all_in(folder: str, names: set[str]) -> bool:
    # A listing of site-packages for each package's one file there would grow with the square of their number.
    unseen = names.difference(os.listdir(folder)) if len(names) > 4 else names
    return all(os.path.lexists(f"{folder}/{name}") for name in unseen)
