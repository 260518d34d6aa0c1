"""Words the failure of rattler or uv to put packages in place."""

from collections.abc import Sequence

from provision.backends.failures import network_failure
from provision.backends.mirrors import without_credentials
from provision.core.errors import WorkFailed


def install_failure(doing: str, kind: str, report: Sequence[str], urls: Sequence[str] = ()) -> WorkFailed:
    """`urls` are those of the packages that the report names."""
    shown = report if len(report) < 14 else [*report[:3], "...", *report[-10:]]
    return network_failure(f"download a {kind}", "\n".join([*urls, *report])) or WorkFailed(
        f"{doing} the {kind}s failed.",
        map(without_credentials, shown),
        fix="Check the free space and the quota of the environment and of PROVISION_CACHE_DIR, "
        "then run the command again.",
    )
