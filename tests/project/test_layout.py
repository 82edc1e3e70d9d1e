"""The folders show the design."""

from collections import Counter

from paths import ROOT

MODULES = [path for path in (ROOT / "splitlight_widgets").rglob("*.py") if path.stem != "__init__"]


def test_no_two_modules_share_a_name():
    assert len(MODULES) > 100
    assert [name for name, count in Counter(p.name for p in MODULES).items() if count > 1] == []
