"""What the One child view shows in each phase: selection, crossover, mutation and evaluation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from denser import Individual, Run
from denser.genotype import Gene, Genotype
from denser.genotype.crossover import splice
from denser.search.candidate import Tournament

from . import genotype_rows
from .genotype_rows import Row

MOST_EXAMPLES = 20  # the children among which a good example is sought
MOST_BARS = 16  # of a larger population, a tournament shows only the networks that took part


class Bar(NamedTuple):
    """One network in a bar chart. Its `height` is between 0 and 1, and `text` gives its value."""

    network: Individual
    height: float
    text: str


class TournamentChart(NamedTuple):
    """One tournament, with the networks from which its entrants were picked."""

    tournament: Tournament
    bars: list[Bar]
    is_won_by_fitness: bool
    is_close: bool  # whether another entrant's fitness looks the same after rounding


def children_of(members: list[Individual]) -> list[Individual]:
    """Return the bred networks of a generation, or all of them if none was bred."""
    return [one for one in members if one.origin.kind == "bred"] or members


def best_example(run: Run, children: list[Individual]) -> Individual:
    """Choose a child that shows every phase well: a real mixture of two parents, and mutations."""

    def merit(child: Individual) -> tuple[bool, bool, int]:
        mutations = len(child.origin.mutations)
        crossed = child.origin.crossover and before_mutation(run, child)
        parents = (genes_of(run[id].genotype) for id in child.parents)
        is_mixture = bool(crossed and genes_of(crossed) not in parents)
        return mutations > 0, is_mixture, -abs(mutations - 2)

    return max(children[:MOST_EXAMPLES], key=merit)


def genes_of(genotype: Genotype) -> list[tuple[Gene, ...]]:
    """The genes of each unit, without the units' ids, which crossover changes."""
    return [unit.genes for unit in genotype.units]


def heights(values: Sequence[float | None]) -> list[float]:
    """Scale some `values` to bars that start at zero, or below it if a value is negative."""
    known = [value for value in values if value is not None]
    low, high = min([0, *known]), max([0, *known])
    low *= 1.1  # so that the lowest of some negative values has a bar too
    return [0 if value is None or high == low else (value - low) / (high - low) for value in values]


def bars(networks: Sequence[Individual]) -> list[Bar]:
    """Make a bar for the fitness of each of the `networks`."""
    texts = [one.shown if one.status != "pending" else "?" for one in networks]
    return list(map(Bar, networks, heights([one.fitness for one in networks]), texts))


def bars_of_key(entrants: list[Individual], values: Sequence[float | str]) -> list[Bar]:
    """Make a bar for each of the `values` that decided a tournament. A text has no height."""
    numbers = [None if isinstance(value, str) else value for value in values]
    texts = [value if isinstance(value, str) else f"{value:.4g}" for value in values]
    return list(map(Bar, entrants, heights(numbers), texts))


def bars_among_rivals(run: Run, child: Individual, networks: list[Individual]) -> list[Bar]:
    """Make bars for the generation before `child` if it holds all `networks`, or else for them."""
    population = run.population(max(child.generation - 1, 0))
    shows_all = len(population) <= MOST_BARS and all(one in population for one in networks)
    return bars(population if shows_all else networks)


def tournament_chart(run: Run, child: Individual, tournament: Tournament) -> TournamentChart:
    """Describe one `tournament` that selected a parent of `child`."""
    entrants, winner = [run[id] for id in tournament.entrants], run[tournament.winner]
    is_fittest = winner is min(entrants, key=run.rank)
    deciding = tournament.values or [one.shown for one in entrants]
    return TournamentChart(
        tournament,
        bars_of_key(entrants, tournament.values)
        if tournament.values
        else bars_among_rivals(run, child, entrants),
        is_won_by_fitness=is_fittest and not run.description.has_several_objectives,
        is_close=any(
            one is not winner and value == deciding[entrants.index(winner)]
            for one, value in zip(entrants, deciding, strict=True)
        ),
    )


