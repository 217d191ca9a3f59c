"""A table's rows as spreadsheets and people save them: among titles, totals and notes."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

import numpy as np
import pandas as pd

from denser.data.cells import MISSING, bare, is_gap, is_number, numbers_among
from denser.data.columns import read_table
from denser.data.delimited import Row
from denser.data.options import Options, ask
from denser.data.raw import Raw
from denser.errors import DenserError
from denser.wording import counted

TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average|median):?")
# These label a row of statistics only beside one of the above: alone, SD or Max could be a name.
STATISTIC = re.compile(
    r"(?i)(s\.?d\.?|st(d|dev|d\.? ?dev\.?)|standard (deviation|error)|sem?|var(iance)?|cv"
    r"|n|count|min(imum)?|max(imum)?|range|mode):?"
)
LONGEST_FOOTER = 10  # rows


def read_rows(rows: list[Row], options: Options, separator: str) -> Raw:
    """The inputs and the target in the `rows` of a file. Empty rows are not among them."""
    frame, has_header, notes = table_in(rows, options)
    if not has_header and options.target is None and not options.ignore:
        ask_where_labels_are(frame)
    raw = read_table(frame, options, separator=separator)
    raw.layout["header"] = has_header
    raw.notes += notes
    return raw


def table_in(rows: list[Row], options: Options) -> tuple[pd.DataFrame, bool, list[str]]:
    """The table in these `rows` as text, whether it has a header, and notes on what is left out."""
    (top, head), body, width = find_table(rows)
    notes: list[str] = []
    for _ in range(footer_length(body)):
        notes.insert(0, f"Row {body.pop()[0]} is left out: it sums up the others.")
    for line, cells in body:
        check_width((line, cells), width)
        del cells[width:]
    is_short, head = len(head) < width, (head + [""] * width)[:width]

    has_header = options.header
    if has_header is None:
        has_header, is_plain = guess_header(top, head, body)
        if not is_plain:
            notes.append(f"Row {top} is read as {'the header' if has_header else 'data'}.")
    if not has_header:
        head, body = [f"column {n + 1}" for n in range(width)], [(top, head), *body]
    if has_header and gives_units(body):
        notes.append(f"Row {body.pop(0)[0]} is left out: it has no numbers, like a row of units.")
    repeated = [line for line, cells in body if cells == head and has_header]  # in joined files
    body = [row for row in body if row[0] not in repeated]
    if len(body) < 2:
        raise DenserError("It has no rows of data below its header.")
    if not head[-1] and (is_short or not options.target) and all(row[-1] for _, row in body):
        raise DenserError(f"Row {top} has no name for the last column. Name every column.")

    frame = pd.DataFrame([cells for _, cells in body], [line for line, _ in body], head, object)
    frame = frame.loc[:, [bool(name) for name in head]]  # an unnamed one is an index, or empty
    notes += [f"Row {line} is left out: it repeats the header." for line in repeated[:3]]
    for n in range(1, width):
        if not head[n] and any(cells[n] for _, cells in body):
            notes.append(f"Column {n + 1} is left out: it has no name.")
    return frame, has_header, notes


def ask_where_labels_are(frame: pd.DataFrame) -> None:
    """Without a header, the labels are usually last. In many archives they come first."""

    def likeness(cells: pd.Series) -> tuple[int, int]:
        """Repeated words look most like labels, then repeated whole numbers; the fewer the more."""
        values = cells.unique()
        numbers = numbers_among(values)
        if not 2 <= len(values) <= min(len(cells) / 2, 100) or any(n % 1 for n in numbers):
            return 0, 0
        return (1 if 2 * len(numbers) > len(values) else 2), -len(values)

    first, last = frame.iloc[:, 0], frame.iloc[:, -1]
    if likeness(first) > likeness(last):
        raise ask(
            f"The file has no header, and its first column looks like labels: it has only"
            f" {first.nunique()} different values, such as {first.iloc[0]}. Is the target the"
            " first column, or the last?",
            {"target": first.name},
            {"target": last.name},
        )


def check_width(row: Row, width: int) -> None:
    """A row with too few or too many cells could put its values under the wrong columns."""
    line, cells = row
    if used(cells) > width or len(cells) < width:
        found = counted(used(cells) if len(cells) >= width else len(cells), "cell")
        raise DenserError(
            f"Row {line} has {found}, and the table has {width} columns. Give it one cell for each"
            " column: an empty cell needs its separator too."
        )


def used(cells: list[str]) -> int:
    """How many there are, up to the last that is not empty."""
    return len(cells) - next(n for n, cell in enumerate(reversed(cells)) if cell)


def find_table(rows: list[Row]) -> tuple[Row, list[Row], int]:
    """Its first row, its other rows and its width. Titles above and notes below are passed over."""
    filled = [len(cells) - cells.count("") for _, cells in rows]
    typical = int(np.quantile(filled or [0], 0.75))
    if typical < 2:
        raise DenserError(
            "It has no rows of several cells, divided by commas, semicolons, tabs or spaces."
        )
    top = next(n for n, count in enumerate(filled) if count > max(typical - 2, typical / 2, 1))
    first, *body = rows[top:]
    width = max(used(first[1]), int(np.median([used(cells) for _, cells in rows[top:]])))
    while body and is_note(body[-1]):
        body.pop()
    return first, body, width


def is_note(row: Row) -> bool:
    """Whether it has one cell alone, with words."""
    return sum(map(bool, row[1])) == 1 and not is_number("".join(row[1]))


def footer_length(body: list[Row]) -> int:
    """How many of the last rows are statistics of the others: Total or Mean, then SD or n."""
    words = [own_label(body, at) for at in range(max(len(body) - LONGEST_FOOTER, 1), len(body))]
    footer = list(takewhile(lambda w: TOTAL.fullmatch(w) or STATISTIC.fullmatch(w), words[::-1]))
    for distance, word in enumerate(words[::-1][len(footer) :], start=len(footer) + 1):
        if TOTAL.fullmatch(word) and len(body) > 3 * LONGEST_FOOTER:
            raise DenserError(
                f"Row {body[-distance][0]} is called {word}, and other rows follow it."
                " Delete the rows that are not examples, or rename this one."
            )
    return len(footer) if any(map(TOTAL.fullmatch, footer)) else 0


def own_label(body: list[Row], at: int) -> str:
    """A row's first word, if no row above has it in that column."""
    worded = ((n, cell) for n, cell in enumerate(body[at][1]) if cell and not is_number(cell))
    column, word = next(worded, (0, ""))
    is_statistic = TOTAL.fullmatch(word) or STATISTIC.fullmatch(word)
    repeated = is_statistic and any(row[column : column + 1] == [word] for _, row in body[:at])
    return "" if repeated else word


