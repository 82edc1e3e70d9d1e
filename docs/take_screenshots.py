"""Retake the manual's pictures: uv run python docs/take_screenshots.py path/to/data"""

import sys
import tempfile
from pathlib import Path

import pyarrow as pa

import splitlight_widgets as sl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))
from lab import Notebook, chromium, jupyterlab

CELLS = {
    "profiler": 'import splitlight_widgets as sl\n\nsl.DatasetProfiler("ratings.dat")',
    "collisions": 'sl.CollisionViewer("ratings.dat")',
    "comparer": 'sl.SplitComparer(sl.preprocess("ratings.dat", min_user=5, min_item=5))',
    "scores": 'split = sl.leave_one_out("ratings.dat")\n'
    'sl.ScoreViewer(sl.evaluate(split, "markov"))',
    "experiment": 'sl.ShuffleExperiment("ratings.dat", ["itemknn", "markov"], seeds=5).run()',
}
DATA, IMAGES = Path(sys.argv[1]), Path(__file__).with_name("images")

beauty = sl.evaluate(sl.leave_one_out(DATA / "beauty/interactions.csv.gz"))
beauty.charts["ladder"].save(IMAGES / "ladder.png", width=400)

with (
    tempfile.TemporaryDirectory() as folder,
    jupyterlab(Path(folder)) as server,
    chromium() as browser,
):
    Path(folder, "ratings.dat").write_bytes(pa.input_stream(DATA / "ml-1m/ratings.dat.gz").read())
    notebook = Notebook(browser, server, CELLS.values(), width=1120, height=6000).run_all()
    notebook.page.add_style_tag(content=".jp-cell-toolbar, .jp-Collapser { visibility: hidden }")
    for number, name in enumerate(CELLS):
        view = notebook.widget(number)
        if name in ("profiler", "comparer"):
            view.get_by_text("baseline's").first.wait_for(state="attached", timeout=120_000)
        if name == "profiler":
            view.get_by_text("knowledge, tuned on").first.wait_for(
                state="attached", timeout=300_000
            )
        cell = notebook.page.locator(".jp-Cell").nth(number)
        cell.screenshot(path=IMAGES / f"{name}.png")
