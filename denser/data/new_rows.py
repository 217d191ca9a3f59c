"""A table of new rows for a model to predict: its header, its examples, and its style."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.data.columns import find_column
from denser.data.data import DataInfo
from denser.data.delimited import Row
from denser.data.formats import is_sheet, read_cells, read_parquet
from denser.data.spreadsheet import TOTAL, check_width, gives_units, is_note, used
from denser.errors import DenserError

HIGHEST_HEADER = 50  # rows from the top


class Style(NamedTuple):
    """How a table's file is written. The predictions for it are saved in the same way."""

    separator: str = ","
    decimal_mark: str = "."
    encoding: str = "utf-8"


class NewRows(NamedTuple):
    """The rows of a table for a model to predict."""

    frame: pd.DataFrame  # A file's rows have their lines as the index.
    style: Style
    notes: list[str]
    is_text: bool = False  # whether its cells are a file's own text, which pandas has not read


def needed(info: DataInfo) -> list[str]:
    """The names of the columns that the model takes; none if it learned from arrays."""
    return [column.name for column in info.columns] or list(info.layout.inputs)


def rows_of(frame: pd.DataFrame, info: DataInfo) -> NewRows:
    """The rows of a DataFrame."""
    mark = mark_of(frame, info, ",", info.layout.decimal_mark)
    return NewRows(frame, Style(decimal_mark=mark), [])


def rows_in(path: Path, info: DataInfo) -> NewRows:
    """The rows of a file. Every row that could be an example is kept."""
    if path.suffix.lower() == ".parquet":
        return rows_of(read_parquet(path), info)
    rows, separator, encoding = read_cells(path, info.options.sheet, insist=False)
    if not rows:
        raise DenserError("It is empty.")
    names, body = with_header(rows, info) or without_header(rows, info)
    body = [(line, cells) for line, cells in body if cells != names]  # as in joined files
    notes: list[str] = []
    while body[1:] and (is_footer(body[-1], names, info) or adds_up(body)):
        notes.insert(0, f"Row {body.pop()[0]} gets no prediction: it is a note or a total.")
    for row in body:
        check_width(row, len(names))
    # A row of NA is an example whose cells are all missing. Nobody writes units in that way.
    if gives_units(body) and not texts.GAPS_TO_PANDAS.intersection(body[0][1]):
        notes.insert(0, f"Row {body.pop(0)[0]} gets no prediction: it looks like a row of units.")
    table = [cells[: len(names)] for _, cells in body]
    frame = pd.DataFrame(table, [line for line, _ in body], names, object)
    # A sheet stores numbers, and not their text, so they arrive with a decimal point.
    mark = mark_of(frame, info, separator, "." if is_sheet(path) else info.layout.decimal_mark)
    return NewRows(frame, Style(separator, mark, encoding), notes, is_text=True)


def numeric_places(names: list[str], info: DataInfo) -> list[int]:
    """Where a table with these `names` has the columns that the model takes as numbers."""
    numeric = [column.name for column in info.columns if not column.categories]
    wanted = numeric if info.columns else needed(info) or names
    return [names.index(found) for name in wanted if (found := find_column(names, name))]


def mark_of(frame: pd.DataFrame, info: DataInfo, separator: str, known: str | None) -> str:
    """The table's own decimal mark. Where 2.500 or 1,250 leaves that open, the `known` one."""
    names = [str(name) for name in frame.columns]
    worded = frame.iloc[:, numeric_places(names, info)].select_dtypes(exclude="number")
    return texts.decimal_mark(worded.apply(texts.words), separator, known) or "."


def is_footer(row: Row, names: list[str], info: DataInfo) -> bool:
    """Whether a last row is a note or a total that cannot be read as an example.

    A row such as "Paris,,," can be one, and so can that of a person who is called Sum.
    """
    cells = row[1]
    if len(cells) < len(names):
        return is_note(row)
    if not (is_note(row) or any(map(TOTAL.fullmatch, cells))):
        return False
    in_numbers = (cells[place] for place in numeric_places(names, info))
    words = [cell for cell in in_numbers if not (texts.is_number(cell) or texts.is_gap(cell))]
    return bool(words) and (is_note(row) or bool(TOTAL.fullmatch(words[0])))


def adds_up(body: list[Row]) -> bool:
    """Whether the last row is called Total or the like, and really has the sums of the others."""
    *above, (_, last) = body
    if len(above) < 2 or not any(map(TOTAL.fullmatch, last)):
        return False
    places = [place for place, cell in enumerate(last) if texts.is_number(cell)]
    for mark in ".,":
        rows = [[texts.as_number(cell, mark) or 0 for cell in cells] for _, cells in body]
        numbers = pd.DataFrame(rows).fillna(0).to_numpy()[:, places]
        if places and np.allclose(numbers[-1], numbers[:-1].sum(axis=0), rtol=1e-3):
            return True
    return False


def with_header(rows: list[Row], info: DataInfo) -> tuple[list[str], list[Row]] | None:
    """The header is the first row that names most of the model's columns.

    If the training file had no header, a new file needs none either.
    """
    some = needed(info)[:20]
    counts = [
        sum(bool(find_column(row, name)) for name in some) for _, row in rows[:HIGHEST_HEADER]
    ]
    if not (max(counts) or (some and info.layout.header)):
        return None
    top = counts.index(max(counts))
    head = rows[top][1]
    return head[: used(head)], rows[top + 1 :]


def without_header(rows: list[Row], info: DataInfo) -> tuple[list[str], list[Row]]:
    """As the training file had none; or for a model of arrays, which has no names to go by."""
    width, layout = used(rows[-1][1]), info.layout
    if not needed(info):
        if not all(map(texts.is_number, rows[0][1][:width])):
            return rows[0][1][:width], rows[1:]
        return [f"column {n + 1}" for n in range(width)], rows
    width = max(used(cells) for _, cells in rows)
    for names in (layout.names, [name for name in layout.names if name != layout.target]):
        if len(names) == width:
            return list(names), rows
    raise DenserError(
        f"It has {width} columns. The training file had {len(layout.names)} and no header, so new"
        " rows need the same, with or without the target."
    )
