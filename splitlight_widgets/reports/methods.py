"""This module writes the paragraph for a paper's methods section from what was really done."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..audit.profiling import Profile
from ..audit.split.protocol import PROTOCOL_LABELS
from ..audit.split_audit import SplitAudit
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.experiment.arms import Arm
from ..evaluation.experiment.conditions import CONDITIONS
from ..evaluation.experiment.summary import FinishedRuns
from ..evaluation.runner.outcomes import ORIGINAL
from ..evaluation.runner.tuning import Tuner
from ..evaluation.scores.scores import Scores
from ..evaluation.scores.sentences import candidates_differ, ranked_among
from ..log.interactions import Interactions
from ..log.ledger import Applied
from ..models.training import Training
from ..splits.assignment import Assignment, SplitStep, subset_label
from ..units import counted, listed
from .baseline_methods import on_baselines
from .contents import Contents

_MOST_DESCRIBED = 4
_LOSSES = {
    "bce": "binary cross-entropy with one negative",
    "softmax": "a softmax over all items",
    "sampled_softmax": "a sampled softmax",
}


def methods(contents: Contents) -> str:
    """Describe the data, the splits and the scoring. What holds for all of them is said once."""
    profiles = {_plain(name): each.profile for name, each in contents.datasets.items()}
    logs = {name: profile.log for name, profile in profiles.items()}
    sentences = [_subject(list(logs)), *_shared({n: list(_origin(log)) for n, log in logs.items()})]
    sentences += _sizes(profiles)
    sentences += _splits(contents)
    if contents.scores is not None:
        sentences += _scores(contents.scores, contents)
    if contents.experiment is not None:
        sentences += _experiment(contents.experiment)
    return " ".join(sentences)


def _plain(name: str) -> str:
    """Return a name without its file endings."""
    return re.sub(r"(?i)(\.(csv|tsv|txt|dat|inter|jsonl?|parquet|xlsx|zip|gz))+$", "", name)


def _subject(names: Sequence[str]) -> str:
    if names == ["log"]:  # This is a frame that was given no name.
        return "We use one log of interactions."
    return f"We use the dataset{'s' if len(names) > 1 else ''} {listed(names)}."


def _shared(said: Mapping[str, Sequence[str]], separator: str = "") -> Iterator[str]:
    """Turn each distinct clause into a sentence, which names whom it is about unless it is all."""
    steps = {
        name: [(c, own[:at].count(c)) for at, c in enumerate(own)] for name, own in said.items()
    }
    places = {step: at for own in steps.values() for at, step in enumerate(own)}
    for step in sorted(places, key=places.__getitem__):
        names, clause = [name for name, own in steps.items() if step in own], step[0]
        is_general = len(names) == len(said)
        whom = separator.join(names) if separator else listed(names)
        yield f"{clause[0].upper()}{clause[1:]}." if is_general else f"For {whom}, {clause}."


def _origin(log: Interactions) -> Iterator[str]:
    first, *later = log._steps
    order = first.step.arguments.get("order")
    ties = "the order of the source" if order is None else f"the order of the column {order}"
    if not log._raw._ordered:
        ties = "no defined order" if order is None else f"{ties}, which leaves some of them open"
    if log.timed:
        yield f"each user's events are ordered by time, and those with equal times are in {ties}"
    else:
        yield f"there are no times, and each user's events are in {ties}"
    if unread := sum(first.dropped.values()):
        yield f"we left out {counted(unread, 'row')} with a missing or unreadable field"
    yield from _steps(later)


def _steps(steps: Sequence[Applied]) -> Iterator[str]:
    for applied in steps:
        if isinstance(applied.step, SplitStep):
            part = subset_label(applied.attribute.removeprefix("."))
            yield f"we kept the {part} part of {applied.step.protocol({}) or 'a ready-made split'}"
        elif done := applied.step.clause():
            yield f"we {done}"


def _sizes(profiles: Mapping[str, Profile]) -> Iterator[str]:
    for name, profile in profiles.items():
        log = profile.log
        events, users, items = map(profile._shown, ("interactions", "users", "items"))
        size = f"{name if len(profiles) > 1 else 'The data'} has {events} events"
        if lost := sum(sum(applied.dropped.values()) for applied in log._steps[1:]):
            size += f" ({lost:,} fewer than before)"
        size += f" of {users} users on {items} items"
        groups = (f"{role}s" for role in ("session", "basket") if role in log._roles)
        if counts := [f"{profile._shown(group)} {group}" for group in groups]:
            size += f" in {listed(counts)}"
        if len(profiles) == 1 and log.timed and profile.metrics["collision_rate"]:
            size += (
                f", and {profile._shown('collision_rate')} of the events share a timestamp with "
                "the user's previous one"
            )
        yield f"{size}."


def _splits(contents: Contents) -> Iterator[str]:
    """Of several logs, the tables have the numbers."""
    if len(contents.datasets) == 1:
        (dataset,) = contents.datasets.values()
        for name, audit in dataset.audits.items():
            yield f"{_the_split(name)} is {_protocol(audit.split._assignment, audit)}."
            yield from _own_steps(audit.split._assignment, dataset.profile.log)
            yield _targets(audit, name if len(dataset.audits) > 1 else "")
        return
    said: dict[str, list[str]] = {}
    for log, dataset in contents.datasets.items():
        said[_plain(log)] = own = []
        for name, audit in dataset.audits.items():
            assignment, subject = audit.split._assignment, _the_split(name, log)
            first = f"t{subject[1:]} is {_protocol(assignment, audit, dates=False)}."
            own.append(" ".join([first, *_own_steps(assignment, dataset.profile.log)])[:-1])
    yield from _shared(said)


def _the_split(name: str, log: str = "split") -> str:
    own = name.replace(log, "").strip(" ,:-")
    return f"The split {own}" if own and own != "split" else "The split"


def _protocol(assignment: Assignment, audit: SplitAudit | None = None, dates: bool = True) -> str:
    how = assignment.splitter.protocol(assignment.cutoffs if dates else {})
    if not how and audit:
        how = f"ready-made, and its rows look like {PROTOCOL_LABELS[audit.protocol.name]}"
    given = assignment.splitter.arguments
    if cold := [kind for kind in ("users", "items") if given.get(f"drop_cold_{kind}")]:
        how += f"; {' and '.join(cold)} absent from train were removed"
    return how or "ready-made"


def _own_steps(assignment: Assignment, reported: Interactions) -> Iterator[str]:
    theirs, ours = (log.recipe.splitlines() for log in (assignment.log, reported))
    if not assignment.from_parts and theirs != ours:
        shared = theirs[: len(ours)] == ours
        yield f"It starts from {'that data' if shared else 'the data as read'}."
        own = assignment.log._steps[len(ours) if shared else 1 :]
        yield from (f"For it {clause}." for clause in _steps(own))


def _targets(audit: SplitAudit, name: str) -> str:
    size = f"{audit._shown('targets')} targets of {audit._shown('target_users')} users"
    faults = []
    if audit.metrics["leaked_target_share"] > 0:
        faults.append(
            f"for {audit._shown('leaked_target_share')} of the targets, train holds events of the "
            "same item from the same time or later"
        )
    if audit.metrics["cold_item_target_share"] > 0:
        faults.append(f"{audit._shown('cold_item_target_share')} are items absent from train")
    stage = f"The {audit.stage} stage of {name}" if name else f"Its {audit.stage} stage"
    return "; ".join(filter(None, [f"{stage} has {size}", ", and ".join(faults)])) + "."


def _scores(scores: Scores | ScoresBySplit, contents: Contents) -> Iterator[str]:
    """Say who was compared on which splits, and how. What holds on all of them is said once."""
    by_split = {"": scores} if isinstance(scores, Scores) else {n: scores[n] for n in scores}
    results = [each._results for each in by_split.values()]
    runs = {name: len(each.models[name].runs) for each in results for name in each.own}
    baselines = list(dict.fromkeys(name for each in results for name in each.baselines))
    models = [name + (f" ({count} seeds)" if count > 1 else "") for name, count in runs.items()]
    beside = listed([name.replace("_", " ") for name in baselines])
    beside = f"the baseline{'s' if baselines[1:] else ''} {beside}" if baselines else ""
    if isinstance(scores, ScoresBySplit):
        yield from _unaudited(by_split, contents)
    if models and beside:
        yield f"We compared {listed(models)} with {beside}."
    else:
        yield f"We scored {listed(models) or beside}."
    is_one = len(by_split) == 1
    yield from _shared(
        {name: list(_how_scored(each, is_one)) for name, each in by_split.items()}, "; "
    )
    tuners: dict[str, list[Tuner]] = {}
    for each in results:
        for kind in each.built_in_baselines.values():
            tuners.setdefault(kind, []).append(each.setup.tuner(each.lineup.candidates))
    yield from on_baselines(tuners)
    if isinstance(scores, ScoresBySplit):
        yield from (*scores._remarks, *scores._missing)
        if scores._backtest.means:
            yield "A mean over folds weighs each alike, and counts a user who recurs as one."
    if any(each._claims for each in by_split.values()):
        yield "Claimed scores are quoted, and were not measured."
    yield (
        "A query without a list scores 0, and a target ranks last among equal scores. Intervals "
        "and paired t-tests take the user as the unit, with Holm's correction for each metric."
    )


def _unaudited(by_split: Mapping[str, Scores], contents: Contents) -> Iterator[str]:
    """Describe the scored splits that the paragraph lacks: many by the first, and what differs."""
    audited = [audit.split for audit in contents.audits.values()]
    others = {name: each.split for name, each in by_split.items() if each.split not in audited}
    described = list(others) if len(others) <= _MOST_DESCRIBED else list(others)[:1]
    for name in described:
        yield f"The split {name} is {_protocol(others[name]._assignment)}."
    if len(described) < len(others):
        values: dict[str, dict[str, None]] = {}
        for keyword, _, value in (
            part.rpartition("=") for name in others for part in name.split(", ")
        ):
            values.setdefault(keyword.replace("_", " ") or "kind", {})[value] = None
        choices = listed([f"{keyword} ({', '.join(own)})" for keyword, own in values.items()])
        yield f"The {len(others)} splits differ in {choices}."


def _how_scored(scores: Scores, with_counts: bool) -> Iterator[str]:
    """Yield a clause each on a split's candidates, masking, refit, cold targets and queries."""
    results, setup = scores._results, scores._results.setup
    among = ranked_among(results, next(iter(results.models))).replace("their given", "the given")
    said = [candidates_differ(results) or f"Targets are ranked among {among}."]
    if any(each.model for each in results.models.values()):
        masking = setup.masking.describe(setup.scoring.mask_seen)
        said += [
            f"In the models that we fitted, {masking[0].lower()}{masking[1:]}",
            _refit(setup.refit),
        ]
    if results.where:
        said += scores._scope_notes
    else:
        said.append(_cold(int((setup.item_counts[results.asked.target_items] == 0).sum())))
    if len(results.asked) < len(whole := setup.asked):
        said.append(
            f"All were scored on the same {len(results.asked):,} of the {len(whole):,} queries."
        )
    if any(each.lenient for each in results.models.values()):
        said.append("A name that several items share takes a place for each, with the target last.")
    for sentence in said:
        clause = sentence[0].lower() + sentence[1:-1]
        yield clause if with_counts else re.sub(r" \([\d,.%]+\)", "", clause)


