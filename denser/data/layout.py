"""How the user's examples looked before they were read. New examples and exports follow it."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.layers import Shape

BYTES, WORDS, FLOATS = "8-bit", "16-bit", "float"  # the depths of an image's pixels


class Layout(BaseModel):
    """What a reader found, as far as it matters for reading more of the same."""

    model_config = ConfigDict(frozen=True)

    axes: Shape = ()  # of one example in an array
    channels_first: bool = False
    span: tuple[float, float] | None = None  # the lowest and the highest number in the arrays
    depth: str = BYTES  # empty for arrays of numbers that no image file would hold
    names: tuple[str, ...] = ()  # of all of a table's columns
    inputs: tuple[str, ...] = ()  # the columns of a table that is read as signals or images
    header: bool = True
    decimal_mark: str | None = None
    target: str = "y"
    labels: Literal["words", "numbers", "flags"] = "words"

    def arranged(self, x: np.ndarray, shape: Shape) -> np.ndarray:
        """Examples `x` with these axes, as a network takes them: each of this `shape`."""
        return np.moveaxis(x, 1, -1) if self.channels_first else x.reshape(-1, *shape)

    def labels_for(self, classes: tuple[str, ...]) -> np.ndarray:
        """The `classes` in the type that the labels had, to compare predictions with them."""
        if self.labels == "numbers":
            numbers = np.array(classes, float)
            return numbers if (numbers % 1).any() else numbers.astype(np.int64)
        return np.array(classes) == "True" if self.labels == "flags" else np.array(classes, object)
