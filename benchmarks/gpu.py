"""On a GPU, in under ten minutes: networks per minute against `fit`, and an evolved network.

    python -m benchmarks.gpu [DEVICE]

KERAS_BACKEND chooses the backend, for both contenders.
"""

import sys
import tempfile

from benchmarks import throughput
from benchmarks.ledger import once
from denser import Data, Run, close_workers
from denser.workers import Compute, local_workers


def main(
    device: str = "gpu", networks: int = 24, minutes: float = 2.5, examples: int = 20_000
) -> None:
    data = Data.load("fashion-mnist")
    task = throughput.sample(data, networks), 1, data.for_training(examples // 2)
    pool = local_workers(device)
    pool.submit(lambda data, report: None, None).result()  # or the error that there is no GPU
    print(pool.machine)
    pool.grow(Compute(device=device).at_once())
    ours = once(device, "denser", lambda: throughput.race(throughput.ours, pool, *task))
    theirs = once(
        device, "keras", lambda: throughput.race(throughput.keras_fit, local_workers(device), *task)
    )
    print(f"{ours['networks a minute'] / theirs['networks a minute']:.2f}× fit; the goal is 3×")

    def evolve() -> float | None:
        with tempfile.TemporaryDirectory() as folder:
            run = Run(folder, "residual", data, device=device, epochs=1, examples=examples)
            run.evolve(minutes=minutes)
            close_workers()
            return run.retrain(minutes=minutes).test().accuracy

    print(f"Test accuracy {once(device, 'evolved', evolve):.2%}; DENSER published 94.7%")


if __name__ == "__main__":
    main(*sys.argv[1:2])