def selection(run: Run, child: Individual) -> dict[str, Any]:
    """The tournaments that selected the parents of `child`. If there were none, the parents."""
    if tournaments := child.origin.tournaments:
        return {"charts": [tournament_chart(run, child, one) for one in tournaments]}
    parents = [run[id] for id in dict.fromkeys(child.parents)]
    return {
        "charts": [],
        "bars": bars_among_rivals(run, child, parents),
        "rows": parent_rows(run, child),
    }


def parent_rows(run: Run, child: Individual) -> list[Row]:
    """Make the rows of the first two parents of `child`, each in a colour of its own."""
    return [
        genotype_rows.tiles(run.space, run[id].genotype, colour)
        for id, colour in zip(child.parents, ("first", "second"), strict=False)
    ]


def before_mutation(run: Run, child: Individual) -> Genotype | None:
    """Return the genotype that the mutations of `child` started from, or None if it is unknown.

    A run stores only the finished child, so the crossover is repeated from its recorded cuts.
    """
    crossover, parents = child.origin.crossover, [run[id].genotype for id in child.parents]
    if not crossover:
        return parents[0]
    if crossover.cuts:
        return splice(parents[0], parents[1], dict(crossover.cuts))[0]
    return None if child.origin.mutations else child.genotype


def inherited_row(run: Run, child: Individual, genotype: Genotype) -> Row:
    """Make the row of a `genotype` of `child`, coloured by the parent that each unit came from."""
    if not (crossover := child.origin.crossover):
        return genotype_rows.tiles(run.space, genotype, "first")
    parents = [run[id].genotype for id in child.parents]
    return genotype_rows.crossed_child(run.space, genotype, parents, crossover)


def crossover(run: Run, child: Individual) -> dict[str, Any]:
    """The rows of the parents, followed by the row of `child` as it was before any mutation."""
    genotype = before_mutation(run, child)
    row = inherited_row(run, child, genotype or child.genotype)
    if not (change := child.origin.crossover):
        return {"rows": [row, row], "includes_mutations": False}
    parents = genotype_rows.with_cuts_marked(parent_rows(run, child), change)
    return {
        "rows": [*(genotype_rows.with_unused_marked(parent, change) for parent in parents), row],
        "includes_mutations": genotype is None,
    }


def mutation(run: Run, child: Individual) -> dict[str, Any]:
    """The rows of `child` before and after its mutations. The first is left out if unknown."""
    genotype, mutations = before_mutation(run, child), child.origin.mutations
    row = inherited_row(run, child, genotype or child.genotype)
    if not genotype or not mutations:
        return {"rows": [row]}
    return {"rows": genotype_rows.mutated_rows(run.space, row, child.genotype, mutations)}


def sampling(run: Run, child: Individual) -> dict[str, Any]:
    """The row of a network that was not bred, such as one of generation 0."""
    return {"rows": [genotype_rows.tiles(run.space, child.genotype)]}


def evaluation(run: Run, child: Individual) -> dict[str, Any]:
    """The genotype of `child`, and its fitness beside that of its parents."""
    parents = [run[id] for id in dict.fromkeys(child.parents)]
    return sampling(run, child) | {
        "bars": bars([*parents, child]),
        "verdict": verdict(child, parents),
    }


def verdict(child: Individual, parents: list[Individual]) -> str:
    """Compare the fitness of a `child` with that of its `parents`, in a sentence."""
    rivals = [one.objective.score(one.fitness) for one in parents if one.fitness is not None]
    if child.fitness is None or not rivals:
        return ""
    score = child.objective.score(child.fitness)
    them = "its parents" if len(rivals) > 1 else "its parent"
    if score > max(rivals):
        return f"The child is fitter than {them}."
    if score < min(rivals):
        return f"The child is less fit than {them}."
    if min(rivals) == max(rivals):
        return f"The child is exactly as fit as {them}."
    return "The child’s fitness lies between that of its parents."


# What each of the phases of `Run.phases` shows.
PHASES = {
    "sample": sampling,
    "select": selection,
    "cross": crossover,
    "mutate": mutation,
    "evaluate": evaluation,
}
