"""The image sets that the benchmarks search on."""

from pathlib import Path

import numpy as np

from benchmarks.ledger import RESULTS
from denser import Data
from denser.data import Split
from denser.data.named import VALIDATION_SIZE


def source_of(name: str) -> str:
    """A named set as it is. A folder of images becomes a file, which is quick to read.

    The folder has `train` and `test`. As in the named sets, 5,000 training images are held out.
    """
    if not Path(name).is_dir():
        return name
    file = RESULTS / f"{Path(name).resolve().name}.npz"
    if not file.exists():
        data = Data.load(name)
        parts = data.train, data.validation
        whole = Split(np.concatenate([p.x for p in parts]), np.concatenate([p.y for p in parts]))
        train, held = whole.divide(VALIDATION_SIZE, 0)
        RESULTS.mkdir(exist_ok=True)
        np.savez(
            file,
            x_train=train.x,
            y_train=train.y,
            x_val=held.x,
            y_val=held.y,
            x_test=data.test.x,
            y_test=data.test.y,
        )
    return str(file)
