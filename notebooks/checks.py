"""The checks of the lessons' exercises.

Each function here returns a hint for a wrong answer, and None for a right one. The decorator
`exercise` turns it into the check that a lesson calls, which prints the hint or a tick.
"""

import math
from collections.abc import Callable, Collection
from itertools import product
from numbers import Integral, Real
from random import Random
from statistics import fmean, pstdev
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from denser import (
    Data,
    DenserError,
    Grammar,
    Member,
    Network,
    Run,
    Space,
    compare,
    register_strategy,
    survey,
)
from denser.evaluation.control import ControlEvaluator
from denser.genotype import Genotype, Unit, random_genotype
from denser.genotype.decoding import decode_unit
from denser.layers import own_layers
from denser.retraining import Retraining
from denser.search import STRATEGIES
from denser.search.extremes import extremes
from denser.training import Request

from .judging import call, exercise, near

NETWORK_NUMBER = "the number of a network, such as 5"
FUNCTION = "a function. Give its name without brackets"

# 1. Watch a network evolve


@exercise(NETWORK_NUMBER, Integral)
def best_of_first_generation(answer: int, run: Run) -> str | None:
    """Check that network `answer` has the best fitness of generation 0."""
    chosen = run[answer]
    if chosen.generation:
        return f"Network #{answer} is in generation {chosen.generation}. Move the slider back to 0."
    if chosen.fitness != min(run.population(0), key=run.rank).fitness:
        return f"Network #{answer} scored {chosen.shown}, but another one has a higher fitness."
    return None


@exercise()
def trainings(answer: int, run: Run) -> str | None:
    """Check that `answer` is the number of networks that the run has really trained."""
    trained = len(run.statistics.progress())
    if answer == trained:
        return None
    if run.playing:
        return "The run is still going, so the number changes. Press Stop, and count again."
    if run.pending and answer == trained + len(run.pending):
        return "That includes the networks whose status is pending. They are not trained yet."
    if answer == len(run.individuals):
        return "That counts all networks, but those with a cached result were not trained."
    return "Count the rows of the table in which `repeats` is empty and `status` is not pending."


# 2. From genes to a network


@exercise()
def output_size(answer: int) -> str | None:
    """Check the width of a 14×14 image after a pooling with stride 2 and padding:same."""
    if answer == 7:
        return None
    if answer == 6:
        return "That would be right for padding:valid. Which padding did the last gene choose?"
    if answer == 14:
        return "The stride is 2, so the window moves two pixels at a time."
    return "With padding:same, the width of the output is the input's width divided by the stride."


@exercise("a Unit", Unit)
def decodes_to(answer: Unit, grammar: Grammar, text: str) -> str | None:
    """Check that the unit `answer` decodes to the layer that `text` describes."""
    try:
        found = " ".join(map(str, decode_unit(grammar, answer)))
    except TypeError:
        return "Write each number of a gene in brackets, with a comma after it: ((4,), (2,))."
    except (LookupError, StopIteration):
        return (
            "These genes are not valid in the grammar. Alternatives are numbered from 0,"
            " and the gene for <pooling> needs two numbers."
        )
    return None if found == text else f"Your unit decodes to: {found}"


@exercise()
def weights(answer: int, network: Network) -> str | None:
    """Check that `answer` is the number of parameters of the first layer, a convolution."""
    layer = network.layers[0]
    if answer == layer.cost.parameters:
        return None
    if answer == layer.cost.parameters - layer.properties["num-filters"]:
        return "You are close. Each filter also has one bias."
    return (
        "One filter has height × width × input channels weights, and one bias."
        " It uses the same weights wherever it is on the image."
    )


# 3. Mutation and crossover


@exercise()
def layers_changed(answer: int) -> str | None:
    """Check how many layers change when a unit is mutated after it was replicated once."""
    if answer == 2:
        return None
    return "After the copy, the two positions share one unit, and so they share its genes."


@exercise()
def child_length(answer: int, second: Genotype) -> str | None:
    """Check the length of a child's first module, after a one-point crossover with `second`."""
    if answer == len(second.modules[0]):
        return None
    return (
        "The cut is at the same position in both parents."
        " The child gets all the units that the second parent has after the cut."
    )


