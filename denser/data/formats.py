"""The files that hold a table: CSV, Excel's .xlsx, and Parquet."""

import re
import sys
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from denser.data.columns import read_table, with_dates_as_column
from denser.data.delimited import Cells, Row, read_delimited
from denser.data.options import Options, ask
from denser.data.raw import Raw, check_unpacking
from denser.data.spreadsheet import read_rows, table_in
from denser.errors import DenserError
from denser.wording import suggest

LARGEST_FILE = 200_000_000  # bytes, once unpacked
MOST_CELLS = 50_000_000
LABELS = re.compile(r'"[^"]*"|\\.')


def read_table_file(path: Path, options: Options) -> Raw:
    if path.suffix.lower() == ".parquet":
        return read_table(read_parquet(path), options)
    rows, separator, _ = read_cells(path, options.sheet)
    return read_rows(rows, options, separator)


def column_names(path: Path, options: Options) -> list[str]:
    """The names of the columns in a table's file, as `target=` takes them."""
    if path.suffix.lower() == ".parquet":
        frame = read_parquet(path)
    else:
        frame, _, _ = table_in(read_cells(path, options.sheet).rows, options)
    return [str(name).strip() for name in frame.columns]


def read_cells(path: Path, sheet: str | None, insist: bool = True) -> Cells:
    """The cells of a text file, or of a `sheet`.

    Unless it must `insist` on that sheet, a workbook without it is read as if none were named.
    """
    check_file_size(path)
    if is_sheet(path):
        return Cells(read_xlsx(path, sheet, insist), encoding="utf-8-sig")
    return read_delimited(path)


def is_sheet(path: Path) -> bool:
    """Whether it is an Excel file."""
    return path.suffix.lower() == ".xlsx"


def check_file_size(path: Path) -> None:
    if path.stat().st_size > LARGEST_FILE:
        raise DenserError("It is past the limit of 200 MB for a table. Save it as .npz.")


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
    filled = [name for name in shown if holds_table(sheets[name])]
    if filled[1:]:
        raise ask("Which of its sheets holds the data?", *({"sheet": name} for name in filled[:8]))
    return (filled or shown or list(sheets))[0]


def holds_table(sheet: Any) -> bool:
    """Whether it has several rows of several cells, unlike a sheet of notes."""
    rows = [cells for _, cells in islice(rows_of(sheet), 100) if sum(map(bool, cells)) > 1]
    return len(rows) > 1


def rows_of(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs store wrong ones
    count = 0
    for line, row in enumerate(sheet.iter_rows(), start=1):
        check_cells(count := count + max(len(row), 1))
        cells = [sys.intern(as_shown(cell)) for cell in row]
        if any(cells):
            yield line, cells


def as_shown(cell: Any) -> str:
    """A sheet's cell as text. Excel stores 0.9 for a cell that shows 90%."""
    if cell.value is None:
        return ""
    # In a number format, a % sign in quotes or after a backslash is only a label.
    if cell.data_type == "n" and "%" in LABELS.sub("", cell.number_format):
        return f"{cell.value * 100:.15g}%"
    return str(cell.value).strip()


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
