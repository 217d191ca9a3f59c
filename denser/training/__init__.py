"""Networks to Keras models, and their training. The only package that imports Keras.

The names here are plain values. The modules that import Keras load when a task is called, which
happens in a worker.
"""

from denser.training.backend import Machine, backend_name, check_device
from denser.training.recipes import DEFAULT_RECIPE, RECIPE_NAMES, with_recipe
from denser.training.tasks import Insight, LookInside, Point, Predict, Progress, Result, Train

__all__ = [
    "DEFAULT_RECIPE",
    "RECIPE_NAMES",
    "Insight",
    "LookInside",
    "Machine",
    "Point",
    "Predict",
    "Progress",
    "Result",
    "Train",
    "backend_name",
    "check_device",
    "with_recipe",
]
