"""Studies of many runs: repeating a search with several seeds, and finding runs to compare."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from denser.errors import DenserError
from denser.progress import progress_bar
from denser.runs.run import Run
from denser.store.database import FILE
from denser.studies.comparison import Comparison
from denser.studies.hand_ins import in_counting_order, is_hidden
from denser.wording import printable

DEEPEST = 8  # folders in which runs are looked for
EXPORTS = (".html", ".pdf", ".csv", ".toml")  # these belong to a packed run of the same name
NO_RUNS = {
    ".html": "It is a report or a page, without its run",
    **dict.fromkeys((".crdownload", ".part", ".download"), "It is an unfinished download"),
    **dict.fromkeys((".gz", ".tgz", ".tar", ".7z", ".rar"), "It is an archive of another kind"),
    ".entry": "It is an entry for a contest",
}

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
    """Run the same search with several seeds. If it is interrupted, the same call resumes it.

    One run can be lucky, so compare strategies or grammars over several seeds.

    Args:
        folder: The folder for the runs, which are called `seed-0`, `seed-1` and so on.
        seeds: The number of seeds, which then count from 0, or a list of seeds.
        generations: How many generations each run makes, as in `Run.evolve`.
        evaluations: How many distinct networks each run evaluates, as in `Run.evolve`.
        progress: Whether to show a progress bar.
        **arguments: Any arguments of `Run`, such as `grammar`, `data`, `evaluator` and `strategy`.

    Returns:
        The runs, one for each seed.

    Examples:
        >>> for name in ("ga", "random"):
        ...     repeat(f"runs/{name}", 10, evaluations=50, evaluator="mnist1d", strategy=name)
        >>> compare("runs/ga", "runs/random")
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
    """Compare runs statistically. Runs that differ only in their seed form one group.

    Args:
        *sources: Runs, the paths of runs or of packed runs, folders that hold runs, or lists of
            any of these.

    Returns:
        A `Comparison`. Its `warnings` name any source that could not be read.
    """
    runs: dict[str, Run] = {}
    unreadable = {}
    for name, source in find_runs(sources):
        try:
            run = source if isinstance(source, Run) else open_hand_in(source)
            if run not in runs.values():
                runs[str(run.path) if name in runs else name] = run
        except DenserError as error:
            unreadable[str(source) if name in unreadable else name] = (
                str(error).replace(f"{source.resolve()}", name)
                if isinstance(source, Path)
                else str(error)
            )
    if not runs:
        reasons = [printable(f"{name}: {why}") for name, why in unreadable.items()]
        raise DenserError("\n".join(["There is no run to compare.", *reasons[:20]]))
    return Comparison(runs, unreadable)


def open_hand_in(path: Path) -> Run:
    """The run in a folder or a `.zip`. For any other file, the error says what it seems to be."""
    if path.is_file() and (suffix := path.suffix.lower()) != ".zip":
        raise DenserError(f"{NO_RUNS.get(suffix, 'It is not a run')}. Ask for the run as a .zip.")
    if path.is_dir() and not (path / FILE).exists():
        raise DenserError(f"It is a folder with no run in it, down to {DEEPEST} levels.")
    return Run.open(path)


def find_runs(source: Source, name: str = "", depth: int = 0) -> Iterator[tuple[str, Run | Path]]:
    """Each run with its name, and also each file that may have been meant for one."""
    if isinstance(source, Run):
        yield f"{source.path.parent.name}/{source.path.name}", source
    elif not isinstance(source, str | Path):
        for inner in source:
            yield from find_runs(inner)
    elif not (path := Path(source).expanduser()).is_dir() or (path / FILE).exists():
        yield name or path.name, path
    elif depth == DEEPEST:
        yield name, path
    else:
        entries = sorted(path.iterdir(), key=in_counting_order)
        packed = {entry.stem for entry in entries if entry.suffix.lower() == ".zip"}
        found = [
            pair
            for entry in entries
            if not is_hidden(entry.name) and not (entry.suffix in EXPORTS and entry.stem in packed)
            for pair in find_runs(entry, f"{name}/{entry.name}".lstrip("/"), depth + 1)
        ]
        has_runs = any(
            isinstance(one, Path) and (one.suffix.lower() == ".zip" or (one / FILE).exists())
            for _, one in found
        )
        yield from found if has_runs or not depth or len(found) == 1 else [(name, path)]
