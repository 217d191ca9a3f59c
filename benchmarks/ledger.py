"""Results so far, so that a benchmark that was cut short goes on where it stopped.

To measure anew, delete its files in benchmarks/results.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

RESULTS = Path("benchmarks/results")


def once(benchmark: str, name: str, measure: Callable[[], Any]) -> Any:
    file = RESULTS / f"{benchmark}.json"
    results = json.loads(file.read_text("utf-8")) if file.exists() else {}
    if name not in results:
        results[name] = measure()
        RESULTS.mkdir(exist_ok=True)
        file.write_text(json.dumps(results, indent=1), "utf-8")
    print(f"{name}: {results[name]}", flush=True)
    return results[name]
