"""The browser tests wait for a server that is slow at each step of its start."""

import sys
import urllib.request

import lab
import pytest

# This stands in for `python -m jupyterlab`, and pauses between the steps of its start.
SLOW_LAB = """
import http.server, json, os, pathlib, time
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler, False)
server.server_bind()
print("Jupyter Server is running at:", flush=True)
record = pathlib.Path(os.environ["JUPYTER_RUNTIME_DIR"], f"jpserver-{os.getpid()}.json")
record.parent.mkdir()
record.touch()
time.sleep(0.4)
url = f"http://127.0.0.1:{server.server_port}/"
record.write_text(json.dumps({"pid": os.getpid(), "url": url}))
time.sleep(0.4)
server.server_activate()
server.serve_forever()
"""


def program(folder, source):
    path = folder / "python"
    path.write_text(f"#!{sys.executable}\n{source}")
    path.chmod(0o700)
    return path


def test_jupyterlab_is_used_only_once_its_record_is_whole_and_it_listens(tmp_path):
    with (
        lab.jupyterlab(tmp_path, python=program(tmp_path, SLOW_LAB)) as record,
        urllib.request.urlopen(record["url"]) as answer,
    ):
        assert answer.status == 200


def test_a_server_that_ends_shows_its_log(tmp_path):
    python = program(tmp_path, "raise SystemExit('no free port')")
    with pytest.raises(AssertionError, match="no free port"), lab.jupyterlab(tmp_path, python):
        pass
