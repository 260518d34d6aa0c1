"""Compares the dotted names in api_changes.yml with the real wheels from before and after each change.

It reads their source by range requests, and installs and runs nothing. Keywords, class attributes, phrases
and names that come from compiled or generated code are left to the reader.

Usage: python tools/verify_api_changes.py [NAME ...]
"""

import ast
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import resolve_name

from packaging.version import Version

from provision.backends.download import HTTP_ERRORS
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex, Release, _RemoteFile
from provision.catalog.api_changes import PYTHON, ApiChange, api_changes, package_api

_STAR_IMPORT = re.compile(r"^ *from ([\w.]+) import \*", re.MULTILINE)


class WheelSource:
    def __init__(self, url: str) -> None:
        self._archive = zipfile.ZipFile(_RemoteFile(url))
        self._texts = {"": ""}
        # By module. The path is empty for a compiled module, and for a folder without __init__.py.
        self._paths: dict[str, str] = {}
        for path in self._archive.namelist():
            if path.endswith((".py", ".so")):
                parts = path.partition(".")[0].removesuffix("/__init__").split("/")
                for end in range(len(parts)):
                    self._paths.setdefault(".".join(parts[: end + 1]), "")
                if path.endswith(".py"):
                    self._paths[".".join(parts)] = path

    def has(self, dotted: str) -> bool | None:
        """None if the module's __getattr__ knows the name, as it may either return it or raise."""
        parent, _, name = dotted.rpartition(".")
        text = self._text(parent)
        if re.search(rf"^del .*\b{name}\b", text, re.MULTILINE):
            return False
        if dotted in self._paths or (name in text and name in _top_level_names(text)):
            return True
        if re.search(r"def __getattr__\((?!self)", text) and _is_quoted(name, text):
            return None
        return self._defines(parent, name, set())

    def _text(self, module: str) -> str:
        path = self._paths.get(module, "")
        if path not in self._texts:
            self._texts[path] = self._archive.read(path).decode(errors="replace")
        return self._texts[path]

    def _defines(self, module: str, name: str, seen: set[str]) -> bool:
        text = self._text(module)
        if not text or module in seen:
            return False
        seen.add(module)
        # A star import takes only what __all__ lists.
        is_hidden = len(seen) > 1 and "\n__all__" in text and not _is_quoted(name, text)
        if name in text and not is_hidden and name in _top_level_names(text):
            return True
        package = module if self._paths[module].endswith("/__init__.py") else module.rpartition(".")[0]
        sources = (resolve_name(source, package) for source in _STAR_IMPORT.findall(text))
        return any(self._defines(source, name, seen) for source in sources)


def _is_quoted(name: str, text: str) -> bool:
    return f'"{name}"' in text or f"'{name}'" in text


@lru_cache(maxsize=32)
def _top_level_names(text: str) -> frozenset[str]:
    return frozenset(_bound_names(ast.parse(text)))


def _bound_names(node: ast.AST) -> Iterator[str]:
    """With those in the lazy-import tables of the Hugging Face packages."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        if isinstance(node, ast.Assign) and re.match(
            "_import_structure|_SUBMOD_ATTRS", ast.unparse(node.targets[0])
        ):
            yield from (str(one.value) for one in ast.walk(node.value) if isinstance(one, ast.Constant))
        for child in ast.iter_child_nodes(node):
            yield from _bound_names(child)


@lru_cache(maxsize=4)
def source_of(release: Release) -> WheelSource | None:
    wheels = [file for file in release.files if re.search(r"(?:linux.*x86_64|-any)\.whl", file.name)]
    return WheelSource(wheel_mirrors().to_local(wheels[-1].url)) if wheels else None


def verify(change: ApiChange, index: PackageIndex) -> tuple[str, str]:
    """The verdict and its evidence."""
    releases, version = index.final_releases(change.package), Version(str(change.version))
    pair = [one for one in releases if one.version < version][-1:]
    pair += [one for one in releases if one.version >= version][:1]
    if len(pair) < 2:
        return "cannot tell", "the index has no release on one side"
    try:
        found = [
            source.has(change.entry.removesuffix(".*")) if source else None for source in map(source_of, pair)
        ]
    except (*HTTP_ERRORS, OSError, SyntaxError, zipfile.BadZipFile) as error:
        return "cannot tell", str(error)
    words = {True: "present", False: "absent", None: "unclear"}
    evidence = ", ".join(f"{words[has]} in {one.version}" for one, has in zip(pair, found, strict=True))
    if not any(found):
        return "cannot tell", evidence
    if found[0] is (not change.is_removal) or found[1] is change.is_removal:
        return "wrong", evidence
    return "cannot tell" if None in found else "holds", evidence


def is_dotted_name(change: ApiChange) -> bool:
    modules = package_api(change.package).modules or (change.package.replace("-", "_"),)
    pattern = rf"(?:{'|'.join(map(re.escape, modules))})(?:\.\w+)*(?:\.\*)?"
    return change.package != PYTHON and bool(re.fullmatch(pattern, change.entry))


def main(names: list[str]) -> int:
    index = PackageIndex(wheel_mirrors())
    verdicts: Counter[str] = Counter()
    for change in filter(is_dotted_name, api_changes()):
        if change.package in names or not names:
            verdict, evidence = verify(change, index)
            verdicts[verdict] += 1
            print(f"{verdict:12}{change.entry} ({change.limit}): {evidence}", flush=True)
    print(", ".join(f"{verdict}: {count}" for verdict, count in verdicts.items()))
    return 1 if verdicts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
