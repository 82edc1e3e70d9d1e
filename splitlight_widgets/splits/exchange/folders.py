"""This module finds a split's parts among the files of a folder."""

import json
import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DataError, quoted
from ...reading.formats.parts import LOG_ENDING, TEXT_ENDING, is_log_name
from ...reading.lists.histories import LISTED_FROM, LISTED_POSITION, LISTED_ROW, LISTED_TO
from ...reading.read import LogLike
from ..assignment import Stage

ID_FILES = {"user_id": "user_ids.csv", "item_id": "item_ids.csv"}

_TABLE_ENDING = re.compile(r"\.(csv|tsv|txt|dat|inter|rating|parquet|pq)(\.gz)?$")
_STAGE_WORDS = {
    "train": "train",
    **dict.fromkeys(("validation", "valid", "val", "dev", "tune"), "validation"),
    "test": "test",
}
_NEGATIVES = re.compile(r"(?i)(^|[\W_])(neg|negatives?|candidates?)([\W_]|$)")
_INPUT_WORDS, _TARGET_WORDS = {"input", "inputs"}, {"target", "targets"}


def holds_split(folder: Path) -> bool:
    """Tell whether the folder holds a LensKit split, or files named as train and test."""
    return folder.is_dir() and (
        _is_lenskits(folder) or {"train", "test_target"} <= _candidates(folder).keys()
    )


def _files(folder: Path) -> list[Path]:
    """List the folder's entries that are not hidden, or those of Elliot's first fold.

    Elliot keeps a test file in ``0/``, and its train and validation in ``0/0/``.
    """
    is_elliots = (folder / "0" / "test.tsv").is_file()
    folders = [folder / "0"] if is_elliots else [folder]
    if (folders[0] / "test.tsv").is_file() and (folders[0] / "0" / "train.tsv").is_file():
        folders.append(folders[0] / "0")
    return [p for each in folders for p in sorted(each.iterdir()) if not p.name.startswith(".")]


def find_negatives(folder: Path) -> dict[Stage, Path]:
    """Find each stage's text file of negatives, such as NCF's ``name.test.negative``."""
    found: dict[Stage, Path] = {}
    for path in _files(folder):
        words = re.split(r"[\W_]+", path.name.lower())
        stages = {_STAGE_WORDS.get(word) for word in words}
        is_text = TEXT_ENDING.search(path.name) or not LOG_ENDING.search(path.name)
        if _NEGATIVES.search(path.name) and is_text and path.is_file() and "train" not in stages:
            found.setdefault("validation" if "validation" in stages else "test", path)
    return found


def unused_files(folder: Path, used: Collection[Path]) -> list[str]:
    """List the unused files that might hold data, in the folder or in Elliot's other folds."""
    if _is_lenskits(folder):
        return []
    paths = {*_files(folder), *folder.glob("[0-9]*/**/*.tsv")} - set(used)
    paths -= {folder / ID_FILES[column] for column in _original_ids(folder)}
    return sorted(p.relative_to(folder).as_posix() for p in paths if is_log_name(p.name))


def _is_lenskits(folder: Path) -> bool:
    return (folder / "train" / "schema.json").is_file()


def _candidates(folder: Path) -> dict[str, dict[Path, int]]:
    """Find, for each subset, the files whose names mention it.

    Each file comes with the number of other words in its name.
    """
    candidates: dict[str, dict[Path, int]] = {}
    for path in _files(folder):
        stem, known = LOG_ENDING.subn("", path.name.lower())
        # In RecBole's name.train.inter, the dataset's own name may hold any word.
        words = re.split(r"[\W_]+", stem.rpartition(".")[2] or stem)
        stages = {_STAGE_WORDS[word] for word in words if word in _STAGE_WORDS}
        if known and len(stages) == 1 and not _NEGATIVES.search(path.name):
            (stage,) = stages
            kind = "input" if _INPUT_WORDS & set(words) else "target"
            subset = stage if stage == "train" else f"{stage}_{kind}"
            others = set(words) - {*_STAGE_WORDS, *_INPUT_WORDS, *_TARGET_WORDS}
            candidates.setdefault(subset, {})[path] = len(others)
    # A JSON file or a workbook is more often about the split than a part of it.
    tables = {
        subset: {path: n for path, n in found.items() if _TABLE_ENDING.search(path.name.lower())}
        for subset, found in candidates.items()
    }
    return (
        {subset: found for subset, found in tables.items() if found}
        if tables.get("train")
        else candidates
    )


def find_parts(folder: Path) -> dict[str, LogLike]:
    """Return the split's parts by subset, as paths or, where they need decoding, as tables."""
    if _is_lenskits(folder):
        return _lenskit_parts(folder)
    if original := _original_ids(folder):
        return {name: _with_ids(path, original) for name, path in part_files(folder).items()}
    return _with_recbole_histories(part_files(folder))


def _original_ids(folder: Path) -> "dict[str, pd.Series[str]]":
    """Return, by column, the original id behind each number that saving assigned."""
    found = {}
    for column, name in ID_FILES.items():
        if (folder / name).is_file():
            listed = pd.read_csv(folder / name, dtype=str, keep_default_na=False)
            if list(listed.columns) == [column, f"source_{column}"]:
                found[column] = listed.set_index(column)[f"source_{column}"]
    return found


