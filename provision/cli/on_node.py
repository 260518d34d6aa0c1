"""What each command does with --via. Values pass by name, so a command's new options need nothing here."""

import io
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import typer

from provision.cli import check, choices, output, probe
from provision.cli.arguments import as_arguments
from provision.cli.options import Stack, Where
from provision.cli.sending import Sender
from provision.cli.via import Via
from provision.cluster import jobs
from provision.cluster.model import ERR_FILE, OUT_FILE
from provision.cluster.slurm import gpu_types
from provision.core.errors import BadInput, ProvisionError
from provision.environment.prefixes import require_usable
from provision.environment.state import read_state
from provision.environment.variables import require_ready
from provision.host.machine import Host, local_host
from provision.host.target import parse_gpu
from provision.project.folder import Project
from provision.project.input_kind import kind_of

Command = Callable[..., None]
Values = dict[str, Any]


def dispatch(command: Command, values: Values, options: Via) -> None:
    folder = values["stack"].folder if "stack" in values else values.get("folder")
    sender = Sender(options, folder, values.get("as_json", False))
    handlers = {
        "probe": _probe,
        "plan": _plan,
        "lock": _plan,
        "create": _create,
        "check": _check,
        "run": _run,
        "doctor": _doctor,
    }
    handlers[command.__name__](command, values, sender)


def _probe(command: Command, values: Values, sender: Sender) -> None:
    host, node = _probed(sender)
    probe.show_host(host, sender.as_json, node)


def _plan(command: Command, values: Values, sender: Sender) -> None:
    with _for_the_node(values["stack"], sender) as stack:
        command(**values | {"stack": stack})


def _doctor(command: Command, values: Values, sender: Sender) -> None:
    """The files are read here, and judged for the node."""
    choices.existing_prefix(values["where"], values["folder"], or_active=True)
    with _target_file(_probed(sender)[0]) as target:
        judged_for = replace(values["machine"], target=[*(values["machine"].target or ()), target])
        command(**values | {"machine": judged_for})


@contextmanager
def _target_file(host: Host) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "node.json")
        target.write_text(json.dumps(host.as_json()))
        yield target


def _probed(sender: Sender) -> tuple[Host, str]:
    asked = sender.resources
    facts = sender.send(jobs.probe_job(asked, sender.templates), [OUT_FILE]).results[OUT_FILE]
    if sender.options.via == "slurm" and not asked.gpu_type and len(types := gpu_types(asked.partition)) > 1:
        output.warn(
            f"This partition has {', '.join(types)}, and the job saw only {facts['node']}. Choose one with "
            "--gpu-type. To serve several, save a `probe --json` of each and give them as --target."
        )
    return jobs.read_probe(facts), facts["node"]


@contextmanager
def _for_the_node(stack: Stack, sender: Sender) -> Iterator[Stack]:
    cuda = _vetted_cuda(stack)
    host, node = _probed(sender)
    driver = host.driver
    if driver.gpus:
        gpus = ", ".join(map(str, host.target.gpus))
        output.say(f"{node} has driver {driver.version} and {gpus}.", errors=True)
    elif cuda == "auto" and not (stack.gpu or stack.driver or stack.target):
        raise BadInput(
            f"{node} shows no GPU, so there is nothing to choose a CUDA version by.",
            [f"Its driver: {driver.problem or driver.version or 'none'}."],
            fix="Choose GPU nodes with --partition or --gpu-type, or name the version with --cuda.",
        )
    elif cuda != "cpu":
        output.warn(f"{node} shows no GPU. Its driver: {driver.problem or driver.version or 'none'}.")
    with _target_file(host) as target:
        yield replace(stack, target=[*(stack.target or ()), target])


def _is_installed_as_it_is(stack: Stack) -> bool:
    return bool(stack.origin and kind_of(stack.origin))


def _vetted_cuda(stack: Stack) -> object:
    """Reads the flags now: a mistyped one must not cost a wait in the queue. None where a file decides."""
    imports = stack.origin and not _is_installed_as_it_is(stack)
    flags = replace(stack, origin=None, upgrade=False) if imports else stack
    cuda = choices.open_workspace(flags, local_host().target).recipe.cuda
    return None if imports else cuda