def _refit(refit: bool) -> str:
    if refit:
        return "Models were trained again with the validation period."
    return "Models were not trained on the validation stage."


def _cold(count: int) -> str:
    if not count:
        return "Train holds the item of every target."
    return f"Cold targets, whose items train lacks, stay in the test set ({count:,})."


def _scoring(arm: Arm, with_counts: bool) -> list[str]:
    """Give a sentence each on candidates, masking, cold targets and refitting."""
    if arm.original.target == "rating":
        return ["Each target's rating is predicted from the items up to it."]
    scoring, task = arm.scoring, arm.original.task
    item_count = len(task.train.item_ids)
    among = f"all {item_count:,} items" if with_counts else "all items"
    if task.test.negatives is not None:
        among = "the given candidates"
    elif scoring.negatives:
        how = "by popularity" if scoring.sampling == "popularity" else "uniformly"
        among = f"{scoring.negatives} items sampled {how}"
    cold = _cold(int((task.test.targets.flat >= item_count).sum()))
    return [
        f"Targets are ranked among {among}.",
        arm.masking.describe(scoring.mask_seen),
        cold if with_counts else re.sub(r" \([\d,]+\)", "", cold),
        _refit(arm.original.refit),
    ]


def _training(arm: Arm, training: Training, models: list[str], predicts_ratings: bool) -> str:
    task = arm.original.task
    loss = "cross-entropy plus squared error" if predicts_ratings else _LOSSES[training.loss]
    warmup = f" after {training.warmup_steps} steps of warm-up" if training.warmup_steps else ""
    duration = f"for {counted(training.epochs, 'epoch')}"
    if training.patience and arm.stops_early(training):
        steps = f" and {training.patience_steps} steps" if training.patience_steps else ""
        duration = (
            f"until validation had not improved for {counted(training.patience, 'epoch')}{steps}, "
            f"for at most {counted(training.epochs, 'epoch')}"
        )
    averaged = " They predict with a running average of their weights."
    return (
        f"For {listed(models)}, the networks have {training.units} units, inputs of "
        f"{training.length} events and dropout {training.dropout}, with {training.blocks} blocks "
        f"and {training.heads} heads where they use attention. They were trained with Adam "
        f"(learning rate {training.learning_rate}"
        f"{warmup}, {training.batch_for(len(task.train))} users a batch) on {loss} {duration}."
        f"{averaged if training.average_weights else ''}"
    )


