"""probe."""

from provision.cli.options import JobFlags, Json


def probe(job: JobFlags, json: Json = False) -> None:
    """Describe this machine. Its --json is a file for --target."""
    from provision.cli import output, progress
    from provision.host import machine

    via = job.for_api()
    host, node = progress.call(via.probe, None) if via else (machine.probe(), "")
    if json:
        return output.show_json(host.as_json() | ({"node": node} if node else {}))
    driver = host.driver
    absent = driver.problem or ("none" if node else "none, as on a login node")
    rows = [
        *([("node", node)] if node else []),
        ("platform", f"{host.platform}, glibc {host.glibc}"),
        ("driver", f"{driver.version}, for CUDA up to {driver.cuda}" if driver.version else absent),
        *((f"GPU {index}", str(gpu)) for index, gpu in enumerate(driver.gpus)),
        *([("problem", driver.problem)] if driver.version and driver.problem else []),
        *(("toolkit", f"CUDA {toolkit.version} at {toolkit.home}") for toolkit in host.toolkits),
        *([] if host.toolkits else [("toolkit", "none")]),
    ]
    output.show_table(("", ""), rows)
