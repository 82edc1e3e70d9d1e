"""Archives, parts, JSON, workbooks, standard layouts, limits and downloads."""

import functools
import gzip
import hashlib
import http.server
import json
import re
import threading
import zipfile
from dataclasses import replace
from datetime import datetime
from unittest.mock import patch

import openpyxl
import pytest
from logs import START, frame, tuples

import splitlight_widgets as sl
from splitlight_widgets.reading import datasets
from splitlight_widgets.reading.formats import limits

HEADER = "user,item,time\n"
ROWS = [(1, item, START) for item in (3, 1, 2)]
LINES = [f"1,{item},{START}\n" for _, item, _ in ROWS]
RECORDS = [dict(zip(("user", "item", "time"), row, strict=True)) for row in ROWS]


@pytest.fixture
def write(tmp_path):
    def files(contents):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            content = content if isinstance(content, bytes) else content.encode()
            (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return files


def zipped(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def test_parts_are_read_in_the_natural_order_of_their_names(write, tmp_path):
    parts = {
        "log/part-1.csv": HEADER + LINES[0],
        "log/part-2.csv.gz": gzip.compress(f"time;item;user\n{START};1;1\n".encode()),
        "log/part-3.csv": HEADER,
        "log/part-10.csv": LINES[2],
        "log/_SUCCESS": "",
        "log/.part-1.csv.crc": "x",
        "log/README.txt": "About",
    }
    write(parts)
    for source in (
        tmp_path / "log",
        tmp_path / "log" / "part-*",
        zipped(tmp_path / "a.zip", parts),
    ):
        assert tuples(sl.read(source)) == ROWS
    assert "Passed over 1 other file: 'README.txt'." in sl.read(tmp_path / "log").notes
    assert tuples(sl.read(tmp_path / "a.zip", member="part-1*")) == [ROWS[0], ROWS[2]]


def test_partitioned_parquet_and_parts_of_other_types(tmp_path):
    frame([(1, 7, START), (2, 2**60 + 1, START)]).to_parquet(tmp_path, partition_cols=["user_id"])
    (tmp_path / "user_id=3").mkdir()
    frame([(3, "x", START)]).iloc[:, 1:].to_parquet(tmp_path / "user_id=3" / "a.parquet")
    assert [row[:2] for row in tuples(sl.read(tmp_path))] == [
        (1, "7"),
        (2, str(2**60 + 1)),
        (3, "x"),
    ]


def test_a_bad_row_is_named_by_its_part(write):
    folder = write({"a.csv": HEADER + LINES[0], "b.csv": HEADER + LINES[1] + "1,,5\n"}).parent
    with pytest.raises(sl.DataError, match=r"1 of 3 rows, first in data row 2 of b\.csv"):
        sl.read(folder)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ({"a.csv": HEADER + LINES[0], "b.csv": "item,title\n1,x\n"}, "has the columns.*member="),
        ({"train.csv": HEADER + LINES[0], "test.csv": HEADER + LINES[1]}, "read_split"),
        ({"a.csv": HEADER + LINES[0], "b.csv": "user,item,tag,time\n1,1,x,5\n"}, "has the columns"),
        ({"a.csv": HEADER + LINES[0], "a.jsonl": json.dumps(RECORDS[0])}, "several formats"),
        ({"notes.pdf": "x"}, "no log file"),
    ],
)
def test_what_are_not_parts_of_one_log(tmp_path, contents, words):
    with pytest.raises(sl.DataError, match=words):
        sl.read(zipped(tmp_path / "a.zip", contents))


def test_a_zips_paths_are_never_followed(tmp_path):
    (tmp_path / "in").mkdir()
    path = zipped(tmp_path / "in" / "a.zip", {f"{tmp_path}/out.csv": HEADER + "".join(LINES)})
    assert tuples(sl.read(path)) == ROWS
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, RECORDS)),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS, indent=2),
        json.dumps({"session": 1, "events": [{"aid": i, "ts": t * 1000} for _, i, t in ROWS]}),
        "\n".join(json.dumps({"user": {"id": u}, "item": i, "time": t}) for u, i, t in ROWS),
    ],
)
def test_json(write, text):
    assert tuples(sl.read(write({"log.json": text}))) == ROWS
    assert tuples(sl.read(write({"log.jsonl.gz": gzip.compress(text.encode())}))) == ROWS


