"""A log is compared with what came before: damage is named, and a sound period passes."""

import json

import numpy as np
import pandas as pd
import pytest
from growing import DAMAGE, NOVEMBER, OCTOBER, ROWS, START, before, checked, new_names, period
from paths import ROOT

import splitlight_widgets as sl
from splitlight_widgets.audit.change import record, storing
from splitlight_widgets.log import events

OLD, NEW = before(NOVEMBER), period(NOVEMBER, "2021-12-01")


@pytest.fixture(scope="module")
def earlier():
    return checked(OLD, None)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    return sl.report(sl.read(OLD, invalid="drop"), impact=False).save(folder / "last.json")


def both_ways(rows):
    return pd.concat([OLD, rows]), rows


def test_a_sound_month_passes_although_the_log_has_warnings(earlier, stored):
    for rows in both_ways(NEW):
        for against in (earlier, stored, earlier.log):
            found = checked(rows, against)
            assert found.verdict == "warning"
            assert found.new_findings == ()
            assert found.metrics["new_events"] == NEW["user_id"].notna().sum()


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_named(name, stored):
    for rows in both_ways(DAMAGE[name](NEW)):
        found = checked(rows, stored)
        assert name in new_names(found)
        assert len(found.rows(name))


def test_measures_equal_plain_pandas(earlier):
    def measures(start, stop):
        given = period(start, stop)
        rows, past = given.dropna(subset="user_id"), before(start).dropna(subset="user_id")
        copies = rows.duplicated(["user_id", "item_id", "timestamp"])
        moments = rows.drop_duplicates(["user_id", "timestamp"])["timestamp"]
        return {
            "Events per day": (~copies).sum() / 30,
            "Known users": rows["user_id"].drop_duplicates().isin(past["user_id"]).mean(),
            "Known items": rows["item_id"].drop_duplicates().isin(past["item_id"]).mean(),
            "Duplicate rows": copies.mean(),
            "Dropped rows": 1 - len(rows) / len(given),
            "Times on a whole minute": (moments.dt.second == 0).mean(),
            "Events of type buy": (rows["event"] == "buy").mean(),
            "Events on the top item": rows["item_id"].value_counts().max() / len(rows),
        }

    new, old = measures(NOVEMBER, "2021-12-01"), measures("2021-10-02", NOVEMBER)
    for rows in both_ways(NEW):
        table = checked(rows, earlier).changes.loc[list(new)]
        assert table["new"].to_dict() == pytest.approx(new)
        assert table["before"].to_dict() == pytest.approx(old)


def test_the_same_fall_is_judged_by_each_logs_own_variation():
    def thinned(rows, shares):
        kept = rows["timestamp"].dt.month.map(shares).fillna(1)
        return rows[np.random.default_rng(0).random(len(rows)) < kept]

    fallen = thinned(NEW, {11: 0.55})
    restless = thinned(OLD, {3: 0.5, 5: 0.5, 7: 0.5, 9: 0.5})
    assert new_names(checked(fallen, checked(OLD, None))) == ["volume_change"]
    assert new_names(checked(fallen, checked(restless, None))) == []


def test_the_spelling_of_ids_and_the_unit_of_time_do_not_matter(earlier):
    rows = before("2021-12-01").dropna(subset="user_id")
    for ids in (rows["user_id"].astype(int), rows["user_id"].astype(str)):
        assert new_names(checked(rows.assign(user_id=ids), earlier)) == []
    finer = rows["timestamp"].dt.as_unit("ms")
    finer.iloc[-1] += pd.Timedelta(milliseconds=1)
    assert new_names(checked(rows.assign(timestamp=finer), earlier)) == []


