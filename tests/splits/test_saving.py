import json
import tempfile
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from logs import START, SUBSETS, events, frame, parts
from paths import STORED

import splitlight_widgets as sl

VERSION_1 = STORED / "split_v1.json"
IDS = [
    int,
    "{}.0".format,
    "{:03}".format,
    lambda n: ["NA", "7"][n] if n < 2 else f"={n}",
    lambda n: n / 2,
]


@pytest.fixture(scope="module")
def split(sample):
    return sl.leave_one_out(
        sl.preprocess(sample, sample_users=200, min_user=4, drop_duplicates=True)
    )


def core(split, subset):
    return getattr(split, subset).to_pandas().iloc[:, :3]


@given(
    events(),
    st.sampled_from(IDS),
    st.sampled_from([0, 1]),
    st.sampled_from(["successive", "first"]),
)
def test_a_saved_split_reads_back_exactly(rows, write_id, nanos, target):
    table = frame(
        [(write_id(u), write_id(i), t * 10**9 + nanos * (row % 2), row) for u, i, t, row in rows]
    )
    try:
        made = sl.global_time_split(table, quantile=0.5, target=target)
    except sl.DataError:  # "NA" among numbers is a missing id
        reject()
    with tempfile.TemporaryDirectory() as folder:
        again = sl.read_split(made.save(folder))
    for subset in SUBSETS:
        ours, theirs = (getattr(each, subset).to_pandas() for each in (made, again))
        pd.testing.assert_frame_equal(ours, theirs, check_dtype=len(ours) > 0)
    assert (again.fingerprint, again.recipe) == (made.fingerprint, made.recipe)
    assert again.ledger.equals(made.ledger)
    assert made.diff(again).empty
    tied = [sl.audit_split(each).per_row["tied"].tolist() for each in (made, again)]
    assert tied[0] == tied[1]


def test_format_version_1_still_opens(tmp_path):
    for name, content in json.loads(VERSION_1.read_text()).items():
        (tmp_path / name).write_bytes(bytes.fromhex(content))
    split = sl.read_split(tmp_path)
    assert parts(split)["test_target"] == [("a", 4, START + 3, 3)]
    assert split.recipe.endswith("leave_one_out(log, drop_cold_items=False, drop_cold_users=False)")
    assert split.ledger["rows"].sum() == 5


def test_changes_are_noticed(split, tmp_path):
    split.save(tmp_path)
    file = tmp_path / "test_target.parquet"
    pd.read_parquet(file)[1:].to_parquet(file)
    with pytest.raises(sl.DataError, match=r"'test_target\.parquet' changed.*verify=False"):
        sl.read_split(tmp_path)
    assert split.diff(sl.read_split(tmp_path, verify=False))["change"].tolist() == ["removed"]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
        (lambda text: text[:50], "not valid JSON"),
        (lambda text: text.replace('"ledger"', '"other"'), "incomplete"),
        (lambda text: text.replace('"fingerprint": "', '"fingerprint": "0'), "fingerprint"),
    ],
)
def test_a_bad_manifest(split, tmp_path, edit, words):
    manifest = split.save(tmp_path) / "manifest.json"
    manifest.write_text(edit(manifest.read_text()))
    with pytest.raises(sl.DataError, match=words):
        sl.read_split(tmp_path)


def test_saving_never_loses_what_was_there(split, sample, tmp_path):
    folder, other = split.save(tmp_path / "split"), sl.random_split(sample)
    with pytest.raises(sl.DataError, match="overwrite=True"):
        other.save(folder)
    failure = patch(
        "splitlight_widgets.splits.exchange.manifest.fingerprint", side_effect=KeyboardInterrupt
    )
    with failure, pytest.raises(KeyboardInterrupt):
        other.save(folder, overwrite=True)
    assert list(tmp_path.iterdir()) == [folder]
    assert sl.read_split(folder).fingerprint == split.fingerprint
    assert sl.read_split(other.save(folder, overwrite=True)).fingerprint == other.fingerprint
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(sl.DataError, match=r"notes\.txt"):
        split.save(folder, overwrite=True)


def test_diff_names_added_removed_and_moved_rows():
    def pair(*items):
        return sl.Split(
            train=frame([(1, item, START) for item in items]),
            test_target=frame([(1, 9, START + 1)]),
        )

    changes = pair(1, 2, 3, 4, 4).diff(pair(2, 1, 3, 4, 5))
    assert set(changes["subset"]) == {"train", "test_input"}
    train = changes.query("subset == 'train'")
    assert train[["change", "item_id"]].to_numpy().tolist() == [
        ["moved", 1],
        ["moved", 2],
        ["removed", 4],
        ["added", 5],
    ]


@pytest.mark.parametrize("layout", ["splitlight", "recbole", "elliot", "time_to_split"])
@pytest.mark.parametrize("fraction", ["0s", "7ms"])
def test_other_frameworks_files_round_trip(split, tmp_path, layout, fraction):
    shifted = {
        name: core(split, name).assign(
            timestamp=lambda rows: rows["timestamp"] + pd.Timedelta(fraction)
        )
        for name in SUBSETS
    }
    given = sl.Split(**shifted)
    folder = given.save(tmp_path / "my_test", layout=layout)
    assert sl.read_split(folder).fingerprint == given.fingerprint
    (folder / "manifest.json").unlink()
    assert sl.read_split(folder).fingerprint == given.fingerprint


