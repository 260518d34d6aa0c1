# CUDA's own libraries, as torch, TensorFlow and JAX load them.

cuda-lib-shadowed:
  match: |
    undefined symbol: (?P<symbol>_{0,2}(?:nvJitLink|nccl|cublas|cusparse|cusolver|cufft|nvrtc|nvshmem|cupti)\w+)(?:, version (?P<lib>@CUDALIB))?
    symbol:? (?P<symbol>\w+),? version (?P<lib>(?!libcudnn)@CUDALIB)
    undefined symbol: (?P<symbol>cuda[A-Z]\w+)
    undefined reference to @Q(?P<symbol>\w+)[@]+(?P<lib>(?!libcudnn)@CUDALIB)
  hints: |
    (?:NCCL|cuBLAS|nvJitLink|cuSPARSE)~version~(?:@DIFFERS|older than)
    newer version of (?:the )?(?:nvJitLink|NCCL|cuBLAS)
    (?P<lib>(?!libcudnn)@CUDALIB): version @Q[\w.]+@Q not found
    (?P<lib>(?!libcudnn)@CUDALIB): undefined symbol: (?P<symbol>\w+)
  unless_after: |
    NCCL INFO
  summary: An older copy of a CUDA library[[, {lib},]] was loaded instead of the one that this build needs.
  facts: &path |
    (?P<foreign_folder>(?<![^\s'"(])/(?![^\s:]*(?:-packages|conda|/envs/|/\.provision/))[^\s:'"]{0,200}?(?:cuda|cudnn|nvhpc)[^\s:'"]{0,100})/lib(?:cu|nv|nccl)\w+\.so
    (?P<names_path>LD_LIBRARY_PATH(?:=\S*(?:cuda|cudnn)| contains| is set|\.))
  derive: library_path
  notes:
    - That copy does not define {symbol}.
    - "{path_evidence}"
  advice:
    - "{path_evidence?}Try again without LD_LIBRARY_PATH. If the error remains, repair finds the wrong copy and fixes the problem."
    - >-
      {lib?}If the job's LD_LIBRARY_PATH holds a CUDA toolkit (a `module load cuda`), take that off. Otherwise the
      nvidia-* wheels are of different CUDA versions. repair finds the wrong copy and fixes either.
    - >-
      NVIDIA's -cu11 and -cu12 wheels overwrite each other's files. If both kinds are installed, remove those that
      are not torch's and reinstall torch's. repair finds the wrong copy, wherever it is, and fixes the problem.
  commands: |
    unset LD_LIBRARY_PATH{path_evidence?}
    repair
  explains: [jax-cuda-init, tf-lib-missing, cuda-lib-missing]

cudnn-mismatch:
  derive: [cudnn_versions, library_path]
  facts: *path
  notes: "{path_evidence}"
  summary:
    - cuDNN {loaded} was loaded, but the framework was built for {built}.
    - The cuDNN that was loaded, or a part of it, is not the version that the framework needs.
  advice:
    - >-
      {path_evidence?}Another cuDNN comes first through LD_LIBRARY_PATH. Try again without that variable. If the
      error remains, the environment's own cuDNN is the wrong version; doctor shows the details.
    - >-
      Install the cuDNN that the framework was built for[[ ({built}, or a later one of that major version)]] into the
      environment, so that it is found before the machine's. doctor shows which copy is loaded now.
  commands: |
    unset LD_LIBRARY_PATH{path_evidence?}
    conda-install {cudnn_spec}{no_path_evidence?}
    doctor
  explains: [jax-cuda-init, cuda-lib-missing]
  rules:
    - match: |
        compiled against \((?P<built>\d+, \d+, \d+)\) but found runtime version \((?P<loaded>\d+, \d+, \d+)\)
        cuDNN version (?:mismatch|incompatibility): PyTorch was compiled against (?P<built>\d+) but linked against (?P<loaded>\d+)
        Loaded (?:runtime )?CuDNN library: (?P<loaded>[\d.]*\d).{0,60}?but source was compiled (?:with|against):? (?P<built>[\d.]*\d)
        cuDNN version (?:incompatibility|mismatch):
        symbol:? (?P<symbol>\w+) ,? version (?P<lib>libcudnn\w*\.so[.\d]*\d)
        (?P<lib>libcudnn\w*\.so[.\d]*) : (?:undefined symbol|version @Q\S+ not found)
        undefined symbol: (?P<symbol>cudnn[A-Z]\w+)
        cuDNN lib mismatch: linked-against version (?P<loaded>\d+) != compiled-against version (?P<built>\d+)
      statuses: [cudnn-version]
      hints: |
        cuDNN(?: library| runtime)? (?:versions?|v\d)~(?:@DIFFERS|too (?:old|low)|older than)
        (?:@DIFFERS|wrong|unsupported)\w* (?:versions? of cuDNN|cuDNN (?:version|librar))
        (?:compiled|built|linked) (?:with|against|for) cuDNN~\bbut\b
    - match: |
        DNN library is not found
      unless: |
        Could not load|out of memory
      summary: TensorFlow could not start cuDNN, which is missing or is not the version that TensorFlow was built for.

cuda-lib-missing:
  derive: package
  summary:
    - "{lib} is needed[[ by {package}]], but the loader cannot find it."
    - A CUDA library is needed, but the loader cannot find it.
  notes: A package was built for a different CUDA or cuDNN version than the one installed, or the nvidia-* wheels are missing.
  advice: >-
    Install the build of that package that matches this environment's CUDA; doctor shows which package it is.
    A symlink to another version of the library does not work.
  commands: doctor
  explains: [pyg-backend-missing, jax-cuda-init]
  rules:
    - match: |
        (?P<lib>@CUDALIB|libnvinfer\w*\.so[.\d]*): cannot open shared object
        (?P<lib>lib(?:cu|nv|nccl)\w*\.so)\S{0,20} not found in (?:the system|library) path
        Unable to load any of \{(?P<lib>@CUDALIB)
        Could not load library (?P<lib>@CUDALIB)(?!\. Error ?: /)
        Library (?P<lib>@CUDALIB) is not found or cannot be loaded
        failed to open (?P<lib>libnvrtc-builtins\.so[.\d]*\d)
        Could not find:? (?P<lib>libnvrtc\.so[.\d]*)
        UnboundLocalError: .{0,30}?'cublas_path'
        (?P<lib>@CUDALIB),? (?:=> not found|needed by \S+ not found)
        Could not (?:locate|load library|find module) @Q(?P<lib>cu(?:dnn|blas|dart|fft|sparse|solver|rand)\w*\.dll)
        Library (?P<lib>cu\w+\.dll) is not found
        Invalid handle\. Cannot load symbol (?:cudnn|cublas)
        third-party dynamic library \((?P<lib>lib(?:cu|nccl|nv)\w+\.so)\) that Paddle depends on is not configured correctly
        Cannot load cudnn shared library
        (?P<lib>libcudart\.so) not found in any environmental path(?=.{0,3000}?(?:Setup failed|Error))
        libNVVM cannot be found
      statuses: [library-missing]
      hints: |
        @NOFIND~(?P<lib>@CUDALIB)
        (?P<lib>@CUDALIB)@Q (?:is |was |could |can )?(?:@ABSENT)
        (?:@NOFIND|missing) (?:the |an? )?(?:cuDNN|cuBLAS|NCCL|NVRTC|CUDA runtime|libcudart|libcudnn)(?: shared| dynamic)? (?:librar|version\b|\.|\(missing|$)
        (?:cuDNN|cuBLAS|NCCL|NVRTC|CUDA runtime|libcudart)(?: shared)? librar(?:y|ies) (?:is |was |could )?(?:@ABSENT)
        Error: (?:cuDNN|cuBLAS|NVRTC) (?:is |was )?not (?:found|detected|installed)
      unless_after: |
        Could not (?:load dynamic library|dlopen library)|Couldn't open CUDA library|dlerror:|NCCL INFO|Failed to load image Python extension|Applied workaround for CuDNN
    - match: |
        (?:library version|CUDA binary) (?:not found:?|at|not found at) \S{0,400}?(?P<lib>libbitsandbytes_cuda\w+\.(?:so|dll))
      summary: This bitsandbytes has no binary for the environment's CUDA ({lib}).
      notes: []
      advice: Install a release of bitsandbytes that was built for this CUDA, and unset BNB_CUDA_VERSION.
      commands: pip-upgrade bitsandbytes

tf-lib-missing:
  facts: |
    Could not (?:load dynamic|dlopen) library '(?P<lib>@CUDALIB)
  summary: TensorFlow cannot load CUDA's libraries[[ ({lib})]], so it runs on the CPU.
  advice: >-
    Each TensorFlow release needs specific CUDA and cuDNN versions. From 2.14, pip installs them with
    'tensorflow[and-cuda]'; or create an environment that has them:
  commands: provision create --with-tensorflow
  rules:
    - match: |
        Cannot dlopen some GPU libraries
        Skipping registering GPU devices
    - severity: warning
      match: |
        Could not (?:load dynamic|dlopen) library '(?P<lib>(?!libcudart|libcupti)@CUDALIB|cu(?:dnn|blas|fft|rand|solver|sparse)\w+\.dll)
        Couldn't open CUDA library (?P<lib>(?!libcupti)@CUDALIB)
    - severity: warning
      match: &cudart |
        Could not (?:load dynamic|dlopen) library '(?P<lib>libcudart\.so[.\d]*)
      unless: |
        Ignore above cudart dlerror
    - severity: info
      match: *cudart
      summary: TensorFlow did not find {lib} on import. That matters only if you want TensorFlow itself to use a GPU.

xla-libdevice-missing:
  match: |
    Can't find libdevice directory
    libdevice not found at
    Could not find libdevice
    libdevice is required by this HLO module but was not found
  hints: |
    @NOFIND~libdevice\b
    libdevice[\w.]*@Q (?:file |directory )?(?:is |was |could )?(?:@ABSENT)
  summary: XLA cannot find libdevice, the part of the CUDA toolkit that it compiles kernels with.
  advice: Install nvcc into the environment, and tell XLA where it is.
  commands: |
    conda-install cuda-nvcc
    export XLA_FLAGS="--xla_gpu_cuda_data_dir=$CONDA_PREFIX"

jax-cuda-init:
  facts: |
    Outdated (?P<component>\w+) installation
    Unable to load (?P<component>cu\w+)
    Found (?P<component>\w+) version (?P<loaded>\d+), but JAX was built against version (?P<minimum>\d+)
    Minimum supported: (?P<minimum>\d+)
    Installed version: (?P<loaded>\d+)
  summary:
    - "JAX cannot use the GPU: it found {component} {loaded}, and needs {minimum} or later."
    - "JAX cannot use the GPU: it could not load {component}."
    - JAX could not start its CUDA backend.
  derive: library_path
  notes: "{path_evidence}"
  advice:
    - >-
      {path_evidence?}A toolkit on LD_LIBRARY_PATH hides the libraries that JAX comes with. Remove it from there,
      and install JAX with its CUDA wheels (they need driver 525 or later).
    - Install JAX with its CUDA wheels (they need driver 525 or later). doctor shows what it loads now.
  commands: |
    unset LD_LIBRARY_PATH{path_evidence?}
    pip-install jax[cuda12]
    doctor
  rules:
    - match: |
        CUDA backend failed to initialize
        Unable to use CUDA because of the following issues
        Unable to load cu\w+\. Is it installed
        Jax plugin configuration error(?=.{0,100}cuda)
        but JAX was built against version
        RuntimeError: Unable to initialize backend '(?:cuda|gpu)'
        Unknown backend:? '?(?:cuda|gpu)\b
        Backend 'cuda' is not in the list of known backends
        XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed
        RET_CHECK failure.{0,200}?dnn != nullptr
        FAILED_PRECONDITION: DNN library initialization failed.{0,300}?jax
        jax\w*.{0,600}?DNN library initialization failed
        jaxlib/(?:cuda|gpu)/\S+ operation ~ failed: (?:The )?cu\w+ library was not found
        jaxlib/(?:cuda|gpu)/\S+ operation \w+Create\S* failed
        JAX plugin jax_cuda\w+ version \S+ is installed, but it is not compatible
    - severity: warning
      match: &fallback |
        CUDA-enabled jaxlib is not installed
        No GPU/TPU found, falling back to CPU
      unless: |
        torch
      summary: JAX runs on the CPU, because it has no CUDA build or sees no GPU.
    - severity: info
      match: *fallback
      summary: JAX fell back to the CPU. That is harmless in a job that computes with torch.
