"""The cells of new rows as a model's inputs. Each column is read as it was in training."""

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.data.columns import find_column
from denser.data.data import DataInfo
from denser.data.missing import without_codes
from denser.data.new_rows import NewRows, needed
from denser.data.percentages import on_one_scale
from denser.data.table import Column, encode
from denser.errors import DenserError
from denser.wording import counted, quoted


def inputs_of(rows: NewRows, info: DataInfo) -> tuple[np.ndarray, list[str]]:
    """The inputs for each row, and notes on the cells that the model cannot use as they are."""
    names = [str(name).strip() for name in rows.frame.columns]
    frame, notes = rows.frame.set_axis(names, axis=1), list[str]()
    columns = info.columns or [Column(name=name, fill=np.nan) for name in needed(info) or names]
    found = {column.name: find_column(names, column.name) for column in columns}
    if lacking := [name for name in found if found[name] is None]:
        raise DenserError(
            f"The model needs the {'columns' if lacking[1:] else 'column'}"
            f" {quoted(lacking[:10])}. The table has {quoted(names[:20])}."
        )
    if twice := [name for name in found.values() if names.count(str(name)) > 1]:
        raise DenserError(f"Two columns are called “{twice[0]}”. Rename one.")
    typed, mark = {}, rows.style.decimal_mark
    for column in columns:
        cells = frame[found[column.name]].infer_objects()
        if column.categories and not rows.is_text:
            refuse_lost_category(cells, column)
        cells = without_codes(cells, () if column.exact else info.options.codes, mark)
        if column.categories:
            typed[column.name] = as_categories(cells, column, notes).to_numpy()
        else:
            chosen = any(find_column(text.split(","), column.name) for text in info.options.numbers)
            numbers = typed[column.name] = as_numbers(cells, column, mark, chosen, notes)
            notes += remarks_on_range(f"“{column.name}”", numbers, column.span)
            if info.columns and (gaps := int((~np.isfinite(numbers)).sum())):
                cause = counted(gaps, "missing cell")
                notes.append(f"“{column.name}” has {cause}, filled with the training median.")
    return encode(pd.DataFrame(typed), columns, np.arange(len(frame))), notes


def as_numbers(
    cells: pd.Series, column: Column, mark: str, any_word_is_missing: bool, notes: list[str]
) -> np.ndarray:
    """The cells as floats, in the units that the column had in training."""
    if cells.dtype.kind in "iuf":
        written = pd.Series(cells.to_numpy(float, na_value=np.nan), cells.index, name=cells.name)
        has_sign = np.zeros(len(cells), bool)
    else:
        words = texts.words(cells).rename(cells.name)
        numbers = {word: texts.as_number(word, mark) for word in words.unique()}
        for word, number in numbers.items():
            if number is None and not (any_word_is_missing or texts.is_gap(word)):
                raise DenserError(
                    f"“{cells.name}” in row {words.index[(words == word).argmax()]} is {word}, and"
                    f" the model takes a number there, with the decimal mark '{mark}'. Correct the"
                    " cell, or empty it."
                )
        written = words.map(numbers).astype(float)
        has_sign = words.isin([word for word in numbers if "%" in word]).to_numpy()
    # Where no span is stored, the median gives an idea of the column's size.
    largest = max(map(abs, column.span or [10 * column.fill]))
    if not np.isfinite(largest):  # a step of a signal
        return written.to_numpy()
    read = on_one_scale(written, has_sign, column.percent, largest).to_numpy()
    for row in np.flatnonzero(np.isfinite(read) & (read != written.to_numpy()))[:1]:
        before, after = ("", "%") if column.percent else ("%", "")
        notes.append(
            f"In “{column.name}”, {written.iloc[row]:.6g}{before} is read as"
            f" {read[row]:.6g}{after}, to match the training data."
        )
    return read


def remarks_on_range(name: str, values: np.ndarray, span: tuple[float, float] | None) -> list[str]:
    """A note if some `values` lie further outside the training data's `span` than that is wide."""
    if span is None:
        return []
    low, high = span
    width = max(high - low, 1e-6 * abs(high))
    far = values[np.isfinite(values) & ((values < low - width) | (values > high + width))]
    if not far.size:
        return []
    if low == high:
        return [f"{name} was always {low:.6g} in training, so its values have no effect."]
    return [
        f"{name} has {counted(far.size, 'value')} far outside the training range of {low:.6g} to"
        f" {high:.6g}, such as {far[0]:.6g}. Are the units the same? If so, those predictions are"
        " unreliable."
    ]


def refuse_lost_category(cells: pd.Series, column: Column) -> None:
    """A gap in a DataFrame may have been a category such as NA, before pandas read the file."""
    lost = texts.GAPS_TO_PANDAS.intersection(column.categories) - {column.spellings().get("")}
    if lost and cells.isna().any() and not cells.isin(lost).any():
        raise DenserError(
            f"“{column.name}” has missing cells, and the model has a category {min(lost)}, which"
            " pandas reads as missing. Give the file itself, or read it with"
            " pd.read_csv(..., keep_default_na=False)."
        )


def as_categories(cells: pd.Series, column: Column, notes: list[str]) -> pd.Series:
    """Each cell's category, or an empty text for any other."""
    words, spellings = texts.words(cells), column.spellings()
    unknown = words[~words.isin(spellings) & ~words.str.lower().isin(texts.MISSING)]
    if len(unknown):
        notes.append(
            f"“{column.name}” has {counted(len(unknown), 'cell')} with a value that the model does"
            f" not know, such as {unknown.iloc[0]}. Such values all count as “other”."
        )
    return words.map(spellings).fillna("").astype(object)
