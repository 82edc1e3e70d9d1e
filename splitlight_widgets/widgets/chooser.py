"""The chooser lets a user pick data under one folder without writing code.

Its view is ``js/src/chooser/chooser.tsx``. A choice comes from the browser, so each path in it is
checked against the folder.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..log.interactions import Interactions
from ..preprocessing.preprocess import preprocess
from ..reading.columns import ROLES, find_roles
from ..reading.formats.delimited import lists_sequences
from ..reading.formats.parts import LOG_ENDING, TEXT_ENDING, natural
from ..reading.formats.sources import open_table
from ..reading.read import read
from ..reading.request import Request
from ..reading.standard_files import LAYOUTS
from ..render.drawing.marks import shortened
from ..splits.exchange.folders import holds_split, part_files
from ..splits.exchange.loading import read_split
from ..splits.exchange.manifest import MANIFEST
from ..splits.split import Split
from ..units import show
from .shared.payloads import Payload, table

Choice = Mapping[str, Any]

_OPTIONS = (
    *(*ROLES, "layout", "member", "unit", "time_format", "timezone", "encoding"),
    *("invalid", "quoted", "order", "history", "lists", "padding", "label"),
)
# Each pair matches how a message names a keyword, and gives the view's words for its control.
_CONTROLS = (
    (r" Give such keywords to sl\.read\(\), and pass on its result\.", ""),
    (r"\b(with|use) sl\.read_lists\([^)]*?(\w+)=[^=)]*\)", r"\1 “\2”"),
    (r"“item_names”", "“Item names”"),
    (r"(with )?invalid='drop'", "by ticking “Drop invalid rows”"),
    (r"[Pp]ass quoted=False", "tick “Quotes are text”"),
    (r" If it really is one field, pass quoted=True\.", ""),
    (r"\b([Pp])ass (\w+)=False", r"set “\2” to none"),
    (r"\b(\w+)=False", r"“\1” set to none"),
    (r"\b([Pp])ass (\w+)=('[^']*')", r"set “\2” to \3"),
    (r"\b(\w+)=('[^']*'|\d+)", r"“\1” set to \2"),
    (r"\b([a-z_]+)=(?![^\s,.)])", r"“\1”"),
    (r"“time_format”", "“time format”"),
    (r"Read it with sl\.read_split\(\), or on the command line name it after the log\. ", ""),
    (r" Name the files yourself with sl\.Split\(.*\)\.", " Rename or move the files."),
)
# SplitLight gives these names to the logs beside its splits.
_DATASET_LOGS = ("raw", "preprocessed")
_MOST_ENTRIES, _FILE_DEPTH = 500, 3
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 40


@dataclass(frozen=True)
class Chosen:
    """This holds the logs and splits that were opened. The last log is the one to work on."""

    logs: dict[str, Interactions]
    splits: dict[str, Split]

    @property
    def log(self) -> Interactions:
        return list(self.logs.values())[-1]


class Chooser:
    """A chooser lists, previews and opens the data files under ``root``, and no others."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def view(self, choice: Choice) -> Payload:
        """Return the payload that lists the chosen folder and previews the chosen source."""
        folder = self.inside(choice.get("folder", ""))
        try:
            entries = sorted(self._entries(folder), key=lambda p: (p.is_file(), natural(p.name)))
        except OSError as error:
            raise DataError(f"{folder.name} cannot be listed: {error.strerror}.") from error
        return {
            "root": self._root.name or "/",
            "kind": _kind(folder) if entries else "empty",
            "entries": [_entry(path) for path in entries[:_MOST_ENTRIES]],
            "more": max(0, len(entries) - _MOST_ENTRIES),
            "layouts": list(LAYOUTS),
            "preview": None if choice.get("source") is None else self._preview(choice),
        }

    def open(self, choice: Choice) -> Chosen:
        """Read the chosen log, split or dataset. A log that is filtered also comes in raw form."""
        path = self._source(choice)
        kind = _kind(path)
        options = self._options(choice)
        if kind in ("split", "dataset"):
            return _dataset(path, [path] if kind == "split" else _split_folders(path), options)
        options.pop("label", None)
        log = read(_short(path), **options)
        filters: dict[str, Any] = (
            {"drop_consecutive": True} if choice.get("drop_consecutive") else {}
        )
        if (least := choice.get("core", 1)) != 1:
            filters |= {"min_user": least, "min_item": least}
        if filters:
            return Chosen({"raw": log, "preprocessed": preprocess(log, **filters)}, {})
        return Chosen({log.name: log}, {})

    def files(self) -> list[str]:
        """Return the relative paths of the files near the root that could hold a model's lists.

        The parts and manifests of splits are left out.
        """
        found: list[Path] = []
        folders = [self._root]
        for _ in range(_FILE_DEPTH):
            entries: list[Path] = []
            for folder in folders[:_MOST_ENTRIES]:
                with suppress(OSError, DataError):
                    parts = part_files(folder).values() if holds_split(folder) else ()
                    here = self._entries(folder, ".trec", ".run", ".npy")
                    own = (path for path in here if path.name != MANIFEST and path not in parts)
                    entries += sorted(own, key=lambda path: natural(path.name))
            found += filter(Path.is_file, entries)
            folders = list(filter(Path.is_dir, entries))
        return [path.relative_to(self._root).as_posix() for path in found[:_MOST_ENTRIES]]

    def _is_inside(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)

    def inside(self, relative: object) -> Path:
        """Return the full path for ``relative``, or raise if it is missing or outside the root."""
        path = self._root / str(relative)
        if "\0" in str(relative) or not self._is_inside(path) or not path.exists():
            raise DataError(f"{relative!r} is not in {self._root.name}. Choose from the list.")
        return path

    def _source(self, choice: Choice) -> Path:
        """Return the chosen source's path, after checking that no link in it leaves the root."""
        path = self.inside(choice.get("source"))
        for folder, folders, files in os.walk(path):
            for name in (*folders, *files):
                if not self._is_inside(Path(folder, name)):
                    raise DataError(f"{name} leads out of {self._root.name}. Copy it in instead.")
        return path

    def _entries(self, folder: Path, *other_endings: str) -> Iterator[Path]:
        """Yield the visible subfolders and data files of ``folder`` that lie inside the root."""
        for path in folder.iterdir():
            is_data = LOG_ENDING.search(path.name) or path.suffix.lower() in (
                ".zip",
                ".gz",
                *other_endings,
            )
            readable = path.is_dir() or (is_data and path.is_file())
            if readable and not path.name.startswith((".", "__")) and self._is_inside(path):
                yield path

    def _options(self, choice: Choice) -> dict[str, Any]:
        """Turn the options that were set in the view into keywords for reading."""
        given = choice.get("options", {})
        options = {name: given[name] for name in _OPTIONS if given.get(name) not in (None, "")}
        for name in ("history", "lists", "padding", "label"):  # These are typed as text.
            if options.get(name) == "none":
                options[name] = False
        # The view sends columns as positions, so text is the name of a file.
        if isinstance(options.get("time"), str):
            options["time"] = os.fspath(_short(self.inside(options["time"])))
        return options

    def _preview(self, choice: Choice) -> Payload:
        """Return the source's first rows, the roles of its columns, and any problem in reading it.

        For a split, the train file represents all parts.
        """
        path, options = self._source(choice), self._options(choice)
        kind = _kind(path)
        shown: Payload = {"name": path.name, "columns": [], "roles": {}, "table": None}
        shown |= {"is_split": kind in ("split", "dataset"), "takes_times_file": False}
        try:
            if shown["is_split"]:
                parts = part_files(path if kind == "split" else _split_folders(path)[0])
                path = parts.get("train", path)
                shown["name"] = path.name
            request = Request.of(options)
            head, known = request.arranged(open_table(path, replace(request.hints, head=True)))
            roles, problems = find_roles(head, known)
        except DataError as error:
            return shown | {
                "problem": in_controls(str(error)),
                "takes_times_file": isinstance(options.get("time"), str),
            }
        is_text = kind == "file" and TEXT_ENDING.search(path.name)
        shown["takes_times_file"] = request.layout == "sequences" or bool(
            is_text and lists_sequences(path, request.encoding)
        )
        if problems and not head.named:
            problems = ["Choose the user, item and time columns; for no clock, set “time” to none."]
        cells = (column[:_PREVIEW_ROWS].to_pylist() for column in head.columns[:_PREVIEW_COLUMNS])
        rows = (
            ["" if cell is None else shortened(cell, 32) for cell in row]
            for row in zip(*cells, strict=True)
        )
        names = [shortened(name, 32) for name in head.names]
        return shown | {
            "columns": names,
            "roles": roles,
            "table": table(names[:_PREVIEW_COLUMNS], rows, _PREVIEW_COLUMNS),
            "problem": in_controls(problems[0]) if problems else "",
        }


