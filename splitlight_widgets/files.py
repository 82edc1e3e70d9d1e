"""Writing that never leaves half a result behind."""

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
    """Like ``staged``, for a folder.

    The working directory has to stay the folder that it is, so there the entries move one by one.
    The one named ``first`` leads, so that it can tell a reader if the others never came.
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
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=parent, prefix=".partial-") as scratch:
            yield Path(scratch)
    except OSError as error:
        reason = error.strerror or error
        raise DataError(f"Cannot write {target}: {reason}. Choose another path.") from error


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Or none of them."""
    done = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
