"""A table's columns: which is the target, and which are numbers, categories or not used."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.data.belonging import BOTH, read_belonging
from denser.data.identifiers import MANY
from denser.data.missing import ask_about_codes, refuse_coded_labels, without_codes
from denser.data.options import ROLES, Options, ask
from denser.data.percentages import on_one_scale
from denser.data.raw import Origins, Raw, Role
from denser.data.targets import naming_a_guessed_target
from denser.errors import DenserError
from denser.wording import suggest

NO_INPUT = ("ignored", "groups", "time")
SHOWN_CELLS = 4
MANY_NUMBERS = 10  # a column with more different ones holds measurements, whatever words it has


def read_table(
    frame: pd.DataFrame, options: Options, y: Any = None, separator: str | None = None
) -> Raw:
    """The inputs and the target of a table. With a `separator`, its cells are a file's text."""
    frame = with_dates_as_column(frame)
    names = [str(name).strip() for name in frame.columns]
    frame, chosen = frame.set_axis(names, axis=1), chosen_roles(names, options)
    used = [name for name in names if chosen.get(name) not in NO_INPUT]
    if frame.empty:
        raise DenserError("The table is empty.")
    named = [name for name in names if chosen.get(name) != "ignored"]
    if twice := [name for name, count in Counter(named).items() if count > 1]:
        raise DenserError(f"Two columns are called “{twice[0]}”. Rename one.")
    target = find_target(frame, chosen, options, y)
    raw = Raw(None, y, target=target or "y", exact=chosen.get(target or "y") == "category")
    raw.origins = Origins("row {}", frame.index)
    raw.target_is_guessed = y is None and options.target is None
    for name, (_, cells) in zip(names, frame.head(SHOWN_CELLS).items(), strict=True):
        role = "target" if name == target else chosen.get(name, "")
        raw.roles[name] = Role(name, role, cells=tuple(texts.words(cells)))

    guessed = [name for name in used if chosen.get(name) != "category"]
    raw.layout["decimal_mark"] = separator and texts.decimal_mark(frame[guessed], separator)
    mark = separator and (raw.layout["decimal_mark"] or ".")
    inputs, typed = [name for name in used if name != target], {}
    for name in inputs:
        codes = () if chosen.get(name) == "category" else options.codes
        cells = without_codes(frame[name], codes, mark or ".")
        typed[name] = read_column(raw, cells, chosen.get(name), mark).to_numpy()
    if target and y is None:
        with naming_a_guessed_target(raw):
            raw.y = read_target(raw, frame[target], chosen.get(target), mark, options)
        raw.name_target = lambda n: f"“{target}” in row {frame.index[n]}"
    if target:
        raw.notes.insert(0, f"The target is the column “{target}”.")
    raw.x = pd.DataFrame(typed, range(len(frame))).set_axis(frame.index)
    if mark:
        refuse_sums([*typed.values(), raw.y.to_numpy()], frame.index[-1])

    if options.kind in (None, "table"):  # A gap in a signal or an image cannot be filled.
        ask_about_codes({name: typed[name] for name in raw.unchosen_inputs}, options.missing)
    if column := next((name for name in names if chosen.get(name) in ("groups", "time")), None):
        raw.belonging = read_belonging(frame[column], chosen[column] == "time", mark)
    raw.layout |= {"names": names, "target": raw.target}
    return raw


def with_dates_as_column(frame: pd.DataFrame) -> pd.DataFrame:
    """Dates in a DataFrame's index count as its first column, so that `time=` can name them."""
    is_dated = isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
    if not is_dated or (name := frame.index.name or "date") in frame.columns:
        return frame
    return frame.reset_index(names=name)


def find_column(names: list[str], wanted: str) -> str | None:
    """The column of that name; failing that, in any case."""
    for spelling in (texts.tidy, lambda name: texts.tidy(name).casefold()):
        spelled = spelling(wanted)
        for name in names:
            if spelling(name) == spelled:
                return name
    return None


