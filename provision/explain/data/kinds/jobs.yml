# Several processes, and the host's memory.

nccl-duplicate-gpu:
  match: |
    Duplicate GPU detected(?: : rank (?P<rank>\d+) and rank (?P<other_rank>\d+))?
    Multiple Ranks are using the same GPU
    rank \d+ and rank \d+ both on CUDA device
  hints: |
    (?:ranks|processes)~(?:use|using|share|sharing|on|assigned to) the same (?:GPU|CUDA device)
  facts: &version |
    NCCL version:? (?P<nccl>@VERSION)
  derive: physical_gpu
  summary: Two ranks[[, {rank} and {other_rank},]] use the same GPU, which NCCL does not allow.
  notes: Under {setting}, {numbering}.
  advice: >-
    Call torch.cuda.set_device(int(os.environ["LOCAL_RANK"])) before init_process_group, remove any fixed
    cuda:0, and do not start more ranks on a node than the GPU count that this prints:
  commands: python -c 'import torch; print(torch.cuda.device_count())'
  explains: [peer-died]

nccl-system-error:
  facts: *version
  rules:
    - match: |
        Error while (?:creating|attaching to) shared memory segment (?P<path>/dev/shm)?
        failed to extend (?P<path>/dev/shm)/nccl
        NCCL WARN (?:Call to )?(?:posix_fallocate|shm_open) failed
        NCCL WARN [^\n]{0,100}?(?:shared memory segment|/dev/shm)
      summary: NCCL cannot get shared memory; /dev/shm is too small or not writable.
      advice: >-
        Enlarge it: docker's --shm-size=8g or --ipc=host; on Kubernetes, an emptyDir with medium Memory at
        /dev/shm. Until then, NCCL can run without shared memory, but more slowly.
      commands: |
        df -h /dev/shm
        export NCCL_SHM_DISABLE=1
      replaces: [disk-full]
    - match: |
        NCCL WARN Bootstrap : no socket interface found
        NCCL WARN (?:Call to (?!cu)\w+|socket\w+ ?:|Net ?: Call to \w+)~(?:failed|returned)(?![^\n]{0,80}retrying|.{0,2000}?Init COMPLETE)
        NCCL WARN [^\n]{0,160}?(?:\bres=|retcode )2\b
        NCCL (?:error|failure)~\bsystem error
      statuses: [nccl-system]
      summary: A system call failed inside NCCL[[ {nccl}]]; this log does not say which.
      advice: >-
        Run it again with NCCL's own log, and read its first WARN line. The usual causes are a small /dev/shm,
        the wrong network interface (set NCCL_SOCKET_IFNAME), and another rank that died first.
      commands: |
        export NCCL_DEBUG=INFO
        df -h /dev/shm

dataloader-shm:
  summary: The DataLoader's workers ran out of shared memory (/dev/shm).
  advice: >-
    Enlarge it: docker's --shm-size=8g or --ipc=host; on Kubernetes, an emptyDir with medium Memory at
    /dev/shm. Or lower num_workers, prefetch_factor or the batch size; num_workers=0 needs none.
  commands: df -h /dev/shm
  replaces: [disk-full]
  explains: [peer-died]
  rules:
    - match: |
        DataLoader worker \(pid \d+\) is killed by signal: (?P<signal>Bus error)
        Unexpected bus error encountered in (?:DataLoader )?worker
        unable to write to file </torch_
        unable to (?:allocate shared memory|open shared memory object|mmap \d+ bytes from file) ?(?:\(shm\) for file )?</torch_(?![^\n]{0,100}Too many open)
        workers are out of shared memory
        unable to (?:resize file|allocate shared memory\S*(?: for file)?) </?torch_
    - hints: |
        (?:insufficient|not enough|out of|too little) (?:shared memory \(shm\)|shm\b|/dev/shm)
        (?:DataLoader|worker)~(?:insufficient|not enough|out of) shared memory
        /dev/shm~(?:No space left|too small|is full|insufficient|not enough)
        (?:No space left|insufficient|not enough)~/dev/shm
        exceeds~/dev/shm
      summary: The program ran out of shared memory (/dev/shm).

