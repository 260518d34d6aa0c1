"""JAX reaches the GPU through a plugin. When that fails, it only logs a warning, and runs on the CPU."""

import re
from collections.abc import Iterator

from provision.binaries.search import Loaded
from provision.core import Finding, Remedy, join_truncated, next_step
from provision.diagnose.subject import Subject

_PLUGIN = re.compile(r"jax-cuda(\d+)-(plugin|pjrt)")


def check(subject: Subject) -> Iterator[Finding]:
    jax, jaxlib = subject.frameworks.get("jax"), subject.distributions.get("jaxlib")
    plugins = [one for name, one in subject.distributions.items() if _PLUGIN.fullmatch(name)]
    if not jax or not jax.cuda or not jaxlib or not plugins:
        return
    reinstall = subject.pip_install(f"jax[cuda{jax.cuda.major}]=={jax.label}")
    remedy = Remedy(
        "Install the parts that go together:", next_step("create") if subject.is_ours else reinstall
    )
    if len(majors := {one.name.split("-")[1] for one in plugins}) > 1:
        others = [one.name for one in plugins if f"-cuda{jax.cuda.major}-" not in one.name]
        yield Finding(
            "jax-plugin-mismatch",
            "error",
            f"JAX has plugins for {' and '.join(sorted(majors))}, and can use only one.",
            (f"Installed: {join_truncated(map(str, plugins), 4)}.",),
            Remedy("Remove one set:", subject.pip_uninstall(*others)),
        )
    elif stale := [one for one in plugins if one.version != jaxlib.version.partition("+")[0]]:
        summary = f"{stale[0]} does not go with {jaxlib}, so JAX will not use the GPU."
        yield Finding("jax-plugin-mismatch", "error", summary, ("The two must have one version.",), remedy)
    elif missing := [name for name in _libraries(jax.cuda.major) if not _is_found(subject, name)]:
        # Its `-local` extras take them from a toolkit, which a node may load as a module.
        yield Finding(
            "cuda-lib-missing",
            "error" if subject.host.target.gpus or subject.is_ours else "warning",
            f"JAX cannot find {join_truncated(missing)}, so it will not use the GPU.",
            ("Neither NVIDIA's wheels nor the loader's folders have them.",),
            remedy,
            {"library": missing[0]},
        )


def _libraries(major: int) -> list[str]:
    return [f"libcudart.so.{major}", f"libcublas.so.{major}"] if major > 11 else []


def _is_found(subject: Subject, name: str) -> bool:
    search = subject.python.search
    return name in subject.compiled.libraries or isinstance(search.find(name, search.program), Loaded)
