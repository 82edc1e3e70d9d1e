"""These functions lay out DatasetProfiler's small tables, which have rows for each log."""

from collections.abc import Mapping
from itertools import product

from ..audit.all_questions import METRICS
from ..audit.charts.distributions import REPEAT_KINDS
from ..audit.profiling import DISTRIBUTIONS, Profile
from ..units import DASH, ratio, show
from .shared import payloads
from .shared.log_widget import surveys
from .shared.payloads import Payload

_SIZE_METRICS = ("interactions", "users", "items", "collision_rate")


def quantiles(profiles: Mapping[str, Profile], distribution: str) -> Payload:
    """Return the table that describes one distribution of each log."""
    declared = DISTRIBUTIONS[distribution]
    tallies = {name: declared.of(log) for name, log in surveys(profiles).items()}
    return payloads.quantiles("Log", tallies, declared.unit)


def sizes(profiles: Mapping[str, Profile]) -> Payload:
    """Return the table of each log's size and collision rate."""
    rows = ([name, *map(each._shown, _SIZE_METRICS)] for name, each in profiles.items())
    return payloads.table(["Log", *(METRICS[name].label for name in _SIZE_METRICS)], rows)


def repeats(profiles: Mapping[str, Profile]) -> Payload:
    """Return the table of how many events and users each kind of repeat affects in each log."""
    logs, rows = surveys(profiles), []
    for (label, kernel, metric), (name, log) in product(REPEAT_KINDS.values(), logs.items()):
        if log.why_left_out(METRICS[metric]):
            rows.append([label, name, *[DASH] * 4])
            continue
        found = log.summary(kernel)
        shares = ratio(found.events, len(log.log)), ratio(found.users, found.user_shares.total)
        of_events, of_users = (show(share, "share") for share in shares)
        rows.append([label, name, f"{found.events:,}", of_events, f"{found.users:,}", of_users])
    header = ["Kind", "Log", "Events", "Share of events", "Users with any", "Share of users"]
    return payloads.table(header, rows, 2)
