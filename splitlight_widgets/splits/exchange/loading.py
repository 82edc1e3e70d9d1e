"""This module reads a split that was made earlier or elsewhere."""

import inspect
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import DataError, quoted
from ...log.ledger import Applied
from ...log.recipe import IN_MEMORY
from ...reading.lists.histories import IS_TARGET
from ...reading.read import read
from ..assignment import Assignment, ReadSplit
from ..parts.candidates import listed_in_file
from ..parts.combining import combine
from ..parts.labels import Label
from ..split import Split
from .folders import find_negatives, find_parts, part_files, unused_files
from .frameworks import parts_of
from .manifest import read_manifest
from .restoring import restore

_MOST_NAMED = 12


def read_split(
    source: Any,
    *,
    histories: bool | None = None,
    label: Label = None,
    verify: bool = True,
    **options: Any,
) -> Split:
    """Read a split from a folder, or from another framework's objects.

    Args:
        source: Pass a folder; a file whose rows list the history before their item;
            ``(train, test)`` or ``(train, validation, test)``; a LensKit
            ``TTSplit``; or RecTools' ``(dataset, train_positions, test_positions)``.
        histories, label: These mean the same as for :class:`Split`.
        verify: By default, a saved split's files must match its manifest. With ``False``, they are
            read like the files of any other split.
        options: These keywords of :func:`read` apply to every part.

    >>> split = sl.leave_one_out(sl.sample())
    >>> sl.read_split(split.save("loo")).fingerprint == split.fingerprint
    True
    """
    if unknown := options.keys() - inspect.signature(read).parameters.keys():
        raise TypeError(f"read_split() got an unexpected keyword argument {min(unknown)!r}")
    chosen = {"histories": histories, "label": label}
    given = options | {keyword: value for keyword, value in chosen.items() if value is not None}
    name, written = options.pop("name", None), IN_MEMORY
    if not isinstance(source, str | os.PathLike):
        assignment = combine(parts_of(source), histories, label, options)
    else:
        path, written = Path(source).expanduser(), os.fspath(source)
        if verify and path.is_dir() and (manifest := read_manifest(path)):
            if (others := given.keys() - {"name"}) and manifest.get("layout") == "parquet":
                raise DataError(
                    f"A saved split is read as it was, so {min(others)}= needs verify=False."
                )
            return _named(restore(path, manifest, histories, options), name)
        reader = _from_folder if path.is_dir() else _from_file
        assignment = reader(path, histories, label, options)
        name = name or path.resolve().name
    step = ReadSplit({"source": written, **given, **({} if verify else {"verify": False})})
    return _named(replace(assignment, applied=Applied(step)), name)


def _named(assignment: Assignment, name: str | None) -> Split:
    log = replace(assignment.log, name=str(name or assignment.log.name))
    return Split._of(replace(assignment, log=log))


def _from_folder(
    folder: Path, histories: bool | None, label: Label, options: dict[str, Any]
) -> Assignment:
    """Read a folder's parts and any files of negatives, and note the files that were not used."""
    assignment = combine(find_parts(folder), histories, label, options)
    used, notes = list(part_files(folder).values()), []
    tables = [] if assignment.candidates is None else [assignment.candidates]
    for stage, path in find_negatives(folder).items() if not tables else ():
        if (table := listed_in_file(assignment, stage, path)) is not None:
            tables.append(table)
            used.append(path)
            notes.append(f"{path.name} lists the negatives of the {stage} stage.")
    if others := unused_files(folder, used):
        more = ", …" if len(others) > _MOST_NAMED else ""
        notes.append(f"Passed over {quoted(others[:_MOST_NAMED])}{more}.")
    candidates = pd.concat(tables, ignore_index=True) if tables else None
    return replace(assignment, candidates=candidates, notes=(*assignment.notes, *notes))


def _from_file(
    path: Path, histories: bool | None, label: Label, options: dict[str, Any]
) -> Assignment:
    """Read a split from one file whose rows each list a history and a target."""
    untimed = {"history": True, **options, "time": False}
    if not path.is_file() or IS_TARGET not in read(path, **untimed)._extras:
        raise DataError(
            f"{path} is not a folder. Pass the one that holds the split's files, or a file whose "
            "rows each have a list of earlier items and a target item."
        )
    assignment = combine({"train": path, "test_target": path}, histories, label, untimed)
    note = "The file has no train part, so the listed histories stand in for one."
    return replace(assignment, notes=(*assignment.notes, note))
