"""The manual and the notebooks describe the code as it is."""

import os
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from anywidget import AnyWidget
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from paths import ROOT

import splitlight_widgets as sl

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTEBOOKS = ROOT / "example_notebooks"
BEAUTY, SMALL = "beauty/interactions.csv.gz", "ml-latest-small/ratings.csv"
CONCLUSIONS = {  # on the sample; real data, and on that
    "tour": ("markov wins under", SMALL, "of 16 protocols"),
    "is_it_sequential": ("Order matters", SMALL, "Order matters"),
    "choosing_a_split": ("this split on that of\n0.0%", SMALL, "this split on that of\n0.0%"),
    "auditing_a_split": (
        "1,534 of 3,067 test targets are in train",
        "beauty/leave_one_out_warm",
        "TIGER, 0.0384 (95% CI 0.0363 to 0.0406), is below the baselines markov (0.0438)",
    ),
    "audit_your_own_model": ("We compared mine with the baselines", BEAUTY, "of 22,363 queries"),
    "paper_figures": ("`dataset.tex`", SMALL, "`collisions.pdf`"),
}


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_metric_reference_is_current():
    writer = runpy.run_path(str(ROOT / "docs" / "write_metrics.py"))
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["page"]()


@pytest.fixture(scope="module")
def files(small):
    """Those that the examples read."""
    rows = small.to_pandas()
    in_seconds = rows[["user_id", "item_id", "rating", "timestamp"]].astype({"timestamp": "int64"})
    lines = in_seconds.to_csv(index=False, header=False)
    return {"events.csv": rows.to_csv(index=False), "ratings.dat": lines.replace(",", "::")}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in files.items():
        Path(name).write_text(text)
    names = {}
    exec("\n".join(examples(page)), names)
    assert "sl" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_public_names_are_the_documented_ones(sample):
    rows = re.findall(r"^\| (`.*?) \| (.*)", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    listed = {name: rest for names, rest in rows for name in re.findall(r"`(\w+)`", names)}
    assert sorted(listed) == sorted(sl.__all__)
    split, profile = sl.leave_one_out(sample), sl.profile(sample)
    widgets = [
        sl.DatasetProfiler,
        sl.CollisionViewer,
        sl.SplitComparer,
        sl.ShuffleExperiment,
        sl.ScoreViewer,
    ]
    chart = sl.CollisionViewer(sample).charts["collisions"]
    results = profile, profile.findings[0], sl.audit_split(split), sl.report(sample), chart
    scores = sl.evaluate(split, "markov", baselines=[])
    more = scores, scores.tables["results"], sl.impact(split, causes=[]), profile.findings[0].remedy
    more += (sl.evaluate({"one": split}, "markov", baselines=[]),)
    for each in (sample, split, sl.run_experiment(sample, shuffles=[], seeds=1), *results, *more):
        members = [name for name in dir(each) if name[0] != "_" and hasattr(each, name)]
        assert members == sorted(re.findall(r"`(\w+)`", listed[type(each).__name__]))
    for widget in widgets:
        pages = ["widgets.md", *(["experiments.md"] if widget is sl.ShuffleExperiment else [])]
        text = "".join((ROOT / "docs" / name).read_text("utf-8") for name in pages)
        own = {name for name in dir(widget) if name[0] != "_"} - set(dir(AnyWidget))
        assert {name for name in own if not re.search(rf"`{name}\b|\b{name}\(\)", text)} == set()


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, since importing the libraries takes longer than most of them."""
    manager = AsyncKernelManager()
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


def run(path, kernel, folder, data=None):
    """The kinds of output of the notebook, and the last Markdown that it computed."""
    notebook = nbformat.read(path, as_version=4)
    (setup,) = (cell for cell in notebook.cells if "\nPATH = None" in cell.source)
    setup.source = setup.source.replace("PATH = None", f"PATH = {data and str(data)!r}")
    if data and path.stem == "auditing_a_split":
        (review,) = (cell for cell in notebook.cells if cell.source.startswith("DATA = None"))
        beauty = data.parents[1] / "untimed/s3rec-beauty.txt.gz"
        review.source = review.source.replace("DATA = None", f"DATA = {str(beauty)!r}")
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"%reset -f\n%cd -q {folder}"))
    client = NotebookClient(notebook, km=kernel, timeout=120)
    client.execute()
    client.kc.stop_channels()
    outputs = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    return {kind for each in outputs for kind in each}, outputs[-1]["text/markdown"]


def test_every_notebook_is_tested_and_stored_clean():
    assert sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb")) == sorted(CONCLUSIONS)
    if os.environ.get("CI"):  # elsewhere, JupyterLab may just have saved a reader's run
        for path in NOTEBOOKS.glob("*.ipynb"):
            notebook = nbformat.read(path, as_version=4)
            assert not any(cell.get("outputs") for cell in notebook.cells)
            assert "widgets" not in notebook.metadata


@pytest.mark.parametrize("name", CONCLUSIONS)
def test_notebooks_conclude_on_the_sample(name, kernel, tmp_path):
    kinds, conclusion = run(NOTEBOOKS / f"{name}.ipynb", kernel, tmp_path)
    assert {"application/vnd.jupyter.widget-view+json", "image/png"} <= kinds
    assert CONCLUSIONS[name][0] in conclusion


@pytest.mark.release
@pytest.mark.parametrize("name", CONCLUSIONS)
def test_notebooks_conclude_on_real_data(name, data, kernel, tmp_path):
    _, path, expected = CONCLUSIONS[name]
    assert expected in run(NOTEBOOKS / f"{name}.ipynb", kernel, tmp_path, data / path)[1]
