"""From examples as a reader found them to three splits that a network can take."""

from typing import NamedTuple

import numpy as np

from denser.data import table
from denser.data.arrays import read_examples
from denser.data.drawing import Drawing
from denser.data.options import Options
from denser.data.raw import Raw
from denser.data.repeats import group_equals, repeat_by_nature
from denser.data.splits import TRAIN, Split, check_shares
from denser.data.targets import read_targets
from denser.errors import DenserError
from denser.wording import counted


class Prepared(NamedTuple):
    splits: list[Split]
    classes: tuple[str, ...]
    columns: tuple[table.Column, ...]


def prepare(raw: Raw, options: Options, validation: float, test: float, seed: int) -> Prepared:
    check_shares(validation, test)
    is_table = hasattr(raw.x, "columns") and options.kind in (None, "table")
    if not is_table:
        raw.x = read_examples(raw, options)
    if options.categories and not raw.roles:
        if options.categories != ("y",):
            raise DenserError("Arrays have no columns, so categories can only be y: their labels.")
        raw.exact = True
    y, classes = read_targets(raw, options)
    if not is_table:
        refuse_copy(raw.x, raw.y)
    drawing = Drawing(raw, y, classes, validation, test, seed)
    belonging = raw.belonging
    rows = drawing.draw_by(belonging) if belonging else drawing.draw(np.arange(len(y)))
    columns = table.fit_columns(raw, rows[TRAIN]) if is_table else ()

    # Rows are equal if the inputs are, so the columns that were left out do not count.
    inputs = raw.x[[column.name for column in columns]] if is_table else raw.x
    groups = find_groups(raw, inputs, options) if inputs.size and not belonging else None
    if groups is not None and sum(len(set(groups[part])) for part in rows) > len(set(groups)):
        rows = drawing.draw_together(groups)
        if is_table:
            once = np.unique(groups[rows[TRAIN]], return_index=True)[1]
            columns = table.fit_columns(raw, rows[TRAIN][once])
    groups = belonging.numbers if belonging else groups
    drawing.check_classes(rows)
    if is_table:
        table.record_roles(raw, columns)

    splits = [
        Split(
            table.encode(raw.x, columns, part) if is_table else raw.x[part],
            y[part],
            None if groups is None else groups[part],
            part,
            in_time=bool(belonging and belonging.in_time),
        )
        for part in rows
    ]
    return Prepared(splits, classes, columns)


def find_groups(raw: Raw, inputs: np.ndarray, options: Options) -> np.ndarray | None:
    """A number that equal examples share, if there are any that must stay together."""
    if options.repeats == "apart":
        return None
    groups = group_equals(inputs)
    if (distinct := len(np.unique(groups))) == len(groups):
        return None
    if options.repeats != "together" and repeat_by_nature(inputs, groups):
        raw.notes.append(
            f"The inputs have only {counted(distinct, 'combination')}, so equal examples are in"
            " several splits."
        )
        return None
    return groups


def refuse_copy(x: np.ndarray, y: np.ndarray) -> None:
    """As `frame.to_numpy()` leaves the target among the inputs."""
    y = np.asarray(y)
    if x.ndim == 2 and y.size == len(x) and y.dtype.kind in "biuf":
        is_copy = (x == y.astype(np.float32).reshape(-1, 1)).all(axis=0)
        if is_copy[column := is_copy.argmax()]:
            raise DenserError(
                f"x[:, {column}] is a copy of y, so a network would only have to pass it on."
                f" Leave it out: np.delete(x, {column}, axis=1)."
            )
