"""The paragraph for a paper's methods section, from what was really done."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..audit.log.profiling import Profile
from ..audit.split.protocol import PROTOCOL_LABELS
from ..audit.split.split_audit import SplitAudit
from ..experiment.design.conditions import CONDITIONS, ORIGINAL
from ..experiment.results.summary import Results
from ..log.interactions import Interactions
from ..log.ledger import Step
from ..units import counted, instant, show

_TARGETS = {
    "last": "each user's last holdout event as the target",
    "first": "each user's first holdout event as the target",
    "random": "one random holdout event of each user as the target",
    "all": "all holdout events as targets of one prediction",
    "successive": "every holdout event as a target, predicted from all before it",
}
_LOSSES = {
    "bce": "binary cross-entropy with one negative",
    "softmax": "a softmax over all items",
    "sampled_softmax": "a sampled softmax",
}


def methods(profile: Profile, audits: Mapping[str, SplitAudit], experiment: Results | None) -> str:
    log = profile.log
    sentences = [*_origin(log), _size(profile)]
    for name, audit in audits.items():
        sentences += _split(name, audit, log)
    if experiment is not None:
        sentences += _experiment(experiment)
    return " ".join(sentences)


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _origin(log: Interactions) -> Iterator[str]:
    first, *later = log.steps
    order = first.arguments.get("order")
    ties = "the order of the source" if order is None else f"the order of the column {order}"
    if not log.raw.ordered:
        ties = "no defined order" if order is None else f"{ties}, which leaves some of them open"
    yield f"We use {log.name}, ordering each user's events by time and equal times in {ties}."
    if unread := sum(first.dropped.values()):
        yield f"We left out {counted(unread, 'row')} with a missing or unreadable field."
    yield from map(_step, later)


def _step(step: Step) -> str:
    rows = counted(sum(step.dropped.values()), "event")
    if step.function != "preprocess":
        return f"We then applied {step.call()}, which left out {rows}."
    done = list(_filters(step.arguments))
    return f"We {_listed(done)}, which left out {rows}." if done else "No filter was applied."


def _filters(given: Mapping[str, Any]) -> Iterator[str]:
    seed = given.get("seed", 0)
    dates = [
        f"{word} {given[key]}"
        for key, word in (("start", "from"), ("end", "before"))
        if key in given
    ]
    if dates:
        yield f"kept events {' and '.join(dates)}".replace("T00:00:00+00:00", "")
    if "event_types" in given:
        yield f"kept events of type {' or '.join(map(str, given['event_types']))}"
    if "min_rating" in given:
        yield f"kept ratings of at least {given['min_rating']}"
    if given.get("ties") == "shuffle":
        yield f"shuffled events with equal times (seed {seed})"
    if "order" in given:
        yield f"ordered events with equal times by {given['order']}"
    if given.get("drop_duplicates"):
        yield "removed duplicate rows"
    if given.get("drop_repeats"):
        yield "kept only a user's first event on each item"
    if amount := given.get("sample_users"):
        users = f"{amount:,}" if isinstance(amount, int) else f"{show(amount, 'share')} of the"
        yield f"sampled {users} users (seed {seed})"
    if "session_gap" in given:
        yield f"cut histories into sessions at gaps over {show(given['session_gap'], 'duration')}"
    removed = ["consecutive repeats"] * bool(given.get("drop_consecutive"))
    for kind in ("user", "item"):
        if (least := given.get(f"min_{kind}", 1)) > 1:
            removed.append(f"{kind}s with fewer than {least} events")
    if removed:
        again = "repeatedly until nothing changed" if given.get("iterate", True) else "in one pass"
        yield f"removed {_listed(removed)}" + f", {again}" * (removed != ["consecutive repeats"])
    if given.get("event_column") and (
        given.get("drop_duplicates") or given.get("drop_consecutive")
    ):
        yield f"treated events that differ in {given['event_column']} as distinct"


def _size(profile: Profile) -> str:
    events, users, items = map(profile.shown, ("interactions", "users", "items"))
    return (
        f"The data has {events} events of {users} users on {items} items, and "
        f"{profile.shown('collision_rate')} of the events share a timestamp with the user's "
        "previous one."
    )


def _split(name: str, audit: SplitAudit, reported: Interactions) -> Iterator[str]:
    assignment = audit.split.assignment
    given = assignment.step.arguments
    how = ", ".join(_protocol(audit))
    if cold := [kind for kind in ("users", "items") if given.get(f"drop_cold_{kind}")]:
        how += f"; {' and '.join(cold)} absent from train were removed"
    yield f"The split {name} is {how}."
    theirs, ours = ([step.call() for step in log.steps] for log in (assignment.log, reported))
    if not assignment.from_parts and theirs != ours:
        shared = theirs[: len(ours)] == ours
        own = assignment.log.steps[len(ours) if shared else 1 :]
        yield f"It starts from {'that data' if shared else assignment.log.name + ' as read'}."
        yield from (_step(step).replace("We ", "For it we ", 1) for step in own)
    yield (
        f"Its {audit.stage} stage has {audit.shown('targets')} targets of "
        f"{audit.shown('target_users')} users; for {audit.shown('leaked_target_share')} of the "
        "targets, train holds events of the same item from the same time or later, and "
        f"{audit.shown('cold_item_target_share')} are items absent from train."
    )


def _protocol(audit: SplitAudit) -> Iterator[str]:
    assignment = audit.split.assignment
    given, cutoffs = assignment.step.arguments, assignment.cutoffs
    match assignment.step.function:
        case "leave_one_out":
            yield "leave-one-out: each user's last event is the test target"
            yield "and the one before it the validation target"
        case "random_split":
            test, held = (show(given[f"{s}_share"], "share") for s in ("test", "validation"))
            yield f"random (seed {given['seed']}), with {test} of the events for test"
            yield f"and {held} for validation"
        case "global_time_split":
            at = f" (the {given['quantile']} quantile of all times)" if "quantile" in given else ""
            yield f"a global time split at {instant(cutoffs['test'].timestamp())} UTC{at}"
            yield f"with {_TARGETS[given['target']]}"
            if "validation" in cutoffs:
                yield f"and validation from {instant(cutoffs['validation'].timestamp())} UTC"
            elif given["validation"] == "user":
                yield f"and validation on {show(given['validation_share'], 'share')} of the users"
            elif given["validation"] == "last":
                yield "and validation on each user's last training event"
            else:
                yield "and no validation"
            if "seed" in given:
                yield f"drawn with seed {given['seed']}"
        case _:
            yield f"ready-made, and its rows look like {PROTOCOL_LABELS[audit.protocol.name]}"


def _experiment(results: Results) -> Iterator[str]:
    study = results.study
    changes = dict.fromkeys(run.condition for run in study.runs if run.condition != ORIGINAL)
    actions = [CONDITIONS[name].action.lower() for name in changes]
    effect = f", pairing by seed the original with {_listed(actions)}" if actions else ""
    yield f"We ran {_listed(list(study.models))} with {counted(len(study.seeds), 'seed')}{effect}."
    for name, arm in study.arms.items():
        yield f"On {name} ({arm.original.assignment.step.call()}): {' '.join(arm.notes)}"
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
