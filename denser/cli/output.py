"""Results as JSON, and as plain tables."""

import json
from collections.abc import Sequence
from typing import Any


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: Sequence[Sequence[object]], alignment: str) -> None:
    """`alignment` has a < or a > for each column."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, alignment, widths, strict=True)
        print("  ".join(f"{cell!s:{side}{width}}" for cell, side, width in cells).rstrip())
