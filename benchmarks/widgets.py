"""Time the widgets in real JupyterLab, beside plain pandas on the same file in the same kernel.

uv run python benchmarks/widgets.py path/to/ratings.dat

Without a file, the log is a generated one of 20 million rows, and the peer is a sort in Polars.
"""

import argparse
import json
import platform
import statistics
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from synthetic import ratings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))
from lab import PANEL, Notebook, chromium, jupyterlab, tab, tab_labels

REPEATS = 5

# Milliseconds from an action until the view has changed, is idle, and has been painted.
TIMER = """async (root, action) => {
    const frame = () => new Promise(requestAnimationFrame);
    const button = (text) => [...root.querySelectorAll("button, label")]
        .find((each) => (each.ariaLabel ?? each.textContent).trim().startsWith(text));
    // A group's first tab is opened by pressing the group, whose title lists its tabs.
    const tab = (text) => [...root.querySelectorAll("[role=tab]")]
        .findLast((each) => (each.title || each.textContent).split(", ")[0] === text);
    const enter = (label, value) => {
        const field = button(label).querySelector("input, select");
        field.value = value;
        field.dispatchEvent(new Event("change", { bubbles: true }));
    };
    const before = root.innerHTML, start = performance.now();
    eval(action);
    const busy = () => root.matches("[aria-busy=true]") || root.querySelector("[aria-busy=true]");
    do await frame(); while (root.innerHTML === before || busy());
    return performance.now() - start;
}"""

FIRST_VIEW = f"""async (cell) => {{
    const count = document.querySelectorAll(".sl-root").length, start = performance.now();
    {PANEL}.content.activeCellIndex = cell;
    const run = jupyterapp.commands.execute("notebook:run-cell");
    const drawn = () => document.querySelectorAll(".sl-root").length > count
        && !document.querySelector(".sl-figure[aria-busy=true]");
    while (!drawn()) await new Promise(requestAnimationFrame);
    const elapsed = performance.now() - start;
    await run;
    return elapsed;
}}"""

NUDGE = """root.querySelector("[role=slider]")
    .dispatchEvent(new KeyboardEvent("keydown", { key: "PageDown" }))"""

PANDAS = """
import time, pandas as pd
start = time.perf_counter()
rows = pd.read_csv(path, sep="::", engine="python", names=["user", "item", "rating", "time"])
rows = rows.sort_values(["user", "time"], kind="stable")
gaps = rows.groupby("user")["time"].diff()
gaps.describe(), (gaps == 0).mean(), rows.duplicated(["user", "item"]).mean()
rows.groupby("user")["time"].agg(["size", "min", "max"])
rows.groupby("item")["time"].agg(["size", "min", "max"])
print(1000 * (time.perf_counter() - start))
"""


def press(*texts: str) -> list[str]:
    return [f"button({text!r}).click()" for text in texts]


def enter(label: str, *values: object) -> list[str]:
    return [f"enter({label!r}, {str(value)!r})" for value in values]


# For each widget: the tab to be on, and actions that alternate so that each changes something.
CHANGES = [
    {
        "distribution": ("Distributions", press("Gaps", "Item popularity")),
        "log axis": ("Distributions", press("Log x")),
        "granularity": ("Timeline", enter("Granularity", "day", "month")),
        "selected range": ("Timeline", enter("Until", "2000-12-01", "2000-12-02")),
    },
    {
        "resample": ("Gaps and days", press("Resample")),
        "events per row": ("Gaps and days", enter("Events", 60, 20)),
        "history": ("Gaps and days", enter("Find user", 1, 2)),
        "clock": ("Gaps and days", press("minute", "hour", "day")),
    },
    {
        "stage": ("Summary", press("validation", "test")),
        "cutoff": ("Design", [NUDGE]),
        "target rule": ("Design", enter("Target", "first", "all", "successive", "random", "last")),
        "cold filter": ("Design", press("items")),
        "reference": ("Design", enter("Reference", "train", "preprocessed")),
    },
]
WIDGETS = ["DatasetProfiler", "CollisionViewer", "SplitComparer"]


