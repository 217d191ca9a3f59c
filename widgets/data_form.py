"""The form in the Data tab that loads other data: its sources, and its fields in plain words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from denser import DenserError
from denser.data import NAMED, Options
from denser.data.files import KINDS, kind_of, options_for
from denser.data.folders import visible
from denser.data.named import SHIPPED
from denser.wording import listed

MOST_FILES = 100  # in the menu of sources
LARGEST_PREVIEW = 5_000_000  # bytes. A larger table is not read just to list its columns.

# For each of the `Options`: its label, and what happens if its field is left empty.
LABELS = {
    "target": ("Column to predict", "the last column"),
    "task": ("What to predict", "decide from the labels"),
    "kind": ("Each example is", "decide from its shape"),
    "channels": ("Axis of the channels", "decide from the shape"),
    "size": ("Longer side of the images, in pixels", "their usual size, up to 64"),
    "header": ("The first row holds", "decide from that row"),
    "missing": ("Codes for a missing value", "such as -200 or 999"),
    "repeats": ("Identical examples", "decide from the data"),
    "sheet": ("Sheet of the workbook", "the one that holds a table"),
    "ignore": ("Columns or folders to leave out", "none"),
    "numbers": ("Columns to read as numbers", "none"),
    "categories": ("Columns to read as categories", "none"),
    "groups": ("Column whose rows stay together", "none"),
    "time": ("Column with the time of each row", "none"),
}
CHOICES = {
    "task": {"classification": "a class (classification)", "regression": "a number (regression)"},
    "kind": {"table": "a row of a table", "signal": "a signal", "image": "an image"},
    "channels": {"first": "the first axis", "last": "the last axis"},
    "header": {"True": "the names of the columns", "False": "an example"},
    "repeats": {"together": "keep them in one split", "apart": "let them be split up"},
}
FOLDER_LEVELS = {"outer": "the outer folders", "inner": "the inner folders"}
# A question or the table of columns sets these, so the form shows them only once they are set.
SET_ELSEWHERE = ("sheet", "ignore", "numbers", "categories", "groups", "time")


class Field(NamedTuple):
    """One field of the form. It is a menu if it has `choices`, and otherwise it takes text."""

    name: str
    label: str
    empty: str  # what an empty field means
    value: str
    choices: dict[str, str] | None  # each value, with its label
    is_basic: bool = False  # whether it is shown without "More options"


def sources() -> dict[str, list[str]]:
    """The named data sets, and the files and folders beside the notebook, under their headings."""
    beside = (path for path in sorted(Path().iterdir()) if visible(path) and path != Path("runs"))
    files = [path.name for path in beside if path.is_dir() or path.suffix.lower() in KINDS]
    return {
        "Included with denser": list(SHIPPED),
        "Downloaded when first used": [name for name in NAMED if name not in SHIPPED],
        "Your files and folders": files[:MOST_FILES],
    }


def form_fields(values: dict[str, Any], columns: Sequence[str] | None) -> list[Field]:
    """The fields that apply to the source in `values`. `columns` are its columns, if known."""
    source, fields = values["source"], []
    offered = options_for(source) if source else set()
    for name, (label, empty) in LABELS.items():
        value = "" if values[name] in (None, ()) else listed(values[name])
        if name not in offered or (name in SET_ELSEWHERE and not value):
            continue
        if name != "target":
            fields.append(Field(name, label, empty, value, CHOICES.get(name)))
        elif kind_of(Path(source).expanduser()) == "a folder":
            label, empty = "The classes are named by", "decide from the folders"
            fields.append(Field(name, label, empty, value, FOLDER_LEVELS))
        else:
            menu = None if columns is None else {one: one for one in [*columns, value] if one}
            fields.append(Field(name, label, empty, value, menu, is_basic=True))
    return fields


def columns_of(source: str, options: Options) -> list[str] | None:
    """The columns of a table that is not loaded yet, or None if they cannot be found quickly."""
    from denser.data.formats import column_names  # imports pandas, which takes a while

    path = Path(source).expanduser()
    try:
        is_small_table = kind_of(path) and path.stat().st_size <= LARGEST_PREVIEW
        return column_names(path, options) if is_small_table else None
    except (DenserError, OSError):  # Load shows the reason.
        return None
