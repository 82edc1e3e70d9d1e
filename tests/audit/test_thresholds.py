import pytest
from logs import START, frame

import splitlight_widgets as sl

QUARTER_TIED = frame([(1, 1, START), (1, 2, START), (1, 3, START + 1), (1, 4, START + 2)])


def status(thresholds, metric="collision_rate"):
    findings = sl.profile(QUARTER_TIED, thresholds=thresholds).findings
    return next((finding.status for finding in findings if finding.name == metric), "ok")


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ({}, "warning"),
        ((0.1, 0.3), "attention"),
        ((0.25, 0.3), "ok"),
        ({"warning": 0.9}, "attention"),
        ({"attention": 0.5}, "ok"),
        (None, "ok"),
    ],
)
def test_overrides(override, expected):
    assert status({"collision_rate": override}) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("limits.toml", "[collision_rate]\nattention = 0.1\nwarning = false"),
        ("limits.json", '{"collision_rate": [0.1, 0.3], "cold_item_share": null}'),
    ],
)
def test_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert status(tmp_path / name) == "attention"


def test_an_ungraded_metric_can_be_graded():
    assert status({"users": {"warning": 2, "bad": "under"}}, "users") == "warning"


@pytest.mark.parametrize(
    ("thresholds", "words"),
    [
        ({"colision_rate": (0, 1)}, "Did you mean 'collision_rate'"),
        ({"collision_rate": (5, 20)}, "0.05 for 5%"),
        ({"collision_rate": (0.5, 0.1)}, "must lie over"),
        ({"collision_rate": 0.5}, "must be a pair"),
        ({"collision_rate": ("low", 0.1)}, "not a number"),
        ("absent.toml", "cannot read"),
    ],
)
def test_bad_thresholds(thresholds, words):
    with pytest.raises(sl.DataError, match=words):
        status(thresholds)
