"""Opening a run that Fast-DENSER made."""

from pathlib import Path

from denser.fast_denser.records import INPUT_SHAPE, convert
from denser.layers import Shape
from denser.runs.run import Run


def import_run(source: str | Path, path: str | Path, input_shape: Shape = INPUT_SHAPE) -> Run:
    """Make a run from one of Fast-DENSER's, to explore and to retrain from.

    Args:
        source: Fast-DENSER's folder of gen_N.csv files.
        path: The folder for the new run.
        input_shape: The shape of the examples that it ran on.
    """
    convert(source, path, input_shape)
    return Run.open(path)
