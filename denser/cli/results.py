"""`denser mark` and `denser remove`."""

from typing import Annotated

import typer

from denser.cli.options import Folder
from denser.cli.output import print_line
from denser.errors import DenserError
from denser.retraining import Ensemble
from denser.runs import Run


def mark(
    folder: Folder,
    retraining: Annotated[
        list[int] | None, typer.Option(help="The model's number. Repeat it for an ensemble.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the mark.")] = False,
) -> None:
    """Choose the model that comparisons and the report show as the run's result."""
    if bool(retraining) == clear:
        raise DenserError("Give either --retraining with a model's number, or --clear.")
    run = Run.open(folder)
    members = [run.retraining(id) for id in retraining or ()]
    result = run.mark_result(Ensemble(members) if members else None)
    print_line(str(result or "The run has no result until a model is tested.").strip("<>"))


def remove(
    folder: Folder,
    retraining: Annotated[list[int], typer.Option(help="The model's number. It can be repeated.")],
) -> None:
    """Delete retrained models permanently. Their tests still count."""
    run = Run.open(folder)
    # The latest goes first, since it may continue from the weights of an earlier one.
    for one in [run.retraining(id) for id in sorted(set(retraining), reverse=True)]:
        one.remove()
        print(f"Removed {one.name}.")
