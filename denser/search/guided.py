"""Evolution that is guided by a surrogate: breed many children, and train only the promising.

Breeding a child takes a fraction of a millisecond, and training it takes seconds or hours. So it
pays to let a cheap model of the history choose among many.
"""

from dataclasses import replace

from denser.genotype import CROSSOVERS, MUTATIONS
from denser.search import breeding
from denser.search.candidate import Candidate, Member, rank
from denser.search.search import Search
from denser.search.setting import Setting, chance
from denser.search.strategy import register_strategy
from denser.search.surrogate import Surrogate

REMEMBERED = 300  # the model learns from so many of the fittest networks, and as many of the latest


def ask(search: Search) -> list[Candidate]:
    """Breed many children of the fittest, and train those that a model expects most of."""
    settings = search.settings
    if not search.history:
        return [search.random() for _ in range(settings.population)]

    distinct = list({member.phenotype: member for member in search.history}.values())
    fittest = sorted(distinct, key=rank)
    parents, model = fittest[: settings.population], learn(search, fittest, distinct)
    brood = [breed(search, parents) for _ in range(settings.children * settings.brood)]
    expected, doubt = model.predict([child.genotype for child in brood])
    promise = (expected + settings.optimism * doubt).round(6)  # so that equals tie exactly
    chosen: list[Candidate] = []
    for index in (-promise).argsort(kind="stable"):
        if len(chosen) < settings.children and search.claim(brood[index]):
            origin = replace(brood[index].origin, expected=model.score_at(expected[index]))
            chosen.append(Candidate(brood[index].genotype, origin))

    # Once all near the fittest has been tried, the other places go to children from further off.
    vacant = settings.children - len(chosen)
    return chosen + [search.mutate(search.rng.choice(parents)) for _ in range(vacant)]


def learn(search: Search, fittest: list[Member], by_age: list[Member]) -> Surrogate:
    """A failure counts as the worst score. Left out, it would stay a tempting unknown."""
    known = list(dict.fromkeys([*fittest[:REMEMBERED], *by_age[-REMEMBERED:]]))
    failed = list(search.failed[-REMEMBERED:])
    return Surrogate(
        search.space.grammar,
        [member.genotype for member in known] + failed,
        [member.score for member in known] + [fittest[-1].score] * len(failed),
    )


def breed(search: Search, parents: list[Member]) -> Candidate:
    """One child, with one or two mutations. It is not even decoded unless the model likes it."""
    grammar, settings, rng = search.space.grammar, search.settings, search.rng
    parent = rng.choice(parents)
    if rng.random() < settings.crossover_rate:
        child = breeding.cross(grammar, settings, parent, rng.choice(parents), rng)
    else:
        child = breeding.copy_of(parent)
    for _ in range(rng.randint(1, 2)):
        child = breeding.mutate_once(grammar, settings, child, rng)
    return child


register_strategy(
    "guided",
    ask,
    title="surrogate-guided evolution",
    settings={
        "children": Setting(4, "trained in a generation", least=1, most=1_000),
        "brood": Setting(25, "children that are bred for each that is trained", least=1, most=100),
        "optimism": Setting(2.0, "deviations added to an expectation, to try the unknown", 0, 10),
        "crossover_rate": chance(0.3, "of a second parent"),
    },
    steps=[
        "Breed. The fittest networks so far have many children, which costs almost nothing.",
        "Choose. A model of the history says what to expect of each. Only the best are evaluated.",
    ],
    operators=[*CROSSOVERS, *MUTATIONS],
)
