"""Takes the network from a Python that uv starts, so that no setup.py can download anything."""

import ctypes
import os
import sys

_NEW_USER_AND_NETWORK = 0x10000000 | 0x40000000

if not os.environ.get("FIELD_OFFLINE"):
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None).unshare(_NEW_USER_AND_NETWORK):
        sys.exit("The network could not be switched off.")
    for name, text in ("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1"):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    os.environ["FIELD_OFFLINE"] = "1"