@exercise()
def untouched_share(answer: float, rate: float) -> str | None:
    """Check the fraction of children that get none of six mutations, each of probability `rate`."""
    if near(answer, (1 - rate) ** 6, 0.006):
        return None
    return (
        f"A child escapes one mutation with the probability 1 - {rate}."
        " It must escape all six, and independent probabilities are multiplied."
    )


# 4. Selection and lineage


@exercise(NETWORK_NUMBER, Integral)
def tournament_winner(answer: int, run: Run, entrants: list[int]) -> str | None:
    """Check that network `answer` wins the tournament of these `entrants`."""
    winner = min((run[id] for id in entrants), key=run.rank)
    if answer == winner.id:
        return None
    return "The network with the highest fitness wins. Its number is in the column `id`."


@exercise()
def never_parents(answer: int, size: int) -> str | None:
    """Check how many networks of a population can never win a tournament of this `size`."""
    if answer == size - 1:
        return None
    return (
        f"To win, a network must beat {size - 1} other networks."
        " Can the worst network do that? Can the second worst, or the third worst?"
    )


@exercise("a list of network numbers, such as [3, 7]", Collection)
def founders(answer: Collection[int], run: Run) -> str | None:
    """Check that `answer` lists the networks of generation 0 that are ancestors of the best."""
    if not all(isinstance(id, Integral) for id in answer):
        return "The list should hold only numbers, such as [3, 7]. A network's number is its `.id`."
    expected = {one.id for one in run.statistics.ancestors(run.best) if one.generation == 0}
    if wrong := set(answer) - expected:
        return f"Network #{min(wrong)} is not an ancestor from generation 0."
    if expected - set(answer):
        return f"There are {len(expected)} such ancestors. Follow every bold line to the left."
    return None


# 5. Design a grammar

TOO_WIDE = (
    "Your grammar allows too many different units for the check to go through all its networks."
    " Keep it closer to the draft."
)


def space_of(editor: Any) -> Space:
    """The networks of the editor's grammar, for the images of fashion-mini."""
    return Space(editor.grammar, (14, 14, 1), 10)


@exercise("the editor", object)
def always_valid(answer: Any) -> str | None:
    """Check that the editor's grammar has convolution and pooling, and only valid networks."""
    if not (worst := extremes(space_of(answer))):
        return TOO_WIDE
    if worst.invalid and worst.invalid.fault:
        kinds = ", ".join(layer.kind for layer in worst.invalid.layers)
        reason = worst.invalid.fault.reason
        return f"A network with the layers {kinds} can still be invalid. {reason}"
    samples = survey(space_of(answer), 200, "full").samples
    used = {layer.kind for sample in samples for layer in sample.network.layers}
    if "conv" in used and used & {"pool-max", "pool-avg"}:
        return None
    return "Keep both convolution and pooling in the grammar."


@exercise("the editor", object)
def small_and_varied(answer: Any, most: int) -> str | None:
    """Check that the editor's grammar has many networks, and none with over `most` parameters."""
    if not (worst := extremes(space_of(answer))):
        return TOO_WIDE
    if not worst.largest:
        return "None of the grammar's networks is valid for these images."
    if worst.largest.parameters > most:
        layer = max(worst.largest.layers, key=lambda layer: layer.cost.parameters)
        return (
            f"The largest network has {worst.largest.parameters:,} parameters. Its layer"
            f" {layer.index + 1} ({layer.label[0]}) has {layer.cost.parameters:,} of them."
        )
    networks = [sample.network for sample in survey(space_of(answer), 200, "full").valid]
    designs = {str(network.phenotype).partition("learning")[0] for network in networks}
    if len(designs) < 50:
        return "The networks are small enough, but evolution has hardly any choice left."
    return None


