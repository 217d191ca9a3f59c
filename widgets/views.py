"""The public widgets. Each one shows a selection of the Lab's tabs, for a run or a grammar."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from denser import Contest, Data, DenserError, Grammar, Individual, Run, compare
from denser.data import Ambiguous
from denser.evaluation import EvaluatorSource
from denser.studies import study
from denser.studies.hand_ins import Files
from denser.wording import suggest

from .panels import (
    Bench,
    Compare,
    DataSet,
    Editor,
    Evolve,
    Explore,
    Inspect,
    Operators,
    Panel,
    Ranking,
    Scores,
    Task,
)
from .view import View
from .workspace import Workspace

Source = Grammar | str | Path | None
Kinds = tuple[type[Panel], ...]


class Lab(View):
    """The whole environment in one widget: data, grammar, evolution, exploration and retraining.

    `Lab(run)` works on an existing run. `Lab()` starts without one, and the first Step creates a
    run from the grammar, the data and the settings. Running the cell again returns to that run.

    The Lab opens on the Evolve tab. Before a run exists, it opens on the Grammar tab if you give it
    a grammar or have unsaved edits.

    Args:
        run: A `Run`, or the path of its folder or packed file. Give either a run, or the grammar,
            data and settings for a new one.
        grammar: The grammar of a new run, as for `Run`. By default it is one that suits the data.
        data: The data of a new run, as for `Run`.
        evaluator: A landscape or a registered function that scores the networks, in place of data.
        folder: The folder in which new runs are created.
        tabs: The titles of the tabs to show. By default all are shown, and Evolve always is.
        workers: The workers for every run that this Lab shows, as for `Run`.
        device: The device for every run that this Lab shows, as for `Run`.
        **settings: The settings of a new run, as for `Run`.

    Examples:
        >>> Lab(data="mnist1d", population=20)
    """

    kinds: Kinds = (DataSet, Editor, Evolve, Explore, Inspect, Operators, Bench)

    def __init__(
        self,
        run: Run | str | Path | None = None,
        *,
        grammar: Source = None,
        data: Data | str | None = None,
        evaluator: EvaluatorSource | None = None,
        folder: str | Path = "runs",
        tabs: Sequence[str] = (),
        workers: Any = None,
        device: str | None = None,
        **settings: Any,
    ) -> None:
        titles = [kind.title for kind in self.kinds]
        tabs = [DataSet.title if tab in (Scores.title, Task.title) else tab for tab in tabs]
        if unknown := [tab for tab in tabs if tab not in titles]:
            raise DenserError(f"There is no tab {unknown[0]}. {suggest(unknown[0], titles)}")
        self.kinds = tuple(k for k in self.kinds if k.title in (tabs or titles) or k is Evolve)
        if run is None:
            can_ask = DataSet in self.kinds
            super().__init__(
                Workspace.blank(grammar, data, Path(folder), settings, True, evaluator, can_ask)
            )
            self.return_to_last_run()
        elif grammar or data or evaluator or settings:
            raise DenserError(
                "A run has its own grammar, data and settings. Give either the run or them."
            )
        else:
            super().__init__(Workspace.of(run))
        if self.workspace.run or not (grammar or self.workspace.draft.buffer.edited):
            self.tab = Evolve.name  # it tells a newcomer how a run goes, and what to press
        if self.workspace.question:
            self.tab = DataSet.name
        self.where = workers, device
        self.home.train_on(workers, device)
        self.workspace.train_on(workers, device)
        self.workspace.warm_up()


class Stepper(Lab):
    """The Evolve tab alone: evolve by generation or by phase, look back, and start a branch.

    It takes the same arguments as `Lab`.
    """

    kinds = (Evolve,)


class DataPanel(View):
    """The Data tab alone: some examples, the size of each class, and how the data is split.

    Args:
        data: A `Data`, the name or path of a data set, or a `Run` whose data is shown.
    """

    kinds, uses_the_grammar = (DataSet,), False

    def __init__(self, data: Data | Run | str | Path | None = None) -> None:
        if isinstance(data, Run):
            super().__init__(Workspace.of(data))
            return
        try:
            given = Data.load(data) if data else None
        except Ambiguous:
            super().__init__(Workspace.blank(None, data, can_ask=True))
            return
        super().__init__(Workspace.blank(None, given))
        if given:
            self.workspace.forget_loaded_data(given)


class RunComparison(View):
    """A comparison of several runs, with a table, curves and statistical tests.

    Args:
        *sources: The runs or their folders, as for `denser.compare`.
    """

    kinds, uses_the_grammar = (Compare,), False

    def __init__(self, *sources: study.Source) -> None:
        self.sources, self.comparison = sources, compare(*sources)
        super().__init__(Workspace.blank(None, None, Path("compared")))


class ContestRanking(View):
    """The ranking of a contest, with its confidence intervals, large enough for a projector.

    Args:
        contest: The `Contest`.
        *sources: Entry files, or folders that hold them, as for `Contest.ranking`.

    Examples:
        >>> ContestRanking(Contest("mnist1d", evaluations=50, seeds=50), "hand-ins")
    """

    kinds, uses_the_grammar = (Ranking,), False

    def __init__(self, contest: Contest, *sources: Files) -> None:
        if not isinstance(contest, Contest):
            raise DenserError('Give the contest first, as in ContestRanking(contest, "hand-ins").')
        self.contest, self.sources = contest, sources
        self.reload()
        super().__init__(Workspace.blank(None, None, Path("compared")))

    def reload(self) -> None:
        """Read the entries again, and rank them."""
        self.table = self.contest.ranking(*self.sources)


class GrammarEditor(View):
    """The Grammar tab alone: an editor, beside a survey of the grammar's networks.

    Args:
        grammar: A `Grammar`, or its name or path. For a `Run`, the editor opens the run's grammar,
            and shows the run's evidence on it.
        data: The data for which the networks are built. A run has its own.
    """

    kinds = (Editor,)

    def __init__(self, grammar: Source | Run = None, data: Data | str | None = None) -> None:
        if isinstance(grammar, Run) and data:
            raise DenserError("A run has its own data. Give either the run or the data.")
        super().__init__(
            Workspace.of(grammar) if isinstance(grammar, Run) else Workspace.blank(grammar, data)
        )


class Explorer(View):
    """The Explore tab alone: the charts, the table and the family tree of a run.

    Args:
        run: A `Run`, or the path of its folder or packed file. Another process may still be
            evolving it.
    """

    kinds = (Explore,)

    def __init__(self, run: Run | str | Path) -> None:
        super().__init__(Workspace.of(run))


class Inspector(View):
    """The Inspect tab alone: the genes of one network, beside its grammar and its graph.

    Args:
        run: A `Run`, or the path of its folder or packed file. Without a run, the widget shows
            random networks.
        individual: The network to show, or its number. By default it is the selected network.
        grammar: Without a run, the grammar from which the networks are sampled.
        data: Without a run, the data for which the networks are built.
    """

    kinds: Kinds = (Inspect,)

    def __init__(
        self,
        run: Run | str | Path | None = None,
        individual: int | Individual | None = None,
        *,
        grammar: Source = None,
        data: Data | str | None = None,
    ) -> None:
        super().__init__(Workspace.of(run) if run else Workspace.blank(grammar, data))
        if individual is not None:
            self.selected = individual


class Sandbox(Inspector):
    """The Operators tab alone: try a mutation on one network, or a crossover on two.

    It takes the same arguments as `Inspector`.
    """

    kinds = (Operators,)


class RetrainBench(View):
    """The Retrain tab alone: retrain networks of a run, compare the models, and test them.

    Args:
        run: A `Run`, or the path of its folder or packed file.
    """

    kinds = (Bench,)

    def __init__(self, run: Run | str | Path) -> None:
        super().__init__(Workspace.of(run))
        self.workspace.warm_up()
