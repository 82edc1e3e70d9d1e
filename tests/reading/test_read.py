import gzip
import uuid
from datetime import date

import naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from logs import START, events, frame, tuples

import splitlight_widgets as sl

CLEAN = (
    "user_id,item_id,rating,timestamp\n2,10,4.5,1600000005\n1,30,3,1600000001\n1,20,5,1600000001\n"
)
BODY = CLEAN.partition("\n")[2]
ROWS = [(1, 30, START + 1, 3), (1, 20, START + 1, 5), (2, 10, START + 5, 4.5)]


@pytest.fixture
def read_text(tmp_path):
    def read(text, name="log.csv", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return sl.read(path, **options)

    return read


def times_of(values, **options):
    log = sl.read(pd.DataFrame({"user": range(len(values)), "item": 1, "time": values}), **options)
    return log.to_pandas()["timestamp"].tolist()


@given(events())
def test_histories_are_ordered_by_time_then_by_source_row(rows):
    assert tuples(sl.read(frame(rows))) == naive.ordered(rows)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        BODY,
        BODY.replace(",", "::"),
        BODY.replace(",", " "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("user_id", '"User ID"').replace("30", '"30"'),
        CLEAN.replace("1600000005", "1.600000005e9"),
        "\ufeff" + CLEAN,
        "Ratings of 2020\n\n" + BODY,
        "Export of ratings\n# made: 2020-09-14\n\n" + CLEAN,
    ],
)
def test_files_as_people_save_them(read_text, text):
    assert tuples(read_text(text)) == ROWS


def test_gzip_encodings_and_odd_names(read_text):
    assert tuples(read_text(gzip.compress(CLEAN.encode(), mtime=0), "it's [1]*.csv.gz")) == ROWS
    assert tuples(read_text(gzip.compress(CLEAN.encode(), mtime=0), "LOG.CSV.GZ")) == ROWS
    assert tuples(read_text(CLEAN.encode("utf-16"), encoding="utf-16")) == ROWS


def test_frames_and_parquet(read_text, tmp_path):
    table = read_text(CLEAN).to_pandas()
    table.to_parquet(tmp_path / "log.parquet")
    polars = pl.from_pandas(table)
    for source in (
        table,
        table.set_index("user_id"),
        table.astype({"user_id": "category", "item_id": "Int64"}),
        tmp_path / "log.parquet",
        pa.Table.from_pandas(table),
        polars,
        polars.with_columns(pl.col("item_id").cast(pl.String).cast(pl.Categorical)),
    ):
        assert tuples(sl.read(source)) == ROWS


def test_the_log_and_the_callers_frame_do_not_share_memory():
    mine = frame([(2, 1, START, 0), (1, 1, START, 1)])
    before = mine.copy()
    log = sl.read(mine)
    assert mine.equals(before)
    mine.iloc[:, :] = 7
    theirs = log.to_pandas()
    theirs.iloc[:, [0, 1, 3]] = 9
    assert tuples(log) == [(1, 1, START, 1), (2, 1, START, 0)]


def test_ids_are_labels(read_text):
    ids = ["007", "7", "7.0", "123456789012345678901", "123456789012345678902"]
    text = "user,item,time\n" + "".join(f"#NA,{item},{START}\nNA,{item},{START}\n" for item in ids)
    table = read_text(text).to_pandas()
    assert table["item_id"].tolist() == ids * 2
    assert table["user_id"].unique().tolist() == ["#NA", "NA"]


def test_other_columns_travel_along(read_text):
    table = read_text('user,item,time,zip,n,note\n1,1,9,007,2,"a,\nb"\n1,2,8,123,3,c\n').to_pandas()
    assert table.iloc[:, 3:].to_numpy().tolist() == [["123", 3, "c"], ["007", 2, "a,\nb"]]


def test_a_last_column_may_be_left_off_most_rows(read_text):
    log = read_text("user,item,time,note\n1,1,5\n1,2,6\n1,3,7\n1,4,8,late\n")
    assert log.to_pandas()["note"].dropna().tolist() == ["late"]


def test_foreign_types_lose_nothing():
    table = frame([(uuid.UUID(int=n), 1, START) for n in (1, 2)])
    rows = sl.read(table.assign(big=pd.array([2**60 + 1, None], dtype="Int64"))).to_pandas()
    assert rows["user_id"].tolist() == [str(user) for user in table["user_id"]]
    assert rows["big"][0] == 2**60 + 1


