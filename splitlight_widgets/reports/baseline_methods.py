"""This module writes the sentences of a methods paragraph on the baselines and their tuning."""

from collections.abc import Iterator, Mapping, Sequence

from ..evaluation.runner.tuning import Choice, Tuner, value_text, written
from ..models.baselines import BASELINES
from ..units import counted, listed


def on_baselines(tuners: Mapping[str, Sequence[Tuner]]) -> Iterator[str]:
    """Say what the baselines do whose names do not say it, and how they came by their settings.

    Each baseline has the tuners of the splits that it ran on. If those are several, the chosen
    values are left to the table of settings.
    """
    names = list(tuners)
    tuned = {n: [t for t in dict.fromkeys(tuners[n]) if t.choice(n).searched] for n in names}
    if searches := list(dict.fromkeys(tuner for own in tuned.values() for tuner in own)):
        tuner = searches[0]
        assert tuner.validation is not None
        on = "each split's validation queries" if searches[1:] else tuner.validation.describe()
        yield (
            f"The baselines were tuned by {tuner.metric} on {on}, with a search that moves one "
            "setting at a time while the score rises."
        )
    elif any(BASELINES[name].declared for name in names):
        yield "The baselines were not tuned."
    for name in (name for name in names if name not in ("popularity", "markov")):
        said, choice = (
            f"The baseline {name.replace('_', ' ')} ranks by",
            tuners[name][0].choice(name),
        )
        yield f"{said} {BASELINES[name].description}."
        if len(tuned[name]) > 1:
            searched = (each for tuner in tuned[name] for each in tuner.choice(name).searched)
            over = listed([each.replace("_", " ") for each in dict.fromkeys(searched)])
            yield f"Its search over {over} had at most {BASELINES[name].trials} trials."
        elif choice.settings:
            yield _settings(choice)


def _settings(choice: Choice) -> str:
    """Give a baseline's settings in a sentence, each with the range that was searched."""

    def ends(values: Sequence[object]) -> str:
        word = " or " if len(values) == 2 else " to "
        return f"{value_text(values[0])}{word}{value_text(values[-1])}"

    parts = [
        written({name: value})
        + (f" ({ends(tried)})" if (tried := choice.searched.get(name)) else "")
        for name, value in choice.settings.items()
    ]
    if not choice.searched:
        return f"It has {listed(parts)}."
    return f"The best of {counted(choice.trials, 'trial')} had {listed(parts)}."