@exercise("the editor", object)
def dropped_a_harmful_choice(answer: Any, run: Run) -> str | None:
    """Check that the editor's grammar lacks an alternative that did harm in the `run`."""
    kept = answer.grammar.spellings
    removed = [
        row
        for row in run.evidence().itertuples()
        if row.choice in run.grammar.spellings[row.rule]
        and row.choice not in kept.get(row.rule, ())
    ]
    for row in removed:
        if row.verdict != "worse" and row.rule in kept:
            return (
                f"You removed {row.choice}, but the evidence on it says: {row.verdict}."
                " Press Revert, and remove an alternative that has a red label."
            )
    if any(row.verdict == "worse" for row in removed):
        return None
    return "All alternatives are still there. Click a red label, and then press Accept."


# 6. Evolution and random search

# The expected maximum of so many samples of the standard normal distribution.
EXPECTED_MAXIMUM = {1: 0.0, 10: 1.539, 100: 2.508}


@exercise(FUNCTION, Callable)
def lucky_maximum(answer: Callable[[int], float]) -> str | None:
    """Check that `answer(count)` is the largest of `count` samples of gauss(0.85, 0.007)."""
    results = {
        count: [call(answer, count, returns=Real, wanted="one number") for _ in range(400)]
        for count in EXPECTED_MAXIMUM
    }
    if pstdev(map(float, results[1])) == 0:
        return "Your function returns the same number each time. Each call should sample new noise."
    for count, maximum in EXPECTED_MAXIMUM.items():
        mean, expected = fmean(results[count]), 0.85 + 0.007 * maximum
        if not near(mean, expected, 0.002):
            return (
                f"With count={count}, your function returns {mean:.3f} on average, but it should"
                f" return about {expected:.3f}. Make `count` measurements, and return the largest."
            )
    return None


@exercise()
def sample_size(answer: int, runs: list[Run]) -> str | None:
    """Check that `answer` is the number of runs of each of the two strategies."""
    if answer == len(runs) // 2:
        return None
    if answer == len(runs):
        return "That is the number for both strategies together."
    return "The networks of one run are relatives, so they are not independent. What is?"


@exercise()
def honest_lead(answer: float, runs: Any) -> str | None:
    """Check that `answer` is the difference between the two groups' mean test accuracies."""
    comparison = compare(runs)
    test, fitness = (comparison.contrasts(by)[0].difference for by in ("test", "fitness"))
    if near(answer, test, 0.0006):
        return None
    if near(answer, fitness, 0.0015):
        return "That is the difference in fitness, which includes the luck of the winners."
    return "Find the mean test accuracy of each strategy, and subtract that of random from ga's."


# 7. Retrain, and test once


@exercise("one of the models in the list, such as models[0]", Retraining)
def chosen_by_validation(answer: Retraining, candidates: list[Retraining]) -> str | None:
    """Check that the model `answer` has the best validation score of the `candidates`."""
    if answer.status != "ok":
        return f"The training of Model {answer.id} is {answer.status}, so it has no score."
    if answer not in candidates:
        return f"Model {answer.id} is not in the list. Choose one of the models that are."
    if answer.validation != max(one.validation or 0 for one in candidates):
        return f"You chose Model {answer.id}, but another model has a higher validation accuracy."
    return None


@exercise()
def margin_of_error(answer: float, accuracy: float, examples: int) -> str | None:
    """Check the 95% margin of error of an `accuracy` that was measured on so many `examples`."""
    error = math.sqrt(accuracy * (1 - accuracy) / examples)
    if near(answer, error, 0.0004):
        return "That is one standard error. Multiply it by 1.96 to get the 95% margin."
    if any(math.isclose(answer, factor * error**2, rel_tol=0.05) for factor in (1, 1.96, 196)):
        return "The square root is missing."
    if near(answer, 2 * 1.96 * error, 0.0008):
        return "That is the whole width of the confidence interval. The margin is half of it."
    if near(answer, 1.96 * error, 0.0005):
        return None
    return f"Put a = {accuracy:.4f} and n = {examples:,} into the formula."


# 8. Your own data and your own layer


