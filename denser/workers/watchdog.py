"""Noticing a training that hangs or uses too much memory."""

import time
from contextlib import suppress

import psutil

from denser.training import WorkerLimits
from denser.workers.job import Crashed, OutOfMemory, TimedOut

# GB beyond the limit, for the data and for what libraries load on first use. CUDA's are large.
ALLOWANCE = {False: 0.7, True: 5.0}
LONGEST_TICK = 1.0  # a longer gap between two looks means that the machine slept


class Watchdog:
    """Holds the process `pid` to the limits in `watch`, for the time of one task."""

    def __init__(self, pid: int, watch: WorkerLimits, on_gpu: bool) -> None:
        self.pid, self.watch = pid, watch
        self.most = self.gigabytes() + watch.gigabytes + ALLOWANCE[on_gpu]
        self.silence, self.looked = 0.0, time.monotonic()

    def gigabytes(self) -> float:
        with suppress(psutil.Error):
            return psutil.Process(self.pid).memory_info().rss / 1e9
        return 0.0

    def look(self) -> Crashed | None:
        """The limit that the process has broken, as an error; or None."""
        now = time.monotonic()
        self.silence, self.looked = self.silence + min(now - self.looked, LONGEST_TICK), now
        if self.silence > self.watch.stall:
            return TimedOut(f"It made no training step for {self.watch.stall:g} s (max_stall).")
        if self.gigabytes() > self.most:
            return OutOfMemory(f"It took more than {self.watch.gigabytes:g} GB (max_gigabytes).")
        return None
