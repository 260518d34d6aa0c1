# The dynamic loader, and which copy of a package Python finds.

libstdcxx-system-shadows:
  match: &libstdcxx |
    (?P<loaded>@PATHlibstdc\+\+\.so[.\d]*): version @Q(?P<needs>(?:GLIBCXX|CXXABI)_[\w.]*\d)@Q not found(?: \(required by (?P<required_by>@FILE))?
    (?P<loaded>@PATHlibgcc_s\.so[.\d]*): version @Q(?P<needs>GCC_[\d.]*\d)@Q not found(?: \(required by (?P<required_by>@FILE))?
  summary:
    - "{loaded} was loaded from outside the environment, and it is too old: it does not provide {needs}."
    - The C++ library that was loaded is too old for this package[[; it does not provide {needs}]].
  notes: Needed by {required_by}.
  advice: >-
    The environment's own copy must load first; repair sets that up and tests it. Do not put the environment's
    whole lib/ folder on LD_LIBRARY_PATH, because that breaks ssh and git.
  commands: repair
  explains: [pyg-backend-missing, jax-cuda-init, tf-lib-missing]
  rules:
    - derive: loaded_copy
      when: other_copy
    - match: |
        version @Q(?P<needs>(?:GLIBCXX|CXXABI)_[\d.]*\d)@Q not found
        version (?P<needs>(?:GLIBCXX|CXXABI)_[\d.]*\d) not defined in file libstdc
        (?P<needs>(?:GLIBCXX|CXXABI)_[\d.]*\d)@Q (?:was |is )?not found
        undefined reference to [^\n]{1,300}?[@](?P<needs>(?:GLIBCXX|CXXABI)_[\d.]*\d)
        undefined reference to [^\n]{1,300}?, version '(?P<needs>(?:GLIBCXX|CXXABI)_[\d.]*\d)
        undefined symbol: (?:_ZSt28__throw_bad_array_new_lengthv|_ZNSt15__exception_ptr13exception_ptr(?:9_M_addref|10_M_release)Ev|__cxa_call_terminate)
      # The second is a linker that found no libstdc++ at all, as in DeepSpeed's probe at every start.
      unless: |
        libstdc\+\+\.so[.\d]*: version
        libcufile\.so: undefined reference

libstdcxx-env-too-old:
  match: *libstdcxx
  derive: loaded_copy
  when: own_copy
  summary: The environment's own {loaded} is too old; it does not provide {needs}.
  notes: Needed by {required_by}.
  advice: >-
    Update libstdcxx from conda-forge; repair does that and tests it. Do not delete or overwrite the file,
    which other environments may share through a hard link.
  commands: repair
  explains: [pyg-backend-missing]

glibc-too-old:
  match: |
    version @Q(?P<needs>GLIBC_(?:2\.[\d.]*\d|ABI_\w+))@Q not found(?: \(required by (?P<required_by>@FILE))?
    version (?P<needs>GLIBC_2\.[\d.]*\d) not defined in file
    nothing provides __glibc >=(?P<needs>2\.\d+)
    __glibc >=(?P<needs>2\.\d+)\S{0,30} (?:which is missing|for which no candidates)
    (?P<needs>GLIBC_2\.[\d.]*\d)@Q (?:was |is )?not found
    __glibc\[version='>=(?P<needs>2\.\d+).{0,1000}?Your installed version is
    You're on Linux \(`manylinux_2_\d+_\w+`\), but~only has wheels for~(?P<needs>manylinux_2_\d+)
  hints: |
    (?:requires?|needs?) (?:at least )?(?:GLIBC|GNU libc)[ _](?:version )?(?:>= ?)?(?P<needs>2\.\d+)
    __glibc ?>= ?(?P<needs>2\.\d+) AND @ABSENT|@DIFFERS|@CANNOT
  facts: |
    while importing '(?P<package>@NAME)'
  derive: package
  summary: This machine's glibc is too old for [[{package}, ]]a binary that needs {needs}.
  notes: Needed by {required_by}.
  advice: >-
    conda cannot supply glibc, and replacing it by hand breaks the machine. Use an older wheel of that package
    or its conda-forge build, or build it here. Run this on the same machine to get builds that fit:
  commands: provision create[[{pyg?} --with-pyg-ext]]
  explains: [pyg-backend-missing]

exec-stack:
  match: |
    (?P<lib>@PATH\.so[\w.]*): cannot enable executable stack
    cannot enable executable stack
  summary: A library[[, {lib},]] asks for an executable stack, which glibc 2.41 and later refuse.
  advice: >-
    Install a newer build of the package that contains it. Until then, glibc 2.42 and patched builds of 2.41
    allow it for this shell with:
  commands: |
    export GLIBC_TUNABLES=glibc.rtld.execstack=2
    doctor

env-libs-break-system-tools:
  facts: |
    /(?P<lib>lib[\w+-]+\.so[.\d]*): no version information
    undefined symbol: (?P<symbol>\w+)
  summary: A system program loaded the environment's libraries[[ ({lib})]] instead of its own.
  advice: >-
    That happens when the environment's lib/ is on LD_LIBRARY_PATH. Remove it, in this shell and in the
    ~/.bashrc or activation script that sets it; doctor shows which script that is.
  commands: |
    unset LD_LIBRARY_PATH
    doctor
  rules:
    - match: |
        /lib(?:64)?/(?:[\w-]+/)?libp11-kit\.so[.\d]*: undefined symbol: ffi_\w+
        (?:(?<![\w./-])/(?:usr/)?lib(?:64)?/(?:[\w-]+/)?lib(?:k5crypto|krb5|ssh|ldap|curl|crypto|ssl)[\w.-]*|/usr/s?bin/\w+|\bssh): (?:undefined )?symbol:? \w+,? version (?:OPENSSL|krb5|k5crypto)\w+
        OpenSSL version mismatch\. Built against \w+, you have \w+
        ^(?:/usr)?/(?:s?bin|lib\w*)/(?!\S*python)\S{1,200}: (?:symbol lookup|relocation) error: (?:/usr)?/(?:s?bin|lib(?:64)?)/(?!\S*(?:libcu|libnv|libc\.|python))\S{1,200}: (?:undefined )?symbol
        (?:conda|mamba|miniforge|envs)\S{0,200}/lib/(?P<lib>lib(?!stdc|gcc_s)[\w+-]+\.so[.\d]*): version @Q[\w.]+@Q not found \(required by (?:/usr/|/lib|/s?bin/|[\w-]+\))
        (?:conda|mamba|miniforge|envs)\S{0,200}/lib/(?P<lib>lib(?:tinfo|ncurses|readline)\w*\.so[.\d]*): undefined symbol
        (?<![\w./-])(?:(?:/usr)?/(?:s?bin|lib\w*)/(?!\S*python)\S{1,100}|@TOOL): (?:symbol lookup|relocation) error: \S{0,200}(?:conda|mamba|miniforge|/envs/)\S{0,200}/(?P<lib>lib[\w+-]+\.so[.\d]*):
        (?<![\w./-])@TOOL: (?:symbol lookup|relocation) error: (?:/usr)?/lib(?:64)?/(?!\S*(?:libcu(?!rl)|libnv|libc\.))\S{1,200}: (?:undefined )?symbol
        \b(?:bash|sh|awk|vim?|gdb): symbol lookup error: \S{0,200} undefined symbol: (?:rl_|_nc_|mpfr_|UP\b)
    - severity: warning
      match: |
        (?:conda|mamba|miniforge|envs?/|pixi)\S{0,200}lib/(?P<lib>lib[\w+-]+\.so[.\d]*): no version information available(?! \(required by \S*(?:conda|mamba|miniforge|envs/|site-packages))
        \b(?P<lib>lib(?:tinfo|ncurses)w?\.so\.6): no version information available \(required by (?:/usr/|/bin/|[\w-]+\))

user-site-shadows:
  severity: warning
  summary: Packages in {user_site} are imported ahead of the environment's own.
  notes: The same traceback also has files from {prefix}.
  advice: They were installed with pip's --user. Hide them from Python, then install what is missing into the environment.
  commands: |
    export PYTHONNOUSERSITE=1
    doctor
  explains: [wrong-build, package-missing]
  rules:
    - match: |
        (?P<user_site>@PATH/\.local/lib/python[\d.]+/site-packages)/\S{1,200}(?: line \d+,|:\d+,?)? in <module>
        (?:Import|Attribute|OS)Error: (?:(?!File ).){0,200}?(?P<user_site>@PATH/\.local/lib/python[\d.]+/site-packages)
      near: |
        (?<!/\.local)(?<![\s"]/usr)(?<!/usr/local)/lib/python[\d.]+/site-packages/(?!ipykernel|IPython|pip/|_pytest|pluggy)
    - match: |
        (?P<user_site>@PATH/\.local/lib/python[\d.]+/site-packages)/.{0,400}?^(?:Import|ModuleNotFound|Attribute)Error\b
      near: |
        (?:conda|mamba|miniforge|/envs/)\S{0,200}/(?:lib/python3|bin/)
    - match: |
        (?P<user_site>@PATH/\.local/lib/python[\d.]+/site-packages)/(?!ipykernel|IPython)(?:(?!File ["~/]).){0,400}?^TypeError: [^\n]{0,200}?(?:unexpected keyword|positional argument|Descriptors cannot)
      near: |
        (?:conda|mamba|miniforge|/envs/)\S{0,200}/lib/python[\d.]+/site-packages/(?!ipykernel|IPython|pip/|_pytest|pluggy)

mkl-ijit:
  match: |
    undefined symbol: (?P<symbol>iJIT_\w+)
    undefined reference to @Q(?P<symbol>iJIT_\w+)
    (?P<symbol>iJIT_\w+)@Q (?:is )?(?:not found|undefined)
  summary: This torch needs {symbol}, which MKL dropped in 2024.1.
  advice: Downgrade to mkl 2024.0; repair does that and tests the import.
  commands: repair