def test_a_changed_past_is_dated_and_listed(earlier):
    rows = before("2021-12-01")
    is_hit = rows["timestamp"].between("2021-03-02", "2021-03-05")
    count = rows[is_hit]["user_id"].notna().sum()
    rewritten = rows.assign(item_id=rows["item_id"].mask(is_hit, rows["item_id"] + 1))
    for damaged, now in (
        (rows[~is_hit], 0),
        (rewritten, count),
        (pd.concat([rows, rows[is_hit]]), 2 * count),
    ):
        found = checked(damaged, earlier)
        said = {each.name: each.message for each in found.new_findings}["past_changed"]
        assert f"3 days (2021-03-02 to 2021-03-04), with {count} events before" in said
        assert len(found.rows("past_changed")) == now


def test_what_is_no_change_of_the_past(earlier):
    rows = before("2021-12-01")
    assert new_names(checked(OLD, earlier)) == []
    assert new_names(checked(period("2021-02-01 12:00", "2021-12-01"), earlier)) == []
    assert new_names(checked(rows, checked(before("2021-10-28 12:00"), None))) == []
    came_late = OLD.index[OLD["timestamp"] > "2021-10-31"][:20]
    assert new_names(checked(rows, checked(OLD.drop(came_late), None))) == []
    cores = [sl.preprocess(sl.read(each, invalid="drop"), min_user=40) for each in (rows, OLD)]
    assert "past_changed" not in new_names(sl.profile(cores[0], against=cores[1]))


def test_placeholder_dates_do_not_move_the_end():
    odd = OLD[:900].assign(timestamp=pd.Timestamp("2200-01-01", tz="UTC"))
    found = checked(pd.concat([OLD, odd, NEW]), checked(pd.concat([OLD, odd]), None))
    assert found.metrics["new_events"] == NEW["user_id"].notna().sum()
    assert new_names(found) == []


def test_one_month_is_history_enough_for_the_next():
    october = checked(period(OCTOBER, NOVEMBER), None)
    assert new_names(checked(NEW, october)) == []
    for name in ("volume_change", "unknown_users", "stops_early", "more_dropped_rows"):
        assert name in new_names(checked(DAMAGE[name](NEW), october))


def test_extracts_carry_their_past_along(earlier):
    chained = checked(period(OCTOBER, NOVEMBER), checked(before(OCTOBER), None))
    report = sl.report(chained.log, against=checked(before(OCTOBER), None))
    for against in (chained, report):
        pd.testing.assert_frame_equal(checked(NEW, against).changes, checked(NEW, earlier).changes)


def test_weekly_and_daily_checks_pass_a_months_end_and_notice_a_stop(earlier):
    for stop in ("2021-11-02", "2021-11-08", "2021-11-15"):
        assert new_names(checked(before(stop), earlier)) == []
    assert new_names(checked(before("2021-12-10"), earlier)) == []
    weekly = checked(before("2021-11-15"), checked(before("2021-11-08"), None))
    assert new_names(checked(before("2021-11-22"), weekly)) == []
    assert new_names(checked(before("2021-11-18"), weekly)) == ["stops_early"]
    monthly = checked(OLD, checked(before(OCTOBER), None))
    assert new_names(checked(before("2021-11-08"), monthly)) == ["stops_early"]


def test_following_the_advice_clears_the_finding(earlier):
    short = before("2021-11-11")
    assert new_names(checked(short, earlier, until="2021-11-10")) == []
    assert new_names(checked(OLD, earlier, until="2021-11-07")) == ["stops_early"]
    twice = checked(pd.concat([OLD, NEW, NEW]), earlier)
    remedy = next(each for each in twice.findings if each.name == "more_duplicates").remedy
    assert new_names(sl.profile(remedy.apply(), against=earlier)) == []


def test_a_feed_whose_every_new_row_is_faulty(earlier):
    for column in ("user_id", "timestamp"):
        rows = pd.concat([OLD, NEW.assign(**{column: NEW[column].mask(NEW.index >= 0)})])
        assert new_names(checked(rows, earlier)) == ["more_dropped_rows"]


