"""Computes more facts from those in the log. A rule's `derive` lists the steps that it needs."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping

from provision.catalog.modules import conda_provider
from provision.core import pip_name
from provision.host.visibility import VARIABLE, parse_visibility

Facts = Mapping[str, str]
Step = Callable[[Facts, Mapping[str, str]], Mapping[str, object]]

_SYSTEM_FOLDER = re.compile(r"/(usr/(local/)?)?lib(32|64)?(/[\w-]+-linux-gnu)?")
_CONDA_FOLDER = re.compile(r"conda|mamba|miniforge|pixi|/envs?/|/\.provision/", re.IGNORECASE)
_TOOLKIT = re.compile(r"^(?!.*site-packages).*(?:cuda|cudnn|nccl|nvhpc)", re.IGNORECASE)
_MEBIBYTES = {"b": 2**-20, "k": 2**-10, "m": 1, "g": 2**10, "t": 2**20}
_DTYPES = {"double": "float64", "float": "float32", "half": "float16", "long": "int64", "int": "int32"}
_DTYPES |= {"byte": "uint8", "char": "int8", "short": "int16"}


def derive_facts(steps: Iterable[str], facts: Facts, environ: Mapping[str, str]) -> dict[str, str]:
    known = dict(facts)
    for step in steps:
        more = STEPS[step](known, environ)
        known |= {name: str(value) for name, value in more.items() if value not in (None, "")}
    return known


def _yes(condition: object) -> str | None:
    return "yes" if condition else None


def _loaded_copy(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """Whether the library that was loaded is the environment's own."""
    loaded = posixpath.normpath(facts["loaded"])
    folder = posixpath.dirname(loaded)
    root = posixpath.dirname(folder)
    if _SYSTEM_FOLDER.fullmatch(folder):
        own = False
    elif "prefix" in facts:
        own = root == facts["prefix"] or loaded.startswith(f"{facts['prefix']}/lib")
    else:
        requester_is_inside = facts.get("required_by", "").startswith(f"{root}/")
        own = bool(_CONDA_FOLDER.search(loaded) or "/bin/../lib/" in facts["loaded"] or requester_is_inside)
    prefix = root if own and "prefix" not in facts and folder.endswith("/lib") else None
    return {"loaded": loaded, "own_copy": _yes(own), "other_copy": _yes(not own), "prefix": prefix}


