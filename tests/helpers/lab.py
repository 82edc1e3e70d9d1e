"""A real Jupyter server on loopback, and its JupyterLab or Notebook 7 in headless Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
from jupyter_server.serverapp import list_running_servers
from paths import ROOT
from playwright.sync_api import expect, sync_playwright
from servers import wait_until_serving

expect.set_options(timeout=30_000)

BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
QUIET = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
    "@jupyterlab/codemirror-extension/plugin": {"defaultConfig": {"cursorBlinkRate": 0}},
}
AXE = ROOT / "js" / "node_modules" / "axe-core" / "axe.min.js"
# anywidget's report that the page was busy for 2 s. test_lifetime.py shows that views work on.
LATE_START = "[anywidget] Failed to initialize model."
PANEL = "jupyterapp.shell.currentWidget"
WIDTH, HEIGHT = 1200, 1400
CLOSE_ALL = """
from ipywidgets.widgets.widget import _instances
for each in [*_instances.values()]:
    if type(each).__name__ not in ("Runtime", "Layout"):
        each.close()
%reset -f
"""


def find_chromium():
    """The headless shell comes first: it has no window or toolbars to draw."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        if firefox := os.environ.get("SPLITLIGHT_FIREFOX"):  # a stock build, driven through BiDi
            yield _firefox(playwright, firefox)
            return
        yield playwright.chromium.launch(executable_path=find_chromium(), args=BROWSER_FLAGS)


def _firefox(playwright, path):
    """A preference stands in for the clipboard's permission."""
    preferences = {"dom.events.testing.asyncClipboard": True}
    browser = playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences
    )
    new_page = browser.new_page
    browser.new_page = lambda permissions=(), **options: new_page(**options)
    return browser


@contextmanager
def jupyterlab(folder, python=sys.executable):
    """Yields the server's address and token. All its state stays under ``folder``."""
    homes = {
        name: str(folder / f".{name.lower()}")
        for name in (
            "JUPYTER_CONFIG_DIR",
            "JUPYTER_RUNTIME_DIR",
            "JUPYTERLAB_SETTINGS_DIR",
            "JUPYTERLAB_WORKSPACES_DIR",
            "IPYTHONDIR",
        )
    }
    for plugin, values in QUIET.items():
        settings = Path(homes["JUPYTERLAB_SETTINGS_DIR"], f"{plugin}.jupyterlab-settings")
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(json.dumps(values))
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"),
        *("--LabApp.extension_manager=readonly", f"--ServerApp.root_dir={folder}"),
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with (folder / ".server.log").open("w") as log:
        server = subprocess.Popen(
            [python, "-m", "jupyterlab", *options],
            env=os.environ | homes | {"JUPYTER_TOKEN": secrets.token_hex()},
            stdout=log,
            stderr=log,
        )

    def record():
        """Jupyter's own listing passes over a record that is still being written."""
        return next(list_running_servers(homes["JUPYTER_RUNTIME_DIR"]), {})

    try:
        wait_until_serving(server, folder / ".server.log", lambda: record().get("url"))
        yield record()
    finally:
        server.terminate()
        server.wait(30)


