"""Arrow's typed path gives what the text path gives, and the limits hold for both."""

import json
import random
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from logs import START
from pandas.testing import assert_frame_equal

import splitlight_widgets as sl
from splitlight_widgets.reading.formats import delimited, json_records, regular, text
from splitlight_widgets.shards import progress

SURPRISES = ["007", "", " 5", "5.0", '"5"', "x", "NA", "+5", "-0", "0x1F", 'a"b', "9" * 17, "é"]


def outcome(path, **keywords):
    try:
        log = sl.read(path, invalid="drop", **keywords)
    except sl.DataError as error:
        return str(error), None
    return (log.notes, log.ledger.to_dict()), log.to_pandas()


def assert_as_text(path, **keywords):
    with patch.object(text, "BYTE_BLOCK", 256), patch.object(regular, "BLOCKS_A_PIECE", 2):
        ours = outcome(path, **keywords)
    with patch.object(regular, "_line_blocks", side_effect=regular.IrregularError):
        theirs = outcome(path)
    assert ours[0] == theirs[0]
    if ours[1] is not None:
        assert_frame_equal(ours[1], theirs[1])


def grid(generator):
    pick = generator.randrange
    return [[pick(9), f"i{pick(9)}", START + pick(99), pick(3)] for _ in range(70)]


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([None, None, "1GB"]))
def test_fields(tmp_path_factory, seed, budget):
    generator = random.Random(seed)
    rows = [["user", "item", "time", "n"], *grid(generator)]
    if generator.random() < 0.8:
        rows[generator.randrange(1, len(rows))][generator.randrange(4)] = generator.choice(
            SURPRISES
        )
    separator, end = generator.choice([",", "\t", "::", "|"]), generator.choice(["\n", "\r\n"])
    lines = end.join(separator.join(map(str, row)) for row in rows) + end * generator.randrange(4)
    (path := tmp_path_factory.mktemp("fields") / "log.csv").write_bytes(lines.encode())
    assert_as_text(path, memory_budget=budget)


@given(st.integers(0, 10**6), st.sampled_from([None, "1GB"]))
def test_records(tmp_path_factory, seed, budget):
    generator, names = random.Random(seed), ["user", "item", "time", "n"]
    records = [dict(zip(names, row, strict=True)) for row in grid(generator)]
    surprise = generator.choice([None, "007", 5.5, True, 10**17, 5, [1]])
    records[generator.randrange(70)][generator.choice([*names, "more"])] = surprise
    lines = "\n".join(map(json.dumps, records)) + "\n" * generator.randrange(4)
    (path := tmp_path_factory.mktemp("records") / "log.jsonl").write_text(lines)
    assert_as_text(path, memory_budget=budget)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.dat", "1::{n}::5::160000000{n}\n"),
        ("a.csv", '1,"a ""{n}"", b",2020-09-13T12:00:0{n}Z\r\n'),
        ("a.jsonl", '{{"user": 1, "item": "a{n}", "rating": 4.5, "ts": 160000000{n}}}\n'),
    ],
)
def test_regular_files_never_take_the_text_path(name, line, tmp_path):
    (tmp_path := tmp_path / "day=[1]*").mkdir()
    (tmp_path / name).write_text("".join(line.format(n=n) for n in range(9)), newline="")
    never = (pytest.fail("read as text") for _ in range(1))
    with (
        patch.object(delimited, "_as_text", return_value=never),
        patch.object(json_records, "_as_text", return_value=never),
    ):
        assert len(sl.read(tmp_path / name)) == 9


def test_a_long_read_shows_progress(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("".join(f"1,{n},{START + n}\n" for n in range(5_000)))
    monkeypatch.setattr(text, "BYTE_BLOCK", 100)
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    heard = []
    with progress.listening(lambda words, _: heard.append(words)):
        sl.read(tmp_path / "a.csv")
    assert heard[0].startswith("Reading a.csv: ")


@pytest.mark.parametrize("bad", [rb"\ud83d", b"\xe9", b"\t"])
def test_a_bad_character_in_json_matters_only_in_an_id(bad, tmp_path):
    line = b'{"user": 1, "item": "a%s", "ts": 1600000000, "review": "b%s"}\n'
    (path := tmp_path / "a.jsonl").write_bytes(line % (b"", bad))
    assert sl.read(path).to_pandas()["review"][0] in ("b\ufffd", "b\t")
    if bad != b"\t":
        path.write_bytes(line % (bad, b""))
        with pytest.raises(sl.DataError, match=r"item id .* no character"):
            sl.read(path)


def test_the_limit_on_a_line_counts_characters(tmp_path):
    (tmp_path / "a.csv").write_text(
        f"user,item,time,note\n1,2,{START},{'坂' * 1_500_000}\n", "utf-8"
    )
    assert len(sl.read(tmp_path / "a.csv").to_pandas()["note"][0]) == 1_500_000


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_is_judged_before_it_is_unpacked(nested, tmp_path):
    def write(places):
        notes = pa.DictionaryArray.from_arrays(pa.array(places, pa.int8()), ["", "x" * 10**6])
        notes = pa.ListArray.from_arrays(list(range(10_001)), notes) if nested else notes
        ones = [1] * 10_000
        table = pa.table(
            {"user": ones, "item": ones, "time": range(START, START + 10_000), "n": notes}
        )
        pq.write_table(table, tmp_path / "a.parquet", compression="zstd", store_schema=False)
        return tmp_path / "a.parquet"

    with pytest.raises(sl.DataError, match="unpacks to over 100 MB"):
        sl.read(write([1] * 10_000))
    assert len(sl.read(write([1] + [0] * 9_999))) == 10_000


def test_parquet_has_a_limit_on_columns(tmp_path):
    pq.write_table(pa.table({f"c{n}": [1] for n in range(2_001)}), tmp_path / "a.parquet")
    with pytest.raises(sl.DataError, match="over 2,000 columns"):
        sl.read(tmp_path / "a.parquet")