def test_the_dropped_rows_are_those_of_the_new_period(earlier):
    damaged = DAMAGE["more_dropped_rows"](NEW)
    rows = checked(pd.concat([OLD, damaged]), earlier).rows("more_dropped_rows")
    assert rows["timestamp"].tolist() == damaged[damaged["user_id"].isna()]["timestamp"].tolist()


def test_a_usual_finding_counts_once_it_is_new(earlier):
    rows = pd.concat([OLD.assign(quantity=1), NEW.assign(quantity=-1)])
    assert new_names(checked(rows, earlier)) == ["negative_quantity"]
    assert new_names(checked(rows, checked(rows, None, accept="negative_quantity"))) == []
    limits = {"users": {"warning": earlier.metrics["users"]}}
    assert new_names(checked(before("2021-12-01"), earlier.log, thresholds=limits)) == ["users"]


def test_an_untimed_log_is_compared_by_totals():
    def untimed(rows):
        return sl.read(rows.drop(columns="timestamp"), time=False, invalid="drop")

    assert new_names(sl.profile(untimed(ROWS), against=untimed(OLD))) == []
    found = sl.profile(untimed(DAMAGE["more_dropped_rows"](OLD)), against=untimed(OLD))
    assert "more_dropped_rows" in new_names(found)
    assert "Only totals and findings are compared" in repr(found)


@pytest.mark.parametrize("lacks", [["record"], ["record", "period", "checks", "waived"]])
def test_an_older_report_serves_a_log_that_accumulates(lacks, stored, earlier, tmp_path):
    document = json.loads(stored.read_text())
    document["log"] = {key: value for key, value in document["log"].items() if key not in lacks}
    path = tmp_path / "older.json"
    path.write_text(json.dumps(document))
    rows = pd.concat([OLD, NEW])
    pd.testing.assert_frame_equal(checked(rows, path).changes, checked(rows, earlier).changes)
    assert new_names(checked(rows, path)) == new_names(checked(NEW, path)) == []
    for name in ("more_duplicates", "more_dropped_rows", "clock_change"):
        assert name in new_names(checked(DAMAGE[name](NEW), path))
    assert ("past_changed" in new_names(checked(rows.drop(index=range(900, 999)), path))) == (
        "period" not in lacks
    )


@pytest.mark.parametrize("name", ["report_v1.json", "report_9cb4a5f.json"])
def test_stored_reports_serve(name, small):
    found = sl.profile(small, against=ROOT / "tests" / "stored" / name)
    assert "collision_rate" in [each.name for each in found.findings]
    assert "collision_rate" not in new_names(found)
    assert f"{name} gives no dates" in repr(found)


def test_the_record_is_bounded_and_holds_no_ids():
    def record_of(users):
        times = START + pd.to_timedelta(np.arange(users) % 500, "D")
        ids = [f"person-{number}" for number in range(users)]
        log = sl.read(pd.DataFrame({"user_id": ids, "item_id": ids, "timestamp": times}))
        return sl.profile(log)._record

    few, many = record_of(15_000), record_of(45_000)
    assert len(many.users.active()) == record.SAMPLED_USERS
    texts = [json.dumps(storing.stored(each)) for each in (few, many)]
    assert len(texts[1]) < 1.5 * len(texts[0])
    assert "person" not in texts[1]


def test_shards_and_the_disk_give_the_same_record(monkeypatch, stored, tmp_path):
    monkeypatch.setattr(record, "SAMPLED_USERS", 100)
    path = tmp_path / "log.csv"
    pd.concat([OLD, DAMAGE["more_dropped_rows"](NEW)]).to_csv(path, index=False)
    logs = [sl.read(path, invalid="drop")]
    monkeypatch.setattr(events, "SHARD_ROWS", 4_000)
    monkeypatch.setattr("splitlight_widgets.log.budget.Budget.shard_rows", lambda *_: 6_000)
    logs += [sl.read(path, invalid="drop"), sl.read(path, invalid="drop", memory_budget="1GB")]
    assert [len(log._shards) > 1 for log in logs] == [False, True, True]
    whole, *others = (sl.profile(log, against=stored) for log in logs)
    for other in others:
        assert storing.stored(other._record) == storing.stored(whole._record)
        assert other.new_findings == whole.new_findings
        pd.testing.assert_frame_equal(other.changes, whole.changes, check_exact=True)


