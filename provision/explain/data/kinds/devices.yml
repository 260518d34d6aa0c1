# Which GPUs a process sees, and what it does with them.

checkpoint-device:
  derive: physical_gpu
  notes:
    - &numbering Under {setting}, {numbering}.
    - The checkpoint stores the GPU number of the process that saved it. Physical GPU {device} is cuda:{renumbered} now.
    - "{other_setting?}The log shows {count} visible GPU(s), so the job ran with another setting or has fewer GPUs."
    - "{unrestricted?}CUDA_VISIBLE_DEVICES is not set in this shell. When it is set, the GPUs that it lists are numbered from 0."
  rules:
    - match: |
        deserialize object on CUDA device (?P<device>\d{1,4}) but (?:torch\.cuda\.)?device_count\(\) is (?P<count>0)\b
        deserialize object on a CUDA device but (?:torch\.cuda\.)?is_available\(\) is False
      summary: The checkpoint was saved from a GPU, but this process sees no GPU.
      advice: >-
        Load it with torch.load(path, map_location="cpu"). If there should be a GPU here, this check shows why
        it is not found.
      commands: check
    - match: |
        deserialize object on CUDA device (?P<device>\d{1,4}) but (?:torch\.cuda\.)?device_count\(\) is (?P<count>\d{1,4})
        deserialize object on CUDA device (?P<device>\d{1,4})
      summary: The checkpoint was saved from cuda:{device}, which this process does not have[[; it sees {count} GPU(s), numbered from 0]].
      advice:
        - Load it with torch.load(path, map_location="cuda:{renumbered}"), or with map_location="cpu" and then move the model.
        - Load it with torch.load(path, map_location="cuda:0"), or with map_location="cpu" and then move the model.

