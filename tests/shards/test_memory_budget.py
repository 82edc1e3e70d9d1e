"""The budget holds for the memory that a process really takes."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

BUDGET = 500 * 10**6
# VmHWM, because ru_maxrss would begin at the size of the process that started this one.
AUDIT = """
import re, sys, splitlight_widgets as sl
log = sl.read(sys.argv[1], memory_budget=int(sys.argv[2]) or None)
sl.profile(log).metrics["repeat_rate"], sl.audit_split(sl.leave_one_out(log)).metrics["targets"]
print(1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_log_that_needs_more_stays_within_the_least_budget(tmp_path):
    rng, rows, path = np.random.default_rng(0), 6_000_000, tmp_path / "log.parquet"
    columns = {
        "user": rng.integers(100_000, size=rows),
        "item": rng.integers(20_000, size=rows),
        "time": 1_600_000_000 + rng.integers(10**7, size=rows),
        "rating": rng.random(rows),
    }
    pq.write_table(pa.table(columns), path)

    def peak(budget):
        return int(subprocess.check_output([sys.executable, "-c", AUDIT, path, str(budget)]))

    assert peak(BUDGET) < BUDGET < peak(0)
