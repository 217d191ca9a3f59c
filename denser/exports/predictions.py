"""A model's answers as a CSV file."""

import csv
import io
from pathlib import Path

from denser.data.cells import is_number
from denser.errors import DenserError
from denser.exports.files import cell
from denser.retraining.using import Predictions


def predictions_csv(found: Predictions, probabilities: bool) -> str:
    """A table's own columns or the images' names, then the answer, then any `probabilities`."""
    table, text = found.table(probabilities), io.StringIO()
    rows = table.astype(str).where(table.notna(), "").itertuples(index=False, name=None)
    csv.writer(text, lineterminator="\n").writerows(
        [value if is_number(value) else cell(value) for value in row]
        for row in (map(str, table.columns), *rows)
    )
    return text.getvalue()


def write_predictions(found: Predictions, path: Path, probabilities: bool) -> None:
    """To a new file. It never replaces one, since that could be the examples, or annotated."""
    if path.suffix.lower() != ".csv":
        raise DenserError(f"Predictions are written as .csv, and not as {path.name}.")
    try:
        with path.open("x", encoding="utf-8", newline="") as file:
            file.write(predictions_csv(found, probabilities))
    except FileExistsError:
        raise DenserError(f"{path} exists already. Choose another name, or delete it.") from None
    except OSError as error:
        raise DenserError(f"Cannot write {path}: {error.strerror}.") from None
