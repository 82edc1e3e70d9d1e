"""Advice is tried by following it."""

import pickle
from dataclasses import asdict

import pytest
from logs import raised
from paths import CASES

import splitlight_widgets as sl

REAL = {
    "beauty/interactions.csv.gz": {},
    "ml-1m/ratings.dat.gz": {},
    "ml-latest-small/ratings.csv": {},
    "deskdrop/events.csv.gz": {},
    "online-retail/transactions.csv.gz": {"invalid": "drop"},
    "yelp-2019/interactions.csv.gz": {},
    "untimed/s3rec-beauty.txt.gz": {},
    "untimed/tafeng-baskets.json.gz": {},
    "formats/diginetica.csv": {"layout": "diginetica"},
}
GRADES = ["ok", "attention", "warning"]


def starts(log):
    return [log, sl.leave_one_out(log), *([sl.global_time_split(log)] if log.timed else [])]


def follow(result, audited):
    for _ in range(7):
        remedy = next(
            (f.remedy for f in result.findings if f.status == "warning" and f.remedy), None
        )
        if remedy is None:
            break
        result = audited(remedy.apply())
    return result


def assert_remedies_work(log):
    offered, by_recipe = 0, {}

    def audited(data):
        """Once for each recipe, since several findings share a remedy."""
        audit = sl.audit_split if isinstance(data, sl.Split) else sl.profile
        return by_recipe.setdefault(data.recipe, audit(data))

    for data in starts(log):
        before = audited(data)
        for finding in (each for each in before.findings if each.remedy):
            fixed, offered = eval(finding.remedy.code, {"sl": sl, "log": log}), offered + 1
            after = audited(fixed)
            assert fixed.recipe == finding.remedy.apply().recipe
            assert GRADES.index(after.verdict) <= GRADES.index(before.verdict)
            if (left := raised(after).get(finding.name)) and left.status == finding.status:
                change = after.metrics[finding.name] - before.metrics[finding.name]
                assert change > 0 if finding.name == "target_users" else change < 0
            assert after.metrics.get("target_users", 50) >= 50
        # Only real times could fix an order that follows the ids, and only a split baskets.
        left = {each.name for each in follow(before, audited).findings if each.status == "warning"}
        assert left <= (set() if log.timed else {"id_order", "basket_ties"})
    assert offered or not log.timed


@pytest.mark.parametrize("file", REAL)
def test_on_real_logs_remedies_work_and_end_without_a_warning(data, file):
    assert_remedies_work(sl.read(data / file, **REAL[file]))


def test_and_on_the_sample(sample):
    assert_remedies_work(sample)


def test_advice_that_would_leave_nothing_is_not_offered(data):
    split = sl.global_time_split(sl.read(data / "formats/diginetica.csv", layout="diginetica"))
    assert raised(sl.audit_split(split))["cold_user_share"].remedy is None


def test_a_well_made_split_of_a_well_kept_log_is_ok(real):
    log = sl.preprocess(real("yelp-2019/interactions.csv.gz"), drop_repeats=True)
    split = sl.global_time_split(log, validation=None, drop_cold_items=True, target="successive")
    assert (sl.profile(log).verdict, sl.audit_split(split).verdict) == ("ok", "ok")


def test_shuffled_ties_are_said_calmly_unless_the_limits_are_the_users(sample):
    log = sl.preprocess(sample, ties="shuffle")
    for result in (sl.profile(log), sl.audit_split(sl.leave_one_out(log))):
        assert "ties" not in {finding.cause for finding in result.findings}
        assert "Ties were shuffled" in repr(result)
    assert "collision_rate" in raised(sl.profile(log, thresholds={"collision_rate": (0.1, 0.2)}))


def test_findings_share_causes_and_stay_plain_data(sample):
    findings = sl.audit_split(sl.leave_one_out(sample)).findings
    assert [each.cause for each in findings].count("leakage") == 3
    assert findings[0].remedy is findings[0].remedy
    assert pickle.loads(pickle.dumps(findings[0])) == sl.Finding(**asdict(findings[0]))


def test_a_given_split_is_mended_from_its_own_rows(sample):
    ours = sl.leave_one_out(sample)
    split = sl.Split(train=ours.test_input, test_target=ours.test_target)
    remedy = raised(sl.audit_split(split))["leaked_target_share"].remedy
    assert sl.audit_split(eval(remedy.code)).metrics["leaked_target_share"] == 0


def test_renumbering_keeps_the_old_ids_and_does_not_hide_sorted_histories(sample):
    rows = sl.preprocess(sample, min_item=30, renumber_items=True).to_pandas()
    assert rows["source_item_id"].equals(sl.preprocess(sample, min_item=30).to_pandas()["item_id"])
    assert rows.groupby("item_id")["source_item_id"].nunique().max() == 1
    assert abs(rows["item_id"].corr(rows["source_item_id"])) < 0.2
    assert raised(sl.profile(CASES / "sorted_by_item_id.csv"))["id_order"].remedy is None


def test_a_logs_findings_have_their_rows(sample):
    profile = sl.profile(sample)
    for name in ("collision_rate", "repeat_rate", "consecutive_repeat_rate"):
        assert len(profile.rows(name)) / len(sample) == profile.metrics[name]
    assert (
        len(profile.rows("tied_last_share")) / profile.metrics["users"]
        == profile.metrics["tied_last_share"]
    )
