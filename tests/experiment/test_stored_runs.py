"""A stored run is used again only for the very model and condition that made it."""

import json
import shutil

import numpy as np
import pytest
from paths import STORED
from toy_models import Arbitrary, values, walks

import splitlight_widgets as sl

LOG = walks(True, users=40, block=2)
RELEASED = STORED / "runs_9cb4a5f"
LONG = np.arange(5_000.0)


class Weighted:
    """Scores by the middle of its weights."""

    def __init__(self, weights, version=None):
        self.weights, self.version = weights, version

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


@pytest.mark.parametrize(("version", "next_version"), [(0, 1), ("a", "b")])
def test_runs_are_reused_until_the_version_changes(version, next_version, tmp_path):
    first = experiment(Weighted(LONG, version), tmp_path).run()
    second = experiment(Weighted(other(LONG), next_version), tmp_path)
    assert second.results.empty
    alone = experiment(Weighted(other(LONG)), None).run()
    assert values(second.run()) == values(alone) != values(first)
    assert values(experiment(Weighted(LONG, version), tmp_path)) == values(first)


def test_an_object_that_is_changed_later_stays_the_model_that_was_given(tmp_path):
    model = Weighted(LONG.copy(), version=1)
    made = experiment(model, tmp_path)
    model.weights[:] = other(LONG)
    assert values(made.run()) == values(experiment(Weighted(LONG), None).run())


def test_a_model_without_a_version_is_run_again_after_a_file_that_it_reads_has_changed(tmp_path):
    path = tmp_path / "weights.npy"

    class Reading(Weighted):
        def __init__(self):
            pass

        def fit(self, train, seed, validate):
            self.weights = np.load(path)

    found = []
    for weights in (LONG, other(LONG)):
        np.save(path, weights)
        with pytest.warns(UserWarning, match="runs of mine are not reused.*no `version`"):
            found.append(values(experiment(Reading, tmp_path).run()))
    assert found[0] != found[1] == values(experiment(Weighted(other(LONG)), None).run())


@pytest.mark.parametrize("damage", [{"scores": {}}, {"status": "diverged"}, {"status": "good"}])
def test_a_run_whose_scores_contradict_its_status_is_damaged(damage, tmp_path):
    experiment("markov", tmp_path).run()
    (path,) = tmp_path.iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(sl.DataError, match=f"{path.name} is not a readable run"):
        experiment("markov", tmp_path)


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
        old, new = values(opened, condition), values(afresh, condition)
        assert len(old) == 4
        assert old == pytest.approx({metric: new[metric] for metric in old})
    opened.run()
    assert all((folder / old.name).read_bytes() == old.read_bytes() for old in RELEASED.iterdir())


def test_version_2_opens_whole():
    folder, mine = STORED / "runs_v2", Arbitrary(99)
    mine.version = "cb46887ac43a33637955685e70198395"
    options = {"preset": "splitlight", "settings": {"epochs": 2}, "folder": folder}
    opened = sl.ShuffleExperiment(LOG, {"sasrec": "sasrec", "mine": mine}, [], 1, **options)
    assert opened.runs["status"].tolist() == ["done", "done"]
    records = [json.loads(path.read_text()) for path in folder.iterdir()]
    stored = [score["value"] for record in records for score in record["scores"].values()]
    assert sorted(opened.results["value"]) == sorted(stored)
    assert len(opened.curves.dropna()) == 2


def test_released_runs_of_a_users_model_open_under_the_version_that_the_warning_names(tmp_path):
    def opened(version):
        model = Weighted([3, 1, 2, 9], version)
        return sl.ShuffleExperiment(LOG, {"plain": model}, [], 1, folder=folder)

    folder = shutil.copytree(RELEASED, tmp_path / "runs")
    assert opened(None).results.empty
    with pytest.warns(UserWarning, match="has runs of it under '2116dddbf63e34f5'"):
        opened(None).run()
    assert values(opened("2116dddbf63e34f5")) == written("plain", "original")
