"""The benchmark grammar's networks as one would write them in PyTorch."""

import torch
from torch import nn

from denser import Network
from denser.data import TrainingData
from denser.layers import Shape
from denser.network import Layer

ACTIVATIONS = {"relu": [nn.ReLU(inplace=True)], "sigmoid": [nn.Sigmoid()]}


def modules(layer: Layer, shape: Shape) -> list[nn.Module]:
    keys = layer.properties
    if layer.kind == "batch-norm":
        return [nn.BatchNorm2d(shape[-1])]
    if layer.kind == "fc":
        linear = nn.Linear(torch.Size(shape).numel(), keys["num-units"], keys["bias"])
        return [nn.Flatten(), linear, *ACTIVATIONS.get(keys["act"], [])]

    window, stride = (keys.get("filter-shape") or keys["kernel-size"])[0], keys["stride"][0]
    total = max(window - (shape[0] % stride or stride), 0) if keys["padding"] == "same" else 0
    uneven = [nn.ZeroPad2d((0, 1, 0, 1))] if total % 2 else []
    if layer.kind == "conv":
        conv = nn.Conv2d(
            shape[-1], keys["num-filters"], window, stride, total // 2, bias=keys["bias"]
        )
        return [*uneven, conv, *ACTIVATIONS.get(keys["act"], [])]
    pool = nn.MaxPool2d if layer.kind == "pool-max" else nn.AvgPool2d
    return [*uneven, pool(window, stride, total // 2)]


def train(network: Network, epochs: int, data: TrainingData) -> float:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    parts = [m for one in network.layers for m in modules(one, network.shape_of(one.index - 1))]
    model = nn.Sequential(*parts).to(memory_format=torch.channels_last)
    for part in parts[:-1]:
        if isinstance(part, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(part.weight)
    learning = network.phenotype.learning.properties
    optimiser = torch.optim.Adam(model.parameters(), learning["lr"], fused=True)
    steps = learning["warm_up"]
    warm_up = torch.optim.lr_scheduler.LinearLR(optimiser, 1 / (steps + 1), total_iters=steps)

    x, held_out = (
        torch.tensor(s.x).float().permute(0, 3, 1, 2) for s in (data.train, data.validation)
    )
    x, held_out = ((images - x.mean()) / x.std() for images in (x, held_out))
    y, size = torch.tensor(data.train.y).long(), learning["batch_size"]
    for _ in range(epochs):
        for rows in torch.randperm(len(y))[: len(y) // size * size].split(size):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
            optimiser.step()
            warm_up.step()
    model.eval()
    with torch.inference_mode():
        answers = torch.cat([model(batch).argmax(1) for batch in held_out.split(256)])
    return float((answers.numpy() == data.validation.y).mean())
