"""A CSV file as spreadsheets and people save it."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from denser.data.arrays import Raw
from denser.data.table import find_target, take_target
from denser.errors import DenserError

if TYPE_CHECKING:
    import pandas as pd

LARGEST_FILE = 200_000_000
DELIMITERS = "\t;|,"  # of two that fit equally, the first is right: commas also stand in numbers
MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "–", "--", ".", "#n/a"}

# A number, if the decimal mark is a point, and if it is a comma.
GROUPED = (
    r"[+-]?(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+|(?=[{mark}]\d))([{mark}]\d*)?([eE][+-]?\d+)?"
)
NUMBER = {
    ".": re.compile(GROUPED.format(mark=".", group=",'")),
    ",": re.compile(GROUPED.format(mark=",", group=".'")),
}
TRIMMINGS = str.maketrans({"−": "-", "’": "'"} | dict.fromkeys(" \xa0\u202f%$€£"))

Row = tuple[int, list[str]]  # its line in the file, and its cells


def read_csv(path: Path, target: str | None) -> Raw:
    import pandas as pd

    if path.stat().st_size > LARGEST_FILE:
        raise DenserError("It is past the limit of 200 MB for a table. Save it as .npz.")
    try:
        text = path.read_text("utf-8-sig")
        delimiter = max(DELIMITERS, key=lambda mark: regularity(split(text[:200_000], mark)))
        names, rows = find_header(split(text, delimiter))
    except UnicodeDecodeError:
        raise DenserError("It is not UTF-8 text. Save it again as CSV UTF-8.") from None
    except csv.Error as error:
        raise DenserError(f"It is not a CSV table: {error}. Is a quote left open?") from None

    frame = pd.DataFrame([cells for _, cells in rows], [line for line, _ in rows], names, object)
    frame = frame.loc[:, [bool(name) for name in names]]  # an unnamed one is an index, or empty
    at, mark = find_target(list(frame.columns), target), decimal_mark(frame, delimiter)
    columns = [typed(cells, mark, is_target=n == at) for n, (_, cells) in enumerate(frame.items())]
    return take_target(pd.concat(columns, axis=1), target)


def split(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells)]


def regularity(rows: list[Row]) -> float:
    """The share of rows that have the commonest number of cells, if that is several."""
    widths = Counter(len(cells) for _, cells in rows[:200])
    share = max((n for width, n in widths.items() if width > 1), default=0) / max(widths.total(), 1)
    return min(share, 0.6)  # titles and notes need not fit


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell.translate(TRIMMINGS)) for pattern in NUMBER.values())


def find_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The columns' names, and the rows of data. Titles above and notes below are passed over."""
    used = [max(n for n, cell in enumerate(cells, 1) if cell) for _, cells in rows]
    filled = [sum(map(bool, cells)) for _, cells in rows]
    typical = int(np.quantile(filled or [0], 0.75))
    if typical < 2:
        raise DenserError("It has no rows of several cells, divided by commas, semicolons or tabs.")
    top = next(n for n, count in enumerate(filled) if count > max(typical - 2, typical / 2, 1))
    (_, head), *body = rows[top:]
    width = max(used[top], int(np.median(used[top:])))
    while body and sum(map(bool, body[-1][1])) == 1 and not is_number("".join(body[-1][1])):
        body.pop()
    for (line, cells), count in zip(body, used[top + 1 :], strict=False):
        if count > width or len(cells) < width:
            found = count if count > width else len(cells)
            raise DenserError(f"Row {line} has {found} cells, and the table has {width} columns.")
    head, body = (head + [""] * width)[:width], [(line, cells[:width]) for line, cells in body]
    if is_data(head, body):
        return [f"column {n + 1}" for n in range(width)], [(rows[top][0], head), *body]
    if len(body) < 2:
        raise DenserError("It has no rows of data below its header.")
    return head, [row for row in body if row[1] != head]  # joined files repeat their header


def is_data(head: list[str], body: list[Row]) -> bool:
    """Whether the first row has numbers wherever the others do, and is no mere numbering."""
    sample = zip(*(cells for _, cells in body[:50]), strict=True)
    numeric = [n for n, cells in enumerate(sample) if 2 * sum(map(is_number, cells)) > len(cells)]
    numbers = [head[n] for n in numeric if head[n].lower() not in MISSING]
    numbering = any(head[:-1] == [str(first + n) for n in range(len(head) - 1)] for first in (0, 1))
    return bool(numbers) and all(map(is_number, numbers)) and not (numbering and head[2:])


def decimal_mark(frame: "pd.DataFrame", delimiter: str) -> str:
    """Cells such as 1,5 and 0.25 tell. 1,250 does not, and then the file must."""
    votes: Counter[str] = Counter()
    doubtful = None
    for name, cells in frame.head(2000).items():
        for line, cell in cells.drop_duplicates().items():
            if "," in cell or "." in cell:
                marks = [m for m in NUMBER if NUMBER[m].fullmatch(cell.translate(TRIMMINGS))]
                if len(marks) == 1:
                    votes.update(marks)
                elif marks and ("," in cell or delimiter == ";"):
                    doubtful = doubtful or f"{name} in row {line} is {cell}"
    if doubtful and not votes:
        raise DenserError(
            f"{doubtful}, which may have decimals or thousands."
            " Save the numbers with a decimal point and commas between the cells."
        )
    return "," if votes[","] > votes["."] else "."


def typed(cells: "pd.Series", mark: str, is_target: bool) -> "pd.Series":
    """A column of numbers, or one of text. A few words among numbers are a slip."""
    group = str.maketrans({mark: ".", "'": None, {".": ",", ",": "."}[mark]: None})
    plain = {cell: cell.translate(TRIMMINGS) for cell in cells.unique()}
    numbers = {c: float(p.translate(group)) for c, p in plain.items() if NUMBER[mark].fullmatch(p)}
    blank = cells.isin([cell for cell in plain if cell.lower() in MISSING])
    text = ~blank & ~cells.isin(numbers)
    if not text.any():
        return cells.map(numbers).astype(float)
    if text.sum() <= 0.1 * (~blank).sum() or all(map(is_number, cells[text])):
        line = text.idxmax()
        raise DenserError(
            f"{cells.name} in row {line} is {cells[line]}, in a column of numbers"
            f" with the decimal mark '{mark}'. Correct the cell, or empty it."
        )
    return cells if is_target else cells.where(~blank | (cells.str.lower() == "none"), "")
