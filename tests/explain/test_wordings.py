"""Every rule on a log of its kind, and every such log in every shape that logs come in."""

import io
import json
import re
import shlex
import textwrap
from dataclasses import dataclass
from itertools import chain, cycle
from pathlib import Path

import pytest

from provision.explain.rules import load_rules
from provision.explain.scanner import Scan
from provision.explain.windows import Window, windows
from tests.support.logs import explain_text


@dataclass(frozen=True)
class Case:
    code: str
    facts: dict
    log: str

    @property
    def codes(self):
        return [] if self.code == "none" else self.code.split(",")


def sections(name):
    _, *parts = re.split(r"^@@ (.*)\n", (Path(__file__).parent / name).read_text("utf-8"), flags=re.M)
    return zip(parts[::2], parts[1::2], strict=True)


def read_cases():
    for header, log in sections("wordings.txt"):
        code, *facts = shlex.split(header)
        yield Case(code, dict(fact.split("=", 1) for fact in facts), log)


CASES = list(read_cases())
LIBRARIES = {
    code: [f"{line.replace(' ⏎ ', chr(10))}\n" for line in lines.splitlines()]
    for code, lines in sections("libraries.txt")
}


def problems(log):
    return [finding for finding in explain_text(log, {}) if finding.severity != "info"]


def each_line(shape):
    return lambda log: "".join(f"{shape(line)}\n" for line in log.splitlines())


def folded(line, width=70):
    return textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)


def notebook(log):
    output = {"output_type": "error", "traceback": [f"\x1b[0;31m{line}\x1b[0m" for line in log.splitlines()]}
    return {"cells": [{"source": ["# No CUDA GPUs are available\n"], "outputs": [output]}]}


SHAPES = {
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "colour": lambda log: re.sub(r"\d+|Error", "\x1b[1;36m\\g<0>\x1b[0m", log),
    "folded": each_line(lambda line: "\n".join(folded(line))),
    "cut at column 80": each_line(lambda line: "\n".join(re.findall(".{1,80}", line))),
    "boxed": each_line(lambda line: "\n".join(f"│ {part:70} │" for part in folded(line))),
    "eight ranks": lambda log: "".join(each_line(f"[rank{n}]: {{}}".format)(log) for n in range(8)),
    "ranks in step": each_line(
        lambda line: "\n".join(f"{rank}: [rank{rank}]: {part}" for part in folded(line) for rank in range(3))
    ),
    "timestamps": each_line(lambda line: "\n".join(f"2025-03-04T05:06:07.891Z {p}" for p in folded(line))),
    "ray": each_line("\x1b[36m(Worker pid=77, ip=127.0.0.1)\x1b[0m {}".format),
    "after a progress bar": lambda log: "\r 42%|████  | 42/100" * 50 + "\r" + log,
    "json lines": each_line(lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr"})),
    "notebook": lambda log: json.dumps(notebook(log), indent=1),
    "notebook on one line": lambda log: json.dumps(notebook(log)),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.code)
def test_a_log_gets_its_kind_and_its_values(case):
    found = problems(case.log)
    assert [finding.code for finding in found] == case.codes
    for finding in found[:1]:
        assert case.facts.items() <= finding.facts.items()
        assert not re.search(r"\{\w+\??\}|\[\[", finding.summary + finding.fix)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_shape_of_a_log_changes_nothing(shape):
    logs = [(SHAPES[shape](case.log), case.codes) for case in CASES]
    assert [log for log, codes in logs if [finding.code for finding in problems(log)] != codes] == []


@pytest.mark.parametrize("code", LIBRARIES)
def test_other_libraries_wordings_get_their_kind_first(code):
    def first_code(log):
        found = problems(log)
        assert not any(re.search(r"\{\w+\??\}|\[\[", finding.summary + finding.fix) for finding in found)
        return found[0].code if found else "none"

    # The shapes take turns: every one for every log would treble the time.
    shapes = cycle(SHAPES.values())
    logs = [shaped for log in LIBRARIES[code] for shaped in (log, next(shapes)(log))]
    assert [log for log in logs if first_code(log) != code] == []


def rules_hit(*parts):
    scan = Scan(load_rules(), {})
    for window in parts:
        scan.read(window)
    return set(scan.hits)


def test_every_rule_has_a_log_here():
    logs = chain((case.log for case in CASES), *LIBRARIES.values())
    hit = set().union(*(rules_hit(*windows(io.BytesIO(log.encode()))) for log in logs))
    assert [(rule.code, rule.match[0].source) for rule in load_rules().rules if rule not in hit] == []


def test_skipping_uneventful_windows_loses_nothing():
    for case in CASES:
        body = case.log.encode()
        assert rules_hit(Window(b"", body, b"step 2\n")) == rules_hit(Window(b"", body, b"")), case.log


def test_no_section_of_logs_hides_an_earlier_one():
    assert [code for code, _ in sections("libraries.txt")] == list(LIBRARIES)
