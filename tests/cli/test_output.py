import sys

import pytest

import provision.cli.app  # noqa: F401 (it registers the commands that advice names)
from provision.cli.check import show_summary
from provision.cli.output import fold
from provision.core.check_report import CheckReport
from provision.smoke.standalone.results import Result


@pytest.mark.parametrize(
    ("prose", "command"),
    [
        ("On a GPU node, run: {}", "provision check --require-gpu"),
        ("Use a GPU node: {} (or condor). A container needs more.", "provision probe --via slurm"),
        ("To apply it: {}", 'eval "$(provision activate)"'),
        ("Run the runfile with {} and go on.", "`--silent --toolkit`"),
    ],
)
def test_a_command_in_prose_stays_on_one_line(prose, command):
    text = prose.format(command)
    for width in range(len(command) + 1, 60):
        lines = fold(text, width)
        assert any(command in line for line in lines)
        assert max(map(len, lines)) <= width
        assert " ".join(lines) == text


def test_no_summary_in_the_help_is_cut_short(user):
    assert "...\n" not in user.provision("--help", COLUMNS="80").out.partition("Commands:")[2]


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-"])
def test_a_closed_stream_is_no_error(user, closing):
    ran = user.run("sh", "-c", f'"$0" -m provision plan --gpu A100 {closing}', sys.executable)
    assert ran.code == 0, ran.err


@pytest.mark.parametrize(("cuda", "needs_a_gpu"), [("cpu", False), ("12.8", True)])
def test_only_a_build_for_cuda_is_sent_to_a_gpu_node(tmp_path, capsys, cuda, needs_a_gpu):
    rows = [Result("pass", "", cuda, name="cuda"), Result("skip", "needs a GPU", name="matmul")]
    show_summary(CheckReport.of(rows), tmp_path)
    said = capsys.readouterr().out
    assert ("--require-gpu" in said, "Not tried" in said) == (needs_a_gpu, needs_a_gpu)