@exercise()
def mean_baseline(answer: float, data: Data) -> str | None:
    """Check the test RMSE of always predicting the mean of the training targets."""
    expected = float(((data.test.y - data.train.y.mean()) ** 2).mean() ** 0.5)
    if math.isclose(answer, expected, rel_tol=0.002):
        return None
    if math.isclose(answer, expected**2, rel_tol=0.01):
        return "That is the mean squared error. Take its square root."
    return "Square the errors, take the mean of the squares, and then take the square root."


@exercise(FUNCTION, Callable)
def layer_norm(answer: Callable, name: str) -> str | None:
    """Check that `answer` counts a layer normalisation's parameters, and `name` is registered."""
    for shape in ((10,), (64,), (7, 3)):
        found = call(answer, shape, {}, returns=Real, wanted="one number")
        if found != 2 * shape[-1]:
            return (
                f"For the shape {shape}, your function returns {found}. The layer learns two"
                " numbers, a scale and an offset, for each of its shape[-1] inputs."
            )
    if not any(kind.name == name for kind in own_layers()):
        return f"Register the layer under the name {name}."
    return None


# 9. Your own strategy and operator


@exercise(FUNCTION, Callable)
def hill_climber(answer: Callable) -> str | None:
    """Check that the strategy `answer` makes four mutated children of the best network so far."""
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
            return "All four children are the same network. Call search.mutate once for each child."
        if any([run[id].fitness for id in child.parents] != [best.fitness] for child in children):
            return f"In generation {generation}, a child's parent was not the best network so far."
    return None


@exercise(FUNCTION, Callable)
def swaps_neighbours(answer: Callable) -> str | None:
    """Check that the operator `answer` swaps two neighbouring units, at a random position."""
    grammar, wanted = Grammar.load("mnist1d"), "a genotype and a sentence"
    varies = False
    for seed in range(20):
        parent = random_genotype(grammar, Random(seed), "full")
        before = parent.modules[0]
        results = [
            call(answer, grammar, parent, Random(n), returns=tuple | list | None, wanted=wanted)
            for n in range(10)
        ]
        if len(before) < 2:
            if any(results):
                return "With only one unit there is nothing to swap, so return None."
            continue
        for result in results:
            if not (result and len(result) == 2 and isinstance(result[0], Genotype)):
                return f"For a parent with {len(before)} units, return {wanted}."
            if hint := hint_on_swap(before, result[0].modules[0]):
                return hint
        varies = varies or len({child.modules[0] for child, _ in results}) > 1
    return None if varies else "Your function always swaps the same two units. Let rng choose them."


def hint_on_swap(before: tuple[Unit, ...], after: tuple[Unit, ...]) -> str | None:
    """A hint, unless `after` is `before` with two neighbouring units swapped."""
    if sorted(unit.id for unit in after) != sorted(unit.id for unit in before):
        return "A unit was lost, or appears twice. Swap both in one assignment: a, b = b, a."
    moved = [at for at in range(len(before)) if before[at] != after[at]]
    if len(moved) != 2 or moved[1] != moved[0] + 1:
        where = ", ".join(str(at + 1) for at in moved) or "none"
        return f"Two neighbours should move. Of {len(before)} positions, these changed: {where}."
    return None


# 10. Accuracy against cost


@exercise(FUNCTION, Callable)
def dominance(answer: Callable) -> str | None:
    """Check that `answer(a, b)` says whether one (accuracy, parameters) pair dominates another."""
    for a, b in product(product((0.8, 0.9), (100, 200)), repeat=2):
        found = call(answer, a, b, returns=bool | np.bool_, wanted="True or False")
        expected = a[0] >= b[0] and a[1] <= b[1] and a != b
        if found != expected:
            return f"dominates({a}, {b}) should be {expected}, but your function returns {found}."
    return None


@exercise(NETWORK_NUMBER, Integral)
def best_within(answer: int, run: Run, most: int) -> str | None:
    """Check that network `answer` is the most accurate one with at most `most` parameters."""
    chosen = run[answer]
    if chosen.parameters > most:
        return f"Network #{answer} has {chosen.parameters} parameters, which is too many."
    if chosen.fitness != max(one.fitness or 0 for one in run.front if one.parameters <= most):
        return f"Network #{answer} is small enough, but so is a more accurate network."
    return None


