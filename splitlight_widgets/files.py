"""These functions write files and folders so that a failure leaves no partial result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import DataError

PathLike = str | os.PathLike[str]


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside ``path`` that takes its place once the block has succeeded."""
    with _scratch(path.parent, path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def staged_folder(path: Path, first: str) -> Iterator[Path]:
    """Yield an empty scratch folder that replaces ``path`` once the block has succeeded.

    The working directory cannot be swapped for another folder, so if ``path`` is that directory,
    the entries move one by one. The entry named ``first`` moves first, so that a reader can tell
    from it if the others never arrived.
    """
    in_place = path.is_dir() and path.samefile(os.curdir)
    with _scratch(path if in_place else path.parent, path) as scratch:
        draft, old = scratch / "new" / path.name, scratch / "old"
        draft.mkdir(parents=True)
        yield draft
        if in_place:
            old.mkdir()
            leaving, coming = (
                sorted(set(folder.iterdir()) - {scratch}, key=lambda entry: entry.name != first)
                for folder in (path, draft)
            )
            outward = [(entry, old / entry.name) for entry in leaving]
            inward = [(entry, path / entry.name) for entry in coming]
            _move_all([*outward[:1], inward[0], *outward[1:], *inward[1:]])
        else:
            # One folder cannot replace another in one move, so the old one steps aside first.
            _move_all([(path, old), (draft, path)] if path.exists() else [(draft, path)])


@contextmanager
def _scratch(parent: Path, target: Path) -> Iterator[Path]:
    """Yield a temporary folder in ``parent``, and report OS errors as a ``DataError``."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=parent, prefix=".partial-") as scratch:
            yield Path(scratch)
    except OSError as error:
        reason = error.strerror or error
        raise DataError(f"Cannot write {target}: {reason}. Choose another path.") from error


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make all the moves in order. If one fails, undo those that were already made."""
    done = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
