"""The options that several commands share."""

import re
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import psutil
import typer

from denser.data import NAMED, Data
from denser.data.arrays import guess_kind
from denser.errors import DenserError, limit

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DataName = Annotated[
    str | None,
    typer.Option(help=f"A CSV table, an .npz file, a folder of images, or {', '.join(NAMED)}."),
]
Target = Annotated[str | None, typer.Option(help="A table's column to predict; else its last.")]
Task = Annotated[str | None, typer.Option(help="classification or regression; else guessed.")]
Kind = Annotated[str | None, typer.Option(help="table, signal or image; else guessed.")]
Size = Annotated[int | None, typer.Option(help="The longer side for a folder's images.")]
Device = Annotated[str | None, typer.Option(help="auto, cpu, gpu or gpu:N.")]
Workers = Annotated[int | None, typer.Option(help="Networks trained at once.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address, to train there.")]
Minutes = Annotated[float | None, typer.Option(help="The most time for the whole command.")]


def load_data(source: str | None, **options: Any) -> Data | None:
    """What the reader has to say goes to standard error."""
    if source is None:
        if given := [name for name, value in options.items() if value is not None]:
            raise DenserError(f"--{given[0]} goes with --data.")
        return None
    data = Data.load(source, **options)
    if data.source not in NAMED:
        print(str(data).strip("<>"), *data.notes, sep="\n", file=sys.stderr)
    return data


def minutes_left(minutes: float | None, reserve: float) -> float | None:
    """What remains of the command's time, less some seconds to finish in."""
    if limit("--minutes", minutes) is None or minutes is None:
        return None
    spent = time.time() - psutil.Process().create_time()
    return max(60 * minutes - spent - reserve, 0.001) / 60


def read_shape(text: str) -> tuple[int, ...]:
    sizes = re.split(r"\s*[xX×,]\s*", text.strip("() "))
    if len(sizes) > 3 or not all(re.fullmatch(r"[1-9][0-9]{0,8}", size) for size in sizes):
        raise DenserError(f"--input cannot be {text}. Write height x width x channels: 32x32x3.")
    shape = tuple(map(int, sizes))
    return (*shape, 1) if len(shape) == 2 and guess_kind(shape) == "image" else shape
