"""The checks of the lessons' exercises. Each gives a hint where an answer is not right."""

import math
from collections.abc import Callable
from itertools import product
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from denser import Data, Grammar, Network, Run, Space, compare, register_strategy, survey
from denser.genotype import Genotype, Unit, random_genotype
from denser.genotype.decoding import decode_unit
from denser.layers import own_layers
from denser.retraining import Retraining
from denser.search import STRATEGIES
from denser.search.extremes import extremes

from .judging import NOT_BEGUN, exercise, near

# 1. Watch a network evolve


@exercise("a network's number, such as 5")
def best_of_first_generation(answer: int, run: Run) -> str | None:
    if run[answer].generation:
        return f"#{answer} is of generation {run[answer].generation}. Pull the slider back to 0."
    if run[answer].fitness != min(run.population(0), key=run.rank).fitness:
        return f"#{answer} has {run[answer].shown}, and another has more."
    return None


@exercise()
def trainings(answer: int, run: Run) -> str | None:
    trained = len(run.statistics.progress())
    if answer == trained:
        return None
    if run.playing:
        return "The run is still going, so the number changes. Press Stop, and count again."
    if run.pending and answer == trained + len(run.pending):
        return f"That also counts {len(run.pending)} that are still pending."
    if answer == len(run.individuals):
        return "That counts all individuals. Those marked 'known' took an earlier result over."
    return "Count the rows of run.table() in which `repeats` is empty, and that are not pending."


# 2. From genes to a network


@exercise()
def output_size(answer: int) -> str | None:
    hints = {
        6: "That would be so with padding:valid. Which padding did the last gene choose?",
        14: "The window moves two pixels at a time.",
        7: None,
    }
    return hints.get(answer, "With padding:same, only the stride shrinks the image.")


@exercise("a Unit. Each block is a tuple, with a comma even for one number: (4,)", Unit)
def decodes_to(answer: Unit, grammar: Grammar, text: str) -> str | None:
    try:
        found = " ".join(map(str, decode_unit(grammar, answer)))
    except (LookupError, StopIteration):
        return (
            "These genes do not fit the rules. Alternatives count from 0, and blocks need numbers."
        )
    return None if found == text else f"Your unit decodes to: {found}"


@exercise()
def weights(answer: int, network: Network) -> str | None:
    layer = network.layers[0]
    if answer == layer.cost.parameters - layer.properties["num-filters"]:
        return "Nearly: each filter also has a bias."
    hint = "Each filter has height × width × input channels weights, wherever it is on the image."
    return None if answer == layer.cost.parameters else hint


# 3. Mutation and crossover


@exercise()
def layers_changed(answer: int) -> str | None:
    return None if answer == 2 else "A replica is no copy: both places hold one and the same unit."


@exercise()
def child_length(answer: int, second: Genotype) -> str | None:
    hint = "The cut is at the same point in both. What follows it, to the end, is the second's."
    return None if answer == len(second.modules[0]) else hint


@exercise()
def untouched_share(answer: float, rate: float) -> str | None:
    if near(answer, (1 - rate) ** 6, 0.006):
        return None
    return "Each of the six has its own chance. A child must escape all six, one after another."


# 4. Selection and lineage


@exercise("a network's id, such as 5")
def tournament_winner(answer: int, run: Run, entrants: list[int]) -> str | None:
    winner = min(map(run.__getitem__, entrants), key=run.rank)
    return None if answer == winner.id else "The fittest entrant wins. Look their fitnesses up."


@exercise()
def never_parents(answer: int, size: int) -> str | None:
    hint = f"To win, a network must be the fittest of {size} different ones. Who never can be?"
    return None if answer == size - 1 else hint


@exercise("a list of ids, such as [3, 7]. Each individual has an .id and a .generation", object)
def founders(answer: list[int], run: Run) -> str | None:
    expected = {one.id for one in run.statistics.ancestors(run.best) if not one.generation}
    named = set(map(int, answer))
    if wrong := named - expected:
        return f"#{min(wrong)} is not an ancestor from generation 0."
    return f"There are {len(expected)}. Follow every bold line." if expected - named else None


# 5. Design a grammar


TOO_WIDE = "It has too many kinds of unit for the check to go through. Keep it closer to the draft."


