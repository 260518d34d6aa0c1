"""plan, render and recipes."""

from provision import api
from provision.cli import output, progress
from provision.cli.options import JobFlags, Json, StackFlags, given
from provision.core import join_truncated, next_step


def plan(stack: StackFlags, job: JobFlags, json: Json = False) -> None:
    """Show which stack would be chosen, and why."""

    chosen = progress.call(api.plan, via=job.for_api(), **given(stack))
    if json:
        return output.show_json(chosen.as_json())
    output.show_heading(str(chosen))
    for reason in chosen.reasons:
        output.say(reason, label="  - ")
    output.say()
    rows = [(pin.spec, str(pin.manager), pin.reason) for pin in chosen.pins]
    output.show_table(
        ("package", "from", "why"), [*rows, *((entry, "the project", "") for entry in chosen.local)]
    )
    output.say()
    output.say(", ".join(chosen.channels), label="Locking will contact these channels: ")
    output.say(", ".join(chosen.indexes), label="And these wheel indexes: ")
    if chosen.unsolved:
        names = join_truncated(chosen.unsolved, 8)
        output.say(f"This plan has not solved your own packages ({names}). `provision lock` does that.")
    for warning in chosen.warnings:
        output.warn(warning)


def render(stack: StackFlags, json: Json = False) -> None:
    """Write environment.yml and the activation scripts."""

    result = progress.call(api.render, **given(stack))
    for warning in result.plan.warnings:
        output.warn(warning)
    if json:
        return output.show_json(result.as_json())
    output.say(f"Rendered {result.plan}, into {result.folder}:")
    for path in result.files:
        output.say(str(path.relative_to(result.folder)), indent=2)


def recipes(json: Json = False) -> None:
    """List the ready recipes."""
    from provision.recipe.reader import ready_recipes

    found = [
        {"name": name, "description": path.read_text().partition("\n")[0].lstrip("# "), "file": str(path)}
        for name, path in ready_recipes().items()
    ]
    if json:
        return output.show_json({"recipes": found})
    output.show_table(("recipe", "for"), ((recipe["name"], recipe["description"]) for recipe in found))
    output.say("To use one:")
    output.show_steps(next_step("create", recipe=found[0]["name"]))
