# conda's and mamba's own failures.

conda-terms:
  match: |
    CondaToS\w+Error
    Terms of Service have (?:not been accepted|been rejected)
  summary: conda wants consent to the terms of Anaconda's default channels, and cannot ask for it here.
  advice: Use conda-forge alone, which has no such terms. Or read the terms, and accept them before that command.
  commands: |
    conda create --override-channels -c conda-forge -n NAME python
    conda tos accept

conda-not-initialised:
  match: |
    Run 'conda init' before 'conda (?:de)?activate'
    Your shell has not been properly configured to use 'conda activate'
    Shell not initialized
  summary: conda's shell function is not loaded, as in any batch script.
  advice: Load it in the script before activating.
  commands: source "$(conda info --base)/etc/profile.d/conda.sh"

conda-cache-damaged:
  match: |
    CondaVerificationError|InvalidArchiveError|ChecksumMismatchError
    SafetyError: The package for \S+ located at
    Found incorrect download
  summary: A package in conda's cache is damaged, usually by a full disk or an interrupted download.
  advice: Check the free space, empty the cache, and install again.
  commands: conda clean --packages --tarballs

conda-broken:
  match: |
    Error while loading conda entry point: (?P<plugin>[\w-]+)
    chosen a non-default solver backend \(libmamba\) but it was not recognized
  summary: conda's own installation is inconsistent[[, so {plugin} does not load]]; its base mixes channels or is half updated.
  advice: Use the classic solver to bring the base environment to one channel.
  commands: conda install -n base --solver classic -c conda-forge --update-deps conda conda-libmamba-solver libarchive
  replaces: [system-library-missing, package-clash, package-missing]

conda-unsolvable:
  is_fallback: true
  facts: |
    (?:current channels:|nothing provides(?: requested)?) (?:- )?(?P<example>\w[\w.=<>*-]{0,60})
  rules:
    - match: |
        PackagesNotFoundError|does not exist \(perhaps a typo or a missing channel\)
      summary: conda's channels do not have a package or version that was asked for[[, such as {example}]].
      advice: >-
        Add the channel that has it (-c conda-forge), loosen its version, or install it with pip if it is a
        PyPI name. create does this for a whole file:
    - match: |
        UnsatisfiableError|Could not solve for environment specs|Found conflicts! Looking for incompatible
      summary: conda cannot satisfy these versions together[[, starting with {example}]].
      advice: >-
        Solve them all at once in a new environment, with a Python of the packages' time, and loosen the pins that
        the message names. create does this for a whole file:
  commands: provision create --from environment.yml
