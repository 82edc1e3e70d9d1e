"""These functions save several splits, with what a model has to predict, and find them again."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path

from ...errors import DataError, TooSmallError, require_choice
from ...files import PathLike, staged
from ..split import Split, require_split
from .folders import holds_split
from .layouts import WRITERS
from .saving import require_free

_NO_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$')


def file_name(split: str) -> str:
    """Write a split's name with a hyphen for each letter that a file's name may not have."""
    return _NO_FILE_NAME.sub("-", split) or "-"


def save_splits(
    splits: Mapping[str, Split],
    folder: PathLike,
    *,
    layout: str = "parquet",
    overwrite: bool = False,
) -> dict[str, Path]:
    """Save what to train on and what to predict, for splits by name or a grid of protocols.

    Each split gets a folder of its name, as from ``Split.save``. Beside that,
    ``<name>.queries.parquet`` holds its ``queries()``. A protocol that is too small is skipped with
    a warning. If a model writes its lists to ``out/<name>.csv``, :func:`evaluate` takes them as
    ``"out/{split}.csv"``.

    >>> saved = sl.save_splits(sl.protocols(sl.sample(), quantile=[0.8, 0.9]), "grid")
    >>> [folder.name for folder in saved.values()]
    ['quantile=0.8', 'quantile=0.9']
    """
    require_choice("layout", layout, WRITERS)
    made, skipped = made_splits(splits)
    root = Path(folder).expanduser()
    folders = {name: root / file_name(name) for name in made}
    if len({each.name.casefold() for each in folders.values()}) < len(folders):
        raise DataError("Two splits would get the same folder. Give them other names.")
    for each in folders.values():
        require_free(each, overwrite)
    for note in skipped:
        warnings.warn(note, stacklevel=2)
    for name, split in made.items():
        split.save(folders[name], layout=layout, overwrite=overwrite)
        with staged(root / f"{folders[name].name}.queries.parquet") as draft:
            split.queries().to_parquet(draft, index=False)
    return folders


def made_splits(splits: Mapping[str, Split]) -> tuple[dict[str, Split], list[str]]:
    """Return the splits by name, and a note on each protocol that is too small to be made."""
    if not isinstance(splits, Mapping) or not splits:
        raise DataError("There is no split. Pass several as {'name': split}, or sl.protocols(...).")
    made, reasons = {}, {}
    for name in splits:
        try:
            made[str(name)] = splits[name]
        except TooSmallError as error:
            reasons[str(name)] = error
            continue
        require_split(made[str(name)])
    return made, skip_notes(reasons, made)


def skip_notes(reasons: Mapping[str, DataError], left: Mapping[str, object]) -> list[str]:
    """Say which splits are skipped and why. If none is ``left``, raise the first reason."""
    if reasons and not left:
        raise next(iter(reasons.values()))
    return [
        f"The split {name} is skipped. {str(error).removeprefix(f'{name}: ')}"
        for name, error in reasons.items()
    ]


def split_folders(folder: Path) -> list[Path]:
    """Return the folders inside this one that each hold a split, unless it holds one itself."""
    if not folder.is_dir() or holds_split(folder):
        return []
    return sorted(each for each in folder.iterdir() if each.is_dir() and holds_split(each))