def in_controls(message: str) -> str:
    """Reword a message so that it names the chooser's controls instead of Python keywords.

    The library's messages name keywords, but the chooser's user has only its controls.
    """
    for keyword, control in _CONTROLS:
        message = re.sub(keyword, control, message)
    return re.sub(r"(?<=\. )(set|tick) ", lambda word: word[0].capitalize(), message)


def _short(path: Path) -> Path:
    """Return the path relative to the working folder, where that is possible.

    A recipe may be published, so it should not spell out the user's folders.
    """
    with suppress(ValueError):
        if not str(relative := path.relative_to(Path.cwd())).startswith("~"):
            return relative
    return path


def _split_folders(folder: Path) -> list[Path]:
    """Return the subfolders that each hold a split, in natural order."""
    inner = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(filter(holds_split, inner), key=lambda path: natural(path.name))


def _kind(path: Path) -> str:
    """Classify a path as a "file", a "split", a "dataset" of splits, or any other "folder"."""
    if not path.is_dir():
        return "file"
    with suppress(OSError):
        return "split" if holds_split(path) else "dataset" if _split_folders(path) else "folder"
    return "folder"


def _entry(path: Path) -> Payload:
    """Return a path's line in the listing, which gives a file's size or a folder's kind."""
    kind = _kind(path)
    if kind != "file":
        return {"name": path.name, "kind": kind, "about": kind}
    size = path.stat().st_size
    scale, unit = next(
        pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (0, "B")) if size >= pair[0]
    )
    return {
        "name": path.name,
        "kind": kind,
        "about": f"{show(round(size / (scale or 1), 1), 'number')} {unit}",
    }


def _dataset(folder: Path, split_folders: list[Path], options: dict[str, Any]) -> Chosen:
    """Read the splits, and the raw and preprocessed logs in ``folder``.

    If there are no such logs, all the rows of the first split serve as the log.
    """
    splits = {path.name: read_split(_short(path), **options) for path in split_folders}
    options = {name: value for name, value in options.items() if name != "label"}
    logs = {
        name: read(_short(path), **options)
        for name in _DATASET_LOGS
        for path in sorted(folder.glob(f"{name}.*"))[:1]
        if LOG_ENDING.search(path.name)
    }
    name, first = next(iter(splits.items()))
    return Chosen(logs or {f"all rows of {name}": first._assignment.source}, splits)
