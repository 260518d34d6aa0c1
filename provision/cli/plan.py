"""plan, render and recipes."""

from provision.cli.options import Json, Stack


def plan(stack: Stack, as_json: Json = False) -> None:
    """Say which stack would be chosen, and why. Offline; writes nothing."""
    from provision.cli import choices, output
    from provision.host.machine import local_host

    workspace = choices.open_workspace(stack, local_host().target)
    chosen, local = next(workspace.plans()), workspace.recipe.local
    if as_json:
        return output.show_json(chosen.as_json() | {"local": list(local)})
    output.show_heading(str(chosen))
    for reason in chosen.reasons:
        output.say(reason, label="  - ")
    output.say()
    rows = [(pin.spec, str(pin.manager), pin.reason) for pin in chosen.pins]
    output.show_table(("package", "from", "why"), [*rows, *((entry, "the project", "") for entry in local)])
    for warning in chosen.warnings:
        output.warn(warning)


def render(stack: Stack, as_json: Json = False) -> None:
    """Write provision.yml, environment.yml and the activation scripts. Offline."""
    from provision.cli import choices, output
    from provision.core.quoting import InActivePrefix
    from provision.host.machine import local_host
    from provision.install.activation import write_scripts
    from provision.install.toolchain import activation_for
    from provision.render.activation import env_vars_scripts

    host = local_host()
    workspace = choices.open_workspace(stack, host.target)
    project, chosen = workspace.project, next(workspace.plans())
    workspace.require_writable()
    activation = activation_for(chosen.build, workspace.here, host, choices.cuda_home(stack, project))
    scripts = env_vars_scripts(
        workspace.templates, workspace.recipe.name or "", activation.changes(InActivePrefix())
    )
    write_scripts(project.folder, scripts)
    saved = [path for one in workspace.every_platform() for path in one.save(next(one.plans()))]
    written = [*dict.fromkeys(saved), *(project.folder / name for name in scripts)]
    for warning in chosen.warnings:
        output.warn(warning)
    if as_json:
        return output.show_json({"plan": chosen.as_json(), "files": list(map(str, written))})
    output.say(f"Rendered {chosen}, into {project.folder}:")
    for path in written:
        output.say(str(path.relative_to(project.folder)), indent=2)


def recipes(as_json: Json = False) -> None:
    """List the ready recipes."""
    from provision.cli import output
    from provision.recipe.reader import ready_recipes

    found = [
        {"name": name, "description": path.read_text().partition("\n")[0].lstrip("# "), "file": str(path)}
        for name, path in ready_recipes().items()
    ]
    if as_json:
        return output.show_json({"recipes": found})
    output.show_table(("recipe", "for"), ((recipe["name"], recipe["description"]) for recipe in found))
    output.say("To use one:")
    output.show_command(f"provision create --recipe {found[0]['name']}")