# 11. Evolve a controller


@exercise()
def weight_count(answer: int, network: Network) -> str | None:
    """Check that `answer` counts the weights and biases of a `network` with one more neuron."""
    neurons = len(network.layers) - 1
    expected = network.parameters // neurons * (neurons + 1)
    if answer == expected:
        return None
    if answer == network.parameters:
        return "That is how many it has now. Add the numbers of the new neuron."
    if answer == expected - (neurons + 1):
        return "That counts only the lines in the picture. Each neuron also has one bias."
    return "Count the numbers in w, b and out of one neuron, and multiply by the number of neurons."


@exercise("a list of four numbers, such as [1, 0, -2, 0.5]", Collection)
def balances_the_pole(answer: Collection[float]) -> str | None:
    """Check that one neuron with the weights `answer` keeps the pole up for 300 steps."""
    if len(answer) != 4 or not all(isinstance(w, Real) and -5 <= w <= 5 for w in answer):
        return "Give four numbers, each between -5 and 5."
    phenotype = f"layer:neuron w:{','.join(map(str, answer))} out:-1,1 layer:fc"
    steps = ControlEvaluator("CartPole-v1").scores(Request(phenotype, seed=0))["return"]
    if steps >= 300:
        return None
    *_, angle, turning = answer
    advice = "Make the two weights of the pole larger than those of the cart."
    if angle <= 0:
        advice = "When the pole leans to the right, which way should the cart go?"
    elif turning <= 0:
        advice = "The angle alone reacts too late. Also look at how fast the pole is falling."
    return f"The pole stays up for {steps:.0f} steps on average. {advice}"


@exercise()
def passes(answer: int, run: Run) -> str | None:
    """Check that `answer` is the number of distinct networks that the `run` has scored."""
    if answer == run.evaluations:
        return None
    if answer == len(run.individuals):
        return "That counts all networks, but those with a cached result needed no pass."
    if answer == run.generations:
        return "That is the number of generations. Each of them scores many networks."
    return 'Count the rows in which `repeats` is empty: evolved.table()["repeats"].isna().sum()'


# 12. Diversity and MAP-Elites


def stand_in_network(id: int, score: float = 0, parameters: int = 0) -> Member:
    """A network to try a student's function on. It has a score and a size, but no genes."""
    return Member(id, Genotype(()), score, fitness=score, parameters=parameters)


@exercise(NETWORK_NUMBER, Integral)
def best_of_depth(answer: int, run: Run, layers: int) -> str | None:
    """Check that network `answer` is the fittest of those with so many `layers`."""
    chosen = run[answer]
    if chosen.layers != layers:
        return f"Network #{answer} has {chosen.layers} layers. Look in the row marked {layers}."
    if chosen.fitness != next(one.fitness for one in run.fittest() if one.layers == layers):
        return (
            f"Network #{answer} scored {chosen.shown}, but that row has a fitter one. Is the slider"
            " at the latest generation?"
        )
    return None


@exercise(FUNCTION, Callable)
def archive_rule(answer: Callable) -> str | None:
    """Check that `answer(archive, cell, network)` keeps the fitter network in each cell."""
    weak, strong = stand_in_network(1, score=0.6), stand_in_network(2, score=0.8)
    cases = [
        ({}, weak, {(0, 0): weak}, "An empty cell should take any network."),
        ({(0, 0): weak}, strong, {(0, 0): strong}, "A fitter network should replace the elite."),
        ({(0, 0): strong}, weak, {(0, 0): strong}, "A weaker network must not replace the elite."),
        ({(1, 0): strong}, weak, {(1, 0): strong, (0, 0): weak}, "Compare only within the cell."),
    ]
    for archive, network, expected, hint in cases:
        try:
            call(answer, archive, (0, 0), network, returns=object, wanted="nothing")
        except DenserError as error:
            if isinstance(error.__cause__, KeyError):
                return "An empty cell is not in the archive yet. Test `cell not in archive` first."
            raise
        if archive != expected:
            return hint
    return None


