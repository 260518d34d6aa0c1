"""Turns what people type, in a flag or in a recipe, into checked values."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from difflib import get_close_matches

from provision.catalog import FRAMEWORKS, Source, load_catalog
from provision.catalog.shims import shims
from provision.core import BadInput, Remedy, Version, invalid_value, next_step, pip_name, redact, suggest
from provision.core.specs import BARE_ADDRESS
from provision.recipe.model import FEATURES, OMISSIONS, AsOf, CudaChoice, HeldBack

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
_CONDA_SPEC = re.compile(
    rf"(?:{_NAME}(?:/{_NAME})*::)?({_NAME})([ =<>!~\[][ \w.*+,|=<>!~\[\]'\"()-]*)?", re.ASCII
)
_URL = re.compile(r"(https?|file)://[!-~]+")
# Activation manages these itself, or a shell would stop working without its own value.
_RESERVED_VARIABLES = re.compile(
    r"PATH|LD_LIBRARY_PATH|IFS|PWD|_|_PROVISION\w*|CONDA_PREFIX|CONDA_DEFAULT_ENV"
    r"|status|path|argv|version|history|hostname|options|SHLVL|E?UID|E?GID|PPID|LINENO|RANDOM|SECONDS"
)


def parse_cuda(text: str) -> CudaChoice:
    word = text.strip().lower()
    if word in ("auto", "cpu"):
        return "auto" if word == "auto" else "cpu"
    number = re.sub(r"^\+?(cuda|cu)[ =-]?", "", word)
    if found := re.fullmatch(r"([0-9]{1,2})\.([0-9]{1,2})(\.[0-9]+)?|([0-9]{2})([0-9])", number):
        return Version.parse(f"{int(found[1] or found[4])}.{int(found[2] or found[5])}")
    if re.fullmatch(r"[0-9]{2}", number):
        return Version.parse(number)
    raise invalid_value(f"'{text}' is not a CUDA version.", "Give one such as 11.7, or auto, or cpu.")


def parse_choice(key: str, text: str) -> CudaChoice | Source | None:
    """Parses the value of one of the STACK_KEYS."""
    if key in FRAMEWORKS:
        return _framework_version(key, text)
    return {"cuda": parse_cuda, "python": parse_python, "source": parse_source}[key](text)


def _framework_version(name: str, text: str) -> Version | None:
    framework = load_catalog().frameworks[name]
    if "+" in text and framework.index:
        version, _, tag = text.partition("+")
        summary = f"'{text}' names both a {name} and a variant."
        raise invalid_value(summary, f"Give {name} {version} and cuda {tag} separately.")
    pattern = r"[0-9]{1,2}(\.[0-9]{1,2}){0,2}"
    return _optional_version(text, pattern, framework.display_name, framework.example_version)


def parse_python(text: str) -> Version | None:
    return _optional_version(text, r"[23]\.[0-9]{1,2}(\.[0-9]{1,2})?", "Python", "3.10")


def _optional_version(text: str, pattern: str, what: str, example: str) -> Version | None:
    number = text.strip().lower().lstrip("=v").removesuffix(".*")
    if number == "auto":
        return None
    if not re.fullmatch(pattern, number):
        raise invalid_value(f"'{text}' is not a {what} version.", f"Give one such as {example}, or auto.")
    return Version.parse(number)


def parse_as_of(text: str) -> AsOf:
    if text.strip().lower() == "none":
        return "none"
    # A YAML editor may add a time of day. Forms such as 01/02/2024 are ambiguous, and are refused.
    found = re.fullmatch(r"(20\d\d)[-/.](\d\d?)[-/.](\d\d?)(?:[T ]\d\d:[\d:.]+Z?)?", text.strip(), re.ASCII)
    with suppress(ValueError):
        if found:
            return date(*map(int, found.groups()))
    raise invalid_value(
        f"'{text}' is not a date.", "Give the year, month and day, such as 2024-01-30, or none."
    )


def parse_held_back(text: str) -> HeldBack:
    limit, _, why = text.partition(", because ")
    if version := re.fullmatch(r"<(\d[\w.!]*)", limit, re.ASCII):
        return HeldBack(version[1], why)
    if (day := parse_as_of(limit)) == "none":
        raise invalid_value("A package cannot be held back to 'none'.", "Delete that line instead.")
    return HeldBack(day, why)


def parse_command(text: str) -> str:
    if not text or "\0" in text:
        raise invalid_value("A check must be a shell command.", "Write it like: python -c 'import mylab'")
    return text


def parse_folder(text: str) -> str:
    if not text or not text.isprintable() or text.startswith(("/", "~")):
        raise invalid_value(f"'{text}' is not a path relative to the project.", "Write it like . or src.")
    return text


def parse_shim(text: str) -> str:
    if text not in shims():
        raise invalid_value(f"provision has no shim for '{text}'.", suggest(text, shims()))
    return text


def _one_of(text: str, choices: Iterable[str], what: str) -> str:
    word = text.strip().lower().replace("_", "-")
    if word not in choices:
        raise invalid_value(f"'{text}' is not {what}.", suggest(word, choices))
    return word


def parse_source(text: str) -> Source | None:
    word = _one_of(text, ["auto", *(source.value for source in Source)], "a source of torch builds")
    return None if word == "auto" else Source(word)


def parse_feature(text: str) -> str:
    return _one_of(text, FEATURES, "something that provision can add")


def parse_companion(text: str) -> str:
    return _one_of(text, (*load_catalog().omittable, *OMISSIONS), "a package that can be left out")


def parse_stack_part(text: str) -> str:
    """A named environment may also take back a companion that the default leaves out."""
    return _one_of(text, (*FEATURES, *load_catalog().omittable), "something that provision can add")


def parse_omission(text: str) -> str:
    """--without also removes what an earlier --with added to the recipe."""
    choices = (*load_catalog().omittable, *FEATURES)
    if re.fullmatch(_NAME, text) and not get_close_matches(text.lower(), choices, cutoff=0.8):
        summary = f"--without is for parts of the stack ({', '.join(choices)}), and '{text}' is not one."
        raise invalid_value(summary, Remedy("To remove a package of your own:", next_step("remove", text)))
    return _one_of(text, choices, "something that can be left out")


def parse_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", text) or text in ("base", "root"):
        fix = "Use letters, digits, dots and dashes; 'base' and 'root' are conda's own."
        raise invalid_value(f"'{text}' cannot be an environment's name.", fix)
    return text


def parse_channel(text: str) -> str:
    if not re.fullmatch(rf"{_NAME}(/{_NAME})*", text) and not _URL.fullmatch(text):
        raise invalid_value("A channel must be a name or a URL.", "Write it like conda-forge.")
    return _refuse_secrets(text)


def parse_address(text: str) -> str:
    if not _URL.fullmatch(text):
        raise invalid_value(
            "An index or a page of links must be a URL.", "For a wheel in the project, use `local`."
        )
    return _refuse_secrets(text)


def _refuse_secrets(text: str) -> str:
    if redact(text) != text:
        summary = "An address holds a password or a token, which would be committed."
        fix = "Write ${NAME} in its place and export that variable, or put it in ~/.netrc."
        raise BadInput(summary, code="secret-in-address", fix=fix)
    return text


def parse_local(text: str) -> str:
    editable, path = split_local(text)
    if not path or not path.isprintable() or path.startswith(("/", "~", "-")) or "://" in path:
        summary = f"'{text}' is not a path relative to the project."
        raise invalid_value(summary, "Write it like ./ops, or '-e .' for an editable one.")
    if not path.startswith(("./", "../")) and path.partition("[")[0] not in (".", ".."):
        path = f"./{path}"
    return f"-e {path}" if editable else path


def split_local(entry: str) -> tuple[bool, str]:
    """Whether it is editable, and its path."""
    flag = re.match(r"(-e|--editable)[ =]+", entry)
    return bool(flag), entry[flag.end() if flag else 0 :]


def is_local(text: str) -> bool:
    """Whether pip would read it as a path: `.`, `-e .[dev]`, `libs/ops`, or a wheel's file."""
    editable, path = split_local(text.strip())
    start = path.partition("[")[0]
    is_path = editable or start.startswith((".", "~")) or "/" in start or start.endswith((".whl", ".tar.gz"))
    return is_path and not re.search("://|@|;", path)


