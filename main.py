"""Opens the window, or runs a subcommand."""

import os
import sys

INTERRUPTED = 130


def main() -> int:
    try:
        return _start()
    except KeyboardInterrupt:  # While the program is still loading.
        return INTERRUPTED


def _start() -> int:
    from engine.cli.dispatch import is_subcommand

    # The engine has its own products. NumPy's spare threads would only spin, and slow the start by a tenth.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:]
    if is_subcommand(arguments):
        from engine.cli.app import main as run_subcommand

        return run_subcommand(arguments)
    from designer.window.launch import open_window

    return open_window(arguments)


if __name__ == "__main__":
    sys.exit(main())
