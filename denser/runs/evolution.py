"""The loop of a search: ask the strategy, store its answer, evaluate, and again."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from denser.data import Data, TrainingData
from denser.errors import DenserError
from denser.evaluation.evaluator import Evaluator
from denser.runs.background import BackgroundThread
from denser.search import STRATEGIES, Candidate, Settings, survey
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.lock import WriterLock
from denser.training import find_metric
from denser.workers.compute import Compute

# After this many generations without a new network, there are hardly any left to find.
STALE_GENERATIONS = 20

ALREADY_EVOLVING = "This run is already evolving. Call run.stop() or run.wait() first."


class Evolution:
    def __init__(self, history: History, settings: Settings, data: Callable[[], Data]) -> None:
        self.history, self.settings, self.data = history, settings, data
        self.compute = Compute()
        self.writer = WriterLock(history.store)
        self.background = BackgroundThread()
        self.evaluator: Evaluator | None = None  # while a generation trains
        self.ending = ""  # why the last call ended before its goal
        self._evolving = threading.Lock()

    @cached_property
    def training_data(self) -> TrainingData:
        return self.data().for_training(self.settings.examples)

    @property
    def active(self) -> bool:
        return self._evolving.locked() or self.background.busy

    def require_idle(self) -> None:
        if self.active and not self.background.is_caller:
            raise DenserError(ALREADY_EVOLVING)

    @property
    def complete(self) -> int:
        """The number of generations in which every individual has its result."""
        with self.history.lock:  # another thread may be adding one
            return len(self.history.generations) - bool(self.history.assignments)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.writer.held(), self.history.lock:
            self.history.refresh()
            yield

    def breed(self) -> None:
        """Store the next generation, untrained, unless the latest still waits for results."""
        with self.writing():
            if self.history.assignments:
                return
            space, number = self.history.space, len(self.history.generations)
            self.require_registered()
            latest = self.history.generations[-1] if number else []
            last = [member for one in latest if (member := one.member())]
            candidates = STRATEGIES[self.settings.strategy](space, self.settings, number, last)
            if not number and all(space.fault(candidate.genotype) for candidate in candidates):
                blames = survey(space, lengths=self.settings.lengths).blames
                causes = "".join(f"\n  {blame}. For example: {blame.example}" for blame in blames)
                raise DenserError(f"The grammar gave no network that can be trained:{causes}")
            self.history.add(number, candidates)
            parents = {id for candidate in candidates for id in candidate.origin.parents}
            needed = {self.history.individuals[id].model_name() for id in parents}
            self.history.store.drop_models("individual-*", but=needed)

    def require_registered(self) -> None:
        """A reopened run may need a layer or a metric that was defined in another notebook."""
        self.history.space.require_fit()
        find_metric(self.settings.fitness, self.history.space.outputs)

    def insert(self, candidate: Candidate) -> Individual:
        with self.writing():
            if not self.history.generations:
                self.breed()
            return self.history.add(len(self.history.generations) - 1, [candidate])[0]

    def evolve(
        self,
        generations: float = math.inf,
        deadline: float = math.inf,
        on_tick: Callable[[], None] = lambda: None,
    ) -> None:
        """Go on until there are this many complete generations, or until the deadline."""

        def interrupted() -> bool:
            on_tick()
            return self.background.stopping.is_set() or time.monotonic() >= deadline

        self.require_idle()
        if not self.background.is_caller:
            self.background.forget_requests()  # they were meant for earlier work
        if not self._evolving.acquire(blocking=False):
            raise DenserError(ALREADY_EVOLVING)
        try:
            self.ending = ""
            self.history.refresh()
            if self.complete < generations:
                self.require_registered()
                self.data()  # a run whose data is gone stays as it is
                with self.writer.held():
                    self._loop(generations, interrupted)
        finally:
            self.evaluator = None
            self.background.forget_requests()
            self._evolving.release()

    def _loop(self, generations: float, interrupted: Callable[[], bool]) -> None:
        stale = 0
        while self.complete < generations and not interrupted():
            known = len(self.history.results)
            self.breed()
            self.evaluator = Evaluator(
                self.history, self.settings, self.compute, lambda: self.training_data
            )
            if not self.evaluator.run(interrupted) or self.background.pausing.is_set():
                return
            stale = stale + 1 if len(self.history.results) == known else 0
            if stale == STALE_GENERATIONS and self.complete < generations:
                self.ending = (
                    f"The search has ended: the last {stale} generations only repeated networks."
                    f" It found {known} distinct ones. A wider grammar or more mutation finds more."
                )
                return
