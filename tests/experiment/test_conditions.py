"""Each condition moves what it should and nothing else, and finds order only where there is any."""

from collections import Counter
from itertools import groupby

import calibration
import numpy as np
import pytest
from logs import START, SUBSETS, parts, to_log
from toy_models import effect, spy, values, walks

import splitlight_widgets as sl
from splitlight_widgets.splits.shuffles import with_shuffled_history, with_shuffled_ties

LOG = walks(True, users=60, block=3)


def as_parts(split):
    return sl.Split(**{name: getattr(split, name).to_pandas() for name in SUBSETS})


@pytest.fixture(params=["log", "global", "successive", "parts"])
def source(request):
    if request.param in ("log", "parts"):
        return LOG if request.param == "log" else as_parts(sl.leave_one_out(LOG))
    target = "last" if request.param == "global" else "successive"
    return sl.global_time_split(LOG, quantile=0.7, target=target)


def shown(source, shuffle, seeds=1):
    model, fitted = spy()
    sl.ShuffleExperiment(source, model, [shuffle], seeds).run()
    return fitted


def only_permuted(changed, original):
    return changed != original and list(map(sorted, changed)) == list(map(sorted, original))


def by_user(rows):
    return {user: list(history) for user, history in groupby(rows, lambda row: row[0])}


def test_history_is_one_permutation_in_train_and_in_the_inputs(source):
    original, shuffled = shown(source, "history")
    assert only_permuted(shuffled.train, original.train)
    assert only_permuted(shuffled.asked, original.asked)
    split = source if isinstance(source, sl.Split) else sl.leave_one_out(source)
    before, after = parts(split), parts(sl.Split._of(with_shuffled_history(split._assignment, 0)))
    for subset in ("validation_target", "test_target"):
        assert after[subset] == before[subset]
    trains = by_user(after["train"])
    for subset in ("validation_input", "test_input"):
        assert after[subset] != before[subset]
        for user, history in by_user(after[subset]).items():
            assert history[: len(trains.get(user, []))] == trains.get(user, [])
    assert set(after["validation_target"]) & set(before["test_input"]) <= set(after["test_input"])


@pytest.mark.parametrize("shuffle", [with_shuffled_history, with_shuffled_ties])
@pytest.mark.parametrize("given", [False, True])
def test_a_shuffle_does_not_bring_dropped_consecutive_repeats_back(shuffle, given):
    def repeats_after_shuffling(log):
        split = as_parts(sl.leave_one_out(log)) if given else sl.leave_one_out(log)
        shuffled = sl.Split._of(shuffle(split._assignment, 0))
        assert parts(shuffled)["train"] != parts(split)["train"]
        return sl.profile(shuffled.test_input).metrics["consecutive_repeat_rate"]

    log = calibration.drawn(0, repeats=True, block=3)
    assert repeats_after_shuffling(log) > 0.03
    assert repeats_after_shuffling(sl.preprocess(log, drop_consecutive=True)) == 0


def test_train_only_permutes_train_once_and_nothing_else(source):
    original, shuffled = shown(source, "train_only")
    assert only_permuted(shuffled.train, original.train)
    assert shuffled.asked == original.asked
    steps = [[h[:-1] for h in shuffled.train], [h[1:] for h in shuffled.train]]
    assert shuffled.examples == [steps, steps]


def test_inputs_are_permuted_afresh_and_labels_stay(source):
    original, shuffled = shown(source, "inputs")
    (inputs, labels), (first, first_labels), (second, second_labels) = (
        original.examples[0],
        *shuffled.examples,
    )
    assert only_permuted(first, inputs)
    assert only_permuted(second, first)
    assert first_labels == second_labels == labels
    assert shuffled.asked == original.asked


def test_inference_trains_once_and_permutes_test_inputs(source):
    (model,) = shown(source, "inference")
    assert model.train == shown(source, "history")[0].train
    half = len(model.asked) // 2
    assert only_permuted(model.asked[half:], model.asked[:half])


def test_seeds_shuffle_differently_and_repeatably():
    trains = [model.train for model in shown(LOG, "history", seeds=2)]
    assert trains[0] == trains[2] != trains[1] != trains[3]
    assert shown(LOG, "history", seeds=[1])[1].train == trains[3]


def test_ties_on_a_log_is_the_split_of_the_shuffled_log():
    shuffled = shown(LOG, "ties", seeds=[7])[1]
    expected = shown(sl.preprocess(LOG, ties="shuffle", seed=7), "history")[0]
    assert (shuffled.train, shuffled.asked) == (expected.train, expected.asked)


@pytest.mark.parametrize("kind", ["made here", "parts", "saved", "no inputs"])
def test_ties_move_events_only_inside_their_block(kind, tmp_path):
    split = sl.leave_one_out(LOG)
    if kind == "saved":
        split = sl.read_split(split.save(tmp_path / "split"))
    elif kind == "parts":
        split = as_parts(split)
    elif kind == "no inputs":
        names = ("train", "validation_target", "test_target")
        split = sl.Split(**{name: getattr(split, name).to_pandas() for name in names})
    before, after = parts(split), parts(sl.Split._of(with_shuffled_ties(split._assignment, 0)))
    for subset in SUBSETS:
        assert after[subset] != before[subset]
        assert [(u, t) for u, _, t in after[subset]] == [(u, t) for u, _, t in before[subset]]
    whole = [Counter(rows["test_input"] + rows["test_target"]) for rows in (before, after)]
    assert whole[0] == whole[1]
    assert after["validation_input"] == after["train"]
    in_order = sorted(after["train"] + after["validation_target"], key=lambda row: row[0])
    assert after["test_input"] == in_order


