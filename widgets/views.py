"""The public widgets. Each is a choice of panels, on a run or on a grammar."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from denser import Data, DenserError, Grammar, Individual, Run, compare
from denser.data import Ambiguous
from denser.evaluation import EvaluatorSource
from denser.runs import study
from denser.wording import suggest

from .panels import Bench, Compare, DataSet, Editor, Evolve, Explore, Inspect, Operators, Panel
from .view import View
from .workspace import Workspace

Source = Grammar | str | Path | None
Kinds = tuple[type[Panel], ...]


class Lab(View):
    """All parts in one, or those that `tabs` names.

    `Lab(run)` works on that run. `Lab()` begins from nothing: its first Step makes a run in
    `folder` from the grammar, the data and the settings, and the same call comes back to it.

    Args:
        run: A `Run`, or its folder or packed file.
        grammar: For a new run, as for `Run`.
        data: The same.
        evaluator: The same: a landscape or a registered function, in place of data.
        folder: Where new runs are made.
        tabs: The titles of the tabs to show; by default all. Evolve is always there.
        workers: As for `Run`. They hold for every run that this Lab shows.
        device: The same.
        **settings: For a new run, as for `Run`.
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
    """Evolve by generation or by phase, go back, and branch. Takes what `Lab` takes."""

    kinds = (Evolve,)


class DataPanel(View):
    """Samples, class counts and splits of some `data`, or of a run's."""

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
    """Many runs as one table, with curves and tests. `sources` are as for `denser.compare`."""

    kinds, uses_the_grammar = (Compare,), False

    def __init__(self, *sources: study.Source) -> None:
        self.sources, self.comparison = sources, compare(*sources)
        super().__init__(Workspace.blank(None, None, Path("compared")))


class GrammarEditor(View):
    """Edit a `grammar` beside a survey of its networks on `data`.

    Given a run in place of a grammar, it edits that run's, with the run's evidence.
    """

    kinds = (Editor,)

    def __init__(self, grammar: Source | Run = None, data: Data | str | None = None) -> None:
        if isinstance(grammar, Run) and data:
            raise DenserError("A run has its own data. Give either the run or the data.")
        super().__init__(
            Workspace.of(grammar) if isinstance(grammar, Run) else Workspace.blank(grammar, data)
        )


class Explorer(View):
    """Charts, table and family tree of a `run`, also of one that another process is writing."""

    kinds = (Explore,)

    def __init__(self, run: Run | str | Path) -> None:
        super().__init__(Workspace.of(run))


class Inspector(View):
    """Grammar, genes and graph of one `individual` of a `run`.

    Without a run, it shows random networks of a `grammar`, for some `data`.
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
    """Try an operator on one or two individuals. Takes what `Inspector` takes."""

    kinds = (Operators,)


class RetrainBench(View):
    """Retrain individuals of a `run` side by side, and test them."""

    kinds = (Bench,)

    def __init__(self, run: Run | str | Path) -> None:
        super().__init__(Workspace.of(run))
        self.workspace.warm_up()
