"""The views outside JupyterLab, and without a kernel."""

import re
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import nbformat
import pytest
from lab import Notebook, button, chart
from nbclient import NotebookClient
from paths import ROOT
from playwright.sync_api import expect
from servers import printed_url, wait_until_serving

pytestmark = pytest.mark.browser

MARIMO = """
import marimo
app = marimo.App()

@app.cell
def _():
    import splitlight_widgets as sl
    log = sl.preprocess(sl.sample(), sample_users=600)
    sl.DatasetProfiler(log)
    return log, sl

@app.cell
def _(log, sl):
    sl.ShuffleExperiment(log, shuffles=["history"], seeds=3)
    return
"""


def test_marimo(browser, tmp_path):
    (tmp_path / "app.py").write_text(MARIMO)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "marimo", "run", "app.py", "--headless", "--port", str(port)]
    printed = tmp_path / "marimo.log"
    with printed.open("w") as log, subprocess.Popen(command, cwd=tmp_path, stdout=log) as server:
        try:
            url = wait_until_serving(
                server, printed, lambda: printed_url(printed, r"http://\S+:\d+")
            )
            with closing(browser.new_page(viewport={"width": 1000, "height": 2000})) as page:
                page.goto(url)
                profiler, experiment = (page.locator(".sl-root").nth(n) for n in range(2))
                expect(profiler.locator(".sl-cards")).to_have_css("display", "grid")
                expect(profiler).to_contain_text("baseline's NDCG@10")
                button(experiment, "Start").click()
                expect(experiment).to_contain_text("so order matters")
                chart(experiment, "scores").get_by_title("Download").click()
                with page.expect_download() as download:
                    button(experiment, "CSV").click()
                assert "history" in Path(download.value.path()).read_text()
        finally:
            server.terminate()


def test_saved_state_without_a_kernel_says_so_and_takes_no_input(browser, server):
    cell = "import splitlight_widgets as sl; sl.CollisionViewer('sample.parquet')"
    executed = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    NotebookClient(executed, resources={"metadata": {"path": server["root_dir"]}}).execute()
    assert "image/png" in executed.cells[0].outputs[-1].data
    book = Notebook(browser, server, executed.cells, metadata=executed.metadata)
    view = book.widget()
    expect(view).to_contain_text("This view has no kernel")
    expect(button(view, "day")).to_be_disabled()
    expect(chart(view, "collisions")).to_contain_text("own timestamp")
    expect(view).to_have_attribute("aria-busy", "false")
    book.close()


@pytest.mark.parametrize(
    "page",
    [
        '<div class="output_container">{view}</div><div class="output_container"><img></div>',
        '<div>{view}</div><div><img width="681"></div>',
    ],
    ids=["as VS Code lays outputs out", "a page for each cell, as in Colab"],
)
def test_the_still_picture_is_hidden_beside_a_live_view(browser, page):
    css = (ROOT / "splitlight_widgets" / "static" / "views.css").read_text()
    with closing(browser.new_page()) as shown:
        for has_still, display in (("true", "none"), ("false", "inline")):
            view = f'<div class="sl-root" data-still="{has_still}"></div>'
            shown.set_content(f"<style>{css}</style>{page.format(view=view)}")
            expect(shown.locator("img")).to_have_css("display", re.compile(display))
