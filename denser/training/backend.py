"""Setting a process up for training: the Keras backend, its threads and its device."""

import gc
import os
import platform
import re
from importlib import import_module
from typing import Any, NamedTuple

from denser.errors import DenserError
from denser.wording import counted, suggest

BACKENDS = ("tensorflow", "torch", "jax")


class Machine(NamedTuple):
    """What a worker found when it started."""

    device: str  # the one that it uses: "cpu" or "gpu:N"
    gpus: tuple[str, ...]  # the names of all that the backend sees


current = Machine("cpu", ())


def backend_name() -> str:
    name = os.environ.get("KERAS_BACKEND") or "tensorflow"
    if name not in BACKENDS:
        raise DenserError(f"KERAS_BACKEND cannot be {name}. {suggest(name, BACKENDS)}")
    return name


def check_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|gpu(:\d{1,3})?", device):
        raise DenserError(f"The device cannot be {device}. Use auto, cpu, gpu, or gpu:N from 0.")
    return device


def choose_gpu(device: str, gpus: int, slot: int) -> int | None:
    """The GPU for worker number `slot`, or None for the CPU."""
    if device == "cpu" or (device == "auto" and not gpus):
        return None
    number = device.partition(":")[2]
    if int(number or 0) >= gpus:
        raise DenserError(
            f"The device {device} was asked for, but {backend_name()} sees {counted(gpus, 'GPU')}."
            " Use the device cpu or auto, or run `denser doctor` to see what is missing."
        )
    return int(number) if number else slot % gpus


def start(device: str, threads: int, slot: int) -> Machine:
    """Call this once in a new worker, before anything has imported Keras."""
    global current
    name = os.environ["KERAS_BACKEND"] = backend_name()
    os.environ["OMP_NUM_THREADS"] = str(threads)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # workers share a GPU
    if platform.machine().lower() in ("x86_64", "amd64"):
        # TensorFlow leaves oneDNN off on processors without AVX-512, where it is also far faster.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    try:
        library = import_module(name)
    except ImportError as error:
        raise DenserError(f"Cannot load {name}: {error}. Try: pip install {name}") from None

    set_up = {"tensorflow": start_tensorflow, "torch": start_torch, "jax": start_jax}[name]
    gpus, chosen = set_up(library, device, threads, slot)
    import_module("denser.training.loop")
    gc.freeze()  # the collection after each training then skips the libraries' objects
    current = Machine("cpu" if chosen is None else f"gpu:{chosen}", tuple(gpus))
    return current


def start_tensorflow(tf: Any, device: str, threads: int, slot: int) -> tuple[list[str], int | None]:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    gpus = tf.config.list_physical_devices("GPU")
    chosen = choose_gpu(device, len(gpus), slot)
    tf.config.set_visible_devices([] if chosen is None else [gpus[chosen]], "GPU")
    if chosen is None:
        # On the CPU, optimising the graph costs more than it gains.
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    else:
        tf.config.experimental.set_memory_growth(gpus[chosen], True)
    details = tf.config.experimental.get_device_details
    return [details(gpu).get("device_name", gpu.name) for gpu in gpus], chosen


def start_torch(torch: Any, device: str, threads: int, slot: int) -> tuple[list[str], int | None]:
    torch.set_num_threads(threads)
    gpus = [torch.cuda.get_device_name(n) for n in range(torch.cuda.device_count())]
    chosen = choose_gpu(device, len(gpus), slot)
    os.environ["KERAS_TORCH_DEVICE"] = "cpu" if chosen is None else f"cuda:{chosen}"
    return gpus, chosen


def start_jax(jax: Any, device: str, threads: int, slot: int) -> tuple[list[str], int | None]:
    gpus = [found for found in jax.devices() if found.platform == "gpu"]
    chosen = choose_gpu(device, len(gpus), slot)
    jax.config.update(
        "jax_default_device", jax.devices("cpu")[0] if chosen is None else gpus[chosen]
    )
    return [gpu.device_kind for gpu in gpus], chosen
