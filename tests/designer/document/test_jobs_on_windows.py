import subprocess
import sys
from pathlib import Path

import pytest

import main

JOBS_IN_TURN = """
import time
from designer.document.jobs import Job

def work(report):
    import polars
    return polars.Series([1, 2, 3]).sum()

for _ in range(30):
    job = Job("", work, None, print, None, False)
    job.start()
    job.wait()
    assert job.result == 6, job.error
    time.sleep(0.05)  # The next thread then takes the place of this one.
"""


@pytest.mark.skipif(sys.platform != "win32", reason="Only there does polars allocate with mimalloc.")
def test_polars_outlives_the_job_that_first_imports_it():
    subprocess.run([sys.executable, "-c", JOBS_IN_TURN], cwd=Path(main.__file__).parent, check=True, timeout=60)
