"""`denser doctor`: what this machine has, and the fix for what it lacks."""

import platform
import shutil
from collections.abc import Callable
from importlib import metadata
from typing import Annotated, NamedTuple

import typer

from denser.cli.gpu_test import GpuTest
from denser.cli.options import AsJson
from denser.cli.output import print_json, print_table
from denser.data import Data, fashion
from denser.errors import DenserError
from denser.network import Network
from denser.progress import say
from denser.training import Request, backend_name
from denser.wording import counted
from denser.workers import (
    Compute,
    cores,
    known_machine,
    local_workers,
    unused_gpu,
    usable_gigabytes,
)

PACKAGES = ("denser", "keras", "jupyterlab", "ipywidgets", "anywidget")
TINY = "layer:fc act:softmax num-units:10"


class Finding(NamedTuple):
    name: str
    ok: bool
    detail: str


def doctor(
    as_json: AsJson = False,
    gpu: Annotated[
        bool, typer.Option("--gpu", help="Test the GPU instead, which takes about a minute.")
    ] = False,
) -> None:
    """Check the installation: versions, devices, Graphviz and data sets."""
    findings = check_gpu("gpu") if gpu else check_installation()
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        print_table([(f.name, "ok" if f.ok else "ERROR", f.detail) for f in findings], "<<<")
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)


def check_installation() -> list[Finding]:
    findings = [
        Finding("python", True, f"{platform.python_version()} on {platform.platform()}"),
        *(attempt(name, lambda name=name: metadata.version(name)) for name in PACKAGES),  # type: ignore[misc]
        attempt("graphviz", draw),
        attempt("fashion-mini", lambda: str(Data.load()).strip("<>").partition(": ")[2]),
        attempt("fashion-mnist", find_fashion_mnist),
        attempt("training", train),
    ]
    return [*findings, attempt("gpu", find_gpus)] if findings[-1].ok else findings


def check_gpu(device: str) -> list[Finding]:
    """Run the checks of `GpuTest`, if a worker can start on this `device`."""

    def start() -> str:
        try:
            Compute(device=device).start_alone().submit(lambda data, report: None, None).result()
        except DenserError as error:
            has_gpus = local_workers().look_for_gpus().gpus
            raise DenserError(str(error) if has_gpus else find_gpus()) from None
        return list_gpus()

    if not (first := attempt("gpu", start)).ok:
        return [first]
    say("Training a few small networks on the GPU and on the CPU…")
    return [first, *(attempt(name, check) for name, check in GpuTest(device).checks())]


def attempt(name: str, look: Callable[[], str]) -> Finding:
    """What `look` says, or the error that it raises."""
    try:
        return Finding(name, True, look())
    except DenserError as error:  # it says what to do
        return Finding(name, False, str(error))
    except Exception as error:
        return Finding(name, False, f"{error} Reinstall what is missing: pip install . in denser.")


def draw() -> str:
    from denser.figures.network import draw_network

    draw_network(Network(TINY, (4,)))
    return f"pygraphviz {metadata.version('pygraphviz')} draws graphs"


def find_fashion_mnist() -> str:
    folder = fashion.local_folder()
    return f"in {folder}" if folder else f"not here; first use downloads it to {fashion.cache()}"


def train() -> str:
    pool = local_workers()
    result = pool.submit(Request(TINY, seed=0, epochs=1), Data.load().for_training()).result()
    backend = f"{backend_name()} {metadata.version(backend_name())}"
    workers = Compute().at_once()
    machine = f"{counted(cores(), 'core')}, {usable_gigabytes():.1f} GB for training"
    return f"{backend} trained on {result.device}; {machine}, {counted(workers, 'worker')}"


def find_gpus() -> str:
    return unused_gpu() or list_gpus()


def list_gpus() -> str:
    if (machine := known_machine()) and machine.gpus:
        return ", ".join(f"gpu:{n} {name}" for n, name in enumerate(machine.gpus))
    if shutil.which("nvidia-smi"):
        return "none seen, so training uses the CPU. NVIDIA's driver may be broken: run nvidia-smi"
    return "none seen, and no NVIDIA driver is installed, so training uses the CPU"
