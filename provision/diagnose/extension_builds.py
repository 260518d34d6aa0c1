"""What an extension of torch was built for, and which of its needs this torch does not meet."""

import os
import re

from provision.diagnose.loads import TORCH_LIBRARY, TORCH_SYMBOL, Load
from provision.diagnose.subject import Subject

# auditwheel and similar tools put a hash into the name of a bundled copy.
_RUNTIME = re.compile(r"libcudart[.\w-]*?\.so\.(\d{1,3})")
_NEW_ABI = b"cxx11"


def cuda_major(load: Load) -> int | None:
    needed = load.itself.elf.needed if load.itself else ()
    return next((int(found[1]) for name in needed if (found := _RUNTIME.match(name))), None)


def uses_cuda(load: Load) -> bool:
    needed = load.itself.elf.needed if load.itself else ()
    return any(name.startswith(("libcudart", "libc10_cuda", "libtorch_cuda")) for name in needed)


def is_for_another_cuda(subject: Subject, load: Load) -> bool:
    if not (load.extends_torch and subject.torch and uses_cuda(load)):
        return False
    return subject.torch.cuda is None or cuda_major(load) not in (None, subject.torch.cuda.major)


def missing_torch_libraries(load: Load) -> list[str]:
    return [missing.name for missing in load.opened.missing if TORCH_LIBRARY.fullmatch(missing.name)]


def missing_torch_symbols(subject: Subject, load: Load) -> list[str]:
    """The package's other files count as providers: it may load them first."""
    assert subject.torch
    names = list(filter(TORCH_SYMBOL.match, subject.files.required(load.module.path)))
    # Most are in libtorch_cpu.so.
    found = sorted(subject.torch.folder.glob("lib/*.so"), key=lambda path: path.name != "libtorch_cpu.so")
    of_torch = [str(path) for path in found if TORCH_LIBRARY.match(path.name)]
    siblings = [one.module.path for one in subject.loads.all if one.module.package == load.module.package]
    return [os.fsdecode(name) for name in load.process.undefined(names, [*of_torch, *siblings])]


def abi_difference(subject: Subject, load: Load, symbols: list[str]) -> str:
    """std::string has a different mangled name under each of libstdc++'s two ABIs."""
    assert subject.torch
    in_torch, in_extension = (
        any(_NEW_ABI in name for name in subject.files.required(path))
        for path in (str(subject.torch.folder / "lib/libc10.so"), load.module.path)
    )
    if in_torch == in_extension or not any(("cxx11" if in_extension else "Ss") in name for name in symbols):
        return ""
    return f"It was compiled with _GLIBCXX_USE_CXX11_ABI={in_extension:d}, and torch with {in_torch:d}."
