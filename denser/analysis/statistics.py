"""What a run's history shows: the numbers behind the explorer's charts."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from operator import attrgetter
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from denser.analysis.evidence import Evidence
from denser.errors import DenserError
from denser.genotype.weights import PERTURB_WEIGHTS
from denser.grammar import spell
from denser.network.families import family_of
from denser.search import STRATEGIES, pareto
from denser.search.archive import Archive, axes_for
from denser.search.candidate import Group, rank
from denser.store.history import History
from denser.store.individual import Evaluation, Individual
from denser.store.objective import Objective


class GenerationFitness(NamedTuple):
    """The best fitness up to a generation, and the median fitness within the generation."""

    generation: int
    best_so_far: float
    median: float


class OperatorRecord(NamedTuple):
    """How often an operator helped to make a child that was fitter than its parents."""

    operator: str
    children: int  # the children that it helped to make, without the cached ones
    improved: int  # how many of them are fitter than all of their parents


class Diversity(NamedTuple):
    """How different the networks of a generation are from each other."""

    generation: int
    distinct: float  # the fraction of the population that is left when duplicates are removed
    distance: float  # the mean over pairs of networks: 0 for clones, 1 with no layer in common


class ProductionUse(NamedTuple):
    """How often the networks of a generation choose one alternative of a rule."""

    generation: int
    alternative: str
    share: float  # the fraction of all uses of the rule in that generation


class FamilyRecord(NamedTuple):
    """How the networks of one family have done."""

    family: str
    networks: int  # the distinct networks that have a fitness
    best: Individual


class Statistics:
    """The statistics of one run, as `run.statistics` gives them.

    Most methods return a list of named tuples, which `pandas.DataFrame` turns into a table.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        # Cached by generation and size: a generation changes only when a network is added by hand.
        self._genes: dict[tuple[int, int], Counter[tuple[str, int]]] = {}
        self._diversity: dict[tuple[int, int], Diversity] = {}
        self._evidence: dict[tuple[object, ...], Evidence] = {}  # only the latest

    def evidence(self, cost: str = "flops") -> Evidence:
        """The effect of each alternative and number on the fitness, and on the `cost`."""
        key = self.history.version, cost
        if not (found := self._evidence.get(key)):
            found = Evidence(self.history.space.grammar, list(self.history.individuals), cost)
            self._evidence = {key: found}
        return found

    def fitness(self) -> list[GenerationFitness]:
        """For each generation, the best fitness so far and the generation's median fitness."""
        rows: list[GenerationFitness] = []
        for number, members in enumerate(list(self.history.generations)):
            if values := [one.fitness for one in members if one.fitness is not None]:
                rivals = values + [row.best_so_far for row in rows[-1:]]
                best = max(rivals, key=self.history.objective.score)
                rows.append(GenerationFitness(number, best, median(values)))
        return rows

    def trainings(self) -> list[tuple[Individual, Evaluation]]:
        """Each evaluation with its network, without cached results and invalid networks."""
        return [
            (one, result)
            for one in list(self.history.individuals)
            for result in one.evaluations
            if result.repeats is None and result.was_attempted
        ]

    def progress(self) -> list[float | None]:
        """The best fitness so far after each of the `trainings`."""
        curve: list[float | None] = []
        best = None
        for one, result in self.trainings():
            found = [value for value in (best, result.fitness) if value is not None]
            curve.append(best := max(found, key=one.objective.score, default=None))
        return curve

    def families(self) -> list[FamilyRecord]:
        """The best network of each network family, such as "Convolutional". The winner is first."""
        members: dict[str, list[Individual]] = {}
        for one in self.fittest():
            members.setdefault(family_of(one.phenotype), []).append(one)
        return [FamilyRecord(name, len(found), found[0]) for name, found in members.items()]

    def fittest(self) -> list[Individual]:
        """One individual for each distinct network that has a fitness, the fittest first.

        It is the first with that network. With weight inheritance it is the best, because the same
        network improves as its training goes on.
        """
        everyone, results = self.history.individuals, list(self.history.results.values())
        chosen = [everyone[result.individual] for result in results]
        if self.history.description.settings.inherit:
            worst_first = sorted(everyone, key=rank, reverse=True)
            chosen = list({one.phenotype: one for one in worst_first}.values())
        return sorted((one for one in chosen if one.status == "ok"), key=rank)

    def front(self, generation: int | None = None) -> list[Individual]:
        """The Pareto front of the run's objectives after a `generation`, the fittest first."""
        generations = self.history.generations[: None if generation is None else generation + 1]
        everyone = [one for members in generations for one in members]
        return sorted(front_of(everyone, self.history.description.trade_off), key=rank)

    def archive(self, generation: int | None = None) -> Archive[Individual]:
        """The archive after a `generation`, with its `elites`, `coverage` and `qd_score()`.

        A run of another strategy gets the archive that MAP-Elites has by default, over parameters
        and layers. So the diversity of any two runs on the same grammar can be compared.
        """
        description = self.history.description
        scored = [one for one in list(self.history.individuals) if one.fitness is not None]
        first = [one for one in scored if one.generation == 0]
        x, y = axes_for(
            description.space, description.settings.own if description.axes else {}, first
        )
        last = math.inf if generation is None else generation
        return Archive(x, y, (one for one in scored if one.generation <= last))

    def groups(self) -> list[Group]:
        """The groups that the strategy has put networks in, in the order of their first use."""
        everyone = list(self.history.individuals)
        return list(dict.fromkeys(one.group for one in everyone if one.group is not None))

    def pareto_front(self, size: str = "parameters") -> list[Individual]:
        """The networks that no other network beats in both fitness and size, the smallest first.

        Args:
            size: The measure of a network's size: "parameters" or "flops".
        """
        objectives = self.history.objective, Objective.of_size(size)
        return sorted(front_of(self.history.individuals, objectives), key=attrgetter(size))

    def hypervolume(self, reference: Sequence[float], generation: int | None = None) -> float:
        """The volume that the Pareto front dominates.

        Args:
            reference: For each objective, the worst value that counts, such as (0.5, 100_000).
            generation: The last generation to include. By default it is the latest.
        """
        objectives = self.history.description.trade_off
        if np.shape(reference) != (len(objectives),):
            names = ", ".join(objective.name for objective in objectives)
            raise DenserError(f"The reference is a list, with one value for each of: {names}.")
        worst = [o.score(value) for o, value in zip(objectives, reference, strict=True)]
        return pareto.hypervolume([point(one, objectives) for one in self.front(generation)], worst)

    def ancestors(self, individual: Individual, since: int = 0) -> list[Individual]:
        """The parents of a network, their parents and so on, the oldest first.

        Args:
            individual: The network.
            since: The earliest generation to include.
        """
        found: set[int] = set()
        unvisited = [individual]
        while unvisited:
            for id in unvisited.pop().parents:
                parent = self.history.individuals[id]
                if id not in found and parent.generation >= since:
                    found.add(id)
                    unvisited.append(parent)
        return [self.history.individuals[id] for id in sorted(found)]

    def operators(self) -> list[OperatorRecord]:
        """For each operator, how many children it made and how many of them beat their parents.

        A child that was made by several operators counts for each of them.
        """
        children: Counter[str] = Counter()
        improved: Counter[str] = Counter()
        everyone = self.history.individuals
        for child in list(everyone):
            new = child.evaluations and child.evaluation.repeats is None
            if new and child.origin.kind == "bred":
                operators = {change.operator for change in child.origin.changes}
                children.update(operators)
                if all(rank(child) < rank(everyone[parent]) for parent in child.parents):
                    improved.update(operators)
        settings = self.history.description.settings
        declared = strategy.operators if (strategy := STRATEGIES.get(settings.strategy)) else ()
        if declared and self.history.space.grammar.has_weights:
            declared = [PERTURB_WEIGHTS, *declared]
        names = dict.fromkeys([*declared, *settings.operators, *sorted(children)])
        return [OperatorRecord(name, children[name], improved[name]) for name in names]

    def productions(self, rule: str) -> list[ProductionUse]:
        """For each generation, how often each alternative of a `rule` is chosen.

        An alternative that the rule repeats counts as one alternative.
        """
        texts = [spell(option) for option in self.history.space.grammar.rules[rule].alternatives]
        rows = []
        for number, members in enumerate(list(self.history.generations)):
            key = number, len(members)
            if key not in self._genes:
                units = (unit for one in list(members) for unit in one.genotype.units)
                self._genes[key] = Counter(gene[:2] for unit in units for gene in unit.genes)
            uses: Counter[str] = Counter()
            for alternative, text in enumerate(texts):
                uses[text] += self._genes[key][rule, alternative]
            if total := uses.total():
                rows += [ProductionUse(number, text, n / total) for text, n in uses.items()]
        return rows

    def diversity(self) -> list[Diversity]:
        """For each generation, how much its networks differ from each other."""
        rows = []
        for number, members in enumerate(list(self.history.generations)):
            key = number, len(members)
            if key not in self._diversity:
                phenotypes = [one.phenotype for one in members]
                distinct = len(set(phenotypes)) / len(phenotypes)
                self._diversity[key] = Diversity(number, distinct, mean_distance(phenotypes))
            rows.append(self._diversity[key])
        return rows


def point(one: Individual, objectives: Sequence[Objective]) -> tuple[float, ...]:
    """A network's values for the `objectives`, with their signs set so that higher is better."""
    return tuple(objective.score(one.value(objective) or 0) for objective in objectives)


def front_of(
    individuals: Iterable[Individual], objectives: Sequence[Objective]
) -> list[Individual]:
    """The Pareto front. Of several networks with equal values, only the oldest is included."""
    distinct: dict[tuple[float, ...], Individual] = {}
    for one in list(individuals):
        if one.fitness is not None and one.evaluation.repeats is None:
            distinct.setdefault(point(one, objectives), one)
    candidates = list(distinct.values())
    return [candidates[index] for index in pareto.front(list(distinct))]


def mean_distance(phenotypes: list[str]) -> float:
    """The mean Jaccard distance between the sets of hidden layers, for up to 50 networks."""
    sample = phenotypes[:: -(-len(phenotypes) // 50)]
    layers = [set(text.split("layer:")[1:-1]) for text in sample]
    distances = [len(a ^ b) / max(len(a | b), 1) for a, b in combinations(layers, 2)]
    return fmean(distances) if distances else 0.0
