"""What a run works with, but does not store: its data, its evaluator and its workers."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from denser.data import NAMED, Data
from denser.errors import DenserError
from denser.evaluation import Evaluator, Landscape
from denser.evaluation.control import ControlEvaluator
from denser.evaluation.lookup import LandscapeEvaluator
from denser.evaluation.registry import evaluator_of
from denser.evaluation.training import TrainingEvaluator
from denser.store.history import History
from denser.training import Request
from denser.workers import Compute


class Inputs:
    """Finds a run's data and evaluator when they are first needed. Exploring needs neither.

    `proven` gives a request that has succeeded before, as for `TrainingEvaluator`.
    """

    def __init__(self, history: History, proven: Callable[[], Request | None]) -> None:
        self.history, self.info, self.proven = history, history.description.evaluator, proven
        self.compute = Compute()
        self.loaded: Data | None = None
        self._evaluator: Evaluator | None = None

    def take(self, data: Data | None, evaluator: Evaluator | None) -> None:
        """Use the run's own `data` or landscape, which may have moved, or may have no file."""
        description = self.history.description
        self.loaded = data or self.loaded
        if isinstance(evaluator, LandscapeEvaluator):
            self._evaluator = evaluator
        if data and data.source and data.source != description.data.source:
            place = {"source": data.source, "options": data.options}
            moved = description.model_copy(
                update={"data": description.data.model_copy(update=place)}
            )
            self.history.description = moved
            with suppress(DenserError):  # a packed or read-only run remembers it only for now
                self.history.store.write_description(moved.model_dump_json())

    def share_with(self, other: "Inputs") -> None:
        """Give the same data, landscape and workers to a run that follows from this one."""
        other.compute, other.loaded = self.compute, self.loaded
        other.take(None, self._evaluator)

    def evaluator(self) -> Evaluator:
        """The run's evaluator. A user's function is taken as it is registered now."""
        description, settings = self.history.description, self.history.description.settings
        if self.info.trains and not self._evaluator:
            self._evaluator = TrainingEvaluator(
                description.data,
                self.data,
                lambda: self.compute,
                settings.examples,
                settings.threads,
                self.proven,
            )
        return self._evaluator or evaluator_of(description, self.data)

    def landscape(self) -> Landscape:
        """The landscape in which the run looks up its scores."""
        if not self.info.is_table:
            raise DenserError(f"This run has no landscape: its scores come from {self.info}.")
        evaluator = self.evaluator()
        assert isinstance(evaluator, LandscapeEvaluator)
        return evaluator.landscape

    def task(self) -> ControlEvaluator:
        """The run's control task, with an environment of its own, so that any thread can use it."""
        if not self.info.plays:
            raise DenserError(f"This run has no episodes: its scores come from {self.info}.")
        evaluator = self.evaluator()
        assert isinstance(evaluator, ControlEvaluator)
        return evaluator

    def data(self) -> Data:
        """The run's data, or the named data set on which its landscape was trained."""
        if not self.loaded and self.info.has_data:
            self.loaded = Data.reload(self.history.description.data)
        elif not self.loaded and self.info.data in NAMED:
            self.loaded = Data.load(str(self.info.data))
        if self.info.plays:
            raise DenserError(
                f"This run has no data to train on: its networks play {self.info}, with the weights"
                " in their genes. To test the best one, call run.test()."
            )
        if not self.loaded:
            raise DenserError(
                f"This run has no data: its scores come from {self.info}."
                " To train one of its networks, give data= or --data."
            )
        return self.loaded

    def data_trouble(self) -> str:
        """A message if the run's data file has moved or changed, and otherwise an empty text."""
        try:
            if self.info.has_data and self.history.description.data.source not in NAMED:
                self.data()
        except DenserError as error:
            return str(error)
        return ""

    def read_like_own(self, source: Data | str | Path, must_be_own: bool) -> Data:
        """Read a file with the options with which the run has read its own data."""
        if isinstance(source, Data) or not self.info.has_data:
            return Data.load(source)
        own = self.history.description.data
        if must_be_own and source not in NAMED:
            return Data.reload(own, source)
        return Data.load_like(own, source)
