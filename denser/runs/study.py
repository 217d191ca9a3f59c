"""A study is many runs: repeating a search from several seeds, and finding runs to compare."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from denser.analysis import Comparison
from denser.errors import DenserError
from denser.progress import progress_bar
from denser.runs.run import Run
from denser.store.database import FILE

DEEPEST = 3  # folders in which runs are looked for

Source = Run | str | Path | Iterable["Source"]


def repeat(
    folder: str | Path,
    seeds: int | Iterable[int] = 5,
    generations: int | None = None,
    *,
    evaluations: int | None = None,
    progress: bool = True,
    **arguments: Any,
) -> list[Run]:
    """The same search from several seeds. The same call again resumes.

    Args:
        folder: Where the runs go, as `seed-0`, `seed-1` and so on.
        seeds: How many, counted from 0; or the seeds themselves.
        generations: How far each run evolves, as in `Run.evolve`.
        evaluations: The same: how many distinct networks each run evaluates.
        progress: Whether to show a bar.
        arguments: Those of `Run`, such as `grammar`, `data`, `evaluator` and `strategy`.

    Returns:
        The runs, one for each seed.
    """
    if "seed" in arguments:
        raise DenserError("repeat gives each run its seed. To choose them, give seeds=[1, 2, 3].")
    seeds, runs = list(range(seeds) if isinstance(seeds, int) else seeds), []
    trains = arguments.get("evaluator") is None  # then each run is long enough for its own bar
    with progress_bar(progress and not trains) as show:
        for seed in seeds:
            runs.append(Run(Path(folder) / f"seed-{seed}", seed=seed, **arguments))
            runs[-1].evolve(generations, evaluations=evaluations, progress=progress and trains)
            show(len(runs) / len(seeds), f"{len(runs)} of {len(seeds)} runs in {folder}")
    return runs


def compare(*sources: Source) -> Comparison:
    """Compare runs. Those that differ only in their seed are a group.

    Args:
        sources: Runs, the paths of runs or of packed runs, folders that hold them, or lists.

    Returns:
        A `Comparison`. What cannot be read is named in its `warnings`.
    """
    runs: dict[str, Run] = {}
    unreadable = {}
    for name, source in find_runs(sources):
        try:
            run = source if isinstance(source, Run) else Run.open(source)
            if run not in runs.values():
                runs[str(run.path) if name in runs else name] = run
        except DenserError as error:
            unreadable[name] = str(error)
    if not runs:
        raise DenserError("\n".join(["There is no run to compare.", *unreadable.values()]))
    return Comparison(runs, unreadable)


def find_runs(source: Source, name: str = "", depth: int = 0) -> Iterator[tuple[str, Run | Path]]:
    if isinstance(source, Run):
        yield f"{source.path.parent.name}/{source.path.name}", source
    elif not isinstance(source, str | Path):
        for inner in source:
            yield from find_runs(inner)
    elif not (path := Path(source).expanduser()).is_dir() or (path / FILE).exists():
        if not depth or path.is_dir() or path.suffix.lower() == ".zip":
            yield name or path.name, path
    elif depth < DEEPEST:
        for entry in sorted(path.iterdir(), key=in_counting_order):
            if not entry.name.startswith((".", "__MACOSX")):
                yield from find_runs(entry, f"{name}/{entry.name}".lstrip("/"), depth + 1)


def in_counting_order(path: Path) -> str:
    """Sorts seed-2 before seed-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)
