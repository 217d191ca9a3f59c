"""New rows of a table. Each column keeps the role that it had in training."""

from pathlib import Path

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.data.columns import find_column
from denser.data.data import DataInfo
from denser.data.formats import read_cells, read_parquet
from denser.data.spreadsheet import Row, footer_length, is_note, used
from denser.data.table import Column, encode
from denser.errors import DenserError
from denser.wording import counted

HIGHEST_HEADER = 50  # rows from the top


def needed(info: DataInfo) -> list[str]:
    """The names of the columns that the model takes; none if it learned from arrays."""
    return [column.name for column in info.columns] or list(info.layout.inputs)


def rows_in(path: Path, info: DataInfo) -> tuple[pd.DataFrame, str | None]:
    """A file's rows by their lines, and its delimiter if its cells are text."""
    if path.suffix.lower() == ".parquet":
        return read_parquet(path), None
    rows, delimiter = read_cells(path, info.options.sheet, insist=False)
    if not rows:
        raise DenserError("It is empty.")
    has_header = needed(info) and info.layout.header
    names, body = with_header(rows, info) if has_header else without_header(rows, info)
    body = [(line, cells) for line, cells in body if cells != names]  # as in joined files
    while len(names) > 2 and body[1:] and is_note(body[-1]):
        body.pop()
    body = body[: len(body) - footer_length(body)]
    for line, cells in body:
        if used(cells) > len(names) or len(cells) < len(names):
            found = used(cells) if len(cells) > len(names) else len(cells)
            raise DenserError(
                f"Row {line} has {found} cells, and the table has {len(names)} columns."
            )
    table = [cells[: len(names)] for _, cells in body]
    return pd.DataFrame(table, [line for line, _ in body], names, object), delimiter


def with_header(rows: list[Row], info: DataInfo) -> tuple[list[str], list[Row]]:
    """The header is the first row that names most of the model's columns."""
    some = needed(info)[:20]
    counts = [
        sum(bool(find_column(row, name)) for name in some) for _, row in rows[:HIGHEST_HEADER]
    ]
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


def inputs_of(
    frame: pd.DataFrame, info: DataInfo, delimiter: str | None
) -> tuple[np.ndarray, list[str]]:
    """The inputs for each row, and notes on the cells that the model cannot use."""
    names = [str(name).strip() for name in frame.columns]
    frame, notes = frame.set_axis(names, axis=1), list[str]()
    columns = info.columns or [Column(name=name, fill=np.nan) for name in needed(info) or names]
    found = {column.name: find_column(names, column.name) for column in columns}
    if lacking := [name for name in found if found[name] is None]:
        raise DenserError(
            f"The model needs the {'columns' if lacking[1:] else 'column'}"
            f" {', '.join(lacking[:10])}. The table has {', '.join(names[:20])}."
        )
    if twice := [name for name in found.values() if names.count(str(name)) > 1]:
        raise DenserError(f"Two columns are called {twice[0]}. Rename one.")
    numeric = [found[column.name] for column in columns if not column.categories]
    mark = mark_of(frame[numeric], delimiter or ",", info.layout.decimal_mark)
    typed = {}
    for column in columns:
        cells = frame[found[column.name]].infer_objects()
        if column.categories:
            typed[column.name] = as_categories(cells, column, notes).to_numpy()
        else:
            any_word_is_missing = any(
                find_column(text.split(","), column.name) for text in info.options.numbers
            )
            typed[column.name] = as_numbers(cells, mark, any_word_is_missing)
            if gaps := int((~np.isfinite(typed[column.name])).sum()) * bool(info.columns):
                cause = counted(gaps, "missing cell")
                notes.append(f"{column.name} has {cause}: the training median stands in.")
    return encode(pd.DataFrame(typed), columns, np.arange(len(frame))), notes


def mark_of(frame: pd.DataFrame, delimiter: str, in_training: str | None) -> str:
    """The table's own decimal mark. Where 1,250 leaves it open, that of the training file."""
    worded = frame.select_dtypes(exclude="number")
    worded = pd.DataFrame({name: texts.words(cells) for name, cells in worded.items()})
    try:
        return texts.decimal_mark(worded, delimiter)
    except DenserError:
        if not in_training:
            raise
        return in_training


def as_numbers(cells: pd.Series, mark: str, any_word_is_missing: bool) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(float, na_value=np.nan)
    words = texts.words(cells)
    numbers = {word: texts.as_number(word, mark) for word in words.unique()}
    for word, number in numbers.items() if not any_word_is_missing else ():
        if number is None and word.lower() not in texts.MISSING | texts.NO_MEASUREMENT:
            raise DenserError(
                f"{cells.name} in row {words.index[(words == word).argmax()]} is {word}, and the"
                f" model takes a number there, with the decimal mark '{mark}'. Correct the cell,"
                " or empty it."
            )
    return words.map(numbers).to_numpy(float, na_value=np.nan)


def as_categories(cells: pd.Series, column: Column, notes: list[str]) -> pd.Series:
    words, spellings = texts.words(cells), column.spellings()
    unknown = words[~words.isin(spellings) & ~words.str.lower().isin(texts.MISSING)]
    if len(unknown):
        notes.append(
            f"In {column.name}, {counted(len(unknown), 'cell')} had no category of the model's,"
            f" such as {unknown.iloc[0]}, and counted as any other."
        )
    return words.map(spellings).fillna("").astype(object)
