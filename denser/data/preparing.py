"""From examples as a reader found them to three splits that a network can take."""

from typing import NamedTuple

import numpy as np

from denser.data import table
from denser.data.arrays import read_examples
from denser.data.drawing import Drawing
from denser.data.options import Options, ask
from denser.data.raw import Belonging, Raw, check_precision
from denser.data.repeats import copies_across, group_equals, repeat_by_nature
from denser.data.splits import TRAIN, VALIDATION, Split, check_shares
from denser.data.targets import naming_a_guessed_target, read_targets
from denser.errors import DenserError
from denser.wording import counted


class Division(NamedTuple):
    """Which examples are in which split, and how a table's columns become inputs."""

    rows: list[np.ndarray]
    groups: np.ndarray | None  # a number that examples share if they must stay together
    columns: tuple[table.Column, ...]


class Prepared(NamedTuple):
    splits: list[Split]
    classes: tuple[str, ...]
    columns: tuple[table.Column, ...]


def prepare(raw: Raw, options: Options, validation: float, test: float, seed: int) -> Prepared:
    """Check the examples, divide them into splits, and turn a table's columns into numbers."""
    check_shares(validation, test)
    is_table = bool(raw.roles) and options.kind in (None, "table")
    with naming_a_guessed_target(raw):
        y, classes = read_inputs_and_targets(raw, options, is_table)
        drawing = Drawing(raw, y, classes, validation, test, seed)
        if raw.belonging:
            rows, groups, columns = divide_by(raw.belonging, drawing, options, is_table)
        else:
            rows, groups, columns = divide_at_random(drawing, options, is_table)
        drawing.check_classes(rows)
        if is_table:
            table.record_roles(raw, columns)

    splits = [
        Split(
            table.encode(raw.x, columns, part) if is_table else raw.x[part],
            y[part],
            None if groups is None else groups[part],
            part,
            in_time=bool(raw.belonging and raw.belonging.in_time),
        )
        for part in rows
    ]
    return Prepared(splits, classes, columns)


def read_inputs_and_targets(
    raw: Raw, options: Options, is_table: bool
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Settle `raw.x`, and give the targets with the names of their classes."""
    if not raw.roles:  # arrays or images
        raw.x = read_examples(raw, options)
        if options.categories not in ((), ("y",)):
            raise DenserError("Arrays have no columns, so categories can only be y: their labels.")
        raw.exact = raw.exact or bool(options.categories)
        targets = read_targets(raw, options)
        refuse_copy(raw.x, raw.y)
        return targets

    from denser.data.leaks import settle_leaks  # imports pandas, which takes a while

    y, classes = read_targets(raw, options)
    settle_leaks(raw, y)
    for name, cells in raw.x.select_dtypes(float).items():
        check_precision(cells.to_numpy(), f"“{name}”")
    if not is_table:
        for name in raw.x.select_dtypes(exclude="number"):
            raise ask(
                f"“{name}” holds text, but kind is {options.kind}, which takes only numbers.",
                {"ignore": name},
                {"kind": "table"},
            )
        raw.x = read_examples(raw, options)
    return y, classes


def divide_at_random(drawing: Drawing, options: Options, is_table: bool) -> Division:
    """Shuffled splits, in which equal examples stay together."""
    raw = drawing.raw
    rows = drawing.draw(np.arange(len(drawing.y)))
    columns = table.fit_columns(raw, rows[TRAIN]) if is_table else ()
    # Rows are equal if their inputs are, so the columns that were left out do not count.
    inputs = raw.x[[column.name for column in columns]] if is_table else raw.x
    groups = find_groups(raw, inputs, options) if inputs.size else None
    if groups is not None and sum(len(set(groups[part])) for part in rows) > len(set(groups)):
        rows = drawing.draw_together(groups)
        if is_table:
            once = np.unique(groups[rows[TRAIN]], return_index=True)[1]
            columns = table.fit_columns(raw, rows[TRAIN][once])
    return Division(rows, groups, columns)


def divide_by(belonging: Belonging, drawing: Drawing, options: Options, is_table: bool) -> Division:
    """Splits by groups or by time. An example that several of them have is kept in only one."""
    raw = drawing.raw
    inputs = table.usable_inputs(raw) if is_table else raw.x
    is_copy = np.zeros(len(inputs), bool)
    if inputs.size and options.repeats != "apart":
        is_copy = copies_across(inputs, belonging.numbers, drawing.given)
    if is_copy.any():
        raw.notes.append(
            f"{counted(int(is_copy.sum()), 'example')} left out, because a copy has another"
            f" “{belonging.name}”."
        )
    rows = drawing.draw_by(belonging, is_copy)
    if not is_table:
        return Division(rows, belonging.numbers, ())
    # Later times and other groups bring new categories and columns. A refit also learns from the
    # validation rows, so it needs inputs for those.
    medians = {column.name: column.fill for column in table.fit_columns(raw, rows[TRAIN])}
    columns = tuple(
        column.model_copy(update={"fill": medians.get(column.name, column.fill)})
        for column in table.fit_columns(raw, np.concatenate([rows[TRAIN], rows[VALIDATION]]))
    )
    return Division(rows, belonging.numbers, columns)


def find_groups(raw: Raw, inputs: np.ndarray, options: Options) -> np.ndarray | None:
    """A number that equal examples share, if there are any that must stay together."""
    if options.repeats == "apart":
        return None
    groups = group_equals(inputs)
    if (distinct := len(np.unique(groups))) == len(groups):
        return None
    if options.repeats != "together" and repeat_by_nature(inputs, groups):
        raw.notes.append(
            f"The inputs have only {counted(distinct, 'combination')}, so identical examples are"
            " in several splits."
        )
        return None
    return groups


def refuse_copy(x: np.ndarray, y: np.ndarray) -> None:
    """Refuse an input that is a copy of y, as `frame.to_numpy()` easily leaves one."""
    y = np.asarray(y)
    if x.ndim == 2 and y.size == len(x) and y.dtype.kind in "biuf":
        is_copy = (x == y.astype(np.float32).reshape(-1, 1)).all(axis=0)
        if is_copy[column := is_copy.argmax()]:
            raise DenserError(
                f"x[:, {column}] is a copy of y, so a network would only have to pass it on."
                f" Leave it out: np.delete(x, {column}, axis=1)."
            )
