import pytest

from provision.catalog.compiler_flags import flags_for


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ('a.h(24): error: namespace "std" has no member "uintptr_t"', "-include cstdint"),
        ('a.h(40): error: identifier "uint32_t" is undefined', "-include cstdint"),
        ("a.h:3:1: error: 'uint8_t' does not name a type", "-include cstdint"),
        (
            "a.h:3:1: error: \u2018uint64_t\u2019 in namespace \u2018std\u2019 does not name a type",
            "-include cstdint",
        ),
        ('a.cu(90): error: identifier "FLT_MAX" is undefined', "-include cfloat"),
        ('a.cu(9): error: namespace "thrust" has no member "device"', "-include thrust/execution_policy.h"),
        ('a.cu(9): error: namespace "thrust" has no member "stable_sort_by_key"', "-include thrust/sort.h"),
        ("a.cpp:9:3: error: 'AT_CHECK' was not declared in this scope", "-DAT_CHECK=TORCH_CHECK"),
        ('a.cu(9): error: identifier "my_uint32_t" is undefined', ""),
        ("a.cpp:4:9: error: 'numeric_limits' is not a member of 'std'", "-include limits"),
        ('a.cu(4): error: namespace "std" has no member "runtime_error"', "-include stdexcept"),
        ("note: expected 'uint32_t' but got 'float'", ""),
    ],
)
def test_a_compile_error_gets_its_flag_once(line, flags):
    assert " ".join(one.flags or one.nvcc for one in flags_for(f"{line}\n{line}")) == flags
