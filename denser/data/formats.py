"""The files that hold a table: CSV, Excel's .xlsx, and Parquet."""

import csv
import io
import sys
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from denser.data.cells import MISSING, is_number
from denser.data.columns import read_table, with_dates_as_column
from denser.data.options import Options, ask
from denser.data.raw import Raw, check_unpacking
from denser.data.spreadsheet import Row, read_rows
from denser.errors import DenserError
from denser.wording import suggest

LARGEST_FILE = 200_000_000  # bytes, once unpacked
MOST_CELLS = 50_000_000
DELIMITERS = "\t;|,"  # of two that fit equally, the first is right: commas also stand in numbers


def read_table_file(path: Path, options: Options) -> Raw:
    if path.suffix.lower() == ".parquet":
        return read_table(read_parquet(path), options)
    rows, delimiter = read_cells(path, options.sheet)
    return read_rows(rows, options, delimiter)


def read_cells(path: Path, sheet: str | None, insist: bool = True) -> tuple[list[Row], str]:
    """The rows of a CSV file or of a `sheet`, and the delimiter.

    Unless it must `insist` on that sheet, a workbook without it is read as if none were named.
    """
    check_file_size(path)
    is_sheet = path.suffix.lower() == ".xlsx"
    return (read_xlsx(path, sheet, insist), ",") if is_sheet else read_csv(path)


def check_file_size(path: Path) -> None:
    if path.stat().st_size > LARGEST_FILE:
        raise DenserError("It is past the limit of 200 MB for a table. Save it as .npz.")


def read_csv(path: Path) -> tuple[list[Row], str]:
    try:
        text = path.read_text("utf-8-sig")
        delimiter = max(DELIMITERS, key=lambda mark: regularity(split(text[:200_000], mark)))
        rows = list(split(text, delimiter))
    except UnicodeDecodeError:
        raise DenserError("It is not UTF-8 text. Save it again as CSV UTF-8.") from None
    except csv.Error as error:
        raise DenserError(f"It is not a CSV table: {error}. Is a quote left open?") from None
    if '"' in text:
        refuse_stray_quotes(rows, delimiter)
    return rows, delimiter


def split(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        cells = [sys.intern(cell.strip()) for cell in cells]  # equal cells share their memory
        if any(cells):
            yield reader.line_num, cells


def regularity(rows: Iterator[Row]) -> float:
    """The share of rows that have the commonest number of cells, if that is several."""
    widths = Counter(len(cells) for _, cells in islice(rows, 200))
    share = max((n for width, n in widths.items() if width > 1), default=0) / max(widths.total(), 1)
    return min(share, 0.6)  # titles and notes need not fit


def refuse_stray_quotes(rows: list[Row], delimiter: str) -> None:
    """A quote makes one cell of all up to the next. That is a slip if it swallows whole rows."""

    def form(cells: list[str]) -> tuple[bool, ...]:
        return tuple(is_number(cell) or cell.strip().lower() in MISSING for cell in cells)

    forms = {form(cells) for _, cells in rows[:200] if cells[1:] and "\n" not in "".join(cells)}
    for last, cells in rows:
        lines = delimiter.join(cells).split("\n")
        if lines[1:] and sum(form(line.split(delimiter)) in forms for line in lines) >= 2:
            raise DenserError(
                f"A quote in row {last - len(lines) + 1} makes one cell of everything up to row"
                f' {last}. Remove it, or write the cell as a spreadsheet would: "5"" long".'
            )


@contextmanager
def readable_as(kind: str) -> Iterator[None]:
    """A damaged file makes its library raise errors of many types."""
    try:
        with warnings.catch_warnings(action="ignore"):  # on styles, which do not matter here
            yield
    except (DenserError, MemoryError, PermissionError, ImportError):
        raise
    except Exception as error:
        raise DenserError(f"It is not {kind} file, or it is damaged: {str(error)[:200]}") from None


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise DenserError("It is past the limit of 50 million cells for a table. Save it as .npz.")


def read_xlsx(path: Path, wanted: str | None, insist: bool) -> list[Row]:
    """Row by row: pandas would fill in the whole rectangle up to a stray cell in a far corner."""
    import openpyxl

    with readable_as("an .xlsx"):
        with zipfile.ZipFile(path) as archive:
            check_unpacking(archive, LARGEST_FILE, "Save it as CSV UTF-8.")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            wanted = wanted if insist or wanted in sheets else None
            rows = list(rows_of(sheets[choose_sheet(sheets, wanted)]))
    width = max((len(cells) for _, cells in rows), default=0)
    check_cells(width * len(rows))
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows]


def choose_sheet(sheets: dict[str, Any], wanted: str | None) -> str:
    if wanted is not None:
        if wanted not in sheets:
            raise DenserError(f"There is no sheet {wanted}. {suggest(wanted, sheets)}")
        return wanted
    shown = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    filled = [name for name in shown if any(rows_of(sheets[name]))]
    if filled[1:]:
        raise ask("Which of its sheets holds the data?", *({"sheet": name} for name in filled[:8]))
    return (filled or list(sheets))[0]


def rows_of(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs store wrong ones
    count = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        check_cells(count := count + max(len(values), 1))
        cells = ["" if value is None else sys.intern(str(value).strip()) for value in values]
        if any(cells):
            yield line, cells


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    check_file_size(path)
    with readable_as("a Parquet"):
        facts = parquet.read_metadata(path)
        check_cells(facts.num_rows * facts.num_columns)
        groups = map(facts.row_group, range(facts.num_row_groups))
        if sum(group.total_byte_size for group in groups) > 5 * LARGEST_FILE:
            raise DenserError("It unpacks past the limit of 1 GB. Use fewer rows or columns.")
        frame = with_dates_as_column(pd.read_parquet(path))
    return frame.set_axis(range(1, len(frame) + 1))
