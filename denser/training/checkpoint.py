"""Where a training stands, as plain arrays and JSON. Resuming from it gives the same result."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.errors import UnusableCheckpoint
from denser.training.tasks import Point


class LoopState(BaseModel):
    """The loop's own state. Its random numbers follow from the seed and the step."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    steps: int = 0
    seconds: float = 0.0  # spent on steps
    curve: list[Point] = []
    recent: list[tuple[float, float]] = []  # loss and accuracy since the curve's last point
    best_loss: float = math.inf  # these two are for early stopping
    best_epoch: int = 0


def freeze(state: LoopState, variables: Sequence[Any], best_weights: Sequence[np.ndarray]) -> bytes:
    """A checkpoint of the loop's `state`, all `variables`, and early stopping's `best_weights`."""
    file = io.BytesIO()
    arrays = [variable.numpy() for variable in variables]
    np.savez(file, np.array(state.model_dump_json()), *arrays, *best_weights)
    return file.getvalue()


def thaw(checkpoint: bytes, variables: Sequence[Any]) -> tuple[LoopState, list[np.ndarray]]:
    """Restore the variables, and give the state and the best weights."""
    try:
        with np.load(io.BytesIO(checkpoint), allow_pickle=False) as file:
            state, *arrays = (file[f"arr_{n}"] for n in range(len(file.files)))
        for variable, array in zip(variables, arrays[: len(variables)], strict=True):
            variable.assign(array)
        return LoopState.model_validate_json(str(state)), arrays[len(variables) :]
    except Exception:
        raise UnusableCheckpoint(
            "Its checkpoint is damaged, or was made on another backend. The checkpoint is kept, so"
            " that resume() can use it there. To start from the beginning, retrain it again."
        ) from None
