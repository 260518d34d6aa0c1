"""The command line. Only this package prints, and each command imports the heavy parts itself."""

import gc

from provision.cli.signals import exit_cleanly_on_signals


def main() -> None:
    # A command makes many objects and little garbage; at the default it spends a tenth of its time looking.
    gc.set_threshold(100_000)
    with exit_cleanly_on_signals():
        from provision.cli.app import run_command

        try:
            run_command()
        finally:
            # Spares the interpreter's exit a last search through everything.
            gc.freeze()
