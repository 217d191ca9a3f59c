"""The options that several commands share."""

import inspect
import re
import sys
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import psutil
import typer

from denser.data import NAMED, Data, DataInfo, Options
from denser.data.arrays import guess_kind
from denser.errors import DenserError, limit
from denser.wording import printable

GUESSED = Options()

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
CsvOutput = Annotated[
    Path | None, typer.Option("--output", "-o", help="Also write the table to this .csv file.")
]
DataName = Annotated[
    str | None,
    typer.Option(help=f"A table's file, an .npz file, a folder of images, or {', '.join(NAMED)}."),
]
Device = Annotated[str | None, typer.Option(help="Where to train: auto, cpu, gpu or gpu:N.")]
Workers = Annotated[int | None, typer.Option(help="How many networks train at the same time.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address, to train there.")]
Minutes = Annotated[float | None, typer.Option(help="A time limit for the whole command.")]


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Put a flag for each of the data's `Options` in the place of a command's `reading`."""
    signature = inspect.signature(command)
    parameters: list[inspect.Parameter] = []
    for name, parameter in signature.parameters.items():
        parameters += map(flag, Options.model_fields) if name == "reading" else [parameter]

    @wraps(command)
    def with_flags(**given: Any) -> None:
        flags = {name: given.pop(name) for name in Options.model_fields}
        command(**given, reading=Options.read(**flags))

    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def flag(name: str) -> inspect.Parameter:
    field = Options.model_fields[name]
    several = field.default == ()
    takes: Any = list[str] | None if several else field.annotation
    takes = str | None if Options.choices(name) else takes  # `Options.read` checks the word
    annotation = Annotated[
        takes, typer.Option(help=field.description, metavar="NAME" if several else None)
    ]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(name, kind, default=None, annotation=annotation)


def load_data(source: str | None, reading: Options, like: DataInfo | None = None) -> Data | None:
    """The data of `--data`. `like` is that of the run which it is for."""
    if source is None:
        if reading.given:
            raise DenserError(f"--{next(iter(reading.given))} goes with --data.")
        return None
    if like:
        return announced(Data.load_like(like, source, **reading.given))
    return announced(Data.load(source, **reading.given))


def announced(data: Data) -> Data:
    """What the reader has to say goes to standard error."""
    if data.source not in NAMED:
        print(*map(printable, [str(data).strip("<>"), *data.notes]), sep="\n", file=sys.stderr)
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
