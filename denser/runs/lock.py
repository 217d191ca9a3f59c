"""One writer for each run. The system frees the lock of a process that has died."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from denser.errors import DenserError
from denser.runs.store import Store


class WriterLock:
    """Held by this process, on behalf of any of its threads."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.lock = FileLock(store.folder / "writer.lock", timeout=0, thread_local=False)
        self.holder = store.folder / "writer.txt"

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            self.lock.acquire()
        except Timeout:
            who = self.holder.read_text("utf-8") if self.holder.is_file() else "another process"
            raise DenserError(
                f"{self.store.folder} is being written by {who}."
                " Stop that first, or only follow the run, with Run.open or `denser show`."
            ) from None
        except OSError as error:
            raise self.store.write_error(error) from None
        try:
            if self.lock.lock_counter == 1:
                self.sign()
            yield
        finally:
            if self.lock.lock_counter == 1:
                self.holder.unlink(missing_ok=True)
            self.lock.release()

    def sign(self) -> None:
        try:
            self.holder.unlink(missing_ok=True)  # never write through a link that came with the run
            self.holder.write_text(f"process {os.getpid()} on {socket.gethostname()}", "utf-8")
        except OSError as error:
            raise self.store.write_error(error) from None
