"""A mock machine. Only its hardware and its processes are fake: denser's pools and rules are real."""

import threading
import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from weakref import WeakSet

import joblib
import psutil
from fakes import eventually, usual_answer

from denser.training import Machine, Outcome, Request, backend
from denser.workers import Crashed, cards, local, machine, pool


class MockMachine:
    """Trainings stay under way until `release`. `training` gives the device of each.

    Each GPU has `card` gigabytes. With `blind`, the backend does not see the GPUs, and with `broken`
    they fail their first step. `fails(process, task)` says whether a training runs out of memory.
    """

    def __init__(self, monkeypatch, tmp_path, cores=32, gigabytes=256, gpus=0, card=80, blind=False, broken=False):  # fmt: skip
        self.broken, self.fails = broken, lambda process, task: False
        monkeypatch.setattr(cards, "nvidia_cards", ([cards.Card("mock", card)] * gpus).copy)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        local.say_once.cache_clear()
        gpus = 0 if blind else gpus
        self.gpus, self.processes, self.most_at_once = gpus, [], 0
        self.released = threading.Event()
        monkeypatch.setattr(joblib, "cpu_count", lambda: cores)
        memory = psutil.virtual_memory()._replace(total=gigabytes * 1e9)
        monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
        monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "no control groups")
        monkeypatch.setattr(local, "_pools", {})
        monkeypatch.setattr(pool, "_open", WeakSet())
        monkeypatch.setattr(pool, "Process", lambda environment: MockProcess(self))
        monkeypatch.setattr(backend, "start", self.start_backend)

    def start_backend(self, device, threads, slot):
        gpu = backend.choose_gpu(device, self.gpus, slot)
        if self.broken and gpu is not None:
            raise Crashed("CUDA_ERROR_INVALID_PTX")
        return Machine("cpu" if gpu is None else f"gpu:{gpu}", ("mock",) * self.gpus)

    @property
    def training(self):
        return Counter(one.device for one in list(self.processes) if one.training)

    @property
    def alive(self):
        return [one for one in self.processes if one.alive]

    def wait_for(self, count):
        """The devices, once so many trainings are under way."""
        eventually(lambda: self.training.total() >= count)
        return self.training

    def release(self):
        self.released.set()


class MockProcess:
    def __init__(self, machine):
        self.machine, self.alive, self.device, self.training = machine, True, None, False
        self.tasks = []
        machine.processes.append(self)

    def run(self, job, on_gpu=False):
        self.tasks.append(type(job.task))
        if not isinstance(job.task, Request):
            try:
                outcome = usual_answer(job.task, job.data)
            except Exception as error:
                return error
            self.device = self.device or outcome.device  # the first task prepares it
            return outcome
        self.training = True
        self.machine.most_at_once = max(self.machine.most_at_once, self.machine.training.total())
        while self.alive and not job.done() and not self.machine.released.is_set():
            time.sleep(0.002)
        time.sleep(0.002)  # long enough for trainings that may overlap to do so
        self.training = False
        if self.machine.fails(self, job.task):
            return Outcome("out-of-memory", "The device ran out of memory.")
        return replace(usual_answer(job.task, job.data), device=self.device)

    def kill(self):
        self.alive = False


def mock_library(name, gpus):
    """What `denser.training.backend` uses of a library, with a GPU for each capability in `gpus`.

    `library.chosen` collects the devices that it was told to use.
    """
    chosen, nothing = [], lambda *arguments: None
    if name == "jax":
        cards = [
            SimpleNamespace(platform="gpu", device_kind="card", compute_capability=level, id=n)
            for n, level in enumerate(gpus)
        ]
        return SimpleNamespace(
            chosen=chosen,
            devices=lambda platform=None: cards,
            config=SimpleNamespace(update=lambda option, card: chosen.append(card.id)),
        )
    on_amd = any(level.startswith("gfx") for level in gpus)
    if name == "torch":
        return SimpleNamespace(
            chosen=chosen,
            set_num_threads=nothing,
            backends=SimpleNamespace(mps=SimpleNamespace(is_available=lambda: not gpus)),
            version=SimpleNamespace(hip="6.2" if on_amd else None),
            cuda=SimpleNamespace(
                device_count=lambda: len(gpus),
                get_device_properties=lambda n: SimpleNamespace(
                    name="card", major=int(gpus[n].removeprefix("gfx")[0])
                ),
                set_device=chosen.append,
            ),
        )
    details = [{} if on_amd else {"compute_capability": (int(level[0]), 0)} for level in gpus]
    config = SimpleNamespace(
        threading=SimpleNamespace(
            set_intra_op_parallelism_threads=nothing, set_inter_op_parallelism_threads=nothing
        ),
        list_physical_devices=lambda kind: list(range(len(gpus))),
        set_visible_devices=lambda cards, kind: chosen.extend(cards),
        experimental=SimpleNamespace(
            set_memory_growth=nothing,
            get_device_details=lambda n: {"device_name": "card", **details[n]},
        ),
    )
    return SimpleNamespace(chosen=chosen, config=config)
