"""This module writes and checks a saved split's manifest, which ``docs/formats.md`` describes."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ...documents import unknown_version
from ...errors import DataError, quoted
from ...log.ledger import Applied
from ..assignment import SUBSETS, Assignment
from ..fingerprint import fingerprint

MANIFEST = "manifest.json"
# This file holds the log that was split, and the subsets that each row serves in.
ALL_ROWS = "all_rows.parquet"
CANDIDATES = "candidates.parquet"
FORMAT, VERSION = "splitlight_widgets.split", 1

Manifest = dict[str, Any]


def write_manifest(assignment: Assignment, folder: Path, layout: str) -> None:
    """Write the manifest. It holds the other files' checksums, so they must be written first."""
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "layout": layout,
        "name": assignment.log.name,
        "from_parts": assignment.from_parts,
        "has_copies": assignment.has_copies,
        "unknown": sorted(assignment.unknown),
        "ordered": assignment.log._ordered,
        "timed": assignment.log.timed,
        "roles": assignment.log._roles,
        "repeated_train": assignment.repeated_train,
        "notes": assignment.notes,
        "recipe": [_describe(step) for step in assignment.steps],
        "cutoffs": {stage: moment.isoformat() for stage, moment in assignment.cutoffs.items()},
        "counts": {subset: assignment.size(subset) for subset in SUBSETS},
        "ledger": assignment.kept,
        "ticks_per_second": assignment.log._ticks_per_second,
        "fingerprint": fingerprint(assignment),
        "files": {name: _sha256(folder / name) for name in _files(folder)},
    }
    text = json.dumps(manifest, indent=2, default=str)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest | None:
    """Return the folder's manifest, or ``None`` if it has none in this library's format."""
    if not (folder / MANIFEST).is_file():
        return None
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except ValueError as error:
        raise damaged(folder, f"{MANIFEST} is not valid JSON") from error
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def verify_files(folder: Path, manifest: Manifest) -> None:
    """Raise a ``DataError`` if the version is unknown, or a listed file is changed or missing."""
    if manifest.get("version") != VERSION:
        raise unknown_version(folder, manifest.get("version"), VERSION)
    present, files = _files(folder), manifest["files"].items()
    changed = [name for name, sha in files if name not in present or _sha256(folder / name) != sha]
    if changed:
        raise damaged(folder, f"{quoted(changed)} changed or went missing since it was saved")


def damaged(folder: Path, cause: str) -> DataError:
    """Build the error for a saved split that cannot be verified."""
    return DataError(f"In {folder}, {cause}. Pass verify=False to read the files as they are.")


def _describe(applied: Applied) -> dict[str, Any]:
    call = {"function": applied.step.function, "arguments": applied.step.arguments}
    return call | {"dropped": applied.dropped, "attribute": applied.attribute}


def _files(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
