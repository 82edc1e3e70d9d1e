"""Finished runs are kept in memory and as a JSON file each; see ``docs/formats.md``."""

import hashlib
import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from ...documents import restored, storable, unknown_version
from ...errors import DataError
from ...files import PathLike, staged
from ..runner.outcomes import Epoch, Outcome
from ..scoring.metrics import Score
from ..scoring.ranks import Ranks, Targets

FORMAT, VERSION = "splitlight_widgets.run", 3

_TYPES = {"user": "<u8", "query": "<i4", "rank": "<f8", "error": "<f8", "right": "<f8"}


class Store:
    """A store keeps outcomes by ``Study.identities``. It writes no failure, so those run again."""

    def __init__(self, folder: PathLike | None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser().resolve()
        self.outcomes: dict[str, Outcome] = {}
        if self.folder is not None and self.folder.is_file():
            raise DataError(f"{self.folder} is a file. Give a folder for the results.")
        self.reload()

    def reload(self) -> None:
        if self.folder is not None:
            self.outcomes |= dict(map(_read, sorted(self.folder.glob("run-*.json"))))

    def versions_of(self, model: str) -> list[str]:
        """List the versions under which runs of the user's model of this name are stored."""
        identities = {json.loads(identity)["model"] for identity in self.outcomes}
        parts = [identity.rpartition(" ") for identity in identities]
        return sorted(version for name, _, version in parts if name == model)

    def require_writable(self) -> None:
        if self.folder is not None:
            probe = self.folder / f".probe-{uuid4().hex}"
            with staged(probe) as draft:
                draft.touch()
            probe.unlink()

    def put(self, identity: str, outcome: Outcome) -> None:
        self.outcomes[identity] = outcome
        if self.folder is None or outcome.status == "failed":
            return
        record = {
            "format": FORMAT,
            "version": VERSION,
            "run": json.loads(identity),
            **{name: value for name, value in vars(outcome).items() if name != "lists"},
            "ranks": None if outcome.ranks is None else _stored_ranks(outcome.ranks),
            "scores": {name: score._asdict() for name, score in outcome.scores.items()},
            "curve": [epoch._asdict() for epoch in outcome.curve],
        }
        # With the version in it, no run takes the file of an older one that meant something else.
        name = hashlib.sha256(f"{VERSION} {identity}".encode()).hexdigest()[:20]
        with staged(self.folder / f"run-{name}.json") as draft:
            draft.write_text(json.dumps(storable(record)) + "\n", encoding="utf-8")


def _read(path: Path) -> tuple[str, Outcome]:
    """Read a run's file of any known format version, and return its identity and outcome."""
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT:
            raise ValueError
        version = record["version"]
        if version == 1:
            _migrate(record)
        if version in (1, 2):
            record["caveat"] = ""  # The training of these runs was not checked.
            record["ranks"] = None
        if version in (1, 2, VERSION):
            return json.dumps(record["run"], sort_keys=True), _outcome(record)
    except (ValueError, KeyError, TypeError, AttributeError, OSError, zlib.error) as error:
        raise DataError(f"{path} is not a readable run. Move it away to run it again.") from error
    raise unknown_version(path, version, VERSION)


def _migrate(record: dict[str, Any]) -> None:
    """Update a record of format version 1 in place, where two conditions meant something else."""
    run = record["run"]
    if run["condition"] == "history":
        run["condition"] = "train_only"
    if run["condition"] == "ties" and record["status"] == "done":
        record["message"] = (
            "Stored 'ties' runs of format version 1 let dropped consecutive repeats back in. If "
            "you dropped those, run them again in a new folder."
        )


def _outcome(record: dict[str, Any]) -> Outcome:
    scores = {
        name: Score(_number(score["value"]), [_number(each) for each in score["without_group"]])
        for name, score in record["scores"].items()
    }
    if record["status"] != ("done" if scores else "diverged"):
        raise ValueError("A run that is done has scores, and one that diverged has none.")
    curve = [Epoch(*(_number(epoch[name]) for name in Epoch._fields)) for epoch in record["curve"]]
    rest = (record[name] for name in ("seconds", "device", "message", "caveat"))
    ranks = record["ranks"] and _restored_ranks(record["ranks"])
    if scores and record["version"] >= 3 and not ranks:
        raise ValueError("A run that is done has its ranks.")
    return replace(Outcome(record["status"], scores, curve, *rest), ranks=ranks)


def _stored_ranks(ranks: Ranks) -> dict[str, str]:
    """Encode each column of the ranks as compressed bytes in Base64."""
    columns = {"user": ranks.targets.user, "query": ranks.targets.query, **ranks.columns}
    packed = (zlib.compress(each.astype(_TYPES[name]).tobytes()) for name, each in columns.items())
    return {name: b64encode(each).decode() for name, each in zip(columns, packed, strict=True)}


def _restored_ranks(stored: dict[str, str]) -> Ranks:
    columns = {
        name: np.frombuffer(zlib.decompress(b64decode(text)), _TYPES[name])
        for name, text in stored.items()
    }
    targets = Targets(columns.pop("user"), columns.pop("query"))
    is_whole = columns.keys() in ({"rank"}, {"error", "right"})
    if (
        not is_whole
        or len({len(each) for each in (targets.user, targets.query, *columns.values())}) > 1
    ):
        raise ValueError("The ranks lack a column, or some of its rows.")
    return Ranks(targets, columns)


def _number(value: float | None) -> float:
    return float(restored(value))
