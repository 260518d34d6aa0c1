# Source packages that pip, uv, setuptools, ninja or cmake fail to build. compiling.yml has those about CUDA.

no-wheel:
  facts: &built |
    @BUILDING
    (?:cpython-|-cp|lib/python)(?P<python_major>3)\.?(?P<python_minor>\d{1,2})\b
  summary: "[[{package} has]][[{unnamed?}A package has]] no wheel for this Python[[ (3.{python_minor})]] at the version asked for, and its source does not build here."
  advice: >-
    Use a newer release of it, or of the package that pins it; or use an older Python, from the time of that
    release. create chooses the Python that a file's pins have wheels for:
  commands: provision create --from requirements.txt
  derive: built_package
  replaces: [python-version-clash, header-missing, compiler-too-new]
  rules:
    - match: |
        can't find Rust compiler
        Cargo, the Rust package manager, is not installed
        `cargo rustc .{0,400}?failed with code
        could not compile `tokenizers`
        is newer than PyO3's maximum supported version
      notes: The source needs Rust. Installing Rust helps less often than finding a wheel.
    - match: |
        longintrepr\.h@Q:? (?:No such file|file not found)
        (?:no member named|has no member(?: named)?) '(?:ob_digit|curexc_\w+|use_tracing|exc_type|tp_print)'
        too few arguments to function '?(?:int )?_PyLong_AsByteArray
        invalid use of incomplete type(?:def)? 'PyFrameObject'
    - match: |
        module 'pkgutil' has no attribute 'ImpImporter'
        has no attribute 'SafeConfigParser'
        No module named '(?:distutils[\w.]*|imp)'
        Cannot import 'setuptools\.build_meta'
        Cannot install on Python version
      near: '@INBUILD'

no-matching-release:
  summary:
    - "{requirement} needs Python {needs_python}, which this one is not."
    - "{requirement} has no release that fits this Python and system."
    - The package has no release that fits this Python and system.
  notes: The index offers {offered}.
  advice: >-
    Releases are built for the Pythons of their time, and for a recent enough glibc and pip. Use an older Python
    for an old pin and a newer one for a new pin, or ask for a version that is offered. If none is offered, check
    also the spelling, and any --no-index or --index-url. create chooses the Python:
  commands: provision create[[ --pip {requirement}]]
  facts: |
    from versions: (?:[^)]{0,3000}, )?(?P<offered>(?:[\w.+]+, ){2}[\w.+]+)\)
  unless: |
    NewConnectionError|ProxyError|SSLError|ReadTimeoutError|ConnectTimeoutError
  match: |
    (?:satisfies the requirement|No matching distribution found for) (?P<requirement>@NAME(?:\[[\w,-]+\])?(?:[<>=!~]=?[\w.*]+,?)*)(?![\w.*+])
    Package '(?P<requirement>@NAME)' requires a different Python: \S+ not in '(?P<needs_python>[^']{1,60})'
    (?P<requirement>\w+)-\d\S{0,200}\.whl is not a supported wheel on this platform
    (?P<requirement>@NAME(?:[<>=]=?[\w.]+)?) has no wheels with a matching (?:Python|platform)
    Distribution `(?P<requirement>@NAME==[\w.]+)[^`]{0,200}` can't be installed because it doesn't have a source distribution or wheel
    current Python version \([\d.]+\) does not satisfy Python(?P<needs_python>[<>=][\w.,<>=]+) and (?P<requirement>@NAME)

build-tool-too-new:
  facts: *built
  derive: built_package
  summary: "[[{package} was]][[{unnamed?}The package was]] written for an older {tool} than the one that builds it."
  advice: pip builds with the newest tools. Install the older one, and build without isolation; or use a newer release of the package.
  replaces: [package-clash, package-missing, build-tool-missing]
  rules:
    - match: |
        No module named 'pkg_resources'
      near: '@INBUILD'
      summary: "[[{package}]][[{unnamed?}The package]] imports pkg_resources to build, which setuptools 82 removed."
      commands: |
        pip-install setuptools<82 wheel
        build-plainly
    - match: |
        cannot import name 'packaging' from 'pkg_resources'
        canonicalize_version\(\) got an unexpected keyword argument 'strip_trailing_zero'
      near: '@INBUILD'
      summary: This setuptools is too new for the package or the torch that it builds with.
      commands: |
        pip-install setuptools<70 wheel
        build-plainly
    - match: |
        use_2to3 is invalid
        '(?:extras_require|install_requires)' must be a (?:dictionary|string or)
        Invalid dash-separated (?:key|options?) '\S+' in
      summary: "[[{package}]][[{unnamed?}The package]] has a setup.py that today's setuptools rejects."
      commands: |
        pip-install setuptools<58 wheel<0.39
        build-plainly
    - match: |
        AttributeError: (?:'build_ext' object has no attribute )?'?cython_sources
        Cython\.Compiler\.Errors\.CompileError
      summary: "[[{package}]][[{unnamed?}The package]] was probably written for Cython 0.29, and is built with Cython 3."
      commands: |
        pip-install cython<3 setuptools wheel
        build-plainly
    - match: |
        Compatibility with CMake < 3\.5 has been removed
      summary: "[[{package}]][[{unnamed?}The package]] asks for a CMake older than 3.5, which CMake 4 refuses."
      advice: Set this, and build again.
      commands: export CMAKE_POLICY_VERSION_MINIMUM=3.5
    - match: |
        Please use pip<24\.1 if you need to use this version
      summary: pip 24.1 and later reject the metadata of this old release.
      advice: Use an older pip, or a newer release of the package.
      commands: pip-install pip<24.1
      replaces: [no-matching-release, requirements-conflict]
    - match: |
        The 'sklearn' PyPI package is deprecated
      summary: The requirement sklearn is a placeholder that refuses to install.
      advice: Write scikit-learn in its place. If another package asks for it, set the variable.
      commands: |
        pip-install scikit-learn
        export SKLEARN_ALLOW_DEPRECATED_SKLEARN_PACKAGE_INSTALL=True

build-tool-missing:
  facts: *built
  derive: [built_package, provider]
  replaces: [package-missing]
  rules:
    - match: |
        No module named '(?P<module>packaging|numpy|Cython|psutil|wheel|setuptools(?:_scm|_rust)?|pybind11|skbuild|pip|ninja|cmake)'
        invalid command 'bdist_(?P<module>wheel)'
      near: '@INBUILD'
      summary: "[[{package}]][[{unnamed?}The package]] needs {module} in order to build, and does not declare it."
      advice: Install that first, then build without isolation.
      commands: |
        pip-install {module} setuptools wheel
        build-plainly
    - match: |
        (?P<program>Ninja) is required to load C\+\+ extensions
        (?P<program>CMake) (?:must be installed|is not installed|[\d.]+ or higher is required)
        No such file or directory: '(?P<program>@BUILDTOOL)'
        \b(?P<program>@BUILDTOOL)@Q(?: failed)?: (?:command not|not found|No such file)
        @NOFIND (?:the |command |executable |program )?@Q(?P<program>@BUILDTOOL)[`'" ]
        (?P<program>ffmpeg|pkg-config|swig) (?:was |is )?not (?:found|installed)
      summary: The program {program} is needed, but is missing or too old.
      advice: Install it into the environment, and activate that so that it is on PATH.
      commands: conda-install {conda_package}

compiler-missing:
  facts: *built
  derive: built_package
  summary: A C or C++ compiler is needed[[ to build {package}]], but none was found.
  advice: Install one into the environment, which needs no root, and activate it again. A cluster may offer `module load gcc`.
  commands: conda-install c-compiler cxx-compiler
  rules:
    - match: |
        (?:command|execute|directory:) '(?:\S{0,200}[/-])?(?:gcc|g\+\+|cc|c\+\+|clang)'(?: failed)?(?:: No such file|$|: None)
        \b(?:gcc|g\+\+|c\+\+|cc): (?:command )?not found
        (?:cannot execute|error trying to exec) 'cc1(?:plus)?'
        No CMAKE_C(?:XX)?_COMPILER could be found|CMAKE_C(?:XX)?_COMPILER not set
        Failed to find C compiler
        No working C\+\+ compiler found
        Command '\['which', '(?:c|g)\+\+'\]' returned non-zero
        Unknown compiler\(s\)
        linker `cc` not found
        no acceptable C compiler found
    - match: |
        Microsoft Visual C\+\+ [\d.]+ (?:or greater )?is required
        Command '\['where', 'cl'\]' returned non-zero
      advice: On Windows, install Microsoft's C++ Build Tools, or use a version that has a wheel for this Python.
      commands: ''

compiler-too-old:
  match: |
    build PyTorch with a too old version of GCC
    unrecognized command[ -]line option '-std=(?:c|gnu)\+\+(?:14|17|20)'
    fatal error: (?:filesystem|optional|string_view|variant|stdatomic\.h|charconv): No such file
    loop initial declarations are only allowed in C99
    requires GCC >= [\d.]+
  summary: The C++ compiler is too old for this source.
  advice: Install a newer one into the environment, which needs no root, and activate it again. GCC 11 suits CUDA from 11.5.
  commands: conda-install gcc=11 gxx=11
  replaces: [header-missing]

compiler-too-new:
  facts: *built
  derive: built_package
  summary: The source[[ of {package}]] is older than the compiler, which rejects what earlier ones accepted.
  advice: Use a newer release of the package, or set this and build again. An older compiler works too.
  rules:
    - match: |
        error: (?:'(?:std::)?(?:u?int(?:8|16|32|64|ptr)_t|size_t)' (?:does not name a type|has not been declared|was not declared|in namespace 'std' does not|is not a member of)|'(?:numeric_limits|runtime_error)' is not a member of 'std')
        error: (?:namespace "std" has no member|identifier) "u?int(?:8|16|32|64|ptr)_t"
        error: identifier "FLT_MAX" is undefined
      commands: |
        export CXXFLAGS="-include cstdint -include limits -include stdexcept $CXXFLAGS"
        export NVCC_APPEND_FLAGS="-include cstdint -include cfloat"
    - match: |
        error: [^\n]{0,300}?\[-W(?:implicit-function-declaration|incompatible-pointer-types|int-conversion|implicit-int)\]
        multiple definition of `\w+';[^\n]{0,300}?\.bss[^\n]{0,100}?first defined here
      commands: export CFLAGS="-std=gnu17 -fcommon -fpermissive $CFLAGS"

source-too-old-for-torch:
  facts: *built
  derive: built_package
  summary: The extension's source[[ ({package})]] was written for an older torch.
  replaces: [header-missing, compiler-too-old]
  rules:
    - match: |
        THC?/THC?\w*\.c?u?h@Q: No such file
        identifier "THC\w+" is undefined|'THC\w+' was not declared
      notes: torch 1.11 removed the THC headers.
      advice: >-
        A build that provision runs gets a stand-in for THC.h. If that is not enough, use a release or fork that replaced THC by
        ATen, or create an environment with the torch of its time.
      commands: provision create --torch 1.10 --with-nvcc
    - match: |
        'AT_CHECK' was not declared|identifier "AT_CHECK" is undefined
      advice: Replace AT_CHECK by TORCH_CHECK in the source, and build again.
    - match: |
        (?:cannot convert|no suitable conversion function from) ['"]const at::DeprecatedTypeProperties['"] to ['"]c10::ScalarType
      advice: Replace .type() by .scalar_type() in the AT_DISPATCH lines of the source, or use torch 2.5 or older.
    - match: |
        C\+\+1[47] or later compatible compiler is required to use|You need C\+\+1[47] to compile PyTorch
      unless: |
        -std=c\+\+17
      advice: Change -std=c++14 to -std=c++17 in its setup.py, or use a newer release of it. That needs GCC 9 or later. A build that provision runs needs no such edit.

header-missing:
  facts: *built
  derive: [built_package, provider]
  rules:
    - match: |
        (?P<header>Python\.h)@Q:? (?:No such file|file not found)
      summary: This Python has no development headers, so nothing can be compiled for it.
      advice: An administrator can install python3-dev. With no root, use a conda environment, whose Python has them.
      commands: provision create
    - match: |
        fatal error: '?(?P<header>(?!@CUDAHEADER|Python\.h)[\w/.+-]{1,100})'?(?:: No such file| file not found)
      summary: The compiler cannot find {header}[[ while building {package}]].
      advice:
        - "{conda_package?}Install the package that has it, which needs no root, and tell the compiler where it is."
        - If it belongs to the project, fetch the submodules. Otherwise install its library from conda-forge, and tell the compiler where it is.
      commands: |
        conda-install {conda_package}
        git submodule update --init --recursive{no_conda_package?}
        export CPATH="$CONDA_PREFIX/include${CPATH:+:$CPATH}"

linker-library-missing:
  derive: provider
  replaces: [cuda-lib-missing]
  rules:
    - match: |
        (?:cannot find|unable to find library) -l(?P<linked>cuda)\b(?!_)
      summary: The linker cannot find libcuda.so, the driver's library without a version in its name.
      advice: Let it link to the toolkit's stub. Put that folder on LIBRARY_PATH, never on LD_LIBRARY_PATH.
        conda-forge's nvcc has it in a package of its own, cuda-driver-dev.
      commands: export LIBRARY_PATH="${CUDA_HOME:-$CONDA_PREFIX}/lib64/stubs:$CONDA_PREFIX/lib/stubs${LIBRARY_PATH:+:$LIBRARY_PATH}"
    - match: |
        (?:cannot find|unable to find library) -l(?P<linked>cu(?:dart|blas|dnn|sparse|solver|rand|fft|file|dadevrt)\w*|nccl|nvrtc|nvToolsExt)\b
      summary: The linker cannot find lib{linked}.so, which is part of the CUDA toolkit.
      notes: It needs the name without a version, which NVIDIA's wheels lack. conda keeps it in lib/, where builds look in lib64/.
      advice: Put the toolkit's libraries on the linker's path and build again. If there is no toolkit, create an environment with one.
      commands: |
        export LIBRARY_PATH="${CUDA_HOME:-/usr/local/cuda}/lib64:$CONDA_PREFIX/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"
        provision create --with-nvcc
    - match: |
        (?:cannot find|unable to find library) -l(?P<linked>(?!cu|nccl|nv)[\w+.-]*[\w+])
      # DeepSpeed tries this at every start, and goes on without it.
      unless: |
        async_io
      summary: The linker cannot find lib{linked}.so.
      advice: Install the library from conda-forge, which needs no root, and put it on the linker's path.
      commands: |
        conda-install {conda_package}
        export LIBRARY_PATH="$CONDA_PREFIX/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"

operators-not-built:
  match: |
    No module named '(?P<package>\w+)(?:\.\w+)*\.(?:_ext|_C|_core_C|_moe_C|_cuda|\w+_(?:cuda|ext))'
    cannot import name '(?:_C|_ext|\w+_(?:cuda|ext))' from (?:partially initialized module )?'(?P<package>(?!torch')\w+)
    NameError: name '(?:_C|\w+_ops)' is not defined
    '_OpNamespace' '_(?:\w+_)?C\w*' object has no attribute
    No module named '(?:amp_C|apex_C|fused_\w+|(?!torch_)\w+_cuda|MultiScaleDeformableAttention|_ext)'
    No operator found for `memory_efficient_attention_\w+`.{0,1500}?(?P<package>xFormers) wasn't buil[dt] with CUDA
  unless: |
    undefined symbol|xFormers was built for|No module named '@PYG
  facts: |
    (?P<package>groundingdino|vllm|apex|detectron2|mmcv)\b
  derive: [package, pypi_name]
  summary:
    - "{package} was installed without its compiled operators."
    - A package was installed without its compiled operators.
  notes: That happens if it is built without nvcc or for another Python, or is imported from its source folder.
  advice: >-
    If you run from a checkout of it, change to another folder. Otherwise install its wheel for this torch and CUDA,
    or build it again with CUDA_HOME set (mmcv 1 needs mmcv-full; apex needs --cpp_ext and --cuda_ext). create
    finds the wheel, or builds it:
  commands: provision create[[ --pip {package}]]
  replaces: [package-clash, package-missing]

build-failed:
  is_fallback: true
  hints: |
    ^(?:\S{1,400}:\d+(?::\d+)?:|\S{1,400}\(\d+\):) (?:fatal )?error:? [^\n]{1,300}
    ^CMake Error[^\n]{0,200}\n[^\n]{1,300}
    ^(?:\w+\.)*\w+Error: (?!Error (?:compiling|building)|Command ')[^\n]{1,300}
    ^(?-i:error): (?!subprocess-exited|metadata-generation|command ')[^\n]{1,300}
    Failed (?:building wheel for|to build) [`']?@NAME
  near: |
    subprocess-exited-with-error|Failed (?:building wheel|to (?:download and )?build)|ninja: build stopped|Error (?:compiling objects|building extension)|metadata-generation-failed|error: command '\S+' failed with exit
  facts: *built
  derive: built_package
  summary: "[[{package}]][[{unnamed?}A package]] failed to build from source. This is the first error under the installer's own messages."
  advice: >-
    A wheel needs no build: try a release that has one for this Python and torch. create looks for one, and else
    builds with a fitting compiler:
  commands: provision create[[ --pip {package}]]
