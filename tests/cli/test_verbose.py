import logging
import re

import typer

from provision.cli.app import app
from provision.core import processes
from tests.support.projects import STACK, create


def debug_lines(ran):
    return re.findall(r"^debug: \[ *\d+ ms\] (.*)$", ran.err, re.MULTILINE)


def test_every_command_has_the_flag():
    commands = typer.main.get_command(app).commands
    flags = {
        name: {flag for one in command.params for flag in one.opts} for name, command in commands.items()
    }
    assert {"create", "run", "recipes"} <= flags.keys()
    assert [name for name in flags if not {"-v", "--verbose"} <= flags[name]] == []


def test_it_may_come_before_the_command_and_changes_only_standard_error(user):
    quiet, verbose = user.provision("recipes"), user.provision("-v", "recipes")
    assert (quiet.out, quiet.err) == (verbose.out, "")
    assert debug_lines(verbose)


def test_each_child_is_logged_with_its_time_and_no_secret(user, world):
    world.logins["private"] = "robot:s3cret-word"
    world.private_wheel("in-house", "1.0", "private")
    index = f"{world.url.replace('//', '//robot:${WHEELS}@')}/private/simple"
    (user.folder / "provision.yml").write_text(f"indexes: ['{index}']\npip: [in-house]\n")
    ran = create(user, *STACK, "--verbose", "--json", WHEELS="s3cret-word")
    assert ran.json["changed"]
    lines = debug_lines(ran)
    started = [line for line in lines if line.startswith("running ")]
    ended = [line for line in lines if re.fullmatch(r"\S+ ended with code -?\d+ after \d+\.\d\d s", line)]
    assert len(started) == len(ended)
    for program in ("rattler_worker", "uv .*pip compile", "uv .*pip install"):
        assert any(re.search(program, line) for line in started), started
    assert "s3cret" not in ran.out + ran.err


def test_a_plan_that_was_passed_over_is_logged_with_the_reason_and_no_secret(user, world):
    world.refusals["/torch"] = 503
    mirror = f"{world.url.replace('//', '//robot:s3cret-word@')}/torch"
    ran = user.provision("lock", *STACK, "-v", PROVISION_TORCH_INDEX=mirror)
    first = next(line for line in debug_lines(ran) if line.startswith("passing over "))
    assert "torch 2.11.0" in first
    assert "503" in first
    assert "/torch/cu128/" in first
    assert "s3cret" not in ran.out + ran.err


def test_a_childs_arguments_are_logged_without_logins_tokens_or_scripts(caplog):
    caplog.set_level(logging.DEBUG, "provision")
    urls = ["https://me:s3cret@example.org/simple", "https://example.org/x.whl?token=s3cret"]
    processes.run(["true", *urls, "export KEY=s3cret\nexit"])
    assert (
        caplog.messages[0] == "running true https://example.org/simple https://example.org/x.whl '<script>'"
    )