def test_json_keeps_ids_and_times_as_written_and_counts_bad_lines(write):
    ids = ["7", '"007"', "7.0", "123456789012345678901234567890"]
    lines = [f'{{"user": 1, "item": {item}, "time": 1600000000.123456789}}' for item in ids]
    path = write({"log.jsonl": "\n".join([*lines, '{"user": 1, "ite', '{"user": 1, "time": 5}'])})
    with pytest.raises(sl.DataError, match=r"not a JSON object in 1 of 6 rows.*data row 5"):
        sl.read(path)
    log = sl.read(path, invalid="drop")
    assert log.to_pandas()["item_id"].tolist() == [item.strip('"') for item in ids]
    assert log.to_pandas()["timestamp"][0].nanosecond == 789
    assert log.ledger["rows"].tolist() == [1, 1, 4]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    moment = datetime.fromisoformat("2020-09-13 12:26:40")
    sheet = book.create_sheet("events")
    for row in (["Export"], [], ["User", "Item", "Time"], *([1.0, i, moment] for _, i, _ in ROWS)):
        sheet.append([None, *row])
    book["Sheet"].append(["Read me"])
    book.save(path := tmp_path / "log.xlsx")
    assert tuples(sl.read(path)) == ROWS
    book["Sheet"].append([1, 2, 3])
    book.save(path)
    with pytest.raises(sl.DataError, match=r"'Sheet', 'events'.*member="):
        sl.read(path)
    assert tuples(sl.read(path, member="events")) == ROWS


@pytest.mark.parametrize("name", ["log.xlsx", "log.zip", "log.json.gz"])
def test_damaged_files(write, name):
    with pytest.raises(sl.DataError, match="damaged"):
        sl.read(write({name: "nonsense"}))


ISO = "2020-09-13T12:26:40Z"


@pytest.mark.parametrize(
    ("layout", "name", "text", "row"),
    [
        ("movielens", "u.data", f"1\t2\t5\t{START}", (1, 2, START)),
        (
            "amazon",
            "a.csv",
            f"A1B2C3D4E5F6,0000000019,5.0,{START}",
            ("A1B2C3D4E5F6", "0000000019", START),
        ),
        (
            "amazon",
            "a.csv",
            f"0000000019,A1B2C3D4E5F6,5.0,{START}",
            ("A1B2C3D4E5F6", "0000000019", START),
        ),
        (
            "amazon",
            "a.jsonl",
            json.dumps(
                {
                    "user_id": "U",
                    "asin": "x",
                    "parent_asin": "P",
                    "rating": 5,
                    "timestamp": START * 1000,
                }
            ),
            ("U", "P", START),
        ),
        (
            "diginetica",
            "a.csv",
            "sessionId;userId;itemId;timeframe;eventdate\n1;NA;2;44800000;2020-09-13",
            (1, 2, START),
        ),
        ("yoochoose", "buys.dat", f"1,{ISO},2,100,1", (1, 2, START)),
        ("lastfm", "a.tsv", f'u\t{ISO}\ta\t"Odd\tt\t"Heroes" live', ("u", "t", START)),
        ("gowalla", "a.txt", f"1\t{ISO}\t30.2\t-97.7\t2", (1, 2, START)),
        (
            "steam",
            "a.json",
            "{u'username': u'x', u'product_id': u'2', u'date': u'2020-09-13', u'free': False}",
            ("x", 2, START - 44800),
        ),
        ("dressipi", "a.csv", "session_id,item_id,date\n1,2,2020-09-13 12:26:40.0", (1, 2, START)),
        ("zvuk", "a.csv", f"user_id,session_id,datetime,track_id\n1,9,{ISO},2", (1, 2, START)),
    ],
)
def test_layouts(write, layout, name, text, row):
    log = sl.read(write({name: text}), layout=layout)
    assert [each[:3] for each in tuples(log)] == [row]
    assert f"layout={layout!r}" in log.recipe


