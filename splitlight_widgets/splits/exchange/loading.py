"""Reading a split that was made earlier or elsewhere."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import DataError
from ...log.ledger import Applied
from ...log.recipe import IN_MEMORY
from ..assignment import ReadSplit
from ..combining import combine
from ..split import Split
from .folders import find_parts
from .frameworks import parts_of
from .manifest import read_manifest
from .restoring import restore


def read_split(
    source: Any, *, histories: bool | None = None, verify: bool = True, **options: Any
) -> Split:
    """Read a split from a folder, or from another framework's objects.

    Args:
        source: A folder; ``(train, test)`` or ``(train, validation, test)``; a LensKit
            ``TTSplit``; or RecTools' ``(dataset, train_positions, test_positions)``.
        histories: As for :class:`Split`.
        verify: Whether a saved split's files must match its manifest. Without, they are read
            like anyone else's.
        options: Keywords of :func:`read`, for every part.

    >>> split = sl.leave_one_out(sl.sample())
    >>> sl.read_split(split.save("loo")).fingerprint == split.fingerprint
    True
    """
    given = options | ({} if histories is None else {"histories": histories})
    if isinstance(source, str | os.PathLike):
        folder, written = Path(source).expanduser(), os.fspath(source)
        if not folder.is_dir():
            raise DataError(f"{folder} is not a folder. Pass the one that holds the split's files.")
        if verify and (manifest := read_manifest(folder)):
            if given and manifest.get("layout") == "parquet":
                raise DataError(
                    f"A saved split is read as it was, so {min(given)}= needs verify=False."
                )
            return Split._of(restore(folder, manifest, histories, options))
        parts, name = find_parts(folder), folder.resolve().name
    else:
        parts, name, written = parts_of(source), "the given parts", IN_MEMORY
    assignment = combine(parts, histories, options)
    step = ReadSplit({"source": written, **given, **({} if verify else {"verify": False})})
    log = replace(assignment.log, name=name)
    return Split._of(replace(assignment, log=log, applied=Applied(step)))
