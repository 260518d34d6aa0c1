# pip, uv, conda, mamba and pixi.

pip-out-of-memory:
  match: |
    /pip[/\\](?:_vendor|_internal|\w+\.py)(?:(?!Traceback).){0,1000}?^MemoryError
    \\pip\\_(?:vendor|internal)(?:(?!Traceback).){0,1000}?^MemoryError
    (?:Downloading|Using cached) .{1,300}?\.(?:whl|tar\.gz)(?![\w.])(?:(?!Successfully|Building wheel|Running setup|Downloading|Using cached).){0,600}?(?:Killed(?: pip[^\n]*)?|MemoryError|(?:code|status):? 137)$
    ^Collecting (?!package metadata)(?:(?!Successfully|^(?:step|epoch|iter)|Building wheel|Running setup|Collecting|package metadata).){0,600}?(?:Killed|^MemoryError|(?:code|status):? 137)$
    Installing collected packages:(?:(?!Successfully|Running setup).){0,2000}?Killed$
    Killed \S{0,200}(?:pip3?|python[\d.]* -m pip) install
    pip3? install [^\n]{0,300}(?:exit code|exit status|non-zero code):? 137
    Kill(?:ed)? process \d+ \(pip[\d.]*\)
    (?:cachecontrol|pip/_vendor|pip/_internal)(?:(?!Traceback).){0,1000}?(?:Memory is exhausted|Unable to allocate internal buffer|Cannot allocate memory)
    pip3? install [^\n]{0,300}\n(?:(?!Successfully|Building wheel|Running setup|\$ |^\++\s).){0,400}?^Killed$
  facts: |
    (?:Downloading|Using cached) (?:\S*/)?(?P<package>\w+)-\d\S+\.whl(?!.{0,1000}?(?:Downloading|Using cached) )
    Collecting (?P<package>\w[\w.-]{0,60})
  summary: pip ran out of memory[[ on {package}]]; it keeps a whole wheel in RAM in order to cache it.
  notes: Login nodes often limit each user's memory.
  advice: >-
    Turn the cache off (--no-cache-dir, or the variable below) and run the same install again. If that is not
    enough, install from a job with more memory, or install with provision, which streams wheels to disk.
  commands: |
    export PIP_NO_CACHE_DIR=1
    provision create
  replaces: [host-oom-killed]

