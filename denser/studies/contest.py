"""A contest for a class: whose strategy finds the best network with the same budget?"""

import math
import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from denser.errors import DenserError, limit
from denser.evaluation import Landscape
from denser.evaluation.lookup import LandscapeEvaluator
from denser.studies.hand_ins import Files, named_files, read_hand_in
from denser.studies.study import repeat
from denser.wording import in_words, printable
from denser.writing import write_file

if TYPE_CHECKING:
    import pandas as pd

SUFFIX = ".entry"
LONGEST_STRATEGY = 60  # characters of its name that are shown, so that a row stays one line
BASELINES = ("random", "ga")
COLUMNS = ("rank", "entry", "strategy", "test", "low", "high", "validation", "verdict", "remark")


class Entry(BaseModel):
    """What a student hands in: the networks that were tried, without any scores or code."""

    format: Literal[1] = 1
    landscape: str  # its fingerprint
    strategy: str
    networks: list[str]  # each phenotype once
    tried: list[list[int]]  # for each seed: places in `networks`, in the order of their evaluation


class Scored(NamedTuple):
    """An entry, as the contest has scored it."""

    strategy: str
    searches: list[list[str]]  # for each seed: all distinct networks that it tried, in order
    validation: np.ndarray  # for each seed: the score of its winner
    test: np.ndarray


