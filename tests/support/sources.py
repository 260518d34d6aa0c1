"""Source packages that build with no other package, since the loopback index has no setuptools."""

from tests.support.world import core_metadata

_BACKEND = r"""
import zipfile
{preamble}
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    name = "{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(f"{{wheel_directory}}/{{name}}", "w") as wheel:
        wheel.writestr("{name}.py", {code!r})
        for path, data in globals().get("MORE_FILES", {{}}).items():
            wheel.writestr(path, data)
        info = "{name}-{version}.dist-info"
        wheel.writestr(f"{{info}}/METADATA", {metadata!r})
        wheel.writestr(f"{{info}}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{{info}}/RECORD", "{name}.py,,\n")
    return name
"""


def source_files(name, version, code="", preamble="", requires=(), depends=()):
    """`code` is its module, and `preamble` runs in its build, and may set MORE_FILES."""
    system = f'requires = {list(requires)}\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    metadata = core_metadata(name, version, depends)
    return {
        "pyproject.toml": f"[build-system]\n{system}",
        "backend.py": _BACKEND.format(
            name=name, version=version, code=code, preamble=preamble, metadata=metadata
        ),
    }
