import time
from dataclasses import dataclass

import pytest

from denser.training import Machine, WorkerLimits
from denser.workers import Pool, machine, watchdog
from denser.workers.job import OutOfMemory, TimedOut


def watched(work, stall=60, gigabytes=1):
    work.watch = WorkerLimits(stall, gigabytes)
    pool = Pool(lambda slot: Machine("cpu", ()), {}).grow(1)
    try:
        return pool.submit(work, None).result()
    finally:
        pool.close()


def test_a_task_that_eats_memory_is_killed():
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


@dataclass
class Memory:
    total: float


@pytest.mark.parametrize(
    ("files", "cores", "workers"),
    [
        ({}, 16, 4),
        ({"cpu.max": "max 100000", "memory.max": "max"}, 16, 4),
        ({"cpu.max": "150000 100000"}, 2, 2),
        ({"memory.max": "3000000000"}, 16, 1),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3, 3),
    ],
)
def test_the_workers_of_an_8_gb_machine_follow_from_its_containers_limits(
    tmp_path, monkeypatch, files, cores, workers
):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda pid: range(16), raising=False)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: Memory(8e9))
    assert (machine.cores(), machine.default_count(1, Machine("cpu", ()))) == (cores, workers)


def test_a_gpu_takes_several_small_networks_or_one_large(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 64)
    monkeypatch.setattr(machine, "usable_gigabytes", lambda: 200)
    gpus = Machine("gpu:0", ("first", "second"))
    assert [machine.default_count(1, gpus, flops) for flops in (1e6, 1e9)] == [8, 2]
