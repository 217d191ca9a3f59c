"""Opening a run that Fast-DENSER made."""

from pathlib import Path

from denser.errors import DenserError
from denser.fast_denser.records import INPUT_SHAPE, convert
from denser.grammar import Grammar
from denser.layers import Shape
from denser.runs.config import Config
from denser.runs.run import Run


def import_run(
    source: str | Path,
    path: str | Path,
    input_shape: Shape = INPUT_SHAPE,
    *,
    grammar: Grammar | str | Path | None = None,
    config: str | Path | None = None,
) -> Run:
    """Make a run from one of Fast-DENSER's, to explore and to retrain from.

    Args:
        source: Fast-DENSER's folder of gen_N.csv files.
        path: The folder for the new run.
        input_shape: The shape of the examples that it ran on.
        grammar: The grammar that it ran with, so that its networks get their real genes. Without
            it, one is inferred from the networks.
        config: Its config, where that gives the grammar another outer level than the paper's.
    """
    if config and not grammar:
        raise DenserError("A config of Fast-DENSER's needs its grammar too: --grammar FILE.")
    file = Config.load(config) if config else Config()
    convert(source, path, input_shape, file.structured(grammar) if grammar else None)
    return Run.open(path)
