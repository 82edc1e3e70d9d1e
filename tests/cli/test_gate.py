"""``splitlight audit --fail-on new`` fails on damage, and on nothing else."""

import json

import numpy as np
import pandas as pd
import pytest
from growing import NOVEMBER, before, period

from splitlight_widgets.cli.main import main


def test_online_retail_with_a_damaged_november(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = pd.read_csv(data / "online-retail" / "transactions.csv.gz", dtype=str)
    old = rows[rows["InvoiceDate"] < "2011-11"]
    month = rows[rows["InvoiceDate"].str.startswith("2011-11")]
    invoice = pd.factorize(month["InvoiceNo"])[0]
    is_hit = (np.random.default_rng(0).random(invoice.max() + 1) < 0.7)[invoice]
    cases = {
        "volume_change": month[~is_hit],
        "more_dropped_rows": month.assign(CustomerID=month["CustomerID"].mask(is_hit)),
        "more_duplicates": pd.concat([month, month]),
        "stops_early": month[month["InvoiceDate"] < "2011-11-11"],
        "unknown_users": month.assign(CustomerID="9" + month["CustomerID"]),
    }

    def audit(frame, *flags):
        frame.to_parquet("log.parquet", index=False)
        return main(["audit", "log.parquet", "--invalid", "drop", *flags])

    gate = "--against", "last.json", "--fail-on", "new"
    assert audit(old, "--no-impact", "-o", "last.json") == 0
    assert audit(month, *gate) == 0
    assert audit(rows[rows["InvoiceDate"] < "2011-12"], *gate) == 0
    for name, damaged in cases.items():
        capsys.readouterr()
        assert audit(damaged, *gate) == 1
        assert f"new or worse: {name}" in capsys.readouterr().err


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before(NOVEMBER).to_csv("old.csv", index=False)
    period(NOVEMBER, "2021-11-11").to_csv("new.csv", index=False)
    return lambda *flags: main(["audit", "new.csv", "--invalid", "drop", "--no-impact", *flags])


def test_waiving_and_an_expected_end_let_the_log_pass(audit, tmp_path, capsys):
    gate = "--against", "old.csv", "--fail-on", "new"
    assert audit(*gate, "-o", "new.json") == 1
    assert "--until" in capsys.readouterr().out
    assert json.loads((tmp_path / "new.json").read_text())["log"]["new"] == ["stops_early"]
    assert audit(*gate, "--until", "2021-11-10") == 0
    assert audit(*gate, "--accept", "stops_early", "--accept", "basket_ties,repeats") == 0
    assert "waived     The log stops on 2021-11-10" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-on", "new"], "Name it with --against"),
        (["--accept", "nothing"], "--accept names 'nothing'"),
        (["--against", "last.json"], "--against cannot read last.json"),
    ],
)
def test_bad_flags(audit, flags, message, capsys):
    assert audit(*flags) == 2
    assert message in capsys.readouterr().err
