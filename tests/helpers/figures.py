"""Charts, and the words in their files."""

from xml.etree import ElementTree

import splitlight_widgets as sl


def all_charts(*logs, measured=None):
    """Impacts take seconds, so those of a smaller log can stand in."""
    named = {f"log {n}": log for n, log in enumerate(logs)}
    user = logs[0].to_pandas()["user_id"][0]
    widgets = (
        sl.DatasetProfiler(named, log_y=len(logs) > 1),
        sl.CollisionViewer(named, selected_user=user),
        sl.SplitComparer(logs[0]),
    )
    made = [widget.charts for widget in widgets]
    if measured is None:
        return [chart for charts in made for chart in charts.values()]
    fewer = sl.DatasetProfiler(named | {"log 0": measured}), sl.SplitComparer(measured)
    others = [charts[name] for charts in made for name in charts if name != "impact"]
    return [*others, *(widget.charts["impact"] for widget in fewer)]


def words(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())