def test_planted_order_gives_a_large_clear_drop():
    shuffles = ["history", "inputs", "ties", "inference"]
    experiment = sl.ShuffleExperiment(walks(True, length=30), "markov", shuffles, 5).run()
    for shuffle in ("history", "inputs", "inference"):
        assert effect(experiment, shuffle).ci_high < -0.4
        assert effect(experiment, shuffle).clear
    assert effect(experiment, "ties").change == 0
    assert values(experiment, "inference")["Jaccard@10"] < 0.9
    assert experiment.conclusion.endswith("5 seeds), so order matters in this data.")


def test_order_inside_ties_is_found_by_the_ties_shuffle():
    log, options = walks(True, length=30, block=15), {"mask_seen": False}
    experiment = sl.ShuffleExperiment(log, "markov", ["ties"], 5, settings=options).run()
    assert effect(experiment, "ties").ci_high < -0.4


def test_no_order_gives_no_clear_drop_however_many_seeds():
    logs = [walks(False, seed=seed) for seed in range(12)]
    experiments = [sl.ShuffleExperiment(log, "markov", ["history"], 20).run() for log in logs]
    effects = [effect(experiment, "history") for experiment in experiments]
    assert abs(np.mean([each.change for each in effects])) < 0.05
    assert sum(each.clear for each in effects) <= 1
    assert experiments[0].conclusion.startswith("No change stands out from chance")


def test_models_that_ignore_order_do_not_move_and_the_sentence_says_why():
    shuffles = ["history", "inputs", "inference"]
    experiment = sl.ShuffleExperiment(walks(True), ["popularity", "itemknn"], shuffles, 3).run()
    assert set(experiment.summary["change"].dropna()) == {0}
    assert set(experiment.results.query("metric == 'Jaccard@10'")["value"]) == {1}
    assert "no chosen model reads order" in experiment.conclusion


@pytest.mark.parametrize(
    ("seeds", "words"),
    [(1, "needs more than 1 seed"), (2, "needs more than 2 seeds"), (3, "rough")],
)
def test_the_sentence_is_honest_about_few_seeds(seeds, words):
    experiment = sl.ShuffleExperiment(walks(True), "markov", ["history"], seeds).run()
    assert words in experiment.conclusion
    assert effect(experiment, "history").clear == (seeds == 3)
    assert np.isfinite(effect(experiment, "history").p)


@pytest.fixture(scope="module")
def stuttering():
    rng = np.random.default_rng(0)
    paths = [np.repeat(rng.permutation(50)[:6], rng.integers(1, 4, 6)) for _ in range(200)]
    return to_log([(u, i, START + n) for u, path in enumerate(paths) for n, i in enumerate(path)])


def test_repeats_flatter_except_on_other_targets(stuttering):
    clean = sl.preprocess(stuttering, min_user=3, drop_consecutive=True)
    kept = sl.ShuffleExperiment(clean, "markov", [], 1, curation=["repeats"]).run()
    raw = sl.ShuffleExperiment(stuttering, "markov", [], 1, curation=["repeats"]).run()
    assert values(kept, "repeats_kept") == values(raw)
    assert values(raw, "repeats_dropped") == values(kept)
    assert values(raw, "nonrepeat_targets") == values(kept, "nonrepeat_targets")
    assert values(raw)["MRR@10"] > 0.6 > 0.15 > values(raw, "nonrepeat_targets")["MRR@10"]


def test_cold_items_are_tried_the_other_way(sample):
    splits = [sl.global_time_split(sample, drop_cold_items=drop) for drop in (False, True)]
    cold, warm = (sl.ShuffleExperiment(s, "markov", [], 1, curation=["cold"]).run() for s in splits)
    assert values(cold, "cold_dropped") == values(warm) != values(cold) == values(warm, "cold_kept")


def test_the_ranking_of_models_flips_between_splits():
    data = {"ordered": walks(True), "not": walks(False)}
    experiment = sl.ShuffleExperiment(data, ["popularity", "markov", "itemknn"], [], 1).run()
    (pair,) = experiment.rank_agreement.itertuples()
    assert (pair.split, pair.other_split) == ("ordered", "not")
    assert (pair.flips, pair.tau) == ("itemknn passes markov", pytest.approx(1 / 3))
    assert list(experiment.results)[:2] == ["split", "model"]


def test_beautys_rules_fall_as_published(real):
    beauty = real("beauty/interactions.csv.gz", "preprocessed")
    counts = sl.ShuffleExperiment(beauty, seeds=3).rules.groupby(["condition", "metric"])["value"]
    assert counts.mean()["original"].tolist() == [443, 131]
    assert counts.mean()["history"].tolist() == [pytest.approx(12, abs=6), 0]
