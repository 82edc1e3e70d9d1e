"""This module runs each subcommand of ``splitlight``."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..audit.change.earlier import is_report
from ..audit.metric import STATUSES, Status
from ..audit.thresholds import resolve_limits
from ..audit.waiving import resolve_accepted
from ..errors import KEYWORD, DataError
from ..evaluation.by_split.evaluate import evaluate
from ..evaluation.experiment.experiment import run_experiment
from ..log.interactions import Interactions
from ..reports.document import Document
from ..reports.report import report
from ..splits.exchange.folders import holds_split
from ..splits.exchange.loading import read_split
from ..splits.split import Split
from . import list_flags, options, terminal
from .data import for_splits, names_of, read_folder, read_log, require_outputs, splits_to_score
from .options import (
    EVALUATION,
    EXPERIMENT,
    PARTS,
    PREPROCESSING,
    READING,
    SPLITTING,
    as_flag,
    given,
)
from .serve_app import serve
from .terminal import Step

GATE_FAILED, BAD_INPUT, BROKEN, INTERRUPTED = 1, 2, 3, 130

_FLAGGED = {
    *READING,
    *PARTS,
    *PREPROCESSING,
    *SPLITTING,
    *EXPERIMENT,
    *EVALUATION,
    *options.GRID,
    "thresholds",
    "reference",
    "against",
    "until",
    "accept",
}
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def main(words: Sequence[str] | None = None) -> int:
    """Run the command that ``words`` give, by default ``sys.argv``, and return its exit code."""
    arguments = options.parse(words)
    try:
        commands = {"audit": _audit, "split": _split, "evaluate": _evaluate}
        commands |= {"experiment": _experiment, "app": _app}
        return commands[arguments.command](arguments)
    except DataError as error:
        _say(f"splitlight: {_with_flags(str(error))}", sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        _say("splitlight: interrupted.", sys.stderr)
        return INTERRUPTED
    except Exception as error:  # Exit code 1 is for --fail-on, so a crash must not use it.
        _say(f"splitlight: failed with {type(error).__name__}: {error}", sys.stderr)
        return BROKEN


def _audit(arguments: Namespace) -> int:
    require_outputs(arguments.output, [arguments.log])
    resolve_limits(arguments.thresholds)
    accept = resolve_accepted(_to_accept(arguments))
    if arguments.fail_on == "new" and not arguments.against:
        raise DataError("--fail-on new needs an earlier report or log. Name it with --against.")
    against: Any = arguments.against
    is_log = bool(against) and not is_report(Path(against).expanduser())
    require_outputs(arguments.output, [against] if is_log else [])
    names = names_of(arguments.splits)
    with _steps(3 + 2 * is_log + len(names) + len(arguments.output)) as step:
        log, splits = read_log(arguments.log, arguments, step), {}
        if is_log:
            against = read_log(against, arguments, step)
        for name, folder in zip(names, arguments.splits, strict=True):
            step(f"Reading {name}")
            flags = given(arguments, READING) if arguments.read_splits_alike else {}
            splits[name] = read_split(folder, **for_splits(flags), **given(arguments, PARTS))
        step("Auditing")
        chosen = {name: getattr(arguments, name) for name in ("stage", "reference", "thresholds")}
        chosen |= {"against": against, "until": arguments.until, "accept": accept}
        audit = report(log, splits, impact=not arguments.no_impact, **chosen)
        for output in arguments.output:
            step(f"Writing {output}")
            audit.save(output)
    said = terminal.summary(audit._facts, _with_flags, arguments.verbose)
    _say("\n\n".join([said, *(f"Wrote {output}" for output in arguments.output)]))
    if arguments.fail_on == "new":
        return _gated_on_news(audit._facts)
    return _gated(audit.verdict, arguments.fail_on)


def _to_accept(arguments: Namespace) -> list[str]:
    return [name for word in arguments.accept for name in word.split(",")]


def _gated_on_news(facts: Document) -> int:
    """Return the exit code, which is 1 if the log or a split has a new or worse finding."""
    new = [name for part in (facts["log"], *facts["splits"]) for name in part["new"]]
    if not new:
        return 0
    names = ", ".join(dict.fromkeys(new))
    _say(f"splitlight: new or worse: {names}. --accept NAME waives a finding.", sys.stderr)
    return GATE_FAILED


def _gated(verdict: Status, gate: Status | None) -> int:
    """Return the exit code, which is 1 if the verdict is at least as bad as ``--fail-on``."""
    if gate and STATUSES.index(verdict) >= STATUSES.index(gate):
        _say(f"splitlight: the verdict is {verdict}, and --fail-on is {gate}.", sys.stderr)
        return GATE_FAILED
    return 0


def _evaluate(arguments: Namespace) -> int:
    paths = list_flags.files_by_model(arguments.models)
    files = [arguments.split, *(file for runs in paths.values() for file in runs)]
    how = given(arguments, EVALUATION)
    files += [how["claimed"]] if "claimed" in how else []
    how["settings"] = options.nested(how.get("settings", ()))
    how["accept"] = _to_accept(arguments)
    require_outputs(arguments.output, files)
    if arguments.table and Path(arguments.table).resolve() in (Path(f).resolve() for f in files):
        raise DataError(f"The table would replace {arguments.table}. Choose another name.")
    with _steps(4) as step:
        splits = splits_to_score(arguments.split, arguments, step)
        step("Scoring")
        with list_flags.asking_in_flags(several_models=len(paths) > 1):
            scores = evaluate(splits, list_flags.read_models(paths, arguments, splits), **how)
        step("Writing")
        written = [scores.tables["results"].save(arguments.table)] if arguments.table else []
        if arguments.output:
            chosen = {"stage": how.get("stage", "test"), "impact": not arguments.no_impact}
            if isinstance(splits, Split):
                chosen |= {"log": splits.log, "splits": {names_of([arguments.split])[0]: splits}}
            written += map(report(scores=scores, **chosen).save, arguments.output)
    said = terminal.evaluation(scores, _with_flags)
    _say("\n\n".join([said, *(f"Wrote {path}" for path in written)]))
    return _gated(scores.verdict, arguments.fail_on)


def _split(arguments: Namespace) -> int:
    kind = options.SPLITTERS[arguments.splitter]
    if unused := given(arguments, SPLITTING).keys() - kind.options().keys():
        flag = as_flag(min(unused))
        raise DataError(f"{flag} has no meaning for --splitter {arguments.splitter}.")
    splitter = kind.of(vars(arguments))
    with _steps(4) as step:
        log = read_log(arguments.log, arguments, step)
        step("Splitting")
        split = splitter.apply(log)
        step("Saving")
        split.save(arguments.folder, layout=arguments.save_as, overwrite=arguments.overwrite)
    _say(f"{log!r}\n{split!r}\nWrote {arguments.folder}")
    return 0


def _experiment(arguments: Namespace) -> int:
    require_outputs(arguments.output, arguments.data)
    names, design = names_of(arguments.data), given(arguments, EXPERIMENT)
    design["settings"] = options.nested(design.get("settings", ()))
    data: dict[str, Interactions | Split] = {}
    with _steps(2 * len(names)) as step:
        for name, path in zip(names, arguments.data, strict=True):
            if not (Path(path).is_dir() and holds_split(Path(path))):
                data[name] = read_log(path, arguments, step)
                continue
            if filters := given(arguments, PREPROCESSING):
                flag = as_flag(min(filters))
                raise DataError(f"{flag} is for logs, and {path} holds a split. Leave it out.")
            step(f"Reading {name}")
            data[name] = read_folder(path, arguments)
    experiment = run_experiment(data, **design)
    _say(terminal.scores(experiment))
    if arguments.output:
        first = data[names[0]]
        log = first._assignment.source if isinstance(first, Split) else first
        splits = {name: each for name, each in data.items() if isinstance(each, Split)}
        audit = report(log, splits, experiment, impact=not arguments.no_impact)
        for output in arguments.output:
            audit.save(output)
            _say(f"Wrote {output}")
    return BROKEN if experiment._progress.state == "failed" else 0


def _app(arguments: Namespace) -> int:
    return serve(Path(arguments.folder).expanduser(), arguments.port, not arguments.no_browser)


@contextmanager
def _steps(count: int) -> Iterator[Step]:
    """Yield a function that begins the next step of a progress bar, drawn only on a terminal."""
    form = "{percentage:3.0f}% |{bar:24}| {desc}"
    done = iter(range(count))
    with tqdm(total=count, bar_format=form, leave=False, disable=None) as bar:

        def begin(text: str) -> None:
            bar.n = next(done)
            bar.set_description_str(_CONTROL.sub("?", text))

        yield begin


def _with_flags(message: str) -> str:
    """Rewrite the Python keywords in one of the library's messages as command-line flags."""

    def flag(match: re.Match[str]) -> str:
        keyword, after = match.groups()
        if keyword not in _FLAGGED:
            return match[0]
        return as_flag(keyword) + (after if after in ("", ".", ",", ")") else f" {after}")

    return KEYWORD.sub(flag, re.sub(r"\b(overwrite)=True", r"--\1", message))


def _say(text: str, stream: Any = None) -> None:
    """Print text, with "?" for control characters and for those the stream cannot encode.

    Ids and names come from the data, and must neither steer the terminal nor break the output.
    """
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    with suppress(BrokenPipeError):
        print(
            _CONTROL.sub("?", text).encode(encoding, "replace").decode(encoding),
            file=stream,
            flush=True,
        )
