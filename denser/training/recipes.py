"""Recipes for retraining, their learning-rate schedules, and augmentation."""

import math
from dataclasses import replace

import numpy as np

from denser.errors import DenserError
from denser.layers import Properties
from denser.network import Part, Phenotype
from denser.network.phenotype import read_parts
from denser.wording import suggest

DEFAULT_RECIPE = "modern"
AS_EVOLVED = "as-evolved"

# A recipe is a learning unit that takes the place of the evolved one.
RECIPES = {
    "modern": (
        "learning:adamw lr:0.005 schedule:cosine weight_decay:0.05 batch_size:64"
        " label_smoothing:0.1"
    ),
    "paper": (
        "learning:gradient-descent lr:0.1 schedule:steps momentum:0.9 batch_size:128"
        " shift:4 flip:True"
    ),
}
RECIPE_NAMES = (*RECIPES, AS_EVOLVED)

WARM_UP = 0.1  # of a cosine schedule
# The paper's: up to this share of the training (400 epochs there), this share of the peak rate.
PAPER_STEPS = ((5 / 400, 0.1), (250 / 400, 1.0), (375 / 400, 0.1), (math.inf, 0.01))


def with_recipe(phenotype: Phenotype, recipe: str, mirrors: bool) -> Phenotype:
    """`recipe` is a name, or a learning unit written out. `mirrors`: may a named one flip?"""
    if recipe == AS_EVOLVED:
        # A grammar's `epochs:` belongs to the search. A retraining is given its own length.
        return replace(phenotype, learning=without(phenotype.learning, "epochs"))
    if recipe in RECIPES:
        [learning] = read_parts(RECIPES[recipe])
        return replace(phenotype, learning=learning if mirrors else without(learning, "flip"))
    if recipe.startswith("learning:"):
        return replace(phenotype, learning=read_parts(recipe)[0])
    raise DenserError(
        f"There is no recipe {recipe}. {suggest(recipe, RECIPE_NAMES)}"
        " Or write a learning unit, such as learning:adam lr:0.001."
    )


def without(part: Part, key: str) -> Part:
    return replace(part, given={name: text for name, text in part.given.items() if name != key})


def learning_rate(learning: Properties, step: int, done: float) -> float:
    """The rate for a step, when the share `done` of the training lies behind."""
    rate = learning["lr"] / (1 + learning["decay"] * step)
    if learning["schedule"] == "steps":
        return rate * next(factor for until, factor in PAPER_STEPS if done < until)
    if learning["schedule"] == "cosine":
        if done < WARM_UP:
            return rate * done / WARM_UP
        return rate * (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2
    return rate


def augment(images: np.ndarray, learning: Properties, rng: np.random.Generator) -> np.ndarray:
    """Pad, crop and flip a whole batch."""
    if images.ndim != 4:
        return images
    count, height, width, _ = images.shape
    if shift := min(learning["shift"], height, width):
        padded = np.pad(images, ((0, 0), (shift, shift), (shift, shift), (0, 0)))
        crops = np.lib.stride_tricks.sliding_window_view(padded, (height, width), axis=(1, 2))
        top, left = rng.integers(0, 2 * shift + 1, (2, count))
        images = crops[np.arange(count), top, left].transpose(0, 2, 3, 1)
    if learning["flip"]:
        images = np.where(rng.random((count, 1, 1, 1)) < 0.5, images[:, :, ::-1], images)
    return images
