"""The checks of the lessons' exercises. Each gives a hint where an answer is not right."""

import math
from collections.abc import Callable
from functools import wraps
from numbers import Real
from statistics import fmean
from typing import Any

from denser import Data, DenserError, Grammar, Network, Run, Space, survey
from denser.genotype import Genotype, Unit
from denser.genotype.decoding import decode_unit
from denser.layers import own_layers
from denser.retraining import Retraining

verdicts: list[bool] = []  # of all checks so far


def exercise(wanted: str = "one number", kind: type = Real) -> Callable:
    """Makes a check of a function that finds a hint, or none, for an answer of this kind.

    An exercise that is not done yet never stops a notebook.
    """
    wrong_kind = f"The answer should be {wanted}."

    def judge(find_hint: Callable[..., str | None], answer: Any, *given: Any) -> str | None:
        if answer is ...:
            return "Put your answer in place of the dots."
        try:
            return find_hint(answer, *given) if isinstance(answer, kind) else wrong_kind
        except DenserError as error:
            return str(error)
        except (TypeError, AttributeError, ValueError):
            return wrong_kind

    def as_check(find_hint: Callable[..., str | None]) -> Callable[..., None]:
        @wraps(find_hint)
        def check(answer: Any, *given: Any) -> None:
            hint = judge(find_hint, answer, *given)
            verdicts.append(not hint)
            print(f"Not yet. {hint}" if hint else "✓ Right.")

        return check

    return as_check


def near(answer: float, expected: float, within: float = 0.002) -> bool:
    """A share may be given in percent."""
    return any(abs(value - expected) <= within for value in (answer, answer / 100))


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
    if answer == len(run.statistics.progress()):
        return None
    if answer == len(run.individuals):
        return "That counts all individuals. Those marked 'known' took an earlier result over."
    return "Count the rows of run.table() in which `repeats` is empty."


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


def samples(editor: Any) -> list:
    return survey(Space(editor.grammar, (14, 14, 1), 10), 200, "full").samples


@exercise("the editor", object)
def always_valid(answer: Any) -> str | None:
    found = samples(answer)
    if faults := [sample.fault for sample in found if sample.fault]:
        return f"{len(faults)} of {len(found)} networks still fail. {faults[0].reason}"
    kinds = {layer.kind for sample in found for layer in sample.network.layers}
    return None if {"conv", "pool-max"} <= kinds else "Keep both convolution and pooling in it."


@exercise("the editor", object)
def small_and_varied(answer: Any, most: int) -> str | None:
    networks = [sample.network for sample in samples(answer) if not sample.fault]
    if (largest := max(network.parameters for network in networks)) > most:
        return f"One network has {largest:,} weights. Most sit where an image meets an fc layer."
    varied = len({str(network.phenotype).partition("learning")[0] for network in networks}) >= 50
    return None if varied else "It is small, but leaves evolution hardly any choice."


# 6. Evolution and random search


@exercise("a function that returns one number", object)
def lucky_maximum(answer: Callable[[int], float]) -> str | None:
    if answer(1) is ...:
        return "Put your answer in place of the dots."
    few, many = (fmean(answer(count) for _ in range(60)) for count in (1, 100))
    if not near(few, 0.85, 0.005):
        return "For one network, the result should scatter around its true accuracy, 0.85."
    return None if 0.86 < many < 0.875 else "Return the largest of the `count` measurements."


@exercise()
def sample_size(answer: int) -> str | None:
    return None if answer == 6 else "Networks of one run are relatives. Count what is independent."


# 7. Retrain, and test once


@exercise("one of trained.members itself", Retraining)
def chosen_by_validation(answer: Retraining, candidates: list[Retraining]) -> str | None:
    best = max(one.validation or 0 for one in candidates)
    return None if answer.validation == best else "Another has a higher `.validation`."


@exercise()
def margin_of_error(answer: float, accuracy: float, examples: int) -> str | None:
    error = math.sqrt(accuracy * (1 - accuracy) / examples)
    if near(answer, error, 0.0004):
        return "That is one standard error. A 95% margin is 1.96 of them."
    return None if near(answer, 1.96 * error, 0.0005) else "Take n from the test set."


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
    return (
        None
        if any(kind.name == name for kind in own_layers())
        else f"Register it under the name {name}."
    )
