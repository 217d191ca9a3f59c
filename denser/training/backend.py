"""Setting a process up for training: the Keras backend, its threads and its device."""

import gc
import os
import platform
import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from denser.errors import DenserError
from denser.wording import counted, suggest

BACKENDS = ("tensorflow", "torch", "jax")


class Machine(NamedTuple):
    """What a worker found when it started."""

    device: str  # the one that it uses: "cpu" or "gpu:N"
    gpus: tuple[str, ...]  # the names of all that the backend sees
    bfloat16: bool = False  # whether its GPU computes faster in it


current = Machine("cpu", ())

# Each GPU's name and major compute capability, and the number of the one to use.
Found = tuple[list[tuple[str, int]], int | None]


def backend_name() -> str:
    """The one that KERAS_BACKEND names; else TensorFlow, or without it, what is installed."""
    name = os.environ.get("KERAS_BACKEND") or next(filter(find_spec, BACKENDS), BACKENDS[0])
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
    import_module("denser.training.loop").keras.config.set_image_data_format("channels_last")
    gc.freeze()  # the collection after each training then skips the libraries' objects
    names = tuple(name for name, _ in gpus)
    if chosen is None:
        current = Machine("cpu", names)
    else:  # NVIDIA's tensor cores take bfloat16 from compute capability 8
        current = Machine(f"gpu:{chosen}", names, bfloat16=gpus[chosen][1] >= 8)
    return current


def start_tensorflow(tf: Any, device: str, threads: int, slot: int) -> Found:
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
    details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
    found = [(d.get("device_name", "GPU"), d.get("compute_capability", [0])[0]) for d in details]
    return found, chosen


def start_torch(torch: Any, device: str, threads: int, slot: int) -> Found:
    torch.set_num_threads(threads)
    gpus = [torch.cuda.get_device_properties(n) for n in range(torch.cuda.device_count())]
    chosen = choose_gpu(device, len(gpus), slot)
    os.environ["KERAS_TORCH_DEVICE"] = "cpu" if chosen is None else f"cuda:{chosen}"
    return [(gpu.name, gpu.major) for gpu in gpus], chosen


def start_jax(jax: Any, device: str, threads: int, slot: int) -> Found:
    gpus = [found for found in jax.devices() if found.platform == "gpu"]
    chosen = choose_gpu(device, len(gpus), slot)
    jax.config.update(
        "jax_default_device", jax.devices("cpu")[0] if chosen is None else gpus[chosen]
    )
    levels = [int(float(getattr(gpu, "compute_capability", 0))) for gpu in gpus]
    return [(gpu.device_kind, level) for gpu, level in zip(gpus, levels, strict=True)], chosen
