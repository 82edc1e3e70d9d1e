"""The Keras models, really trained, in their worker processes."""

import os
import signal
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from threading import Timer, main_thread
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import START, to_log
from pandas.testing import assert_frame_equal
from toy_models import by_id, effect, values, wait_for, walks

import splitlight_widgets as sl
from splitlight_widgets.arrays import spans
from splitlight_widgets.evaluation.impact.causes import CAUSES
from splitlight_widgets.evaluation.runner import runner
from splitlight_widgets.evaluation.runner.caveats import convergence_caveat, popularity_caveat
from splitlight_widgets.evaluation.runner.outcomes import Epoch
from splitlight_widgets.evaluation.runner.worker import Worker
from splitlight_widgets.evaluation.scoring.tasks import make_task
from splitlight_widgets.models.histories import Histories, Train
from splitlight_widgets.models.neural.batches import Batches
from splitlight_widgets.models.neural.packing import Layout
from splitlight_widgets.models.training import Training
from splitlight_widgets.splits.changes import Change
from splitlight_widgets.splits.splitters.per_user import LastEvents

LEARNT = 0.9  # the NDCG@10 to pass on planted order, where chance is 0.23
NETWORKS = ["sasrec", "gru", "bert4rec"]
SMALL = {"units": 32, "blocks": 1, "length": 10, "batch": 32, "learning_rate": 0.01, "epochs": 40}
SMALL |= {"dropout": 0.1, "patience": None, "warmup_steps": 0, "mask_seen": False}
QUICK = {"settings": SMALL, "workers": 1}  # a second worker would spend its time compiling
# Every user has nearly every item, so only order can tell them apart.
WHOLE_CYCLE = {"users": 200, "items": 20, "length": 20}

pytestmark = pytest.mark.xdist_group("neural")
needs_keras = pytest.mark.skipif(not find_spec("keras"), reason="needs the extra 'experiment'")
trains = pytest.mark.training


@given(st.lists(st.integers(0, 30), min_size=1, max_size=200).filter(any), st.integers(1, 40))
def test_every_history_gets_cells_of_its_own_in_one_row(lengths, batch):
    lengths = np.array(lengths)
    layout = Layout.of(lengths, batch)
    starts, used = layout.deal(np.random.default_rng(0)), lengths > 0
    cells = spans(starts, lengths)
    assert len(set(cells)) == len(cells)
    assert (starts % layout.width + lengths <= layout.width).all()
    users = np.bincount(starts[used] // (layout.rows * layout.width), minlength=layout.steps)
    assert len(users) == layout.steps
    assert 0 < users.min() <= users.max() <= batch


def test_an_epoch_teaches_every_step_once_against_an_unseen_item():
    train = make_task(sl.leave_one_out(walks(False))._assignment, "item").train
    histories = [history.tolist() for history in train]
    batches, taught = Batches(Train(train, None), Training(length=6, loss="bce"), False), []
    for batch in batches.epoch(np.random.default_rng(0)):
        (cells, labels, counts), (items, places, owners) = (
            batch["lessons"],
            batch["grid"].reshape(3, -1),
        )
        for cell, label, negative in np.array([cells, labels, batch["negatives"]]).T[counts > 0]:
            taught.append((owners[cell], places[cell], items[cell], label))
            assert negative in set(range(60)) - set(histories[owners[cell]])
    assert sorted(taught) == [
        (user, back, history[-2 - back], history[-1 - back])
        for user, history in enumerate(histories)
        for back in range(min(6, len(history) - 1))
    ]


@pytest.mark.parametrize(
    ("scores", "epochs", "lower_is_better", "converged"),
    [
        ([0.1, 0.2, 0.3, 0.4], 4, False, False),
        ([0.1, 0.2, 0.3, 0.303], 4, False, True),
        ([0.1, 0.3, 0.2, 0.1], 4, False, True),
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.6], 50, False, True),  # It stopped early.
        ([0.4], 1, False, False),
        ([np.nan, 0.2, np.nan, 0.3], 4, False, False),
        ([np.nan] * 4, 4, False, True),  # Without validation, nobody can tell.
        ([1.3, 1.2, 1.1, 1.0], 4, True, False),
        ([1.3, 1.0, 1.1, 1.2], 4, True, True),
        ([1.3, 0.1, 0.02, 0.01], 4, True, True),
    ],
)
def test_convergence_is_judged_by_the_last_epochs(scores, epochs, lower_is_better, converged):
    curve = [Epoch(1.0, score, 0.0) for score in scores]
    assert (convergence_caveat(curve, Training(epochs=epochs), lower_is_better) == "") == converged


