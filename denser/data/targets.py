"""Reading a user's labels, as classes or as numbers to predict."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from denser.data.arrays import refuse_sparse
from denser.data.cells import MISSING, other_spellings, tidy
from denser.data.options import Ambiguous, Options, ask
from denser.data.raw import Raw, check_precision
from denser.errors import DenserError
from denser.wording import dimensions

FEWEST_PER_CLASS = 3
FEW_VALUES = 20  # whole numbers with no more distinct values than this are classes
MOST_CLASSES = 1_000


@contextmanager
def naming_a_guessed_target(raw: Raw) -> Iterator[None]:
    """If the user has not named the target, a wrong guess is the likeliest cause of a refusal."""
    try:
        yield
    except DenserError as error:
        if raw.target_is_guessed:
            guess = f"No target was named, so the last column, “{raw.target}”, is the target"
            error.args = (f"{guess} (target= or --target names another). {error}",)
            if isinstance(error, Ambiguous):
                error.doubt = f"{guess}.\n\n{error.doubt}"
        raise


def read_targets(raw: Raw, options: Options) -> tuple[np.ndarray, tuple[str, ...]]:
    """Class numbers from 0 with each class's name; or numbers to predict, and no names."""
    y, coded = one_for_each(raw)
    numeric = y.dtype.kind == "f"
    if not numeric and not raw.exact:
        y = one_spelling_each(raw, y)
    if (y == y[0]).all():
        raise DenserError(
            f"{raw.name_target(0)} is {y[0]}, and so is every other label."
            " There must be at least two classes. Is that the right target?"
        )
    is_class = not numeric or coded or raw.exact
    if (options.task or ("classification" if is_class else guess_task(raw, y))) == "regression":
        if not numeric:
            raise DenserError(f"{raw.name_target(0)} is {y[0]}. Regression needs numbers.")
        check_precision(y, f"“{raw.target}”")
        return y.astype(np.float32), ()
    return number_classes(raw, y)


def one_for_each(raw: Raw) -> tuple[np.ndarray, bool]:
    """A float or a word for each example, and whether y's form says that they are classes."""
    import pandas as pd  # takes half a second to import

    refuse_sparse(raw.y, "y")
    coded = isinstance(getattr(raw.y, "dtype", None), pd.CategoricalDtype)
    try:
        y = np.asarray(raw.y)
    except ValueError:
        raise DenserError("y has rows of several lengths. Give each example one label.") from None
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        y, coded = y.argmax(axis=1), True
    check_count(y, len(raw.x))
    missing = pd.isna(y)
    y = pd.Series(y).infer_objects().to_numpy() if y.dtype == object else y
    if y.dtype.kind == "b":
        raw.layout["labels"] = "flags"
    if y.dtype.kind in "iuf":
        raw.layout["labels"] = "numbers"
        y = y.astype(float)
        missing |= ~np.isfinite(y)
    else:  # as objects: a NumPy text is as long as the longest, in every row
        labels = y.astype(str) if y.dtype.kind == "S" else y
        y = np.array([tidy(str(label)) for label in labels], object)
        missing |= y == ""
    if missing.any():
        where = raw.name_target(int(missing.argmax()))
        if missing.sum() > 1:
            raise DenserError(
                f"{where} is missing. In all, {missing.sum():,} examples have no target. Label"
                " them, or remove them."
            )
        raise DenserError(f"{where} is missing. Label that example, or remove it.")
    return y, coded


def check_count(y: np.ndarray, examples: int) -> None:
    if y.shape != (examples,):
        raise DenserError(
            f"x has {examples:,} examples, and y has the shape {dimensions(y.shape) or '()'}."
            " Expected one label, one one-hot row or one number for each example."
        )


def one_spelling_each(raw: Raw, y: np.ndarray) -> np.ndarray:
    """Treat Yes and YES as one class. Ask about a label such as NA, and about AA beside Aa."""
    counts = Counter(y.tolist())
    as_written = {"categories": raw.target}
    meant = {"none", "-", "–"} if "+" in counts else {"none"}
    if blanks := [word for word in counts if word.lower() in MISSING - meant]:
        where = raw.name_target(int((y == blanks[0]).argmax()))
        raise ask(
            f"{where} is missing: it is {blanks[0]}. Label that example, or remove it."
            f" Or is {blanks[0]} a class?",
            as_written,
        )
    usual = other_spellings(counts)
    seen: dict[str, str] = {}
    for word in counts:
        if word not in usual and (other := seen.setdefault(word.lower(), word)) != word:
            raise ask(
                f"{raw.name_target(int((y == word).argmax()))} is {word}, and other labels are"
                f" {other}. If they are one class, spell it one way. Or are they two?",
                as_written,
            )
    if usual:
        word, spelling = next(iter(usual.items()))
        raw.notes.append(f"Capitals in the labels are ignored: {word} is {spelling}.")
    return np.array([usual.get(word, word) for word in y], object)


def guess_task(raw: Raw, y: np.ndarray) -> str:
    """A few whole numbers are classes. Many that count from 0 or 1 could be either."""
    values, counts = np.unique(y, return_counts=True)
    if (values % 1 != 0).any():
        return "regression"
    if len(values) <= FEW_VALUES:
        return "classification"
    numbering = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    if numbering and counts.min() >= FEWEST_PER_CLASS:
        raise ask(
            f"“{raw.target}” has the whole numbers from {values[0]:.0f} to {values[-1]:.0f}."
            f" Are they {len(values)} classes, or a quantity such as an age?",
            {"task": "classification"},
            {"task": "regression"},
        )
    raw.notes.append(
        f"“{raw.target}” has {len(values):,} different values, so it is a number to predict."
    )
    return "regression"


def number_classes(raw: Raw, y: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    numeric = y.dtype.kind == "f"
    counts = Counter(y.tolist())
    values = sorted(counts, key=None if numeric else lambda word: (word.lower(), word))
    names = tuple(f"{value:.15g}" if numeric else value for value in values)
    if not numeric and len(names) > max(len(y) / 2, FEW_VALUES):
        raise DenserError(
            f"“{raw.target}” has {len(names):,} different texts in {len(y):,} examples, so they are"
            " not classes. A target holds classes that repeat, or numbers."
        )
    if len(names) > MOST_CLASSES:
        raise DenserError(f"There are {len(names):,} classes, and the limit is {MOST_CLASSES:,}.")
    if counts[rare := min(values, key=counts.__getitem__)] < FEWEST_PER_CLASS:
        or_else = " If these are measurements, set the task to regression." if numeric else ""
        raise DenserError(
            f"The class “{names[values.index(rare)]}” has only {counts[rare]} of the"
            f" {FEWEST_PER_CLASS} examples that three splits need:"
            f" see {raw.name_target(int((y == rare).argmax()))}."
            f" Add some, or remove the class.{or_else}"
        )
    numbers = {value: n for n, value in enumerate(values)}
    return np.array([numbers[value] for value in y.tolist()], np.int32), names
