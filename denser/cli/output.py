"""Results as JSON, and as plain tables."""

import json
from collections.abc import Sequence
from typing import Any

from denser.wording import printable


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_line(text: object) -> None:
    """Print exactly one line, whatever characters the names in it have."""
    print(printable(text))


def print_table(rows: Sequence[Sequence[object]], alignment: str) -> None:
    """`alignment` has a < or a > for each column."""
    texts = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        cells = zip(row, alignment, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())