invalid-device-ordinal:
  statuses: [invalid-device]
  match: |
    (?:Assertion|Runtime|Value)Error: Invalid device (?:id|index|argument \d)
    Invalid GPU device (?P<device>\d{1,4})
    device_id cuda:(?P<device>\d{1,4}) is out of range
    You requested gpus?: \[[\d, ]+\] But your machine only has: \[\d
    Invalid CUDA '(?:--)?device[ =]\d[\d,]*' requested(?!.{0,300}?is_available\(\): False)
    'visible_device_list' listed an invalid (?:GPU|Device) id '(?P<device>\d{1,4})'
    Device (?P<device>\d{1,4}) is not recognized, available devices are
    insufficient CUDA devices for DDP
    Error: device cuda:(?P<device>\d{1,4}) is invalid
    (?:Device|GPU) id must be less than GPU count
  hints: |
    (?:invalid|bad|illegal) (?:(?:GPU|CUDA)(?: device)?[ _](?:id|index|ordinal|number)|device[ _]ordinal)
    (?:(?:GPU|CUDA)[ _:](?:device[ _])?(?:id |index |ordinal )?\(?(?P<device>[1-9]\d{0,2})\b|(?:GPU|CUDA device)[ _](?:id|index|ordinal))~(?:out of (?:range|bounds)|does not exist|(?:must|should) be (?:less|smaller)|(?:is )?not (?:a )?valid)
    (?:device[ _](?:id|index|ordinal)|local[ _]rank)~(?:out of (?:range|bounds)|(?:must|should) be (?:less|smaller)|exceeds|>=)~(?:GPU|device|CUDA)
    (?:@ASKED|(?:GPU|device)[ _](?:id|index))~(?:exceeds?|(?:larger|greater|more) than)~(?:available|visible|number of)~(?:GPU|device)s
    (?:available|visible) (?:GPU|CUDA device)s~(?:less|fewer|smaller) than
    (?:GPU|cuda:) ?(?P<device>[1-9]\d?) (?:is )?not available
    (?:more (?:GPU|CUDA device)s~than~available|not enough (?:available )?(?:GPU|CUDA device)s\b)
    (?:GPU|CUDA).{0,200}?\bonly (?:found |have |has |sees? )?[1-9]\d? (?:visible |available |CUDA )?(?:GPU|device|(?:is|are) (?:available|visible))(?! memory)
    \bonly (?:found |have |has |sees? )?[1-9]\d? (?:visible |available |CUDA )?GPU(?:s|\(s\))? (?:is |are |was |were )?(?:available|visible|found|detected)
    machine only has:? \[[^\]]{0,200}/gpu:0
    explicitly assigned to /device:GPU:(?P<device>[1-9]\d?) but available devices are[^\]]{0,400}GPU:0
    No slot '(?P<device>\d+)' specified on host
  derive: physical_gpu
  summary: The program requested a GPU number[[ ({device})]] that is not among its visible GPUs.
  notes: *numbering
  advice: >-
    Visible GPUs are numbered from 0, whatever their physical numbers: with CUDA_VISIBLE_DEVICES=3, use
    cuda:0. Do not start more ranks on a node (--nproc_per_node) than the GPU count that this prints:
  commands: python -c 'import torch; print(torch.cuda.device_count())'
  explains: [peer-died]

no-visible-gpu:
  derive: physical_gpu
  summary: The driver is installed, but no GPU is visible to this process.
  notes: *numbering
  advice: >-
    Usually the script sets CUDA_VISIBLE_DEVICES to a GPU that this machine does not have; remove that line.
    Under Slurm or HTCondor, the job must request a GPU.
  commands: |
    grep -rn CUDA_VISIBLE_DEVICES --include='*.py' --include='*.sh' .
    nvidia-smi -L
  explains: [checkpoint-device, jax-cuda-init, nccl-system-error]
  rules:
    - match: |
        No CUDA GPUs are available
        ProcessGroupNCCL is only supported with GPUs, no GPUs found
        No supported gpu backend found
        (?:GPU|CUDA)Accelerator@Q can not run on your system
        You requested gpus?: \[[\d, ]+\] But your machine only has: \[\]
        No visible GPU devices
        ^No devices were found$
      statuses: [no-device]
      unless_after: |
        failed call to cuInit
    - severity: warning
      match: |
        failed call to cuInit: .{0,80}?CUDA_ERROR_NO_DEVICE
    - hints: |
        \bno (?:@USABLE ){0,3}(?:GPU|CUDA(?:[- ](?:capable|enabled))? device)(?:s|\(s\))? (?:or \w+ )?(?:devices? )?(?:is |are |was |were |could be )?(?:found|available|detected|visible|present)
        \bno (?:usable|available|visible) (?:@USABLE )?(?:GPU|CUDA device)s?\b(?! memory)
        @CANNOT (?:find|detect|see) (?:an?|any) (?:\w+ ){0,2}(?:GPU|CUDA device)s?\b
        GPUs? (?:was |were )?requested~(?:not|none)~available
        (?:Error: |Exception: |\bbut )(?:CUDA|GPU) (?:device )?(?:is )?(?:not |un)available
        Torch is not able to use GPU
        \bno (?:GPU|CUDA) (?:resources|hardware) (?:is |are )?available
        Error: (?:An? )?(?:CUDA |NVIDIA )?GPU (?:is )?(?:required|needed)\b
        Failed to infer device type
        accelerator device when none is available
        Not enough GPU hardware devices available
        torch\.cuda\.is_available\(\) (?:should be True but )?(?:is|returns|returned) False
        Invalid CUDA '(?:--)?device[ =]\d[\d,]*' requested
      summary: The program found no GPU that it can use; the log does not say why.
      explains: []
      advice: >-
        The usual causes are a CUDA_VISIBLE_DEVICES that names no GPU here, a job or container without a GPU,
        and a CPU build of the framework. These commands show which one it is:
      commands: |
        nvidia-smi -L
        check

device-count-stale:
  match: |
    device(?:_index)? >= 0 && (?:static_cast<\w+>\()?device(?:_index)?\)? < (?:static_cast<\w+>\()?(?:num_gpus|(?:c10::cuda::)?device_count)
    0 <= device && \S{0,40}device\)? < device_allocator\.size\(\)
    CUDA call failed lazily at initialization with error: (?:device|Invalid device id)
  derive: physical_gpu
  summary: torch counted the GPUs before CUDA_VISIBLE_DEVICES changed, or counted whole GPUs on a MIG machine.
  notes: *numbering
  advice: >-
    Export CUDA_VISIBLE_DEVICES in the shell before Python starts, not in os.environ after importing torch.
    Under MIG, set it to the MIG-... name of one slice. This lists the names:
  commands: nvidia-smi -L
  explains: [peer-died]

cuda-oom:
  unless_after: |
    Ignoring|Hint: If you want|bytes on host|cudaHostAlloc|cudaMallocHost|pinned
  facts: |
    (?:Tried|trying|failed) to allocate (?P<tried>@SIZE)
    [(.] GPU (?P<device>\d{1,3})(?:;| has a total)
    (?P<total>@SIZE) total capacity
    total capaci?ty of (?P<total>@SIZE)
    (?P<free>@SIZE) (?:is )?free
    (?P<allocated>@SIZE) (?:already allocated|is allocated by PyTorch)
    (?P<reserved>@SIZE) reserved in total
    (?P<cached>@SIZE) (?:cached|is reserved by PyTorch but unallocated)
    this process has (?P<process>@SIZE)
    (?P<loading>serialization\.py).{0,600}?out of memory
  derive: [physical_gpu, memory_use]
  summary: >-
    The GPU[[ (cuda:{device})]] ran out of memory[[ on a request for {tried}]][[, with {free} of {total}
    free]].
  notes:
    - Under {setting}, the log's GPU {device} is physical GPU {physical}.
    - "{unrestricted?}CUDA_VISIBLE_DEVICES is not set in this shell; without it, GPU {device} is physical GPU {physical}."
    - >-
      {unrestricted?}If you meant another GPU, select it in CUDA_VISIBLE_DEVICES: torch.load puts tensors back
      on the GPU that saved them unless given map_location="cpu".
    - '{setting?}torch.load puts tensors back on the GPU that saved them unless given map_location="cpu".'
    - Other processes use about {held_by_others} of its memory.
  advice:
    - "{too_large?}That one tensor is larger than the whole GPU. Check its shape; lower the batch size or the input's size."
    - '{loading?}It happened inside torch.load. Load with torch.load(path, map_location="cpu"), then move the model.'
    - "{held_by_others?}Wait, or choose a free GPU with CUDA_VISIBLE_DEVICES. This shows the memory use of each GPU:"
    - "{fragmented?}torch's cached memory is fragmented. Turn on expandable segments (torch 2.1 or later), or lower the batch size."
    - Lower the batch size, or use mixed precision or gradient checkpointing; evaluate under torch.no_grad(). This shows whether others use the GPU too.
  commands: |
    export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True{fragmented?}
    nvidia-smi --query-gpu=index,memory.used,memory.total --format=csv
  explains: [peer-died]
  rules:
    - match: |
        \b(?:CUDA|HIP|GPU)(?: ran)? out of memory(?![^.\n]{0,120}\b(?:retrying|errors)\b)
        OutOfMemoryError: (?:Allocation on device|Out of memory (?:allocating|to allocate))
        Out of memory allocating [\d,]+ bytes \(allocated so far
        torch\.(?:cuda\.)?OutOfMemoryError:
        ran out of memory on your GPU
        Allocation on device \d+ would exceed allowed memory
        Failed to CUDA (?:calloc|malloc)(?: async)? \d+ bytes
        Failure to initialize cublas may be due to OOM
        OOM when allocating tensor(?!.{0,200}?by allocator (?:mkl)?cpu)
        RESOURCE[_ ]EXHAUSTED: (?:Out of memory|Failed to allocate (?:request|memory))
        Tried to allocate @SIZE\W{1,3}GPU
        Out of memory error on GPU
        Allocator \(GPU_\w+\) ran out of memory(?!.{0,200}?(?:not a failure|freed_by_count))
        BFCArena::Alloc.{0,200}?(?:Failed to allocate memory|is smaller than requested)
        Error Code 2: OutOfMemory
        std::bad_alloc: (?:out_of_memory|CUDA error|RMM failure)
        Dst tensor is not initialized
        ResourceExhaustedError.{0,200}?failed to allocate memory
      statuses: [out-of-memory]
      hints: |
        (?:out of|not enough|insufficient|(?:not|n't) have enough|exhausted|no more) (?:free |available )?(?:(?:GPU|CUDA|device|video)(?: device)? (?:memory|RAM)|VRAM)
        (?:@CANNOT (?:allocate|reserve)|error allocating)~(?:\b(?:GPU|CUDA\d*|device|video) (?:memory|buffer)|\bVRAM|(?:on|from) (?:the )?(?:GPU|CUDA|device))
        (?<!\bhost\s)(?<!CPU\s)@NOMEMORY(?!~(?:host|CPU|pinned|shared)) AND \bGPU|\bCUDA|\bVRAM|on device|\.cuh?\b|mem-fraction
        (?:cudaMalloc|cuMemAlloc)\w*(?:\([^\n]{0,80}\))? (?:retry )?failed(?![^\n]{0,20}[a-z]{4})
        Make sure you have enough GPU RAM
        No executable batch size found
        \bno (?:free |available )?(?:GPU memory|VRAM) (?:left|available|for)\b
    - match: |
        No available memory for the cache blocks
        on startup is less than desired GPU memory utilization
        larger than the (?:available KV cache memory|maximum number of tokens that can be stored in KV cache)
      summary: The model and its cache do not fit in the GPU memory that vLLM may use.
      notes: []
      advice: >-
        If others use the GPU, choose a free one or lower --gpu-memory-utilization. If not, raise it, lower
        --max-model-len, or use more GPUs. This shows the memory use of each GPU:

device-side-assert:
  match: |
    thread: \[[\d,]+\],? Assertion
    \.cuh?:\d+: [^\n]{0,300}?Assertion `[^`]{1,200}` failed
  statuses: [assertion]
  facts: |
    thread: \[[\d,]+\],? Assertion:? `(?P<assertion>[^`]{1,200})`
  summary: An assertion failed in a GPU kernel[[ ({assertion})]]. The problem is in the data or the code, not in the environment.
  notes: Usually a label is too large for the number of classes, or an index is too large for an embedding.
  advice: >-
    The traceback points at a later call, because kernels run asynchronously. Run it again on the CPU, or with
    this variable set, to see the real line:
  commands: export CUDA_LAUNCH_BLOCKING=1
  explains: [peer-died, cuda-oom]

dtype-mismatch:
  match: |
    (?:expected|Found dtype)\b.{0,70}?@TYPESTART(?P<first>@DTYPE)@TYPEEND.{0,50}?\b(?:got|found|but|does not equal|!=).{0,50}?@TYPESTART(?P<second>@DTYPE)@TYPEEND
    (?:same d?type|dtypes match|must have the type).{0,50}?@TYPESTART(?P<first>@DTYPE)@TYPEEND.{1,80}?@TYPESTART(?!(?P=first)\b)(?P<second>@DTYPE)@TYPEEND
    Input type \(.{0,20}?(?P<first>@DTYPE)@TYPEEND\) and (?:weight|bias) type \(.{0,20}?(?P<second>@DTYPE)@TYPEEND
    input tensor with (?P<first>@DTYPE) and (?:parameter|hidden) tensor with (?P<second>@DTYPE)\b
    result type (?P<first>@DTYPE) can't be cast to the desired output type (?P<second>@DTYPE)\b
    one of the following scalar types: (?P<first>@DTYPE)\b.{0,30}?but got.{0,20}?@TYPESTART(?P<second>@DTYPE)@TYPEEND
  hints: |
    @TYPESTART(?P<first>@DTYPE)@TYPEEND.{1,120}?@TYPESTART(?!(?P=first)\b)(?P<second>@DTYPE)@TYPEEND AND (?:@DIFFERS|the same|must match|wrong|conver(?:t|sion)|expected) AND type|tensor|\bnode\b
  # Python's own int and float, and the settings of a program, are not tensors.
  near: |
    RuntimeError|scalar type|dtype|\bOp\b|\bnode\b|(?:float|int)(?:16|32|64)|(?:half|double|long|float) tensor|tensor(?! size| shape)
  unless_after: |
    Warning: |ValidationError|supported types are|invalid combination of arguments|max (?:abs|rel)\w* (?:error|diff)
  derive: dtypes
  summary:
    - An operation was given both {first} and {second} tensors. The problem is in the code, not in the environment.
    - An operation was given tensors of two types. The problem is in the code, not in the environment.
  advice:
    - >-
      {float64?}NumPy and pandas create float64 (Double), and models use float32 (Float). Cast the data where
      it is loaded, with x = x.float() or array.astype("float32").
    - "{integer?}Class labels and indices must be Long (y = y.long()); inputs and regression targets Float (x = x.float())."
    - Cast the input to the model's type with x = x.to(next(model.parameters()).dtype), or run under torch.autocast.
  explains: [peer-died]
  rules:
    - when: dtypes
    - match: |
        RuntimeError: [\w ]{1,40} (?:must|should) have the same (?:dtype|scalar type)\.?$
      hints: ""
      derive: []
