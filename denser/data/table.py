"""A table's columns as numbers. What is learned for that comes from the training rows alone."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.data.arrays import Raw, tidy
from denser.errors import DenserError
from denser.wording import counted, suggest

if TYPE_CHECKING:
    import pandas as pd

MOST_CATEGORIES = 50
UNKNOWN = "[UNK]"  # Keras's word for any other category


class Column(BaseModel):
    """How one column becomes inputs. An exported model does the same."""

    model_config = ConfigDict(frozen=True)

    name: str
    fill: float = 0.0  # for a missing number
    categories: tuple[str, ...] = ()  # of a text column: an input each, after one for any other

    def encode(self, cells: "pd.Series") -> np.ndarray:
        if self.categories:
            numbers = {word: n for n, word in enumerate(self.categories, start=1)}
            return np.eye(len(numbers) + 1)[[numbers.get(word, 0) for word in words(cells)]]
        values = cells.to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(values), values, self.fill)[:, np.newaxis]


def words(cells: "pd.Series") -> list[str]:
    return [tidy(str(cell)) for cell in cells.astype(object).where(cells.notna(), "")]


def find_target(names: list[str], target: str | None) -> int:
    """The index of the column to predict: by default the last."""
    if len(names) < 2:
        raise DenserError("A table needs two columns at least: an input and the target.")
    if target is None:
        return len(names) - 1
    for spelling in (str, str.casefold):
        if spelling(target.strip()) in (spelled := list(map(spelling, names))):
            return spelled.index(spelling(target.strip()))
    raise DenserError(f"There is no column {target}. {suggest(target, names[:40])}")


def take_target(frame: "pd.DataFrame", target: str | None) -> Raw:
    names = [str(name).strip() for name in frame.columns]
    at = find_target(names, target)
    x = frame.iloc[:, [n for n in range(len(names)) if n != at]]
    raw = Raw(x, frame.iloc[:, at], name_target=lambda n: f"{names[at]} in row {frame.index[n]}")
    raw.notes.append(f"The target is the column {names[at]}.")
    return raw


def encode(raw: Raw, training_rows: np.ndarray) -> tuple[np.ndarray, tuple[Column, ...]]:
    names = Counter(str(name).strip() for name in raw.x.columns)
    if twice := [name for name, count in names.items() if count > 1]:
        raise DenserError(f"Two columns are called {twice[0]}. Rename one.")
    columns, parts = [], []
    for name, (_, cells) in zip(names, raw.x.infer_objects().items(), strict=True):
        if column := fit(name, cells, training_rows, raw.notes):
            columns.append(column)
            parts.append(column.encode(cells))
    if not columns:
        raise DenserError(f"The table has no column to learn from. {' '.join(raw.notes)}")
    return np.concatenate(parts, axis=1).astype(np.float32), tuple(columns)


def fit(name: str, cells: "pd.Series", rows: np.ndarray, notes: list[str]) -> Column | None:
    if cells.dtype.kind not in "iuf":
        counts = Counter(word for word in words(cells.iloc[rows]) if word not in ("", UNKNOWN))
        common = {word: n for word, n in counts.most_common(MOST_CATEGORIES) if n > 1}
        if not common or sum(common.values()) < counts.total() / 4:
            notes.append(f"{name} is left out: its texts hardly repeat.")
            return None
        return Column(name=name, categories=tuple(sorted(common)))

    values = cells.to_numpy(float, na_value=np.nan)
    known = values[rows][np.isfinite(values[rows])]
    if len(values) > 20 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        notes.append(f"{name} is left out: it numbers the rows.")  # and gives a sorted table away
    elif not known.size:
        notes.append(f"{name} is left out: it is empty.")
    else:
        if missing := int((~np.isfinite(values)).sum()):
            notes.append(f"{name} has {counted(missing, 'missing cell')}: its median stands in.")
        return Column(name=name, fill=float(np.median(known)))
    return None
