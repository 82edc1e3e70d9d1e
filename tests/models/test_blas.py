"""Baselines have one BLAS thread, whichever thread fits them, and the user keeps their own."""

import os
import subprocess
import sys

import pytest

OVERLAPPING_BLOCKS = """
from concurrent.futures import ThreadPoolExecutor
from splitlight_widgets.models import blas

def threads():
    return max(each["num_threads"] for each in blas._blas().info())

first, second = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
seen = [threads()]
for one, other in [(first, second), (second, first)]:
    early, late = blas.one_blas_thread(), blas.one_blas_thread()
    one.submit(early.__enter__).result()
    seen.append(one.submit(threads).result())
    other.submit(late.__enter__).result()
    one.submit(early.__exit__, None, None, None).result()
    seen.append(other.submit(threads).result())
    other.submit(late.__exit__, None, None, None).result()
    seen.append(threads())
print(*seen)
"""


@pytest.mark.skipif(os.cpu_count() < 2, reason="BLAS takes no more threads than there are cores")
def test_the_limit_holds_until_the_last_block_ends_in_whichever_thread():
    two = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "2")
    command = [sys.executable, "-c", OVERLAPPING_BLOCKS]
    seen = subprocess.check_output(command, env=os.environ | two, text=True)
    assert seen.split() == ["2", "1", "1", "2", "1", "1", "2"]
