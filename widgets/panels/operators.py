"""The Operators tab: try one crossover or mutation on parents of your choice."""

from functools import partial
from typing import Any

from denser.figures.network import Marks, differences
from denser.genotype import CROSSOVERS, MUTATIONS, OPERATORS, vary
from denser.genotype.crossover import Child
from denser.genotype.skips import SKIP_MUTATIONS
from denser.genotype.weights import PERTURB_WEIGHTS
from denser.search import STRATEGIES
from denser.user_code import CodeFault

from .. import genotype_rows
from ..page import Page
from ..workspace import Specimen
from .panel import ROWS, Panel, action

SAMPLES = 8
GROUPS = {
    "Crossover": list(CROSSOVERS),
    "Mutation of the list of units": [name for name in MUTATIONS if name.endswith("-unit")],
    "Mutation of one gene": [name for name in MUTATIONS if not name.endswith("-unit")],
}

NO_ROOM = "Every module already holds as many units as the grammar allows."
WHY_NOT = {  # why an operator makes no child
    "one-point": "It needs a module in which both parents have at least two units.",
    "bit-mask": "It needs a grammar with at least two modules.",
    "add-unit": NO_ROOM,
    "replicate-unit": NO_ROOM,
    "remove-unit": "No module holds more units than the grammar requires.",
    "change-alternative": "No gene of this parent has another alternative to choose.",
    "redraw-integer": "No gene of this parent holds an integer that can change.",
    "perturb-float": "No gene of this parent holds a real number that can change.",
}


class Operators(Panel):
    name, title = "operators", "Operators"

    operator, seed = "", 0  # the operator is chosen when the tab is first drawn
    mate = ""  # the name of the second parent
    picture = "genotypes"  # or "networks"

    def candidates(self) -> dict[str, Any]:
        """The possible parents by name: the selected network's generation, or random networks."""
        workspace, first = self.workspace, self.workspace.specimen
        if not first.individual:
            samples = (workspace.sample(number) for number in range(SAMPLES))
            return {s.name: s for s in samples if s.space == first.space} | {first.name: first}
        run = workspace.the_run
        members = [first.individual, *map(run.__getitem__, workspace.ticked)]
        members += sorted(run.population(first.individual.generation), key=run.rank)[:ROWS]
        return {f"#{one.id}": one for one in sorted(members, key=run.rank)}

    def parents(self, candidates: dict[str, Any]) -> list[Specimen]:
        first = self.workspace.specimen
        if OPERATORS[self.operator].parents == 1:
            return [first]
        return [first, specimen(candidates.get(self.mate) or self.default_mate(first, candidates))]

    def default_mate(self, first: Specimen, candidates: dict[str, Any]) -> Specimen:
        """The first different candidate that gives a child, or else the first different one."""
        fallback = None
        for mate in map(specimen, candidates.values()):
            if mate.genotype != first.genotype:
                if self.children([first, mate]):
                    return mate
                fallback = fallback or mate
        return fallback or first

    def children(self, parents: list[Specimen]) -> list[Child]:
        genotypes = [parent.genotype for parent in parents]
        return vary(parents[0].space.grammar, self.operator, genotypes, self.seed)

    def first_that_applies(self) -> str:
        """A mutation that can be applied to the selected network, so that the tab shows a child."""
        grammar, genotype = self.workspace.specimen.space.grammar, self.workspace.specimen.genotype
        return next((name for name in MUTATIONS if vary(grammar, name, [genotype])), "add-unit")

    def groups(self) -> dict[str, list[str]]:
        """The operators on offer. Skip connections are there if the strategy uses them."""
        settings = self.workspace.settings
        strategy = STRATEGIES.get(settings.strategy)
        in_use = {*settings.operators, *(strategy.operators if strategy else ())}
        skips = list(SKIP_MUTATIONS) if in_use & SKIP_MUTATIONS.keys() else []
        own = [name for name, operator in OPERATORS.items() if not operator.shipped]
        weights = [PERTURB_WEIGHTS] if self.workspace.specimen.space.grammar.has_weights else []
        more = {
            "Mutation of all weights": weights,
            "Mutation of skip connections": skips,
            "Your own operators": own,
        }
        return GROUPS | {title: names for title, names in more.items() if names}

    def context(self, page: Page) -> dict[str, Any]:
        candidates, failure = self.candidates(), ""
        self.operator = self.operator or self.first_that_applies()
        try:
            parents = self.parents(candidates)
            offspring = self.children(parents)
        except CodeFault as error:  # the buttons must stay, to choose another operator
            parents, offspring, failure = [self.workspace.specimen], [], str(error)
        space = parents[0].space
        networks = [space.network(genotype) for genotype, _ in offspring]
        pictures = self.rows if self.picture == "genotypes" else self.graphs
        return {
            "groups": self.groups(),
            "operators": OPERATORS,
            "failure": failure,
            "why_not": WHY_NOT.get(self.operator, "It found nothing to change."),
            "candidates": {name: getattr(one, "shown", "") for name, one in candidates.items()},
            "parents": parents,
            "change": offspring[0][1] if offspring else None,
            "children": [(network, space.limits.check(network)) for network in networks],
            "unchanged": networks and not any(differences(parents[0].network, networks[0])),
            "pictures": pictures(page, parents, offspring),
        }

    def graphs(self, page: Page, parents: list[Specimen], offspring: list[Child]) -> list[str]:
        """The graphs of the parents and then of the children, with their differences marked."""
        marks: list[Marks] = [{} for _ in parents]
        children = []
        for index, (genotype, change) in enumerate(offspring):
            network = parents[0].space.network(genotype)
            marks[index], new = differences(parents[index].network, network, [change])
            children.append(page.network(network, new))
        return [*map(page.network, (one.network for one in parents), marks), *children]

    def rows(self, page: Page, parents: list[Specimen], offspring: list[Child]) -> list[Any]:
        """The genotypes of the parents and then of the children, as rows of tiles."""
        space, genotypes = parents[0].space, [parent.genotype for parent in parents]
        colours = ("first", "second")
        rows = list(map(partial(genotype_rows.tiles, space), genotypes, colours))
        if not offspring:
            return rows
        child, change = offspring[0]
        if len(parents) == 1:
            return genotype_rows.mutated_rows(space, rows[0], child, [change])
        rows = genotype_rows.with_cuts_marked(rows, change)
        for order, (child, change) in zip((1, -1), offspring, strict=False):
            rows.append(
                genotype_rows.crossed_child(
                    space, child, genotypes[::order], change, colours[::order]
                )
            )
        return rows

    @action
    def show(self, picture: str) -> None:
        self.picture = picture

    @action
    def choose(self, operator: str) -> None:
        self.workspace.chosen = self.workspace.specimen
        self.operator, self.seed = operator, self.seed + 1

    @action
    def set_parent(self, which: int, name: str) -> None:
        if which:
            self.mate = name
        else:
            self.workspace.chosen = specimen(self.candidates()[name])

    @action
    def insert(self, which: int) -> None:
        parents = self.parents(self.candidates())
        genotype, change = self.children(parents)[which]
        self.workspace.insert(genotype, parents[::-1] if which else parents, [change])
        self.workspace.chosen = parents[0]


def specimen(candidate: Any) -> Specimen:
    return candidate if isinstance(candidate, Specimen) else Specimen.of(candidate)