def test_order_breaks_ties_only(read_text):
    log = read_text("user,item,time,step\n1,1,5,10\n1,2,5,9\n1,3,4,11\n", order="step")
    assert log.to_pandas()["item_id"].tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    ("value", "options", "moment"),
    [
        (1_600_000_000, {}, "2020-09-13 12:26:40"),
        (1_600_000_000_123, {}, "2020-09-13 12:26:40.123"),
        (1_600_000_000_123_456, {}, "2020-09-13 12:26:40.123456"),
        (1_600_000_000_123_456_789, {}, "2020-09-13 12:26:40.123456789"),
        (1_600_000_000.119, {}, "2020-09-13 12:26:40.119"),
        ("1600000000.123456789", {}, "2020-09-13 12:26:40.123456789"),
        ("-1.5", {}, "1969-12-31 23:59:58.5"),
        (5_000, {"unit": "ms"}, "1970-01-01 00:00:05"),
        (20200913, {}, "2020-09-13"),
        (date(2020, 9, 13), {}, "2020-09-13"),
        (pd.Period("2020-09-13"), {}, "2020-09-13"),
        ("2020-09-13T14:26:40.5+02:00", {}, "2020-09-13 12:26:40.5"),
        ("03/04/2020", {"time_format": "%d/%m/%Y"}, "2020-04-03"),
        (pd.Timestamp("2020-09-13 09:00", tz="Asia/Tokyo"), {}, "2020-09-13"),
    ],
)
def test_times_lose_nothing(value, options, moment):
    assert times_of([value], **options) == [pd.Timestamp(moment, tz="UTC")]


@pytest.mark.parametrize("odd", ["now", "03/04/2020", None, "2020-13-45"])
def test_unreadable_text_times(odd):
    with pytest.raises(sl.DataError, match=r"data row 2 .*time_format="):
        times_of(["2020-09-13", odd, "2020-09-14"])


@pytest.mark.parametrize("odd", [np.nan, np.inf, START * 1000])
def test_unreadable_numeric_times(odd):
    with pytest.raises(sl.DataError, match=r"data row 2 .*unit="):
        times_of([START, odd, START])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (",5,3,1600000009", "missing user id"),
        ("1,NA,3,1600000009", "missing item id"),
        ("1,5,3,soon", "missing or unreadable time"),
        ("1,5", "missing or unreadable time"),
        ("1,5,good,1600000009", "unreadable rating"),
        ("1,5,3,1600000009,9", "surplus field"),
    ],
)
def test_a_bad_row_stops_the_read_or_is_counted(read_text, line, reason):
    with pytest.raises(sl.DataError, match=f"{reason} in 1 of 4 rows.*data row 4.*invalid='drop'"):
        read_text(CLEAN + line)
    log = read_text(CLEAN + line, invalid="drop")
    assert tuples(log) == ROWS
    assert log.ledger.set_index("outcome")["rows"].to_dict() == {reason: 1, "kept": 3}


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("", {}, "no rows"),
        ("user,item,time\n", {}, "no rows"),
        ("user,item,day\n1,2,3\n", {}, "No time column .* time="),
        ("user,visitor,item,time\n1,1,1,1\n", {}, "user='user' or user='visitor'"),
        ("1,2,1600000000,5\n", {}, "positions"),
        ("user,item,time\n1,7,8,1600000000\n2,7,9,1600000001\n", {}, "surplus field in 2 of 2"),
        ("1,2,4.5\n" * 20, {}, "positions"),
        ("1,2,3,4,1600000000\n", {}, "positions"),
        ("user,item,time\n1,1,x\n", {"invalid": "drop"}, "unreadable time in 1 of 1"),
        ('user,item,time\n1,"a"b,3\n', {}, "stray quote"),
        (b"user,item,time\n1,caf\xe9,3\n", {}, "encoding="),
        (CLEAN, {"item": "item_idd"}, "Did you mean 'item_id'"),
        (CLEAN, {"item": 9}, "from 0 to 3"),
        (CLEAN, {"user": 0, "item": 0}, "both name"),
        (CLEAN, {"unit": "sec"}, "'ms'"),
        (CLEAN, {"name": "log.parquet"}, "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {"name": "log.csv.gz"}, "damaged"),
    ],
)
def test_errors_name_the_cause_and_the_way_out(read_text, text, options, words):
    with pytest.raises(sl.DataError, match=words):
        read_text(text, **options)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("absent.csv", "does not exist"),
        (7, "not a log"),
        (pd.Series([7]), "not a log"),
        (frame([(1, 2.0**60, START)]), "floats too large"),
    ],
)
def test_what_is_no_log(source, words):
    with pytest.raises(sl.DataError, match=words):
        sl.read(source)


