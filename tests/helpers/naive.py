"""The definitions in plain Python, one history at a time, to test the kernels against.

An event is (user, item, time, row), and a log is a list of them in source order.
"""

import math
import statistics
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations, pairwise

from scipy.stats import ks_2samp, wasserstein_distance

DAY = 86_400
NAN = math.nan


def histories(events):
    grouped = defaultdict(list)
    for event in sorted(events, key=lambda e: (e[0], e[2], e[3])):
        grouped[event[0]].append(event)
    return grouped


def ordered(events):
    return [event for history in histories(events).values() for event in history]


def share(part, whole):
    return part / whole if whole else NAN


def mean(values):
    return share(sum(values), len(values))


def median(values):
    return statistics.median(values) if values else NAN


def mode(values):
    return min(statistics.multimode(values), default=NAN)


def gini(values):
    return sum(abs(a - b) for a in values for b in values) / (2 * len(values) * sum(values))


def gaps_of(history):
    return [after[2] - before[2] for before, after in pairwise(history)]


def span(events):
    return max(e[2] for e in events) - min(e[2] for e in events) if events else NAN


def rules(users, size):
    def grams(n):
        return Counter(
            tuple(e[1] for e in h[i : i + n]) for h in users for i in range(len(h) - n + 1)
        )

    prefixes = grams(size - 1)
    return sum(count > 5 and count / prefixes[g[:-1]] > 0.1 for g, count in grams(size).items())


