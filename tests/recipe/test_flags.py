"""What flags write into provision.yml."""

import pytest

from provision.recipe.reader import read_recipe

SAVED = ("render", "--cuda", "cpu")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "short", "long"),
    [("torch", "2.10", "2.10.0"), ("python", "3.11", "3.11.0"), ("cuda", "13", "13.0")],
)
def test_a_version_that_only_gains_or_loses_a_zero_is_saved(user, key, short, long):
    others = () if key == "cuda" else ("--cuda", "cpu")
    for version in (short, long, short):
        user.provision("render", f"--{key}", version, *others)
        assert read_recipe(user.folder / "provision.yml").as_document()[key] == version


def test_without_removes_a_framework_and_its_version(user):
    user.provision(*SAVED, "--with-tensorflow", "--tensorflow", "2.15")
    assert user.provision(*SAVED, "--torch", "2.10", expect=2).error_code == "conflicting-options"
    user.provision(*SAVED, "--torch", "2.10", "--without", "tensorflow")
    recipe = read_recipe(user.folder / "provision.yml")
    assert (recipe.framework, str(recipe.framework_version), recipe.features) == ("torch", "2.10", set())


@pytest.mark.parametrize(
    "spec", ["x @ https://example.org/x.whl?sig=SECRET", "git+ssh://me:SECRET@example.org/lab/x.git"]
)
def test_an_address_with_a_secret_is_refused(user, spec):
    ran = user.provision(*SAVED, "--pip", spec, expect=2)
    assert ran.error_code == "secret-in-address"
    assert "SECRET" not in ran.out + ran.err
    assert not (user.folder / "provision.yml").exists()


def test_a_user_name_and_a_variable_are_not_secrets(user):
    specs = (
        "git+ssh://git@example.org/lab/a.git",
        "b @ https://example.org/b.whl?sig=${SIGNATURE}",
        "c @ https://me:${TOKEN}@example.org/c.whl",
    )
    user.provision(*SAVED, *(word for spec in specs for word in ("--pip", spec)))
    assert read_recipe(user.folder / "provision.yml").pip == specs
