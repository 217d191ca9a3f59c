"""Results so far, so that a benchmark that was cut short goes on where it stopped.

To measure anew, delete its files in benchmarks/results.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

RESULTS = Path("benchmarks/results")


def once(benchmark: str, name: str, measure: Callable[[], Any], quiet: bool = False) -> Any:
    """The stored result of that `name`; or else call `measure`, and store what it gives."""
    file = RESULTS / f"{benchmark}.json"

    def stored() -> dict[str, Any]:
        return json.loads(file.read_text("utf-8")) if file.exists() else {}

    if name not in stored():
        result = measure()
        RESULTS.mkdir(exist_ok=True)
        file.write_text(json.dumps(stored() | {name: result}, indent=1), "utf-8")
    result = stored()[name]
    if not quiet:
        print(f"{name}: {result}", flush=True)
    return result
