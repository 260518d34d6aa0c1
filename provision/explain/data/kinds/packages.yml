# Packages that were built for another torch, CUDA or NumPy.

torch-cpu-build:
  summary: This torch is a CPU build; it cannot use any GPU.
  notes: A solver picks the CPU build without warning on a machine with no driver, or when a dependency requires it.
  advice: Create an environment with a CUDA build. On a login node, add --gpu with the GPU's name, such as --gpu A100.
  derive: stack_for_gpu
  commands: provision create[[ --gpu {stack_gpu}]]
  explains: [no-cuda]
  rules:
    - match: |
        was built for: PyTorch (?P<built_for>@VERSION)\+cu(?P<cuda_major>\d\d)(?P<cuda_minor>\d) with CUDA \d+ \(you have \S+\+cpu\)
      summary: This torch is a CPU build, so the extension, which is for torch {built_for} with CUDA {cuda_major}.{cuda_minor}, cannot load.
      advice: Keep the extension, and install the CUDA build of torch.
      commands: provision create --torch {built_for} --cuda {cuda_major}.{cuda_minor}
      replaces: [extension-abi-mismatch, operators-not-built]
    - match: |
        Torch not compiled with CUDA enabled
        \b(?:Py)?Torch (?:was |is |has )?@BUILTWITHOUT
        Cannot (?:initialize|access|get \w+ \w+ for) CUDA without ATen_cuda library
        module 'torch\._C' has no attribute '_cuda_(?:[sg]etDevice\w*|init|reset\w+|emptyCache|getCompiledVersion)'
        Could not run 'aten::(?:empty_strided|empty\.memory_format)' with arguments from the 'CUDA' backend
        Could not run 'aten::[\w.]+' with arguments from the 'CUDA' backend.{0,700}?only available for these backends: \[CPU, (?!CUDA)(?![^\]]{0,200}SparseCUDA)
        type torch\.cuda\.\w+Tensor not available
        Distributed package doesn't have NCCL built in
        Tried to instantiate dummy base class (?:Event|Stream|CUDAGraph|_Cuda\w+)
      hints: |
        CPU[- ]only (?:version|build) of (?:Py)?Torch|(?:Py)?Torch~\bCPU[- ]only (?:version|build)
    - match: |
        \btorch(?: version|\.__version__)?[-=: v]{1,4}\d[\d.]+\+cpu
      near: |
        Error: [^\n]{0,200}?(?:Invalid CUDA|CUDA (?:is )?(?:not |un)available|no (?:CUDA |supported )?GPU|not able to use GPU)

