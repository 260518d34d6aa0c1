import gzip
import io
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provision.explain import explain_log, windows
from tests.support.logs import explain_text

LOG = "│ RuntimeError: CUDA out of │\n│ memory. Tried to allocate 2.00 GiB │\n"


class Trickle:
    """A pipe gives what it has, however much is asked for."""

    def __init__(self, data, most):
        self.stream, self.most = io.BytesIO(data), most

    def read(self, size):
        return self.stream.read(min(size, self.most))


@pytest.mark.parametrize(
    "data",
    [
        *(LOG.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        b"caf\xe9 \xff\n" + b"\0" * 3000 + LOG.encode(),
        LOG.encode("utf-16")[:-1],
        gzip.compress(b"step 1\n") + gzip.compress(LOG.encode()),
        gzip.compress(LOG.encode())[:-6],
    ],
    ids=range(9),
)
def test_encodings_and_damage_change_nothing(data):
    assert list(explain_log(Trickle(data, 7), {}).findings) == explain_text(LOG, {}) != []


@pytest.mark.parametrize("filler", ["step 1\n", "\r 5%|#| 5/99", "x"])
@pytest.mark.parametrize("short_of_the_edge", [5, 40, 130])
def test_an_error_across_the_edge_of_a_window_is_whole(filler, short_of_the_edge):
    frame = '\n  File "/envs/a/lib/python3.11/site-packages/b/__init__.py", line 1, in <module>\n'
    before = (filler * windows.BLOCK)[: windows.BLOCK - short_of_the_edge]
    (finding,) = explain_text(before + frame + LOG + (filler * 20_000)[:20_000], {})
    assert (finding.facts["tried"], finding.facts["prefix"]) == ("2.00 GiB", "/envs/a")


def test_an_error_amid_a_long_monotonous_log_keeps_its_context():
    steps = "".join(f"step {step} exitcode: 0\n" for step in range(15_000))
    (finding,) = explain_text(
        f"CUDA_VISIBLE_DEVICES=3\n{steps}{LOG} (GPU 0; 8 GiB total capacity)\n{steps}", {}
    )
    assert (finding.facts["total"], finding.facts["physical"]) == ("8 GiB", "3")


def test_a_loosely_worded_error_amid_a_long_log_is_found():
    steps = "".join(f"step {step}\n" for step in range(30_000))
    (finding,) = explain_text(f"{steps}RuntimeError: Not enough GPU memory\n{steps}", {})
    assert finding.code == "cuda-oom"


def test_the_bodies_of_the_windows_are_the_log():
    data = b"".join(b"step %d\n" % step for step in range(90_000))
    assert b"".join(window.body for window in windows.windows(Trickle(data, 50_000))) == data


def test_an_endless_line_takes_bounded_memory():
    packed = io.BytesIO(gzip.compress(b"#" * 30 * 2**20, 1))
    tracemalloc.start()
    size = sum(len(window.body) for window in windows.windows(packed))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 30 * 2**20
    assert peak < 4 * 2**20


PIECES = [
    *(b"\x1f\x8b\x08", b"\xff\xfe", b"\x1b[", b"\\ud800", b"\\n", b'{"', b'"source": [', b'"', b"\n", b" "),
    *(b"CUDA out of memory. GPU 0; ", b"0 B total capacity", b"9" * 30, b"/lib/python3.1/site-packages/"),
    *(b"driver on your system is too old (found version ", b"00000)", b"CUDA_VISIBLE_DEVICES=", b"1,1"),
    *(b"Unknown CUDA arch (", b"99.9)", b"libstdc++.so: version `CXXABI_1' not found", b"{lib}[["),
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=14).map(b"".join))
def test_any_bytes_give_findings_without_control_codes(data):
    for finding in explain_log(io.BytesIO(data), {}).findings:
        assert finding.summary
        assert not any(ord(character) < 32 for character in finding.summary + "".join(finding.evidence))
