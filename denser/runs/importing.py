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
    """Convert a Fast-DENSER run, so that you can explore it and retrain its networks.

    Args:
        source: Fast-DENSER's folder with the files gen_N.csv.
        path: The folder for the new run.
        input_shape: The shape of one example of the data that the run used.
        grammar: The grammar that the run used, so that its networks get their real genes. Without
            it, a grammar is inferred from the networks.
        config: The run's config file. It is needed if its modules differ from the paper's.

    Returns:
        The new run.
    """
    if config and not grammar:
        raise DenserError("A Fast-DENSER config needs its grammar too: --grammar FILE.")
    file = Config.load(config) if config else Config()
    convert(source, path, input_shape, file.structured(grammar) if grammar else None)
    return Run.open(path)
