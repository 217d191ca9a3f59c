"""Is any kind of layer much slower than in PyTorch, at any size?

    python -m benchmarks.layers [WORD]

Each case is a tiny network around one layer. denser and PyTorch take turns at its training steps,
on one core, in float32. With a WORD, only the cases that contain it are timed.
"""

import math
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from denser import Network
from denser.layers import Shape
from denser.layers.dense import ACTIVATIONS
from denser.training import backend
from denser.training.speedups import Speedups
from denser.workers import Pool
from denser.workers.local import ENVIRONMENT

BATCH, CLASSES, TURNS = 64, 10, 3
SECONDS_FOR_A_TURN = 0.03
GOAL = 1.5  # times as long as PyTorch, at most
FINISH = "batch-normalisation:True bias:False act:relu"

Case = tuple[Shape, str]  # the shape of a layer's input, and the layer


def convolutions() -> Iterator[Case]:
    """From narrow windows to those that span a whole axis."""
    shapes = [(24, 26, 1), (32, 32, 3), (24, 26, 16), (14, 14, 48), (4, 4, 128)]
    padded = ["3", "5", "7 stride:2", "1,15", "3 dilation:2"]
    for height, width, channels in shapes:
        unpadded = ["1", "4 stride:4", f"3,{width}", f"1,{width}", f"{height},1"]
        for window in [*unpadded, *(f"{window} padding:same" for window in padded)]:
            yield (height, width, channels), f"conv num-filters:32 filter-shape:{window} {FINISH}"
    for shape, window in product(
        [(3072, 1), (500, 3), (256, 32), (24, 26), (40, 8)],
        ["1", "3", "9", "9 stride:2", "25", "64 stride:8", "3 dilation:4"],
    ):
        yield shape, f"conv1d num-filters:32 filter-shape:{window} padding:same {FINISH}"
    for filters in (4, 12, 128):
        yield (14, 14, 12), f"conv num-filters:{filters} filter-shape:3 padding:same {FINISH}"
    for shape, kind, window in product(
        [(32, 32, 3), (16, 16, 32), (4, 4, 192), (500, 3), (256, 32)],
        ["conv-depthwise{}", "conv-separable{} num-filters:32"],
        ["3", "3 stride:2", "7", "15", "3 dilation:2"],
    ):
        suffix = "1d" if len(shape) == 2 else ""
        yield shape, f"{kind.format(suffix)} filter-shape:{window} padding:same {FINISH}"


def other_layers() -> Iterator[Case]:
    for shape in [(28, 28, 16), (8, 8, 128), (14, 14, 12), (1024, 16), (40, 8)]:
        suffix = "1d" if len(shape) == 2 else ""
        for name in ("max", "avg"):
            yield shape, f"global-pool-{name}{suffix}"
            for window in ("2", "3 stride:2 padding:same", "3 stride:1 padding:same", "8"):
                yield shape, f"pool-{name}{suffix} kernel-size:{window}"
    for shape in [(16,), (512,), (256, 32), (14, 14, 12), (16, 16, 64)]:
        for layer in ("batch-norm", "layer-norm", "dropout rate:0.2"):
            yield shape, layer
        for neurons in (16, 256):
            yield shape, f"fc num-units:{neurons} act:relu"
    for name in ACTIVATIONS[1:-1]:
        yield (16, 16, 32), f"activation act:{name}"
    for size in (14, 64):
        yield (32, 32, 3), f"resize size:{size}"
    for shape, kind, neurons in product([(24, 26), (200, 4)], ["gru", "lstm", "rnn"], [8, 64]):
        yield shape, f"{kind} units:{neurons}"
    for shape, heads in product([(24, 32), (200, 16), (8, 8, 64)], [1, 4]):
        yield shape, f"attention heads:{heads}"


def network_around(shape: Shape, layer: str) -> Network:
    """More than three channels come from an earlier layer, which needs the gradient of this one."""
    text, channels = f"layer:{layer}", shape[-1]
    if channels > 3:
        widen = [
            "fc num-units",
            "conv1d filter-shape:1 num-filters",
            "conv filter-shape:1 num-filters",
        ]
        text, shape = f"layer:{widen[len(shape) - 1]}:{channels} {text}", (*shape[:-1], 3)
    summary = ["", "layer:global-pool-avg1d", "layer:global-pool-avg"]
    axes = len(Network(text, shape).layers[-1].shape or ()) - 1
    return Network(f"{text} {summary[axes]} layer:fc learning:adam", shape, CLASSES)


def our_steps(network: Network, x: np.ndarray, y: np.ndarray) -> Callable[[int], object]:
    from denser.training.model import build_model
    from denser.training.precision import training_steps

    steps = training_steps(build_model(network), network, BATCH, Speedups())
    targets = np.eye(CLASSES, dtype=np.float32)[y]
    return lambda count: steps.take([x] * count, np.stack([targets] * count), [1e-3] * count)


def pytorch_steps(network: Network, x: np.ndarray, y: np.ndarray) -> Callable[[int], None]:
    import torch

    from benchmarks.plain_torch import build

    torch.set_num_threads(1)
    model, inputs, targets = build(network), torch.tensor(x).movedim(-1, 1), torch.tensor(y)
    inputs = inputs if inputs.ndim == 4 else inputs.contiguous()
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def take(count: int) -> None:
        for _ in range(count):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs), targets).backward()
            optimiser.step()

    return take


def seconds_per_step(take: Callable[[int], object], count: int) -> float:
    started = time.process_time()
    take(count)
    return (time.process_time() - started) / count


def microseconds(shape: Shape, layer: str) -> list[float]:
    """The time for one training example in denser and in PyTorch: the best of a few turns."""
    import keras

    network, rng = network_around(shape, layer), np.random.default_rng(0)
    x = rng.normal(size=(BATCH, *network.input_shape)).astype(np.float32)
    y = rng.integers(CLASSES, size=BATCH)
    rivals = [our_steps(network, x, y), pytorch_steps(network, x, y)]
    times = [[seconds_per_step(take, 1)] for take in rivals]
    for _ in range(TURNS):
        for take, so_far in zip(rivals, times, strict=True):
            so_far.append(seconds_per_step(take, math.ceil(SECONDS_FOR_A_TURN / min(so_far))))
    keras.backend.clear_session()
    return [1e6 * min(so_far) / BATCH for so_far in times]


def main(word: str = "") -> None:
    pool = Pool(lambda slot: backend.start("cpu", 1, slot), ENVIRONMENT).grow(1)
    ratios = defaultdict(list)
    for shape, layer in [*convolutions(), *other_layers()]:
        name = f"{layer.removesuffix(FINISH)} on {shape}"
        if word in name:
            ours, theirs = pool.submit(lambda *_, c=(shape, layer): microseconds(*c), None).result()
            ratios[layer.split()[0].removesuffix("1d")].append(ours / theirs)
            mark = "  SLOW" if ours > GOAL * theirs else ""
            print(
                f"{ours:8.1f} µs {theirs:8.1f} µs {ours / theirs:6.2f}×  {name}{mark}", flush=True
            )
    pool.close()
    print(f"\n| Layer | Cases | Median | Worst | Cases over {GOAL}× |")
    for kind, found in ratios.items():
        median, slow = statistics.median(found), sum(ratio > GOAL for ratio in found)
        print(f"| `{kind}` | {len(found)} | {median:.2f}× | {max(found):.2f}× | {slow} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
