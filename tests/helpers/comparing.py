"""Everything that a log gives, for comparing logs that are held in different places."""

import numpy as np
import pandas as pd

import splitlight_widgets as sl


def messy_frame(seed, rows=900):
    """Ties, repeats, short histories, and ``place`` for the order of the rows."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "user_id": (60 * random.random(rows) ** 3).astype(int),
            "item_id": (70 * random.random(rows) ** 4).astype(int),
            "timestamp": 1_600_000_000 + 30_000 * random.integers(60, size=rows),
            "rating": random.integers(1, 6, rows).astype(float),
            "event": random.choice(["view", "buy"], rows),
            "place": np.arange(rows),
        }
    )


def graded(result):
    return {"metrics": pd.Series(dict(result.metrics)), "findings": result.findings}


def of_log(log):
    profile = sl.profile(log)
    return {"rows": log.to_pandas(), "ledger": log.ledger, "text": repr(log)} | graded(profile)


def of_split(split, stage="test"):
    audit = sl.audit_split(split, stage)
    return {"ledger": split.ledger, "targets": audit.per_row} | graded(audit)


def of_widget(widget):
    return {name: chart.data for name, chart in widget.charts.items()}


def assert_same(ours, theirs):
    """To the last digit."""
    assert ours.keys() == theirs.keys()
    for name, value in ours.items():
        if isinstance(value, pd.DataFrame):
            options = {"check_exact": True, "check_dtype": len(value) > 0, "obj": name}
            pd.testing.assert_frame_equal(value, theirs[name], check_index_type=False, **options)
        elif isinstance(value, pd.Series):
            pd.testing.assert_series_equal(value, theirs[name], check_exact=True, obj=name)
        else:
            assert value == theirs[name], name
