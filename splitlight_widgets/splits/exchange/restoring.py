"""This module restores a saved split as it was, or as much of it as its files can tell."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...log.events import Events
from ...log.ids import id_order
from ...log.interactions import Interactions
from ...log.ledger import Applied
from ...log.recipe import Load, Read, Sample, Step
from ...log.ticks import TICKS_PER_SECOND
from ...preprocessing.preprocess import Preprocess
from ...reading.columns import other_roles
from ...reading.untimed import as_positions
from ..assignment import (
    STAGES,
    SUBSETS,
    Assignment,
    GivenParts,
    ReadSplit,
    shards_with_roles,
    to_roles,
)
from ..fingerprint import fingerprint
from ..parts.combining import combine, part_masks
from ..splitters.registry import SPLITTERS
from .folders import find_parts
from .manifest import ALL_ROWS, CANDIDATES, MANIFEST, Manifest, damaged, verify_files

_OTHER_STEPS: list[type[Step]] = [Read, Load, Sample, Preprocess, GivenParts, ReadSplit]
_STEPS = {step.function: step for step in [*_OTHER_STEPS, *SPLITTERS.values()]}


def restore(
    folder: Path, manifest: Manifest, histories: bool | None, options: Mapping[str, Any]
) -> Assignment:
    """Verify a saved split against its manifest, and rebuild it.

    ``histories`` and ``options`` serve only to read the files of another framework's layout.
    """
    try:
        verify_files(folder, manifest)
        is_whole = ALL_ROWS in manifest["files"]
        if manifest["layout"] != "parquet":
            # The files are read as they were written, however odd their times or columns look.
            options = {"unit": "s", "history": False, **options}
            histories = True if manifest["layout"] == "time_to_split" else histories
            parts = combine(find_parts(folder), histories, False, options)
            is_exact = fingerprint(parts) == manifest["fingerprint"]
            if not (is_exact and is_whole):
                restored = _with_recipe(parts, manifest, _unknown(parts, manifest, is_exact))
                return _with_candidates(restored, folder, manifest)
        restored = _from_all_rows(folder, manifest) if is_whole else _from_subsets(folder, manifest)
        if fingerprint(restored) != manifest["fingerprint"]:
            raise damaged(folder, "the rows do not match the manifest's fingerprint")
    except (KeyError, TypeError, AttributeError, OSError) as error:
        raise damaged(folder, f"{MANIFEST} is incomplete ({error})") from error
    return _with_candidates(restored, folder, manifest)


def _with_candidates(assignment: Assignment, folder: Path, manifest: Manifest) -> Assignment:
    if CANDIDATES not in manifest["files"]:
        return assignment
    return replace(assignment, candidates=pd.read_parquet(folder / CANDIDATES))


def _from_all_rows(folder: Path, manifest: Manifest) -> Assignment:
    """Rebuild the split from ``ALL_ROWS``, whose last column holds the roles."""
    rows = pd.read_parquet(folder / ALL_ROWS)
    roles = rows.pop(rows.columns[-1]).to_numpy(np.uint8)
    log = _as_log(rows, manifest)
    shards = shards_with_roles(log, roles[log._events.row])
    parts = Assignment(log, shards, _recipe(manifest)[-1], has_copies=manifest["has_copies"])
    return _with_recipe(parts, manifest, set())


def _from_subsets(folder: Path, manifest: Manifest) -> Assignment:
    """Rebuild the split from each subset's file, for an older folder that lacks ``ALL_ROWS``."""
    tables = {subset: pd.read_parquet(folder / f"{subset}.parquet") for subset in SUBSETS}
    rows = pd.concat([t for t in tables.values() if len(t)] or tables.values(), ignore_index=True)
    log = _as_log(rows, manifest)
    subsets = part_masks(log, {subset: len(table) for subset, table in tables.items()})
    parts = Assignment(
        log, shards_with_roles(log, to_roles(subsets)), _recipe(manifest)[-1], has_copies=True
    )
    return _with_recipe(parts, manifest, _unknown(parts, manifest, is_exact=True))


def _recipe(manifest: Manifest) -> list[Applied]:
    """Rebuild the manifest's steps, with the counts of their dropped rows but not the rows."""
    return [
        Applied(_STEPS[s["function"]].of(s["arguments"]), s["dropped"], None, s["attribute"])
        for s in manifest["recipe"]
    ]


def _with_recipe(parts: Assignment, manifest: Manifest, unknown: set[str]) -> Assignment:
    """Add what the manifest records, such as the recipe, cutoffs and ledger, to the rows."""
    *earlier, applied = _recipe(manifest)
    cutoffs, ledger = manifest["cutoffs"], manifest["ledger"]
    log = replace(parts.log, name=manifest["name"], _steps=tuple(earlier))
    # An older manifest names no roles, so those columns are recognised by their usual names.
    roles = manifest.get("roles", other_roles(log._extras))
    roles = {role: column for role, column in roles.items() if column in log._extras}
    log = replace(log, _ordered=manifest.get("ordered", True), _roles=roles)
    if not manifest.get("timed", True):
        log = as_positions(log)
    return replace(
        parts,
        log=log,
        shards=shards_with_roles(log, parts.roles),
        repeated_train=manifest.get("repeated_train", {}),
        applied=applied,
        cutoffs={stage: pd.Timestamp(cutoffs[stage]) for stage in STAGES if stage in cutoffs},
        notes=tuple(manifest["notes"]),
        # The ledger of given parts is counted again, because an older manifest counts an event once
        # for each part that holds it.
        saved_ledger=None if manifest["from_parts"] else ledger,
        unknown=frozenset({*unknown, *manifest.get("unknown", ())}),
    )


def _unknown(parts: Assignment, manifest: Manifest, is_exact: bool) -> set[str]:
    """Name what the separate parts cannot tell about the split that was saved."""
    unknown = {subset for subset in SUBSETS if parts.size(subset) != manifest["counts"][subset]}
    # Separate parts cannot tell a duplicate row of the log from a copy of one event.
    events = sum(manifest["ledger"].values()) + sum(manifest["recipe"][-1]["dropped"].values())
    if unknown or not (manifest["from_parts"] or len(parts.source) == events):
        unknown.add("unused")
    mixed = replace(parts, applied=_recipe(manifest)[-1]).splitter.mixes_targets_with_inputs
    # LensKit sorts a user's rows by item.
    resorted = manifest["layout"] == "lenskit" and not is_exact
    if (mixed or resorted) and parts.source._events.tied.any():
        unknown.add("tie_order")
    return unknown


def _as_log(rows: pd.DataFrame, manifest: Manifest) -> Interactions:
    """Build a log from saved rows. Nothing is inferred, so ids and times come back as written."""
    (users, user_ids), (items, item_ids) = (_coded(rows.pop(n)) for n in ("user_id", "item_id"))
    per_second = manifest["ticks_per_second"]
    unit = {ticks: unit for unit, ticks in TICKS_PER_SECOND.items()}[per_second]
    ticks = rows.pop("timestamp").to_numpy(f"datetime64[{unit}]").astype(np.int64)
    numbers = np.arange(len(ticks))
    events = Events(users, items, ticks, numbers, len(item_ids), per_second, user_ids, rows)
    return Interactions._of(manifest["name"], events[events.history_order()], item_ids, ())


def _coded(column: "pd.Series[Any]") -> tuple[Any, pd.Index]:
    """Return each row's code, and the distinct ids in the order that a log keeps them in."""
    codes, ids = pd.factorize(column)
    order = id_order(ids)
    return np.argsort(order).astype(np.int32)[codes], ids[order]
