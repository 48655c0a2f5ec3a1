"""The kernels under other compiler settings. Those are read once, at import, so each test starts a process."""

import math
import os
import subprocess
import sys
from pathlib import Path
from string import digits

import numpy as np
import pytest

from engine.compute.strips import WIDTH
from tests.support.stepping import CASES, assert_alike, take_step

ROOT = Path(__file__).parents[3]
PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:pytest-qt")
CHECKED = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0"}
OVERRUN = """
import numpy as np
from engine.compute.elementary import sum_rows
from engine.compute.program import Section, alone
from engine.compute.runner import Runner
total = np.zeros(2, np.float32)
Runner([Section([alone(sum_rows(np.ones(5, np.float32), total))])]).run(1)
"""
SCRAMBLE = """
from engine.compute.compiler import compiled
from engine.compute.randomness import scramble
assert compiled(scramble, "int64(int64)")(5) == scramble(5)
"""


def python(*arguments, **settings):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | settings
    return subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=600, check=False)


def smallest_of_each_kind():
    """Plain NumPy is slow, so it takes one case of each block."""
    by_size = sorted(CASES, key=lambda name: -math.prod(CASES[name].example.shape))
    return list({name.rstrip(digits): name for name in by_size if "autoencoder" not in name}.values())


def assert_passes(child):
    assert child.returncode == 0, child.stdout + child.stderr


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        pytest.param(CHECKED, list(CASES), id="bounds checked"),
        pytest.param({"NUMBA_DISABLE_JIT": "1"}, smallest_of_each_kind(), id="plain NumPy"),
    ],
)
def test_every_block_gives_the_same_values_and_gradients(settings, names, tmp_path):
    assert_passes(python("-m", "tests.support.stepping", tmp_path / "steps.npz", *names, **settings))
    with np.load(tmp_path / "steps.npz") as saved:
        for name in names:
            found = {key.split("/")[1]: saved[key] for key in saved if key.startswith(f"{name}/")}
            assert_alike(found, take_step(CASES[name]))


def test_products_features_and_training_stay_in_bounds():
    files = ("compute/test_products.py", "test_model.py", "training/test_trainer.py")
    chosen = "product or expand or best_validation"
    assert_passes(python(*PYTEST, *(f"tests/engine/{file}" for file in files), "-k", chosen, **CHECKED))


def test_the_bounds_check_sees_a_strip_that_overruns():
    assert "A kernel raised" in python("-c", OVERRUN, **CHECKED).stderr


@pytest.mark.skipif(WIDTH == 8, reason="Strips of 8 are what the other tests use on this processor.")
def test_products_with_the_strips_of_a_processor_without_avx512():
    found = np.show_config(mode="dicts")["SIMD Extensions"]["found"]
    narrow = {"NPY_DISABLE_CPU_FEATURES": " ".join(name for name in found if name == "X86_V4" or "AVX512" in name)}
    script = "import sys, pytest; from engine.compute.strips import WIDTH; assert WIDTH == 8; sys.exit(pytest.main())"
    assert_passes(python("-c", script, *PYTEST[2:], "tests/engine/compute/test_products.py", **narrow))


def test_a_cache_that_was_cut_short_is_rebuilt(tmp_path):
    assert_passes(python("-c", SCRAMBLE, NUMBA_CACHE_DIR=str(tmp_path)))
    files = list(tmp_path.rglob("*.nb[ic]"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert_passes(python("-c", SCRAMBLE, NUMBA_CACHE_DIR=str(tmp_path)))
