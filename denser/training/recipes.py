"""Recipes for retraining, and their learning-rate schedules."""

import math
from dataclasses import replace
from typing import NamedTuple

from denser.errors import DenserError
from denser.layers import LAYERS, Properties, Shape
from denser.layers.kind import PRETRAINED
from denser.network import Part, Phenotype
from denser.network.reading import read_parts
from denser.wording import suggest

AUTO, MODERN, AS_EVOLVED = "auto", "modern", "as-evolved"
DEFAULT_RECIPE = AUTO  # a retraining's plan turns it into one of the others

# A recipe is a learning unit that takes the place of the evolved one.
RECIPES = {
    "modern": (
        "learning:adamw lr:0.005 schedule:cosine weight_decay:0.05 batch_size:64"
        " label_smoothing:0.1 augment_until:0.75"
    ),
    "paper": (
        "learning:gradient-descent lr:0.1 schedule:steps momentum:0.9 batch_size:128"
        " warm_up:0 shift:4 flip:True"
    ),
}


class RecipeText(NamedTuple):
    """How screens and reports present a recipe."""

    title: str
    explanation: str


RECIPE_TEXTS = {
    AUTO: RecipeText(
        "Automatic", "“As evolved” for tables, small data and pretrained stems, otherwise “Modern”."
    ),
    MODERN: RecipeText("Modern", "A modern optimiser that learns well in few epochs."),
    "paper": RecipeText("DENSER paper", "The original authors’ settings. They need many epochs."),
    AS_EVOLVED: RecipeText("As evolved", "The training settings that evolution found."),
}
RECIPE_NAMES = tuple(RECIPE_TEXTS)

# For a network with convolutions, `modern` takes Muon.
MUON_RATE = 0.03
MUON = f"learning:muon lr:{MUON_RATE} schedule:linear label_smoothing:0.2 augment_until:0.85"
# Weight decay makes a kernel forget its past. That helps most if it takes about an epoch.
EPOCHS_REMEMBERED, FEWEST_STEPS_REMEMBERED = 1.3, 200
STEPS_PER_EPOCH = 80  # at least, where batches of 32 allow it

# `modern` shifts an image by a sixteenth of its side. From so many epochs it shifts twice as far,
# and flips. A short training would only be slowed by that.
SIDE_PER_PIXEL, LONG_TRAINING = 16, 40
# In pixels. On 14×14 images, even a shift by one costs `modern` two points of accuracy.
SMALLEST_AUGMENTED = {"modern": 24, "paper": 12}

WARM_UP = {"cosine": 0.1, "linear": 0.05}  # as a fraction of the training
# The paper: until each fraction of the training (400 epochs), use this factor of the peak rate.
PAPER_STEPS = ((5 / 400, 0.1), (250 / 400, 1.0), (375 / 400, 0.1), (math.inf, 0.01))
PAPER_EPOCHS = 400
# In a short training the paper's first stage lasts a step or two, and the peak rate then kills
# most ReLU neurons permanently. So the rate takes this many steps to rise.
PAPER_WARM_UP = 100
# The paper shifts by 4 pixels. A network needs many epochs to gain from that, and a small image
# loses too much of itself.
PAPER_SHIFT, EPOCHS_PER_PIXEL, SMALLEST_FULLY_SHIFTED = 4, 25, 24


def recipe_title(recipe: str) -> str:
    """The plain name of a `recipe`. A learning unit that is written out is its own name."""
    return RECIPE_TEXTS[recipe].title if recipe in RECIPE_TEXTS else recipe


