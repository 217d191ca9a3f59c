"""A tiny training, which shows whether a GPU works before any real network depends on it."""

import numpy as np

from denser.data import Split, TrainingData
from denser.training.request import Request

PHENOTYPE = "layer:conv num-filters:8 filter-shape:3 batch-normalisation:True layer:fc act:softmax"


def take_first_step() -> None:
    """Raise the backend's error if the device lacks a library or a kernel that training needs."""
    images = np.random.default_rng(0).normal(size=(8, 4, 4, 1)).astype(np.float32)
    examples = Split(images, np.arange(8) % 2)
    data = TrainingData(key="first step", train=examples, validation=examples, outputs=2)
    Request(PHENOTYPE, seed=0, epochs=1)(data, lambda progress: None)