disk-full:
  explains: [nccl-system-error]
  facts: |
    (?:Errno|os error) (?P<errno>28|122)\b
    (?:left on device|quota exceeded): '(?P<path>/[^'\n]{1,400})'
  advice: >-
    The full disk is often /tmp or the home folder, even when the destination has space. Find out which, then
    point TMPDIR, PIP_CACHE_DIR, UV_CACHE_DIR and CONDA_PKGS_DIRS at folders on a large disk.
  commands: |
    df -h "${TMPDIR:-/tmp}" "$HOME" .
    du -sh ~/.cache/* ~/.conda/pkgs
  rules:
    - match: |
        Dis[kc] quota exceeded
        \bEDQUOT\b
        \[Errno 122\]
      summary: Your disk quota is exceeded[[, at {path}]].
    - match: |
        No space left on device(?!: '/dev/shm)
        NoSpaceLeftError
        \[Errno 28\](?![^\n]{0,40}(?:inotify|/dev/shm))
        Not enough (?:free )?(?:disk space|space on (?:the )?disk)
        \bENOSPC\b(?!: System limit)
        database or disk is full
        PytorchStreamWriter failed writing file \S{1,80} file write failed
        enforce fail at inline_container\.cc:\d+\] \. unexpected pos \d+ vs \d+
        low on resource: ephemeral-storage|ephemeral local storage usage exceeds
      hints: |
        (?:out of|insufficient|not enough|(?:not|n't) have enough|no (?:more|free)) (?:free |available )?(?:disk|storage) space
        (?:not enough|insufficient|(?:not|n't) have enough) (?:free )?space (?:left )?(?:in|on|available)
        \b(?:disk|file ?system) (?:is )?full\b
      unless_after: |
        NCCL WARN|inotify|/dev/shm|</torch_|watch
      summary: A disk is full[[, at {path}]].

wheel-index-missing:
  derive: stack_for_requirement
  summary: "{requirement} is not on the index that was searched."
  replaces: [no-matching-release]
  rules:
    - match: |
        @NOVERSION (?P<requirement>@PYG(?: =+ [\w.]+\+[\w.]*\w))
        (?:@NOVERSION|Because) (?P<requirement>pyg[_-]lib(?:[<>=]+[\w.+]*\w)?)(?! depends)
      advice: PyG's compiled packages are only on PyG's own page for each torch and CUDA; pass it to pip with -f, or let create find the right page.
      commands: provision create --with-pyg-ext
    - match: |
        @NOVERSION (?P<requirement>@NAME(?:\[[\w,-]{1,60}\])?(?:\{[^}]{0,200}\})? (?:[=~>]=* |\(=*)[\w.*]+\+(?:cu|cpu|pt|torch|rocm)[\w.]*(?<!\.)\)?)
        depends on (?P<requirement>@NAME \([\w.]+\+(?:cu|cpu)\w*\)) which doesn't match any versions
        (?P<requirement>@NAME==[\w.]+\+(?:cu|cpu)\w*) was not found in the package registry
        (?:not available from current channels|ResolvePackageNotFound):.{0,1000}?- (?P<requirement>@NAME=+[\w.]+\+cu\d+)
      notes: That build exists for Python {pythons}.
      advice: >-
        Versions with a +cu or +cpu tag are only on the project's own index, and only for some Python
        versions. Pass that index with --extra-index-url, or let create download the build.
      commands: provision create[[ --torch {stack_torch} --cuda {stack_cuda}]]
      replaces: [env-file-wrong-platform, no-matching-release]

cuda-virtual-package-missing:
  match: |
    nothing provides (?:requested )?__cuda\b
    __cuda\b[^\n]{0,40}?,? (?:which is missing on the system|for which no candidates were found)
    Virtual package '__cuda[^']{0,20}' does not match
    No candidates (?:were )?found for __cuda
    __cuda\b.{0,1000}?Your installed (?:version|CUDA driver) is: not available
    missing virtual packages?:? .{0,20}?__cuda
    requires __cuda\b[^\n]{0,40}?, but none of the providers
    constraint __cuda\b[^\n]{0,30}? conflicting with __cuda
    (?:not available from current channels|ResolvePackageNotFound):.{0,500}?- (?:[^\n]{0,200}-> )?__cuda\b
  hints: |
    \b__cuda\b~(?:@ABSENT|not provided|cannot be (?:installed|satisfied))
    (?:@CANNOT|\bno|missing)~virtual package~\b__cuda\b
  facts: |
    __cuda\b[^\n]{0,30}? needed by (?P<package>\w[\w.-]{0,60}?)-\d
    (?P<package>\w[\w.-]{0,60}) [^\n]{0,200}would require __cuda
  summary: The solver found no suitable NVIDIA driver, so it refuses CUDA builds[[ of {package}]].
  advice: >-
    That is normal on a login node. Set the variable below to the 'CUDA Version' that nvidia-smi shows on the
    GPU nodes, and solve again. For pixi, set cuda under [system-requirements].
  commands: export CONDA_OVERRIDE_CUDA=12.6
  replaces: [env-file-wrong-platform]

env-file-wrong-platform:
  summary: The environment file pins packages or builds that its channels do not have for this platform[[, such as {example}]].
  advice: >-
    It was exported on another operating system, or long ago. Delete the build strings and the
    platform-specific packages from the file, or let create do that:
  commands: provision create --from environment.yml
  replaces: [no-matching-release]
  match: |
    ResolvePackageNotFound:.{0,2000}?- (?P<example>@NAME=+[\w.]+=\w+)
    ResolvePackageNotFound: - (?P<example>@NAME[\s=][\w.=* ]{1,60})
    (?:ResolvePackageNotFound|not available from current channels):.{0,2000}?- (?P<example>@FOREIGN)\b
    not available from current channels:.{0,2000}?- (?P<example>@NAME=+[\w.]+=\w*h[0-9a-f]{7}_\d+)
    ResolvePackageNotFound:.{0,500}?- (?P<example>cudatoolkit|cudnn|nccl|libgcc-ng|libstdcxx-ng|pytorch-cuda)\b
    Packages missing in current [\w-]+ channels: - (?P<example>@NAME [\w.]+ \w+)$
    nothing provides requested (?P<example>@FOREIGN|@NAME =*[\w.]+ \w*h[0-9a-f]{7}_\d+)\b
    Platform: (?:osx|win)-.{0,500}?not available from current channels:.{0,2000}?- (?P<example>@LINUXONLY|cudatoolkit|nccl)\b
    not available from current channels:.{0,2000}?- (?P<example>@LINUXONLY|cudatoolkit|cudnn|nccl|pytorch-cuda)\b(?=.{0,2500}?/osx-)
    (?:nothing provides requested|not available from current channels:.{0,2000}?-) (?P<example>@LINUXONLY)\b
    (?P<example>\b@FOREIGN\b[^\n]{0,40}?|\b@NAME =+[\w.]+ \w*h[0-9a-f]{7}_\d+) does not exist \(perhaps a typo
    (?:nothing provides|requires) (?P<example>__(?:win|osx))\b
    @NOVERSION (?P<example>pywin32|pywinpty|pypiwin32|pyobjc\S*|windows-curses|tensorflow-m(?:acos|etal)|triton-windows)
    No candidates were found for (?P<example>@FOREIGN)\b
    (?P<example>nvidia-[\w-]+cu1\d|triton)\S{0,30} [@].{0,200}?can't be installed because it doesn't have a source distribution or wheel for the current platform
