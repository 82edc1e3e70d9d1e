"""A worker is a process that trains networks, one after another, on one thread.

XLA's sums depend on its number of threads, so results stay the same only if that is fixed, and
it can be fixed only before the backend loads. More cores therefore mean more workers. A process
of its own also ends at once when stopped, frees its GPU, and cannot take the kernel down.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

from ...models.model import installed_backend
from ...models.training import Training
from .outcomes import Epoch, Outcome
from .trial import Report, Trial

_FIXED = {
    **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "PJRT_NPROC"), "1"),
    **dict.fromkeys(("NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
}
_DEFAULTS = {
    "TF_CPP_MIN_LOG_LEVEL": "2",
    # Workers share a GPU, so none may claim all of its memory.
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    # Otherwise glibc gives each step's scratch memory back, and half the time goes on page faults.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


class Worker:
    """This starts a worker process, and exchanges pickled messages with it through pipes."""

    def __init__(self) -> None:
        defaults = _DEFAULTS | {"KERAS_BACKEND": installed_backend() or ""}
        path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=defaults | dict(os.environ) | _FIXED | path,
            start_new_session=True,  # An interrupt meant for a notebook cell must not reach it.
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def perform(
        self,
        trial: Trial,
        kind: str,
        size: Training,
        report: Report,
        fitted: tuple[bytes, Sequence[Epoch]] | None,
    ) -> tuple[dict[str, Outcome], bytes]:
        """Run a trial in the process, and return its outcomes and the pickled network.

        The network can be passed back in ``fitted`` to be scored again. Its bytes are empty unless
        this call trained it successfully.
        """
        asking, hearing = (
            cast(IO[bytes], self._process.stdin),
            cast(IO[bytes], self._process.stdout),
        )
        try:
            pickle.dump((trial, kind, size, fitted), asking)
            asking.flush()
            while isinstance(message := pickle.load(hearing), Epoch):
                report(message)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.kill()
            code = self._process.wait()
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
            cause = lines[-1] if lines and code > 0 else "It may have run out of memory."
            raise ChildProcessError(f"Training ended with code {code}. {cause}") from error
        return cast(tuple[dict[str, Outcome], bytes], message)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._log, self._process:
            pass
