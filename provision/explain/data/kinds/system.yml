# What the machine lacks or forbids, apart from CUDA.

system-library-missing:
  derive: [package, provider]
  rules:
    - match: |
        (?P<lib>lib(?:GL|gthread-2\.0|glib-2\.0|SM|Xext|Xrender|xcb)\.so\.\d): cannot open shared object
      near: |
        \bcv2\b|opencv
      summary: opencv-python needs {lib} for its windows, and this machine does not have it.
      advice: Use OpenCV's build for servers, which needs no such library. Or install the library, which needs no root.
      commands: |
        python -m pip uninstall --yes opencv-python opencv-contrib-python opencv-python-headless
        pip-install opencv-python-headless
    - match: |
        (?P<lib>lib(?!cu(?!rl|ps)|nv|nccl|npp|torch|c10|pyg|bitsandbytes|stdc\+\+|gcc_s|caffe|ibverbs)[\w+.-]{1,60}\.so[.\d]*): cannot open shared object
        cannot load library '(?P<lib>libsndfile\.so)|(?P<program>ffmpeg) is not properly installed
      unless_after: |
        NCCL|Could not load dynamic library|dlerror:|Failed to load image Python extension|Warning:
      summary:
        - "{lib} is needed[[ by {package}]], but this machine does not have it, or has another version."
        - FFmpeg's libraries are needed, but are missing or of a version that the package does not support.
      advice:
        - "{is_opengl?}Install it into a conda environment, which needs no root. If OpenCV asks for it, opencv-python-headless is enough."
        - "{conda_package?}Install it into a conda environment, which needs no root."
        - Install the library from conda-forge, which needs no root; or reinstall the package that needs it, so that both come from one source.
      commands: |
        conda-install {conda_package}
        doctor
    - match: |
        No module named '(?P<module>_(?:lzma|bz2|sqlite3|ctypes|ssl|tkinter|curses))'
      summary: This Python was compiled without {module}, as the machine lacked that library's headers.
      advice: Use a Python that has it. conda's does, and needs no root.
      commands: provision create
      replaces: [package-missing]

openmp-clash:
  rules:
    - match: |
        MKL_THREADING_LAYER=INTEL is incompatible with libgomp
      summary: MKL wants Intel's OpenMP, but GNU's is already loaded.
      advice: Tell MKL to use GNU's.
      commands: export MKL_THREADING_LAYER=GNU
    - match: |
        OMP: Error #15: Initializing \S+ but found
      summary: Two packages each bring a copy of the OpenMP runtime.
      advice: Install NumPy and torch both from pip or both from conda. Until then this lets it run, though results can be wrong.
      commands: export KMP_DUPLICATE_LIB_OK=TRUE
    - match: |
        (?P<library>/\S{1,400}\.so[\w.]*): cannot allocate memory in static TLS block
      summary: "{library} was loaded too late to get its thread-local storage."
      advice: Load it first.
      commands: export LD_PRELOAD={library}

not-writable:
  match: |
    error: externally-managed-environment
    Could not install packages due to an \w+: \[Errno (?:13|30)\]
    EnvironmentNotWritableError|NotWritableError|NoWritable(?:Envs|Pkgs)DirError
  summary: You may not install into this Python; it belongs to the system or to another user.
  advice: Create an environment of your own. Do not use sudo or --user, which breaks other environments.
  commands: provision create

index-unreachable:
  summary: The installer cannot reach a package index or a repository.
  replaces: [no-matching-release]
  rules:
    - match: |
        (?:CondaSSLError|Could not fetch URL \S+ There was a problem confirming the ssl certificate)
        invalid peer certificate: UnknownIssuer
      advice: A proxy probably signs with your site's own certificate. Use the system's certificates, rather than turning the check off.
      commands: export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt CONDA_SSL_VERIFY=/etc/ssl/certs/ca-certificates.crt
    - match: |
        fatal: unable to access '[^']+': (?:gnutls|Failed to connect|Could not resolve|OpenSSL|Operation timed|Recv failure)
        CondaHTTPError: HTTP (?:000|5\d\d)
        after connection broken by '(?:NewConnection|Proxy|ConnectTimeout)Error.{0,3000}?(?:No matching distribution|Could not install packages)
      advice: Compute nodes often have no network. Install on the login node, set https_proxy if your site has a proxy, or carry the packages over in a pack.
      commands: provision pack