def _package(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """The package that failed, and whether it belongs to PyG."""
    from provision.catalog import load_catalog

    package = facts.get("package") or facts.get("innermost_package", "")
    is_pyg = package.replace("_", "-") in (*load_catalog().pyg_extensions, "torch-geometric")
    return {"package": package, "pyg": _yes(is_pyg), "not_pyg": _yes(not is_pyg)}


def _cudnn_versions(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    found = {name: re.findall(r"\d+", facts[name]) for name in ("built", "loaded") if name in facts}
    built = found.get("built", [])
    spec = f"cudnn>={built[0]}.{built[1]},<{int(built[0]) + 1}" if built[1:] else None
    return {"cudnn_spec": spec} | {name: ".".join(numbers) for name, numbers in found.items()}


def _one_cuda_home(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    folders = [part for part in facts["cuda_home"].split(":") if part.startswith("/")]
    return {"toolkit": re.sub(r"/(bin|lib64)/?$", "", folders[-1]) if folders else None}


def _physical_gpu(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """Maps the log's GPU numbers to physical GPUs. A setting in the log overrides the shell's."""
    value = facts.get("visible_devices", environ.get(VARIABLE))
    visibility = parse_visibility(value)
    if visibility.devices is None:
        return {"unrestricted": "yes", "physical": facts.get("device")}
    seen = [f"cuda:{index} is physical GPU {device}" for index, device in enumerate(visibility.devices)]
    numbering = ", ".join(seen[:16]) or "no GPU is visible"
    found: dict[str, object] = {
        "setting": f"{VARIABLE}={value} ({'in the log' if 'visible_devices' in facts else 'in this shell'})",
        "numbering": f"{numbering}; {visibility.problem}" if visibility.problem else numbering,
        "other_setting": _yes("count" in facts and int(facts["count"]) != len(seen)),
    }
    if "device" in facts:
        device = int(facts["device"])
        found |= {"physical": visibility.physical(device), "renumbered": visibility.visible_index(device)}
    return found


def _memory_use(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """What uses the GPU's memory: other processes, torch's cache, or the tensors."""
    total, free, tried, allocated, reserved, cached, process = (
        _mebibytes(facts.get(name))
        for name in ("total", "free", "tried", "allocated", "reserved", "cached", "process")
    )
    if cached is None and reserved is not None and allocated is not None:
        cached = reserved - allocated
    if total is None or allocated is None or cached is None:
        return {"too_large": _yes(total and tried and tried > total)}
    others = 0 if free is None else total - free - (process or allocated + cached)
    return {
        "too_large": _yes(tried and tried > total),
        # Up to 2 GiB may be this process's own CUDA context.
        "held_by_others": f"{others / 1024:.1f} GiB" if others > max(total / 4, 2048) else None,
        "fragmented": _yes(cached > total / 5 and cached + (free or 0) > (tried or 0)),
    }


def _mebibytes(size: str | None) -> float | None:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) ?([bkmgt])\w*", (size or "").lower())
    return float(parts[1]) * _MEBIBYTES[parts[2]] if parts else None


def _dtypes(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    names = [facts["first"], facts["second"]]
    types = {_DTYPES.get(name.lower(), name.lower()) for name in names}
    return {
        "dtypes": ",".join(names) if len(types) == 2 else None,
        "float64": _yes("float64" in types and not any("int" in name for name in types)),
        "integer": _yes(any("int" in name for name in types)),
    }


def _library_path(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """Evidence that a toolkit's libraries hide the environment's: in the log, or else in this shell."""
    entries = [entry for entry in environ.get("LD_LIBRARY_PATH", "").split(":") if _TOOLKIT.search(entry)]
    if "foreign_folder" in facts:
        return {
            "path_evidence": f"The log shows a copy in {facts['foreign_folder']}, outside the environment."
        }
    if "names_path" in facts:
        return {"path_evidence": "The log itself points to LD_LIBRARY_PATH."}
    if entries:
        return {"path_evidence": f"In this shell, LD_LIBRARY_PATH holds {entries[0]}."}
    return {"no_path_evidence": "yes"}


def _provider(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """The conda-forge package that has a missing library, header or program."""
    wanted = facts.get("lib") or facts.get("header") or facts.get("program") or f"lib{facts.get('linked')}.so"
    owner = conda_provider(wanted.lower() if "program" in facts else wanted)
    return {"conda_package": owner, "no_conda_package": _yes(not owner), "is_opengl": _yes(owner == "libgl")}


def _built_package(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    return {"unnamed": _yes("package" not in facts)}


def _requirement(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    """A pip requirement from the words of a library's complaint."""
    name = pip_name(facts.get("needed", ""))
    name = {"pytorch": "torch", "flash-attention": "flash-attn"}.get(name, name)
    bounds = [f"{sign}{facts[key]}" for sign, key in ((">=", "least"), ("<", "below")) if key in facts]
    if "most" in facts:
        major, minor, *_ = facts["most"].split(".")
        bounds.append(f"<{major}.{int(minor) + 1}")
    specifier = facts.get("specifier", "").replace(" ", "").rstrip(".,") or ",".join(bounds)
    is_stack = name in ("torch", "python", "cuda", "triton")
    complainer = facts.get("complainer") or facts.get("innermost_package", "")
    return {
        "needed": name,
        "spec": name and specifier and name + specifier,
        "complainer": pip_name(complainer) if pip_name(complainer) != name else None,
        "stack" if is_stack else "not_stack": "yes",
    }


def _pypi_name(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    from provision.explain.clashes import distribution_of

    name, bracket, extras = facts.get("package", "").partition("[")
    known = "torch" if name.lower() == "pytorch" else name and distribution_of(name)
    return {"package": known + bracket + extras}


def _transformers_for_torch(facts: Facts, environ: Mapping[str, str]) -> dict[str, object]:
    from provision.explain.clashes import measured_limit

    return {"fitting": measured_limit("transformers", "torch", facts.get("found", ""))}


def _from_catalog(name: str, *inputs: str) -> Step:
    """Loading the catalog takes a sixth of the start-up time, so load it only when a step needs it."""

    def step(facts: Facts, environ: Mapping[str, str]) -> Mapping[str, object]:
        if facts.keys().isdisjoint(inputs):
            return {}
        from provision.explain import stacks

        look_up: Step = getattr(stacks, name)
        return look_up(facts, environ)

    return step


STEPS: Mapping[str, Step] = {
    "loaded_copy": _loaded_copy,
    "package": _package,
    "cudnn_versions": _cudnn_versions,
    "one_cuda_home": _one_cuda_home,
    "physical_gpu": _physical_gpu,
    "memory_use": _memory_use,
    "dtypes": _dtypes,
    "library_path": _library_path,
    "provider": _provider,
    "gpu_named": lambda facts, _: {"no_gpu_named": _yes("stack_gpu" not in facts)},
    "built_package": _built_package,
    "pypi_name": _pypi_name,
    "requirement": _requirement,
    "transformers_for_torch": _transformers_for_torch,
    "stack_for_driver": _from_catalog("for_driver", "found", "driver_cuda"),
    "stack_for_gpu": _from_catalog("for_gpu", "sm", "capability", "gpu_name"),
    "stack_for_toolkit": _from_catalog("for_toolkit", "torch_cuda"),
    "stack_for_requirement": _from_catalog("for_requirement", "requirement"),
    "toolkit_for_arch": _from_catalog("toolkit_for_arch", "arch"),
}
