import subprocess
import sys
from pathlib import Path

import pytest

import main

THREADS_IN_TURN = """
import sys, threading, time
import engine
from designer.document.jobs import Job

def through_a_job():
    job = Job("", lambda report: sums.append(__import__("polars").Series([1, 2]).sum()), None, print, None, False)
    job.start()
    job.wait()

def through_the_api():
    thread = threading.Thread(target=lambda: sums.append(engine.read and __import__("polars").Series([1, 2]).sum()))
    thread.start()
    thread.join()

sums = []
for _ in range(30):
    globals()[sys.argv[1]]()
    time.sleep(0.05)  # The next thread then takes the place of this one.
assert sums == [3] * 30
"""


@pytest.mark.skipif(sys.platform != "win32", reason="Only there does polars allocate with mimalloc.")
@pytest.mark.parametrize("route", ["through_a_job", "through_the_api"])
def test_polars_outlives_the_thread_that_first_needs_it(route):
    subprocess.run(
        [sys.executable, "-c", THREADS_IN_TURN, route], cwd=Path(main.__file__).parent, check=True, timeout=60
    )
