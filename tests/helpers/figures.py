"""Charts, and the words in their files."""

from xml.etree import ElementTree

import splitlight_widgets as sl


def all_charts(*logs):
    named = {f"log {n}": log for n, log in enumerate(logs)}
    user = logs[0].to_pandas()["user_id"][0]
    widgets = (
        sl.DatasetProfiler(named, log_y=len(logs) > 1),
        sl.CollisionViewer(named, selected_user=user),
        sl.SplitComparer(logs[0]),
    )
    return [chart for widget in widgets for chart in widget.charts.values()]


def words(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())
