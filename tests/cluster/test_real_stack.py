"""The CUDA 11.7 stack, made and checked through the test cluster, whose nodes have no GPU."""

import os
import re
import shutil

import pytest

from tests.support.cli import User

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def made(cluster, tmp_path_factory):
    user = User(tmp_path_factory.mktemp("via-slurm"), cluster.variables | {"GLOO_SOCKET_IFNAME": "lo"})
    if cache := os.environ.get("PROVISION_CACHE_DIR"):
        user.variables["PROVISION_CACHE_DIR"] = cache
    try:
        yield user, user.provision("create", "--via", "slurm", "--cuda", "11.7", "--with-pyg")
    finally:
        shutil.rmtree(user.root)


def test_create_is_ready_only_after_the_nodes_check(made):
    _, ran = made
    assert re.search(r"node\d has no GPU.*Installing.*Slurm job \d+ runs on node", ran.err, re.DOTALL)
    assert re.search(r"^Ready: .*^Passed: .*pyg.*^cpu-only: ", ran.out, re.MULTILINE | re.DOTALL)


def test_the_all_reduce_crosses_two_nodes(made):
    report = made[0].provision("check", "--via", "slurm", "--nodes", "2", "--json").json
    across = report["checks"][-1]
    assert (report["verdict"], report["nodes"]) == ("cpu-only", ["node1", "node2"])
    assert (across["name"], across["status"]) == ("all-reduce-nodes", "pass")
    assert float(re.search(r"gloo with 2 processes .* bandwidth (\S+) GB/s", across["detail"])[1]) > 0


def test_one_bad_node_is_named_and_the_other_does_not_wait_for_it(made, cluster, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('a bad mount')")
    cluster.equip(node2={"PYTHONPATH": tmp_path})
    try:
        report = made[0].provision("check", "--via", "slurm", "--nodes", "2", "--json", expect=1).json
    finally:
        cluster.equip()
    assert {check["name"]: check["detail"] for check in report["checks"] if check["status"] == "fail"} == (
        dict.fromkeys(("import", "all-reduce-nodes"), "node2: ImportError: a bad mount")
    )
