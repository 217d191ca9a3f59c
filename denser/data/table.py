"""Turning a table's columns into inputs. Nothing about them is learned from the test rows."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.data.cells import GAPS_TO_PANDAS, MISSING, as_number, cases_of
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
    span: tuple[float, float] | None = None  # the lowest and the highest number that was learned
    percent: bool = False  # whether its numbers had % signs, so that 90% is 90

    @property
    def width(self) -> int:
        """How many inputs it gives."""
        return len(self.categories) + 1

    def spellings(self) -> dict[str, str]:
        """Each way to write a category, with that category: TRUE for True, and 3.0 for 3."""
        found = {category: category for category in self.categories} | dict(self.aliases)
        if "" in found:  # All the ways to write a gap mean the category None.
            gaps = {form for word in MISSING for form in (word, word.upper(), word.title())}
            found = dict.fromkeys(sorted(gaps | GAPS_TO_PANDAS), found[""]) | found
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


def fit_columns(raw: Raw, rows: np.ndarray) -> tuple[Column, ...]:
    """The columns from which something can be learned in these `rows`."""
    fitted = (fit(raw, name, raw.x[name].to_numpy()[rows]) for name in raw.x.columns)
    return tuple(column for column in fitted if column)


def usable_inputs(raw: Raw) -> "pd.DataFrame":
    """A table's inputs, without the texts that hardly repeat, such as names."""
    texts = raw.x.select_dtypes(exclude="number")
    useless = [name for name, cells in texts.items() if not fit(raw, name, cells.to_numpy())]
    return raw.x.drop(columns=useless)


def fit(raw: Raw, name: str, cells: np.ndarray) -> Column | None:
    if cells.dtype.kind == "f":
        if not (known := cells[np.isfinite(cells)]).size:
            return None
        span, percent = (float(known.min()), float(known.max())), name in raw.percentages
        return Column(name=name, fill=float(np.median(known)), span=span, percent=percent)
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
            reason = "it is empty" if is_empty else "it is text that rarely repeats"
            raw.leave_out(name, reason)
        elif column.categories:
            values = len(set(cells) - {""})
            detail = counted(values, "value")
            if merged := values - len(column.categories):
                detail += f", {merged:,} merged"
                raw.notes.append(
                    f"“{name}” has {values:,} values. Each of the {len(column.categories)} most"
                    f" common gets an input of its own, and the other {merged:,} share one."
                )
            raw.roles[name] = raw.roles[name]._replace(role="category", detail=detail)
            for word, category in column.aliases[:1]:
                if word:
                    raw.notes.append(f"In “{name}”, capitals are ignored: {word} is {category}.")
            if gap := dict(column.aliases).get(""):
                raw.notes.append(f"In “{name}”, a missing cell counts as {gap}.")
        else:
            missing = int((~np.isfinite(cells)).sum())
            detail = f"{missing:,} missing" if missing else ""
            raw.roles[name] = raw.roles[name]._replace(role="number", detail=detail)
            if missing:
                cause = counted(missing, "missing cell")
                raw.notes.append(f"“{name}” has {cause}, filled with the column's median.")

    if not columns:
        raise DenserError(f"The table has no column to learn from. {' '.join(raw.notes)}")
    width = sum(column.width for column in columns if column.categories)
    if (size := 4 * width * len(raw.x)) > MOST_CATEGORY_BYTES:
        widest = max(columns, key=lambda column: column.width)
        raise DenserError(
            f"Its categories give {width:,} inputs for each of {len(raw.x):,} rows. That is"
            f" {size / 1e9:.1f} GB, past the limit of 2 GB. Use fewer rows, or ignore some"
            f" columns, such as “{widest.name}”."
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
