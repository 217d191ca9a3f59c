"""Evolving in the background, so that a notebook stays free."""

import threading
from collections.abc import Callable


class BackgroundThread:
    """Runs one piece of work at a time in a thread, and remembers how it ended."""

    def __init__(self) -> None:
        self.pausing = threading.Event()  # end after this generation
        self.stopping = threading.Event()  # end now
        self.error: Exception | None = None
        self._thread: threading.Thread | None = None

    @property
    def busy(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    @property
    def is_caller(self) -> bool:
        """Whether the caller is the background thread itself."""
        return self._thread is threading.current_thread()

    def forget_requests(self) -> None:
        self.pausing.clear()
        self.stopping.clear()

    def start(self, work: Callable[[], object]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self.error = error

        self.error = None
        self.forget_requests()
        self._thread = threading.Thread(target=guarded, name="denser-player", daemon=True)
        self._thread.start()

    def wait(self) -> None:
        while self._thread and self._thread.is_alive():
            self._thread.join(0.1)  # in slices, so that an interrupt gets through on Windows
        if self.error:
            raise self.error
