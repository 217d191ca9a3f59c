"""Starting, pausing and stopping the loop of a run, in the foreground or in the background."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from denser.errors import DenserError
from denser.evaluation import Evaluator
from denser.evaluation.plan import Plan
from denser.genotype import find_operator
from denser.progress import say
from denser.runs import contradictions, loop
from denser.runs.activity import Activity
from denser.runs.inputs import Inputs
from denser.runs.own_code import CodeGuard
from denser.search import Candidate, find_strategy, next_generation, survey
from denser.search.strategy import MAP_ELITES
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.lock import WriterLock
from denser.training.stem_weights import weights_file

# After this many generations without a new network, there are hardly any left to find. With
# `revisit` they say less, so a search for a number of networks then tries for longer.
STALE_GENERATIONS, STALE_WHEN_REVISITING = 20, 200

ALREADY_EVOLVING = "This run is already evolving. Call run.stop() or run.wait() first."


class Interrupted(Exception):
    """Leaves the loop at once. The results so far are kept, and the search can be resumed."""


class Evolution:
    """Runs the loop in `loop.py` for one run, and makes sure that only one caller does so."""

    def __init__(self, history: History, plan: Plan, inputs: Inputs) -> None:
        self.history, self.plan, self.inputs = history, plan, inputs
        self.settings = history.description.settings
        self.code = CodeGuard(history, inputs.evaluator)
        self.writer = WriterLock(history.store)
        self.activity = Activity()

    def require_idle(self) -> None:
        """Raise an error if another thread is evolving the run."""
        if self.activity.is_active and not self.activity.in_background:
            raise DenserError(ALREADY_EVOLVING)

    def require_ready(self) -> Evaluator:
        """Return the evaluator, or raise an error if code or data is missing or has changed."""
        description = self.history.description
        description.require_same_layers()
        strategy = find_strategy(self.settings.strategy)
        if strategy.name == MAP_ELITES and strategy.shipped != bool(description.axes):
            raise DenserError(
                f"This run was made with another strategy called {MAP_ELITES}. If that was your"
                " own, register it again. Otherwise give yours another name, and restart Python."
            )
        for name in self.settings.operators:
            find_operator(name)
        evaluator = self.inputs.evaluator()
        if turned := contradictions.of_directions(description, evaluator):
            raise DenserError(
                f"This run cannot resume, since {turned[0]}. Register it as it was, use another"
                " folder, or continue in a branch: run.branch()."
            )
        if evaluator.info.has_data:
            self.inputs.data()
        if evaluator.info.trains and description.space.grammar.has_stem:
            weights_file(say)  # here, so that the workers do not all download it unannounced
        self.code.require_same_results()
        return evaluator

    def ask(self) -> list[Candidate]:
        """Ask the strategy for the next generation."""
        space, number = self.history.space, len(self.history.generations)
        candidates = next_generation(self.plan.members.search(number))
        if not number and all(space.fault(one.genotype) for one in candidates):
            blames = survey(space, lengths=self.settings.lengths).blames
            causes = "".join(f"\n  {blame}. For example: {blame.example}" for blame in blames)
            raise DenserError(f"The grammar gave no network that can be trained:{causes}")
        self.code.note_operators(candidates)
        return candidates

    def breed(self) -> None:
        """Store the next generation, untrained, unless the latest still waits for results."""
        self.history.refresh()
        self.require_ready()
        with self.writer.held():
            self.history.refresh()
            if not self.plan.due:
                self.history.add_generation(self.ask())

    def insert(self, candidate: Candidate) -> Individual:
        """Add a network to the latest generation."""
        with self.writer.held(), self.history.lock:
            self.history.refresh()
            if not self.history.generations:
                self.breed()
            [added] = self.history.add(len(self.history.generations) - 1, [candidate])
            self.history.save()
            return added

    def evolve(
        self,
        goal: loop.Goal,
        deadline: float = math.inf,
        on_tick: Callable[[], None] = lambda: None,
        pace: float = 0,
    ) -> None:
        """Evolve until the `goal` is reached, or until `time.monotonic()` reaches the `deadline`.

        `on_tick` is called often meanwhile. A generation takes at least `pace` seconds, so that
        somebody can watch a fast search.
        """

        activity = self.activity

        def on_wait() -> None:
            self.history.save_if_due()
            on_tick()
            if activity.in_background and (edited := self.code.edited_since_check()):
                activity.ending = f"The search has stopped, because the {edited} has been edited."
            if activity.ending or activity.stopping.is_set() or time.monotonic() >= deadline:
                raise Interrupted

        self.require_idle()
        if not activity.in_background:
            activity.forget_requests()  # they were meant for earlier work
        if not activity.evolving.acquire(blocking=False):
            raise DenserError(ALREADY_EVOLVING)
        try:
            activity.ending = ""
            self.history.refresh()
            if goal.is_reached(self.history, self.plan):
                self.code.require_same_results()
                return
            evaluator = activity.evaluator = self.require_ready()
            with self.writer.held(), self.history.gathering(), suppress(Interrupted):
                self._run_loop(evaluator, goal, on_wait, pace)
        finally:
            for job in activity.jobs.values():  # an error may have left some running
                job.stop()
            activity.evaluator = None
            activity.forget_requests()
            activity.evolving.release()

    def _run_loop(
        self, evaluator: Evaluator, goal: loop.Goal, on_wait: Callable[[], None], pace: float
    ) -> None:
        """Between two generations, see whether the user has paused, or the search is stuck."""
        history, plan, stale = self.history, self.plan, 0
        persists = self.settings.revisit and math.isfinite(goal.evaluations)
        patience = STALE_WHEN_REVISITING if persists else STALE_GENERATIONS
        on_wait()
        evaluated, started = history.evaluated, time.monotonic()
        for _ in loop.evolve(history, self.ask, plan, evaluator, goal, on_wait):
            if pace:
                history.save()
                self.activity.stopping.wait(max(started + pace - time.monotonic(), 0))
            if self.activity.pausing.is_set() or goal.is_reached(history, plan):
                return
            stale = stale + 1 if history.evaluated == evaluated else 0
            if stale == patience:
                self.activity.ending = self._why_stale(stale)
            on_wait()
            evaluated, started = history.evaluated, time.monotonic()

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