def profile(events):
    users = list(histories(events).values())
    items = [[e for e in events if e[1] == item] for item in {e[1] for e in events}]
    gaps = [gap for history in users for gap in gaps_of(history)]
    steps = [step for history in users for step in pairwise(history)]
    ties = [(a[1], b[1]) for a, b in steps if a[2] == b[2] and a[1] != b[1]]
    modes = [mode(gaps_of(h)) for h in users if len(h) > 1]
    day_modes = [mode([gap // DAY for gap in gaps_of(h)]) for h in users if len(h) > 1]
    metrics = {
        "ascending_share": mean([b[1] > a[1] for a, b in steps if a[1] != b[1]]),
        "next_id_share": mean([b[1] == a[1] + 1 for a, b in steps if a[1] != b[1]]),
        "next_id_chance": mean([b[1] == a[1] + 1 for a in events for b in events if a[1] != b[1]]),
        "users": len(users),
        "items": len(items),
        "interactions": len(events),
        "density": len(events) / len(users) / len(items),
        "user_gini": gini([len(h) for h in users]),
        "item_gini": gini([len(i) for i in items]),
        "timeframe": span(events),
        "time_resolution": math.gcd(*(e[2] - events[0][2] for e in events)) or NAN,
        "repeat_rate": sum(len(h) - len({e[1] for e in h}) for h in users) / len(events),
        "consecutive_repeat_rate": sum(a[1] == b[1] for a, b in steps) / len(events),
        "collision_rate": gaps.count(0) / len(events),
        "zero_gap_share": mean([gap == 0 for gap in gaps]),
        "zero_day_gap_share": mean([gap < DAY for gap in gaps]),
        "single_day_user_share": mean([len({e[2] // DAY for e in h}) == 1 for h in users]),
        "unique_timestamp_ratio": mean([len({e[2] for e in h}) / len(h) for h in users]),
        "unique_day_ratio": mean([len({e[2] // DAY for e in h}) / len(h) for h in users]),
        "users_without_collisions": sum(0 not in gaps_of(h) for h in users),
        "mean_mode_gap": mean(modes),
        "mode_mode_gap": mode(modes),
        "mean_mode_gap_days": mean(day_modes),
        "mode_mode_gap_days": mode(day_modes),
        "tied_last_share": mean([gaps_of(h)[-1:] == [0] for h in users]),
        "tie_ascending_share": mean([a < b for a, b in ties]),
        "tie_order_agreement": mean([a == b for a, b in combinations(ties, 2) if {*a} == {*b}]),
        "rules_2": rules(users, 2),
        "rules_3": rules(users, 3),
    }
    for name, values in {
        "sequence_length": [len(h) for h in users],
        "item_popularity": [len(i) for i in items],
        "gap": gaps,
        "user_lifetime": [span(h) for h in users],
        "item_lifetime": [span(i) for i in items],
    }.items():
        metrics |= {f"{name}_mean": mean(values), f"{name}_median": median(values)}
    return metrics


def preprocess(events, min_user, min_item, drop_consecutive):
    while True:
        size = len(events)
        if drop_consecutive:
            users = histories(events).values()
            events = [e for h in users for i, e in enumerate(h) if not i or h[i - 1][1] != e[1]]
        for field, least in ((0, min_user), (1, min_item)):
            counts = Counter(e[field] for e in events)
            events = [e for e in events if counts[e[field]] >= least]
        if len(events) == size:
            return ordered(events)


def warm(events, train, cold_items, cold_users):
    for field, dropping in ((1, cold_items), (0, cold_users)):
        known = {e[field] for e in train}
        events = [e for e in events if e[field] in known or not dropping]
    return events


def finish(train, stages, rule, cold_items, cold_users):
    split = {"train": ordered(train)}
    for stage in ("validation", "test"):
        before, holdout = (
            warm(p, train, cold_items, cold_users) for p in stages.get(stage, ([], []))
        )
        inputs, targets = split[f"{stage}_input"], split[f"{stage}_target"] = [], []
        for user, held in histories(holdout).items():
            known = histories(before)[user]
            if not known and rule != "all":
                known, held = held[:1], held[1:]
            if held:
                inputs += known + (held[:-1] if rule == "last" else [])
                targets += {"last": held[-1:], "first": held[:1]}.get(rule, held)
    return split


def leave_one_out(events, cold_items, cold_users):
    def take(part):
        return [e for history in histories(events).values() for e in history[part]]

    stages = {
        "validation": (take(slice(-2)), take(slice(-2, -1))),
        "test": (take(slice(-1)), take(slice(-1, None))),
    }
    return finish(take(slice(-2)), stages, "last", cold_items, cold_users)


def cut(events, quantile):
    times = sorted(e[2] for e in events)
    index, part = divmod(Fraction(str(quantile)) * (len(times) - 1), 1)
    cutoff = times[index] + part * (times[min(index + 1, len(times) - 1)] - times[index])
    before = [e for e in events if e[2] <= cutoff]
    train = [e for history in histories(before).values() if len(history) > 1 for e in history]
    return train, (before, [e for e in events if e[2] > cutoff])


def global_time_split(events, quantile, validation, rule, cold_items, cold_users):
    train, test = cut(events, quantile)
    stages = {"test": test}
    if validation == "time" and train:
        train, stages["validation"] = cut(train, quantile)
    if validation == "last":
        last = [history[-1] for history in histories(train).values()]
        train = [e for e in train if e not in last]
        stages["validation"] = (train, last)
    return finish(train, stages, rule, cold_items, cold_users)


def ks(ours, theirs):
    return ks_2samp(ours, theirs, method="exact").statistic if ours and theirs else NAN


def overlap(subset, other):
    if not subset or not other:
        return NAN
    (a, b), (c, d) = ((min(e[2] for e in s), max(e[2] for e in s)) for s in (subset, other))
    return float(c <= a <= d) if a == b else max(0, min(b, d) - max(a, c)) / (b - a)


def audit(split, stage, reference, successive=False):
    train, targets = split["train"], split[f"{stage}_target"]
    inputs = histories(split[f"{stage}_input"])
    first_gaps, next_gaps, positions, tied, seen, again, next_ids = [], [], [], [], [], [], []
    for user, own in histories(targets).items():
        known = inputs[user]
        whole = sorted(known + own, key=lambda e: e[2:])
        first_gaps += [own[0][2] - known[-1][2]] if known else []
        for number, target in enumerate(own):
            at = whole.index(target)
            positions.append(at + 1)
            next_gaps += [target[2] - whole[at - 1][2]] if at else []
            again.append(at > 0 and whole[at - 1][1] == target[1])
            visible = known + (own[:number] if successive else [])
            tied.append(any(e[2] == target[2] for e in visible))
            next_ids.append(bool(visible) and visible[-1][1] + 1 == target[1])
            seen.append(any(e[1] == target[1] for e in visible))
    all_histories = histories(reference).values()
    all_gaps = [gap for history in all_histories for gap in gaps_of(history)]
    metrics = {
        "targets": len(targets),
        "target_users": len(histories(targets)),
        "target_timeframe_share": share(span(targets), span(reference)),
        "shared_interactions": sum(any(e[:3] == t[:3] for e in train) for t in targets),
        "overlap_share_of_target": overlap(targets, train),
        "overlap_share_of_train": overlap(train, targets),
        "leaked_target_share": mean(
            [any(e[1] == t[1] and e[2] >= t[2] for e in train) for t in targets]
        ),
        "train_test_gap": max(0, min(t[2] for t in targets) - max(e[2] for e in train))
        if train and targets
        else NAN,
        "tied_target_share": mean(tied),
        "next_id_target_share": mean(next_ids),
        "seen_target_share": mean(seen),
        "consecutive_target_share": mean(again),
        "reshuffled_target_share": mean(
            [
                mean([e not in targets for e in reference if (e[0], e[2]) == (t[0], t[2])])
                for t in targets
            ]
        ),
    }
    popularity = Counter(e[1] for e in reference)
    for name, (ours, theirs) in {
        "gap": (first_gaps, all_gaps),
        "successive_gap": (next_gaps, all_gaps),
        "position": (positions, [n + 1 for h in all_histories for n in range(len(h))]),
        "popularity": ([popularity[t[1]] for t in targets], [popularity[e[1]] for e in reference]),
    }.items():
        metrics[f"{name}_ks"] = ks(ours, theirs)
        metrics[f"{name}_wasserstein"] = (
            wasserstein_distance(ours, theirs) if ours and theirs else NAN
        )
    for field, name in enumerate(("user", "item")):
        distinct = {t[field] for t in targets}
        cold = distinct - {e[field] for e in train}
        metrics[f"cold_{name}s"] = len(cold)
        metrics[f"cold_{name}_share"] = share(len(cold), len(distinct))
        metrics[f"cold_{name}_target_share"] = mean([t[field] in cold for t in targets])
    return metrics


def list_metrics(listed, wanted, k):
    """Of one query, as the manual defines them."""
    wanted = set(wanted)
    ranks = sorted(listed.index(item) + 1 for item in wanted if item in listed[:k])
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(k, len(wanted)) + 1))
    return {
        f"HR@{k}": float(bool(ranks)),
        f"NDCG@{k}": sum(1 / math.log2(rank + 1) for rank in ranks) / ideal,
        f"MRR@{k}": 1 / ranks[0] if ranks else 0.0,
        f"Recall@{k}": len(ranks) / len(wanted),
        f"Precision@{k}": len(ranks) / k,
        f"MAP@{k}": sum(n / rank for n, rank in enumerate(ranks, start=1)) / len(wanted),
    }


def sequential_rules(train, history):
    """Each item's score after a history, from lists of items."""
    counts, weights = Counter(item for each in train for item in each), Counter()
    for each in train:
        for at, earlier in enumerate(each):
            for between, later in enumerate(each[at + 1 : at + 11]):
                weights[earlier, later] += 0.8**between
                weights[later, earlier] += 0.3 * 0.8**between
    return {
        j: sum(
            0.6**back * weights[i, j] / (counts[i] + 5) ** 0.5 / (counts[j] + 5) ** 0.3
            for back, i in enumerate(history[::-1][:10])
        )
        for j in counts
    }


def gain_by_sequential_rules(train, history, target):
    """Return the target's NDCG@10 under rules from these rows. Popularity orders the rest."""
    scores = sequential_rules(train.groupby("user_id")["item_id"].agg(list), history)
    counts = train["item_id"].value_counts()
    order = {i: (round(s, 6), 0 if s else counts[i]) for i, s in scores.items()}
    rank = sum(each >= order[target] for each in order.values()) if target in order else 99
    return 1 / math.log2(rank + 1) if rank <= 10 else 0
