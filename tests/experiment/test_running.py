"""Starting, stopping, storing and refusing experiments."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from logs import START, frame, to_log
from pandas.testing import assert_frame_equal
from paths import HELPERS, STORED
from toy_models import Arbitrary, spy, values, walks

import splitlight_widgets as sl

LOG = walks(True, block=2)


class Flat:
    version = 1

    def fit(self, train, seed, validate):
        self.seed = seed

    def score(self, histories):
        return np.zeros((len(histories), len(histories.item_ids)))


def stalling():
    """A model whose second seed trains until it is stopped or let go."""
    reached, let_go, seeds = threading.Event(), threading.Event(), []

    class Stalling(Flat):
        def fit(self, train, seed, validate):
            seeds.append(seed)
            while seed == 1 and not let_go.wait(0.01):
                validate(1.0)
                reached.set()

    return Stalling, reached, let_go, seeds


def test_the_results_table(capsys):
    experiment = sl.ShuffleExperiment(LOG, model="markov", shuffles=["history", "ties"], seeds=2)
    assert experiment.results.empty
    results = experiment.run().results
    assert list(results) == ["model", "condition", "seed", "metric", "value"]
    assert results.groupby("condition", sort=False).size().to_dict() == dict.fromkeys(
        ("original", "history", "ties"), 14
    )
    assert "100%" in capsys.readouterr().err
    results["value"] = 0
    assert experiment.results["value"].all()


def test_the_number_of_workers_changes_nothing():
    models, shuffles = (
        ["popularity", "markov", "itemknn"],
        ["history", "inputs", "ties", "inference"],
    )
    options = {"settings": {"negatives": 20}}
    one, many = (
        sl.ShuffleExperiment(LOG, models, shuffles, 3, workers=n, **options) for n in (1, 5)
    )
    assert_frame_equal(one.run().summary, many.run().summary, check_exact=True)
    assert one.results.query("condition == 'original'")["value"].nunique() > 12


def test_start_returns_and_stop_loses_only_the_run_in_flight():
    model, reached, let_go, seeds = stalling()
    experiment = sl.ShuffleExperiment(LOG, model, [], 3).start()
    assert reached.wait(30)
    assert experiment.running
    assert experiment.runs["status"].tolist() == ["done", "running", "waiting"]
    assert set(experiment.curves["seed"]) == {1}
    assert experiment.stop().runs["status"].tolist() == ["done", "waiting", "waiting"]
    assert "2 runs still to come" in experiment.conclusion
    let_go.set()
    assert set(experiment.run().runs["status"]) == {"done"}
    assert seeds == [0, 1, 1, 2]


def test_the_time_left_comes_from_measured_runs_alone(tmp_path):
    def told(shuffles, seeds):
        return repr(
            sl.ShuffleExperiment(LOG, "markov", shuffles, seeds, folder=tmp_path, workers=2)
        )

    assert "5 runs, timed once started." in told([], 5)
    sl.run_experiment(LOG, "markov", [], 1, folder=tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seconds": 180}))
    assert "1 of 5 runs done; the rest take about 6 min." in told([], 5)
    assert "1 of 10 runs done." in told(["ties"], 5)


def test_run_honours_an_interrupt():
    model, reached, _, _ = stalling()
    experiment = sl.ShuffleExperiment(LOG, model, [], 3)
    threading.Thread(
        target=lambda: reached.wait(30) and os.kill(os.getpid(), signal.SIGINT)
    ).start()
    with pytest.raises(KeyboardInterrupt):
        experiment.run()
    assert not experiment.running
    assert set(experiment.results["seed"]) == {0}


def test_a_change_of_design_keeps_the_runs_it_shares():
    model, fitted = spy()
    experiment = sl.ShuffleExperiment(LOG, model, ["history"], 1).run()
    experiment.seeds = 2
    experiment.run()
    assert [each.seed for each in fitted] == [0, 0, 1, 1]
    experiment.settings = {"k": 5}
    assert experiment.results.empty
    with pytest.raises(sl.DataError, match="'markov'"):
        experiment.models = ["markow"]
    assert experiment.models == ["Spy"]


def test_bad_runs_are_shown_and_the_rest_go_on(tmp_path):
    class Fragile(Flat):
        def score(self, histories):
            scores = super().score(histories)
            return [scores, scores * np.nan, scores[:, 1:], None][self.seed] + 0

    experiment = sl.ShuffleExperiment(LOG, [Fragile, "markov"], [], 4, folder=tmp_path).run()
    runs = experiment.runs
    assert runs["status"].tolist() == ["done", "diverged", "failed", "failed", *["done"] * 4]
    assert "a column per item" in runs["message"][2]
    assert runs["message"][3].startswith("TypeError")
    assert set(experiment.results.query("model == 'Fragile'")["seed"]) == {0}
    assert "3 runs failed or diverged" in experiment.conclusion
    reopened = sl.ShuffleExperiment(LOG, Fragile, [], 4, folder=tmp_path)
    assert reopened.runs["status"].tolist() == ["done", "diverged", "waiting", "waiting"]


def test_a_model_that_the_inputs_shuffle_cannot_reach_is_not_called_unaffected():
    runs = sl.ShuffleExperiment(LOG, Flat, ["inputs"], 1).run().runs
    assert runs["status"].tolist() == ["done", "failed"]
    assert "train.examples()" in runs["message"][1]


def test_validation_sees_nothing_of_test():
    class Validating(Arbitrary):
        def fit(self, train, seed, validate):
            validate(0.5)

    rows = LOG.to_pandas()
    last = ~rows["user_id"].duplicated(keep="last")
    other = rows.assign(item_id=rows["item_id"].where(~last, (rows["item_id"] + 7) % 60))
    options = {"settings": {"negatives": 20, "mask_seen": True}}
    runs = [sl.ShuffleExperiment(d, Validating(999), [], 1, **options).run() for d in (rows, other)]
    assert runs[0].curves["validation"][0] == runs[1].curves["validation"][0] > 0
    assert values(runs[0]) != values(runs[1])


def test_stored_runs_are_found_only_for_the_same_data_and_settings(tmp_path):
    def stored(data=LOG, model=None, **options):
        models = {"mine": model or Arbitrary(99)}
        return sl.ShuffleExperiment(data, models, ["ties"], 2, folder=tmp_path, **options)

    first = stored().run()
    assert_frame_equal(stored(LOG.to_pandas()).summary, first.summary, check_exact=True)

    class Edited(Arbitrary):
        version = 2

        def fit(self, train, seed, validate):
            self.levels = 5

    for other in (
        stored(settings={"k": 5}),
        stored(model=Edited(99)),
        stored(LOG.to_pandas()[1:]),
        stored(sl.preprocess(LOG, ties="shuffle")),
    ):
        assert other.results.empty


def test_a_killed_process_loses_only_the_run_in_flight(tmp_path):
    script = f"""