def test_a_layout_that_does_not_fit_or_is_needed_says_so(write):
    with pytest.raises(sl.DataError, match="not in the taobao layout"):
        sl.read(write({"a.csv": LINES[0]}), layout="taobao")
    with pytest.raises(sl.DataError, match=r"items first.*layout='amazon'"):
        sl.read(write({"a.csv": f"B000000019,A1B2C3D4E5F6,5.0,{START}"}))


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("a.csv", lambda: HEADER + "x" * 2_100_000, "line of over"),
        ("a.jsonl", lambda: '{"a": "' + "x" * 2_100_000, "line of over"),
        ("a.jsonl", lambda: '{"a":' * 40 + "1" + "}" * 40, "over 32 deep"),
        ("a.json", lambda: "[" * 100_000, "over 32 deep"),
        ("a.csv", lambda: "1," * 5000, "over 2,000 columns"),
        ("a.jsonl", lambda: "\n".join(f'{{"k{n}": 1}}' for n in range(3000)), "over 2,000 columns"),
        ("a.csv.gz", lambda: gzip.compress(LINES[0].encode() * 200_000), "unpacks to over"),
    ],
)
def test_limits(write, name, make, words):
    with (
        patch.object(limits, "ALWAYS_UNPACKED_BYTES", 10**6),
        pytest.raises(sl.DataError, match=words),
    ):
        sl.read(write({name: make()}))


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_an_archive_is_judged_before_it_is_unpacked(tmp_path, name):
    path = zipped(tmp_path / name, {"a.csv": LINES[0] * 200_000})
    with (
        patch.object(limits, "ALWAYS_UNPACKED_BYTES", 10**6),
        pytest.raises(sl.DataError, match="unpacks"),
    ):
        sl.read(path)


@pytest.fixture
def mirror(tmp_path):
    """ML-1M's entry, pointed at a server on loopback. Yields the paths that were asked for."""
    (served := tmp_path / "served").mkdir()
    files = {"ml-1m/movies.dat": b"1::Caf\xe9", "ml-1m/ratings.dat": f"1::2::5::{START}\n"}
    digest = hashlib.sha256(zipped(served / "ml-1m.zip", files).read_bytes()).hexdigest()
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=served))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/ml-1m.zip"
    entry = replace(datasets.DATASETS["ml-1m"], url=url, sha256=digest)
    with patch.dict(datasets.DATASETS, {"ml-1m": entry}):
        yield asked
    server.shutdown()
    server.server_close()


def test_load_downloads_once_with_progress(mirror, tmp_path, capsys):
    log = sl.load("ml-1m", cache=tmp_path / "cache")
    assert "100%" in capsys.readouterr().err
    assert tuples(log) == tuples(sl.load("ml-1m", cache=tmp_path / "cache")) == [(1, 2, START, 5)]
    assert mirror == ["/ml-1m.zip"]
    assert log.recipe == "log = sl.load('ml-1m')"
    assert tuples(sl.read(tmp_path / "cache" / "ml-1m.zip")) == tuples(log)


@pytest.mark.parametrize("fault", ["changed", "gone"])
def test_a_bad_download_is_refused_and_not_kept(mirror, tmp_path, fault):
    file = tmp_path / "served" / "ml-1m.zip"
    file.write_text("other") if fault == "changed" else file.unlink()
    with pytest.raises(sl.DataError, match="could not be downloaded"):
        sl.load("ml-1m", cache=tmp_path / "cache")
    assert list((tmp_path / "cache").iterdir()) == []


@pytest.mark.parametrize("cache", [None, "new/cache"])
@pytest.mark.parametrize("has_checksum", [True, False])
def test_a_failed_download_says_where_to_put_the_file(
    mirror, tmp_path, monkeypatch, cache, has_checksum
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pooch.os_cache", lambda project: tmp_path / "system" / project)
    if not has_checksum:
        datasets.DATASETS["ml-1m"] = replace(datasets.DATASETS["ml-1m"], sha256=None)
    by_hand = (tmp_path / "served" / "ml-1m.zip").rename(tmp_path / "by_hand.zip")
    with pytest.raises(sl.DataError) as failure:
        sl.load("ml-1m", cache=cache)
    advice = re.search(r"Fetch (\S+) yourself, .* as (.+) and run the same", str(failure.value))
    assert advice[1] == datasets.DATASETS["ml-1m"].url
    asked_before = len(mirror)
    monkeypatch.chdir(tmp_path / "served")  # A browser does not know the working directory.
    by_hand.rename(advice[2])
    monkeypatch.chdir(tmp_path)
    assert tuples(sl.load("ml-1m", cache=cache)) == [(1, 2, START, 5)]
    assert len(mirror) == asked_before


def test_an_unknown_dataset_gets_the_list():
    with pytest.raises(sl.DataError, match="'beauty'"):
        sl.load("netflix")