def space_of(editor: Any) -> Space:
    return Space(editor.grammar, (14, 14, 1), 10)


@exercise("the editor", object)
def always_valid(answer: Any) -> str | None:
    if not (worst := extremes(space_of(answer))):
        return TOO_WIDE
    if worst.invalid and worst.invalid.fault:
        kinds = ", ".join(layer.kind for layer in worst.invalid.layers)
        return f"A network with the layers {kinds} can still fail. {worst.invalid.fault.reason}"
    found = survey(space_of(answer), 200, "full").samples
    used = {layer.kind for sample in found for layer in sample.network.layers}
    has_both = "conv" in used and used & {"pool-max", "pool-avg"}
    return None if has_both else "Keep both convolution and pooling in it."


@exercise("the editor", object)
def small_and_varied(answer: Any, most: int) -> str | None:
    if not (worst := extremes(space_of(answer))):
        return TOO_WIDE
    if not worst.largest:
        return "None of its networks fits the images."
    if (weights := worst.largest.parameters) > most:
        heaviest = max(worst.largest.layers, key=lambda layer: layer.cost.parameters)
        return (
            f"The largest network has {weights:,} weights. {heaviest.cost.parameters:,} of them are"
            f" in its layer {heaviest.index + 1}: {heaviest.label[0]}."
        )
    networks = [sample.network for sample in survey(space_of(answer), 200, "full").valid]
    varied = len({str(network.phenotype).partition("learning")[0] for network in networks}) >= 50
    return None if varied else "It is small, but leaves evolution hardly any choice."


@exercise("the editor", object)
def dropped_a_harmful_choice(answer: Any, run: Run) -> str | None:
    evidence, kept = run.evidence(), answer.grammar.spellings
    gone = [
        row
        for row in evidence.itertuples()
        if row.choice in run.grammar.spellings[row.rule]
        and row.choice not in kept.get(row.rule, ())
    ]
    for row in gone:
        if row.verdict != "worse" and row.rule in kept:
            return (
                f"The evidence on {row.choice} is: {row.verdict}. Press Revert, and drop a red one."
            )
    dropped = any(row.verdict == "worse" for row in gone)
    return None if dropped else "All alternatives are still there. Drop one that has a red label."


# 6. Evolution and random search


@exercise("a function that returns one number", object)
def lucky_maximum(answer: Callable[[int], float]) -> str | None:
    if answer(1) is ...:
        return NOT_BEGUN
    few, many = (fmean(answer(count) for _ in range(200)) for count in (1, 100))
    if not near(few, 0.85, 0.02):
        return "For one network, the result should scatter around its true accuracy, 0.85 or 85%."
    if len({answer(1) for _ in range(50)}) == 1:
        return "Each call should draw new noise."
    hint = "Return the largest of `count` measurements, each of them gauss(0.85, 0.007)."
    return None if near(many, 0.8676, 0.003) else hint


@exercise()
def sample_size(answer: int, runs: list[Run]) -> str | None:
    if answer == len(runs):
        return "That is for both strategies together."
    hint = "Networks of one run are relatives. Count what is independent."
    return None if answer == len(runs) // 2 else hint


@exercise()
def honest_lead(answer: float, runs: Any) -> str | None:
    comparison = compare(runs)
    test, fitness = (comparison.contrasts(by)[0].difference for by in ("test", "fitness"))
    if near(answer, test, 0.0006):
        return None
    if near(answer, fitness, 0.0015):
        return "That is the lead in fitness, which selection has flattered."
    return "Read the sentence on the test accuracy."


# 7. Retrain, and test once


@exercise("one of trained.members itself", Retraining)
def chosen_by_validation(answer: Retraining, candidates: list[Retraining]) -> str | None:
    if answer.status != "ok":
        return f"R{answer.id} is {answer.status}, so it has no score."
    best = max(one.validation or 0 for one in candidates)
    return None if answer.validation == best else "Another has a higher `.validation`."


