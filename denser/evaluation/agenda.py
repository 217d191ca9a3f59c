"""Which evaluations the latest generation still needs, and which of them need no evaluator."""

import math
from collections.abc import Callable
from dataclasses import replace

from denser.evaluation.evaluator import Assignment, Evaluator
from denser.search.schedule import ONCE
from denser.store.history import History
from denser.store.individual import Evaluation, Individual
from denser.store.members import Members


class Agenda:
    """The work that is left. It follows from the stored history, so a run can resume anywhere."""

    def __init__(self, history: History, members: Members) -> None:
        self.history, self.members = history, members
        self.settings = history.description.settings
        self._second_round: tuple[object, list[Assignment]] = None, []

    @property
    def due(self) -> list[Assignment]:
        """The evaluations that the latest generation still needs, one round at a time."""
        history = self.history
        if pending := history.pending:
            return [self.first_round(individual) for individual in pending]
        if self._second_round[0] != (state := (history.version, self.settings.schedule)):
            self._second_round = state, self.second_round()
        return [due for due in self._second_round[1] if not due.individual.evaluations[1:]]

    @property
    def has_repeats_to_evaluate(self) -> bool:
        """Whether an evaluation is left that would not add to the number of distinct networks."""
        return any(due.individual.phenotype in self.history.results for due in self.due)

    def first_round(self, individual: Individual) -> Assignment:
        origin = individual.origin
        start = self.history.individuals[origin.parents[0]] if origin.resumes else None
        return Assignment(individual, origin.effort, start)

    def second_round(self) -> list[Assignment]:
        schedule, everyone = self.settings.schedule, self.history.individuals
        if schedule is ONCE or not everyone or not self.history.description.evaluator.trains:
            return []
        chosen = schedule.choose(self.members.after_first_round(), self.settings)
        return [
            Assignment(everyone[id], effort, everyone[id] if schedule.resumes else None)
            for id, effort in chosen.items()
        ]

    def work_off(
        self, evaluator: Evaluator, interrupted: Callable[[], bool], evaluations: float = math.inf
    ) -> bool:
        """Complete the generation. False if `interrupted`, or if the run has its `evaluations`."""
        self.history.recount()
        while due := self.settle(evaluator):
            new = [one for one in due if one.individual.phenotype not in self.history.results]
            if (room := evaluations - self.history.evaluated) < len(new):
                too_many = new[max(int(room), 0) :]
                due = [one for one in due if one not in too_many]
            if not due or not evaluator.evaluate(self.history, due, interrupted):
                return False
        return True

    def settle(self, evaluator: Evaluator) -> list[Assignment]:
        """Record invalid and too large networks, and cached results. Return what is left to do.

        Of several equal networks, the first is evaluated, and the others then reuse its result.
        """
        settled, left = [], dict[object, Assignment]()
        for assignment in self.due:
            one = assignment.individual
            # A parent that is evaluated again gets another seed, on purpose.
            ordinary = assignment.effort == 1 and not one.evaluations
            ordinary &= one.origin.kind != "parent" or not evaluator.noisy
            if ordinary and (cached := self.cached_result(one.phenotype)):
                repeat = {"individual": one.id, "repeats": cached.individual}
                settled.append(replace(cached, seconds=0.0, curve="[]", **repeat))  # type: ignore[arg-type]
            elif fault := one.fault:
                settled.append(Evaluation(one.id, fault.status, fault.reason))
            else:
                left.setdefault(one.phenotype if ordinary else one.id, assignment)
        self.history.record(settled)
        return list(left.values()) or (self.settle(evaluator) if settled else [])

    def cached_result(self, phenotype: str) -> Evaluation | None:
        """The result that an equal network reuses.

        After racing it is the full training. A training that continued from kept weights is not
        reused, so there it is the first result.
        """
        first = self.history.results.get(phenotype)
        if not first or self.settings.schedule.resumes:
            return first
        return self.history.individuals[first.individual].evaluation