torchvision-mismatch:
  facts: |
    PyTorch has CUDA Version[= ](?P<torch_cuda>@VERSION) and \w+ has CUDA Version[= ](?P<ext_cuda>@VERSION)
  summary:
    - "{package} was built for a different torch than the one installed[[ (CUDA {ext_cuda}, where torch has {torch_cuda})]]."
    - torchvision was built for a different torch than the one installed.
  advice: torch, torchvision and torchaudio must come from one release and one index; repair installs the matching one.
  commands: repair
  rules:
    - match: |
        operator (?P<package>torchvision)::\w+ does not exist
        (?:No such|Could not find the) operator (?P<package>torchvision|torchaudio)::
        Couldn't load custom C\+\+ ops
        Detected that PyTorch and (?P<package>torchvision|torchaudio) were compiled with different CUDA
        Could not run '(?P<package>torchvision)::\w+' with arguments from the 'CUDA' backend
        partially initialized module '(?P<package>torchvision)'.{0,300}?has no attribute 'extension'
        (?P<package>torchvision|torchaudio)/\S{0,80}\.so: undefined symbol: (?P<symbol>\w+)
        Could not load this library: \S{0,400}/(?P<package>torchvision|torchaudio)/
        (?P<package>torchvision|torchaudio)\b[^\n]{0,20}~were compiled with different CUDA
        packages/(?P<package>torchvision|torchaudio)/(?:(?!File ["~/]|Traceback).){0,600}?Error: (?:module 'torch[\w.]*(?<!vision)(?<!audio)' has no attribute|No module named 'torch\.|cannot import name '\w+' from 'torch[.'])
        '_OpNamespace' '(?P<package>torchvision|torchaudio)' object has no attribute
      hints: |
        (?P<package>torchvision|torchaudio)(?!\.\w)~(?:@DIFFERS)~\b(?:py)?torch\b(?!\.\w)
        \b(?:py)?torch\b~(?P<package>torchvision|torchaudio)~(?:@DIFFERS)
      unless_after: |
        Failed to load image Python extension
    - severity: warning
      match: |
        Failed to load image Python extension: '?\S{0,400}: undefined symbol: (?P<symbol>@TORCHSYMBOL)
        Failed to load image Python extension: '?(?P<lib>@TORCHLIB|@CUDALIB)
        (?P<package>torchvision|torchaudio) \d\S{0,40} (?:requires|has requirement) torch==\S{1,40}, but you
        The package `(?P<package>torchvision|torchaudio)` requires `torch==\S{1,40}`, but
        (?P<package>torchvision)==\S{1,20} is incompatible with torch==

pyg-cuda-mismatch:
  match: |
    PyTorch and (?P<package>@PYG) were compiled with different CUDA
    PyTorch has CUDA version @VERSION and (?P<package>@PYG) has CUDA version
  facts: |
    PyTorch has CUDA version (?P<torch_cuda>@VERSION) and \S+ has CUDA version (?P<ext_cuda>@VERSION)
  summary:
    - "{package} was compiled with CUDA {ext_cuda}, but torch with CUDA {torch_cuda}."
    - "{package} and torch were compiled with different CUDA versions."
  notes: pip builds it from source, with whichever nvcc it finds, if no wheel index is given.
  advice: Install the build for this torch and CUDA; repair does that.
  commands: repair
  explains: [pyg-backend-missing]

pyg-cpu-build:
  derive: package
  facts: |
    \b(?P<package>@PYG)\b
  summary:
    - "{package} was built without CUDA, and was given a tensor on the GPU."
    - An extension was built without CUDA, and was given a tensor on the GPU.
  advice:
    - "{pyg?}Install the build for this torch and CUDA; repair does that."
    - Build it again where nvcc is found, with FORCE_CUDA=1 if that machine has no GPU; doctor shows which file it is.
  commands: |
    provision repair{pyg?}[[ --prefix {prefix}]]
    provision doctor{not_pyg?}[[ --prefix {prefix}]]
  match: |
    Error: (?:\w+ (?:is |was )?)?(?<!torch\s)(?<!torch\sis\s)(?<!torch\swas\s)Not compiled with (?:CUDA|GPU)(?: support)?
    implementation for device cuda:\d+ not found
    version of (?P<package>bitsandbytes) was compiled without GPU support.{0,3000}?(?:Error: [^\n]{0,200}?NoneType|undefined symbol)
    Could not run '(?:pyg|torch_\w+)::\w+' with arguments from the 'CUDA' backend
    No module named '(?P<package>@PYG)\.\w+_cuda'
    Could not find module '_\w+_cuda' in \S{0,400}?(?P<package>@PYG)
    (?P<package>@PYG)[/\\]__init__\.py(?:(?!Traceback).){0,900}?'NoneType' object has no attribute 'origin'
    '_OpNamespace' (?:'(?P<package>@PYG)' )?object has no attribute 'cuda_version'
  hints: |
    (?<!torch)(?<!torch\s)\b(?!\w*torch\b|was|is|were|are|has|have)\w+@Q (?:was |is |were |are |has )?@BUILTWITHOUT
    (?:compiled|built) with CPU.ONLY
    Device API (?:cuda|gpu) is not enabled
    (?:install|use) (?:the |a )?(?:CUDA|GPU)(?:[- ]enabled)? (?:version|build) of (?!(?:py)?torch|jax)

extension-abi-mismatch:
  match: |
    packages/(?P<package>(?!libpyg)\w+)\S{0,200}\.so: undefined symbol: (?P<symbol>@TORCHSYMBOL)
    undefined symbol: (?P<symbol>@TORCHSYMBOL)
    Symbol not found: _(?P<symbol>_ZNK?(?:2at|3c10|5torch)\w+)
    (?P<lib>lib(?:torch_cuda(?:_cu|_cpp)?|c10_cuda)\.so): cannot open shared object
    Could not load this library: \S{0,400}/(?P<package>@PYG|libpyg)
    Expected PyTorch version (?P<built_for>@VERSION) but found version
    xFormers can't load C\+\+/CUDA extensions\. xFormers was built for: PyTorch (?P<built_for>@VERSION)
    undefined symbol: (?P<symbol>_ZN\w{0,40}?(?:N2at6Tensor|N3c10)\w*)
    undefined symbol: (?P<symbol>(?:at|c10|torch|caffe2)::[\w:]+)
    Cannot find (?P<package>DGL) C\+\+ \w+ library at \S+_pytorch_
    undefined reference to @Q(?P<symbol>(?:c10|at|torch)::[\w:]+)[^\n]{0,200}?(?:__cxx11|std::string|abi:cxx11)
  hints: |
    (?:compiled|built) (?:with|for|against) (?:an? )?(?:different|incompatible|another|older|newer) (?:version of )?(?:Py)?Torch
    PyTorch version~(?:@DIFFERS)~(?:compiled|built)
    (?:ops|extensions?) (?:was|were) (?:compiled|built)~with a different version
  unless_after: |
    Failed to load image Python extension
  unless: |
    torch(?:vision|audio)/\S{0,80}\.so: undefined symbol
  facts: |
    while importing '(?P<package>@NAME)'
  derive: package
  summary:
    - "{package} was built for a different torch[[ ({built_for})]] or C++ ABI than the one installed."
    - An extension was built for a different torch or C++ ABI than the one installed.
  notes:
    - It needs {symbol}, which this torch does not define.
    - It needs {lib}, which this torch does not have; it may be a CPU build.
  advice:
    - "{pyg?}Install the build for exactly this torch and CUDA; repair does that."
    - >-
      Install its wheel for exactly this torch and CUDA, or build it again against this torch, with pip's
      --force-reinstall --no-deps --no-build-isolation --no-cache-dir. doctor lists every such extension.
  commands: |
    provision repair{pyg?}[[ --prefix {prefix}]][[ --import {modules}]]
    provision doctor{not_pyg?}[[ --prefix {prefix}]]
  explains: [pyg-backend-missing]

pyg-backend-missing:
  summary: PyG's compiled extension {package} is not installed, or fails to import[[; {feature} needs it]].
  advice: PyG hides a failed import, so first check whether the extension is installed but broken. If it is not installed, create an environment with the extensions.
  commands: |
    doctor
    provision create --with-pyg-ext
  rules:
    - match: |
        (?:@Q(?P<feature>[\w.]{1,60})@Q )?requires (?:either |the )?@Q(?P<package>@PYG)(?:[>=]=[\d.]+)?[`'"](?! *,)
        No module named '(?P<package>@PYG)(?:\.\w+_cpu)?'
        No module named (?P<package>@PYG)$
        (?:No such operator |'_OpNamespace' ')(?P<package>pyg|torch_(?:scatter|sparse|cluster))(?:::|' object has no attribute '(?!cuda_version))
      hints: |
        (?:requires?|needs?|install) (?:either |the )?(?:package )?@Q(?P<package>@PYG)\b(?!\S*[<>=])
        (?P<package>@PYG)@Q (?:package )?(?:is |was )?(?:required|@ABSENT)
      unless_after: |
        Requirement|Warning:
    - severity: warning
      match: |
        An issue occurred while importing '(?P<package>@PYG)'\. Disabling its usage
      # These name the reason, which has a finding of its own.
      unless: |
        undefined symbol|Symbol not found|version \S+ not found|lib\S+: cannot open shared|Could not load this library|different CUDA

numpy-abi:
  summary:
    - A package was compiled for NumPy 1, and cannot run under NumPy {numpy}.
    - A package was compiled for NumPy 1, and cannot run under NumPy 2.
  advice: Downgrade to numpy<2, which repair does for you, or upgrade that package (torch to 2.3 or later).
  commands: repair
  explains: [pyg-backend-missing, package-clash]
  rules:
    - match: |
        compiled using NumPy 1\.x cannot be run in NumPy (?P<numpy>\d[\w.]*\w)
        compiled using NumPy 1\.x cannot be run
        _ARRAY_API not found
        numpy\.dtype size changed, may indicate binary incompatibility\. Expected 96 from C header, got 88
        module compiled against ABI version 0x1000009 but this version of numpy is 0x2000000
      unless_after: |
        RuntimeWarning: 
    - match: |
        ValueError: numpy\.\w+ (?:size changed|has the wrong size)
        module compiled against A[BP]I version \w+ .{0,30}?but this version of numpy is
        module was compiled against NumPy C-API version
        numpy\.\w+ size changed, may indicate binary incompatibility
      unless_after: |
        Warning: 
      summary: A package was compiled against a newer NumPy than the one installed.
      advice: Upgrade NumPy, staying below 2 if torch is older than 2.3. Or build that package again against this NumPy.
      commands: |
        pip-upgrade numpy
        doctor
    - match: |
        RuntimeError: Numpy is not available
        numpy\._?core\.(?:multiarray|umath) failed to import
        numpy\._?core\._multiarray_umath failed to import
        expected np\.ndarray \(got numpy\.ndarray\)
        Could not infer dtype of numpy\.(?:float|int)\d+
        Unable to convert function return value to a Python type! The signature was \(\) -> handle
        Failed to initialize NumPy: (?!No module named 'numpy')
      summary: A compiled package cannot use the NumPy that is installed; usually the package is older than NumPy 2.
