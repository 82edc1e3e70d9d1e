"""Files without a row per event, or without a clock; and columns that could mislead."""

import json
import re

import pandas as pd
import polars as pl
import pytest
from comparing import assert_same, of_log
from logs import START, histories, raised
from paths import CASES

import splitlight_widgets as sl

LINES = (CASES / "line_per_user.txt").read_text().splitlines()
WANTED = {user: items for user, *items in (list(map(int, line.split())) for line in LINES)}


def lists(written, header="user,items", separator=","):
    rows = (f'{user}{separator}"{written(items)}"' for user, items in WANTED.items())
    return "\n".join([header, *rows])


SHAPES = {
    "tabs.txt": "\n".join(line.replace(" ", "\t") for line in LINES),
    "commas.txt": "\n".join(line.replace(" ", "\t", 1).replace(" ", ",") for line in LINES),
    "windows.txt": "\ufeff" + " \r\n".join(LINES) + "\r\n\r\n",
    "python.csv": lists(str),
    "strings.csv": lists(lambda items: list(map(str, items)), "user_id,item_id"),
    "numpy.csv": lists(lambda items: str(items).replace(",", "")),
    "numpy_strings.csv": lists(lambda items: str(list(map(str, items))).replace(",", "")),
    "bars.tsv": lists(lambda items: "|".join(map(str, items)), "uid\thistory", "\t"),
    "lists.jsonl": "\n".join(json.dumps({"sequence": v, "user": u}) for u, v in WANTED.items()),
    "users.json": json.dumps(WANTED, indent=1),
}


@pytest.mark.parametrize(
    "name",
    [*SHAPES, "pairs_no_time.txt", "line_per_user.txt", "baskets.json", "position_as_time.csv"],
)
def test_every_shape_gives_the_same_untimed_histories(name, tmp_path):
    path = CASES / name
    if name in SHAPES:
        (path := tmp_path / name).write_text(SHAPES[name], encoding="utf-8", newline="")
    log = sl.read(path)
    assert (histories(log), log.timed) == (WANTED, False)
    assert log.to_pandas()["timestamp"].isna().all()
    assert_same(of_log(log), of_log(sl.read(path, memory_budget="1GB")))
    again = sl.read(log.to_pandas())
    assert again.to_pandas().equals(log.to_pandas())
    assert not again.timed


def test_baskets_and_history_lists():
    metrics = sl.profile(CASES / "baskets.json").metrics
    assert (metrics["interactions"], metrics["baskets"]) == (100, 36)
    assert list(histories(sl.read(CASES / "history_lists.csv")).values()) == [
        WANTED[int(user)] for user in sorted(map(str, WANTED))
    ]


def test_times_in_a_second_file_or_a_second_list(tmp_path):
    log = sl.read(CASES / "line_per_user.txt", time=CASES / "line_per_user_times.txt")
    assert (histories(log), log.timed) == (WANTED, True)
    rows = log.to_pandas()
    assert rows["timestamp"][0].timestamp() == 1_600_000_999
    assert sl.read(eval(re.search(r"sl.read\((.*?),", log.recipe)[1])).name == log.name
    nested = pl.from_pandas(rows).group_by("user_id", maintain_order=True).all()
    nested.write_parquet(tmp_path / "lists.parquet")
    for source in (nested, nested.to_pandas(), tmp_path / "lists.parquet"):
        assert sl.read(source).to_pandas().equals(rows)
    with pytest.raises(sl.DataError, match="differ in length"):
        sl.read(nested.with_columns(pl.col("timestamp").list.head(3)))
    with pytest.raises(sl.DataError, match=r"does not match line_per_user\.txt at the user 1"):
        sl.read(CASES / "line_per_user.txt", time=CASES / "pairs_no_time.txt")


def test_titles_in_lists_stay_whole_and_empty_lists_are_counted():
    titles = ["Matrix, The (1999)", "Ocean's Eleven", 'A "B"']
    log = sl.read(pd.DataFrame({"user": [1, 2], "items": [str(titles), "[]"]}))
    assert (histories(log), log.notes[-1]) == ({1: titles}, "Ignored 1 empty list.")