def measure(notebook: Notebook, number: int) -> dict[str, float]:
    """Print the times of a widget's actions, and return that of each tab's first visit."""
    view, page = notebook.widget(), notebook.page
    view.scroll_into_view_if_needed()
    firsts, opened = {}, view.get_by_role("tabpanel").get_attribute("aria-label")
    for label in tab_labels(view):
        if label != opened:
            notebook.settle()
            page.wait_for_timeout(300)
            firsts[label] = view.evaluate(TIMER, f"tab({label!r}).click()")
    print(
        "  first visits          " + ", ".join(f"{n} {ms:.0f}" for n, ms in firsts.items()) + " ms"
    )
    for name, (label, actions) in CHANGES[number].items():
        tab(view, label)
        times = []
        for turn in range(REPEATS + 1):
            notebook.settle()
            page.wait_for_timeout(300)
            times.append(view.evaluate(TIMER, actions[turn % len(actions)]))
        print(f"  {name:<22}median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms")
    state = int(notebook.value(f"len(json.dumps(w{number}.get_state()))"))
    print(f"  {'synced state':<22}{state / 1000:.0f} kB")
    notebook.python(f"w{number}.close(); time.sleep(3)")  # its impacts would slow the next one
    return firsts


def comparers(notebook: Notebook, first_cell: int) -> float:
    """Return the median time to the first view of a comparer, over cells that each make one."""
    times = []
    for cell in range(first_cell, first_cell + REPEATS):
        notebook.page.wait_for_timeout(2500)  # Any work in the background has begun by then.
        times.append(notebook.page.evaluate(FIRST_VIEW, cell))
        notebook.python("w.close()")
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path, nargs="?", help="MovieLens-1M's ratings.dat")
    given = parser.parse_args().ratings
    print(platform.platform(), platform.python_version())
    cells = [f"w{n} = sl.{widget}(path); w{n}" for n, widget in enumerate(WIDGETS)]
    cells += [
        "busy = sl.DatasetProfiler(path); busy",
        *["w = sl.SplitComparer(path); w"] * 2 * REPEATS,
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab(Path(folder)) as server,
        chromium() as browser,
    ):
        source = given.resolve() if given else Path(folder, "generated.parquet")
        if not given:
            pq.write_table(ratings(20_000_000), source)
        path = json.dumps(str(source))
        notebook = Notebook(browser, server, cells, height=3000)
        setup = "import json, time; start = time.perf_counter(); import splitlight_widgets as sl"
        took = notebook.python(f"{setup}; print(time.perf_counter() - start); path = {path}")
        print(f"import splitlight_widgets: {1000 * float(took):.0f} ms")
        firsts, visits = [], {}
        for number, widget in enumerate(WIDGETS):
            firsts.append(notebook.page.evaluate(FIRST_VIEW, number))
            print(f"{widget}: file to first view {firsts[-1]:.0f} ms")
            visits[widget] = measure(notebook, number)
        if not given:
            sort = partial(
                pl.read_parquet(source).sort, "user_id", "timestamp", maintain_order=True
            )
            seconds = statistics.median(timeit.repeat(sort, number=1, repeat=3))
            print(f"Polars, sorting these rows: {1000 * seconds:.0f} ms")
            subsets = visits["SplitComparer"]["Subsets"] / (1000 * seconds)
            print(f"SplitComparer's Subsets tab / that sort: {subsets:.2f}")
            return
        plain = float(notebook.python(PANDAS))
        notebook.page.evaluate(FIRST_VIEW, len(WIDGETS))
        beside = comparers(notebook, len(WIDGETS) + 1)
        notebook.python("busy.close(); time.sleep(5)")
        alone = comparers(notebook, len(WIDGETS) + 1 + REPEATS)
        print(f"SplitComparer's first view beside a busy profiler / alone: {beside / alone:.2f}")
        print(f"pandas, reading and a few statistics, no view: {plain:.0f} ms")
        print(f"pandas / DatasetProfiler's first view: {plain / firsts[0]:.1f}x")


if __name__ == "__main__":
    main()
