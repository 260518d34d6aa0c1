"""The command line. Only this package prints, and each command imports the heavy parts itself."""

import gc
import os
import sys


def main() -> None:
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