@exercise()
def margin_of_error(answer: float, accuracy: float, examples: int) -> str | None:
    error = math.sqrt(accuracy * (1 - accuracy) / examples)
    if near(answer, error, 0.0004):
        return "That is one standard error. A 95% margin is 1.96 of them."
    if any(math.isclose(answer, factor * error**2, rel_tol=0.05) for factor in (1, 1.96, 196)):
        return "The square root is missing."
    if near(answer, 2 * 1.96 * error, 0.0008):
        return "That is the whole width of the interval. The margin is half of it."
    hint = f"Put a = {accuracy:.4f} and n = {examples:,} into the formula."
    return None if near(answer, 1.96 * error, 0.0005) else hint


# 8. Your own data and your own layer


@exercise()
def mean_baseline(answer: float, data: Data) -> str | None:
    expected = float(((data.test.y - data.train.y.mean()) ** 2).mean() ** 0.5)
    if math.isclose(answer, expected**2, rel_tol=0.01):
        return "That is the mean squared error. Take its root."
    hint = "Predict data.train.y.mean() for all, and compare with data.test.y."
    return None if math.isclose(answer, expected, rel_tol=0.002) else hint


@exercise("a function that returns one number", object)
def layer_norm(answer: Callable, name: str) -> str | None:
    if [answer(shape, {}) for shape in ((10,), (64,), (7, 3))] != [20, 128, 6]:
        return "It learns two numbers, a scale and an offset, for each of the shape[-1] inputs."
    registered = any(kind.name == name for kind in own_layers())
    return None if registered else f"Register it under the name {name}."


# 9. Your own strategy and operator


@exercise("a function", object)
def hill_climber(answer: Callable) -> str | None:
    register_strategy("yours", answer)
    try:
        with TemporaryDirectory() as folder:
            run = Run(folder, evaluator="mnist1d", strategy="yours")
            run.evolve(8, progress=False)
    finally:
        del STRATEGIES["yours"]
    for generation in range(1, 8):
        children = run.population(generation)
        best = min(run.individuals[: children[0].id], key=run.rank)
        if len(children) != 4:
            return f"Generation {generation} has {len(children)} networks. It should have 4."
        if not all(child.origin.mutations for child in children):
            return "Each child should come from search.mutate."
        if len({child.phenotype for child in children}) == 1:
            return "All four are the same network. Call search.mutate once for each."
        if any([run[id].fitness for id in child.parents] != [best.fitness] for child in children):
            return f"In generation {generation}, a child's parent was not the best so far."
    return None


@exercise("a function that returns a genotype and a sentence", object)
def swaps_neighbours(answer: Callable) -> str | None:
    grammar, places = Grammar.load("mnist1d"), set()
    for seed in range(200):
        parent = random_genotype(grammar, Random(seed), "full")
        before, result = parent.modules[0], answer(grammar, parent, Random(-seed * 7))
        if len(before) < 2:
            if result is not None:
                return "With one unit there is nothing to swap. Return None."
            continue
        after = result[0].modules[0]
        if sorted(unit.id for unit in after) != sorted(unit.id for unit in before):
            return "A unit was lost, or stands twice. Swap both in one assignment: a, b = b, a."
        moved = [at for at in range(len(before)) if before[at] != after[at]]
        if len(moved) != 2 or moved[1] != moved[0] + 1:
            where = ", ".join(str(at + 1) for at in moved) or "none"
            return (
                f"Two neighbours should move. Of {len(before)} positions, these changed: {where}."
            )
        places.add(moved[0])
    return None if len(places) > 1 else "It always swaps the same two. Let rng choose."


# 10. Accuracy against cost


@exercise("a function that returns True or False", object)
def dominance(answer: Callable) -> str | None:
    for a, b in product(product((0.8, 0.9), (100, 200)), repeat=2):
        if (found := answer(a, b)) is ...:
            return NOT_BEGUN
        if bool(found) != (expected := a[0] >= b[0] and a[1] <= b[1] and a != b):
            return f"dominates({a}, {b}) should be {expected}."
    return None


@exercise("a network's id, such as 5")
def best_within(answer: int, run: Run, most: int) -> str | None:
    if (chosen := run[answer]).parameters > most:
        return f"#{answer} has {chosen.parameters} weights."
    best = max(one.fitness or 0 for one in run.front if one.parameters <= most)
    return None if chosen.fitness == best else "It fits, but so does a more accurate one."
