"""Finds where a repository's code uses what a package has removed, such as np.float. No import shows that."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from provision.catalog.api_changes import ApiChange, package_api, removal_of_call, removal_of_name
from provision.core import Version
from provision.environment.packages import release
from provision.sources.certainty import children
from provision.sources.repository import parsed
from provision.sources.scripts import Scripts

# A condition under which code picks the spelling that the installed release has.
_CHOOSES = re.compile(r"version|hasattr|getattr|_lt_|_gte?_|\bis_\w*\d|torch_?\d", re.IGNORECASE)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass(frozen=True)
class RemovedUse:
    change: ApiChange
    # As a message names it: numpy.float, or an old form of torch.stft.
    what: str
    file: Path
    line: int
    # Whether it runs when its file is loaded.
    is_at_start: bool
    is_import: bool
    is_call: bool

    def is_gone_in(self, version: str) -> bool:
        own, restored = release(version), package_api(self.change.package).restored.get(self.change.entry)
        return bool(own and own >= self.change.version and not (restored and own >= restored))

    def __str__(self) -> str:
        return f"{self.file}:{self.line} uses {self.what}"


def removed_uses(scripts: Scripts) -> list[RemovedUse]:
    """In the files that the main scripts may load, without functions and classes that nothing names."""
    graph, main = scripts.graph, scripts.main
    files = sorted(graph.reached_from(main) & graph.texts.keys())
    words = Counter(word for path in files for word in re.findall(r"\w+", graph.texts[path]))
    found: list[RemovedUse] = []
    patched: set[str] = set()
    for path in files:
        tree = parsed(scripts.folder / path)
        reader = _UseReader(path, dict(_aliases(tree)), patched)
        for node in tree.body:
            is_dead = isinstance(node, ast.FunctionDef | ast.ClassDef) and (
                words[node.name] < 2 and not node.decorator_list
            )
            found += (use for use in reader.uses(node) if use.is_at_start or not is_dead)
    return [one for one in found if patched.isdisjoint([one.what, f"{one.what.rpartition('.')[0]}.*"])]


def uses_later_name(scripts: Scripts, package: str, version: str) -> bool:
    """Whether its code may use something that the package added in this release or later."""
    added = package_api(package).added.items()
    entries = (one for since, own in added if since >= Version.parse(version) for one in own)
    names = {re.escape(found[1]) for one in entries if (found := re.fullmatch(r"[\w.*]+\.(\w+)", one))}
    pattern = re.compile(rf"(\.|\bimport .*\b)({'|'.join(names)})\b")
    files = scripts.graph.reached_from(scripts.main) if names else ()
    return any(pattern.search(scripts.graph.texts.get(path, "")) for path in files)


def _aliases(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for one in node.names:
                top = one.name.partition(".")[0]
                yield (one.asname, one.name) if one.asname else (top, top)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((one.asname or one.name, f"{module}.{one.name}") for one in node.names)


@dataclass(frozen=True)
class _UseReader:
    file: Path
    aliases: Mapping[str, str]
    # The names that the code sets itself, as in `np.float = float`.
    patched: set[str]

    def uses(self, top: ast.stmt) -> Iterator[RemovedUse]:
        self.patched.update(filter(None, map(self._patched_by, ast.walk(top))))
        waiting: list[tuple[ast.AST, bool]] = [(top, True)]
        for node, is_at_start in waiting:
            if isinstance(node, ast.stmt | ast.expr):
                kind = isinstance(node, ast.ImportFrom), isinstance(node, ast.Call)
                for change, what in self._removals(node):
                    yield RemovedUse(change, what, self.file, node.lineno, is_at_start, *kind)
            for field, child in () if self._has_fallback(node) else children(node):
                if field not in ("annotation", "returns") or "annotations" not in self.aliases:
                    # A function's defaults and decorators run with its definition.
                    is_later = isinstance(node, _FUNCTIONS) and field == "body"
                    is_uncertain = is_later or isinstance(node, ast.If | ast.IfExp | ast.Try)
                    waiting.append((child, is_at_start and not is_uncertain))

    def _patched_by(self, node: ast.AST) -> str:
        match node:
            case ast.Attribute(ctx=ast.Store()):
                return self._dotted(node)
            case ast.Call(ast.Name("setattr"), [module, *_]) if self._dotted(module):
                return f"{self._dotted(module)}.*"
        return ""

    def _has_fallback(self, node: ast.AST) -> bool:
        if isinstance(node, ast.With):
            return any("suppress" in ast.unparse(one) for one in node.items)
        if isinstance(node, ast.Try):
            caught = (ast.unparse(one.type) if one.type else "Exception" for one in node.handlers)
            return bool(re.search(r"\b(Exception|(Attribute|Import|Type)Error)\b", " ".join(caught)))
        return isinstance(node, ast.If | ast.IfExp) and bool(_CHOOSES.search(ast.unparse(node.test)))

    def _removals(self, node: ast.stmt | ast.expr) -> Iterator[tuple[ApiChange, str]]:
        names = [self._dotted(node)] if isinstance(node, ast.Attribute) else []
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module, *(f"{node.module}.{one.name}" for one in node.names)]
        yield from ((change, name) for name in names if (change := removal_of_name(name)))
        if isinstance(node, ast.Call) and not any(isinstance(one, ast.Starred) for one in node.args):
            function = self._dotted(node.func)
            if change := removal_of_call(function, len(node.args), [one.arg for one in node.keywords]):
                yield change, change.entry if change.entry.endswith("=)") else f"an old form of {function}"

    def _dotted(self, node: ast.expr) -> str:
        """Empty unless it starts at an imported name."""
        parts: list[str] = []
        while isinstance(node, ast.Attribute):
            parts.insert(0, node.attr)
            node = node.value
        start = self.aliases.get(node.id) if isinstance(node, ast.Name) else None
        return ".".join([start, *parts]) if start else ""
