"""These functions read the logs and splits that a command names, and check its outputs."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..evaluation.protocols import protocols
from ..log.interactions import Interactions
from ..preprocessing.preprocess import preprocess
from ..reading.read import read
from ..reports.report import require_ending
from ..splits.exchange.folders import holds_split
from ..splits.exchange.loading import read_split
from ..splits.exchange.several import split_folders
from ..splits.split import Split
from .options import GRID, PARTS, PREPROCESSING, READING, SPLITTERS, as_flag, given
from .terminal import Step


def read_log(path: str, arguments: Namespace, step: Step) -> Interactions:
    """Read a log and preprocess it as the flags ask. This takes two steps of the progress bar."""
    step("Reading the log")
    log, filters = read(path, **given(arguments, READING)), given(arguments, PREPROCESSING)
    step("Preprocessing")
    return preprocess(log, **filters) if filters.keys() - {"seed"} else log


def read_folder(path: str | Path, arguments: Namespace) -> Split:
    return read_split(path, **for_splits(given(arguments, READING | PARTS)))


def splits_to_score(path: str, arguments: Namespace, step: Step) -> Split | Mapping[str, Split]:
    """Read a split or a folder of splits, or else split a log as the flags ask."""
    folders, choices = split_folders(Path(path)), given(arguments, GRID)
    is_saved = folders or (Path(path).is_dir() and holds_split(Path(path)))
    if choices and not is_saved:
        if "splitter" in choices:
            choices["splitter"] = SPLITTERS[choices["splitter"]].function
        choices |= given(arguments, {"seed": {}})
        grid = protocols(read_log(path, arguments, step), **choices)
        return grid if len(grid) > 1 else next(iter(grid.values()))
    if Path(path).is_file():
        raise DataError(
            f"{path} is no folder of a split. To split a log, say how, as with --splitter "
            "leave_one_out or --rolling 6 --test-period 7D."
        )
    if flags := [*choices, *given(arguments, PREPROCESSING)]:
        raise DataError(f"{as_flag(flags[0])} is for logs, and {path} holds a split. Leave it out.")
    step("Reading the split")
    if folders:
        return {folder.name: read_folder(folder, arguments) for folder in folders}
    return read_folder(path, arguments)


def for_splits(flags: dict[str, Any]) -> dict[str, Any]:
    """Leave out the reading options that apply only to a whole log."""
    of_logs = ("name", "member", "memory_budget")
    return {name: value for name, value in flags.items() if name not in of_logs}


def names_of(paths: Sequence[str]) -> Sequence[str]:
    """Name each path by its last component, or by the whole path if any names would clash."""
    names = [Path(path).resolve().name for path in paths]
    return names if len(set(names)) == len(names) else paths


def require_outputs(outputs: Sequence[str], logs: Sequence[str]) -> None:
    """Check that each report has a known file ending and would not overwrite an input."""
    for output in outputs:
        require_ending(output)
        if Path(output).resolve() in (Path(log).resolve() for log in logs):
            raise DataError(f"The report would replace the log {output}. Choose another name.")
