# Building an extension.

nvcc-torch-mismatch:
  match: |
    detected CUDA version \((?P<nvcc>@VERSION)\) mismatches the version that was used to compile PyTorch \((?P<torch_cuda>@VERSION)\)
    detected CUDA version \((?P<nvcc>@VERSION)\) mismatches
    mismatches the version that was used to compile.{0,120}?'(?P<nvcc>@VERSION)', '(?P<torch_cuda>@VERSION)'
    does not match the version used to compile Pytorch binaries\. Pytorch binaries were compiled with Cuda (?P<torch_cuda>@VERSION)
    Installed CUDA version (?P<nvcc>@VERSION) does not match the version torch was compiled with (?P<torch_cuda>@VERSION)(?![\d.]| but since)
    mismatches the version that was used to compile
    make sure nvcc has a supported version
    Cuda extensions are being compiled with a version of Cuda that does not match
    CUDA compiler and CUDA toolkit headers are incompatible
    FindCUDA says CUDA version is (?P<nvcc>@VERSION).{0,120}?but the CUDA headers say
    Found two conflicting CUDA (?:versions|installs)
  hints: |
    (?:\bnvcc|CUDA (?:toolkit|compiler)|(?:system|installed|detected|local) CUDA)\b(?![./-]\w) AND @DIFFERS AND \b(?:py)?torch\b(?![/\\_]) AND version
  unless: |
    DS_SKIP_CUDA_CHECK=1`: Allowing|but since the APIs are compatible|minor version mismatch with the version(?!.*mismatches)
  facts: |
    Cuda compilation tools, release (?P<nvcc>@VERSION)
  derive: stack_for_toolkit
  summary:
    - The build used nvcc from CUDA {nvcc}, but torch was built with CUDA {torch_cuda}.
    - The build used nvcc from a different CUDA version than torch's[[ ({torch_cuda})]].
  advice: >-
    Set CUDA_HOME to a toolkit with the same CUDA version as torch; repair does this if the machine has one.
    Do not disable the version check.[[{stack_cuda?} If there is no such toolkit, create an environment with
    its own nvcc.]]
  commands: |
    provision repair[[ --prefix {prefix}]]
    provision create --cuda {stack_cuda} --with-nvcc
  explains: [build-arch-unsupported, host-gcc-too-new, cuda-headers-missing]

cuda-home-malformed:
  match: |
    No such file or directory: '(?P<cuda_home>[^\n':]{0,300}:(?!\\)[^\n']{0,600}?)/+bin/nvcc'
    (?:sh: (?:line )?\d+: |execute '|command ')(?P<cuda_home>[^\s':]{0,300}:(?!\\)[^\s']{0,600}?)/+bin/nvcc
    (?:^|\[\d+/\d+\] )(?P<cuda_home>(?:/[^\s':]{1,300})?:/[^\s']{1,600}?)/+bin/nvcc -
    (?:No such file or directory:? |CUDA_HOME=)@Q(?P<cuda_home>(?:/[^\s':]{1,300})?:/[^\s']{0,600}?|/[^\s':]{1,300}:)/+(?:bin/+nvcc|nvcc)\b
    (?P<cuda_home>(?<![^\s'"])(?:/[^\s':]{1,300})?:/[^\s']{0,600}?)/+bin/nvcc@Q: (?:No such file|not found)
    CUDA_HOME='(?P<cuda_home>(?:/[^\s':]{1,300})?:/[^\s']{1,600})'
  derive: one_cuda_home
  summary: CUDA_HOME is '{cuda_home}'; it must be one folder, not a list with colons.
  advice: A script, probably ~/.bashrc, appends to it as if it were PATH. Correct it there too.
  commands: |
    export CUDA_HOME={toolkit}
    doctor
  replaces: [nvcc-missing]

nvcc-missing:
  summary: The build needs nvcc, the CUDA compiler, but cannot find it.
  notes: torch's wheels and conda's cudatoolkit do not include nvcc.
  advice: >-
    Set CUDA_HOME to a full toolkit with the same CUDA version as torch (doctor lists the toolkits that it
    finds; a cluster may offer `module load cuda`), or create an environment with its own nvcc.
  commands: |
    doctor
    provision create --with-nvcc
  explains: [cuda-headers-missing]
  rules:
    - match: |
        CUDA_(?:HOME|PATH|ROOT)@Q (?:environment variable |env var )?(?:is not set|does not exist|is None|(?:was |is )?not (?:found|defined))
        No such file or directory(?: \(os error 2\))?: b?@Q(?P<nvcc_path>[^\s']{0,400}?)nvcc(?![\w/-])
        \bnvcc(?:\.exe)?@Q(?: failed)?: (?:(?:command )?not found|No such file or directory)
        Command 'nvcc' not found
        command not found: nvcc
        which: no nvcc in
        'nvcc' is not recognized as
        \bnvcc@Q (?:binary |executable |compiler |command )?(?:was |is |could |can )?(?:not|n't) (?:be )?(?:found|located)
        @NOFIND (?:the )?(?:CUDA compiler |program |executable )?@Qnvcc\b(?![\w./-]\w)
        No (?:CMAKE_CUDA_COMPILER could be|CUDA toolset) found
        The CMAKE_CUDA_COMPILER: \S{1,200} is not a full path
        CMAKE_CUDA_COMPILER(?: not set|-NOTFOUND)
        CUDA_TOOLKIT_ROOT_DIR not found or specified|Specify CUDA_TOOLKIT_ROOT_DIR
        Could NOT find CUDA \(missing:[\w\s]{0,80}CUDA_(?:NVCC_EXECUTABLE|TOOLKIT_ROOT_DIR)
        @NOFIND (?:the )?(?:@Q)CUDA_HOME
        (?:cuda_dir|CUDA_HOME)(?: \+ |, )["']/?bin.{0,400}?NoneType
        Your installed Caffe2 version uses CUDA but I cannot find the CUDA libraries
        Your CUDA environment is invalid
        No CUDA toolkit found\.
      hints: |
        (?:\bnvcc\b|CUDA (?:compiler|toolkit|installation|root|path|home)|CUDA_(?:HOME|PATH|ROOT)|CUDAToolkit)@Q(?:[^.:\n]|\.\S|\n){0,40}?(?:@ABSENT)
        @NOFIND (?:an? |the |any |your )?(?:\w+ )?@Q(?:nvcc\b|CUDA[ _]?(?:compiler|toolkit|installation|root|path|home))
        \bNo (?:valid |suitable |working )?(?:nvcc|CUDA (?:compiler|toolkit|installation))\b
        (?:requires|needs) (?:the )?(?:nvcc|CUDA_HOME)\b(?! ?(?:[\d>]|version))
        Error: CUDA (?:is |was |could |can )?not (?:be )?(?:found|installed|located)
        Please (?:set|specify|define) (?:the )?(?:environment variable )?@Q\$?CUDA_(?:HOME|PATH)
        Permission denied: 'nvcc'
    - match: |
        No PTX compilation provider is available
      hints: |
        @NOFIND (?:a suitable version of |the )?@Qptxas\b
        \bptxas@Q:? (?:was |is |could )?(?:@ABSENT)
        Failed to launch ptxas
      unless: |
        Relying on driver to perform ptx compilation
      summary: The program needs ptxas, which comes with nvcc, to compile kernels, but cannot find it.

cuda-headers-missing:
  match: |
    fatal error(?::|：) '?(?P<header>@CUDAHEADER)'?(?:: No such file| file not found|: [^\x00-\x7f]|：|: (?:Datei|Aucun|No existe|Arquivo|File o))
    (?:cannot|could not) open (?:source|include) file:? @Q(?P<header>@CUDAHEADER)
    (?<![\w/])(?P<header>@CUDAHEADER): No such file
    ：(?P<header>cu(?:da_runtime|blas|dnn|sparse)\w*\.h)：
    Unable to find (?P<header>@CUDAHEADER) in either
    Could NOT find (?P<component>CUDA|CUDNN|NCCL)(?:Toolkit)? \(missing: \w+_INCLUDE_\w+\)
  hints: |
    @NOFIND~(?P<header>\b@CUDAHEADER)
    (?<![\w/])(?P<header>@CUDAHEADER)@Q (?:header )?(?:file )?(?:was |is |could )?(?:@ABSENT)
    (?:@NOFIND|missing)~(?P<component>CUDA|cuDNN|NCCL) (?:toolkit |runtime )?headers?
  summary:
    - The compiler cannot find {header}, a header of the CUDA toolkit.
    - The build cannot find the headers[[ of {component}]].
  advice: >-
    conda keeps the headers in -dev packages, under targets/. Install the ones for torch's CUDA version and
    add their folder to CPATH, or create an environment that has them.
  commands: |
    export CPATH="$CONDA_PREFIX/targets/$(uname -m)-linux/include${CPATH:+:$CPATH}"
    provision create --with-nvcc

host-gcc-too-new:
  match: |
    unsupported GNU version! gcc versions later than (?P<max_gcc>\d{1,2})
    unsupported GNU version
    unsupported clang version
    (?:gcc|g\+\+|clang) (?:versions? )?(?:later|greater|newer|higher) than (?P<max_gcc>\d{1,2})[\d.]* (?:is|are) not supported
    unsupported Microsoft Visual Studio version
    std_function\.h[:(][\d:)]+ error: parameter packs not expanded
    identifier "(?:_Float(?:16|32|64|128)x?|__builtin_(?:ia32_\w+|dynamic_object_size))" is undefined
    include/(?:[\w-]+/)?(?:c\+\+/|bits/|\w*intrin\.h)\S{0,80}\(\d+\): error(?: #[\w-]+)?: (?:identifier "(?:char8_t|__\w+)" is undefined|user-defined literal operator not found|attribute "__malloc__"|type name is not allowed|invalid combination of type specifiers)
    error: attribute "__malloc__" does not take arguments
    version of \S+ \((?P<gcc>@VERSION)\) is greater than the maximum required version by CUDA (?P<nvcc>@VERSION)
  hints: |
    (?:\bgcc|g\+\+|host compiler)~(?:too (?:new|recent|high)|not supported|unsupported|@DIFFERS)~(?:nvcc|CUDA)
    (?:nvcc|CUDA)~(?:(?:not|n't) support|unsupported|@DIFFERS|requires)~(?:\bgcc|g\+\+|host compiler) ?(?:version )?(?:<|\d{2}(?![\d.]* or (?:later|newer|higher)))
  facts: |
    Please make sure to use an adequate version of \S+ \(>= ?[\d.]+, <=(?P<max_gcc>\d{1,2})
    Please make sure to use an adequate version of \S+ \(>= ?[\d.]+, < ?(?P<below_gcc>\d{1,2})
  summary: The C++ compiler[[ ({gcc})]] is too new for this nvcc[[, which accepts GCC up to {max_gcc}]][[, which needs a GCC below {below_gcc}]].
  advice: >-
    Install an older compiler into the environment, which sets CC and CXX on activation, or create an
    environment whose nvcc and compiler match. -allow-unsupported-compiler only leads to other errors.
  commands: |
    conda-install gxx_linux-64={max_gcc}
    conda-install gxx_linux-64<{below_gcc}
    provision create --with-nvcc

build-arch-unsupported:
  match: |
    Unsupported (?:CUDA )?gpu architecture:? @Q(?P<arch>(?:compute|sm)_\w{0,6})
    nvcc fatal : (?:Unsupported gpu architecture|Unknown arch name)
    Unknown CUDA arch \((?P<arch>[\w.+]{0,12})\) or GPU not supported
    Unknown CUDA arch \(.{1,200}?\) or GPU not supported
    Value '(?P<arch>[\w-]{1,16})' is not defined for option '(?:gpu-name|gpu-architecture|gpu-code|arch)'
    (?:Feature|Instruction) '[^'\n]{1,80}'(?: with [^\n]{1,40}?)? (?:requires \.target sm_\d+|not supported on \.target '(?P<arch>sm_\w+)')
    SM version specified by \.target is higher than default SM version
    PTX \.version [\d.]+ does not support \.target (?P<arch>sm_\w+)
    Unknown CUDA Architecture Name (?P<arch>[\w.+]{1,12})
    invalid value for --gpu-architecture
    '(?P<arch>sm_\w{2,4})' is not a recognized processor for this target.{0,1500}?(?:ptxas|LLVM ERROR)
    ptxas (?:too old|does not support CC (?P<arch>@VERSION)).{0,1500}?(?:failed|error)
    Error: [^\n]{0,200}ptxas too old
  hints: |
    (?:unsupported|unknown|invalid|unrecogni[sz]ed) (?:__CUDA_ARCH__|(?:CUDA|GPU|target) arch(?:itecture)?)\b(?! policy|.{0,80}?installed)(?:\W{1,3}(?P<arch>(?:compute|sm)_\w{2,4}))?
    (?P<arch>(?:compute|sm)_\d\w{1,3}) AND @UNSUPPORTED AND nvcc|ptxas|nvrtc|nvvm|CUDA toolkit
    -arch=(?P<arch>(?:compute|sm)_\w{2,4})@Q is an unsupported option
    GPU arch (?P<arch>sm_\w+) is supported by CUDA versions between
    Nvvm\w*Error~compute capability (?P<arch>@VERSION) is not supported
    CUDA [\d.]+ or (?:higher|later|newer) is required for (?:GPUs with )?compute capability (?P<arch>@VERSION)
  derive: [toolkit_for_arch, stack_for_gpu]
  summary: The build asks for a GPU architecture[[, {arch},]] that this nvcc or torch does not support.
  notes: "{arch} can be compiled by CUDA {arch_cuda}."
  advice: >-
    If your GPU has a different architecture, list only that one in TORCH_CUDA_ARCH_LIST (the first command
    shows it). Otherwise use a toolkit that supports it.
  commands: |
    nvidia-smi --query-gpu=name,compute_cap --format=csv
    provision create[[ --gpu {stack_gpu}]] --with-nvcc

build-no-gpu-visible:
  summary: The build found no GPU, so it does not know which architecture to compile for.
  derive: [stack_for_gpu, gpu_named]
  advice:
    - Set the compute capability of the {gpu_name}, and build again.{stack_gpu?}
    - Set the compute capability of the GPUs that will run the code (8.0 is an A100, 8.6 an RTX 3090, 9.0 an H100), and build again.
  commands: |
    export TORCH_CUDA_ARCH_LIST={stack_gpu}
    export TORCH_CUDA_ARCH_LIST='8.0;8.6'{no_gpu_named?}
  rules:
    - match: |
        _get_cuda_arch_flags.{0,500}?IndexError: list index out of range
        arch_list\[-1\] \+= '\+PTX'.{0,100}?IndexError
        Failed to detect a default CUDA architecture
        CUDA_ARCHITECTURES is set to "native", but no (?:NVIDIA )?GPU was detected
        Unsupported gpu architecture 'compute_(?:'|No CUDA|native)
      hints: |
        (?:@CANNOT|\bno\b)~(?:GPU|CUDA).{0,120}?(?:set|specify)~(?:CUDA_ARCH_LIST|CUDA_ARCHITECTURES|CUDA_COMPUTE_CAP)
        (?:@CANNOT (?:detect|determine|find)|\bNo) (?:the |any |a )?(?:target )?(?:GPU|CUDA) (?:arch(?:itecture)?s?|compute capability)\b
        Unknown compute capability\. Specify the target
        CUDA_ARCH_LIST@Q (?:environment variable )?(?:is |must be )(?:not set|empty|set)
      replaces: [build-arch-unsupported]
    - match: |
        (?:in _get_cuda_arch_flags|setup\.py", line \d+, in)(?:(?!Traceback).){0,1500}?(?:Found no NVIDIA driver|No CUDA GPUs are available)
      replaces: [no-driver, no-visible-gpu]

build-isolation-no-torch:
  facts: |
    Failed to (?:download and )?build:? [`'](?P<package>\w[\w.-]{0,60})
    /pip-install-[\w-]+/(?P<package>[a-z\d][a-z\d.-]{0,60})[_/]
    Collecting (?P<package>\w[\w.-]{0,60})(?:(?!Collecting ).){0,6000}?No module named
  summary:
    - "{package} imports torch in order to build, but torch is not in the isolated build environment."
    - The package imports torch in order to build, but torch is not in the isolated build environment.
  advice: Install torch first, then build against it with --no-build-isolation. A prebuilt wheel for your torch needs no build at all.
  commands: |
    python -m pip install setuptools wheel ninja
    build-plainly
    provision create --pip {package}
  rules:
    - match: |
        No module named @Qtorch@Q$
        No module named 'torch'
        (?:@NOFIND|Unable to import) @Q(?:py)?torch[`'",.]
      hints: |
        (?:@NOFIND|requires?|needs?|install) @Q(?:py)?torch@Q(?![\w-]| ?[<>=(]| version|, which is not installed)
        \b(?:py)?torch@Q (?:is |was |must be |needs to be )?(?:not (?:found|installed|available)|missing|required|(?:pre-?)?installed (?:first|before))
        No package metadata was found for torch\b
      near: |
        build wheel|build_wheel|build_editable|build editable|build backend|pip-build-env|egg_info|subprocess-exited-with-error|Preparing (?:\w+ )?metadata|build[ -]isolation|pip-install-|pip-req-build|pip-build-|build_meta|_in_process|pep ?517|Failed to (?:download and )?build|ChefBuildError|builds-v\d|metadata-generation-failed|build dependenc|setuptools caller|Building wheel
    - hints: |
        \b(?:py)?torch@Q (?:is |must be |needs to be )?(?:required|needed|installed) (?:for|to|before|in order to) (?:pre-?)?(?:compil|build|install)
        (?:compil|build)\w*~(?:without|requires) (?:py)?torch(?: being| to be)? installed
