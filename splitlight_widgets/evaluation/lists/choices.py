"""This module holds what a caller said about some lists, and asks where that is not enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, get_args

from ...errors import DataError, require_choice
from ...reading.table import Column

Several = Literal["first", "last", "merge", "in_order", "all"]
SEVERAL: tuple[Several, ...] = get_args(Several)

SHAPES = (
    "Give a row per item (user_id, item_id, and rank or score), a row per user (user_id, items), "
    "or a dict from users to their lists."
)


class Answer(NamedTuple):
    """An answer has the keywords of ``read_lists`` that settle a question.

    The clause, ``meaning``, says when these keywords are the right ones.
    """

    keywords: Mapping[str, Any]
    meaning: str


class UnclearListsError(DataError):
    """The lists fit several readings. The command line and the view offer the ``answers`` too."""

    def __init__(self, message: str, problem: str = "", answers: Sequence[Answer] = ()) -> None:
        super().__init__(message)
        self.problem, self.answers = problem, answers


@dataclass(frozen=True, eq=False)
class Choices:
    """This holds the keywords of ``read_lists``. ``source`` is its first argument, as code."""

    source: str
    query: Column | Literal[False] | None = None
    item: Any = None
    rank: Column | Literal[False] | None = None
    score: Column | Literal[False] | None = None
    by_row: bool | None = None
    several: Several | None = None
    separator: str | Literal[False] | None = None
    item_names: Any = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        require_choice("by_row", self.by_row, (None, True, False))
        require_choice("several", self.several, (None, *SEVERAL))

    @property
    def names(self) -> list[str]:
        """These are the columns that the caller has named."""
        columns = (self.query, self.item, self.rank, self.score)
        return [column for column in columns if isinstance(column, str)]

    def question(self, problem: str, *answers: Answer) -> UnclearListsError:
        """Make the error that shows the whole call for the first answer, and then the others."""
        given = {keyword: getattr(self, keyword) for keyword in KEYWORDS}
        given = {keyword: value for keyword, value in given.items() if value is not None}
        first, *others = answers
        call = f"sl.read_lists({self.source}, {_written({**given, **first.keywords})})"
        ways = [f"{call} if {first.meaning}"]
        ways += (f"{_written(each.keywords)} if {each.meaning}" for each in others)
        return UnclearListsError(f"{problem} Use {'; or '.join(ways)}.", problem, answers)


KEYWORDS = tuple(field.name for field in fields(Choices))[1:]


def _written(keywords: Mapping[str, Any]) -> str:
    def written(value: Any) -> str:
        is_plain = isinstance(value, str | int) or (isinstance(value, list) and len(value) < 30)
        return repr(value) if is_plain else "..."

    return ", ".join(f"{keyword}={written(value)}" for keyword, value in keywords.items())
