"""One writer for each run. The system frees the lock of a process that has died."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from denser.errors import DenserError
from denser.store.database import Store
from denser.writing import WriteError, write_file


class WriterLock:
    """Held by this process, on behalf of any of its threads."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.lock = FileLock(store.folder / "writer.lock", timeout=0, thread_local=False)
        self.holder = store.folder / "writer.txt"
        self.users = 0
        self.counting = threading.Lock()  # two threads that took the file at once would collide

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.counting:
            if not self.users:
                self.acquire()
            self.users += 1
        try:
            yield
        finally:
            with self.counting:
                self.users -= 1
                if not self.users:
                    self.holder.unlink(missing_ok=True)
                    self.lock.release()

    def acquire(self) -> None:
        self.store.inside("writer.lock")
        try:
            self.lock.acquire()
            self.holder.unlink(missing_ok=True)  # never write through a link that came with the run
            write_file(self.holder, f"process {os.getpid()} on {socket.gethostname()}")
        except Timeout:
            who = self.holder.read_text("utf-8") if self.holder.is_file() else "another process"
            raise DenserError(
                f"{self.store.folder} is being written by {who}."
                " Stop that first, or only follow the run, with Run.open or `denser show`."
            ) from None
        except (OSError, WriteError) as error:
            self.lock.release()
            raise self.store.write_error(error) from None
