"""The loop of a search: ask the strategy for a generation, store it, evaluate it, and repeat."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from denser.errors import DenserError
from denser.evaluation import Evaluator
from denser.evaluation.agenda import Agenda
from denser.genotype import find_operator
from denser.runs import own_code
from denser.runs.background import BackgroundThread
from denser.search import Candidate, find_strategy, next_generation, survey
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.lock import WriterLock
from denser.store.members import Members
from denser.workers import Job

# After this many generations without a new network, there are hardly any left to find. With
# `revisit` they say less, so a search for a number of networks then tries for longer.
STALE_GENERATIONS, STALE_WHEN_REVISITING = 20, 200

ALREADY_EVOLVING = "This run is already evolving. Call run.stop() or run.wait() first."


class Goal(NamedTuple):
    """A search ends at the first of these that it reaches."""

    generations: float = math.inf  # complete ones, in all
    evaluations: float = math.inf  # distinct networks with a result, in all
    deadline: float = math.inf  # by time.monotonic()
    pace: float = 0  # the least seconds for a generation, so that somebody can watch


class Activity(NamedTuple):
    """What a run is doing at this moment, in this process."""

    jobs: dict[int, Job]  # the trainings under way, by their individuals' ids
    seconds_left: float | None  # in this generation, as a rough guess
    pausing: bool  # whether it will end after this generation
    stopping: bool
    ending: str  # why the last call ended before its goal, if it did


class Evolution:
    """Runs the loop of one run. `evaluator()` gives its evaluator, or raises if it is missing."""

    def __init__(self, history: History, evaluator: Callable[[], Evaluator]) -> None:
        self.history, self.evaluator = history, evaluator
        self.settings = history.description.settings
        self.members = Members(history)
        self.agenda = Agenda(history, self.members)
        self.writer = WriterLock(history.store)
        self.background = BackgroundThread()
        self.ending = ""
        self._at_work: Evaluator | None = None
        self._evolving = threading.Lock()
        self._code: dict[str, str] | None = None  # the fingerprints at the latest check

    @property
    def active(self) -> bool:
        return self._evolving.locked() or self.background.busy

    @property
    def activity(self) -> Activity:
        evaluator, background = self._at_work, self.background
        return Activity(
            evaluator.jobs if evaluator else {},
            evaluator.seconds_left() if evaluator else None,
            self.active and background.pausing.is_set(),
            self.active and background.stopping.is_set(),
            self.ending,
        )

    def require_idle(self) -> None:
        if self.active and not self.background.is_caller:
            raise DenserError(ALREADY_EVOLVING)

    @property
    def complete(self) -> int:
        """The number of generations in which every individual has its result."""
        with self.history.lock:  # another thread may be adding one
            return len(self.history.generations) - bool(self.agenda.due)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.writer.held(), self.history.lock:
            self.history.refresh()
            yield

    def require_ready(self) -> Evaluator:
        """A reopened run may need code that was defined in another notebook, or its data."""
        self.history.description.require_same_layers()
        find_strategy(self.settings.strategy)
        for name in self.settings.operators:
            find_operator(name)
        evaluator = self.evaluator()
        evaluator.require_ready(self.history)
        self.require_same_code()
        return evaluator

    def require_same_code(self) -> None:
        """The user's functions, as far as they are registered, must still give this history."""
        self._code = own_code.require_same_results(self.history, is_first_time=self._code is None)

    def _is_edited_meanwhile(self) -> bool:
        """Whether the user has registered new code while the search ran in the background."""
        checked = self._code or {}
        present = own_code.fingerprints_of(map(own_code.Part.named, checked))
        if edited := [name for name in checked if present.get(name) != checked[name]]:
            self.ending = f"The search has stopped, because the {edited[0]} has been edited."
        return bool(edited)

    def _note_operators(self, candidates: list[Candidate]) -> None:
        """A strategy can call an operator by its name, without the run's settings naming it."""
        names = {change.operator for one in candidates for change in one.origin.changes}
        parts = [own_code.Part("operator", name) for name in sorted(names)]
        new = own_code.fingerprints_of(p for p in parts if str(p) not in self.history.fingerprints)
        self.history.store_fingerprints(new)
        self._code = (self._code or {}) | new

    def breed(self) -> None:
        """Store the next generation, untrained, unless the latest still waits for results."""
        self.history.refresh()
        self.require_ready()
        with self.writer.held():
            self._breed()

    def _breed(self) -> None:
        history = self.history
        history.refresh()
        if self.agenda.due:
            return
        # The lock is not held meanwhile: a user's strategy may be slow, and widgets need it.
        version, number = history.version, len(history.generations)
        candidates = next_generation(self.members.search(number))
        if not number and all(history.space.fault(one.genotype) for one in candidates):
            blames = survey(history.space, lengths=self.settings.lengths).blames
            causes = "".join(f"\n  {blame}. For example: {blame.example}" for blame in blames)
            raise DenserError(f"The grammar gave no network that can be trained:{causes}")
        with history.lock:
            if history.version != version:
                return  # A network was inserted by hand, and must be evaluated first.
            self._note_operators(candidates)
            history.add(number, candidates)
        if self.settings.schedule.resumes:
            parents = {id for candidate in candidates for id in candidate.origin.parents}
            needed = {history.individuals[id].model_name() for id in parents}
            history.store.drop_models("individual-*", but=needed)

    def insert(self, candidate: Candidate) -> Individual:
        with self.writing():
            if not self.history.generations:
                self.breed()
            [added] = self.history.add(len(self.history.generations) - 1, [candidate])
            self.history.save()
            return added

    def reached(self, goal: Goal) -> bool:
        enough = (
            self.history.evaluated >= goal.evaluations and not self.agenda.has_repeats_to_evaluate
        )
        return enough or self.complete >= goal.generations

    def evolve(self, goal: Goal, on_tick: Callable[[], None] = lambda: None) -> None:
        """Evolve until the goal is reached. `on_tick` is called often meanwhile."""

        def interrupted() -> bool:
            on_tick()
            if self.background.is_caller and self._is_edited_meanwhile():
                return True
            return self.background.stopping.is_set() or time.monotonic() >= goal.deadline

        self.require_idle()
        if not self.background.is_caller:
            self.background.forget_requests()  # they were meant for earlier work
        if not self._evolving.acquire(blocking=False):
            raise DenserError(ALREADY_EVOLVING)
        try:
            self.ending = ""
            self.history.refresh()
            if self.reached(goal):
                self.require_same_code()
                return
            evaluator = self._at_work = self.require_ready()
            gathering = nullcontext() if evaluator.info.trains else self.history.gathering()
            with self.writer.held(), gathering:
                self._loop(evaluator, goal, interrupted)
        finally:
            self._at_work = None
            self.background.forget_requests()
            self._evolving.release()

    def _loop(self, evaluator: Evaluator, goal: Goal, interrupted: Callable[[], bool]) -> None:
        stale = 0
        persists = self.settings.revisit and math.isfinite(goal.evaluations)
        patience = STALE_WHEN_REVISITING if persists else STALE_GENERATIONS
        while not self.reached(goal) and not interrupted():
            evaluated, started = self.history.evaluated, time.monotonic()
            self._breed()
            done = self.agenda.work_off(evaluator, interrupted, goal.evaluations)
            if done and goal.pace:
                self.history.save()
                self.background.stopping.wait(max(started + goal.pace - time.monotonic(), 0))
            if not done or self.background.pausing.is_set():
                return
            stale = stale + 1 if self.history.evaluated == evaluated else 0
            if stale == patience and not self.reached(goal):
                self.ending = self._why_stale(stale)
                return

    def _why_stale(self, generations: int) -> str:
        history = self.history
        if not history.best:
            return f"The search has ended. {history.why_no_best()}"
        refused = any(not one.evaluation.was_attempted for one in history.generations[-1])
        or_invalid = ", or made invalid ones" if refused else ""
        return (
            f"The search has ended: the last {generations} generations only repeated networks"
            f"{or_invalid}. It found {history.evaluated} distinct ones. To find more, allow more"
            " choices in the grammar, or use more mutation."
        )
