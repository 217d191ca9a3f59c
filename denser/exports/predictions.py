"""A model's predictions as a CSV file, in the style of the file that held the examples."""

import csv
import io
from pathlib import Path

from denser.data.cells import is_number
from denser.errors import DenserError
from denser.exports.files import cell
from denser.retraining.using import Predictions
from denser.writing import write_file

SUFFIXES = (".csv", ".tsv", ".txt")


def predictions_csv(found: Predictions, probabilities: bool) -> str:
    """A table's own columns or the images' names, the prediction, and any `probabilities`."""
    table, text = found.table(probabilities), io.StringIO()
    columns = []
    for name, values in table.items():
        cells = values.astype(str).where(values.notna(), "")
        if values.dtype.kind == "f":
            cells = cells.str.replace(".", found.style.decimal_mark)
        columns.append([without_formula(value) for value in (str(name), *cells)])
    writer = csv.writer(text, delimiter=found.style.separator, lineterminator="\n")
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def without_formula(text: str) -> str:
    """Guard the text against being run by a spreadsheet. A number or a lone sign is harmless."""
    is_harmless = is_number(text) or not text.strip("+-/ ")
    return text if is_harmless else cell(text)


def write_predictions(found: Predictions, path: Path, probabilities: bool) -> None:
    """Write a new file. An existing one may hold the examples or notes, so it is never replaced."""
    if path.suffix.lower() not in SUFFIXES:
        raise DenserError(f"Predictions are written as .csv, .tsv or .txt, and not as {path.name}.")
    if path.suffix.lower() == ".tsv":
        found = found._replace(style=found.style._replace(separator="\t"))
    content = predictions_csv(found, probabilities).encode(found.style.encoding, "replace")
    write_file(path, content, replace=False)
