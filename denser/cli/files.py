"""`denser export` and `denser import`."""

from pathlib import Path
from typing import Annotated

import typer

from denser import exports, runs
from denser.cli.options import AsJson, Folder, read_shape
from denser.cli.runs import show
from denser.exports.files import Subject
from denser.retraining import Ensemble
from denser.runs import Run
from denser.wording import dimensions


def export(
    folder: Folder,
    output: Annotated[Path, typer.Option("--output", "-o", help=f"{', '.join(exports.FORMATS)}.")],
    id: Annotated[int | None, typer.Argument(help="An individual; else the best.")] = None,
    retraining: Annotated[
        list[int] | None,
        typer.Option(help="For .keras; several give an ensemble. Else the marked or the latest."),
    ] = None,
    figure: Annotated[str, typer.Option(help=f"{', '.join(exports.FIGURES)}.")] = "network",
    models: Annotated[bool, typer.Option("--models", help="Put the models into a .zip.")] = False,
) -> None:
    """Write a model, a program, a figure, the table, a report, or the packed run."""
    run = Run.open(folder)
    members = [run.retraining(number) for number in dict.fromkeys(retraining or ())]
    if output.suffix.lower() == ".keras" and not members:
        chosen = exports.model_to_export(run, id)
        members = chosen.members if isinstance(chosen, Ensemble) else [chosen]
    subject: Subject = Ensemble(members) if members[1:] else members[0] if members else run
    exports.export(subject, output, id, figure=figure, models=models)
    print(f"Wrote {output}", *(str(one).strip("<>") for one in members), sep="\n  ")
    if members and output.suffix.lower() == ".keras":
        info = members[0].record.data
        names = ", ".join(column.name for column in info.columns)
        if any(column.categories for column in info.columns):
            print(f"It takes a dictionary with an array for each of {names}.")
        else:
            print(f"It takes raw examples of {dimensions(info.shape)}{f': {names}' * bool(names)}.")
        if info.classes:
            print(f"It gives the probabilities of {', '.join(info.classes)}.")


def import_run(
    source: Annotated[Path, typer.Argument(help="A folder of Fast-DENSER's gen_N.csv files.")],
    folder: Folder,
    shape: Annotated[str, typer.Option("--input", help="The shape that it ran on.")] = "32x32x3",
    grammar: Annotated[str | None, typer.Option(help="Its grammar, for the real genes.")] = None,
    config: Annotated[str | None, typer.Option(help="Its config, for the structure.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a Fast-DENSER run into one to explore and retrain from."""
    runs.import_run(source, folder, read_shape(shape), grammar=grammar, config=config)
    show(folder, as_json)
