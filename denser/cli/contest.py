"""`denser contest`."""

from pathlib import Path
from typing import Annotated

import typer

from denser.cli.options import AsJson, CsvOutput
from denser.cli.output import print_json, print_table
from denser.exports import export, records
from denser.studies.contest import Contest


def contest(
    folders: Annotated[list[Path], typer.Argument(help="Entry files, or folders of them.")],
    landscape: Annotated[str, typer.Option(help="A landscape's name or file.")] = "mnist1d",
    evaluations: Annotated[
        int, typer.Option(help="How many distinct networks each search may try.")
    ] = 50,
    seeds: Annotated[int, typer.Option(help="How many searches each entry has.")] = 50,
    output: CsvOutput = None,
    as_json: AsJson = False,
) -> None:
    """Rank the entries of a class contest, without running their code."""
    rules = Contest(landscape, evaluations, seeds)
    table = rules.ranking(*folders)
    if output:
        export(table, output)
    if as_json:
        print_json(records(table))
        return

    def shown(value: object) -> object:
        return rules.objective.show(value, 2) if isinstance(value, float) else value or ""

    rows = ([shown(value) for value in row.values()] for row in records(table))
    print_table([list(table), *rows], "><<>>>><<")
