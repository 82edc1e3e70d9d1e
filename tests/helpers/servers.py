"""Waiting for a server that a test has started on loopback."""

import re
import socket
import time
from urllib.parse import urlsplit


def wait_until_serving(server, log, find_url):
    """Wait until ``find_url()`` gives an address that accepts connections, and return it.

    JupyterLab and marimo announce their address before they listen on it, so the announcement is
    not enough. If the process ends or takes over a minute, the failure shows its ``log``.
    """
    deadline = time.monotonic() + 60
    while True:
        url = find_url()
        if url and _is_listening(url):
            return url
        assert server.poll() is None, log.read_text()
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


def printed_url(log, pattern):
    """Find an address in the log. Only whole lines count, since the last may be half written."""
    whole_lines = log.read_bytes().rpartition(b"\n")[0].decode()
    found = re.search(pattern, whole_lines)
    return found[0] if found else None


def _is_listening(url):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0
