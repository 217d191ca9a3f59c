"""One worker process, seen from its parent."""

import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

import cloudpickle

from denser.workers.job import Crashed, Job
from denser.workers.watchdog import Watchdog

GRACE = 1.0  # seconds that a cancelled task gets before its process is killed
PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from denser.workers.child import main; main()"


class Died(Crashed):
    """The process ended in the middle of a task."""


class Process:
    """A new worker process, with these variables added to its `environment`."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115  closed by kill()
        self.popen = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=os.environ | environment,
            # Out of reach of Ctrl-C and Jupyter's interrupt, which go to the whole group.
            process_group=0 if os.name == "posix" else None,
        )
        # In a virtual environment on Windows, that starts a launcher, and the launcher starts
        # Python. So the worker sends its own process id before anything else.
        self.pid = self.popen.pid
        self.data_keys: list[str] = []
        self.messages: queue.Queue[tuple[str, Any]] = queue.Queue()
        threading.Thread(target=self.listen, name="denser-pipe", daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.popen.poll() is None

    def listen(self) -> None:
        assert self.popen.stdout
        with self.popen.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.messages.put(pickle.load(pipe))
        self.messages.put(("gone", None))

    def send(self, order: Any) -> None:
        assert self.popen.stdin
        with suppress(OSError, ValueError):  # a dead process is noticed by `listen`
            pickle.dump(order, self.popen.stdin, protocol=5)
            self.popen.stdin.flush()

    def run(self, job: Job, on_gpu: bool = False) -> Any:
        """The job's outcome: a result or an error. None if the job was stopped meanwhile."""
        key = getattr(job.data, "key", "")
        self.send((cloudpickle.dumps(job.task), key, None if key in self.data_keys else job.data))
        watch = getattr(job.task, "watch", None)
        watchdog = Watchdog(self.pid, watch, on_gpu) if watch else None
        kill_at = None
        while True:
            if watchdog and (offence := watchdog.look()):
                self.kill()
                return offence
            if job.done() and not kill_at:
                self.send("cancel")
                kill_at = time.monotonic() + GRACE
            if kill_at and time.monotonic() > kill_at:
                self.kill()
                return None
            try:
                kind, value = self.messages.get(timeout=0.05)
            except queue.Empty:
                continue
            if kind == "pid":
                self.pid = value
            elif kind == "progress":
                job.advance(value)
                if watchdog:
                    watchdog.silence = 0
            elif kind == "done":
                outcome, self.data_keys = value
                return outcome
            else:
                return self.cause_of_death()

    def cause_of_death(self) -> Died:
        code = self.popen.wait()
        last_lines = [""]
        with suppress(ValueError):  # the log is closed if the pool was
            self.log.seek(max(self.log.seek(0, os.SEEK_END) - 2000, 0))
            last_lines += self.log.read().decode(errors="replace").strip().splitlines()
        self.kill()
        if code == -9:
            return Died("The worker was killed (signal 9), perhaps for lack of memory.")
        how = f"signal {-code}" if code < 0 else f"exit status {code}"
        return Died(f"The worker died ({how}). {last_lines[-1][:300]}".strip())

    def kill(self) -> None:
        assert self.popen.stdin
        self.popen.kill()
        self.popen.wait()
        self.log.close()
        with suppress(OSError):
            self.popen.stdin.close()
