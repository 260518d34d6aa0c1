"""Mounts an image for one command, without root, and then becomes that command.

    mounter.py IMAGE PREFIX COMMAND...

It is a program of its own, because only a process with one thread can enter a user namespace.
The mount exists in a new mount namespace. squashfuse runs outside that, so the kernel ends it together with
the last process that could use the image, however that process ends.
"""

import ctypes
import os
import signal
import sys
import zipfile
from contextlib import suppress

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_READ_ONLY, _NO_SUID, _NO_DEVICES, _REMOUNT, _BIND, _RECURSIVE, _SLAVE = 1, 2, 4, 32, 0x1000, 0x4000, 0x80000
_SAFE, _DETACH = _NO_SUID | _NO_DEVICES, 2
# A scheduler sends these to every process of a job, which may then need the image to save its work.
_BLOCKED = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
_libc = ctypes.CDLL(None, use_errno=True)


def _require(result: int, what: str) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), what)


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    words = map(os.fsencode, (source, target, kind))
    _require(_libc.mount(*words, ctypes.c_ulong(flags), options.encode()), f"mounting {target}")


def _enter_namespace() -> None:
    """The user keeps their own ids. root needs no user namespace."""
    user, group = os.geteuid(), os.getegid()
    if _libc.unshare(_NEW_MOUNTS):
        _require(_libc.unshare(_NEW_USERS | _NEW_MOUNTS), "creating a user namespace")
        for name, text in (
            ("setgroups", "deny"),
            ("uid_map", f"{user} {user} 1"),
            ("gid_map", f"{group} {group} 1"),
        ):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    # What the machine mounts later, as an automounter does, still arrives here.
    _mount("none", "/", "", _RECURSIVE | _SLAVE)


def _make_writable(folder: str) -> None:
    """Covers a folder of root's with one of ours that has the same entries."""
    real = os.open(folder, os.O_RDONLY)
    _mount("tmpfs", folder, "tmpfs", _SAFE, "mode=755")
    for entry in list(os.scandir(f"/proc/self/fd/{real}")):
        target = os.path.join(folder, entry.name)
        if entry.is_symlink():
            os.symlink(os.readlink(entry.path), target)
            continue
        # A stale network mount there is of no use to the command either.
        with suppress(OSError):
            os.mkdir(target) if entry.is_dir() else os.mknod(target)
            _mount(entry.path, target, "", _BIND | _RECURSIVE)
    os.close(real)


def _serve(program: str, image: str, prefix: str, device: int) -> None:
    """Starts squashfuse as nobody's child, with none of the command's files open."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        _require(_libc.unshare(_NEW_MOUNTS), "creating a mount namespace")
        _require(_libc.umount2(os.fsencode(prefix), _DETACH), "leaving the mount")
        os.chdir("/")
        signal.pthread_sigmask(signal.SIG_BLOCK, _BLOCKED)
        if not os.fork():
            os.dup2(device, 3)
            os.set_inheritable(3, True)
            os.closerange(4, max(map(int, os.listdir("/proc/self/fd"))) + 1)
            for stream in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            os.execve(program, [program, "-f", image, "/dev/fd/3"], {})
    finally:
        os._exit(0)


def mount(image: str, prefix: str) -> None:
    _enter_namespace()
    device = os.open("/dev/fuse", os.O_RDWR)
    parent, name = os.path.split(prefix)
    _make_writable(parent)
    programs = os.path.join(parent, f".{name}")
    with zipfile.ZipFile(image) as archive:
        archive.extractall(programs)
    os.chmod(program := f"{programs}/bin/squashfuse_ll", 0o755)
    os.mkdir(prefix)
    # What the command wrote there would be lost.
    _mount("none", parent, "", _REMOUNT | _BIND | _READ_ONLY | _SAFE)
    options = f"fd={device},rootmode=40000,user_id={os.geteuid()},group_id={os.getegid()}"
    _mount("provision", prefix, "fuse", _READ_ONLY | _SAFE, options)
    _serve(program, image, prefix, device)
    os.close(device)
    # This waits for squashfuse, and fails if that did not start.
    os.stat(f"{prefix}/bin")


if __name__ == "__main__":
    try:
        mount(*sys.argv[1:3])
    except OSError as error:
        sys.exit(f"{error.filename or 'entering the namespace'}: {error.strerror}")
    os.execv(sys.argv[3], sys.argv[3:])
