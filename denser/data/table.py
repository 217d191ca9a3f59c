"""A table's columns as inputs. What is learned for that comes from the training rows alone."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.data.cells import as_number, cases_of
from denser.data.raw import Raw
from denser.errors import DenserError
from denser.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MOST_CATEGORIES = 50
MOST_CATEGORY_BYTES = 2e9  # of all rows' inputs for categories
UNKNOWN = "[UNK]"  # Keras's word for any other category


class Column(BaseModel):
    """How one column becomes inputs. An exported model does the same."""

    model_config = ConfigDict(frozen=True)

    name: str
    fill: float = 0.0  # for a missing number
    categories: tuple[str, ...] = ()  # of a text column: an input each, after one for any other
    aliases: tuple[tuple[str, str], ...] = ()  # other spellings, each with its category
    exact: bool = False  # whether the user has said that its case counts

    @property
    def width(self) -> int:
        """How many inputs it gives."""
        return len(self.categories) + 1

    def spellings(self) -> dict[str, str]:
        """Each way to write a category, with that category: TRUE for True, and 3.0 for 3."""
        found = {category: category for category in self.categories} | dict(self.aliases)
        for word, category in list(found.items()):
            others = {unicodedata.normalize("NFD", word)}
            if word.lower() in ("true", "false") or not self.exact:
                others |= cases_of(word)
            if word.lower() in ("true", "false"):  # as pandas turns them into numbers
                others |= {str(kind(word.lower() == "true")) for kind in (int, float)}
            if (number := as_number(word, ".")) is not None:
                others |= {f"{number:.15g}", str(number)}
            found = dict.fromkeys(sorted(others), category) | found
        return found


def fit_columns(raw: Raw, training_rows: np.ndarray) -> tuple[Column, ...]:
    """Those columns from which something can be learned."""
    fitted = (fit(raw, name, raw.x[name].to_numpy()[training_rows]) for name in raw.x.columns)
    return tuple(column for column in fitted if column)


def fit(raw: Raw, name: str, cells: np.ndarray) -> Column | None:
    if cells.dtype.kind == "f":
        known = cells[np.isfinite(cells)]
        return Column(name=name, fill=float(np.median(known))) if known.size else None
    counts = Counter(word for word in cells.tolist() if word not in ("", UNKNOWN))
    is_chosen = raw.roles[name].role == "category"
    common = {word: n for word, n in counts.most_common(MOST_CATEGORIES) if n > 1 or is_chosen}
    if not common or (sum(common.values()) < counts.total() / 4 and not is_chosen):
        return None
    aliases = tuple(pair for pair in raw.aliases.get(name, {}).items() if pair[1] in common)
    return Column(name=name, categories=tuple(sorted(common)), aliases=aliases, exact=is_chosen)


def record_roles(raw: Raw, columns: Sequence[Column]) -> None:
    """Say what became of each column, and refuse a table that gives no inputs or too many."""
    fitted = {column.name: column for column in columns}
    for name, cells in raw.x.items():
        if not (column := fitted.get(name)):
            is_empty = cells.dtype.kind == "f" or (cells == "").all()
            reason = "it is empty" if is_empty else "its texts hardly repeat"
            raw.notes.append(raw.leave_out(name, reason))
        elif column.categories:
            detail = counted(len(column.categories), "value")
            raw.roles[name] = raw.roles[name]._replace(role="category", detail=detail)
            for word, category in column.aliases[:1]:
                raw.revise(f"In {name}, case does not count: {word} is {category}.")
        else:
            missing = int((~np.isfinite(cells)).sum())
            detail = f"{missing:,} missing" if missing else ""
            raw.roles[name] = raw.roles[name]._replace(role="number", detail=detail)
            if missing:
                cause = counted(missing, "missing cell")
                raw.notes.append(f"{name} has {cause}: its median stands in.")

    if not columns:
        raise DenserError(f"The table has no column to learn from. {' '.join(raw.notes)}")
    width = sum(column.width for column in columns if column.categories)
    if (size := 4 * width * len(raw.x)) > MOST_CATEGORY_BYTES:
        widest = max(columns, key=lambda column: column.width)
        raise DenserError(
            f"Its categories give {width:,} inputs for each of {len(raw.x):,} rows. That is"
            f" {size / 1e9:.1f} GB, past the limit of 2 GB. Use fewer rows, or ignore some"
            f" columns, such as {widest.name}."
        )


def encode(frame: "pd.DataFrame", columns: Sequence[Column], rows: np.ndarray) -> np.ndarray:
    """The inputs of these rows."""
    x, start = np.zeros((len(rows), sum(column.width for column in columns)), np.float32), 0
    for column in columns:
        cells = frame[column.name].to_numpy()[rows]
        if column.categories:
            places = {word: n for n, word in enumerate(column.categories, start=start + 1)}
            x[np.arange(len(rows)), [places.get(word, start) for word in cells.tolist()]] = 1
        else:
            x[:, start] = np.where(np.isfinite(cells), cells, column.fill)
        start += column.width
    return x