class Contest:
    """A contest between search strategies, on one landscape and with one budget.

    The students and the lecturer create a `Contest` with the same arguments. Each student calls
    `enter` and hands in the file, and the lecturer calls `ranking`.

    Args:
        landscape: The name of a shipped landscape, a `.landscape` file, or a `Landscape`.
        evaluations: How many distinct networks each search may try.
        seeds: How many searches each entry has. They use the seeds 0, 1, 2 and so on.

    Examples:
        >>> contest = Contest("mnist1d", evaluations=50, seeds=50)
        >>> contest.enter("ana.entry", strategy="aging", tournament=5)
        >>> contest.ranking("hand-ins")
    """

    def __init__(
        self, landscape: Landscape | str | Path = "mnist1d", evaluations: int = 50, seeds: int = 50
    ) -> None:
        if seeds < 2:
            raise DenserError(f"A confidence interval needs 2 seeds or more, not {seeds}.")
        limit("evaluations", evaluations)
        self.landscape, self.evaluations, self.seeds = Landscape.load(landscape), evaluations, seeds
        self.objective = LandscapeEvaluator(self.landscape).objective(None)

    def enter(self, file: str | Path, *, progress: bool = True, **settings: Any) -> Path:
        """Run one search for each seed, and write the file to hand in.

        Args:
            file: The file to write. Its name must end in `.entry`.
            progress: Whether to show a progress bar.
            **settings: The settings of `Run` that you want to compete with, such as `strategy`.

        Returns:
            The path of the file.
        """
        path = Path(file).expanduser()
        if path.suffix != SUFFIX:
            raise DenserError(f"An entry's name ends in {SUFFIX}, as in ana{SUFFIX}.")
        if fixed := settings.keys() & {"grammar", "initial", "evaluator", "data", "seed", "seeds"}:
            raise DenserError(f"In a contest, everyone has the same {min(fixed)}. Leave it out.")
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

    def ranking(self, *sources: Files) -> "pd.DataFrame":
        """Rank the entries, together with the strategies `random` and `ga` as baselines.

        The winner of a search is the network with the best validation score among the first
        `evaluations` networks that it tried. Entries are ranked by the mean test score of their
        winners. All scores come from this contest's own landscape.

        Args:
            *sources: Entry files, or folders that hold them.

        Returns:
            A DataFrame with a row for each entry. `test` is the mean test score, and its 95%
            confidence interval goes from `low` to `high`. `verdict` compares the entry with the
            first, or says why a file cannot take part. `remark` says what is odd about an entry.
        """
        import pandas as pd

        scored, refused = {}, []
        for name, path in named_files(sources).items():
            try:
                scored[name] = self._score(read_entry(path))
            except DenserError as error:
                refused.append({"entry": name, "verdict": str(error), "remark": ""})
        scored |= self._baselines
        remarks = self._remarks(scored)

        sign = 1 if self.objective.maximise else -1
        means = {name: sign * entry.test.mean() for name, entry in scored.items()}
        best, rows = scored[max(means, key=means.__getitem__)].test, list[dict[str, Any]]()
        for name, (strategy, _, validation, test) in scored.items():
            rank = 1 + sum(other > means[name] for other in means.values())
            behind = sign * (best - test)
            is_clear = behind.mean() > margin(behind, len(scored) - 1)
            verdict = "behind the first" if is_clear else "may be as good as the first"
            reach = test.mean() - margin(test), test.mean() + margin(test)
            values = rank, name, strategy, test.mean(), *reach, validation.mean()
            words = verdict if rank > 1 else "first", remarks.get(name, "")
            rows.append(dict(zip(COLUMNS, values + words, strict=True)))
        table = pd.DataFrame(sorted(rows, key=lambda row: row["rank"]) + refused, columns=COLUMNS)
        return table.astype({"rank": "Int64"})

    @cached_property
    def _baselines(self) -> dict[str, Scored]:
        return {
            f"({name})": self._score(self._search(False, {"strategy": name})) for name in BASELINES
        }

    def _remarks(self, scored: dict[str, Scored]) -> dict[str, str]:
        """For each handed-in entry, what is odd about it. Copies all get the same remark."""
        # Only the networks that were scored count, since a copy could be padded or reordered.
        counted = {
            name: frozenset(frozenset(search[: self.evaluations]) for search in entry.searches)
            for name, entry in scored.items()
        }
        remarks = {}
        for name in scored.keys() - self._baselines.keys():
            found, most = [], max(map(len, scored[name].searches))
            if twins := [one for one in scored if one != name and counted[one] == counted[name]]:
                twins = twins if len(twins) < 4 else [*twins[:2], f"{len(twins) - 2} others"]
                honest = "perhaps only because the code is equal"
                found.append(f"the same searches as {in_words(twins)}, {honest}")
            if len(counted[name]) <= self.seeds / 2:
                found.append("its seeds repeat one search")
            if most < self.evaluations:
                found.append(f"it tried only {most} of {self.evaluations} networks")
            elif most > self.evaluations:
                found.append(f"it tried {most} networks, but only {self.evaluations} count")
            remarks[name] = "; ".join(found)
        return remarks

    def _score(self, entry: Entry) -> Scored:
        """Find the winner of each of the `entry`'s searches, and look up its scores."""
        landscape, metric = self.landscape, self.objective.name
        if entry.landscape != landscape.fingerprint:
            raise DenserError(f"It is for a landscape other than {landscape.name}.")
        if len(entry.tried) < self.seeds:
            raise DenserError(
                f"It has {len(entry.tried)} seeds, and the contest needs {self.seeds}."
            )
        searches, winners = [], []
        for places in entry.tried[: self.seeds]:
            try:
                searches.append(list(dict.fromkeys(entry.networks[n] for n in places)))
                tried = searches[-1][: self.evaluations]
                scores = {text: landscape.validation[text][metric] for text in tried}
                finite = (text for text in scores if math.isfinite(scores[text]))
                winner = (max if self.objective.maximise else min)(finite, key=scores.__getitem__)
                winners.append((scores[winner], landscape.test_scores(winner)[metric]))
            except (LookupError, ValueError):
                raise DenserError("One of its searches has no winner with a test score.") from None
        validation, test = np.transpose(winners)
        return Scored(printable(entry.strategy[:LONGEST_STRATEGY]), searches, validation, test)


def margin(values: np.ndarray, tests: int = 1) -> float:
    """Half the width of the mean's 95% confidence interval, Bonferroni-corrected for `tests`."""
    from scipy import stats

    return float(stats.t.ppf(1 - 0.025 / tests, len(values) - 1) * stats.sem(values))


def read_entry(path: Path) -> Entry:
    try:
        return Entry.model_validate_json(read_hand_in(path))
    except ValidationError:
        raise DenserError(
            "It is not an entry, or it is damaged. contest.enter writes one."
        ) from None
