"""What each cause does to a score."""

import calibration
import naive
import numpy as np
import pandas as pd
import pytest
from logs import START, histories
from toy_models import walks

import splitlight_widgets as sl
from splitlight_widgets.evaluation.impact import leakage
from splitlight_widgets.splits import sampling


@pytest.fixture
def log(small):
    return small


def measured(data, cause, **options):
    (row,) = sl.impact(data, causes=cause, **options).to_pandas().itertuples()
    return row


def ndcg(split, **options):
    scores = sl.evaluate(split, "sequential_rules", baselines=[], tune=False, **options)
    return pytest.approx(scores.summary.set_index("metric")["value"]["NDCG@10"])


def test_each_impact_is_the_score_of_the_split_that_it_names(log):
    split = sl.global_time_split(log)
    found = sl.impact(split, seeds=2).to_pandas().set_index("cause")
    assert list(found.index) == ["ties", "repeats", "cold_items", "stale_train", "order"]
    assert set(found["before"]) == {found["before"]["ties"]}
    assert found["before"]["ties"] == ndcg(split)
    assert found["after"]["stale_train"] == ndcg(split, refit=True)
    assert found["after"]["cold_items"] == ndcg(sl.global_time_split(log, drop_cold_items=True))
    without = sl.global_time_split(sl.preprocess(log, drop_repeats=True))
    assert found["after"]["repeats"] == ndcg(without)
    runs = sl.run_experiment(split, "sequential_rules", seeds=2).summary
    means = runs.query("metric == 'NDCG@10'").set_index("condition")["mean"]
    assert found["after"][["ties", "order"]].tolist() == pytest.approx(
        [means["ties"], means["history"]]
    )
    assert found["change"].tolist() == pytest.approx(
        (found["after"] / found["before"] - 1).tolist()
    )


@pytest.mark.parametrize("block_cells", [300, 2**21])
def test_leakage_scores_each_target_by_a_model_of_its_past(monkeypatch, block_cells):
    monkeypatch.setattr("splitlight_widgets.evaluation.scoring.ranking.BLOCK_CELLS", block_cells)
    rows = calibration.drawn(3, repeats=True, block=2, items=30, users=60).to_pandas()
    split = sl.leave_one_out(rows.assign(timestamp=rows["timestamp"].dt.floor("500s")))
    train, targets, gains = split.train.to_pandas(), split.test_target.to_pandas(), []
    for query, target in zip(split.queries().itertuples(), targets["item_id"], strict=True):
        past = train[train["timestamp"] < query.timestamp]
        known = [item for item in query.history if item in set(train["item_id"])]
        gains.append(naive.gain_by_sequential_rules(past, known, target))
    assert measured(split, "leakage").after == pytest.approx(np.mean(gains))


def test_slices_of_time_close_in_on_the_exact_impact(log, monkeypatch):
    exact = measured(log, "leakage")
    monkeypatch.setattr(leakage, "PROXY", "")
    sliced = measured(log, "leakage")
    assert sliced.ci_low < exact.change < sliced.ci_high < 0
    assert sliced.change == pytest.approx(exact.change, abs=0.02)


def test_data_without_order_has_no_impact_for_it():
    found = [
        sl.impact(
            calibration.drawn(seed, repeats=False, block=3, users=400), causes=["ties", "order"]
        )
        for seed in range(12)
    ]
    table = pd.concat(each.to_pandas() for each in found)
    assert table["clear"].sum() <= 2
    assert "No fault significantly moves" in found[0].conclusion
    assert measured(walks(True), "order").clear


def test_baskets_ids_and_given_negatives():
    rng = np.random.default_rng(0)
    kits = rng.integers(40, size=(200, 4))
    rows = [
        (user, 3 * kit + part, START + 999 * n + user, n)
        for user, own in enumerate(kits)
        for n, kit in enumerate(rng.permutation(40)[: len(own)])
        for part in range(3)
    ]
    shop = pd.DataFrame(rows, columns=["user", "item", "time", "basket"])
    assert measured(shop, "split_baskets").change < -0.8
    sorted_by_id = shop.sort_values(["user", "item"])[["user", "item"]]
    assert measured(sorted_by_id, "id_order").change < -0.3
    assert (
        sl.impact(walks(True), causes="id_order").notes[-1]
        == "The cause 'id_order' does not apply."
    )
    split = sl.leave_one_out(walks(False))
    had = histories(split.log)
    targets = split.test_target.to_pandas()
    targets["negatives"] = [
        sorted(set(range(60)) - set(had[user]))[:15] for user in targets["user_id"]
    ]
    given = sl.Split(train=split.test_input, test_target=targets)
    found = measured(given, "sampled_negatives")
    assert (found.before, found.after) == (ndcg(given), ndcg(given, candidates=False))


@pytest.mark.parametrize("memory_budget", [None, "1GB"])
def test_a_large_log_is_sampled_and_says_so(sample, monkeypatch, memory_budget):
    monkeypatch.setattr(sampling, "MOST_EVENTS", 8_000)
    log = sl.read(sample.to_pandas(), memory_budget=memory_budget)
    found = sl.impact(sl.global_time_split(log), causes="cold_items")
    assert "On a sample of 9.73% of the users." in found.notes
    assert len(found.to_pandas()) == 1
    assert "A network can react differently" in found.notes[-1]


def test_too_little_data_is_refused():
    with pytest.raises(sl.DataError, match="at least 10 predictions"):
        sl.impact(walks(True, users=5))


def test_the_published_effects_on_beauty(real):
    log = real("beauty/interactions.csv.gz", "clean")
    assert -0.43 < measured(log, "leakage").change < -0.07
    split = sl.global_time_split(log)
    assert sl.audit_split(split).metrics["train_test_gap"] == 62 * 86_400
    assert measured(split, "stale_train", model="markov").change == pytest.approx(0.6, abs=0.05)
