"""The graphics cards of this machine, and what to tell the user when one is not used."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from denser.training import Machine, backend_name

QUERY = ("--query-gpu=name,memory.total", "--format=csv,noheader,nounits")
WITH_CUDA = {
    "tensorflow": 'run {python} -m pip install "tensorflow[and-cuda]" in a terminal',
    "torch": "install PyTorch for CUDA as pytorch.org describes",
    "jax": 'run {python} -m pip install "jax[cuda12]" in a terminal',
}


class Card(NamedTuple):
    """An NVIDIA GPU."""

    name: str
    gigabytes: float  # of memory, or 0 if the driver does not say


@cache
def nvidia_cards() -> list[Card]:
    """Ask NVIDIA's driver for its cards. It knows them even if the backend cannot use them."""
    cards = []
    if program := shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.SubprocessError):
            table = subprocess.check_output([program, *QUERY], text=True, timeout=20)
            for name, _, size in (line.rpartition(", ") for line in table.splitlines()):
                cards.append(Card(name, int(size) * 2**20 / 1e9 if size.isdecimal() else 0))
    return cards


def advice_on(machine: Machine) -> str:
    """If a worker with the device "auto" has left a GPU unused: why, and how to use it."""
    if machine.device != "cpu":
        return ""
    if machine.gpu_error:
        return (
            f"Training uses the CPU, because the GPU ({machine.gpus[0]}) failed a first small step."
            f" A card can be too new for {backend_name()}, so update it or choose another"
            f" KERAS_BACKEND. The error was: {machine.gpu_error}"
        )
    if machine.gpus:
        return 'Training uses the CPU. For large networks, the device "gpu" may be faster.'
    if not nvidia_cards() or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return ""
    remedy = WITH_CUDA[backend_name()].format(python=sys.executable)
    if platform.system() == "Windows":  # where only PyTorch supports CUDA
        remedy = f"{WITH_CUDA['torch']}, set KERAS_BACKEND=torch"
    return (
        f"Training uses the CPU, because {backend_name()} cannot see this machine's GPU"
        f" ({nvidia_cards()[0].name}). To use it, {remedy}, and restart Python."
    )
