"""A finding, its impact and its fix are about the same change."""

import calibration
import naive
import numpy as np
import pandas as pd
import pytest
from logs import START

import splitlight_widgets as sl
from splitlight_widgets.audit.log.published import TIMED_EDITIONS
from splitlight_widgets.evaluation.impact import leakage


def ndcg(data):
    split = data if isinstance(data, sl.Split) else sl.leave_one_out(data)
    scores = sl.evaluate(split, "sequential_rules", baselines=[], tune=False)
    return pytest.approx(scores.summary.set_index("metric")["value"]["NDCG@10"])


def first_remedies(audit):
    return {each.cause: each.remedy for each in reversed(audit.findings) if each.remedy}


@pytest.fixture(scope="module")
def retail(data):
    log = sl.read(data / "online-retail/transactions.csv.gz", invalid="drop")
    return sl.preprocess(log, sample_users=500)


@pytest.mark.parametrize("name", ["sample", "deskdrop", "retail"])
@pytest.mark.parametrize("splitter", [None, sl.leave_one_out, sl.global_time_split])
def test_each_impact_is_what_evaluating_the_remedy_gives(name, splitter, request):
    if name == "deskdrop":
        log = request.getfixturevalue("real")("deskdrop/events.csv.gz")
    else:
        log = request.getfixturevalue("small" if name == "sample" else name)
    subject = splitter(log) if splitter else log
    remedies = first_remedies(sl.audit_split(subject) if splitter else sl.profile(log))
    found = sl.impact(subject, seeds=1)
    table = found.to_pandas().set_index("cause")
    causes = table.index.intersection(list(remedies))
    assert len(causes)
    for cause in causes:
        after = found._fixes[cause].score if cause == "leakage" else table["after"][cause]
        assert after == ndcg(remedies[cause].apply()), cause


def test_duplicates_and_repeats_are_two_causes_on_deskdrop(real):
    log = real("deskdrop/events.csv.gz")
    causes = {each.name: each.cause for each in sl.profile(log).findings}
    found = sl.impact(log, causes=["duplicates", "repeats"]).to_pandas().set_index("cause")
    assert found["change"][causes["duplicate_rows"]] == pytest.approx(-0.03, abs=0.01)
    assert found["change"][causes["consecutive_repeat_rate"]] == pytest.approx(-0.65, abs=0.01)


def test_the_finding_on_baskets_has_the_impact_of_its_advice(retail):
    (finding,) = (each for each in sl.profile(retail).findings if each.name == "basket_ties")
    assert "hold_out='basket'" in finding.advice
    found = sl.impact(retail, causes=finding.cause)
    assert found.to_pandas()["after"][0] == ndcg(sl.leave_one_out(retail, hold_out="basket"))
    assert found.conclusion.startswith("Holding out whole baskets lowers")


def test_new_item_ids_are_no_fix_for_an_order_from_ids(real):
    log = real("untimed/s3rec-beauty.txt.gz")
    for each, status in ((log, "warning"), (sl.preprocess(log, renumber_items=True), "attention")):
        for audit in (sl.profile(each), sl.audit_split(sl.leave_one_out(each))):
            (finding,) = (one for one in audit.findings if one.name == "id_order")
            assert (finding.status, finding.remedy) == (status, None)
    assert "In the timed edition of Amazon Beauty 2014, 39%" in sl.profile(log).published
    assert "timed edition" in repr(sl.audit_split(sl.leave_one_out(log)))


def test_new_item_ids_raise_nothing_where_the_order_was_sound(small):
    renumbered = sl.profile(sl.preprocess(small, renumber_items=True))
    assert "id_order" not in [each.name for each in renumbered.findings]


