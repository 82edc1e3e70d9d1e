"""This module downloads the public datasets that recommender-system papers use."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..errors import DataError, require_choice
from ..files import PathLike
from ..log.interactions import Interactions
from ..log.recipe import Load
from .read import read

_GROUPLENS = "https://files.grouplens.org/datasets/movielens"
_AMAZON_2014 = "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles"
_AMAZON_2018 = "https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2/categoryFilesSmall"


@dataclass(frozen=True)
class PublicDataset:
    """This record says where a dataset is, which layout reads it and whom to credit for it."""

    url: str
    layout: str
    credit: str
    sha256: str | None = None


def _movielens(name: str, sha256: str) -> PublicDataset:
    credit = "GroupLens (Harper and Konstan, 2015)"
    return PublicDataset(f"{_GROUPLENS}/{name}.zip", "movielens", credit, sha256)


def _amazon(file: str) -> PublicDataset:
    return PublicDataset(f"{_AMAZON_2014}/{file}", "amazon", "McAuley et al., 2015")


DATASETS = {
    "ml-100k": _movielens(
        "ml-100k", "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"
    ),
    "ml-1m": _movielens(
        "ml-1m", "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"
    ),
    "ml-20m": _movielens(
        "ml-20m", "96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3"
    ),
    "ml-25m": _movielens(
        "ml-25m", "8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa"
    ),
    "beauty": _amazon("reviews_Beauty_5.json.gz"),
    "beauty-ratings": _amazon("ratings_Beauty.csv"),
    "video-games": _amazon("ratings_Video_Games.csv"),
    "video-games-2018": PublicDataset(
        f"{_AMAZON_2018}/Video_Games.csv", "amazon", "Ni, Li and McAuley, 2019"
    ),
    "steam": PublicDataset(
        "https://cseweb.ucsd.edu/~wckang/steam_reviews.json.gz", "steam", "Kang and McAuley, 2018"
    ),
    "gowalla": PublicDataset(
        "https://snap.stanford.edu/data/loc-gowalla_totalCheckins.txt.gz",
        "gowalla",
        "Cho, Myers and Leskovec, 2011",
    ),
}


def load(
    name: str, *, cache: PathLike | None = None, invalid: Literal["raise", "drop"] = "raise"
) -> Interactions:
    """Download one of the field's datasets, once, and read it. Its owners' terms apply.

    Args:
        name: This names the dataset, such as ``"ml-1m"`` or ``"beauty"``. An unknown name raises
            an error that lists the known ones.
        cache: Downloads are kept in this folder, by default the system's cache folder.
        invalid: This says what happens to unreadable rows, as it does for :func:`read`.

    >>> sl.load("ml-1M")
    Traceback (most recent call last):
    splitlight_widgets.errors.DataError: ...'ml-1m'...
    """
    require_choice("name", name, DATASETS)
    dataset = DATASETS[name]
    path = _fetch(name, dataset, cache)
    try:
        log = read(path, layout=dataset.layout, invalid=invalid)
    except DataError as error:
        raise DataError(f"{error} To download it again, delete {path}.") from error
    keywords = {"source": name, "invalid": invalid} if invalid == "drop" else {"source": name}
    step = replace(log._steps[0], step=Load(keywords))
    return replace(log, name=name, notes=(*log.notes, f"Data by {dataset.credit}."), _steps=(step,))


def _fetch(name: str, dataset: PublicDataset, cache: PathLike | None) -> Path:
    """Return the path of the dataset's file, after downloading it if it is not in the cache."""
    import pooch  # It is imported late because, with requests, that takes a fifth of a second.

    folder = Path(pooch.os_cache("splitlight_widgets") if cache is None else cache).expanduser()
    file = dataset.url.rpartition("/")[2]
    known = dataset.sha256 and f"sha256:{dataset.sha256}"
    try:
        return Path(pooch.retrieve(dataset.url, known, file, folder, progressbar=True))
    except (OSError, ValueError) as error:
        raise DataError(
            f"{name} could not be downloaded. Fetch {dataset.url} yourself, save it without "
            f"unpacking as {folder.absolute() / file} and run the same call again. The download "
            f"failed with: {str(error)[:300]}"
        ) from error
