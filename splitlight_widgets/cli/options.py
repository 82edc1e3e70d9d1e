"""This module declares each command's flags. A flag is named after the keyword that it sets."""

import argparse
import json
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

from ..audit.split.reference import REFERENCES
from ..evaluation.experiment.conditions import CURATION, SHUFFLES
from ..evaluation.runner.presets import PRESETS
from ..evaluation.scoring import metrics
from ..log.interactions import OTHER_ROLES
from ..log.recipe import Kind, Step
from ..log.ticks import NUMBER_UNITS
from ..models.model import BUILT_IN
from ..preprocessing.preprocess import Preprocess
from ..reading.standard_files import LAYOUTS
from ..splits.assignment import STAGES
from ..splits.exchange.layouts import WRITERS
from ..splits.splitters import registry
from .list_flags import LIST_FLAGS

Flags = dict[str, dict[str, Any]]

SPLITTERS = {name.removesuffix("_split"): each for name, each in registry.SPLITTERS.items()}


def _column(text: str) -> str | int:
    """Parse a column, which is a position if it is all digits and a name otherwise."""
    return int(text) if text.isdecimal() else text


def _optional_column(text: str) -> str | int:
    """Parse a column, or "none" for no column.

    Error messages suggest ``--time False``, so "false" works too.
    """
    return False if text.lower() in ("none", "false") else _column(text)


def _optional_text(text: str) -> str | bool:
    return False if text.lower() in ("none", "false") else text


def _truth(text: str) -> bool | str:
    """Parse "true" or "false", and leave any other text for argparse to reject."""
    return {"true": True, "false": False}.get(text.lower(), text)


def _number(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


def _date(text: str) -> str | float:
    """Parse nine or more digits as a time since 1970, and leave other text as a date.

    An ISO date never has that many digits in a row.
    """
    return _number(text) if re.fullmatch(r"\d{9,}(\.\d+)?", text) else text


def _setting(text: str) -> tuple[str, Any]:
    """Parse ``NAME=VALUE``, reading the value as JSON if possible and as text otherwise."""
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value.lower().replace("none", "null"))
    except ValueError:
        return name, value


