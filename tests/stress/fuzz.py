"""Feeds damaged input to each parser, under a memory cap and with the kernels checking their bounds.

A case must work or raise `UserError`. Any other exception, a crash and a hang are faults.
Each module in `fuzzers` has `sow(folder)`, which writes sound originals, and `case(chance, originals, folder)`.
"""

import argparse
import ctypes
import faulthandler
import multiprocessing
import os
import random
import resource
import shutil
import subprocess
import sys
import time
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from engine.errors import UserError
from engine.training.warmup import warm_command
from tests.stress.scratch import scratch_folder

FUZZERS = ("notation", "tables", "cells", "models", "projects", "keras_files", "onnx_files")
MEMORY_CAP = 3 * 2**30
HANG_SECONDS = 90
PROCESSES = multiprocessing.get_context("spawn")


class Tally(ctypes.Structure):
    """In shared memory, so that it outlives a crash."""

    _fields_ = [(name, ctypes.c_double) for name in ("seed", "deadline", "accepted", "refused", "faults", "cpu")]


def sow(name, originals):
    import_module(f"tests.stress.fuzzers.{name}").sow(originals)


def run_cases(name, originals, folder, tally, options):
    case, places = import_module(f"tests.stress.fuzzers.{name}").case, set()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    warnings.simplefilter("ignore", RuntimeWarning)
    faulthandler.enable()
    tally.deadline = tally.deadline or time.time() + options.seconds
    while time.time() < tally.deadline:
        began = time.process_time()
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            case(random.Random(int(tally.seed)), originals, folder)
            tally.accepted += 1
        except UserError:
            tally.refused += 1
        except BaseException as error:  # A panic inside a Rust library is no Exception.
            tally.faults += 1
            if (
                place := (type(error), *(frame[:2] for frame in traceback.extract_tb(error.__traceback__)[-2:]))
            ) not in places:
                places.add(place)
                tell(name, tally, folder, options.keep, traceback.format_exc(limit=-7)[-3000:])
        tally.seed += 1
        tally.cpu += time.process_time() - began
    os._exit(0)  # A window may still be open.


def tell(name, tally, folder, keep, fault):
    print(f"\n{name}, seed {tally.seed:.0f}: {fault}", flush=True)
    for path in folder.glob("case.*") if keep else ():
        shutil.copy(path, keep / f"{name}-{tally.seed:.0f}{path.suffix}")


def in_a_process(work, *arguments):
    (process := PROCESSES.Process(target=work, args=arguments)).start()
    process.join()
    return process.exitcode


def fuzz(name, root, options):
    originals, folder, tally = root / name / "originals", root / name, PROCESSES.RawValue(Tally, options.seed)
    originals.mkdir(parents=True)
    assert in_a_process(sow, name, originals) == 0
    while code := in_a_process(run_cases, name, originals, folder, tally, options):
        assert tally.deadline, "the fuzzer could not start"
        tell(name, tally, folder, options.keep, f"it crashed or hung, with the exit code {code}")
        tally.faults += 1
        tally.seed += 1
    counts = f"{tally.accepted:,.0f} accepted, {tally.refused:,.0f} refused, {tally.faults:,.0f} faults"
    print(f"{name}: {tally.seed - options.seed:,.0f} cases in {tally.cpu:.0f} s of CPU, {counts}", flush=True)
    return tally.faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=FUZZERS, help=", ".join(FUZZERS))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that show a fault")
    options = parser.parse_args()
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    subprocess.run(warm_command(), check=True)
    with scratch_folder() as root, ThreadPoolExecutor(len(options.names)) as pool:
        return any(list(pool.map(lambda name: fuzz(name, root, options), options.names)))


if __name__ == "__main__":
    sys.exit(main())
