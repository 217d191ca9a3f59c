"""The weights that a search keeps, so that later trainings can start from them.

They are files in the run's folder `models`. A search keeps none, unless it has `inherit=True` or a
schedule that continues trainings.
"""

import heapq
from itertools import islice

from denser.search.candidate import rank
from denser.search.state import members_in
from denser.store.history import History
from denser.store.individual import Individual


def file_name(id: int, evaluation: int) -> str:
    """The name of the file with the weights from an individual's first or later `evaluation`."""
    return f"individual-{id}-{evaluation}.keras"


class KeptWeights:
    """Writes, reads and deletes the weights of a run's individuals."""

    def __init__(self, history: History) -> None:
        self.history, self.store = history, history.store
        self.settings = history.description.settings

    def owner(self, one: Individual) -> Individual:
        """Whose weights the individual has: its own, or with inheritance an elite's original's."""
        original = one.evaluation.repeats if self.settings.inherit else None
        return one if original is None else self.history.individuals[original]

    def name(self, one: Individual) -> str:
        """The name of the file with the individual's latest weights."""
        owner = self.owner(one)
        return file_name(owner.id, len(owner.evaluations) - 1)

    def has(self, one: Individual) -> bool:
        """Whether the individual's weights are kept."""
        return one.status == "ok" and self.store.has_model(self.name(one))

    def read(self, one: Individual) -> bytes | None:
        """The individual's weights as a `.keras` file, or None if they are not kept."""
        return self.store.read_model(self.name(one)) if self.has(one) else None

    def keep(self, id: int, weights: bytes | None) -> None:
        """Save the `weights` of the result that the individual with this `id` is about to get.

        They are saved first, because whatever follows from that result may need them.
        """
        if weights:
            earlier_results = len(self.history.individuals[id].evaluations)
            self.store.write_model(file_name(id, earlier_results), weights)

    def drop_unneeded(self) -> None:
        """Delete all weights but those of the latest generation and of its parents.

        With inheritance, a strategy may also return to earlier networks. So the weights of the
        `population` best and the `population` most recent of those are kept too, and of those
        that the strategy remembers in its state. None of this depends on how far the latest
        generation has come, so an interruption changes nothing.
        """
        if not self.history.description.evaluator.trains or not self.settings.keeps_weights:
            return
        everyone, latest = self.history.individuals, self.history.generations[-1]
        needed = [*latest, *(everyone[id] for one in latest for id in one.parents)]
        if self.settings.inherit:
            earlier = [one for one in everyone[: latest[0].id] if one.status == "ok"]
            needed += heapq.nsmallest(self.settings.population, {*map(self.owner, earlier)}, rank)
            needed += islice(reversed(earlier), self.settings.population)
            needed += [everyone[id] for id in members_in(latest[0].origin.state)]
        self.history.save()  # A result that is not saved yet may be the reason for a deletion.
        self.store.drop_models("individual-*", but={self.name(one) for one in needed})
