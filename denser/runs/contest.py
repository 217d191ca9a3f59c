"""A class contest: whose strategy finds the best network, on one landscape and with one budget."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from denser.errors import DenserError, limit
from denser.evaluation import Landscape
from denser.runs.retraining import as_list
from denser.runs.study import in_counting_order, is_hidden, repeat
from denser.wording import printable
from denser.writing import write_file

if TYPE_CHECKING:
    import pandas as pd

SUFFIX = ".entry"
LARGEST_ENTRY = 50_000_000  # bytes
LONGEST_STRATEGY = 60  # characters of its name that are shown, so that a row stays one line
BASELINES = ("random", "ga")
COLUMNS = ("rank", "entry", "strategy", "test", "low", "high", "validation", "verdict", "remark")


class Entry(BaseModel):
    """A hand-in. It says which networks were tried, and holds neither scores nor code."""

    format: Literal[1] = 1
    landscape: str  # its fingerprint
    strategy: str
    networks: list[str]  # each phenotype once
    tried: list[list[int]]  # for each seed: places in `networks`, in the order of their evaluation


class Contest:
    """The rules of a contest. The students and the lecturer make the same one.

    Args:
        landscape: A shipped landscape's name, a `.landscape` file, or a `Landscape`.
        evaluations: How many distinct networks each search may try.
        seeds: How many searches an entry makes, from seed 0 on.

    Example:
        >>> contest = Contest("mnist1d", evaluations=50, seeds=50)
        >>> contest.enter("ana.entry", strategy="aging", tournament=5)
        >>> contest.ranking("hand-ins")
    """

    def __init__(
        self, landscape: Landscape | str | Path = "mnist1d", evaluations: int = 50, seeds: int = 50
    ) -> None:
        if seeds < 2:
            raise DenserError(f"An interval needs 2 seeds or more, not {seeds}.")
        limit("evaluations", evaluations)
        self.landscape, self.evaluations, self.seeds = Landscape.load(landscape), evaluations, seeds
        self.metric, self.maximise = next(iter(self.landscape.header.maximise.items()))

    def enter(self, file: str | Path, *, progress: bool = True, **settings: Any) -> Path:
        """Search from every seed, and write the `file` to hand in. Its name ends in `.entry`.

        The `settings` are those of `Run`, such as `strategy`. `progress` shows a bar.
        """
        path = Path(file).expanduser()
        if path.suffix != SUFFIX:
            raise DenserError(f"An entry's name ends in {SUFFIX}, as in ana{SUFFIX}.")
        if fixed := settings.keys() & {"grammar", "initial", "evaluator", "data", "seed", "seeds"}:
            raise DenserError(f"In a contest, all have the same {min(fixed)}. Leave it out.")
        write_file(path, self._search(progress, settings).model_dump_json())
        return path

    def _search(self, progress: bool, settings: dict[str, Any]) -> Entry:
        places: dict[str, int] = {}
        with tempfile.TemporaryDirectory(prefix="contest-") as folder:
            rules: dict[str, Any] = {"evaluator": self.landscape, "evaluations": self.evaluations}
            runs = repeat(folder, self.seeds, progress=progress, **settings | rules)
        searches = ([one.phenotype for one, _ in run.statistics.trainings()] for run in runs)
        tried = [[places.setdefault(text, len(places)) for text in search] for search in searches]
        landscape, strategy = self.landscape.fingerprint, runs[0].settings.strategy
        return Entry(landscape=landscape, strategy=strategy, networks=list(places), tried=tried)

    def ranking(self, *sources: str | Path | list[str | Path]) -> "pd.DataFrame":
        """A row for each file among the `sources` or in them, and for `random` and `ga`.

        Each search's winner is chosen by validation, among its first `evaluations` networks. The
        rank follows the winners' mean `test` score, whose 95% interval is from `low` to `high`. All
        scores come from this contest's own landscape. A file that cannot take part has the reason
        as its `verdict`. A `remark` names what is odd about an entry.
        """
        import pandas as pd

        scored, refused, remarks = [], [], {}
        first_with: dict[str, str] = {}  # the entry's name, by its searches
        paths = [Path(one) for source in sources for one in as_list(source)]
        for name, path in (found for source in paths for found in files_in(source)):
            try:
                entry = read_entry(path)
                strategy = printable(entry.strategy[:LONGEST_STRATEGY])
                scored.append((name, strategy, self._winners(entry)))
                twin = first_with.setdefault(repr((entry.networks, entry.tried)), name)
                is_copy = twin != name
                remarks[name] = f"the same searches as {twin}" if is_copy else self._oddity(entry)
            except DenserError as error:
                refused.append({"entry": name, "verdict": str(error), "remark": ""})
        for strategy in BASELINES:
            entry = self._search(False, {"strategy": strategy})
            scored.append((f"({strategy})", strategy, self._winners(entry)))

        sign = 1 if self.maximise else -1
        means = [sign * winners[:, 1].mean() for _, _, winners in scored]
        best, rows = scored[int(np.argmax(means))][2][:, 1], list[dict[str, Any]]()
        for mean, (name, strategy, winners) in zip(means, scored, strict=True):
            validation, test = winners.T
            rank, behind = 1 + sum(other > mean for other in means), sign * (best - test)
            is_clear = behind.mean() > margin(behind, len(scored) - 1)
            verdict = "behind the first" if is_clear else "may be as good as the first"
            reach = test.mean() - margin(test), test.mean() + margin(test)
            values = rank, name, strategy, test.mean(), *reach, validation.mean()
            words = verdict if rank > 1 else "first", remarks.get(name, "")
            rows.append(dict(zip(COLUMNS, values + words, strict=True)))
        table = pd.DataFrame(sorted(rows, key=lambda row: row["rank"]) + refused, columns=COLUMNS)
        return table.astype({"rank": "Int64"})

    def _oddity(self, entry: Entry) -> str:
        searches = [tuple(dict.fromkeys(places)) for places in entry.tried[: self.seeds]]
        if len(set(searches)) <= self.seeds / 2:
            return "its seeds repeat one search"
        if (most := max(map(len, searches))) < self.evaluations:
            return f"it tried only {most} of {self.evaluations} networks"
        return ""

    def _winners(self, entry: Entry) -> np.ndarray:
        """For each seed: its winner's validation score and test score."""
        landscape, metric = self.landscape, self.metric
        if entry.landscape != landscape.fingerprint:
            raise DenserError(f"It is for another landscape than {landscape.name}.")
        if len(entry.tried) < self.seeds:
            raise DenserError(f"It has {len(entry.tried)} seeds, and the contest {self.seeds}.")
        winners = []
        for places in entry.tried[: self.seeds]:
            try:
                tried = [entry.networks[n] for n in dict.fromkeys(places)][: self.evaluations]
                scores = {text: landscape.validation[text][metric] for text in tried}
                finite = (text for text in scores if math.isfinite(scores[text]))
                winner = (max if self.maximise else min)(finite, key=scores.__getitem__)
                winners.append((scores[winner], landscape.test_scores(winner)[metric]))
            except (LookupError, ValueError):
                raise DenserError("One of its searches has no winner with a test score.") from None
        return np.array(winners)


def margin(values: np.ndarray, tests: int = 1) -> float:
    """Half the width of the 95% interval of their mean, as one of so many `tests`."""
    from scipy import stats

    return float(stats.t.ppf(1 - 0.025 / tests, len(values) - 1) * stats.sem(values))


def files_in(source: Path) -> Iterator[tuple[str, Path]]:
    """A file, or all files in a folder and its subfolders, each with a name to show."""
    if not (source := source.expanduser()).exists():
        raise DenserError(f"There is no file or folder {source}.")
    if not source.is_dir():
        yield printable(source.name), source
    for path in sorted(source.rglob("*"), key=in_counting_order) if source.is_dir() else ():
        name = path.relative_to(source)
        if path.is_file() and not any(map(is_hidden, name.parts)):
            yield printable(name.as_posix()), path


def read_entry(path: Path) -> Entry:
    try:
        if path.stat().st_size > LARGEST_ENTRY:
            raise DenserError("It is past the limit of 50 MB for an entry.")
        return Entry.model_validate_json(path.read_bytes())
    except OSError as error:
        raise DenserError(f"It cannot be read: {error.strerror}.") from None
    except ValidationError:
        raise DenserError("It is no entry, or it is damaged. contest.enter writes one.") from None
