"""Setting a process up for training: the Keras backend, its threads and its device."""

import gc
import os
import platform
import re
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from denser.errors import DenserError
from denser.wording import counted, suggest

BACKENDS = ("tensorflow", "torch", "jax")


class Machine(NamedTuple):
    """What a worker found when it started."""

    device: str  # the one that it uses: "cpu" or "gpu:N"
    gpus: tuple[str, ...]  # the names of all that the backend sees
    half: str = ""  # the type of 16 bits in which its device computes faster, if there is one
    gpu_error: str = ""  # why it uses the CPU, if a GPU was tried first


current = Machine("cpu", ())

# Each GPU's name and NVIDIA's major compute capability (0 for other makers), and the number of
# the GPU to use.
Found = tuple[list[tuple[str, int]], int | None]


def backend_name() -> str:
    """The Keras backend to train with: what KERAS_BACKEND names, or the first one installed."""
    name = os.environ.get("KERAS_BACKEND") or next(filter(find_spec, BACKENDS), BACKENDS[0])
    if name not in BACKENDS:
        raise DenserError(f"KERAS_BACKEND cannot be {name}. {suggest(name, BACKENDS)}")
    return name


def require_backend() -> str:
    """The name of the backend to train with. Raises a DenserError if it is not installed."""
    name = backend_name()
    if find_spec(name):
        return name
    if installed := next(filter(find_spec, BACKENDS), None):
        raise DenserError(
            f"KERAS_BACKEND is {name}, which is not installed. Install it with"
            f" `pip install {name}`, or set KERAS_BACKEND to {installed}."
        )
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        remedy = (
            "TensorFlow is no longer built for Intel Macs, so train on another machine or on Colab."
            " (On a Mac with Apple silicon, use a Python for arm64.)"
        )
    else:
        remedy = f"Install one with `pip install {name}`."
    raise DenserError(
        f"Training needs TensorFlow, PyTorch or JAX, and none of them is installed. {remedy}"
        " Editing grammars, drawing networks and exploring runs work without them."
    )


def load_keras() -> None:
    """Import Keras on the backend that denser trains with, unless it is imported already."""
    if "keras" not in sys.modules:
        os.environ["KERAS_BACKEND"] = require_backend()
        import_module("keras")


def check_device(device: str) -> str:
    """Return `device`, or raise a DenserError if it is not auto, cpu, gpu or gpu:N."""
    if not re.fullmatch(r"auto|cpu|gpu(:\d{1,3})?", device):
        raise DenserError(f"The device cannot be {device}. Use auto, cpu, gpu, or gpu:N from 0.")
    return device


def choose_gpu(device: str, gpus: int, slot: int) -> int | None:
    """Which of so many `gpus` worker number `slot` uses for a `device`. None means the CPU."""
    if device == "cpu" or (device == "auto" and not gpus):
        return None
    number = device.partition(":")[2]
    if int(number or 0) >= gpus:
        raise DenserError(
            f"The device {device} was asked for, but {backend_name()} sees {counted(gpus, 'GPU')}."
            " Set the device to auto or cpu, or run `denser doctor` to see what is missing."
        )
    return int(number) if number else slot % gpus


def start(device: str, threads: int, slot: int) -> Machine:
    """Set this process up for training. Call it once, before anything has imported Keras.

    Args:
        device: "auto", "cpu", "gpu" or "gpu:N".
        threads: How many threads a training computes with.
        slot: The worker's number, which picks its GPU where there are several.

    Returns:
        The device that it will use, and the GPUs that it saw.
    """
    global current
    name = os.environ["KERAS_BACKEND"] = require_backend()
    os.environ["OMP_NUM_THREADS"] = str(threads)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # workers share a GPU
    os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # Apple's GPU lacks some operations.
    if platform.machine().lower() in ("x86_64", "amd64"):
        # TensorFlow leaves oneDNN off on processors without AVX-512, where it is also far faster.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    gc.disable()  # a fifth of the import's time would go into looking for garbage
    try:
        library = import_module(name)
    except ImportError as error:
        raise DenserError(f"Cannot load {name}: {error}. Try: pip install {name}") from None
    finally:
        gc.freeze()
        gc.enable()

    set_up = {"tensorflow": start_tensorflow, "torch": start_torch, "jax": start_jax}[name]
    gpus, chosen = set_up(library, device, threads, slot)
    import_module("denser.training.protocol").keras.config.set_image_data_format("channels_last")
    gc.freeze()  # the collection after each training then skips the libraries' objects
    names = tuple(name for name, _ in gpus)
    if chosen is None:
        has_bfloat16 = name == "tensorflow" and cpu_has_bfloat16()
        current = Machine("cpu", names, "bfloat16" if has_bfloat16 else "")
    else:
        current = Machine(f"gpu:{chosen}", names, half_for(capability=gpus[chosen][1]))
        import_module("denser.training.first_step").take_first_step()
    return current


def half_for(capability: int) -> str:
    """NVIDIA's tensor cores take float16 from compute `capability` 7, and bfloat16 from 8."""
    return "bfloat16" if capability >= 8 else "float16" if capability == 7 else ""


def cpu_has_bfloat16() -> bool:
    """Whether oneDNN can use the processor's own bfloat16. Only Linux tells."""
    facts = Path("/proc/cpuinfo")
    uses_onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"
    return uses_onednn and facts.exists() and "avx512_bf16" in facts.read_text()


def on_device() -> AbstractContextManager:
    """Within this, Keras computes on the device that `start` chose.

    Only PyTorch needs it. Before version 3.14, Keras ignores KERAS_TORCH_DEVICE and takes the
    first GPU. It is entered for each task, since `clear_session` forgets it.
    """
    device = os.environ.get("KERAS_TORCH_DEVICE")
    if device and os.environ.get("KERAS_BACKEND") == "torch":
        return import_module("keras").device(device)
    return nullcontext()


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
    if not gpus and torch.backends.mps.is_available():
        # Apple's GPU must be asked for: a search's small networks suit the CPU's cores better.
        chosen = None if device == "auto" else choose_gpu(device, 1, slot)
        os.environ["KERAS_TORCH_DEVICE"] = "cpu" if chosen is None else "mps"
        return [("Apple silicon", 0)], chosen
    chosen = choose_gpu(device, len(gpus), slot)
    os.environ["KERAS_TORCH_DEVICE"] = "cpu" if chosen is None else f"cuda:{chosen}"
    if chosen is not None:
        torch.cuda.set_device(chosen)
    # PyTorch for AMD also has a `major`, which says nothing about bfloat16.
    return [(gpu.name, 0 if torch.version.hip else gpu.major) for gpu in gpus], chosen


def start_jax(jax: Any, device: str, threads: int, slot: int) -> Found:
    gpus = [found for found in jax.devices() if found.platform == "gpu"]
    chosen = choose_gpu(device, len(gpus), slot)
    jax.config.update(
        "jax_default_device", jax.devices("cpu")[0] if chosen is None else gpus[chosen]
    )
    return [(gpu.device_kind, jax_capability(gpu)) for gpu in gpus], chosen


def jax_capability(gpu: Any) -> int:
    """JAX gives "8.6" for an NVIDIA GPU, and a name such as "gfx90a" for an AMD one."""
    major = str(getattr(gpu, "compute_capability", "")).partition(".")[0]
    return int(major) if major.isdigit() else 0