import os, splitlight_widgets as sl
from toy_models import walks, Arbitrary
class Dying(Arbitrary):
    def fit(self, train, seed, validate):
        print(seed, flush=True)
        if seed == int(os.environ["FATAL"]):
            os.kill(os.getpid(), 9)
sl.ShuffleExperiment(walks(True), Dying(9), [], 4, folder={str(tmp_path)!r}).run()
"""

    def seeds_trained(fatal):
        options = {"cwd": HELPERS, "env": os.environ | {"FATAL": fatal}}
        return subprocess.run([sys.executable, "-c", script], capture_output=True, **options).stdout

    assert seeds_trained("2").split() == [b"0", b"1", b"2"]
    assert seeds_trained("9").split() == [b"2", b"3"]


def test_version_1_opens(tmp_path):
    kept = STORED / "runs_v1"
    rows = [
        (u, (u + n * n) % 9, START + n // 2, 1 + u * n % 5) for u in range(12) for n in range(6)
    ]
    log = sl.read(pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp", "rating"]))
    folder = shutil.copytree(kept, tmp_path / "runs")
    options = {"preset": "small", "settings": {"epochs": 2, "k": 3}}
    experiment = sl.ShuffleExperiment(log, ["markov", "gru"], ["ties"], 1, folder=folder, **options)
    assert experiment.runs["status"].tolist() == ["done"] * 4
    records = [json.loads(path.read_text()) for path in kept.glob("*.json")]
    written = [score["value"] for record in records for score in record["scores"].values()]
    assert sorted(experiment.results["value"]) == sorted(written)
    assert len(experiment.curves.dropna()) == 4


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"format": "splitlight_widgets.run", "version": 4}', "Upgrade"), ('{"for', "Move it away")],
)
def test_an_unreadable_run_is_named(tmp_path, text, words):
    (tmp_path / "run-1.json").write_text(text)
    with pytest.raises(sl.DataError, match=f"run-1.json.*{words}"):
        sl.ShuffleExperiment(LOG, folder=tmp_path)


def test_an_unwritable_folder_stops_before_training(tmp_path):
    (tmp_path / "file").touch()
    model, fitted = spy()
    model.version = 1
    with pytest.raises(sl.DataError, match="Cannot write"):
        sl.ShuffleExperiment(LOG, model, folder=tmp_path / "file" / "runs").run()
    assert not fitted


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"data": to_log([(n, n, START) for n in range(50)])}, "nothing to learn"),
        ({"data": walks(True, users=4)}, "at least 10"),
        ({"data": {}}, "no data"),
        ({"model": "sasrek"}, "'sasrec'"),
        ({"model": []}, "no model"),
        ({"model": 3}, "not a model"),
        ({"model": [Flat, Flat]}, "Two models"),
        ({"shuffles": ["tie"]}, "'ties'"),
        ({"seeds": 0}, "at least 1"),
        ({"seeds": [1, 1]}, "distinct"),
        ({"seeds": 10**9}, "1 to 100"),
        ({"preset": "fast"}, "'splitlight'"),
        ({"settings": {"epoch": 3}}, "Did you mean 'epochs'"),
        ({"settings": {"dropout": 1}}, "under 1"),
        ({"settings": {"units": 10, "heads": 3}}, "multiple"),
        ({"curation": ["repeats"]}, "nothing to compare"),
        ({"predict": "rating", "model": "sasrec"}, "no ratings"),
        ({"holdout": 2}, "only to predict='rating'"),
        ({"settings": {"k": 200, "negatives": 100}}, "always in the top 200. Lower k="),
        ({"settings": {"k": 101}, "preset": "pseudo_sequence"}, "always in the top 101"),
        ({"workers": 0}, "workers="),
    ],
)
def test_bad_designs_are_refused_at_once(options, words):
    with pytest.raises(sl.DataError, match=words):
        sl.ShuffleExperiment(**{"data": LOG} | options)


def test_curation_needs_the_log():
    given = sl.Split(train=LOG, test_target=frame([(n, 1, 2 * START) for n in range(20)]))
    with pytest.raises(sl.DataError, match="Pass its log"):
        sl.ShuffleExperiment(given, curation=["cold"])


def test_without_keras_the_instant_models_work_and_the_command_is_named():
    with patch("splitlight_widgets.models.model.find_spec", return_value=None):
        experiment = sl.ShuffleExperiment(LOG, "markov", seeds=1).run()
        assert "splitlight_widgets[experiment]" in experiment._setup_panel
        experiment.models = ["markov", "sasrec"]
        with pytest.raises(sl.DataError, match=r"pip install .*\[experiment\]"):
            experiment.run()


def test_every_chart_draws_before_and_after_running(tmp_path):
    class Learning(Arbitrary):
        def fit(self, train, seed, validate):
            for loss in (3, 2, 1):
                validate(loss)

    name = "</script>=1+'\"${x}"
    data = {name: LOG, "GTS": sl.global_time_split(LOG)}
    experiment = sl.ShuffleExperiment(data, {"markov": "markov", name: Learning(9)}, seeds=2)
    for chart in [*experiment.charts.values(), *experiment.run().charts.values()]:
        text = " ".join(ElementTree.parse(chart.save(tmp_path / "a.svg")).getroot().itertext())
        assert chart.title in text
        assert (
            name in text.replace(chart.title, "")
        ) != chart.data.empty or chart._figure.kind in (
            "curves",
            "specifications",  # names a model in its title alone
        )
        assert "NaN" not in (tmp_path / "a.svg").read_text(), chart
        assert bool(chart.to_bqplot().marks) != chart.data.empty
    assert not any(chart.data.empty for chart in experiment.charts.values())
    assert len(experiment.charts) == 7


def test_a_results_folder_gains_only_runs(tmp_path):
    (tmp_path / "README.txt").write_text("mine")
    sl.ShuffleExperiment(LOG, "markov", [], 1, folder=tmp_path).run()
    assert (tmp_path / "README.txt").read_text() == "mine"
    assert sorted(path.name[:4] for path in tmp_path.iterdir()) == ["READ", "run-"]
