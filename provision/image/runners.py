"""The ways to mount an image for a command. In each, the command sees the machine's own files and driver."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from provision.core import BadInput, Remedy, Version, WorkFailed, files, get_logger, next_step, processes
from provision.host.machine import own_glibc
from provision.host.target import own_platform
from provision.image.caches import writable_cache
from provision.image.file import ImageFile

_SETTING, _RUNNERS = "PROVISION_IMAGE_RUNNER", ("squashfuse", "apptainer")
_SECONDS_TO_MOUNT = 120
# Apptainer mounts these itself.
_APPTAINERS_FOLDERS = ("proc", "sys", "dev")
# Apptainer would change or drop these.
_KEPT_VARIABLES = ("PATH", "HOME", "LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH", "TMPDIR")
_log = get_logger(__name__)


def entering(image: ImageFile) -> list[str]:
    """The words to put before a command, whose program must have a full path. Each way is tried first."""
    _require_fits(image)
    evidence = []
    for runner in _chosen_runners():
        ways = [_with_squashfuse(image)] if runner == "squashfuse" else list(_with_apptainer(image))
        problems = []
        for words in ways:
            if not (problem := _problem_with(words, image)):
                return words
            _log.debug("%s cannot mount the image: %s", runner, problem)
            problems.append(problem)
        evidence += [f"{runner}: {one}" for one in dict.fromkeys(problems or ["it is not on PATH"])]
    advice = (
        "squashfuse needs user namespaces and /dev/fuse. If your site has Apptainer, load it first, as with "
        "`module load apptainer`. Otherwise make an archive, and let each job install it on the node's disk:"
    )
    fix = Remedy(advice, next_step("pack"), "provision create --from provision-pack.tar --dir $TMPDIR/env")
    summary = f"{os.uname().nodename} cannot mount {image.path} without root."
    raise WorkFailed(summary, evidence, code="image-not-mountable", fix=fix)


def _require_fits(image: ImageFile) -> None:
    needs, glibc = image.manifest, own_glibc()
    if needs.platform != own_platform() or glibc is None:
        summary = f"{image.path} is for {needs.platform}, which this machine is not."
        raise BadInput(summary, code="wrong-platform", fix="Make the image on a machine of this kind.")
    if glibc < Version.parse(needs.glibc):
        summary = f"{image.path} needs glibc {needs.glibc}, but this machine has {glibc}."
        steps = next_step("lock", glibc=str(glibc)), next_step("pack", format="squashfs")
        raise BadInput(summary, code="stack-not-runnable", fix=Remedy("In its project, run:", *steps))


def _chosen_runners() -> tuple[str, ...]:
    chosen = os.environ.get(_SETTING)
    if chosen and chosen not in _RUNNERS:
        summary, fix = f"{_SETTING} is neither {' nor '.join(_RUNNERS)}.", f"unset {_SETTING}"
        raise BadInput(summary, code="invalid-setting", fix=Remedy("Correct it, or:", fix))
    return (chosen,) if chosen else _RUNNERS


def _problem_with(words: list[str], image: ImageFile) -> str:
    trial = ["/bin/sh", "-c", 'cd "$0"/bin', str(image.prefix)]
    try:
        done = processes.run([*words, *trial], timeout=_SECONDS_TO_MOUNT)
    except processes.TimeoutExpired:
        return f"no answer in {_SECONDS_TO_MOUNT} s"
    except OSError as error:
        return f"{words[0]}: {error.strerror}"
    lines = [f"exit code {done.returncode}", *os.fsdecode(done.stderr).strip().splitlines()]
    return " ".join(lines[-1].split()) if done.returncode else ""


def _with_squashfuse(image: ImageFile) -> list[str]:
    mounter = Path(__file__).absolute().with_name("mounter.py")
    return [sys.executable, "-I", "-S", str(mounter), str(image.path), str(image.prefix)]


def _with_apptainer(image: ImageFile) -> Iterator[list[str]]:
    """The container is an empty folder with the machine's own folders bound into it, so it needs no --nv."""
    program = shutil.which("apptainer") or shutil.which("singularity")
    if not program:
        return
    shadowed = image.prefix.parent
    entries = [*Path("/").iterdir(), *(shadowed.iterdir() if shadowed.is_dir() else ())]
    links = {path: os.readlink(path) for path in entries if path.is_symlink()}
    bound = [
        path
        for path in sorted(entries)
        if path not in (*links, shadowed, *(Path("/", name) for name in _APPTAINERS_FOLDERS))
        and not path.name.startswith(".")
        and os.path.isdir(path)
        and os.access(path, os.X_OK)
    ]
    root = _empty_root(image, bound, links)
    mounts = [_bind(path, path) for path in bound] + [f"{_bind(image.path, image.prefix)},image-src=/,ro"]
    options = [f"--pwd={os.getcwd()}", *(f"--mount={mount}" for mount in mounts), str(root)]
    kept = [f"{name}={os.environ[name]}" for name in _KEPT_VARIABLES if name in os.environ]
    restored = ["/usr/bin/env", *(f"--unset={name}" for name in _KEPT_VARIABLES), *kept]
    # The first suits a site's setuid installation.
    for mode in ([], ["--userns"]):
        yield [program, "--silent", "exec", *mode, *options, *restored]


def _bind(source: Path, target: Path) -> str:
    """As CSV, so that a path may have a comma or a colon."""
    fields = (f"src={source}", f"dst={target}")
    return ",".join(["type=bind", *('"' + field.replace('"', '""') + '"' for field in fields)])


def _empty_root(image: ImageFile, folders: list[Path], links: dict[Path, str]) -> Path:
    root = writable_cache(image) / f"root-{files.digest(repr([folders, sorted(links.items())]))[:12]}"
    for folder in (*folders, image.prefix, *(Path("/", name) for name in _APPTAINERS_FOLDERS)):
        (root / folder.relative_to("/")).mkdir(parents=True, exist_ok=True)
    for link, target in links.items():
        # Another run may be doing the same.
        with suppress(FileExistsError):
            (root / link.relative_to("/")).symlink_to(target)
    return root
