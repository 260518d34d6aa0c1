"""Every status of the table, in the sentences that libraries wrap it in."""

import pytest
import yaml

from provision.core.documents import TextLoader
from provision.explain.rules import DATA
from tests.support.logs import explain_text


def read(path):
    return yaml.load(path.read_bytes(), TextLoader)


TABLE = read(DATA / "statuses.yml")
CODES = {
    group: code
    for path in (DATA / "kinds").glob("*.yml")
    for code, kind in read(path).items()
    for entry in (kind, *kind.get("rules", []))
    for group in entry.get("statuses", [])
}
NUMBERED = [(group, status) for group in TABLE for status in TABLE[group] if "cuda" in status]
WRAPPERS = [
    "cudaGetDeviceCount returned {number}",
    "cuInit(0) failed with error #{number}",
    "ExternalError: CUDA error({number})",
    "CUDA initialization failure with error: {number}",
    "numba.cuda.cudadrv.driver.CudaAPIError: [{number}] Call to cuInit",
    "CUDA error at ops.cu:7 code={number}({name})",
    "CUDARuntimeError: {name}",
]


def codes(log):
    return [finding.code for finding in explain_text(log, {})]


def test_every_group_belongs_to_a_rule():
    assert set(CODES) == set(TABLE)


@pytest.mark.parametrize(("group", "status"), NUMBERED, ids=[status["cuda"] for _, status in NUMBERED])
def test_a_status_gets_its_kind_in_any_wrapper(group, status):
    logs = [
        wrapper.format(number=number, name=name)
        for wrapper in WRAPPERS
        for number, name in zip(status["cuda"].split() * 2, status["names"].split(), strict=False)
    ]
    assert [log for log in logs if codes(log) != [CODES[group]]] == []


@pytest.mark.parametrize("number", [1, 3, 20, 350, 700, 719, 8020])
def test_other_numbers_are_not_guessed_at(number):
    assert not any(codes(wrapper.format(number=number, name="other")) for wrapper in WRAPPERS)
