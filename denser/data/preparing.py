"""From examples as a reader found them to three splits that a network can take."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from denser.data import table
from denser.data.arrays import read_examples
from denser.data.options import Options, ask
from denser.data.raw import Raw
from denser.data.repeats import group_equals, repeat_by_nature
from denser.data.splits import NAMES, TRAIN, Split, assign_rows, members, share_classes
from denser.data.targets import FEWEST_PER_CLASS, read_targets
from denser.errors import DenserError
from denser.wording import counted


class Prepared(NamedTuple):
    splits: list[Split]
    classes: tuple[str, ...]
    columns: tuple[table.Column, ...]


@dataclass
class Drawing:
    """Draws the splits that the source has not given."""

    raw: Raw
    y: np.ndarray
    classes: tuple[str, ...]
    validation: float
    test: float
    seed: int

    def __post_init__(self) -> None:
        self.given = np.zeros(len(self.y), int) if self.raw.splits is None else self.raw.splits
        self.moved: list[int] = []  # the classes that a draw in proportion left out of a split

    def draw(self, rows: np.ndarray) -> list[np.ndarray]:
        """These rows in three splits, with every class in each that is drawn."""
        y, given = self.y[rows], self.given[rows]
        parts = assign_rows(y, given, self.validation, self.test, self.seed)
        drawn = [split for split in range(3) if split == TRAIN or split not in given]
        self.moved = share_classes(y, parts, needy=drawn, giving=drawn)
        return [rows[part] for part in parts]

    def draw_together(self, groups: np.ndarray) -> list[np.ndarray]:
        """Equal examples count as one. Of two given splits that have one, the later keeps it."""
        latest = np.zeros_like(self.given)
        np.maximum.at(latest, groups, self.given)
        kept = np.flatnonzero(self.given == latest[groups])
        firsts = kept[np.sort(np.unique(groups[kept], return_index=True)[1])]
        self.require_enough(firsts)
        # One example with a great many copies would decide the score of its split.
        copies = np.bincount(groups[kept])[groups[firsts]]
        heavy = (copies > max(10 * np.median(copies), len(kept) / 50)) & (
            self.given[firsts] == TRAIN
        )
        parts = self.draw(firsts[~heavy])
        parts[TRAIN] = np.append(parts[TRAIN], firsts[heavy])

        if dropped := len(groups) - len(kept):
            self.raw.revise(
                f"{counted(dropped, 'example')} left out, for having a copy among the given"
                " validation or test examples."
            )
        if repeated := len(kept) - len(firsts):
            self.raw.revise(f"Equal examples stay in one split: {counted(repeated, 'repeat')}.")
        return [kept[members(groups[kept], groups[part])] for part in parts]

    def require_enough(self, firsts: np.ndarray) -> None:
        if TRAIN not in self.given[firsts]:
            raise DenserError("Every training example is also a validation or test example.")
        if self.classes:
            counts = np.bincount(self.y[firsts], minlength=len(self.classes))
            if counts.min() < FEWEST_PER_CLASS:
                raise ask(
                    f"The class {self.classes[counts.argmin()]} has only"
                    f" {counted(counts.min(), 'example')} with inputs of its own, and three splits"
                    " need three. Add some. Or may equal examples be in several splits?",
                    {"repeats": "apart"},
                )

    def check_classes(self, rows: list[np.ndarray]) -> None:
        for name, part in zip(NAMES, rows if self.classes else (), strict=False):
            for lacking in np.setdiff1d(self.y, self.y[part])[:1]:
                if name == "training":
                    where = self.raw.name_target(int((self.y == lacking).argmax()))
                    raise DenserError(
                        f"The class {self.classes[lacking]} has no example to train on:"
                        f" see {where}. Add some, or drop the class."
                    )
                self.raw.notes.append(f"The class {self.classes[lacking]} has no {name} example.")
        if self.moved:
            self.raw.revise(
                f"A rare class, such as {self.classes[self.moved[0]]}, gets an example in every"
                " split."
            )


def prepare(raw: Raw, options: Options, validation: float, test: float, seed: int) -> Prepared:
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
    rows = drawing.draw(np.arange(len(y)))
    columns = table.fit_columns(raw, rows[TRAIN]) if is_table else ()

    # Rows are equal if the inputs are, so the columns that were left out do not count.
    inputs = raw.x[[column.name for column in columns]] if is_table else raw.x
    groups = find_groups(raw, inputs, options) if inputs.size else None
    if groups is not None and sum(len(set(groups[part])) for part in rows) > len(set(groups)):
        rows = drawing.draw_together(groups)
        if is_table:
            once = np.unique(groups[rows[TRAIN]], return_index=True)[1]
            columns = table.fit_columns(raw, rows[TRAIN][once])
    drawing.check_classes(rows)
    if is_table:
        table.record_roles(raw, columns)

    splits = [
        Split(
            table.encode(raw.x, columns, part) if is_table else raw.x[part],
            y[part],
            None if groups is None else groups[part],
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
