import sys

from packaging.requirements import Requirement

from provision.solve.lessons import Lessons

# The last NumPy that has no wheel for each Python.
LAST_WITHOUT_WHEEL = {10: "1.21.1", 11: "1.23.1", 12: "1.25.2"}


def test_reading_a_source_package_never_compiles_numpy():
    (limit,) = (one for one in map(Requirement, Lessons().build_limits) if one.name == "numpy")
    assert LAST_WITHOUT_WHEEL.get(sys.version_info.minor, "2.0.2") not in limit.specifier
    assert "2.3.5" in limit.specifier
