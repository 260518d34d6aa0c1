"""create."""

from typing import TYPE_CHECKING

import typer

from provision import api
from provision.cli import output, progress
from provision.cli.check import show_report, show_summary
from provision.cli.environments import activation_command
from provision.cli.lock import show_changes
from provision.cli.options import EnvironmentFlags, JobFlags, Json, Offline, StackFlags, given, switch
from provision.cli.run import relay_job
from provision.cli.steps import invocation
from provision.core import NextStep, ProvisionError, Version, next_step

if TYPE_CHECKING:
    from provision.api.create_result import Compiler, CreateResult
    from provision.core.check_report import CheckReport


def create(
    stack: StackFlags,
    where: EnvironmentFlags,
    job: JobFlags,
    locked: bool = switch("Refuse to solve: the lock must be current."),
    offline: Offline = False,
    no_check: bool = switch("Skip the smoke test."),
    compile: bool = switch("Write all bytecode now, for a shared environment."),
    kernel: bool = switch("Add ipykernel, and register it with Jupyter."),
    hold_back: bool = switch("If a package fails the check, change even an existing lock to older versions."),
    force: bool = switch("Replace packages even while processes are using the environment."),
    build_on_node: bool = switch("With --via: solve and install on the node too."),
    json: Json = False,
) -> None:
    """Plan, render, lock, install and check an environment."""

    via = job.for_api(build_on_node=build_on_node)
    switches = {"locked": locked, "offline": offline, "no_check": no_check}
    switches |= {"compile": compile, "kernel": kernel, "hold_back": hold_back, "force": force}
    if via and build_on_node:
        from provision.api.creation import validate

        validate(**given(stack, where))
        code = relay_job(via, NextStep("create", given(stack, where) | switches | {"json": json}))
        if code:
            output.warn(f"That ran on a node. To go there again, keep: --via {via.scheduler} --build-on-node")
        raise typer.Exit(min(code, ProvisionError.exit_code))
    result = progress.call(api.create, via=via, **given(stack, where) | switches)
    if json:
        output.show_json(result.as_json())
    else:
        show_changes(result.changes)
        report = None if result.check_is_cached else result.check
        if report and (report.failed or invocation.values["verbose"]):
            output.say()
            show_report(report, result.prefix)
            report = None
        if not result.failed:
            _show_ready(result, report)
    raise typer.Exit(int(result.failed))


def _show_ready(result: "CreateResult", report: "CheckReport | None") -> None:
    lock = result.lock
    summary = f"{result.prefix} has {lock.build}, on Python {lock.python}."
    if result.check and result.check_is_cached:
        summary += f" Its last check said: {result.check.verdict}."
    elif not result.check:
        summary += " It was not checked."
    output.say(summary, label="Ready: " if result.changed else "Nothing to do: ", style="bold green")
    if report:
        show_summary(report, result.prefix)
    if result.changed and (result.compiler.is_needed or invocation.values["verbose"]):
        _show_compiler(result.compiler, lock.build.cuda)
    if result.kernel:
        output.say(f"Jupyter lists it as the kernel '{result.kernel.name}'.")
    output.say("Next:")
    output.show_steps(activation_command(invocation.words(next_step("activate"))))


def _show_compiler(compiler: "Compiler", cuda: Version | None) -> None:
    if compiler.toolkit:
        output.say(f"Extensions compile with CUDA {compiler.toolkit.version} at {compiler.toolkit.home}.")
    elif compiler.own_nvcc:
        output.say(f"Extensions compile with the environment's own nvcc, for {' '.join(compiler.archs)}.")
    elif compiler.remedy:
        others = ", ".join(sorted({str(other.version) for other in compiler.others}))
        output.say(
            f"Running needs no toolkit. Compiling CUDA extensions needs one for CUDA {cuda}, "
            f"and this machine has {f'only {others}' if others else 'none'}. {compiler.remedy.advice}"
        )
        output.show_steps(*compiler.remedy.steps)
