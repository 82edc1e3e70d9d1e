"""This module serves the widgets as a web page, through Voilà."""

import json
import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import DataError

_PAGE = "from splitlight_widgets.widgets.app import page\n\npage({folder!r})"
# Voilà's page would fetch icons from a CDN, which the widgets do not use.
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
_SETTINGS = {"headers": {"Content-Security-Policy": _POLICY}}
# A closing page asks the server to end its kernel, and authenticates with the XSRF cookie.
# Tornado sends that cookie only if a handler reads its token, which Voilà's handler never does.
_VOILA = """
from traitlets.config import Config
from voila.app import Voila

def send_xsrf_cookie(handler, **_):
    handler.xsrf_token

Voila.launch_instance(config=Config(VoilaConfiguration={"prelaunch_hook": send_xsrf_cookie}))
"""


def serve(folder: Path, port: int, open_browser: bool) -> int:
    """Serve the app until it is stopped. Each visit has a kernel for as long as its page lasts."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Name the one that holds your logs.")
    if not find_spec("voila"):
        raise DataError(
            'The app needs Voilà. Install it with: pip install "splitlight_widgets[app]"'
        )
    with TemporaryDirectory() as scratch:
        notebook = Path(scratch, "splitlight.ipynb")
        notebook.write_text(json.dumps(_notebook(folder.resolve())))
        # Another environment's "python3" kernel must not take the place of this one.
        kernel = Path(scratch, "kernels", "splitlight", "kernel.json")
        kernel.parent.mkdir(parents=True)
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        # The kernel must not import .py files that lie in a data folder.
        launch.append("--IPKernelApp.ignore_cwd=True")
        kernel.write_text(json.dumps({"argv": launch, "language": "python", "display_name": "app"}))
        command = [
            *(sys.executable, "-P", "-c", _VOILA, str(notebook)),
            *("--Voila.ip=127.0.0.1", f"--port={port}", f"--Voila.open_browser={open_browser}"),
            *("--Voila.auto_token=True", "--VoilaConfiguration.file_denylist=.*"),
            f"--Voila.tornado_settings={_SETTINGS!r}",
            # A tab that closes without telling the server must not keep its data in memory.
            "--MappingKernelManager.cull_idle_timeout=1800",
            "--preheat_kernel=False",
        ]
        paths = os.pathsep.join(filter(None, [scratch, os.environ.get("JUPYTER_PATH")]))
        environment = os.environ | {"JUPYTER_PATH": paths}
        with subprocess.Popen(command, env=environment) as server:
            signal.signal(signal.SIGTERM, lambda *_: server.terminate())
            try:
                return server.wait()
            except KeyboardInterrupt:
                server.terminate()
                server.wait()
                return 0


def _notebook(folder: Path) -> dict[str, object]:
    """Return a notebook whose only cell shows the app's page for the folder."""
    cell = {"cell_type": "code", "id": "page", "metadata": {}, "outputs": []}
    kernel = {"name": "splitlight", "display_name": "app", "language": "python"}
    return {
        "cells": [cell | {"execution_count": None, "source": _PAGE.format(folder=str(folder))}],
        "metadata": {"kernelspec": kernel, "title": "SplitLight widgets"},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
