"""A worker process runs this program, which reads trials and writes epochs and outcomes."""

import gc
import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import Any


def main() -> None:
    # The backends print, so messages get a pipe of their own before those load.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(1)  # The parent process has gone, so nobody waits for the run.

    def send(message: object) -> None:
        if message is not None:
            pickle.dump(message, answers)
            answers.flush()

    # A backend has a million objects, and each full collection would walk through them.
    gc.disable()
    from ...models.neural.backend import device
    from ...models.neural.neural_model import NeuralModel

    gc.freeze()
    gc.enable()

    threading.Thread(target=listen, daemon=True).start()
    while True:
        trial, kind, size, fitted = requests.get()
        model, curve = (
            (pickle.loads(fitted[0]), fitted[1]) if fitted else (NeuralModel(kind, size), ())
        )
        outcomes = trial.perform(model, send, device(), curve)
        is_new = not fitted and outcomes[trial.conditions[0]].status == "done"
        send((outcomes, pickle.dumps(model) if is_new else b""))


if __name__ == "__main__":
    main()
