"""The public splitters, by the name that recipes give them."""

from collections.abc import Callable

from ..split import Split
from .at_random import random_split
from .global_time import global_time_split
from .per_user import leave_one_out

SPLITTERS: dict[str, Callable[..., Split]] = {
    splitter.__name__: splitter for splitter in (global_time_split, leave_one_out, random_split)
}
