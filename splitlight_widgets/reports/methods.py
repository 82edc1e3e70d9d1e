"""The paragraph for a paper's methods section, from what was really done."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from ..audit.log.profiling import Profile
from ..audit.split.protocol import PROTOCOL_LABELS
from ..audit.split.split_audit import SplitAudit
from ..evaluating import Scores
from ..experiment.design.conditions import CONDITIONS, ORIGINAL
from ..experiment.results.summary import Results
from ..log.interactions import Interactions
from ..log.ledger import Applied
from ..units import counted, listed

_LOSSES = {
    "bce": "binary cross-entropy with one negative",
    "softmax": "a softmax over all items",
    "sampled_softmax": "a sampled softmax",
}


def methods(
    profile: Profile,
    audits: Mapping[str, SplitAudit],
    experiment: Results | None,
    scores: Scores | None,
) -> str:
    log = profile.log
    sentences = [*_origin(log), _size(profile)]
    for name, audit in audits.items():
        sentences += _split(name, audit, log)
    if scores is not None:
        sentences += _scores(scores)
    if experiment is not None:
        sentences += _experiment(experiment)
    return " ".join(sentences)


def _origin(log: Interactions) -> Iterator[str]:
    first, *later = log.steps
    order = first.step.arguments.get("order")
    ties = "the order of the source" if order is None else f"the order of the column {order}"
    if not log.raw.ordered:
        ties = "no defined order" if order is None else f"{ties}, which leaves some of them open"
    if log.timed:
        yield f"We use {log.name}, ordering each user's events by time and equal times in {ties}."
    else:
        yield f"We use {log.name}, which has no times, with each user's events in {ties}."
    if unread := sum(first.dropped.values()):
        yield f"We left out {counted(unread, 'row')} with a missing or unreadable field."
    yield from map(_step, later)


def _step(applied: Applied, subject: str = "We") -> str:
    rows, done = counted(sum(applied.dropped.values()), "event"), applied.step.clause()
    if not done:
        return "No filter was applied."
    return f"{subject} {done}{applied.attribute}, which left out {rows}."


def _size(profile: Profile) -> str:
    events, users, items = map(profile.shown, ("interactions", "users", "items"))
    size = f"The data has {events} events of {users} users on {items} items"
    groups = (f"{role}s" for role in ("session", "basket") if role in profile.log.roles)
    if counts := [f"{profile.shown(name)} {name}" for name in groups]:
        size += f" in {listed(counts)}"
    if not profile.log.timed:
        return f"{size}."
    return (
        f"{size}, and {profile.shown('collision_rate')} of the events share a timestamp with the "
        "user's previous one."
    )


def _split(name: str, audit: SplitAudit, reported: Interactions) -> Iterator[str]:
    assignment = audit.split.assignment
    given, how = assignment.splitter.arguments, assignment.splitter.protocol(assignment.cutoffs)
    how = how or f"ready-made, and its rows look like {PROTOCOL_LABELS[audit.protocol.name]}"
    if cold := [kind for kind in ("users", "items") if given.get(f"drop_cold_{kind}")]:
        how += f"; {' and '.join(cold)} absent from train were removed"
    yield f"The split {name} is {how}."
    theirs, ours = (log.recipe.splitlines() for log in (assignment.log, reported))
    if not assignment.from_parts and theirs != ours:
        shared = theirs[: len(ours)] == ours
        own = assignment.log.steps[len(ours) if shared else 1 :]
        yield f"It starts from {'that data' if shared else assignment.log.name + ' as read'}."
        yield from (_step(applied, "For it we") for applied in own)
    leaks = (
        f"for {audit.shown('leaked_target_share')} of the targets, train holds events of the same "
        "item from the same time or later, and "
    )
    yield (
        f"Its {audit.stage} stage has {audit.shown('targets')} targets of "
        f"{audit.shown('target_users')} users; {leaks if assignment.log.timed else ''}"
        f"{audit.shown('cold_item_target_share')} are items absent from train."
    )


def _scores(scores: Scores) -> Iterator[str]:
    results = scores.results
    models = (
        name + (f" ({len(runs)} seeds)" if len(runs := results.models[name].runs) > 1 else "")
        for name in results.own or results.baselines
    )
    baselines = [name.replace("_", " ") for name in results.baselines if results.own]
    beside = f" with untuned baselines ({', '.join(baselines)})" if baselines else ""
    among = "the given candidates" if results.field.among_candidates else "all items"
    verb = "compared" if beside else "scored"
    yield f"We {verb} {listed(list(models))}{beside}, ranking among {among}."
    yield (
        "A query without a list scores 0, and a target ranks last among equal scores. Intervals "
        "and paired t-tests take the user as the unit, with Holm's correction for each metric."
    )


def _experiment(results: Results) -> Iterator[str]:
    study = results.study
    changes = dict.fromkeys(run.condition for run in study.runs if run.condition != ORIGINAL)
    actions = [CONDITIONS[name].action.lower() for name in changes]
    effect = f", pairing by seed the original with {listed(actions)}" if actions else ""
    yield f"We ran {listed(list(study.models))} with {counted(len(study.seeds), 'seed')}{effect}."
    for name, arm in study.arms.items():
        yield f"On {name} ({arm.original.assignment.splitter.call()}): {' '.join(arm.notes)}"
        if any(model.neural for model in study.models.values()):
            stops = arm.training.patience and len(arm.original.task.validation)
            loss = "cross-entropy plus squared error" if study.predicts_ratings else None
            yield (
                "The networks have {units} units, inputs of {length} events and dropout {dropout}, "
                "with {blocks} blocks and {heads} heads where they use attention. They were "
                "trained with Adam (learning rate {learning_rate}, {batch} users a batch) on {} "
            ).format(loss or _LOSSES[arm.training.loss], **asdict(arm.training)) + (
                f"until validation had not improved for {arm.training.patience} epochs, for at "
                f"most {arm.training.epochs}."
                if stops
                else f"for {counted(arm.training.epochs, 'epoch')}."
            )
    if (done := sum(o.status == "done" for o in results.outcomes.values())) < len(study.runs):
        yield f"Only {done:,} of the {len(study.runs):,} runs gave a result."
