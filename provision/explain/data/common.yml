# Shared by several rules. docs/catalog.md describes the format.

macros:
  # A path, from its first character.
  PATH: (?<![^\s'"`(=\[])[^\s'"`(=\[]{0,400}?
  FILE: '[^\s''"`)]{1,500}'
  VERSION: \d{1,3}(?:\.\d{1,4}){1,2}
  NAME: '[A-Za-z_][\w.-]{0,60}'
  SIZE: \d{1,15}(?:\.\d{1,4})? (?:[KMGT]i?B|bytes|B\b)
  Q: '[`''"]?'
  CUDALIB: lib(?:cudart|cublas(?:Lt)?|cudnn\w*|cufft\w*|cufile\w*|curand|cusolver\w*|cusparse(?:Lt)?|cupti|cutensor|nccl|nvrtc[\w-]*|nvJitLink|nvToolsExt|nvshmem\w*|nvjpeg|npp\w*|nvvm)\.so(?:\.\d+)*(?!\.?\d)
  CUDAHEADER: (?:cuda(?:_\w+|Profiler|TypeDefs|GL|EGL)?|cublas\w*|cusparse\w*|cusolver\w*|cufft\w*|cufile|curand\w*|cudnn\w*|cupti\w*|cuComplex|nvrtc|nvJitLink|nccl|nvml|nvToolsExt\w*|nvjpeg|npp\w*|driver_types|vector_(?:types|functions)|device_(?:launch_parameters|functions)|host_defines|library_types|cooperative_groups|math_functions)\.h(?:pp)?\b|(?:thrust|cub|cuda/std|crt|nvtx3)/[\w./]*\w|nv/target|cuda/(?:atomic|barrier|functional|pipeline)
  TORCHLIB: lib(?:torch\w*|c10\w*)\.so
  PYG: torch[_-](?:scatter|sparse|cluster|spline[_-]conv)|pyg[_-]lib
  # A mangled name in one of torch's C++ namespaces, or a function of its C interface.
  TORCHSYMBOL: _Z\w{0,12}?(?:2at|3c10|5torch|6caffe2)\w*|TH[CP]\w+|aoti_torch_\w+|torch_\w+|_Z\d+THP\w+
  # conda packages that exist only for Linux.
  LINUXONLY: _?lib(?:gcc|stdcxx|gfortran)(?:-ng|_mutex)|\w+_linux-64|libgomp|_openmp_mutex
  # conda packages that exist only for Windows or macOS.
  FOREIGN: vc|vc14_runtime|vs20\d\d_runtime|ucrt|pywin32|pywinpty|winpty|wincertstore|win_inet_pton|m2w64-[\w-]+|msys2-[\w-]+|icc_rt|appnope|libcxx(?:abi)?|python\.app
  # A function of CUDA's runtime or driver.
  CUDACALL: \b(?:cudaGet|cudaSet|cudaMalloc|cudaMem|cudaDevice|cudaStream|cudaEvent|cudaLaunch|cudaFunc|cudaFree|cudaRuntime|cudaDriver|cudaPeek|cuInit|cuModule|cuCtx|cuDevice|cuMem|cuLink|cuLaunch|cuLibrary|cuDriver)\w*\b(?!\.[a-z])
  # The text before a status number, or before a message that comes from CUDA only in that context.
  RETURNED: >-
    (?:\([^()\n]{0,60}\))?[^\n\d]{0,40}?\b(?:error|err|returned|result|code|status|failed|failure)(?: with| is| number)?[\s=:(#\['"]{1,4}
  CUDACODE: >-
    \b(?:cuda(?:rt)?(?:[ _](?:runtime|driver|library|api|call|init\w*|function))*[\]:]? (?:(?:failed|failure) with |returned )?(?:error|failure|status|result)(?::? (?:error )?code|[ _](?:code|number|no\.))?|CudaAPIError|LinkerError|CUresult|cudaError(?:_t)?|CUDA error at \S+ code)[\s=:(#\[]{1,4}
  STATUS: \b(?:error|err|code|status|returned|result)(?:[ _](?:code|number|no))?[\s=:(#\[]{1,3}
  CUDASAYS: >-
    (?:\bcuda(?:[ _](?:runtime|driver|api|call|kernel|initialization))?[\]_]?:? (?:error|failure|failed|exception|runtime|assert)|\bcuda\]|\bGPU (?:assert|error)|@CUDACALL|[!=]= cuda(?:Success|_SUCCESS))(?:[^\n]{0,160}?(?:[:=('"\[)\d>-]|\b(?:with|error|is)))? {1,2}
  # Before and after the name of something that is not there.
  CANNOT: (?:failure|can ?not|can't|could not|couldn't|unable to|not able to|fail(?:ed|s)? to|did not|didn't)
  NOFIND: '@CANNOT (?:find|locat|load|open|dlopen|detect|execut|run|import)(?:e|ing)?'
  ABSENT: (?:cannot|not|n't) (?:be |been )?(?:found|installed|located|detected|loaded|present|set|defined|available|specified)|(?:does not|doesn't) exist|\bmissing|No such file|\bunset
  # Between a package and the feature that is missing from its build.
  BUILTWITHOUT: (?:(?:not|n't) (?:been )?(?:compiled|built|linked|installed) (?:with|for|against)|(?:compiled|built|installed) without) (?:support for |NVIDIA )?(?:CUDA|GPU)
  # The subjects and problems that hints combine.
  ASKED: required|requested|specified|desired|world.size|parallel.size|nproc\w*|num.(?:gpus|processes|devices)|number of (?:GPUs|processes|ranks)
  USABLE: usable|available|visible|valid|compatible|supported|NVIDIA|CUDA(?:[- ](?:capable|enabled))?
  ARCH: \bsm[_ ]?\d{2,3}|compute[ _]capabilit|\b(?:GPU|CUDA) arch
  UNSUPPORTED: (?:not|n't) (?:yet |currently )?(?:support|available|compatible|recogni[sz]ed)|unsupported|incompatible|no longer support
  NOMEMORY: \bout-? of-? memory|(?<![/-])\bOOM\b(?![/-]\w|:? 0\b)|(?:not enough|insufficient) (?:free )?memory|memory (?:is )?exhausted|@CANNOT alloc\w*~(?:memory|bytes|\d [KMG]i?B)|alloc\w* (?:has )?fail
  DIFFERS: mismatch|unmatched|(?:not|n't) match|incompatib|not compatible|different|differs|inconsistent
  # Programs of the system that break under an environment's libraries.
  TOOL: ssh|scp|sftp|rsync|git(?:-[\w-]+)?|curl|wget|sudo|apt(?:-get)?|yum|dnf|rpm|vim?|nano|emacs|tmux|screen|htop|less|clear|gdb|cmake|openssl|systemctl|ffmpeg
  # How pip, uv, Poetry and pipenv begin to say that no index has a requirement.
  NOVERSION: >-
    (?:satisfies the requirement|No matching distribution found for|there (?:is|are) no versions? of|Unable to find (?:installation )?candidates for|Could not find a version that matches) @Q
  # A package's name in prose, and pip's form of a version range.
  PACKAGE: (?!(?:nv\w+|cu(?:da|dnn|blas)|nccl|gcc|glibc|cmake|driver|version|capability|sm|which|that|it|rank|size|dim|shape|least|python|the|of|to|an?|be|is)\b)(?-i:[a-z][\w-]{1,40}|Py[Tt]orch|Num[Pp]y|Transformers|Accelerate|Deep[Ss]peed|MM\w+|PEFT|Keras|Torch|Triton|Pillow)
  SPECIFIER: (?:[<>]=?|[=~!]=) v?\d+\.\d[\w.]*(?<!\.)(?:, (?:[<>]=?|!=) \d[\w.]*(?<!\.))*
  # The package that an installer builds, and signs of a build.
  BUILDING: (?:Failed (?:building (?:wheel|editable) for|to (?:download and )?build:?)|(?:Could not build wheels|Building wheel) for|/pip-install-[\w-]+/|Collecting) [`']?(?P<package>(?!installable)[a-z\d][a-z\d.-]{0,60}(?<![.-])(?:_[a-z]{2,12}\b)?)
  INBUILD: pip-build-env|egg_info|subprocess-exited-with-error|build_meta|pip-install-|pip-req-build|Failed (?:building|to (?:download and )?build)|builds-v\d|metadata-generation-failed|pyproject_hooks|Getting requirements to build
  BUILDTOOL: cmake|ninja|swig|pkg-config|make|git|ffmpeg|ffprobe|patchelf|mpicc
  TYPESTART: \b(?:CUDA|CPU)?
  TYPEEND: (?:Tensor|Type|_t)?\b
  DTYPE: Double|Float(?:16|32|64|8_\w{4,10})?|Half|BFloat16|Long|Int(?:8|16|32|64)?|Byte|Char|Short|UInt8

clues: |
  CUDA_VISIBLE_DEVICES(?:=| : | set to )@Q\[?(?P<visible_devices>(?:-?\d{1,5}|(?:GPU|MIG)-[\w/-]{1,60})(?:,(?:-?\d{1,5}|GPU-[\w-]{1,40})){0,31})(?![\w$,])
  \b(?:NVIDIA|Tesla) (?:GeForce )?(?P<gpu_name>RTX (?:PRO |A)?\d{4}(?: Ti| Ada)?|GTX \d{3,4}|G?[ABHV][12]00|[AH]800|[AL]40S?|A10G?|[LT]4|P100|P40|K80)\b

# Each is tried on the message up to the match.
mentions: |
  \b(?:if (?:you|we|there|no)|in case of|in the event of|(?:to|that|which|will|should|helps?) (?:avoid|prevent|reduce|catch|handle)s?)\b(?:[^.!?\n]|\.\S){0,100}\s?\Z
  \b(?:may|might|can|could|would) (?:cause|lead to|result in|raise|throw|trigger|get|see|hit|run into)\b(?:[^.!?:\n]|\.\S){0,40}\s?\Z
  \b(?:avoids?|avoiding|prevents?|preventing|without any|no more) (?:an? |the )?@Q(?:\w+ )?\Z
  ^(?:\d+ \| )?(?:(?-i:case|except|assert|return|def|class|import|from|grep|echo)\s|//|/\*|\* (?:::|\\)|#\s(?![\w.]*Error))(?![^\n]*(?-i:Error): )[^\n]{0,200}\Z
  (?:(?<!=)[!=]= |(?<![\w>])::|\bwill return |\.(?:raises|assertRaises\w*|startswith|search|match|warning|error|info|debug)\([^\n]{0,60}|\bif \(?(?:not )?["'])\Z
  ^\w+(?:\s\w+)?\s=\s(?:[\w.]+\([^\n]{0,40}["']|[\[({]?[rf]?["'][^\n]{0,100})?\Z
  ^(?:f|and |or )"\Z
  ^(?-i:SKIPPED|XFAIL)\s[^\n]{0,200}\Z
  \.py::\w[^\s\[]{0,200}\[\S{0,100}\Z
  Failed to sample metric: \Z
  with this container but was unavailable:.{0,200}\Z

# A warning's label, prose in the first person, a low log level, a fallback; then warnings with no such sign.
nonfatal: |
  \A(?:(?!(?-i:Error|ERROR|error)\W? ?[:\]]).){0,300}?(?:Warning\W?[:\]]|\bwarning\b(?! about)|(?<!NCCL\s)\bWARN\b)
  \A(?:(?!(?-i:Error|ERROR)).){0,200}?\b(?-i:I|[Ww]e|[Mm]y|[Oo]ur)\s
  \A(?-i:[WI] \S+\]|INFO\b|DEBUG\b)|NCCL INFO
  fall(?:ing|s)? back|Disabling its usage|\b(?:using|on|to) (?:the )?CPU instead|will (?:be ignored|not be used)|\bskipping\b|\bretrying\b
  compiled using NumPy 1\.x|_ARRAY_API not found|nvidia-smi: (?:command )?not found|failed call to cuInit|Cannot dlopen some GPU|find libdevice directory|xFormers can't load|CUDA backend failed to initialize|NVIDIA Driver was not detected

commands:
  doctor: provision doctor[[ --prefix {prefix}]]
  repair: provision repair[[ --prefix {prefix}]][[ --import {modules}]]
  build-plainly: python -m pip install --no-build-isolation {package}
  check: provision check[[ --prefix {prefix}]] --require-gpu

groups:
  # What a program says when CUDA did not start, whatever the reason.
  no-cuda: [no-visible-gpu, checkpoint-device, invalid-device-ordinal, device-count-stale, jax-cuda-init,
            build-no-gpu-visible, nccl-system-error]
  # What the other ranks and workers say when one dies.
  peer-died: [nccl-system-error, host-oom-killed]
  wrong-build: [numpy-abi, extension-abi-mismatch, torchvision-mismatch, pyg-cuda-mismatch, cuda-lib-missing,
                cuda-lib-shadowed, torch-cpu-build, package-clash]
