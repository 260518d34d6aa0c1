"""The command line. Only this package prints, and each command imports the heavy parts itself."""

import gc
import os
import signal
import sys

_ON_WINDOWS = """\
error: provision does not run on Windows itself. [unsupported-platform]
fix: Use it in WSL (`wsl --install`), where you can plan, lock and create as on Linux.
     To use the locked versions in a Windows virtual environment, run this in WSL or on the server:
  provision packages --freeze > versions.txt
     and then on Windows:
  pip install -r versions.txt"""


def main() -> None:
    if not hasattr(signal, "SIGHUP"):
        # Windows has neither the signals nor the file locks that the modules below import.
        print(_ON_WINDOWS, file=sys.stderr)
        sys.exit(2)
    # A command makes many objects and little garbage; at the default it spends a tenth of its time looking.
    gc.set_threshold(100_000)
    _demote_python_path()
    from provision.cli.signals import exit_cleanly_on_signals

    with exit_cleanly_on_signals():
        from provision.cli.app import run_command

        try:
            run_command()
        finally:
            # Spares the interpreter's exit a last search through everything.
            gc.freeze()


def _demote_python_path() -> None:
    """A user's random.py or a broken yaml must not hide ours: doctor is meant for just such shells."""
    if value := os.environ.get("PYTHONPATH"):
        theirs = {os.path.abspath(entry) for entry in value.split(os.pathsep)}
        home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        sys.path.sort(key=lambda entry: os.path.abspath(entry) in theirs - {home})
