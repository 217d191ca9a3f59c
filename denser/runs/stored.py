"""Creating a run on disk, and opening it again."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

from pydantic import ValidationError

from denser.analysis.statistics import Statistics
from denser.data import DEFAULT_DATA, NAMED, Data, Options
from denser.data.data import READING
from denser.errors import DenserError
from denser.evaluation import Evaluator, EvaluatorSource, Landscape, find_evaluator
from denser.evaluation.describing import describe
from denser.evaluation.lookup import LandscapeEvaluator, Lookups
from denser.evaluation.registry import evaluator_of
from denser.evaluation.training import TrainingEvaluator
from denser.grammar import Grammar
from denser.retraining.retrainer import Retrainer
from denser.runs import contradictions, own_code
from denser.runs.evolution import Evolution
from denser.search import Settings
from denser.store.choices import Choices
from denser.store.description import Description
from denser.store.history import History
from denser.store.packing import store_at
from denser.workers import Compute

_open_runs: WeakValueDictionary[Path, Any] = WeakValueDictionary()


def open_runs() -> list[Any]:
    """Every `Run` that this process has open."""
    return [run for reference in _open_runs.valuerefs() if (run := reference())]


class StoredRun:
    """The part of `Run` that makes it, opens it, and knows where its scores come from."""

    description: Description
    grammar: Grammar
    _history: History
    _evolution: Evolution
    compute = Compute()

    def __new__(cls, path: str | Path, *args: Any, **kwargs: Any) -> Self:
        return _open_runs.get(Path(path).expanduser().resolve()) or super().__new__(cls)

    def _open(
        self,
        path: str | Path,
        grammar: Grammar | str | Path | None,
        data: Data | str | Path | None,
        evaluator: EvaluatorSource | None,
        compute: Compute,
        minutes: float | None,
        settings: dict[str, Any],
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self._store = store_at(self.path)
        grammar = None if grammar is None else Grammar.load(grammar)
        if data is not None and evaluator is not None:
            raise DenserError("An evaluator takes the place of training, so it needs no data.")
        exists = self._load()
        begun = exists and bool(self._history.individuals or self._retrainer.retrainings)
        if data is not None or not (exists or evaluator is not None):
            data = self._read_data(data or DEFAULT_DATA, exists, begun)
        assert data is None or isinstance(data, Data)
        given = None if evaluator is None else find_evaluator(evaluator)
        given = TrainingEvaluator(data.info) if data else given

        differences = self._differences(grammar, given, settings) if exists else []
        if differences and begun:
            listed = "".join(f"\n  - {difference}" for difference in differences)
            raise DenserError(
                f"{path} already holds a different run:{listed}\nUse another folder, or continue"
                " from this one in a branch: Run.open(path).branch(grammar=..., epochs=...)."
            )
        if differences or not exists:

            def core_minutes(new: Settings) -> float:
                return minutes * compute.cores_worth(new.population, new.threads) if minutes else 0

            if not given:
                given, data = self._evaluator(), self._data
            grammar = grammar or (self.grammar if exists else given.default_grammar())
            description = describe(grammar, given, Choices(given=settings), core_minutes)
            with self._store.creating(description.model_dump_json()):
                pass
            self._load()

        self._data: Data | None = data or self._data
        if data and data.source and data.source != self.description.data.source:
            self._remember_place(data.source, data.options)
        if isinstance(given, LandscapeEvaluator):
            self._own_evaluator: Evaluator | None = given  # it may have moved, or have no file
        self.compute = compute
        _open_runs[self.path] = self

    def _remember_place(self, source: str, options: Options) -> None:
        """Store where the run's data is now, so that it is found, and kept from harm, next time."""
        place = {"source": source, "options": options, "reading": READING}
        moved = self.description.model_copy(
            update={"data": self.description.data.model_copy(update=place)}
        )
        with suppress(DenserError):  # a packed or read-only run has the data for this process only
            self._store.write_description(moved.model_dump_json())
        self.description = moved

    def _read_data(self, source: Data | str | Path, exists: bool, begun: bool) -> Data:
        """A run's own file, in a new place, is read as it was before."""
        if isinstance(source, Data) or not exists or not self.description.evaluator.trains:
            return Data.load(source)
        info = self.description.data
        return (
            Data.reload(info, source)
            if begun and source not in NAMED
            else Data.load_like(info, source)
        )

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Open an existing run.

        To explore a run, you need neither its data, nor TensorFlow, nor its author's own code.

        Args:
            path: The run's folder, or the `.zip` file that it was packed into.
        """
        if store_at(Path(path).expanduser().resolve()).read_description() is None:
            raise DenserError(f"There is no run in {path}. `denser run {path}` would start one.")
        return cls(path)

    def _load(self) -> bool:
        """Catch up with the folder, which may hold another run by now. False if it holds none."""
        if (text := self._store.read_description()) is None:
            return False
        try:
            stored = Description.model_validate_json(text)
            settings = stored.settings
        except ValidationError:
            raise DenserError(
                f"{self._store.file} is damaged: its description cannot be read."
            ) from None
        if not hasattr(self, "description") or stored.uid != self.description.uid:
            if hasattr(self, "_evolution"):
                self._evolution.background.stopping.set()
            self.description = stored
            self.settings, self.space = settings, stored.space
            self.grammar, self.objective = stored.space.grammar, stored.objective
            self._history = History(self._store, stored)
            self._evolution = Evolution(self._history, self._evaluator)
            self._retrainer = Retrainer(self._history, lambda: self.data, lambda: self.compute)
            self.statistics = Statistics(self._history)
            self._lookups = Lookups(self._history)
            self._data, self._own_evaluator = None, None
            self._shown_phase = (-1, "")
        elif stored.data.source != self.description.data.source and not self._data:
            self.description = self.description.model_copy(update={"data": stored.data})
        self.refresh()
        return True

    @property
    def is_packed(self) -> bool:
        """Whether the run was opened from a `.zip` file. Such a run can only be read."""
        return self.path.suffix.lower() == ".zip"

    def refresh(self) -> None:
        """Read the results that another process has added to the run's folder."""
        self._history.refresh()
        self._retrainer.refresh()
        self._lookups.refresh()

    def differences(self, grammar: Grammar | None = None, **settings: Any) -> list[str]:
        """List how a grammar and settings differ from this run's.

        Args:
            grammar: The grammar to compare, if any.
            **settings: The settings to compare. Settings that you do not give are not compared.

        Returns:
            One phrase for each difference, such as "the setting population was 12 and is now 20".
        """
        return self._differences(grammar, None, settings)

    def _differences(
        self, grammar: Grammar | None, evaluator: Evaluator | None, settings: Mapping[str, Any]
    ) -> list[str]:
        stored = self.description
        found = [f"in the grammar, {d}" for d in self.grammar.differences(grammar or self.grammar)]
        if evaluator and (other := contradictions.of_evaluator(stored, evaluator)):
            return found + other
        found += contradictions.of_settings(
            stored, settings, lambda: evaluator or self._evaluator()
        )
        if not found and (settings.get("fitness") or settings.get("objectives")):
            with suppress(DenserError):  # what is not registered has no direction to differ in
                found += (evaluator or self._evaluator()).turned_objectives(stored)
        return found

    @property
    def fingerprints(self) -> dict[str, str]:
        """The stored fingerprints of your own functions, by names such as "layer noise".

        A fingerprint is a hash of a function's code, by which the run notices an edit. It is empty
        for a shipped metric, and for the schedule of a strategy that has none of its own.
        """
        return dict(self._history.fingerprints)

    @property
    def edited_code(self) -> list[str]:
        """Which of your own functions have been edited since the run used them.

        The names are those of `fingerprints`, such as "layer noise".
        """
        return [str(part) for part in own_code.edited_parts(self._history)]

    # Where the scores come from

    def train_on(self, workers: Any = None, device: str | None = None) -> None:
        """Train with other `workers` or on another `device` from now on. Both are as for `Run`."""
        self.compute = Compute(workers or self.compute.workers, device or self.compute.device)

    def _evaluator(self) -> Evaluator:
        if self._own_evaluator:
            return self._own_evaluator
        if not self.description.evaluator.trains:
            return evaluator_of(self.description)  # as it is registered now
        data = self.description.data
        self._own_evaluator = TrainingEvaluator(data, lambda: self.data, lambda: self.compute)
        return self._own_evaluator

    @property
    def landscape(self) -> Landscape:
        """The landscape in which the run looks up its scores. Other runs raise an error here."""
        if self.description.evaluator.kind != "landscape":
            raise DenserError(
                f"This run has no landscape: its scores come from {self.description.evaluator}."
            )
        evaluator = self._evaluator()
        assert isinstance(evaluator, LandscapeEvaluator)
        return evaluator.landscape

    @property
    def data_name(self) -> str | None:
        """The name of the run's data, or of the data that its landscape was trained on, or None."""
        info = self.description.evaluator
        return self.description.data.name if info.trains else info.data

    @property
    def data(self) -> Data:
        """The run's data. It is read from its source when it is first needed."""
        if not self._data and not (info := self.description.evaluator).trains:
            if info.data not in NAMED:
                raise DenserError(
                    f"This run has no data: its scores come from {info}."
                    " To train one of its networks, give data= or --data."
                )
            self._data = Data.load(str(info.data))
        self._data = self._data or Data.reload(self.description.data)
        return self._data

    @property
    def data_trouble(self) -> str:
        """A message if the run's data file has moved or changed, and otherwise an empty text."""
        description = self.description
        if self._data or description.data.source in NAMED or not description.evaluator.trains:
            return ""
        try:
            self._data = Data.reload(description.data)
        except DenserError as error:
            return str(error)
        return ""
