"""The operator sandbox: what one crossover or mutation does to chosen parents."""

from typing import Any

from denser.figures.network import Marks, differences
from denser.genotype import CROSSOVERS, MUTATIONS, OPERATORS, Change, Genotype, vary
from denser.genotype.skips import SKIP_MUTATIONS
from denser.search import STRATEGIES
from denser.user_code import CodeFault

from ..page import Page
from ..workspace import Specimen
from .panel import ROWS, Panel, action

SAMPLES = 8
GROUPS = {
    "Crossover": list(CROSSOVERS),
    "Outer level": [name for name in MUTATIONS if name.endswith("-unit")],
    "Inner level": [name for name in MUTATIONS if not name.endswith("-unit")],
}


class Operators(Panel):
    name, title = "operators", "Operators"

    operator, seed = "add-unit", 0
    mate = ""  # the name of the second parent

    def candidates(self) -> dict[str, Any]:
        """By name: the selection, and its generation or else some random networks."""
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
        unlike = (specimen(one) for one in candidates.values() if one.genotype != first.genotype)
        fertile = (mate for mate in unlike if self.children([first, mate]))
        return [first, specimen(candidates.get(self.mate) or next(fertile, first))]

    def children(self, parents: list[Specimen]) -> list[tuple[Genotype, Change]]:
        genotypes = [parent.genotype for parent in parents]
        return vary(parents[0].space.grammar, self.operator, genotypes, self.seed)

    def groups(self) -> dict[str, list[str]]:
        """The operators on offer. Skip connections are there if the strategy uses them."""
        settings = self.workspace.settings
        strategy = STRATEGIES.get(settings.strategy)
        in_use = {*settings.operators, *(strategy.operators if strategy else ())}
        more = {
            "Skip connections": list(SKIP_MUTATIONS) if in_use & SKIP_MUTATIONS.keys() else [],
            "Your own": [name for name, operator in OPERATORS.items() if not operator.shipped],
        }
        return GROUPS | {title: names for title, names in more.items() if names}

    def context(self, page: Page) -> dict[str, Any]:
        candidates, failure = self.candidates(), ""
        try:
            parents = self.parents(candidates)
            offspring = self.children(parents)
        except CodeFault as error:  # the buttons must stay, to choose another operator
            parents, offspring, failure = [self.workspace.specimen], [], str(error)
        space = parents[0].space
        marks: list[Marks] = [{} for _ in parents]
        children = []
        for n, (genotype, change) in enumerate(offspring):
            network = space.network(genotype)
            marks[n], new = differences(parents[n].network, network, [change])
            children.append(
                (change, network, space.limits.check(network), page.network(network, new))
            )
        return {
            "groups": self.groups(),
            "failure": failure,
            "summary": OPERATORS[self.operator].summary,
            "candidates": {name: getattr(one, "shown", "") for name, one in candidates.items()},
            "parents": [
                (one, page.network(one.network, marks[n])) for n, one in enumerate(parents)
            ],
            "children": children,
            "unchanged": children and not any(differences(parents[0].network, children[0][1])),
        }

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