def require_column(names: list[str], wanted: str) -> str:
    if (name := find_column(names, wanted)) is None:
        raise DenserError(f"There is no column “{wanted}”. {suggest(wanted, names[:40])}")
    return name


def chosen_roles(names: list[str], options: Options) -> dict[str, str]:
    """The roles that the user gave. One text may name several columns, with commas."""
    chosen: dict[str, str] = {}
    for role, option in ROLES.items():
        for text in getattr(options, option):
            for wanted in [text] if find_column(names, text) else text.split(","):
                is_y = (role, wanted) == ("category", "y") and not find_column(names, "y")
                name = "y" if is_y else require_column(names, wanted)  # labels beside the table
                if (other := chosen.setdefault(name, role)) != role:
                    raise DenserError(
                        f"“{name}” is in both {ROLES[other]} and {option}. Choose one."
                    )
    if options.groups and options.time:
        raise DenserError(BOTH)
    if column := options.groups or options.time:  # not an input, so it may be ignored too
        chosen[require_column(names, column)] = "groups" if options.groups else "time"
    return chosen


def find_target(
    frame: pd.DataFrame, chosen: dict[str, str], options: Options, y: Any
) -> str | None:
    """The column to predict: by default the last; or the one that `y` was taken from, if any."""
    used = [name for name in frame.columns if chosen.get(name) not in NO_INPUT]
    if y is None and len(used) < 2:
        raise DenserError("A table needs at least two columns: an input and the target.")
    if options.target is not None:
        target = require_column(list(frame.columns), options.target)
        if target not in used and y is None:
            raise DenserError(f"“{target}” is the target, so it cannot be {chosen[target]} too.")
        return target
    if y is None:
        return used[-1]

    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    elif isinstance(y, pd.DataFrame):  # one-hot rows
        free = set(used) - chosen.keys()
        if shared := [name for name in y.columns if isinstance(name, str) and name in free]:
            raise ask(f"The column “{shared[0]}” is in both x and y.", {"ignore": shared})
    name = y.name.strip() if isinstance(y, pd.Series) and isinstance(y.name, str) else None
    if name is None or name not in used or name in chosen:
        return None
    if texts.words(frame[name]).tolist() != texts.words(y).tolist():
        role = "numbers" if frame[name].dtype.kind in "iuf" else "categories"
        doubt = f"y was made from the column “{name}”. Does that column reveal y?"
        raise ask(doubt, {"ignore": name}, {role: name})
    return name


def read_column(raw: Raw, cells: pd.Series, role: str | None, mark: str | None) -> pd.Series:
    """An input, as floats or as words. `mark` is the decimal mark of a file."""
    name, cells = str(cells.name), cells.infer_objects()
    if role != "category" and (numbers := read_numbers(raw, cells, role, mark)) is not None:
        return numbers.where(np.isfinite(numbers))
    words = texts.words(cells)
    if role == "category":
        return words
    counts = Counter(words.tolist())
    gaps = {word for word in counts if mark and word.lower() in texts.MISSING - {"none"}} | {""}
    aliases = texts.other_spellings({word: n for word, n in counts.items() if word not in gaps})
    # pandas reads the word None as a gap. The two must be one value, or a model would treat a
    # DataFrame differently from the file that it came from.
    gap = aliases.get("None", "None") if "None" in counts else ""
    raw.aliases[name] = aliases | ({"": gap} if gap else {})
    spellings = {word: word for word in counts} | aliases | dict.fromkeys(gaps, gap)
    return words.map(spellings).astype(object)


def read_target(
    raw: Raw, cells: pd.Series, role: str | None, mark: str | None, options: Options
) -> pd.Series:
    """The labels, as floats if they are numbers. None of them may be a code for a missing value."""
    if role == "category":
        return cells
    refuse_coded_labels(cells, options.codes, mark or ".")
    if mark or role == "number":  # Otherwise a DataFrame's own type holds.
        numbers = read_numbers(raw, cells, role, mark)
        cells = cells if numbers is None else numbers
    if not role:
        ask_about_codes({raw.target: cells.to_numpy()}, options.missing)
    return cells


