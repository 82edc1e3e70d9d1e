"""This module lists the public splitters. Flags, controls and stored recipes find them here."""

from .at_random import RandomSplit
from .global_time import GlobalTimeSplit
from .per_user import LeaveOneOut
from .splitter import Splitter

SPLITTERS: dict[str, type[Splitter]] = {
    splitter.function: splitter for splitter in (GlobalTimeSplit, LeaveOneOut, RandomSplit)
}
