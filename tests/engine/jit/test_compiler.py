"""The kernels under other compiler settings. Those are read once, at import, so each test starts a process."""

import math
import os
import subprocess
import sys
from pathlib import Path
from string import digits

import numpy as np
import pytest

from engine.jit.simd import WIDTH
from engine.training.warmup import warm
from tests.support.stepping import CASES, assert_alike, take_step

ROOT = Path(__file__).parents[3]
PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:pytest-qt")
CHECKED = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0"}
OVERRUN = """
import numpy as np
from engine.kernels.elementwise import sum_rows
from engine.jit.runner import Section, alone
from engine.jit.runner import Runner
total = np.zeros(2, np.float32)
Runner([Section([alone(sum_rows(np.ones(5, np.float32), total))])]).run(1)
"""
DOUBLING = """
from engine.jit.kernel import Flat
from engine.jit.kernel import kernel

@kernel
def scale(values: Flat) -> None:
    values[0] *= 2
"""
SCALE = """
import sys, numpy as np
sys.path.insert(0, sys.argv[1])
from engine.jit.loader import as_function
from own_kernel import scale
values = np.ones(1, np.float32)
as_function(scale(values))()
print(values[0], "compiled" if "numba" in sys.modules else "loaded")
"""
WARM = """
import sys
from engine.training.warmup import warm
warm()
print("numba" in sys.modules)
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
    files = ("kernels/test_matmul.py", "test_model.py", "training/test_trainer.py")
    chosen = "product or expand or best_validation"
    assert_passes(python(*PYTEST, *(f"tests/engine/{file}" for file in files), "-k", chosen, **CHECKED))


def test_the_bounds_check_sees_a_strip_that_overruns():
    assert "A kernel raised" in python("-c", OVERRUN, **CHECKED).stderr


@pytest.mark.skipif(WIDTH == 8, reason="Strips of 8 are what the other tests use on this processor.")
def test_products_with_the_strips_of_a_processor_without_avx512():
    found = np.show_config(mode="dicts")["SIMD Extensions"]["found"]
    narrow = {"NPY_DISABLE_CPU_FEATURES": " ".join(name for name in found if name == "X86_V4" or "AVX512" in name)}
    script = "import sys, pytest; from engine.jit.simd import WIDTH; assert WIDTH == 8; sys.exit(pytest.main())"
    assert_passes(python("-c", script, *PYTEST[2:], "tests/engine/kernels/test_matmul.py", **narrow))


def test_cached_code_is_used_unless_it_is_damaged_or_its_source_has_changed(tmp_path):
    def scaled():
        child = python("-c", SCALE, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        assert_passes(child)
        return child.stdout.strip()

    (tmp_path / "own_kernel.py").write_text(DOUBLING)
    assert [scaled(), scaled()] == ["2.0 compiled", "2.0 loaded"]
    [file] = (tmp_path / "cache").glob("*/*")
    file.write_bytes(file.read_bytes()[:-100])
    assert scaled() == "2.0 compiled"
    (tmp_path / "own_kernel.py").write_text(DOUBLING.replace("2", "30"))
    assert scaled() == "30.0 compiled"


def test_every_cached_kernel_loads_without_numba():
    warm()
    child = python("-c", WARM)
    assert_passes(child)
    assert child.stdout.strip() == "False"
