# A driver or GPU that does not match what the build needs.

gpu-arch-not-in-build:
  facts: |
    supports CUDA capabilities (?P<supported>(?:(?:sm|compute)_\w+ ){1,30})
    (?:^|Warning: )(?P<gpu_name>[A-Z][\w -]{2,50}?) with CUDA capability
    Found GPU\d+ (?P<gpu_name>[\w -]{2,60}?) which is of
  derive: stack_for_gpu
  summary:
    - This build has no kernels for {gpu_name} ({sm}).
    - This build has no kernels for the GPU[[ ({sm})]].
  notes:
    - It has kernels for {supported}.
    - "{sm} needs CUDA {gpu_cuda}."
  advice:
    - "{stack} has kernels for this GPU. Add --driver, or run this on that machine, to get a build that fits the driver too:"
    - "{sm?}No build in provision's catalog runs on this GPU. Use another GPU, or build torch from source."
    - torch or an extension was built for newer or older GPUs. On the GPU's machine, doctor shows which package it is, and create installs a stack that fits.
  commands: |
    provision create --gpu {stack_gpu}
    doctor
  explains: [peer-died]
  rules:
    - match: |
        with CUDA capability (?P<sm>sm_\d{2,3}) is not compatible
        which is of compute capability \(CC\) (?P<capability>@VERSION)
        which is of cuda capability (?P<capability>@VERSION)\. PyTorch no longer supports
    - match: &range |
        which is of cuda capability (?P<capability>@VERSION)\. Minimum and Maximum cuda capability supported by this version of PyTorch is \([\d.]+\) - \((?P<newest>@VERSION)\)
      when: cannot_run
    - match: |
        current PyTorch install supports CUDA capabilities
        PyTorch no longer supports this GPU
        with CUDA capability sm_\w+ is not compatible
        Ignoring visible gpu device.{0,200}?minimum required Cuda capability
        not (?:built|compiled) with CUDA kernel binaries compatible with compute capability (?P<capability>@VERSION)(?!.{0,60}?will be jit)
        has no device code compatible with CUDA arch
        GPU architecture in your current machine is \w+, which is not compatible
        Error named symbol not found at line \d+ in file \S+ops\.cu
        requires CUDA_VERSION >= \d+ for optimal performance
        kernel @Q\S+ is for sm\d+-sm\d+, but was built for
      statuses: [no-kernel]
      hints: |
        (?:not|n't) (?:been )?(?:compiled|built) (?:for|with|to support)~(?:(?:this|your|current) (?:GPU|device)|(?:GPU|CUDA) arch|compute capabilit|\bsm_?\d\d)
        (?:GPU|device|compute capability|\bsm_?\d\d)~(?:not supported|unsupported|not compatible|incompatible|too old)~(?:(?:this|current|installed|your) (?:\w+ )?(?:build|binary|wheel|install|version|release)|PyTorch)
        (?:kernel|binary|binaries|cubin|wheel|build)s? (?:is |are |was |were |do |does )?(?:@UNSUPPORTED) AND @ARCH
        (?:unsupported|incompatible) (?:CUDA |GPU )?(?:compute capability|SM\b)
        no (?:compatible |suitable |matching )?(?:kernel|cubin|binary|device code)(?: image)?s?~for~(?:GPU|device\b|\bsm_?\d\d)
        only supports? (?:Ampere|Turing|Volta|Hopper) GPUs or newer
        (?:compiled|built) for~but (?:your|the) (?:current )?GPU
        (?:@CANNOT find|\bno) compatible~for (?:compute capability|\bsm_?\d\d)
        requires device with capability~but your GPU has capability
        too old to be supported by the triton GPU compiler
    - match: |
        Target GPU SM \d{2,3} is not supported by this TensorRT release
      summary: This TensorRT has no kernels for the GPU.
      advice: "Install a TensorRT release that supports the compute capability that this prints:"
      commands: nvidia-smi --query-gpu=name,compute_cap --format=csv
    - match: *range
      when: runs_anyway
      severity: info
      summary: torch warns about capability {capability}, but its kernels for {newest} run on it.
      notes: []
      advice: Nothing to fix. To be sure, run the smoke test on that GPU.
      commands: check

driver-too-old:
  match: |
    driver on your system is too old \(found version (?P<found>\d{4,5})\)
    driver on your system is too old
    unsatisfied condition: cuda>=(?P<wanted_cuda>@VERSION)
    This container was built for NVIDIA Driver Release [\d.]+ or later, but
    Please upgrade your GPU driver to
    libcuda\.so[.\d]*: undefined symbol: cu[A-Z]\w+
    undefined symbol: (?-i:cu(?:TensorMap|GetProcAddress|Library|Kernel|ModuleGet|GreenCtx|LaunchKernelEx|Mem(?:Pool|Create|Retain))\w*)
  statuses: [old-driver]
  hints: |
    (?:NVIDIA|CUDA|GPU|graphics|display) driver~(?:too old|outdated|out of date|(?:older|lower) than|insufficient|too low|not (?:new|recent) enough|(?:not|n't) support~CUDA)
    (?:insufficient|outdated|too old|requires? a newer|needs? a newer) (?:(?:NVIDIA|CUDA|GPU) ){1,2}driver
    insufficient driver(?: version)?\b
    (?:requires?|minimum|needs?)~(?:NVIDIA|CUDA) driver~(?:or (?:newer|later|higher)|>=|at least)
    driver only supports (?:up to )?CUDA (?P<driver_cuda>@VERSION)
    Please (?:update|upgrade) (?:your|the) (?:NVIDIA|CUDA|GPU) drivers?
  facts: |
    Driver Version: [\d.]+ CUDA Version: (?P<driver_cuda>@VERSION)
  derive: stack_for_driver
  summary: The NVIDIA driver[[, which supports CUDA up to {driver_cuda},]] is too old for this build's CUDA.
  notes: "{found} is a CUDA version, not a driver version."
  advice:
    - Updating the driver needs root access. If you cannot, use an older build; {stack} runs on this driver.
    - "{driver_cuda?}No build in provision's catalog runs on this driver. Ask the administrator for a newer driver."
    - Updating the driver needs root access. If you cannot, use an older build. Run this on that machine to get one that the driver supports.
  commands: provision create[[ --cuda {stack_cuda}]]
  explains: [no-cuda]

ptx-toolchain:
  rules:
    - match: |
        Unsupported \.version [\d.]+; current version is
      statuses: [newer-ptx]
      hints: |
        unsupported PTX (?:ISA )?version
        PTX~(?:newer than|too new for|not supported by)~driver
    - statuses: [invalid-image]
      summary: The driver cannot load a kernel, which was probably compiled by a newer CUDA than the driver supports.
      notes: Triton brings its own compiler. TRITON_PTXAS_PATH makes it use the ptxas of an older toolkit.
    - statuses: [invalid-ptx]
      summary: The driver could not compile the code's PTX; usually the toolkit that produced it is newer than the driver.
  summary: The code was compiled by a CUDA toolkit newer than the driver, which cannot compile its PTX.
  advice: >-
    Build it again for your exact GPU (TORCH_CUDA_ARCH_LIST, without +PTX), or with a toolkit no newer than
    the 'CUDA Version' that nvidia-smi shows. Updating the driver also works, but needs root access.
  commands: |
    nvidia-smi
    doctor

driver-library-mismatch:
  match: |
    kernel version (?P<module>[\d.]+) does not match DSO version (?P<library>[\d.]*\d)
    API mismatch: the client~has the version (?P<library>[\d.]*\d)
  statuses: [driver-mismatch]
  hints: |
    (?:NVIDIA|CUDA|NVML)~kernel (?:module|driver)~(?:@DIFFERS)~(?:librar|user.?(?:space|mode)|driver component)
  summary: The driver's library[[ ({library})]] and its kernel module[[ ({module})]] have different versions.
  advice: >-
    If nvidia-smi fails too, the driver was updated while running, and the administrator must reboot. If it
    works, a cuda/compat folder on LD_LIBRARY_PATH comes first; doctor shows which one.
  commands: |
    nvidia-smi
    doctor
  explains: [no-cuda, no-driver, cuda-unknown-error]

forward-compat-unsupported:
  statuses: [forward-compat]
  summary: A libcuda newer than the driver was loaded, which only data-centre GPUs allow.
  advice: >-
    Remove cuda/compat from LD_LIBRARY_PATH, or cuda-compat from the container; doctor shows where the library
    is. If nvidia-smi fails too, the driver was just updated, and the administrator must reboot.
  commands: |
    nvidia-smi
    doctor
  explains: [no-cuda, no-driver, driver-library-mismatch]

libcuda-stub:
  match: |
    You should always run with libnvidia-ml\.so that is installed with your NVIDIA Display Driver
    cuInit\S{0,4}(?: failed:?)? UNKNOWN ERROR \(34\)
    /stubs/libcuda\.so[.\d]*: undefined symbol
    Mapped libcuda\.so paths: \S{1,300}/stubs/
  statuses: [stub]
  hints: |
    (?:libcuda|CUDA|NVML|driver)~\bstub (?:library|driver|version)
    \bstub (?:version of )?(?:libcuda|CUDA (?:driver|library))
  summary: The toolkit's stub libcuda, which is only for linking, was loaded instead of the driver's.
  advice: Remove the folder that ends in /stubs from LD_LIBRARY_PATH; doctor shows which one.
  commands: doctor
  explains: [no-cuda, no-driver, driver-too-old]

cuda-unknown-error:
  match: |
    CUDA unknown error
    Error 999: unknown error
    Unknown error \(error 999\)
    Unable to read CUDA capable devices\. Return status: 999
    cuInit\S{0,4}(?: failed:?)? UNKNOWN ERROR \(999\)
    CUDA driver initialization failed, you might not have a CUDA gpu
    Unable to determine the device handle for GPU~Unknown Error
    Failed to initialize NVML: Unknown Error
    GPU has fallen off the bus
  statuses: [unknown]
  summary: CUDA could not reach the GPU. The driver is usually stuck, after a suspend or an update.
  notes: The message may blame CUDA_VISIBLE_DEVICES, which is the cause only if the program changes it after importing torch.
  advice: >-
    Run the check in a new process. If it fails too, use another node, and ask the administrator to reboot or
    to run `rmmod nvidia_uvm && modprobe nvidia_uvm` as root.
  commands: |
    nvidia-smi
    check
  explains: [no-cuda]

fabric-not-ready:
  match: |
    fabric manager NVIDIA GPU driver interface version [\d.]+ don't match
    Failed to start NVIDIA fabric manager
  statuses: [not-ready]
  hints: |
    fabric.?manager~(?:not (?:running|started|installed|ready)|failed)
  summary: This machine's GPUs are connected by NVSwitch, but its Fabric Manager is not running.
  advice: >-
    Changing the environment cannot fix this. Use another node, and ask the administrator to start
    nvidia-fabricmanager, in exactly the same version as the driver. Send them the output of:
  commands: |
    systemctl status nvidia-fabricmanager
    nvidia-smi --query-gpu=driver_version --format=csv
  explains: [no-cuda]

no-driver:
  summary: The program found no NVIDIA driver where it ran.
  advice: >-
    That is normal on a login node: run it on a GPU node (under Slurm, srun --gres=gpu:1). A container needs
    docker's --gpus all or apptainer's --nv. This shows whether a machine has a driver:
  commands: nvidia-smi
  # CUDA's runtime calls a missing driver insufficient.
  explains: [no-cuda, tf-lib-missing, driver-too-old]
  rules:
    - match: |
        Found no NVIDIA driver on your system
        couldn't communicate with the NVIDIA driver
        (?P<lib>lib(?:cuda|nvidia-ml)\.so(?:\.1)?): cannot open shared object
        CUDA driver library cannot be found
        The NVIDIA Driver was not detected
        nvidia-smi@Q: (?:command not found|not found|executable file not found)
        Command 'nvidia-smi' not found
        No such file or directory: 'nvidia-smi'
        could not select device driver "\w*" with capabilities: \[\[.{0,30}?gpu
        WSL environment detected but no adapters were found
        (?:Cannot|couldn't|could not|Unable to|Failed to) (?:load|find|open|dlopen) @Q(?P<lib>lib(?:cuda|nvidia-ml)\.so[.1]*)(?<!\.)
        Module nvidia(?:-\w+)? not found in directory
        Error: 0 active drivers
      statuses: [no-driver]
      hints: |
        (?:@NOFIND|\bno) (?:an? |the |any )?(?:(?:NVIDIA|CUDA|GPU) ){1,2}(?:kernel )?drivers?\b(?! (?:version|API))
        (?:NVIDIA|CUDA|GPU) (?:kernel )?drivers?(?: library)? (?:is |was |are |could |can )?(?:@ABSENT)
        @NOFIND[^.]{0,30}?(?P<lib>lib(?:cuda|nvidia-ml)\.so[.1]*|nvcuda\.dll)
        (?P<lib>lib(?:cuda|nvidia-ml)\.so[.1]*)@Q (?:is |was |could )?(?:cannot (?:be )?found|@ABSENT)
        Cannot init CUDA~driver
      unless_after: |
        Could not (?:load dynamic library|dlopen library)|dlerror:|Failed to load image Python extension
    - severity: warning
      match: |
        Could not (?:load dynamic|dlopen) library '(?P<lib>libcuda\.so\.1)
        kernel driver does not appear to be running on this host
        likely using older driver or on CPU machine
        was unable to find libcuda\.so DSO loaded into this program
      explains: [no-cuda]
