"""A user's own validation and test data, joined to the other examples for reading."""

from typing import Any, NamedTuple

import numpy as np

from denser.data.arrays import as_numbers
from denser.data.splits import NAMES, TRAIN
from denser.errors import DenserError
from denser.wording import dimensions


class Joined(NamedTuple):
    x: Any
    y: Any
    splits: np.ndarray  # of each example


def join(x: Any, y: Any, own: dict[int, Any]) -> Joined:
    """`own` has a pair (x, y), or a DataFrame with its target, for each split that is given."""
    import pandas as pd  # takes half a second to import

    from denser.data.pairing import in_order_of

    is_frame, parts = hasattr(x, "columns"), {TRAIN: (x, y)}
    for split, given in own.items():
        is_pair = isinstance(given, tuple | list) and len(given) == 2
        if is_pair == (y is None) or hasattr(given[0] if is_pair else given, "columns") != is_frame:
            kind = "a DataFrame" if is_frame else "an array"
            form = "a DataFrame" if y is None else f"a pair of {kind} and its labels"
            raise DenserError(f"{NAMES[split]} must be a fraction, or like the examples: {form}.")
        parts[split] = (given[0], in_order_of(*given)) if is_pair else (given, None)
        check_part(NAMES[split], *parts[split], like=x)
    check_part(NAMES[TRAIN], x, y, like=x)

    xs, ys = zip(*parts.values(), strict=True)
    splits = np.repeat(list(parts), [len(one) for one in xs])
    x = pd.concat(xs) if is_frame else np.concatenate([as_numbers(one) for one in xs])
    if y is not None:
        all_pandas = all(isinstance(one, pd.Series | pd.DataFrame) for one in ys)
        y = pd.concat(ys) if all_pandas else np.concatenate(ys)
    return Joined(x, y, splits)


def check_part(name: str, x: Any, y: Any, like: Any) -> None:
    if not len(x) or (y is not None and len(x) != len(y)):
        labels = "" if y is None else f", and {len(y):,} labels"
        raise DenserError(f"The {name} set has {len(x):,} examples{labels}.")
    if hasattr(like, "columns"):
        for column in set(x.columns) ^ set(like.columns):
            raise DenserError(f"The column “{column}” must be in both x and the {name} set.")
    elif (found := as_numbers(x).shape[1:]) != (wanted := as_numbers(like).shape[1:]):
        raise DenserError(
            f"The {name} examples are {dimensions(found)}, and those of x {dimensions(wanted)}."
        )
