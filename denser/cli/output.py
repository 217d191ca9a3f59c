"""What the commands share in their options and their output."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DataName = Annotated[str | None, typer.Option(help="fashion-mini or fashion-mnist.")]
Device = Annotated[str, typer.Option(help="auto, cpu, gpu or gpu:N.")]
Minutes = Annotated[float | None, typer.Option(help="The most time for the whole command.")]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: Sequence[Sequence[object]], alignment: str) -> None:
    """`alignment` has a < or a > for each column."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, alignment, widths, strict=True)
        print("  ".join(f"{cell!s:{side}{width}}" for cell, side, width in cells).rstrip())
