# What makes an old extension compile with today's torch, CUDA and g++. If a build against torch fails with an
# `error`, it is tried again with the `flags`, for both compilers, or with the `nvcc` flags. \1 is the pattern's group.

- error: C\+\+(\d\d) or later compatible compiler is required to use
  why: asks for an older C++ than torch needs
  flags: -std=c++\1

# g++ 13 and CUDA 12 stopped including these headers through others.
- error: >-
    (?:identifier "|has no member "|[‘'](?:std::)?)u?int(?:8|16|32|64|ptr)_t(?:" is undefined|"$|[’'] (?:does not name|was not|has not|in namespace|is not a member))
  why: uses integer types without their header
  flags: -include cstdint

- error: (?:identifier "|[‘'])(?:FLT|DBL)_(?:MAX|MIN|EPSILON)(?:" is undefined|[’'] was not declared)
  why: uses the limits of floats without their header
  flags: -include cfloat

- error: numeric_limits(?:"$|[’'] is not a member of)
  why: uses numeric_limits without its header
  flags: -include limits

- error: (?:runtime_error|invalid_argument|out_of_range)(?:"$|[’'] is not a member of)
  why: uses exceptions without their header
  flags: -include stdexcept

- error: namespace "thrust" has no member "(?:device|host|seq)"
  why: uses Thrust's policies without their header
  nvcc: -include thrust/execution_policy.h

- error: namespace "thrust" has no member "(?:stable_)?(sort|unique|remove|reduce|sequence|count|copy|gather|scatter)(?:_by_key|_if)?"
  why: uses Thrust's algorithms without their header
  nvcc: -include thrust/\1.h

# torch 1.5 removed it.
- error: (?:identifier "|[‘'])AT_CHECK(?:" is undefined|[’'] (?:was not declared|that depend on))
  why: uses AT_CHECK, which torch has renamed
  flags: -DAT_CHECK=TORCH_CHECK