class Notebook:
    """A new notebook with its own kernel. ``problems`` gathers errors and outside requests.

    A ``page`` that an earlier notebook was in keeps its JupyterLab, which takes seconds to load.
    """

    def __init__(
        self, browser, server, cells, width=WIDTH, height=HEIGHT, lab=True, page=None, metadata=None
    ):
        self.name = f"{secrets.token_hex(4)}.ipynb"
        self.path = Path(server["root_dir"], self.name)
        kernel = {"name": "python3", "display_name": "Python 3"}
        cells = [nbformat.v4.new_code_cell(c) if isinstance(c, str) else c for c in cells]
        about = {**(metadata or {}), "kernelspec": kernel}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=about), self.path)
        self.page, self._owns_page = page or browser.new_page(), page is None
        self.page.set_viewport_size({"width": width, "height": height})
        self.problems = []
        self._listeners = {
            "pageerror": self._thrown,
            "console": self._heard,
            "request": lambda request: self._saw(request.url, server["url"]),
        }
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        if self.page.url.startswith(server["url"]):
            self.command("docmanager:open", path=self.name)
            self._wait_for_kernel()
            return
        place = f"lab/workspaces/{self.path.stem}/tree" if lab else "notebooks"
        self.page.goto(f"{server['url']}{place}/{self.name}?token={server['token']}")
        self._wait_for_kernel()
        if metadata:  # saved widgets are drawn only in a trusted notebook
            self.page.evaluate(f"{{ for (const cell of {PANEL}.model.cells) cell.trusted = true }}")
        if lab:
            self.command("application:toggle-left-area")

    def clear(self):
        """Leave no widget, name or flag file of this test behind."""
        self.python(CLOSE_ALL)
        for flag in self.path.parent.glob("*.go"):
            flag.unlink()
        expect(self.page.locator(".sl-root")).to_have_count(0)
        return self

    def refill(self, cells, width=WIDTH, height=HEIGHT):
        self.problems.clear()
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.mouse.move(0, 0)
        script = f"""sources => {{
            const shared = {PANEL}.model.sharedModel, old = shared.cells.length;
            shared.insertCells(old, sources.map((source) => ({{ cell_type: "code", source }})));
            shared.deleteCellRange(0, old);
        }}"""
        self.page.evaluate(script, cells)
        return self

    def _thrown(self, error):
        on_any_notebook = "reading 'schema'" in str(error)  # in Notebook 7.7
        if not on_any_notebook and str(error) != LATE_START:
            self.problems.append(str(error))

    def _heard(self, message):
        ours = "blob:" in message.location["url"] or "[anywidget]" in message.text
        if message.type in ("error", "warning") and ours:
            self.problems.append(message.text)

    def _saw(self, url, home):
        if url.startswith("http") and not url.startswith(home):
            self.problems.append(f"Request to {url}")

    def _wait_for_kernel(self):
        kernel = f"window.{PANEL.replace('.', '?.')}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'", timeout=60_000)
        self.python("pass")

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def run_cell(self, index):
        self.page.evaluate(f"index => {{ {PANEL}.content.activeCellIndex = index }}", index)
        self.command("notebook:run-cell")

    def run_all(self):
        self.command("notebook:run-all-cells")
        errors = self.page.locator("[data-mime-type$='stderr']").all_inner_texts()
        assert not errors, errors[0]
        return self

    def python(self, code):
        """Run code in the notebook's kernel, outside any cell, and return what it prints."""
        printed, reply = self.page.evaluate(
            f"""async code => {{
                const run = {PANEL}.sessionContext.session.kernel.requestExecute({{ code }});
                let printed = "";
                run.onIOPub = (message) => {{ printed += message.content.text ?? "" }};
                const reply = await run.done;
                return [printed, reply.content];
            }}""",
            code,
        )
        assert reply["status"] == "ok", reply["traceback"]
        return printed.strip()

    def value(self, expression):
        """What the expression prints, after any progress bar that it drew and then erased."""
        return self.python(f"print({expression})").rpartition("\r")[2]

    def widget(self, index=0):
        view = self.page.locator(".sl-root").nth(index)
        expect(view).to_be_visible()
        self.settle()
        return view

    def settle(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(done))")
        busy = ".sl-root[aria-busy=true]:visible, .sl-figure[aria-busy=true]:visible"
        expect(self.page.locator(busy)).to_have_count(0)

    def violations(self, view, rule=None):
        """What axe finds wrong with a view, contrast and keyboard use included."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text(encoding="utf-8"))
        options = {"resultTypes": ["violations"]} | ({"runOnly": [rule]} if rule else {})
        script = "async (root, options) => (await axe.run(root, options)).violations"
        return [(v["id"], v["nodes"][0]["html"][:200]) for v in view.evaluate(script, options)]

    def set_theme(self, theme):
        self.command("apputils:change-theme", theme=f"JupyterLab {theme.capitalize()}")
        expect(self.page.locator("body")).to_have_attribute(
            "data-jp-theme-light", str(theme == "light").lower()
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        self.settle()

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self._wait_for_kernel()

    def close(self):
        self.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
        if self._owns_page:
            self.page.close()
            return
        self.page.evaluate(f"{PANEL}.dispose()")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)


def tab(view, name):
    """Open a tab by its label. A group lists the labels of its tabs in its title."""
    wanted = view.get_by_role("tab", name=name, exact=True)
    group = view.locator(".sl-tabs").get_by_title(re.compile(f"(^|, ){re.escape(name)}(,|$)"))
    expect(wanted.or_(group).first).to_be_visible()
    if not wanted.count():
        group.click()
    wanted.click()


def tab_labels(view):
    """The labels of all tabs from left to right, with those of a group in the group's place."""
    titles = "tabs => tabs.map((each) => each.title || each.textContent)"
    return ", ".join(view.locator(".sl-tabs [role=tab]").evaluate_all(titles)).split(", ")


def button(view, name):
    return view.get_by_role("button", name=name, exact=True)


def chart(view, name):
    return view.locator(f"[data-chart={name}]")


def type_into(view, label, text):
    field = view.get_by_label(label, exact=True).and_(view.locator("input"))
    field.fill(text)
    field.press("Enter")


def point(locator, across=0.5):
    box = locator.bounding_box()
    return box["x"] + across * box["width"], box["y"] + box["height"] / 2
