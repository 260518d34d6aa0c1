# A library's own complaint about another's version. Clashes that no library words are read from the traceback.

version-requirement:
  derive: requirement
  facts: |
    (?:but found|but you have|found version|you have|Got|Installed version is|current version(?: is)?):? (?:version )?(?:@NAME(?:==| ))?@Q(?P<found>\d+\.\d[\w.+]*\w|\d+\.\d)
  summary:
    - "{complainer} needs {spec}[[, but {found} is installed]]."
    - "A package needs {spec}[[, but {found} is installed]]."
    - "{complainer} needs another version of {needed}[[ than {found}]]."
    - A package needs another version of {needed}.
    - A package needs another version of one of its dependencies.
  advice:
    - "{stack?}Use an older release of {complainer}, which repair searches for, or create an environment with a newer {needed}."
    - "{stack?}Use an older release of the package that asks, which repair searches for, or create an environment with a newer {needed}."
    - Install a version that fits. repair also tries other releases of the package that asks.
  commands: |
    pip-install {spec}{not_stack?}
    repair
  replaces: [package-missing, extra-missing]
  rules:
    - match: |
        Disabling (?P<needed>PyTorch) because PyTorch >= (?P<least>@VERSION) is required
      derive: [requirement, transformers_for_torch]
      summary: This transformers needs torch {least} or later, and ignores the torch that is installed[[ ({found})]].
      advice: Use an older transformers, or create an environment with a newer torch.
      commands: |
        pip-install {fitting}
        repair
    - match: |
        (?P<needed>@NAME)(?P<specifier>@SPECIFIER) is required for a normal functioning of this module
        (?P<needed>MM\w+)==(?P<found>\S+) is used but incompatible\. Please install \w+(?P<specifier>@SPECIFIER)
        (?P<complainer>Numba) needs (?P<needed>\w+) (?P<most>@VERSION) or less
        (?P<complainer>\w+) requires version '(?P<least>@VERSION)' or newer of '(?P<needed>@NAME)'
        (?:Contextual)?VersionConflict: \((?P<needed>@NAME) (?P<found>\S+) .{0,400}?Requirement\.parse\('[\w.-]+(?P<specifier>@SPECIFIER)
        require users to upgrade (?P<needed>torch) to at least v(?P<least>@VERSION)
        Detected (?:incompatible|mismatched) (?P<needed>Protobuf) Gencode/Runtime (?:major )?versions.{0,200}?gencode (?P<least>@VERSION)
      hints: |
        (?:requires?|needs?|install|upgrade to|only supports?|compatible with):? (?:the )?@Q(?P<needed>@PACKAGE)@Q (?:version |library )?(?P<specifier>@SPECIFIER)
        (?:requires?|needs?|install|upgrade(?: to)?) @Q(?P<needed>@PACKAGE)@Q (?:to )?(?:version )?v?(?P<least>@VERSION)(?: or (?:later|newer|higher|greater|above)|\+)
        @Q\b(?P<needed>@PACKAGE)@Q (?:version )?(?P<specifier>@SPECIFIER)@Q (?:is |must be )(?:required|needed|installed)
        (?:requires?|needs?) (?:an? |the )?(?:latest|newer|more recent) version of @Q(?P<needed>@PACKAGE)
        Found an incompatible version of (?P<needed>@NAME)\. Found version (?P<found>\S+), but only versions? above (?P<least>@VERSION)
        (?P<needed>@PACKAGE) version (?P<found>@VERSION) is (?:newer than and )?incompatible with (?P<complainer>\w+) version
        \b(?P<needed>@PACKAGE)@Q (?:version )?~(?:is too old|is outdated|version must be|Please (?:upgrade|update|downgrade))
        (?:upgrade|update|downgrade) (?:your |the )?(?:version of )?@Q(?P<needed>@PACKAGE)\b

model-too-new:
  rules:
    - match: |
        has model type @Q(?P<model>[\w.-]+)@Q but (?P<package>Transformers) does not recognize this architecture
        (?P<package>transformers)/models/auto/configuration_auto\.py(?:(?!Traceback).){0,600}?^KeyError: '(?P<model>[\w.-]+)'
        (?P<package>peft)/config\.py(?:(?!Traceback).){0,400}?got an unexpected keyword argument '(?P<model>\w+)'
    - match: |
        Can't get attribute '(?P<model>\w+)' on <module '(?P<package>(?!__main__)\w+)[\w.]*' from '[^']{0,300}-packages
      summary: The model was saved by another release of {package} than the installed one, which does not have {model}.
      advice: Install the release that saved it; that is usually a newer one.
    - match: |
        Tokenizer class (?P<model>\w+) does not exist or is not currently imported
      summary: The model was saved by a newer transformers than the installed one, which does not know {model}.
      commands: pip-upgrade transformers
    - match: |
        Model architectures \['(?P<model>\w+)'\] are not supported for now
      summary: The model is newer than the installed vllm, which does not know {model}.
      commands: pip-upgrade vllm
  derive: pypi_name
  summary: The model was saved by a newer {package} than the installed one, which does not know {model}.
  advice: Upgrade it. If it is already the newest, the model's page says which version or fork it needs.
  commands: pip-upgrade {package}
  replaces: [package-clash, version-requirement]

extra-missing:
  match: |
    requires the (?P<package>[\w-]+) library but it was not found in your environment
    requires the following packages that were not found in your environment: (?P<package>[\w-]+)
    the package (?P<package>flash_attn) seems to be not installed
    PackageNotFoundError: (?:No package metadata was found for )?(?:The ')?(?P<package>(?!torch\b|No package)[\w.-]*\w)
    DistributionNotFound: The '(?P<package>\w[\w.-]*)
    Missing optional dependency '(?P<package>@NAME)'
  hints: |
    ImportError:~(?:@ABSENT|requires|required|needs?|please|install).{0,200}?pip install (?:-U |--upgrade )?@Q(?P<package>\w[\w.-]*\w(?:\[[\w,-]+\])?)(?![\w.-]*[+:])
  unless: |
    Disabling PyTorch because
  derive: pypi_name
  summary: This feature needs {package}, which is not installed, or fails to import.
  advice: Install it. If it is installed, doctor shows why it does not import.
  commands: |
    pip-install {package}
    provision doctor[[ --prefix {prefix}]] --deep
  replaces: [package-missing]

requirements-conflict:
  match: |
    Cannot install (?P<wanted>[^\n]{1,300}?) because these package versions have conflicting dependencies
    ResolutionImpossible
    No solution found when resolving(?:(?!there (?:is|are) no versions? of|has no wheels|was not found in|Python).){0,1500}?(?:are incompatible|are unsatisfiable)
  facts: |
    The conflict is caused by: (?P<first>[^\n]{1,200})\n(?P<second>[^\n]{1,200})
  summary: The requirements contradict each other[[ ({wanted})]].
  notes: "{first}; {second}."
  advice: >-
    Remove or widen the pin on one side, or keep the two packages in separate environments. For an old
    project, create takes the versions of its time, and loosens pins that cannot hold:
  commands: provision create --from requirements.txt --upgrade