def test_recbole_sequential_files(split, tmp_path):
    long = sl.leave_one_out(frame([(1, n, START + n) for n in range(60)]))
    lines = (
        (long.save(tmp_path / "toy", layout="recbole_sequential") / "toy.test.inter")
        .read_text()
        .splitlines()
    )
    header, row = (line.split("\t") for line in lines)
    assert header[:4] == [
        "user_id:token",
        "item_id:token",
        "timestamp:float",
        "item_id_list:token_seq",
    ]
    assert row[:4] == ["1", "59", str(START + 59), " ".join(map(str, range(9, 59)))]

    again = sl.read_split(split.save(tmp_path / "real", layout="recbole_sequential"))
    for subset in SUBSETS:
        wanted = core(split, subset).groupby("user_id").tail(50 if "input" in subset else 10**6)
        assert core(again, subset).equals(wanted.reset_index(drop=True))


def test_what_a_layout_cannot_hold_is_said(sample, tmp_path):
    with pytest.warns(UserWarning, match=r"no place for [\d,]+ rows of the test input"):
        sl.global_time_split(sample).save(tmp_path / "a", layout="elliot")
    with pytest.raises(sl.DataError, match="last event is the target"):
        sl.global_time_split(sample, target="all").save(tmp_path / "b", layout="time_to_split")
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize(
    ("framework", "user"), [("replay", "query_id"), ("recommenders", "userID")]
)
def test_frames_for_other_frameworks(split, framework, user):
    exported = split.export(framework, "validation")
    assert exported[0].columns[0] == user
    assert core(sl.read_split(exported), "test_target").equals(core(split, "validation_target"))


def test_time_to_split_gets_numbers_and_its_cutoffs(sample, tmp_path):
    rows = sample.to_pandas().assign(item_id=lambda rows: "i" + rows["item_id"].astype(str))
    split = sl.global_time_split(rows)
    split.save(tmp_path / "a", layout="time_to_split")
    train, ids = (pd.read_csv(tmp_path / "a" / name) for name in ("train.csv", "item_ids.csv"))
    assert ids["item_id"].min() == 1
    named = train["item_id"].map(ids.set_index("item_id")["source_item_id"])
    assert named.tolist() == split.train.to_pandas()["item_id"].tolist()
    cutoff = pd.read_pickle(tmp_path / "a" / "time_threshold.pkl")
    assert cutoff == split.cutoffs["test"].timestamp()


def written_items(folder):
    """Collect the distinct item ids in the files that the other tool would read."""
    tables = [pd.read_csv(path) for path in folder.glob("*.csv") if not path.stem.endswith("_ids")]
    return sorted(set(pd.concat(tables)["item_id"]))


@pytest.mark.parametrize(
    ("items", "layout", "written", "is_renumbered"),
    [
        ([1, 2, 3, 4], "time_to_split", [1, 2, 3, 4], False),
        ([0, 1, 2, 3], "time_to_split", [1, 2, 3, 4], True),
        ([1, 2, 3, 900], "time_to_split", [1, 2, 3, 4], True),
        ([1, 2, 3, 4], "splitlight", [1, 2, 3, 4], False),
        ([0, 1, 2, 3], "splitlight", [0, 1, 2, 3], False),
        ([0, 1, 2, 900], "splitlight", [1, 2, 3, 4], True),
        ([5, 6, 7, 8], "splitlight", [1, 2, 3, 4], True),
        ([-1, 0, 1, 2], "splitlight", [1, 2, 3, 4], True),
    ],
)
def test_the_largest_item_id_is_the_size_of_the_catalogue(
    items, layout, written, is_renumbered, tmp_path
):
    split = sl.leave_one_out(frame([(7, item, START + n) for n, item in enumerate(items)]))
    folder = split.save(tmp_path, layout=layout)
    assert written_items(folder) == written
    assert (folder / "item_ids.csv").exists() == is_renumbered
    for verify in (True, False):
        assert core(sl.read_split(folder, verify=verify), "test_target").equals(
            core(split, "test_target")
        )


@pytest.mark.parametrize("layout", ["splitlight", "time_to_split"])
def test_items_that_were_filtered_or_dropped_leave_no_gap(layout, sample, tmp_path):
    log = sl.preprocess(sample, sample_users=300, min_item=3)
    split = sl.global_time_split(log, quantile=0.6, drop_cold_items=True)
    used = pd.concat([core(split, subset) for subset in SUBSETS])["item_id"].nunique()
    assert used < log.to_pandas()["item_id"].nunique()
    folder = split.save(tmp_path, layout=layout)
    assert written_items(folder) == list(range(1, used + 1))
    assert sl.read_split(folder).fingerprint == split.fingerprint


def test_time_to_split_counts_movielens_items_and_not_its_largest_id(real, tmp_path):
    split = sl.leave_one_out(real("ml-latest-small/ratings.csv"))
    folder = split.save(tmp_path, layout="time_to_split")
    assert written_items(folder)[-1] == 9_724  # The largest movie id is 193,609.
    assert sl.read_split(folder).fingerprint == split.fingerprint


def test_time_to_splits_validation_by_user_has_one_target_each(sample, tmp_path):
    sl.global_time_split(sample, validation="user").save(tmp_path / "a", layout="time_to_split")
    (tmp_path / "a" / "manifest.json").unlink()
    (tmp_path / "a" / "all_rows.parquet").unlink()
    histories = pd.read_csv(tmp_path / "a" / "validation.csv")
    targets = sl.read_split(tmp_path / "a").validation_target.to_pandas()
    original = pd.read_csv(tmp_path / "a" / "item_ids.csv", index_col="item_id")["source_item_id"]
    last = histories.groupby("user_id")["item_id"].last().map(original)
    assert targets["item_id"].tolist() == last.tolist()
