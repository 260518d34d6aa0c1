# TRANSITIONAL
from dataclasses import replace

from provision.backends.conda_installer import install_conda


def job_entry(package, url):
    return package, url


class RattlerJob:
    def __init__(self, prefix, entries, progress):
        urls = {package.name: url for package, url in entries}
        self.run = lambda options: install_conda(prefix, [one for one, _ in entries], urls, progress, options)
