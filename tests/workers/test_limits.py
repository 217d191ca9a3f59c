import os
import sys
import time

import pytest

from denser.training import Machine, WorkerLimits
from denser.workers import Pool, watchdog
from denser.workers.job import OutOfMemory, TimedOut


def watched(work, stall=60, gigabytes=1):
    work.watch = WorkerLimits(stall, gigabytes)
    pool = Pool(lambda slot: Machine("cpu", ()), {}).grow(1)
    try:
        return pool.submit(work, None).result()
    finally:
        pool.close()


@pytest.mark.parametrize("through_launcher", [False, True])
def test_a_task_that_eats_memory_is_killed(through_launcher, tmp_path, monkeypatch):
    if through_launcher and os.name == "posix":  # as Python in a virtual environment on Windows
        launcher = tmp_path / "python"
        launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
        launcher.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(launcher))

    def eat(data, report):
        hoard = []
        while len(hoard) < 60:
            hoard.append(b"x" * 50_000_000)
            time.sleep(0.02)

    with pytest.raises(OutOfMemory, match=r"more than 0\.1 GB"):
        watched(eat, gigabytes=0.1)


def test_only_silence_is_a_timeout_and_sleep_is_not():
    with pytest.raises(TimedOut):
        watched(lambda data, report: time.sleep(600), stall=0.3)
    dog = watchdog.Watchdog(0, WorkerLimits(5, 1), on_gpu=False)
    dog.looked -= 3600
    assert dog.look() is None