def _create(command: Command, values: Values, sender: Sender) -> None:
    stack = values["stack"]
    project = Project.at(stack.folder)
    prefix = choices.named(values["where"]) or project.prefix()
    require_usable(prefix, project.folder)
    if getattr(sender.options, "build_on_node", False):
        return _create_on_node(command, values, sender)
    # "Ready" must wait for the node's verdict.
    closing_words = io.StringIO()
    # A lock that may not change has its target already.
    fixed = values["locked"] or _is_installed_as_it_is(stack)
    if fixed and sender.options.dry_run:
        _report_from_node({"where": Where(prefix)}, prefix, sender)
    with nullcontext(stack) if fixed else _for_the_node(stack, sender) as planned:
        try:
            with redirect_stdout(closing_words):
                command(**values | {"stack": planned, "no_check": True})
        except typer.Exit as end:
            if end.exit_code:
                sys.stdout.write(closing_words.getvalue())
                raise
    state = read_state(prefix)
    has_check = not values["no_check"] and state and state.framework
    report = _check_after_building(prefix, sender) if has_check else None
    failed = report is not None and report["verdict"] == "failed"
    if sender.as_json:
        output.show_json(json.loads(closing_words.getvalue()) | {"check": report})
    else:
        if report:
            check.show_report(report, prefix)
        if not failed:
            sys.stdout.write(closing_words.getvalue())
    raise typer.Exit(int(failed))


def _check_after_building(prefix: Path, sender: Sender) -> dict[str, Any]:
    try:
        return _report_from_node({"where": Where(prefix)}, prefix, sender)
    except ProvisionError as error:
        error.evidence += (f"The environment at {prefix} is installed; only its check is missing.",)
        raise


def _create_on_node(command: Command, values: Values, sender: Sender) -> None:
    if not _is_installed_as_it_is(values["stack"]):
        _vetted_cuda(values["stack"])
    job = jobs.command_job(as_arguments(command, values), sender.resources, sender.templates)
    if sender.as_json:
        outcome = sender.send(job, [OUT_FILE], {ERR_FILE: sys.stderr})
        output.show_json(outcome.results[OUT_FILE])
    else:
        outcome = sender.send(job, shown={ERR_FILE: sys.stderr, OUT_FILE: sys.stdout})
    if outcome.code:
        output.warn(
            f"That ran on a node. To go there again, keep: --via {sender.options.via} --build-on-node"
        )
    raise typer.Exit(outcome.code if outcome.code <= ProvisionError.exit_code else ProvisionError.exit_code)


def _check(command: Command, values: Values, sender: Sender) -> None:
    prefix = None
    if values["python"] is None:
        prefix = _ready_prefix(values)
        values |= {"where": Where(prefix)}
    elif values["where"] != Where() or not shutil.which(values["python"]):
        # It refuses these before it runs anything.
        return command(**values)
    for text in choices.split_commas(values["gpu"]):
        parse_gpu(text)
    report = _report_from_node(values, prefix, sender)
    if sender.as_json:
        output.show_json(report)
    else:
        check.show_report(report, prefix)
    raise typer.Exit(int(report["verdict"] == "failed"))


def _report_from_node(values: Values, prefix: Path | None, sender: Sender) -> dict[str, Any]:
    arguments, asked = as_arguments(check.check, values | {"as_json": True}), sender.resources
    if asked.nodes == 1:
        outcome = sender.send(jobs.command_job(arguments, asked, sender.templates), [OUT_FILE])
        report = jobs.read_report(outcome.results[OUT_FILE], outcome.code)
    else:
        job = jobs.nodes_job(arguments, _python(values, prefix), values["timeout"], asked, sender.templates)
        report = jobs.read_nodes(sender.send(job, jobs.nodes_results(asked.nodes)).results, asked.nodes)
    if "limited_by" in report:
        output.warn("That limit was the job's. Ask for more, such as --mem 32G.")
    elif report["verdict"] == "cpu-only" and asked.gpus:
        output.warn("The job asked for a GPU, and none was tried. --require-gpu makes that a failure.")
    return report


def _python(values: Values, prefix: Path | None) -> list[str]:
    if prefix is None:
        return [os.path.abspath(shutil.which(values["python"]) or values["python"])]
    if (state := read_state(prefix)) and state.framework != "torch":
        raise BadInput(
            f"The all-reduce across nodes needs torch, and {prefix} holds {state.framework}.",
            fix=f"Check one node: provision check --via slurm -p {shlex.quote(str(prefix))}",
        )
    return [*jobs.own_program(), "run", f"--prefix={prefix}", "--", str(prefix / "bin" / "python")]


def _run(command: Command, values: Values, sender: Sender) -> None:
    wish, asked = values["picking"].wish(), sender.resources
    if wish and wish.ids:
        raise BadInput(
            "With --via the scheduler chooses the GPUs, so --gpu-ids has no use.",
            fix=f"Give their number instead: --gpus {wish.needed}",
        )
    if wish and sender.options.job_gpus is None:
        asked = replace(asked, gpus=wish.needed)
    arguments = as_arguments(command, values | {"where": Where(_ready_prefix(values))})
    job = jobs.command_job(arguments, asked, sender.templates)
    raise typer.Exit(sender.send(job, shown={OUT_FILE: sys.stdout, ERR_FILE: sys.stderr}).code)


def _ready_prefix(values: Values) -> Path:
    prefix = choices.existing_prefix(values["where"], values["folder"], or_active=True)
    require_ready(prefix)
    return prefix
