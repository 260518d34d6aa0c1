"""--from, for a file that says what is wanted."""

import shlex
from collections.abc import Mapping
from typing import Any

from provision.catalog import Source
from provision.cli import output
from provision.cli.options import Stack
from provision.core import settings
from provision.core.errors import BadInput
from provision.host.target import Target
from provision.importing import import_file
from provision.project.folder import Project
from provision.project.input_kind import kind_of
from provision.recipe.model import Recipe


def imported_recipe(stack: Stack, project: Project, target: Target, choices: Mapping[str, Any]) -> Recipe:
    assert stack.origin
    if stack.recipe:
        raise BadInput("--from and --recipe both say where to start.", fix="Give only one of them.")
    if kind := kind_of(stack.origin):
        raise BadInput(
            f"{stack.origin} is a {kind}, which leaves nothing to plan or to solve.",
            fix=f"To install it:\nprovision create --from {shlex.quote(str(stack.origin))}",
        )
    imported = import_file(
        stack.origin,
        target,
        choices,
        project=project.folder,
        upgrade=stack.upgrade,
        sources=Source.enabled(),
        use_pyg_index=settings.uses_pyg_index(),
    )
    output.say(f"Read {stack.origin}{', with these changes:' if imported.changes else '.'}", errors=True)
    for change in imported.changes:
        output.say(f"{change.what}: {change.why}", label="  - ", errors=True)
    return imported.recipe
