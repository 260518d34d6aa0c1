"""Project files that were damaged, or that a flag extends."""

import pytest

from tests.support.projects import STACK, create, prefix_of


@pytest.mark.slow
@pytest.mark.parametrize("ending", [None, "  versi", "  manager: conda\n"], ids=["empty", "word", "line"])
def test_an_empty_or_cut_off_lock_is_named_with_a_fix_that_works(user, world, ending):
    user.provision("lock", *STACK)
    lock = user.folder / "conda-lock.yml"
    whole = lock.read_text()
    lock.write_text(whole[: whole.rindex(ending) + len(ending)] if ending else "")
    for flags in ((), ("--locked",)):
        assert "Restore the file from version control, or delete it" in create(user, *flags, expect=2).err
    assert not prefix_of(user).exists()
    lock.unlink()
    user.provision("lock")
    assert lock.read_text() == whole


@pytest.mark.slow
def test_a_new_key_does_not_come_between_a_comment_and_its_key(user):
    user.provision("render", *STACK, "--gpu", "A100")
    before = (user.folder / "provision.yml").read_text()
    assert "must run on.\ntarget:" in before
    user.provision("render", "--pip", "einops")
    assert (user.folder / "provision.yml").read_text() == f"{before}pip:\n  - einops\n"


@pytest.mark.slow
def test_a_new_key_does_not_land_under_a_closing_comment(user):
    user.provision("render", *STACK)
    user.provision("render", "--pip", "einops")
    lines = (user.folder / "provision.yml").read_text().splitlines()
    assert not lines[lines.index("pip:") - 1].startswith("#"), lines