def _experiment(results: FinishedRuns) -> Iterator[str]:
    study = results.study
    changes = dict.fromkeys(run.condition for run in study.runs if run.condition != ORIGINAL)
    actions = [CONDITIONS[name].action.lower() for name in changes]
    effect = f", pairing by seed the original with {listed(actions)}" if actions else ""
    yield f"We ran {listed(list(study.models))} with {counted(len(study.seeds), 'seed')}{effect}."
    are_few = len(study.arms) <= _MOST_DESCRIBED
    if not are_few:
        yield f"We did so under {len(study.arms)} protocols of splitting and scoring."
    for name, arm in study.arms.items() if are_few else ():
        subject = f"Their split {name}" if len(study.arms) > 1 else "Their split"
        yield f"{subject} is {_protocol(arm.original.assignment)}."
    clauses = {
        name: [each[0].lower() + each[1:-1] for each in _scoring(arm, with_counts=are_few)]
        for name, arm in study.arms.items()
    }
    yield from _shared(clauses, "; ")
    tuners = [arm.tuner for arm in study.arms.values()]
    yield from on_baselines({m.name: tuners for m in study.models.values() if m.is_baseline})
    described = []
    for name, arm in study.arms.items():
        for training, models in study.trainings(name).items():
            if training not in described:
                described.append(training)
                yield _training(arm, training, models, study.predicts_ratings)
    if (done := sum(o.status == "done" for o in results.outcomes.values())) < len(study.runs):
        yield f"Only {done:,} of the {len(study.runs):,} runs gave a result."
