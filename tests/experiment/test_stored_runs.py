"""A stored run is used again only for the very model and condition that made it."""

import json
import shutil
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from paths import STORED
from toy_models import values, walks

import splitlight_widgets as sl

LOG = walks(True, users=40, block=2)
RELEASED = STORED / "runs_9cb4a5f"
LONG = np.arange(5_000.0)


class Weighted:
    """Scores by the middle of its weights, which a ``repr`` leaves out."""

    def __init__(self, weights):
        self.weights = weights

    def fit(self, train, seed, validate):
        pass

    def score(self, histories):
        middle = np.ravel(self.weights)[len(np.ravel(self.weights)) // 3 :]
        return np.resize(middle, (len(histories.item_ids), 1)).T.repeat(len(histories), axis=0)


def other(weights):
    changed = np.array(weights)
    changed[10:-10] *= -1
    return changed


def experiment(model, folder, **options):
    return sl.ShuffleExperiment(LOG, {"mine": model}, [], 1, folder=folder, **options)


@pytest.mark.parametrize("kind", [np.array, pd.Series, pd.DataFrame])
def test_objects_that_differ_inside_a_long_array_get_their_own_scores(kind, tmp_path):
    first = experiment(Weighted(kind(LONG)), tmp_path).run()
    second = experiment(Weighted(kind(other(LONG))), tmp_path)
    assert second.results.empty
    alone = experiment(Weighted(kind(other(LONG))), None).run()
    assert values(second.run()) == values(alone) != values(first)
    assert values(experiment(Weighted(kind(LONG)), tmp_path)) == values(first)


def test_an_object_that_is_changed_later_stays_the_model_that_was_given(tmp_path):
    model = Weighted(LONG.copy())
    made = experiment(model, tmp_path)
    model.weights[:] = other(LONG)
    assert values(made.run()) == values(experiment(Weighted(LONG), None).run())


CELL = """
import numpy as np
from functools import partial
BIAS = np.arange(5000.0)
def helper(count, sign=1):
    return sign * BIAS[100 : 100 + count]
class Mine:
    kinds = {"a", "b", "c"}
    power = 1
    @property
    def scale(self):
        return 2
    def fit(self, train, seed, validate):
        pass
    def score(self, histories):
        return [self.scale * helper(len(histories.item_ids)) for _ in histories]
"""


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("class Mine", "# a remark\n\nclass Mine", True),
        ("5000.0)", "5000.0); BIAS[120] = 0", False),
        ("sign=1", "sign=-1", False),
        ("100 : 100", "200 : 200", False),
        ("return 2", "return -2", False),
        ("power = 1", "power = 2", False),
    ],
)
def test_a_cell_that_is_run_again_gives_the_same_model_until_it_is_edited(
    old, new, is_same, tmp_path
):
    def model(cell):
        exec(cell, names := {"__name__": "__main__"})
        return names["Mine"]

    experiment(model(CELL), tmp_path).run()
    assert experiment(model(CELL.replace(old, new)), tmp_path).results.empty != is_same


def test_a_model_that_cannot_be_compared_is_run_again_and_says_so(tmp_path):
    lock = threading.Lock()

    class Locking(Weighted):
        def fit(self, train, seed, validate):
            with lock:
                pass

    with pytest.warns(UserWarning, match="will not find the stored runs of mine.*lock"):
        assert values(experiment(Locking([1, 2]), tmp_path).run())
    assert experiment(Locking([1, 2]), tmp_path).results.empty


def written(model, condition):
    records = (json.loads(path.read_text()) for path in RELEASED.glob("*.json"))
    (record,) = (
        each
        for each in records
        if each["run"]["model"].startswith(model) and each["run"]["condition"] == condition
    )
    return {name: score["value"] for name, score in record["scores"].items()}


def test_released_history_runs_open_as_train_only_and_keep_their_files(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "runs")
    opened = sl.ShuffleExperiment(
        LOG, "markov", ["history", "train_only", "ties"], 1, folder=folder
    )
    statuses = dict(zip(opened.runs["condition"], opened.runs["status"], strict=True))
    assert statuses == dict.fromkeys(statuses, "done") | {"history": "waiting"}
    afresh = sl.ShuffleExperiment(LOG, "markov", ["train_only", "ties"], 1).run()
    assert values(opened, "train_only") == written("markov", "history")
    for condition in ("original", "train_only", "ties"):
        assert values(opened, condition) == pytest.approx(values(afresh, condition))
    opened.run()
    assert all((folder / old.name).read_bytes() == old.read_bytes() for old in RELEASED.iterdir())


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the runs hash Python 3.11's bytecode")
def test_released_runs_of_a_users_model_open_unless_their_hash_could_hide_a_difference():
    plain = sl.ShuffleExperiment(LOG, {"plain": Weighted([3, 1, 2, 9])}, [], 1, folder=RELEASED)
    assert values(plain) == written("plain", "original")
    assert written("long", "original")
    long = sl.ShuffleExperiment(LOG, {"long": Weighted(other(LONG))}, [], 1, folder=RELEASED)
    assert long.results.empty