def local_path(entry: str) -> str:
    """What identifies an entry of `local`: its path, without `-e` and extras."""
    return os.path.normpath(split_local(entry)[1].partition("[")[0])


def extras_of(spec: str) -> list[str]:
    return list(map(pip_name, re.findall(r"[\w.-]+", spec.partition("[")[2].partition("]")[0])))


def with_extras(entry: str, extras: Iterable[str]) -> str:
    names = ",".join(dict.fromkeys([*extras_of(entry), *extras]))
    return entry.partition("[")[0] + (f"[{names}]" if names else "")


def parse_extra(text: str) -> str:
    if not re.fullmatch(_NAME, text.strip()):
        raise invalid_value(f"'{text}' is not the name of an extra or a group.", "Write it like dev.")
    return pip_name(text.strip())


def parse_group(text: str) -> str:
    """NAME, or FOLDER:NAME for a group in another folder's pyproject.toml."""
    folder, name = split_group(text)
    folder = parse_local(folder.removesuffix("pyproject.toml") or ".").rstrip("/")
    return parse_extra(name) if folder == "." else f"{folder}:{parse_extra(name)}"


def split_group(entry: str) -> tuple[str, str]:
    folder, _, name = entry.rpartition(":")
    return folder or ".", name


def parse_environment_name(text: str) -> str:
    # It becomes part of file names, beside those of the platforms.
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,40}", text, re.ASCII) or re.fullmatch(
        "provision|linux-.*", text
    ):
        fix = "Use letters, digits and dashes, as in ci or dev. For an environment's folder, use -p."
        raise invalid_value(f"'{text}' cannot name an entry of `environments`.", fix)
    return text


def parse_conda_spec(text: str) -> str:
    spec = text.strip()
    found = _CONDA_SPEC.fullmatch(spec)
    if not found:
        raise invalid_value(
            f"'{text}' is not a conda package spec.", "Write it like scipy, scipy=1.11 or 'scipy>=1.10'."
        )
    return spec[: found.start(1)] + found[1].lower() + spec[found.end(1) :]


def parse_pip_spec(text: str) -> str:
    from packaging.requirements import InvalidRequirement, Requirement

    spec = _refuse_secrets(text.strip())
    try:
        Requirement(f"unnamed @ {spec}" if BARE_ADDRESS.match(spec) else spec)
    except InvalidRequirement:
        spec = ""
    if not spec or not spec.isprintable():
        fix = "Write it like einops or 'einops==0.7.0'."
        if is_local(text):
            fix = "In provision.yml, a folder goes under `local`."
        elif text.startswith(("-r", "--requirement")):
            fix = "To read a requirements file, use --from FILE."
        raise invalid_value(f"'{text}' is not a pip requirement.", fix)
    return spec


def parse_variable_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise invalid_value(f"'{text}' cannot be a variable's name.", "Use letters, digits and underscores.")
    if _RESERVED_VARIABLES.fullmatch(text):
        raise invalid_value(
            f"A recipe cannot replace {text}.",
            "Choose another name. To extend a path, "
            "put a script of your own in the environment's etc/conda/activate.d.",
        )
    return text