def test_the_epoch_that_is_kept_has_to_beat_popularity():
    curve = [Epoch(1.0, score, 0.0) for score in (0.1, 0.3, 0.2)]
    assert popularity_caveat(curve, Training(patience=5), 0.2, 10) == ""
    assert "0.2000 against 0.2000" in popularity_caveat(curve, Training(patience=None), 0.2, 10)


def test_a_small_log_gets_small_batches_unless_their_size_is_given():
    users = (100, 6_400, 10**6)
    assert [Training(batch=None).batch_for(count) for count in users] == [8, 40, 128]
    assert [Training(batch=64).batch_for(count) for count in users] == [64] * 3


def test_the_default_preset_suits_the_log_and_the_network_under_the_users_settings():
    data = {"short": walks(True, users=20), "long": walks(True, users=20, length=55)}
    widget = sl.ShuffleExperiment(data, NETWORKS, [], 1, settings={"epochs": 30})
    short, long = (widget.experiment._study.trainings(name) for name in data)
    assert list(short.values()) == list(long.values()) == [["sasrec", "gru"], ["bert4rec"]]
    assert next(iter(short)).length < next(iter(long)).length
    assert {training.epochs for training in [*short, *long]} == {30}


def test_a_rating_query_ends_with_the_item_and_holds_no_rating():
    rows = [(0, item, START + n, n) for n, item in enumerate([5, 6, 7, 5, 9, 6, 7])]
    log = sl.read(pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp", "rating"]))
    task = make_task(LastEvents(holdout=2).apply(log)._assignment, "rating")
    assert by_id(task.train) == [[5, 6, 7]]
    assert by_id(task.test.inputs) == [[5, 6, 7, 5, 6], [5, 6, 7, 5, 6, 7]]
    assert task.test.inputs.ratings is None
    assert task.test.targets.ratings[task.test.targets.starts].tolist() == [5, 6]
    assert [history[-1] for history in task.validation.inputs] == [0, 3]


@needs_keras
@pytest.mark.parametrize("kind", NETWORKS)
def test_histories_in_one_row_do_not_see_each_other(kind):
    from splitlight_widgets.models.neural.neural_model import NeuralModel
    from splitlight_widgets.models.neural.programs import Program

    size, rng = (
        Training(units=8, heads=2, length=60, positions="from_start"),
        np.random.default_rng(0),
    )
    model = NeuralModel(kind, size)
    model._program = Program(kind, size, ())
    first = model._program.first_weights(21, rng)
    model._weights = tuple(each + rng.normal(0, 0.3, each.shape).astype("f4") for each in first)
    model._forward = model._program.forward
    lengths = np.array([40, 12, 5, 1, 2])
    histories = Histories(
        rng.integers(20, size=60), lengths.cumsum() - lengths, lengths, pd.RangeIndex(20)
    )
    together = model.score(histories)
    for row in (0, 2):
        assert model.score(histories.take([row]))[0] == pytest.approx(together[row], abs=1e-4)
    earlier = replace(
        histories, items=np.append((histories.items[0] + 1) % 20, histories.items[1:])
    )
    assert (model.score(earlier)[1:] == together[1:]).all()


@needs_keras
@pytest.mark.parametrize("heads", [1, 2])
def test_attention_equals_kerass_own(heads):
    from keras import ops

    from splitlight_widgets.models.neural.layers import Dropout, attend

    rng = np.random.default_rng(0)
    asking, asked = rng.normal(size=(2, 120, 8)).astype("f4")
    names = ("query", "key", "value", "join")
    weights = {f"0.{name}.kernel": rng.normal(size=(8, 8)).astype("f4") / 2 for name in names}
    weights |= {f"0.{name}.bias": rng.normal(size=8).astype("f4") for name in names}

    def layer(name, x):
        return x @ weights[f"0.{name}.kernel"] + weights[f"0.{name}.bias"]

    parts = (
        layer(n, x).reshape(1, 120, heads, -1)
        for n, x in zip(names, (asking, asked, asked), strict=False)
    )
    mixed = np.reshape(ops.dot_product_attention(*parts, is_causal=True), (120, 8))
    ours = attend(
        weights, 0, asking, asked, ops.zeros((1, 120)), heads, Dropout(0, None), causal=True
    )
    assert np.array(ours) == pytest.approx(layer("join", mixed) if heads > 1 else mixed, abs=1e-4)


@needs_keras
def test_dropout_is_even_and_independent():
    from keras import ops

    from splitlight_widgets.models.neural.layers import Dropout

    drop = Dropout(0.2, ops.convert_to_tensor(np.array([12345, 987654321], dtype=np.uint32)))
    first, second = (np.array(drop(ops.ones((500, 200)))).ravel() for _ in range(2))
    assert (first == 0).mean() == pytest.approx(0.2, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert abs(np.corrcoef([first, second, np.roll(first, 1)])[0, 1:]).max() < 0.01


@pytest.fixture(scope="module")
def shared_workers():
    """One worker for each backend, which loads it and compiles each network once for all tests."""
    kept = {}

    class Shared(Worker):
        def kill(self):
            pass

        close = kill

    def worker():
        backend = os.environ.get("KERAS_BACKEND")
        if backend not in kept:
            kept[backend] = Shared()
        return kept[backend]

    @contextmanager
    def shared():
        with patch.object(runner, "Worker", worker):
            yield

    yield shared
    for each in kept.values():
        Worker.kill(each)
        Worker.close(each)


def on_planted_order(data, shuffles, seeds):
    """The tables of all three networks. BERT4Rec learns from one event in five, so for longer."""
    shorter, longer = SMALL | {"epochs": 12}, SMALL | {"learning_rate": 0.004, "epochs": 100}
    done = [
        sl.run_experiment(data, kinds, shuffles, seeds, settings=settings, workers=1)
        for kinds, settings in ((["sasrec", "gru"], shorter), (["bert4rec"], longer))
    ]
    tables = ("summary", "results", "runs", "curves")
    return SimpleNamespace(
        **{name: pd.concat(getattr(each, name) for each in done) for name in tables}
    )


@pytest.fixture(scope="module")
def planted(shared_workers):
    data = {"order": walks(True, **WHOLE_CYCLE), "none": walks(False, **WHOLE_CYCLE)}
    with shared_workers():
        return on_planted_order(data, ["history"], 3)


@needs_keras
@trains
@pytest.mark.parametrize("kind", NETWORKS)
def test_a_large_drop_on_planted_order_and_none_without(planted, kind):
    rows = planted.summary.query("model == @kind and metric == 'NDCG@10'")
    rows = rows.set_index(["split", "condition"])
    assert rows.loc[("order", "original"), "mean"] > LEARNT
    assert rows.loc[("order", "history"), "change"] < -0.4
    assert rows.loc[("order", "history"), "ci_high"] < 0
    assert not rows.loc[("none", "history"), "clear"]
    assert abs(rows.loc[("none", "history"), "change"]) < 0.15


@needs_keras
@trains
def test_only_a_network_on_unshuffled_data_has_to_beat_popularity(shared_workers, tmp_path):
    # Items are drawn by their popularity alone, which a network that learns nothing cannot match.
    rng = np.random.default_rng(0)
    items = np.minimum(rng.geometric(0.15, size=(200, 12)), 20)
    log = to_log(
        [(user, item, START + n) for user in range(200) for n, item in enumerate(items[user])]
    )
    options = {"settings": SMALL | {"learning_rate": 0, "epochs": 4}, "workers": 1}
    design = log, ["gru", "popularity"], ["history"], 3
    with shared_workers():
        experiment = sl.run_experiment(*design, folder=tmp_path, **options)
        measured = sl.impact(log, causes="order", model="gru", seeds=1, **options)
    told = experiment.runs.query("message != ''")
    assert told[["model", "condition"]].to_numpy().tolist() == [["gru", "original"]] * 3
    assert told["message"].str.startswith("It does not beat popularity on validation").all()
    pair = experiment.pairs.query("condition == 'original' and metric == 'NDCG@10'").iloc[0]
    assert pair["p"] < 0.05
    assert not pair["clear"]
    assert "No verdict can rest on gru in 3 of 6 runs. It does not beat" in experiment.conclusion
    assert_frame_equal(
        sl.ShuffleExperiment(*design, folder=tmp_path, **options).runs, experiment.runs
    )
    assert measured.conclusion.startswith(
        "There is no verdict on the GRU's NDCG@10. It does not beat"
    )


@needs_keras
@trains
def test_a_network_that_is_cut_short_supports_no_verdict_even_when_refitted(shared_workers):
    log, settings = walks(True, **WHOLE_CYCLE), SMALL | {"epochs": 1, "patience": 5}
    options = {"settings": settings, "workers": 1}
    with shared_workers():
        experiment = sl.run_experiment(log, "gru", ["history"], 3, **options)
        refit = sl.run_experiment(log, "gru", [], 1, refit=True, **options)
        measured = sl.impact(log, causes="order", model="gru", seeds=3, **options)
    for row in (effect(experiment, "history"), measured.to_pandas().iloc[0]):
        assert row.p < 0.05
        assert not row.clear
    assert experiment.conclusion.startswith("No verdict can rest on gru")
    methods = sl.report(log, experiment=experiment).methods
    assert "had not improved for 5 epochs and 500 steps, for at most 1 epoch." in methods
    for words in (experiment.conclusion, refit.conclusion, measured._sentences["order"]):
        assert "It did not converge" in words


@needs_keras
@trains
@pytest.mark.release
def test_jax_learns_the_same(planted, shared_workers, monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    with shared_workers():
        ours = on_planted_order(walks(True, **WHOLE_CYCLE), [], 1)
    assert ours.runs["device"].str.startswith("jax").all()
    assert planted.runs["device"].str.startswith("tensorflow").all()
    theirs = planted.curves.query("split == 'order' and condition == 'original' and seed == 0")
    early = [curves.query("epoch <= 2")["loss"].tolist() for curves in (ours.curves, theirs)]
    assert early[0] == pytest.approx(early[1], rel=1e-3)
    assert (ours.results.query("metric == 'NDCG@10'")["value"] > LEARNT).all()


@needs_keras
@trains
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs control of the cores")
@pytest.mark.parametrize("backend", ["tensorflow", pytest.param("jax", marks=pytest.mark.release)])
def test_a_seed_gives_the_same_digits_on_one_core_and_on_all(backend, sample, monkeypatch):
    pytest.importorskip(backend)
    monkeypatch.setenv("KERAS_BACKEND", backend)
    options = {"settings": {"epochs": 1, "blocks": 1, "loss": "softmax", "batch": 512}}
    everywhere = sl.ShuffleExperiment(sample, "sasrec", [], [4, 5], workers=1, **options).start()
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        alone = sl.ShuffleExperiment(sample, "sasrec", [], [5], **options).run()
    finally:
        os.sched_setaffinity(0, cores)
    losses = everywhere.run().curves["loss"].tolist()
    assert np.isfinite(losses).all()
    assert losses[0] != losses[1] == alone.curves["loss"][0]
    assert values(alone, seed=5) == values(everywhere, seed=5)


@needs_keras
@trains
@pytest.mark.parametrize(("patience_steps", "epochs"), [(0, 4), (7, 5)])
def test_early_stopping_keeps_the_best_epoch_and_seeds_share_one_compilation(
    patience_steps, epochs
):
    from splitlight_widgets.models.neural.neural_model import NeuralModel
    from splitlight_widgets.models.neural.programs import compile_program

    task = make_task(sl.leave_one_out(walks(True))._assignment, "item")
    # An epoch has three steps, so seven steps without a gain take three epochs.
    size = Training(units=16, blocks=1, length=10, patience=2, loss="bce")
    size = replace(size, patience_steps=patience_steps, warmup_steps=4, average_weights=True)
    for seed in range(2):
        model, scores = NeuralModel("sasrec", size), []

        def validate(loss, model=model, scores=scores):
            scores.append(model.score(task.validation.inputs))
            return [0.1, 0.3, 0.2, 0.3, 0.1, 0.9][len(scores) - 1]

        model.fit(Train(task.train, None), seed, validate)
        final = model.score(task.validation.inputs)
        assert [(final == each).all() for each in scores] == [n == 1 for n in range(epochs)]
    assert [f.experimental_get_tracing_count() for f in compile_program(model._program)] == [1, 1]


@needs_keras
@trains
def test_ratings_that_follow_from_order_are_lost_by_shuffling(shared_workers):
    rows = walks(False, users=600, items=12).to_pandas()
    rows["rating"] = 1 + 4 * (rows.groupby("user_id")["item_id"].shift(fill_value=0) % 2)
    options = {"predict": "rating", "holdout": 2, **QUICK}
    with shared_workers():
        experiment = sl.ShuffleExperiment(
            rows, "sasrec", ["history", "inference"], 1, **options
        ).run()
    assert values(experiment)["Accuracy"] > 0.9 > 0.7 > values(experiment, "history")["Accuracy"]
    assert values(experiment, "inference")["Accuracy"] < 0.7
    assert effect(experiment, "history", metric="RMSE").change > 0.5
    assert "raises RMSE" in experiment.conclusion
    with pytest.raises(sl.DataError, match="predicts no ratings"):
        experiment.models = ["markov"]


@needs_keras
@trains
def test_a_dead_worker_fails_one_run_and_divergence_is_told(tmp_path, monkeypatch):
    workers = []
    monkeypatch.setattr(runner, "Worker", lambda: workers.append(Worker()) or workers[-1])
    options = {"settings": SMALL | {"learning_rate": 1e30}, "workers": 1, "folder": tmp_path}
    experiment = sl.ShuffleExperiment(walks(True), "sasrec", [], 2, **options).start()
    wait_for(lambda: workers)
    os.kill(workers[0]._process.pid, signal.SIGKILL)
    runs = experiment.run().runs
    assert runs["status"].tolist() == ["failed", "diverged"]
    assert "out of memory" in runs["message"][0]
    assert experiment.results.empty
    assert not any(worker.alive for worker in workers)
    again = sl.ShuffleExperiment(walks(True), "sasrec", [], [1], **options)
    assert_frame_equal(again.runs, runs[1:].reset_index(drop=True))


@needs_keras
@trains
def test_another_k_or_other_negatives_train_nothing_again(shared_workers, monkeypatch):
    trained, perform = [], Worker.perform

    def watched(worker, trial, kind, size, report, fitted):
        trained.append(fitted is None)
        return perform(worker, trial, kind, size, report, fitted)

    monkeypatch.setattr(Worker, "perform", watched)
    first, other = (SMALL | {"epochs": 3} | more for more in ({}, {"k": 3, "negatives": 20}))
    with shared_workers():
        widget = sl.ShuffleExperiment(walks(True), "gru", [], 1, settings=first, workers=1).run()
        widget.settings = other
        widget.run()
        fresh = sl.run_experiment(walks(True), "gru", [], 1, settings=other, workers=1)
    assert trained == [True, False, True]
    assert values(widget) == values(fresh)
    assert "HR@3" in values(fresh)


@needs_keras
@trains
def test_a_network_has_an_impact_and_trained_again_for_its_best_epochs(shared_workers):
    split = sl.global_time_split(walks(True, users=200), quantile=0.7)
    settings = {"units": 16, "blocks": 1, "length": 10, "epochs": 6, "patience": 2, "batch": 32}
    settings |= {"warmup_steps": 0}
    with shared_workers():
        measured = sl.impact(split, causes="stale_train", model="gru", seeds=1, settings=settings)
        refit = sl.run_experiment(split, "gru", [], 1, settings=settings, refit=True, workers=1)
    (found,) = measured.to_pandas().itertuples()
    assert values(refit)["NDCG@10"] == found.after != found.before
    assert refit.curves["validation"].isna().all()
    assert "the GRU's NDCG@10" in measured.conclusion


@needs_keras
@trains
def test_a_change_that_leaves_too_few_targets_costs_no_other_impact(shared_workers, monkeypatch):
    tiny = sl.leave_one_out(walks(True, users=5))._assignment
    monkeypatch.setitem(CAUSES, "ties", lambda _: Change("", "shrinking", on_rows=lambda *_: tiny))
    options = {"model": "gru", "seeds": 2, "settings": SMALL | {"epochs": 3}, "workers": 1}
    with shared_workers():
        measured = sl.impact(walks(True), causes=["ties", "order"], **options)
    assert measured.to_pandas()["cause"].tolist() == ["order"]
    assert any(
        note.startswith("The impact of shrinking is not measured") for note in measured.notes
    )


@needs_keras
@trains
@pytest.mark.parametrize("seeds", [1, 3])
def test_an_interrupt_ends_the_training_for_an_impact(seeds, monkeypatch):
    started, endless = [], SMALL | {"epochs": 10**6}

    def worker():
        started.append(Worker())
        if len(started) == 1:
            Timer(0.3, signal.pthread_kill, [main_thread().ident, signal.SIGINT]).start()
        return started[-1]

    monkeypatch.setattr(runner, "Worker", worker)
    with pytest.raises(KeyboardInterrupt):
        sl.impact(walks(True), causes="order", model="gru", seeds=seeds, settings=endless)
    assert [each.alive for each in started] in ([False], [False] * 2, [False] * 3)


@needs_keras
@trains
def test_evaluate_trains_a_network_as_an_experiment_does(shared_workers):
    split = sl.leave_one_out(walks(True, **WHOLE_CYCLE))
    sound, cut_short = ({"settings": SMALL | more, "workers": 1} for more in ({}, {"epochs": 1}))
    with shared_workers():
        scores = sl.evaluate(split, "gru", baselines=["popularity"], **sound)
        experiment = sl.run_experiment(split, ["gru", "popularity"], [], 1, **sound)
        weak = sl.evaluate(split, "gru", baselines=["popularity"], **cut_short)
    ours, theirs = (
        each.pairs.query("metric == 'NDCG@10'").iloc[0] for each in (scores, experiment)
    )
    assert (ours["difference"], ours["p"]) == pytest.approx((theirs["difference"], theirs["p"]))
    assert ours["clear"]
    assert weak.pairs["p_adjusted"].min() < 0.05
    assert not weak.pairs["clear"].any()
    assert "No verdict can rest on gru. It did not converge" in weak.conclusion
    assert "*" not in str(weak.tables["results"].to_pandas())