@pytest.mark.parametrize(
    ("values", "moments"),
    [
        (["Tue Apr 03 18:17:18 +0200 2012"], ["2012-04-03 16:17:18"]),
        (["03/04/2020", "25/04/2020"], ["2020-04-03", "2020-04-25"]),
        (["4/3/2020 8:26", "4/25/2020"], ["2020-04-03 08:26", "2020-04-25"]),
        (
            ["03.04.2020 17:00:01.5", "13.04.2020 17:00:02.25"],
            ["2020-04-03 17:00:01.5", "2020-04-13 17:00:02.25"],
        ),
        (["4/13/2020 12:05:00 AM", "4/13/2020 1:05 PM"], ["2020-04-13 00:05", "2020-04-13 13:05"]),
        (
            ["2020-04-13 01:05:00 AM", "2020-04-13 01:05:00 PM"],
            ["2020-04-13 01:05", "2020-04-13 13:05"],
        ),
        (["12/25/10 8:26 PM"], ["2010-12-25 20:26"]),
        (["Apr 3, 2020", "May 4, 2020"], ["2020-04-03", "2020-05-04"]),
        (["04/04/2020"], ["2020-04-04"]),
        (["2020-04-03 10:00+02:00", "2020-04-03 10:00"], ["2020-04-03 08:00", "2020-04-03 10:00"]),
        ([202004031015], ["2020-04-03 10:15"]),
        (["1600000000,25"], ["2020-09-13 12:26:40.25"]),
        (["1,600,000,000", "1.600.000.001"], ["2020-09-13 12:26:40", "2020-09-13 12:26:41"]),
    ],
)
def test_dates_that_tell_their_format(values, moments):
    assert times_of(values) == [pd.Timestamp(moment, tz="UTC") for moment in moments]


@pytest.mark.parametrize(
    "values", [["03/04/2020", "05/04/2020"], ["03/04/2020", "13/04/2020", "04/14/2020"]]
)
def test_day_or_month_first_is_never_guessed(values):
    with pytest.raises(sl.DataError, match="two ways") as error:
        times_of(values, invalid="drop")
    assert "time_format='%m/%d/%Y'" in str(error.value)
    assert "time_format='%d/%m/%Y'" in str(error.value)


def test_a_zones_abbreviation_is_not_taken_for_utc():
    with pytest.raises(sl.DataError, match="unreadable time"):
        times_of(["Apr 3 2020 10:00 EST"])


def test_a_zone_moves_only_the_times_that_name_none():
    values = ["2020-07-01 12:00:00.000000001", "2020-01-01 12:00", "2020-07-01 12:00Z"]
    wanted = ["2020-07-01 10:00:00.000000001", "2020-01-01 11:00", "2020-07-01 12:00"]
    assert times_of(values, timezone="Europe/Berlin") == [pd.Timestamp(w, tz="UTC") for w in wanted]
    assert times_of([pd.Timestamp("2020-01-01 12:00")], timezone="-05:00")[0].hour == 17
    for values, zone, words in [
        (["2020-10-25 02:30", "2020-01-01"], "Europe/Berlin", "had twice in 1 of 2"),
        (["2020-01-01"], "Mars/Base", "not known"),
        ([START], "Europe/Berlin", "cannot change"),
    ]:
        with pytest.raises(sl.DataError, match=words):
            times_of(values, timezone=zone)


def test_date_and_clock_in_two_columns(read_text):
    log = read_text("user,item,Date,Time\n1,1,2020-09-13,12:26:40\n")
    assert tuples(log)[0][:3] == (1, 1, START)


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds():
    with pytest.raises(sl.DataError, match="unit='excel' or unit='s'"):
        times_of(["44087.5185185185"])
    assert times_of(["44087.5185185185"], unit="excel") == [pd.Timestamp(START, unit="s", tz="UTC")]