def with_recipe(
    phenotype: Phenotype,
    recipe: str,
    shape: Shape,
    mirrors: bool,
    epochs: float = 0,
    examples: int = 0,
    pictures: bool = True,
) -> Phenotype:
    """Give a `phenotype` the learning unit of a `recipe`: a name, or a learning unit as text.

    Every recipe keeps the phenotype's own augmentations. A search trains too briefly to gain from
    shifts and flips, so a named recipe adds them where they are safe: it shifts images that are
    `pictures`, and flips them if `mirrors` says that a mirrored image keeps its class. It adds none
    for a pretrained stem. It also adapts to the number of `epochs` and of training `examples`.
    """
    if recipe == AS_EVOLVED:
        # A grammar's `epochs:` belongs to the search. A retraining is given its own length.
        return replace(phenotype, learning=without(phenotype.learning, "epochs"))
    if recipe.startswith("learning:"):
        return replace(phenotype, learning=read_parts(recipe)[0])
    if recipe not in RECIPES:
        raise DenserError(
            f"There is no recipe {recipe}. {suggest(recipe, RECIPE_NAMES)}"
            " Or write a learning unit, such as learning:adam lr:0.001."
        )
    [learning] = read_parts(RECIPES[recipe])
    families = {LAYERS[part.kind].family for part in phenotype.layers if not part.paths}
    if recipe == "modern" and "convolution" in families:
        learning = muon_for(examples)
    keys = (paper_keys if recipe == "paper" else modern_keys)(min(shape[:2]), epochs)
    learning = replace(learning, given=learning.given | keys)
    is_large_picture = len(shape) == 3 and pictures and min(shape[:2]) >= SMALLEST_AUGMENTED[recipe]
    if PRETRAINED in families or not is_large_picture:
        learning = without(learning, "shift", "flip")
    if not mirrors:
        learning = without(learning, "flip")
    if recipe == MODERN:  # these two keys are augmentations too
        evolved = phenotype.learning
        kept = {key: evolved.given[key] for key in ("shift", "flip") if evolved[key]}
        learning = replace(learning, given=learning.given | kept)
    if not replace(phenotype, learning=learning).augmentations_for(shape):
        learning = without(learning, "augment_until")
    return replace(phenotype, learning=learning)


def muon_for(examples: int) -> Part:
    """The learning unit of `modern` for convolutions, on so many training `examples`."""
    batch_size = next((size for size in (128, 64) if examples >= size * STEPS_PER_EPOCH), 32)
    remembered = max(EPOCHS_REMEMBERED * examples / batch_size, FEWEST_STEPS_REMEMBERED)
    decay = 1 / (MUON_RATE * remembered)
    return read_parts(f"{MUON} batch_size:{batch_size} weight_decay:{decay:.2g}")[0]


def modern_keys(side: int, epochs: float) -> dict[str, str]:
    """How `modern` augments images whose shorter side has so many pixels."""
    shift = side // SIDE_PER_PIXEL
    if epochs < LONG_TRAINING:
        return {"shift": str(shift)}
    return {"shift": str(2 * shift), "flip": "True", "augment_until": "0.9"}


def paper_keys(side: int, epochs: float) -> dict[str, str]:
    """What `paper` changes for fewer epochs than the paper's, or for images with a short `side`."""
    most = PAPER_SHIFT if side >= SMALLEST_FULLY_SHIFTED else 1
    return {
        "warm_up": str(PAPER_WARM_UP if epochs < PAPER_EPOCHS else 0),
        "shift": str(min(most, int(epochs / EPOCHS_PER_PIXEL))),
    }


def without(part: Part, *keys: str) -> Part:
    return replace(
        part, given={name: text for name, text in part.given.items() if name not in keys}
    )


def learning_rate(learning: Properties, step: int, done: float) -> float:
    """The learning rate for a step, when the fraction `done` of the training is over."""
    rate = learning["lr"] / (1 + learning["decay"] * step)
    risen = min((step + 1) / (learning["warm_up"] + 1), 1)
    if learning["schedule"] == "steps":
        stage = next(factor for until, factor in PAPER_STEPS if done < until)
        return rate * min(stage, max(risen, PAPER_STEPS[0][1]))
    if warm_up := WARM_UP.get(learning["schedule"]):
        if done < warm_up:
            return rate * done / warm_up
        fallen = (done - warm_up) / (1 - warm_up)
        if learning["schedule"] == "linear":
            return rate * (1 - fallen)
        return rate * (1 + math.cos(math.pi * fallen)) / 2
    return rate * risen