@pytest.mark.parametrize("edition", TIMED_EDITIONS)
def test_the_timed_editions_show_what_is_said_of_them(real, edition):
    dataset, stage = edition
    log = real("ml-1m/ratings.dat.gz" if dataset == "ML-1M" else "beauty/interactions.csv.gz")
    log = log if stage == "as released" else sl.preprocess(log, min_user=5, min_item=5)
    profile, audit = sl.profile(log), sl.audit_split(sl.leave_one_out(log))
    shares = profile.metrics["collision_rate"], audit.metrics["tied_target_share"]
    assert shares == pytest.approx(TIMED_EDITIONS[edition], abs=0.0005)
    assert "timed edition" not in profile.published


@pytest.mark.parametrize("block_cells", [300, 2**21])
def test_the_control_knows_as_many_events_with_the_querys_own(monkeypatch, block_cells):
    monkeypatch.setattr("splitlight_widgets.evaluation.scoring.ranking.BLOCK_CELLS", block_cells)
    split = sl.leave_one_out(calibration.drawn(3, repeats=True, block=2, items=30, users=60))
    train, targets, gains = split.train.to_pandas(), split.test_target.to_pandas(), []
    line = train.iloc[np.argsort(leakage._line_up(split._assignment, 0))]
    assert not line["timestamp"].is_monotonic_increasing
    for query, target in zip(split.queries().itertuples(), targets["item_id"], strict=True):
        past = train[train["timestamp"] < query.timestamp]
        own = past[past["user_id"] == query.user_id]
        known = pd.concat([line.drop(own.index)[: len(past) - len(own)], own]).sort_index()
        assert known.index.nunique() == len(past)
        history = [item for item in query.history if item in set(train["item_id"])]
        gains.append(naive.gain_by_sequential_rules(known, history, target))
    after = sl.impact(split, causes="smaller_train").to_pandas()["after"][0]
    assert after == pytest.approx(np.mean(gains))


def test_leakage_is_seldom_clear_where_times_carry_nothing():
    found = calibration.leakage(range(30))
    assert found["clear"].sum() <= 4
    assert abs(found["excess"].mean()) < 0.015
    assert found["change"].mean() < -0.05  # Less data does lower the score.


@pytest.mark.parametrize("model", ["sequential_rules", "popularity"])
def test_leakage_is_clear_where_the_future_tells_what_is_popular(model):
    """Each target is a new item of its day, which train only holds later on that day."""
    rng, rows = np.random.default_rng(0), []
    for day in range(8):
        for user in range(day * 80, day * 80 + 80):
            items = [*rng.permutation(200)[:4].tolist()]
            items.insert(4 if user % 80 < 40 else 1, 1000 + day)
            rows += [(user, item, START + 100 * user + at) for at, item in enumerate(items)]
    split = sl.leave_one_out(pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"]))
    found = sl.impact(split, causes=["leakage", "smaller_train"], model=model)
    leaked, control = found.to_pandas().itertuples()
    assert leaked.clear
    assert leaked.excess == pytest.approx(leaked.change - control.change)
    assert leaked.excess_high < 0
    assert found.conclusion.count(".") == 1
    assert "an equally small train from all times" in found.conclusion
    assert "so knowing the future adds" in found.conclusion


def test_findings_on_an_implausible_clock_are_withheld(data):
    with pytest.warns(UserWarning, match="before March 1973"):
        split = sl.read_split(data / "untimed/deepcf-lastfm")
    audit = sl.audit_split(split)
    untimed = sl.audit_split(sl.read_split(data / "untimed/deepcf-lastfm", time=False))
    names = {each.name for each in audit.findings}
    assert names == {"implausible_time", *(each.name for each in untimed.findings)}
    assert "withheld" in repr(audit)
    assert "leakage" not in sl.impact(split).to_pandas()["cause"].tolist()


def test_a_few_implausible_times_withhold_nothing(small):
    rows = small.to_pandas()
    rows.loc[:200, "timestamp"] = rows["timestamp"].min().replace(year=1970)
    causes = {each.cause for each in sl.audit_split(sl.leave_one_out(rows)).findings}
    assert {"implausible_time", "leakage"} <= causes
