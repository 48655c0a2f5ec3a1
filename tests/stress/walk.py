"""A long random walk through the window, with no exception, hang or leaked thread, that can be undone."""

import argparse
import faulthandler
import sys
import time

from designer.window.application import Application
from tests.stress.scratch import scratch_folder
from tests.support.walk import Walk
from tests.support.window import PATIENCE

CHECK_EVERY = 250


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faulthandler.enable()
    told = 0
    with scratch_folder() as folder:
        application = Application()
        sys.excepthook = sys.__excepthook__  # To the terminal, not to a dialog that nobody sees.
        with Walk(options.seed, folder) as walk:
            for number in range(1, options.actions + 1):
                faulthandler.dump_traceback_later(2 * PATIENCE / 1000, exit=True)
                walk.step()
                if number % CHECK_EVERY == 0 or number == options.actions:
                    walk.check_undo()
                    print(
                        f"{number} actions, {len(walk.faults)} faults, {time.process_time():.0f} CPU seconds",
                        flush=True,
                    )
                for fault in list(walk.faults.values())[told:]:
                    print(fault, end="\n\n", flush=True)
                told = len(walk.faults)
        application.processEvents()
    print(
        dict(sorted(walk.done.items())),
        f"{len(walk.used)} different controls",
        *list(walk.faults.values())[told:],
        sep="\n",
    )
    return bool(walk.faults)


if __name__ == "__main__":
    sys.exit(main())
