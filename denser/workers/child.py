"""The program of a worker process: read tasks from one pipe, and write answers to another."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from typing import IO, Any

import cloudpickle

from denser.errors import DenserError, UnusableCheckpoint
from denser.training import Progress
from denser.workers.job import Crashed

REPORT_INTERVAL = 0.1
DATA_SETS_KEPT = 3  # a search's, a retraining's and a test's


class Cancelled(BaseException):
    """Unwinds a task, past any `except Exception` in it."""


class Child:
    """Does the tasks that come through the pipe `orders`, and writes to the pipe `answers`."""

    def __init__(self, orders: IO[bytes], answers: IO[bytes]) -> None:
        self.orders, self.answers = orders, answers
        self.tasks: queue.Queue[tuple[bytes, str, Any]] = queue.Queue()
        self.cancelled = threading.Event()
        self.last_report = 0.0

    def listen(self) -> None:
        """The pipe closes when the parent ends, even by `kill -9`, and this process ends too."""
        try:
            while True:
                order = pickle.load(self.orders)
                if order == "cancel":
                    self.cancelled.set()
                else:
                    self.cancelled.clear()
                    self.tasks.put(order)
        finally:
            os._exit(0)

    def send(self, kind: str, value: Any) -> None:
        self.answers.write(cloudpickle.dumps((kind, value)))
        self.answers.flush()

    def report(self, progress: Progress) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        if progress.checkpoint or time.monotonic() - self.last_report > REPORT_INTERVAL:
            self.last_report = time.monotonic()
            self.send("progress", progress)

    def work(self) -> None:
        data_sets: dict[str, Any] = {}
        while True:
            task, key, data = self.tasks.get()
            if data is not None:
                data_sets = dict(list(data_sets.items())[1 - DATA_SETS_KEPT :]) | {key: data}
            try:
                outcome = pickle.loads(task)(data_sets.get(key), self.report)
            except Cancelled:
                outcome = None
            except DenserError as error:
                kind = UnusableCheckpoint if isinstance(error, UnusableCheckpoint) else DenserError
                outcome = kind(str(error))  # other kinds take more than a message to unpickle
            except Exception as error:
                summary = traceback.format_exception_only(error)[0].strip()[:500]
                outcome = Crashed(summary)
                outcome.add_note(traceback.format_exc())
            self.send("done", (outcome, list(data_sets)))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)  # the notebook and the browser come first
    # Keep the pipes private: libraries print to standard output.
    child = Child(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    child.send("pid", os.getpid())
    threading.Thread(target=child.listen, daemon=True).start()
    child.work()
