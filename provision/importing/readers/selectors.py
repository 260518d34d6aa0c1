"""conda's selectors, such as `# [linux and py>=38]`. They are parsed, never run."""

import ast
import operator
from collections.abc import Callable, Mapping

from provision.core import Version
from provision.importing.listing import Condition

_ELSEWHERE = ("win", "win32", "win64", "osx", "osx64", "arm64", "ppc64le", "s390x", "linux32", "py2k", "py27")
_COMPARISONS: Mapping[type, Callable[[int, int], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_MAX_LENGTH = 200


def parse_selector(text: str, platform: str) -> Condition | None:
    """None if the text is not a selector, such as the [1] of a footnote."""
    arm = platform == "linux-aarch64"
    facts = {
        **dict.fromkeys(_ELSEWHERE, False),
        **dict.fromkeys(("linux", "unix", "py3k"), True),
        **dict.fromkeys(("linux64", "x86", "x86_64"), not arm),
        "aarch64": arm,
    }

    def holds(python: Version) -> bool:
        versions = {f"py3{minor}": python.minor == minor for minor in range(30)}
        return _truth(tree.body, facts | versions, int(f"{python.major}{python.minor}"))

    try:
        tree = ast.parse(text.strip() if len(text) < _MAX_LENGTH else "", mode="eval")
        holds(Version.parse("3.0"))
    except (SyntaxError, ValueError, KeyError):
        return None
    return holds


def _truth(node: ast.expr, facts: Mapping[str, bool], python: int) -> bool:
    match node:
        case ast.Name(name):
            return facts[name]
        case ast.UnaryOp(ast.Not(), operand):
            return not _truth(operand, facts, python)
        case ast.BoolOp(operation, operands):
            truths = [_truth(operand, facts, python) for operand in operands]
            return all(truths) if isinstance(operation, ast.And) else any(truths)
        case ast.Compare(ast.Name("py"), [comparison], [ast.Constant(int(number))]):
            return _COMPARISONS[type(comparison)](python, number)
    raise ValueError("not a selector")