def is_mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether more than half of a column's cells are numbers."""
    return 2 * sum(map(is_number, cells)) > len(cells)


def gives_units(body: list[Row]) -> bool:
    """Whether the first row has no numbers above columns of numbers, and nothing above others."""
    if len(body) < 3:
        return False
    first, below = body[0][1], zip(*(cells for _, cells in body[1:50]), strict=False)
    is_numeric = [is_mostly_numbers(cells) for cells in below]
    pairs = zip(first, is_numeric, strict=False)
    fits = all(not is_number(cell) if numeric else is_gap(cell) for cell, numeric in pairs)
    return fits and sum(is_numeric) > 1


def guess_header(line: int, head: list[str], body: list[Row]) -> tuple[bool, bool]:
    """Whether the first row names the columns, and whether its numbers alone tell that."""
    rows = [cells for _, cells in body if cells != head]
    sample = list(zip(*rows[:50], strict=True))
    numeric = [n for n, cells in enumerate(sample) if is_mostly_numbers(cells)]
    numbers = [head[n] for n in numeric if head[n].lower() not in MISSING]
    numbering = any(head[:-1] == [str(first + n) for n in range(len(head) - 1)] for first in (0, 1))
    if not rows or not all(map(is_number, numbers)) or (numbering and head[2:]):
        return True, True

    # Where a column's words repeat, those of a row of data come again, and a name does not.
    worded = [n for n, cells in enumerate(sample) if 2 * len(set(cells)) <= len(cells)]
    new = [
        all(row[n].lower() != head[n].lower() for row in rows)
        for n in worded
        if head[n] and n not in numeric
    ]
    if not numbers:
        has_header = 2 * sum(new) >= len(new)
        return has_header, has_header
    if not all(new):
        return False, True
    steps = np.array([rough(b) - rough(a) for a, b in pairwise(numbers)])
    in_order = len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())
    if new and in_order:  # such as wavelengths or years, and then "label"
        return True, False
    if new or (in_order and len(steps) > 1 and np.allclose(steps, steps[0], atol=0)):
        doubt = f"Row {line} is {', '.join(head[:6])}{', …' * bool(head[6:])}."
        raise ask(f"{doubt} Does it name the columns?", {"header": True}, {"header": False})
    return False, True


def rough(number: str) -> float:
    """Before the decimal mark is known: good enough to tell an order."""
    digits = re.sub(r"[,.'](?=.*[,.])|'", "", bare(number))
    return float(digits.replace(",", "."))
