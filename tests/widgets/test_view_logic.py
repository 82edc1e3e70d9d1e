"""The views' unit tests, which are in js/test, so that one command runs all tests."""

import re
import subprocess

from paths import ROOT


def test_the_views_logic():
    done = subprocess.run(["npm", "test"], cwd=ROOT / "js", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"pass [1-9]", done.stdout)
