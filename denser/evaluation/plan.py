"""The plan: which requests the latest generation still needs, and what their outcomes mean.

It all follows from the stored history, so a run can resume at any point.
"""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from denser.evaluation.requests import request_for, why_shorter
from denser.genotype import stream
from denser.network.inheritance import corresponding_layers
from denser.search.candidate import rank
from denser.search.schedule import ONCE
from denser.store.description import Description
from denser.store.history import History
from denser.store.individual import Evaluation, Individual
from denser.store.members import Members
from denser.store.weights import KeptWeights
from denser.training import Donor, Outcome, Request

# The individuals that are to be evaluated, each with the effort that it must reach. The effort is
# the number of training budgets that a network has received.
Efforts = dict[Individual, int]


class Plan:
    """Decides what is evaluated. It applies the cache, the schedule and weight inheritance."""

    def __init__(self, history: History) -> None:
        self.history, self.members, self.weights = history, Members(history), KeptWeights(history)
        self.settings, self.evaluator = history.description.settings, history.description.evaluator
        self._scheduled: tuple[object, Efforts] = None, {}
        self._sent: dict[int, Evaluation] = {}  # what is known of each result before its outcome

    @property
    def finished_generations(self) -> int:
        """The number of generations that need no more evaluations."""
        with self.history.lock:  # another thread may be adding one
            return len(self.history.generations) - bool(self.due)

    @property
    def due(self) -> Efforts:
        """The evaluations that are missing from the present round of the latest generation."""
        history, schedule = self.history, self.settings.schedule
        if pending := history.pending:
            return {one: one.origin.effort for one in pending}
        if schedule is ONCE or not self.evaluator.trains or not history.individuals:
            return {}
        if self._scheduled[0] != (state := (history.version, schedule)):
            self._scheduled = state, self._next_round()
        return self._scheduled[1]

    def _next_round(self) -> Efforts:
        for chosen in self.members.later_rounds():
            if missing := {turn.individual: turn.effort for turn in chosen if not turn.is_done}:
                return missing
        return {}

    def requests(self, most_networks: float = math.inf) -> list[Request]:
        """The requests of the present round, or none if the generation is finished.

        Invalid networks and cached results need no evaluator, so they are recorded here. The run
        is given no more than `most_networks` distinct networks in all.
        """
        history = self.history
        history.recount()
        self.weights.drop_unneeded()
        due, left = self.due, dict[object, Individual]()
        known = {one: self._known_result(one, effort) for one, effort in due.items()}
        for one, result in known.items():
            if result:
                history.record(result)
            elif self.settings.inherit and not due.keys().isdisjoint(self._parents(one)):
                continue  # It was added by hand, and must wait for its parent's weights.
            else:
                # Of several equal networks the first is evaluated, and the others then reuse that.
                left.setdefault(one.phenotype if self._uses_cache(one, due[one]) else one, one)
        if due and not left:
            return self.requests(most_networks)

        new = [one for one in left.values() if one.phenotype not in history.results]
        too_many = set(new[int(min(max(most_networks - history.evaluated, 0), len(new))) :])
        read = cache(self.weights.read)  # so that the children of one parent share its weights
        made = [self._request(one, due[one], read) for one in left.values() if one not in too_many]
        to_beat = self._fitness_to_beat() if made else None
        return made if to_beat is None else [replace(one, to_beat=to_beat) for one in made]

    def _fitness_to_beat(self) -> float | None:
        """The best fitness so far, if weaker networks may skip some folds or episodes.

        With several objectives, an archive or rounds of training, a lower fitness is not a loss.
        """
        description, best = self.history.description, self.history.best
        if description.has_several_objectives or description.axes:
            return None
        if self.evaluator.plays:
            return best.fitness if best else -math.inf
        if not self.evaluator.trains or description.folds == 1 or self.settings.all_folds:
            return None
        if self.settings.schedule is not ONCE:
            return None
        # Trainings finish in any order, so only the earlier generations count.
        earlier = (one for generation in self.history.generations[:-1] for one in generation)
        best = min(earlier, key=rank, default=None)
        return best.fitness if best else None

    def _uses_cache(self, one: Individual, effort: int) -> bool:
        """Whether the individual may take over the result of an equal network."""
        if self.settings.inherit:
            return False  # Equal networks start from different weights, and so their scores differ.
        # The strategy `es` evaluates its parent again on purpose, to try another seed.
        is_on_purpose = one.origin.kind == "parent" and not self.evaluator.is_table
        return effort == 1 and not one.evaluations and not is_on_purpose

    def _known_result(self, one: Individual, effort: int) -> Evaluation | None:
        """The result of a network that is cached, invalid or too large."""
        if cached := self._cached(one, effort):
            copy = replace(cached, individual=one.id, repeats=cached.individual)
            return replace(copy, seconds=0.0, curve="[]")
        return Evaluation(one.id, fault.status, fault.reason) if (fault := one.fault) else None

    def _cached(self, one: Individual, effort: int) -> Evaluation | None:
        """The earlier result that the individual takes over, if there is one."""
        if self.settings.inherit and one.origin.kind == "elite" and not one.evaluations:
            return self.weights.owner(self._parents(one)[0]).evaluation
        first = self.history.results.get(one.phenotype) if self._uses_cache(one, effort) else None
        # After racing, the full training counts. One that continued from kept weights does not.
        if not first or self.settings.schedule.resumes:
            return first
        return self.history.individuals[first.individual].evaluation

    def _request(
        self, one: Individual, effort: int, read: Callable[[Individual], bytes | None]
    ) -> Request:
        earlier = self._continued(one)
        budgets = effort - earlier.evaluation.effort if earlier else effort
        seed = self._seed(one, len(one.evaluations))
        request = request_for(
            self.history.description, one.phenotype, one.trained_flops, budgets, seed, one.id
        )

        budget: dict[str, float | None] = {"effort": effort}
        if self.evaluator.trains:
            budget |= {"epochs": request.epochs, "seconds": request.seconds}
        self._sent[one.id] = Evaluation(
            one.id,
            "pending",
            why_shorter(self.settings, one.trained_flops, effort),
            budget=budget,
            seed=seed,
            weights=self.weights.name(earlier) if earlier else None,
        )
        if earlier:
            return replace(request, weights=read(earlier))
        return (
            replace(request, donors=self._donors(one, read)) if self.settings.inherit else request
        )

    def _seed(self, one: Individual, attempt: int) -> int:
        purpose = one.generation, one.position, "train", attempt
        return stream(self.settings.seed, *purpose).getrandbits(31)

    def _parents(self, one: Individual) -> list[Individual]:
        return [self.history.individuals[id] for id in one.parents]

    def _continued(self, one: Individual) -> Individual | None:
        """The individual whose training is to be continued: this one itself, or its parent."""
        if one.evaluations:
            earlier = one if self.settings.schedule.resumes else None
        else:
            earlier = self._parents(one)[0] if one.origin.resumes else None
        return earlier if earlier and self.weights.has(earlier) else None

    def _donors(
        self, one: Individual, read: Callable[[Individual], bytes | None]
    ) -> tuple[Donor, ...]:
        """The parents whose weights are kept, each with the layers that it passes on."""
        if not (parents := self._parents(one)):
            return ()
        networks = [parent.network for parent in parents]
        pairs = corresponding_layers(one.network, networks, one.origin.changes)
        return tuple(
            Donor(parent.phenotype, weights, layers, parent.id)
            for parent, layers in zip(parents, pairs, strict=True)
            if layers and (weights := read(parent))
        )

    def control(self) -> Request | None:
        """A quick request that has succeeded before. It shows whether the machine still works."""
        proven = [one for one in self.history.individuals[-1000:] if one.status == "ok"]
        if not (one := min(proven, key=lambda one: one.flops, default=None)):
            return None
        seed = self._seed(one, 0)
        return request_for(
            self.history.description, one.phenotype, one.trained_flops, seed=seed, id=one.id
        )

    def result_of(self, request: Request, outcome: Outcome) -> Evaluation:
        """The `outcome` of a `request`, in the form in which the history stores it."""
        description, sent = self.history.description, self._sent.pop(request.id)
        outcome = checked(outcome, description)
        return replace(
            sent,
            status=outcome.status,
            reason=outcome.reason or sent.reason,
            fitness=outcome.scores.get(description.objective.name),
            scores=outcome.scores,
            inherited={layer: request.donors[n].id for layer, n in outcome.inherited.items()},
            device=outcome.device,
            seconds=round(outcome.seconds, 3),
            curve=json.dumps(outcome.curve),
        )


def checked(outcome: Outcome, description: Description) -> Outcome:
    """Keep only finite scores. It is a failure if a score that the run needs is not finite."""
    for objective in description.needed:
        if not math.isfinite(score := outcome.scores.get(objective.name, 0)):
            reason = f"Its {objective.name} is {score}."
            return replace(outcome, status="diverged", reason=reason, scores={})
    return replace(outcome, scores={n: v for n, v in outcome.scores.items() if math.isfinite(v)})
