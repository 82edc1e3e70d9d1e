"""This module gives the ladder of a log, for views and reports that have no split to score."""

from dataclasses import replace

from ...errors import DataError
from ...log.interactions import Interactions
from ...splits.sampling import sampled
from ...splits.splitters.per_user import LeaveOneOut
from ...units import show
from ..scoring.tasks import LEAST_QUERIES
from .evaluator import Evaluator

_MOST_QUERIES = 50_000


class LogLadder:
    """This is the ladder of a log under leave-one-out. A large log gives a sample of its users."""

    def __init__(self, log: Interactions, tune: bool, workers: int | None = None) -> None:
        small, share = sampled(log, most_users=_MOST_QUERIES)
        assert isinstance(small, Interactions)
        split = LeaveOneOut().apply(small)
        if split._assignment.size("test_target") < LEAST_QUERIES or len(split.train) < 2:
            raise DataError(f"A ladder needs a train and at least {LEAST_QUERIES} predictions.")
        scores = Evaluator(split, workers=workers).score(None, tune=tune, is_preview=not tune)
        self.is_tuned, self.metric = tune, scores._results.metric
        self.steps, self.sentence = scores.ladder, scores._ladder.sentence(self.metric)
        where = "Under leave-one-out"
        if share < 1:
            where += f", on a sample of {show(share, 'share')} of the users"
        chart = scores._ladder.chart(self.metric)
        self.chart = replace(chart, subtitle=f"{chart.subtitle} {where}.")
        table = scores._ladder.text_table(self.metric)
        self.table = replace(table, caption=f"{table.caption} {where}.")
