"""What the text in a cell means: a number, a missing value, or a word."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from denser.errors import DenserError

if TYPE_CHECKING:
    import pandas as pd

MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "–", "--", ".", "#n/a"}
# `pandas.read_csv` turns these words into gaps, so a DataFrame may have lost them.
GAPS_TO_PANDAS = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>"}
NO_MEASUREMENT = {"unknown", "missing", "n.a.", "n.d.", "nd", "not available", "—", "<na>"}

# A number, if the decimal mark is a point, and if it is a comma.
GROUPED = (
    r"[+-]?(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+|(?=[{mark}]\d))([{mark}]\d*)?([eE][+-]?\d+)?"
)
NUMBER = {
    ".": re.compile(GROUPED.format(mark=".", group=",'")),
    ",": re.compile(GROUPED.format(mark=",", group=".'")),
}
SIMPLE = {".": re.compile(r"-?\d+\.?\d*"), ",": re.compile(r"-?\d+,?\d*")}
ENOUGH_VOTES = 1000  # cells that tell the decimal mark
TRIMMINGS = str.maketrans({"−": "-", "’": "'"} | dict.fromkeys(" \xa0\u202f%$€£"))
ACCOUNTING = re.compile(r"\((\d[\d.,']+)\)|(\d[\d.,']+)-")  # but (1) is a footnote, and 2- a grade
PLAIN = {".": str.maketrans("", "", ",'"), ",": str.maketrans(",", ".", ".'")}


def tidy(word: str) -> str:
    """An accent is one character on most systems, and two on some."""
    return unicodedata.normalize("NFC", word.strip())


def words(cells: "pd.Series") -> "pd.Series":
    """Each cell as text. A missing one is empty, and 3.0 in a column of numbers is 3."""
    import pandas as pd  # takes half a second to import

    spell = "{:.15g}".format if cells.dtype.kind == "f" else str
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    texts = ["" if is_missing else sys.intern(tidy(spell(cell))) for cell, is_missing in pairs]
    return pd.Series(texts, cells.index, object)


def is_gap(cell: str) -> bool:
    """Whether a cell in a column of numbers says that its number is missing."""
    return cell.lower() in MISSING or cell.lower() in NO_MEASUREMENT


def bare(cell: str) -> str:
    """A number without its spaces, % or currency sign. Accountants' (12.5) and 12.5- are -12.5."""
    cell = cell.translate(TRIMMINGS)
    if cell.endswith((")", "-")) and (negative := ACCOUNTING.fullmatch(cell)):
        return "-" + (negative[1] or negative[2])
    return cell


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(bare(cell)) for pattern in NUMBER.values())


def as_number(cell: str, mark: str) -> float | None:
    if SIMPLE[mark].fullmatch(cell):  # Most cells are, and this is three times as fast.
        return float(cell.replace(",", "."))
    plain = bare(cell)
    return float(plain.translate(PLAIN[mark])) if NUMBER[mark].fullmatch(plain) else None


def numbers_among(words: Iterable[str]) -> list[float]:
    """The numbers that some of these `words` are, with a decimal point or else a comma."""
    marks = ((word, "." if as_number(word, ".") is not None else ",") for word in words)
    return [number for word, mark in marks if (number := as_number(word, mark)) is not None]


def decimal_mark(frame: "pd.DataFrame", separator: str, known: str | None = None) -> str | None:
    """The decimal mark of a table of text; None if it has no number with a mark.

    Cells such as 1,5 and 0.25 tell it. 1,250 and 2.500 do not, and then the `known` mark holds.
    """
    votes: Counter[str] = Counter()
    doubtful, has_points = None, False
    for name, cells in frame.head(2000).items():
        if abs(votes[","] - votes["."]) >= ENOUGH_VOTES:
            break
        for line, cell in cells.drop_duplicates().items():
            if "," in cell or "." in cell:
                marks = [m for m in NUMBER if NUMBER[m].fullmatch(bare(cell))]
                if len(marks) == 1:
                    votes.update(marks)
                elif marks and ("," in cell or separator == ";"):
                    doubtful = doubtful or f"“{name}” in row {line} is {cell}"
                elif marks:
                    has_points = True
    if votes:
        return "," if votes[","] > votes["."] else "."
    if doubtful and not known:
        raise DenserError(
            f"{doubtful}, where the mark could separate decimals or thousands."
            " Save the numbers with a decimal point and commas between the cells."
        )
    return known or ("." if has_points else None)


def cases_of(word: str) -> set[str]:
    """The usual ways to write a word: true, True and TRUE.

    A code is not a word, and has no other spellings: its case may matter, as in AA, Aa and aa.
    """
    lower = word.lower()
    is_word = (len(lower) > 2 and len(set(lower)) > 1) or lower in ("no", "ok")
    usual = {lower, word.upper(), word.title(), word.capitalize()}
    return usual if is_word and word in usual else set()


def other_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """TRUE and true for True: each rarer spelling of a word, with its commonest."""
    commonest: dict[str, str] = {}
    words = filter(cases_of, sorted(counts, key=lambda word: -counts[word]))
    usual = {word: commonest.setdefault(word.lower(), word) for word in words}
    return {word: spelling for word, spelling in usual.items() if word != spelling}
