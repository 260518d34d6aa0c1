"""The proxies and certificates of the user's conda and pip settings, in the form that other clients read."""

import os

from provision.core import settings


def conda_proxies() -> dict[str, str]:
    """By URL scheme. A scheme that has a proxy variable is left out, because the variable wins."""
    return {
        scheme: os.path.expandvars(proxy.text()).rstrip("/")
        for setting in reversed(settings.condarc("proxy_servers"))
        for scheme, proxy in setting.filled().items()
        if scheme in ("http", "https") and f"{scheme}_proxy" not in map(str.lower, os.environ)
    }


def network_variables() -> dict[str, str]:
    variables = {f"{scheme.upper()}_PROXY": proxy for scheme, proxy in conda_proxies().items()}
    bundle = settings.ca_bundle()
    return variables | {"SSL_CERT_FILE": os.path.abspath(bundle)} if bundle else variables