@exercise(FUNCTION, Callable)
def novelty(answer: Callable) -> str | None:
    """Check that `answer(network, others)` is the mean distance to the three nearest others."""
    others = [
        stand_in_network(n, parameters=size) for n, size in enumerate([500, 90, 130, 300, 120])
    ]
    for size, expected in (100, 20), (400, 470 / 3):
        network = stand_in_network(9, parameters=size)
        found = call(answer, network, list(others), returns=Real, wanted="one number")
        if not math.isclose(found, expected):
            distances = [abs(size - other.parameters) for other in others]
            return (
                f"For the distances {distances}, your function returns {found:.4g}, and it should"
                f" return {expected:.4g}. Sort the distances, and take the mean of the first three."
            )
    return None


# 13. Darwin against Lamarck


@exercise()
def inherited_parameters(answer: int) -> str | None:
    """Check how many parameters 4 filters, of 3 weights and a bias, pass on to a wider layer."""
    hints: dict[float, str] = {
        12: "The biases are inherited too.",
        32: "That is the whole layer of the child. Its four new filters start from random weights.",
    }
    return (
        None if answer == 16 else hints.get(answer, "Count the parameters of the parent's layer.")
    )


@exercise()
def epochs_of_a_family(answer: int, epochs: int, generation: int) -> str | None:
    """Check the training of a layer that has been inherited up to this `generation`."""
    if answer == epochs * (generation + 1):
        return None
    if answer == epochs * generation:
        return "Generations are counted from 0, and the network of generation 0 was trained too."
    return "Every network of the family adds its own epochs to those of its ancestors."


@exercise('a list of two names, such as ["darwin", "lamarck with its weights"]', list | tuple | set)
def fair_pair(answer: Collection[str]) -> str | None:
    """Check that `answer` names the two models that were trained from random weights."""
    names = sorted(str(name).strip().lower() for name in answer)
    if names == ["darwin", "lamarck"]:
        return None
    if names == ["darwin", "lamarck with its weights"]:
        return "One of these has had more training, so a gap need not come from the design."
    if names == ["lamarck", "lamarck with its weights"]:
        return "These two have the same design. Their gap shows what the inherited weights add."
    return "Give two of the three names, as they are printed above."


# 14. Cheap evaluation


@exercise()
def halving_cost(answer: int) -> str | None:
    """Check the epochs that successive halving needs for 16 networks."""
    if answer == 48:
        return None
    if answer == 80:
        return (
            "That trains each network from the start again. Count only the epochs that are added."
        )
    return "In round 2, eight networks get one more epoch each. In round 3, four get two more each."


@exercise(FUNCTION, Callable)
def better_half(answer: Callable) -> str | None:
    """Check that `answer(networks)` returns the half with the higher scores, rounded down."""
    for scores in [0.3, 0.9, 0.5, 0.7], [0.8, 0.2, 0.6, 0.4, 0.5], [0.5]:
        networks = [stand_in_network(id, score) for id, score in enumerate(scores)]
        found = call(answer, networks, returns=list, wanted="a list of networks")
        if not all(isinstance(one, Member) for one in found):
            return "Return the networks themselves, and not their scores or their numbers."
        kept, expected = [one.score for one in found], sorted(scores)[::-1][: len(scores) // 2]
        if sorted(kept, reverse=True) != expected:
            return f"Of the scores {scores}, your function keeps {kept}. It should keep {expected}."
    return None


@exercise(FUNCTION, Callable)
def regret(answer: Callable) -> str | None:
    """Check that `answer(guess, truth)` is the accuracy that following the `guess` loses."""
    truth = [0.5, 0.9, 0.7, 0.6]
    for guess, expected in ([1, 2, 8, 4], 0.2), ([1, 9, 3, 4], 0.0), ([7, 2, 3, 4], 0.4):
        found = call(answer, list(guess), list(truth), returns=Real, wanted="one number")
        if not math.isclose(found, expected, abs_tol=1e-9):
            return (
                f"regret({guess}, {truth}) should be {expected}, but your function returns"
                f" {found:.3g}. `guess.index(max(guess))` is the position of the chosen network."
            )
    return None