def test_bad_input_is_named(stored, earlier, tmp_path):
    text, document = stored.read_text(), json.loads(stored.read_text())
    document["log"]["record"]["version"] = 2
    (tmp_path / "later.json").write_text(json.dumps(document))
    (tmp_path / "cut.json").write_text(text[:2_000])
    for keywords, message in (
        ({"against": tmp_path / "none.json"}, "For a first run, leave it out"),
        ({"against": tmp_path / "later.json"}, "Upgrade"),
        ({"against": tmp_path / "cut.json"}, "not a whole JSON report"),
        ({"against": "last.html"}, "Save that report as .json"),
        ({"until": "2021-11-30"}, "Pass against= too"),
        ({"accept": ["basket_tie"]}, "Did you mean 'basket_ties'"),
    ):
        with pytest.raises(sl.DataError, match=message):
            sl.profile(earlier.log, **keywords)
    with pytest.raises(sl.DataError, match="Audit the later log"):
        new_names(checked(OLD, checked(NEW, None)))


def test_waived_findings_leave_the_verdict_and_stay_in_the_report(small, tmp_path):
    split = sl.leave_one_out(small)
    raised = [*sl.profile(small).findings, *sl.audit_split(split).findings]
    names = [each.name for each in raised]
    profile, audit = sl.profile(small, accept=names), sl.audit_split(split, accept=names)
    assert (profile.verdict, audit.verdict) == ("ok", "ok")
    assert [*profile.waived, *audit.waived] == raised
    assert {each.cause for each in sl.audit_split(split, accept="leakage").waived} == {"leakage"}
    path = sl.report(small, split, accept=names, impact=False).save(tmp_path / "audit.json")
    reopened = sl.read_report(path)
    text = reopened.save(tmp_path / "audit.html").read_text()
    assert reopened.verdict == "ok"
    assert all(f"Waived: {name} (" in text for name in names)


def test_returns_are_found_and_dropped():
    rows = NEW.dropna(subset="user_id")
    rows = rows.assign(Qty=np.where(np.arange(len(rows)) % 50, 2, -2))
    profile = sl.profile(rows)
    (finding,) = (each for each in profile.findings if each.name == "negative_quantity")
    assert f"Qty is negative in {(rows['Qty'] < 0).sum()} rows" in finding.message
    assert profile.rows("negative_quantity")["Qty"].tolist() == [-2] * (rows["Qty"] < 0).sum()
    assert finding.remedy.code == "sl.preprocess(log, drop_negative='Qty')"
    fixed = finding.remedy.apply()
    assert len(fixed) == (rows["Qty"] > 0).sum()
    assert sl.profile(fixed).to_pandas().loc["negative_quantity", "value"] == 0


def test_the_profiler_shows_the_change_and_its_rows(stored):
    damaged = DAMAGE["more_dropped_rows"](NEW)
    log = sl.read(pd.concat([OLD, damaged]), invalid="drop")
    widget = sl.DatasetProfiler(log, against=stored, accept="repeats", finding="more_dropped_rows")
    assert len(widget.rows) == widget._build_rows()["count"] == damaged["user_id"].isna().sum()
    data = widget.charts["change"].data
    shown = data[(data["log"] == "This log") & (data["period"] >= NOVEMBER)]
    assert shown["events"].sum() == damaged["user_id"].notna().sum()
    (verdict,) = widget._build_summary()["verdicts"]
    new = [each["name"] for each in verdict["findings"] if each["new"]]
    assert new == ["more_dropped_rows", "volume_change"]
    assert verdict["waived"]
    widget.selection = (OCTOBER, NOVEMBER)
    assert "more_dropped_rows" not in widget.to_pandas().index