def _with_ids(path: Path, original: "dict[str, pd.Series[str]]") -> pd.DataFrame:
    """Read a CSV file whose ids were renumbered, and put the original ids back."""
    rows = pd.read_csv(path, dtype=dict.fromkeys(["user_id", "item_id", "timestamp"], str))
    return rows.assign(**{column: rows[column].map(ids) for column, ids in original.items()})


def part_files(folder: Path) -> dict[str, Path]:
    """Choose the file of each subset. The result is empty for a LensKit split."""
    if _is_lenskits(folder):
        return {}
    candidates = _candidates(folder)
    for subset, name in (("train", "train"), ("test_target", "test")):
        if subset not in candidates:
            raise DataError(
                f"{folder} has no {name} file, such as {name}.csv or {name}.parquet. "
                "Name the files yourself with sl.Split(train=..., test_target=...)."
            )
    return {name: _plainest(name, found) for name, found in candidates.items()}


def _plainest(subset: str, paths: dict[Path, int]) -> Path:
    """Return the file with the fewest other words in its name, or raise an error on a tie.

    So ``test.csv`` wins over ``test_old.csv``, but not over ``test.parquet``.
    """
    best = [path for path, other_words in paths.items() if other_words == min(paths.values())]
    if len(best) > 1:
        raise DataError(
            f"Both of {quoted(path.name for path in best[:2])} could be the {subset}. "
            "Name the files yourself with sl.Split(train=..., test_target=...)."
        )
    return best[0]


def _with_recbole_histories(paths: dict[str, Path]) -> dict[str, LogLike]:
    """Unpack RecBole's sequential files into parts, and leave other paths as they are.

    In those files, each row lists the events that it is predicted from.
    """
    parts: dict[str, LogLike] = dict(paths)
    for subset, path in paths.items():
        if path.suffix != ".inter" or not path.stat().st_size:
            continue
        options = {"sep": "\t", "dtype": str, "keep_default_na": False}
        if "timestamp_list:float_seq" not in pd.read_csv(path, nrows=0, **options):  # type: ignore[call-overload]
            continue
        rows = pd.read_csv(path, **options).rename(columns=lambda name: name.partition(":")[0])  # type: ignore[call-overload]
        user, lists = rows.columns[0], ["item_id_list", "timestamp_list"]
        firsts = rows.drop_duplicates(user)
        try:
            listed = {name.removesuffix("_list"): firsts[name].str.split() for name in lists}
            history = firsts[[user]].assign(**listed).explode(list(listed))
        except (KeyError, ValueError) as error:
            raise DataError(f"In {path.name}, {quoted(lists)} do not match row by row.") from error
        if subset != "train" and len(rows.drop_duplicates([user, *lists])) > len(firsts):
            history, rows = _with_own_histories(history, rows, user)
        rows = rows.drop(columns=lists)
        if subset == "train":
            parts[subset] = pd.concat([history, rows], ignore_index=True)
        else:
            parts |= {subset.replace("target", "input"): history, subset: rows}
    return parts


def _with_own_histories(
    history: pd.DataFrame, rows: pd.DataFrame, user: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make each row a query of its own, given that a user's rows each continue the one before."""
    lengths = rows["item_id_list"].str.count(r"\S+")
    position = lengths.groupby(rows[user]).transform("first") + rows.groupby(user).cumcount()
    spans = {LISTED_FROM: (position - lengths).clip(lower=0), LISTED_TO: position}
    return (
        history.assign(**{LISTED_POSITION: history.groupby(user).cumcount().to_numpy()}),
        rows.assign(**spans, **{LISTED_POSITION: position, LISTED_ROW: rows.index.to_series()}),
    )


def _lenskit_parts(folder: Path) -> dict[str, LogLike]:
    """Read a LensKit split's train and test as tables with the original ids.

    LensKit stores train as a dataset of internal numbers, and test as a list of items per user.
    """
    try:
        schema = json.loads((folder / "train" / "schema.json").read_bytes())
        name = schema.get("default_interaction") or next(iter(schema["relationships"]))
        train = pq.read_table(folder / "train" / f"{Path(name).name}.parquet")
        for entity in ("user", "item"):
            ids = pq.read_table(folder / "train" / f"{entity}.parquet")[f"{entity}_id"]
            train = train.append_column(f"{entity}_id", ids.take(train[f"{entity}_num"]))
        lists = pq.read_table(folder / "test.parquet").combine_chunks()
        items = lists["items"].chunk(0)
        test = pa.Table.from_struct_array(items.flatten())
        test = test.append_column("user_id", lists["user_id"].take(items.value_parent_indices()))
    except (OSError, KeyError, ValueError, IndexError) as error:
        raise DataError(
            f"{folder} is not a whole LensKit split, with train/ and test.parquet: {error}"
        ) from error
    return {"train": train.drop_columns(["user_num", "item_num"]), "test_target": test}