host-oom-killed:
  summary: The process was killed for using too much of the host's memory (RAM, not the GPU's).
  advice: >-
    Request more memory: --mem under Slurm, request_memory under HTCondor, resources.limits.memory on
    Kubernetes. Or use less: every DDP rank and every DataLoader worker keeps its own copy of the data, so
    lower num_workers or memory-map the data from disk. These show the memory and its limit:
  commands: |
    free -h
    cat /sys/fs/cgroup/memory.max
  explains: [nccl-system-error]
  rules:
    - match: |
        Killed signal terminated program (?:cc1plus|cicc)
        internal compiler error: Killed
        '(?:cicc|ptxas)' died due to signal 9
        Killed signal terminated program
        cc1plus: out of memory|virtual memory exhausted
        (?:ld|collect2)\b[^\n]{0,30}terminated with signal 9
        ^Killed\n(?:ninja: build stopped|\[\d+/\d+\] )
        FAILED: \[code=137\]
      summary: The compiler was killed for using too much of the host's memory.
      advice: Compile fewer files at a time, and build again.
      commands: export MAX_JOBS=2
    - match: |
        Detected \d+ oom[_-]kill events?
        OOMKilled(?!"?: false)
        out of memory: Kill(?:ed)? process
        task \d+: Out Of Memory
        \bOUT_OF_ME(?:MORY|\+) \d+:\d+
        Exceeded (?:job|step) memory limit
        job \d+ exceeded memory limit
        gone over (?:cgroup )?memory limit
        TERM_MEMLIMIT
        due to (?:the node running low on memory|memory pressure \(OOM\))
        The node was low on resource: memory
        invoked oom-killer|oom-kill:constraint|Memory cgroup out of memory
        killed by the cgroup out-of-memory handler
        OOM Killed\b
        (?:PBS: )?job killed: v?mem \w+ exceeded limit
        State: OUT_OF_MEMORY|RayOutOfMemoryError
        crashed after using all available RAM|tried to allocate more memory than is available
      hints: |
        killed~(?:\bOOM\b|out.of.memory|memory (?:limit|usage|pressure)|too much memory)
        (?:\bOOM|out.of.memory)[ -]kill(?:ed|er)
        (?:job|process|task|container|worker|pod)\b~exceed(?:ed|s|ing) (?:its |the |their )?(?:\w+ )?(?<!GPU\s)(?<!shared\s)memory limit
        (?:not enough|insufficient|out of|requires more) (?:free |available )?(?:(?:system|host|CPU|physical|main) (?:memory|RAM)|RAM\b)
        Torch: not enough memory
      unless: |
        potential root causes
    - match: |
        DefaultCPUAllocator: (?:can't allocate memory|not enough memory)
        Errno 12\] Cannot allocate memory
        bytes on host: CUDA_ERROR_OUT_OF_MEMORY
        ^memory allocation of \d+ bytes failed
        ArrayMemoryError: Unable to allocate
        CondaMemoryError:
        ^MemoryError(?::? ?$|: (?:bad allocation|Unable to allocate|out of memory))
        (?:what\(\):|MemoryError:) {1,2}std::bad_alloc$
        Unable to allocate @SIZE for an array
        unable to mmap \d+ bytes from file <(?!/torch_).{0,300}?Cannot allocate memory
        Cannot allocate memory \(os error 12\)
      summary: The process ran out of the host's memory (RAM, not the GPU's).
    - match: |
        is killed by signal: (?P<signal>Killed)
        (?:^|(?<![a-z]\s)(?<![a-rt-z]))(?P<signal>(?-i:Killed))(?:: 9)?$
        ^[*`]+(?P<signal>(?-i:Killed))[*`]+$
        ^(?:zsh:|(?:\[\d+\] )?(?:[+-] )?\d{2,8})\s(?-i:killed)\s(?:python|torchrun|\./)
        ^(?P<signal>已杀死|Getötet|Processus arrêté|Убито|強制終了|죽었음|Terminado \(killed\))$
        : line \d+: \d+ (?P<signal>Killed)
        ^\[\d+\][+-]? (?:\d+ )?(?P<signal>Killed)
        \bexitcode ?: -9\b
        Signal 9 \((?P<signal>SIGKILL)\) received
        terminated with signal (?P<signal>SIGKILL)
        died with <Signals\.(?P<signal>SIGKILL)
        (?:exited|terminated|killed|died)(?: on| by| with| due to| from)? signal:? (?:9\b|(?P<signal>SIGKILL|Killed))
        signal: (?P<signal>killed)$
        exit codes of the workers are \{(?P<signal>SIGKILL)
        KILLED BY SIGNAL: 9
        task \d+: (?P<signal>Killed)
        (?:exit|return)(?:ed with|ed)?[ _](?:code|status)(?: of| was)? (?:[:=] )?(?:137|-9)\b
        terminated with code -9\b
      unless: |
        Exited with exit code \d{1,2}(?!\d).{0,600}?Terminating (?:job step|StepId).{0,600}?task \d+: Killed
        DUE TO (?:TIME LIMIT|PREEMPTION|NODE FAILURE)|\*\*\* (?:JOB|STEP) \S+ ON \S+ CANCELLED|forcefully exiting via|potential root causes|KeyboardInterrupt|kill -9
      summary: The process was killed (SIGKILL). Unless someone stopped it, the host's memory (RAM, not the GPU's) ran out.
