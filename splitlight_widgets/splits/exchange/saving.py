"""This module writes a split's folder, without harm to anything else that is there."""

from pathlib import Path, PurePosixPath

from ...errors import DataError, require_choice
from ...files import staged_folder
from ..assignment import Assignment
from .layouts import WRITERS, write_all_rows
from .manifest import ALL_ROWS, CANDIDATES, MANIFEST, read_manifest, write_manifest


def save(assignment: Assignment, folder: Path, layout: str, overwrite: bool) -> None:
    """Write the layout's files, all rows, any negatives and the manifest, whole or not at all."""
    require_choice("layout", layout, WRITERS)
    require_free(folder, overwrite)
    with staged_folder(folder, first=MANIFEST) as draft:
        WRITERS[layout](assignment, draft)
        write_all_rows(assignment, draft / ALL_ROWS)
        if assignment.candidates is not None:
            assignment.candidates.to_parquet(draft / CANDIDATES, index=False)
        write_manifest(assignment, draft, layout)


def require_free(folder: Path, overwrite: bool) -> None:
    """Raise a ``DataError`` unless the folder is missing, empty or may be replaced.

    Only a folder that holds nothing but a saved split is ever replaced, and only on request.
    """
    if folder.is_file():
        raise DataError(f"{folder} is a file. Save the split to a folder.")
    present = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    if not present:
        return
    manifest = read_manifest(folder)
    ours = {*manifest.get("files", ()), MANIFEST} if manifest else set()
    ours |= {str(parent) for name in ours for parent in PurePosixPath(name).parents}
    if others := [name for name in present if name not in ours]:
        raise DataError(f"{folder} holds other files, such as {others[0]!r}. Choose a new folder.")
    if not overwrite:
        raise DataError(f"{folder} already holds a split. Pass overwrite=True to replace it.")