@pytest.mark.parametrize(
    ("name", "words", "keywords", "events"),
    [
        ("behaviors.tsv", "layout='mind'", {"layout": "mind"}, 24),
        ("stray_quote.tsv", "quoted=False", {"quoted": False}, 4),
        ("two_quotes.tsv", "quoted=False", {"quoted": False}, 4),
        ("date_and_duration.csv", "time='date'", {"time": "date"}, 60),
        ("eventdate_timeframe.csv", "layout='diginetica'", {"layout": "diginetica"}, 100),
    ],
)
def test_an_ambiguous_file_asks_and_the_answer_works(name, words, keywords, events):
    with pytest.raises(sl.DataError, match=words):
        sl.read(CASES / name)
    assert len(sl.read(CASES / name, **keywords)) == events


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("user,item,step\n1,2,1\n", "time='step', or time=False"),
        (f"user,item,at\n1,2,{START}\n", "time='at', or time=False"),
        ("user,item,a,b\n1,2,2020-01-01,2020-01-02\n", "time='a' or time='b'"),
        ('user,items\n1,"[1 2 ... 9]"\n', "cut short"),
        ('user,history,item\n1,"[1]",2\n1,"[5, 6]",7\n', "does not continue"),
        (f'user,item,time,note\n1,1,{START},"a\n1,2,{START},b"\n', "quoted=False.*quoted=True"),
    ],
)
def test_what_could_be_read_wrongly_is_not_read(text, words, tmp_path):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(sl.DataError, match=words):
        sl.read(tmp_path / "log.csv")


def test_a_table_with_a_broken_row_is_no_list_of_sequences(tmp_path):
    (tmp_path / "log.txt").write_text(f"1 5 {START}\n2 6\n3 7 {START}\n4 7 {START}\n")
    assert sl.read(tmp_path / "log.txt", invalid="drop").ledger["rows"].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("date_and_hhmmss.csv", "2020-09-14 .* to 2021-01-06"),
        ("one_date_column.csv", "(?s)3 events.*time = bought_on_day"),
        ("aligned_spaces.txt", "100 events, 12 users, 39 items, 2020"),
        ("pandas_012.csv", "3 events"),
        ("person_and_session.csv", "(?s)12 users.*session = sessionId"),
    ],
)
def test_columns_are_found(name, text):
    assert re.search(text, repr(sl.read(CASES / name)))


def test_roles_can_be_named_or_passed_over():
    rows = pd.read_csv(CASES / "person_and_session.csv")
    assert sl.profile(rows).metrics["sessions"] == 53
    assert pd.isna(sl.profile(sl.read(rows, session=False)).metrics["sessions"])
    log = sl.read(rows.rename(columns={"sessionId": "trip"}), basket="trip", name="Shop")
    assert (sl.profile(log).metrics["baskets"], log.name) == (53, "Shop")
    assert log.recipe == "log = sl.read(..., name='Shop', basket='trip')"


@pytest.mark.parametrize(
    ("name", "finding", "words"),
    [
        ("mixed_units.csv", "implausible_time", "in 9 events"),
        ("ddmmyyyy.csv", "implausible_time", "time_format="),
        ("yyyymm.csv", "implausible_time", "time_format="),
        ("sci_ids.csv", "rounded_ids", "2 user ids"),
        ("sorted_by_item_id.csv", "id_order", "sorted by item id: 100%"),
    ],
)
def test_what_cannot_be_believed_is_a_finding(name, finding, words):
    found = raised(sl.profile(CASES / name))[finding]
    assert words in found.message + found.advice


def test_a_clock_is_doubted_only_with_cause():
    def read(times, **keywords):
        return sl.read(pd.DataFrame({"user": [1, 2] * 15, "item": 1, "time": times}), **keywords)

    assert not read(START).timed
    assert read(START, unit="s").timed
    assert read([START + n // 2 for n in range(30)]).timed
    with pytest.warns(UserWarning, match="time=False"):
        assert read([n * n for n in range(30)]).timed


@pytest.mark.parametrize(
    ("name", "counts", "ascending", "next_id"),
    [
        ("s3rec-beauty.txt.gz", (198_502, 22_363, 12_101), 0.5239, 0.0322),
        ("sasrec-video.txt.gz", (287_107, 31_013, 23_715), 0.7015, None),
        ("tafeng-baskets.json.gz", (571_933, 13_858, 11_997), None, None),
    ],
)
def test_published_untimed_files(real, name, counts, ascending, next_id):
    profile = sl.profile(real(f"untimed/{name}"))
    metrics = profile.metrics
    assert (metrics["interactions"], metrics["users"], metrics["items"]) == counts
    if ascending is None:
        assert metrics["baskets"] == 91_227
        return
    assert round(metrics["ascending_share"], 4) == ascending
    assert next_id in (None, round(metrics["next_id_share"], 4))
    assert "id_order" in raised(profile)
