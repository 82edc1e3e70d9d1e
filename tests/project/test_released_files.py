"""What earlier releases stored opens whole. Their runs are in experiment/test_stored_runs.py."""

import json
from html import escape

import pytest
from paths import STORED

import splitlight_widgets as sl


@pytest.mark.parametrize("layout", ["parquet", "splitlight"])
def test_a_split(layout, tmp_path):
    stored = json.loads((STORED / "split_9cb4a5f.json").read_text())
    for name, content in stored[layout].items():
        (tmp_path / name).write_bytes(bytes.fromhex(content))
    split, saved = sl.read_split(tmp_path), stored["saved"]
    assert (split.recipe, split.fingerprint) == (saved["recipe"], saved["fingerprint"])
    assert split.ledger.to_numpy().tolist() == saved["ledger"]
    assert {stage: str(time) for stage, time in split.cutoffs.items()} == saved["cutoffs"]
    for subset, rows in saved["rows"].items():
        assert getattr(split, subset).to_pandas().astype(str).to_numpy().tolist() == rows


@pytest.mark.parametrize("verify", [True, False])
def test_a_time_to_split_folder_with_sparse_item_ids(verify, tmp_path):
    for name, content in json.loads((STORED / "time_to_split_7991993.json").read_text()).items():
        (tmp_path / name).write_bytes(bytes.fromhex(content))
    split = sl.read_split(tmp_path, verify=verify)
    assert split.fingerprint == json.loads((tmp_path / "manifest.json").read_text())["fingerprint"]
    assert split.test_target.to_pandas()["item_id"].tolist() == [40, 160]


def test_a_report(tmp_path):
    path = STORED / "report_9cb4a5f.json"
    report, stored = sl.read_report(path), json.loads(path.read_text())
    assert json.loads(report.save(tmp_path / "a.json").read_text()) == stored
    page = report.save(tmp_path / "a.html").read_text(encoding="utf-8")
    findings = [
        each["message"] for part in (stored["log"], *stored["splits"]) for each in part["findings"]
    ]
    for text in (stored["methods"], stored["experiment"]["conclusion"], *findings):
        assert escape(text) in page
    assert page.count("<img") == len(stored["figures"]) > 0
