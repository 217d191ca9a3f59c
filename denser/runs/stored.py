"""A run as a value on disk: making it, opening it, and looking at it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

from pydantic import ValidationError

from denser.analysis.statistics import Statistics
from denser.data import DEFAULT_DATA, NAMED, Data
from denser.errors import DenserError
from denser.grammar import Grammar, default_grammar
from denser.retraining.retrainer import Retrainer
from denser.retraining.retraining import Retraining
from denser.runs.evolution import Evolution
from denser.store.description import Description
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.packing import store_at
from denser.workers.compute import Compute

if TYPE_CHECKING:
    import pandas as pd

_open_runs: WeakValueDictionary[Path, Any] = WeakValueDictionary()


class StoredRun:
    """The half of `Run` that needs neither workers nor TensorFlow."""

    grammar: Grammar
    history: History
    evolution: Evolution

    def __new__(cls, path: str | Path, *args: Any, **kwargs: Any) -> Self:
        return _open_runs.get(Path(path).expanduser().resolve()) or super().__new__(cls)

    def __init__(
        self,
        path: str | Path,
        grammar: Grammar | str | Path | None = None,
        data: Data | str | Path | None = None,
        *,
        workers: Any = None,
        device: str | None = None,
        minutes: float | None = None,
        **settings: Any,
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self._store = store_at(self.path)
        Compute(workers, device or "auto")  # refuse bad ones before anything is written
        grammar = None if grammar is None else Grammar.load(grammar)
        data = None if data is None else Data.load(data)

        if not self._load():
            data = data or Data.load(DEFAULT_DATA)
            grammar = grammar or Grammar.load(default_grammar(data.shape))
            self._create(Description.new(grammar, data.info, settings, minutes or 0))
        elif differences := self.description.contradictions(grammar, data, settings):
            if self.history.individuals or self.retrainings:
                listed = "".join(f"\n  - {difference}" for difference in differences)
                raise DenserError(
                    f"{path} already holds a different run:{listed}\nUse another folder, or go on"
                    " from this one in a branch: Run.open(path).branch(grammar=..., epochs=...)."
                )
            data, compute = data or self.data, self.evolution.compute
            self._create(
                Description.new(grammar or self.grammar, data.info, settings, minutes or 0)
            )
            self.evolution.compute = compute

        self._data: Data | None = data or self._data
        compute = self.evolution.compute
        self.evolution.compute = Compute(workers or compute.workers, device or compute.device)
        _open_runs[self.path] = self

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """An existing run, or a packed one. Exploring it needs neither its data nor TensorFlow."""
        if store_at(Path(path).expanduser().resolve()).read_description() is None:
            raise DenserError(f"There is no run in {path}. `denser run {path}` would start one.")
        return cls(path)

    def _create(self, description: Description) -> None:
        with self._store.creating(description.model_dump_json()):
            pass
        self._load()

    def _load(self) -> bool:
        """Catch up with the folder, which may hold another run by now. False if it holds none."""
        if (text := self._store.read_description()) is None:
            return False
        try:
            stored = Description.model_validate_json(text)
        except ValidationError:
            raise DenserError(f"{self._store.file} is damaged: its description.") from None
        if not hasattr(self, "description") or stored.uid != self.description.uid:
            if hasattr(self, "evolution"):
                self.evolution.background.stopping.set()
            self.description: Description = stored
            self.settings, self.space = stored.settings, stored.space
            self.grammar, self.objective = stored.space.grammar, stored.objective
            self.history = History(self._store, stored)
            self.evolution = Evolution(self.history, self.settings, lambda: self.data)
            self.retrainer = Retrainer(
                self.history, lambda: self.data, lambda: self.evolution.compute
            )
            self.statistics = Statistics(self.history)
            self._data = None
            self._shown_phase = (-1, "")
        self.refresh()
        return True

    # Looking

    def refresh(self) -> None:
        """Catch up with what another process has written."""
        self.history.refresh()
        self.retrainer.refresh()

    @property
    def data(self) -> Data:
        self._data = self._data or Data.reload(self.description.data)
        return self._data

    @property
    def data_trouble(self) -> str:
        """Whether the user's file has moved or changed, in a sentence; empty if all is well."""
        if self._data or self.description.data.source in NAMED:
            return ""
        try:
            self._data = Data.reload(self.description.data)
        except DenserError as error:
            return str(error)
        return ""

    @property
    def generations(self) -> int:
        """How many are complete."""
        return self.evolution.complete

    @property
    def individuals(self) -> list[Individual]:
        return list(self.history.individuals)

    def population(self, generation: int = -1) -> list[Individual]:
        """The individuals of one generation; by default the latest, complete or not."""
        generations = self.history.generations
        if not generations and generation == -1:
            return []
        if not -len(generations) <= generation < len(generations):
            last = len(generations) - 1
            raise DenserError(f"There is no generation {generation}. The latest is {last}.")
        return list(generations[generation])

    def __getitem__(self, which: int | Individual) -> Individual:
        if isinstance(which, Individual):
            if which.space is not self.space:
                raise DenserError(f"Individual {which.id} belongs to another run.")
            return which
        if not 0 <= which < len(self.history.individuals):
            last = len(self.history.individuals) - 1
            raise DenserError(f"There is no individual {which}. The ids go from 0 to {last}.")
        return self.history.individuals[which]

    __iter__ = None  # iterate over `individuals`

    @property
    def best(self) -> Individual:
        if self.history.best is None:
            raise DenserError(
                "No network of this run has been trained yet. Evolve it first, or for longer."
            )
        return self.history.best

    @property
    def retrainings(self) -> list[Retraining]:
        return list(self.retrainer.retrainings.values())

    @property
    def misfits(self) -> dict[int, str]:
        """In a branch: the old run's individuals that could not come along, and why."""
        point = self.description.branched_from
        return dict(point.misfits) if point else {}

    def table(self) -> "pd.DataFrame":
        """One row for each individual."""
        import pandas as pd

        self.refresh()
        table = pd.DataFrame([individual.summary() for individual in self.individuals])
        return table.astype({"fitness": float, "repeats": "Int64"}) if len(table) else table

    def __repr__(self) -> str:
        best = f", best fitness {self.best.fitness:.4f}" if self.history.best else ""
        return f"<Run {self.path.name}: {self.generations} generations{best}>"