def nested(settings: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Gather the values of ``--settings``. A name with a dot is a baseline's."""
    found: dict[str, Any] = {}
    for name, value in settings:
        model, _, own = name.rpartition(".")
        (found.setdefault(model, {}) if model else found)[own] = value
    return found


def _flag(about: str, kind: Any = str, **more: Any) -> dict[str, Any]:
    return {"help": about, "type": kind, **more}


READING: Flags = {
    "user": _flag(
        "the user column: a name, or a position from 0", _optional_column, metavar="COLUMN"
    ),
    **{role: _flag(f"the {role} column", _column, metavar="COLUMN") for role in ("item", "rating")},
    "time": _flag(
        "the time column; 'none' for no clock; or the file of times",
        _optional_column,
        metavar="COLUMN",
    ),
    **{
        role: _flag(
            f"the column of each event's {what}, or 'none'", _optional_column, metavar="COLUMN"
        )
        for role, what in OTHER_ROLES.items()
    },
    "name": _flag("what reports call the log (its file's name)"),
    "order": _flag("a column that orders events with equal times", _column, metavar="COLUMN"),
    "history": _flag(
        "the column that lists the items before each row's own, or 'none'",
        _optional_column,
        metavar="COLUMN",
    ),
    "lists": _flag(
        "what the item column's cells hold: items, baskets, item,time or 'none'",
        _optional_text,
        metavar="KIND",
    ),
    "padding": _flag("an id that is no item, or 'none'", _optional_text, metavar="ID"),
    "layout": _flag(f"a standard file: {', '.join(LAYOUTS)}", choices=LAYOUTS, metavar="NAME"),
    "member": _flag("the file or pattern in a zip or folder, or the sheet of a workbook"),
    "unit": _flag("what numeric times count", choices=NUMBER_UNITS),
    "time_format": _flag("a strptime pattern, such as %%d/%%m/%%Y", metavar="PATTERN"),
    "timezone": _flag("the zone of times that name none (UTC)", metavar="ZONE"),
    "encoding": _flag("of a text file that is not UTF-8"),
    "quoted": _flag(
        "'false' if quotes are plain text", _truth, choices=(True, False), metavar="{true,false}"
    ),
    "invalid": _flag("whether bad rows stop the read", choices=("raise", "drop")),
    "memory_budget": _flag("work on disk, within this much memory, such as 4GB", metavar="SIZE"),
}
_KINDS: dict[Kind, dict[str, Any]] = {
    "tick": {"action": "store_true"},
    "whole": {"type": int, "metavar": "N"},
    "number": {"type": _number, "metavar": "N"},
    "date": {"type": _date, "metavar": "DATE"},
    "texts": {"nargs": "+", "metavar": "WORD"},
    "column or none": {"type": lambda text: text != "none" and text, "metavar": "COLUMN"},
}


def _flags_of(*steps: type[Step]) -> Flags:
    """Build the flags for the options that the recipe steps declare."""
    flags: Flags = {}
    for name, option in (pair for step in steps for pair in step.options().items()):
        flags[name] = {"help": option.help, **_KINDS.get(option.kind, {})}
        if option.choices:
            words = ",".join(choice or "none" for choice in option.choices)
            flags[name] |= {"choices": option.choices, "metavar": f"{{{words}}}"}
            flags[name]["type"] = lambda text: None if text == "none" else text
    return flags


PREPROCESSING = _flags_of(Preprocess)
SPLITTING = {
    n: flag for n, flag in _flags_of(*SPLITTERS.values()).items() if n not in PREPROCESSING
}
# With these, ``evaluate`` splits a log by itself.
GRID: Flags = {
    "splitter": _flag("(global_time)", choices=SPLITTERS),
    "rolling": _flag("so many cutoffs, one test period apart", int, metavar="N"),
    **SPLITTING,
    **{
        name: SPLITTING[name] | {"nargs": "+"} for name in ("quantile", "train_period", "model_age")
    },
}
EXPERIMENT: Flags = {
    "model": _flag("one or more (markov)", choices=BUILT_IN, nargs="+"),
    "shuffles": _flag("any number (history ties)", choices=SHUFFLES, nargs="*"),
    "seeds": _flag("how many (the preset's count)", int, metavar="N"),
    "preset": _flag("(quick)", choices=PRESETS),
    "predict": _flag("(item)", choices=("item", "rating")),
    "holdout": _flag("how many ratings of each user are predicted (1)", int, metavar="N"),
    "curation": _flag("also try these the other way", choices=CURATION, nargs="+"),
    "settings": _flag("changes to the preset: k=20", _setting, nargs="+", metavar="NAME=VALUE"),
    "metric": _flag("what to conclude on (NDCG)", choices=metrics.NAMES),
    "candidates": _flag(
        "whether to rank among a split's own negatives (true)",
        _truth,
        choices=(True, False),
        metavar="{true,false}",
    ),
    "refit": {"help": "train again with the validation period", "action": "store_true"},
    "tune": {"help": "tune the baselines on validation", "action": "store_true"},
    "folder": _flag("keeps each finished run; the same command goes on from there"),
    "workers": _flag("how many runs go at once (one per core, up to 8)", int, metavar="N"),
}
EVALUATION: Flags = {
    "baselines": _flag("any number (all)", choices=BUILT_IN, nargs="*"),
    "k": _flag("one or more cutoffs (10)", int, nargs="+", metavar="N"),
    "stage": _flag("(test)", choices=STAGES),
    "metric": _flag("what to conclude on (NDCG)"),
    "metrics": _flag("the table's columns, such as HR@10 NDCG@10", nargs="+", metavar="METRIC"),
    "claimed": _flag("a paper's table of scores to check", metavar="FILE"),
    "negatives": _flag("baselines rank among so many sampled items", int, metavar="N"),
    "candidates": _flag(
        "whether to rank among the split's negatives (if the lists keep to them)",
        _truth,
        choices=(True, False),
        metavar="{true,false}",
    ),
    "tune": {
        "help": "whether the baselines are tuned on validation (they are)",
        "action": argparse.BooleanOptionalAction,
    },
    "settings": _flag("such as ease.regularization=500", _setting, nargs="+", metavar="NAME=VALUE"),
    "queries": _flag("score all, or those that have lists (all)", choices=("all", "answered")),
    "refit": {
        "help": "whether baselines also learn from the validation period (if the lists knew it)",
        "action": argparse.BooleanOptionalAction,
    },
}
PARTS: Flags = {
    "label": _flag(
        "a split's column that is 0 for negatives, or 'none'", _optional_text, metavar="COLUMN"
    )
}
_FAIL_ON: dict[str, Any] = {
    "choices": ("attention", "warning"),
    "help": "exit with 1 at this verdict or worse",
}
_OUTPUT: dict[str, Any] = {
    "action": "append",
    "default": [],
    "metavar": "FILE",
    "help": "write a report: .html, .md, .tex or .json; may be repeated",
}


def as_flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def given(arguments: argparse.Namespace, flags: Flags) -> dict[str, Any]:
    """Return the values of those of the ``flags`` that the user gave, by keyword."""
    return {name: value for name, value in vars(arguments).items() if name in flags}


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    """Parse the command line. Splits and models may also come after the flags."""
    parser = _parser()
    arguments, rest = parser.parse_known_args(words)
    # argparse takes no more positional words once a flag has come.
    several = {"audit": "splits", "evaluate": "models"}.get(arguments.command)
    if several and not any(word.startswith("-") for word in rest):
        setattr(arguments, several, [*getattr(arguments, several), *rest])
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def _parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "splitlight", description="Audit and split recommender-system interaction logs."
    )
    top.add_argument("--version", action="version", version=version("splitlight_widgets"))
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, about: str, **groups: Flags) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        for title, flags in groups.items():
            group = made.add_argument_group(title)
            for keyword, options in flags.items():
                group.add_argument(as_flag(keyword), default=argparse.SUPPRESS, **options)
        return made

    steps = {"reading": READING, "preprocessing": PREPROCESSING}
    audit = command("audit", "Audit a log, and splits of it.", **steps, splits=PARTS)
    audit.add_argument("log", help="a file, a folder of parts, or a quoted pattern")
    audit.add_argument("splits", nargs="*", help="folders that each hold a split")
    audit.add_argument(
        "--fail-on",
        choices=(*_FAIL_ON["choices"], "new"),
        help="exit with 1 at this verdict or worse; 'new': at a finding that is new or worse",
    )
    audit.add_argument(
        "--verbose", action="store_true", help="print every finding, and not one for each cause"
    )
    audit.add_argument(
        "--against",
        metavar="FILE",
        help="an earlier JSON report, or an earlier log, to compare with",
    )
    audit.add_argument(
        "--until",
        type=_date,
        metavar="DATE",
        help="the last day that should have events (inferred)",
    )
    audit.add_argument(
        "--read-splits-alike", action="store_true", help="use the reading flags for the splits too"
    )
    audit.add_argument("--stage", choices=STAGES, default="test", help="of the splits (test)")
    audit.add_argument(
        "--reference", choices=REFERENCES, help="what shifts are measured against (preprocessed)"
    )
    audit.add_argument("--thresholds", metavar="FILE", help="limits to grade by, as TOML or JSON")

    split = command(
        "split", "Preprocess a log, split it and save it.", **steps, splitting=SPLITTING
    )
    split.add_argument("log", help="a file, a folder of parts, or a quoted pattern")
    split.add_argument("folder", help="where the split is saved")
    split.add_argument("--splitter", choices=SPLITTERS, default="global_time", help="(global_time)")
    split.add_argument("--save-as", choices=WRITERS, default="parquet", help="(parquet)")
    split.add_argument("--overwrite", action="store_true", help="replace a split saved there")

    evaluate = command(
        "evaluate",
        "Score models' lists on one or several splits.",
        reading=READING | PARTS,
        preprocessing=PREPROCESSING,
        splitting=GRID,
        scoring=EVALUATION,
    )
    group = evaluate.add_argument_group(
        "lists", "Each flag holds for all files, or as NAME=VALUE for one model."
    )
    for keyword, (flag, about) in LIST_FLAGS.items():
        group.add_argument(
            flag, dest=f"list_{keyword}", action="append", default=[], help=about, metavar="VALUE"
        )
    evaluate.add_argument("split", help="a split's folder, a folder of those, or a log to split")
    evaluate.add_argument(
        "models",
        nargs="*",
        help="FILE or NAME=FILE; files under one name are seeds; {split} is a split's name",
    )
    evaluate.add_argument("--table", metavar="FILE", help="write the results: .tex, .md or .csv")
    evaluate.add_argument("--fail-on", **_FAIL_ON)
    for gated in (audit, evaluate):
        gated.add_argument(
            "--accept",
            nargs="+",
            action="extend",
            default=[],
            metavar="NAME",
            help="waive these findings; may be repeated",
        )

    experiment = command(
        "experiment",
        "Train and score models under shuffles.",
        **steps,
        splits=PARTS,
        design=EXPERIMENT,
    )
    experiment.add_argument("data", nargs="+", help="logs, or folders that each hold a split")

    for reporting in (audit, evaluate, experiment):
        reporting.add_argument("-o", "--output", **_OUTPUT)
        reporting.add_argument(
            "--no-impact",
            action="store_true",
            help="leave impacts, remedies and ladders out of the report",
        )

    app = command("app", "Serve the widgets as a page on this computer.")
    app.add_argument("folder", nargs="?", default=".", help="the only folder that is read (.)")
    app.add_argument("--port", type=int, default=8866, help="(8866, or the next that is free)")
    app.add_argument("--no-browser", action="store_true", help="only print the address")
    return top