def read_numbers(
    raw: Raw, cells: pd.Series, role: str | None, mark: str | None
) -> pd.Series | None:
    """The column as floats, or None if it holds text. It may ask about words among numbers."""
    name = str(cells.name)
    if cells.dtype.kind in "iuf":
        return pd.Series(cells.to_numpy(float, na_value=np.nan))
    if isinstance(cells.dtype, pd.CategoricalDtype) and not role:
        return None
    words = cells if mark else texts.words(cells)
    counts = Counter(words.tolist())
    found = {word: texts.as_number(word, mark or ".") for word in counts}
    numbers = {word: number for word, number in found.items() if number is not None}
    others = [w for w in counts if w not in numbers and w.lower() not in texts.MISSING]
    column = words.map(numbers).astype(float)
    if signed := [word for word in numbers if "%" in word]:
        raw.percentages.add(name)
        largest = max(abs(numbers[word]) for word in signed)
        column = on_one_scale(column, words.isin(signed).to_numpy(), True, largest)
    if role == "number":
        if not numbers:
            raise DenserError(f"“{name}” has no numbers: it begins with {words.iloc[0]}.")
        return column

    def first(word: str) -> str:
        return f"“{name}” in row {words.index[(words == word).argmax()]} is {word}"

    readings = {"numbers": name}, {"categories": name}
    if not mark and sum(map(texts.is_number, counts)) <= MANY_NUMBERS:
        return None  # a DataFrame says itself that this is text
    if not mark and isinstance(cells.iloc[0], str) and numbers.keys() >= counts.keys() - {""}:
        raise ask(f"“{name}” holds numbers as text. Are they quantities, or codes?", *readings)
    if padded := padded_twin(numbers):
        raise ask(f"{first(padded[0])}, and others are {padded[1]}. Are they the same?", *readings)
    is_padded = any(word.isdigit() and word.startswith("0") and word[1:] for word in numbers)
    if is_padded and len(counts) == len(words) > MANY and name != raw.target:
        return None  # Numbers such as 007 that all differ are identifiers.
    if not others:
        if not mark:
            raw.notes.append(f"“{name}” is read as numbers.")
        return column

    strays = sum(counts[word] for word in others)
    few_words = strays <= 0.1 * (strays + sum(counts[word] for word in numbers))
    measured = len(numbers) > MANY_NUMBERS >= len(others)
    if not (few_words or measured or all(map(texts.is_number, others))):
        return None
    if slips := [word for word in others if word.lower() not in texts.NO_MEASUREMENT]:
        raise ask(
            f"{first(slips[0])}, in a column of numbers with the decimal mark '{mark or '.'}'."
            " Correct the cell, or empty it. Or do the words in this column stand for missing"
            " numbers, or for categories?",
            *readings,
        )
    raw.notes.append(f"In “{name}”, {others[0]} counts as a missing number.")
    return column


def padded_twin(numbers: dict[str, float]) -> tuple[str, str] | None:
    """Two spellings of one number that differ in their leading zeros, as codes do: 01 and 1."""
    seen: dict[float, str] = {}
    for word, number in numbers.items():
        if word.isdigit() and (other := seen.setdefault(number, word)) != word:
            return word, other
    return None


def refuse_sums(columns: list[np.ndarray], line: int) -> None:
    """Refuse a last row that is the sum of the other rows, whatever it is called."""
    filled = [cells for cells in columns if cells.dtype.kind == "f" and np.isfinite(cells[-1])]
    if filled and len(filled[0]) > 10:
        above, last = np.nan_to_num(np.stack(filled)[:, :-1]), np.stack(filled)[:, -1]
        stands_out = abs(last) > 2 * abs(above).max(axis=1)
        if 2 * (np.isclose(last, above.sum(axis=1), 1e-3, 0) & stands_out).sum() >= len(filled):
            raise DenserError(f"Row {line} is the sum of the rows above it. Delete it.")
