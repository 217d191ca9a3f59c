"""The registry of operators: the mutations and crossovers of denser, and those of the user."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from denser.errors import DenserError
from denser.genotype.checking import as_stored
from denser.genotype.crossover import CROSSOVERS, Child
from denser.genotype.genotype import Change, Genotype
from denser.genotype.mutation import MUTATIONS
from denser.genotype.sampling import stream
from denser.genotype.skips import SKIP_MUTATIONS
from denser.genotype.weights import PERTURB_WEIGHTS, perturb_weights
from denser.grammar import Grammar
from denser.user_code import is_shipped, naming_the_line, require_name, seeded_globals
from denser.wording import counted, first_line, suggest


@dataclass(frozen=True)
class Operator:
    """A mutation, which has one parent, or a crossover, which has two."""

    name: str
    function: Callable[..., Any]
    parents: int

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return first_line(self.function.__doc__)

    @property
    def shipped(self) -> bool:
        """Whether the operator comes with denser."""
        return is_shipped(self.function)

    def __call__(self, grammar: Grammar, parents: Sequence[Genotype], rng: Random) -> list[Child]:
        """Return the children with their records. The list is empty if nothing can be changed."""
        if self.shipped:
            answer = self.function(grammar, *parents, rng)
            return [] if answer is None else list(answer) if self.parents == 2 else [answer]
        role = f"operator {self.name}"
        with naming_the_line(role, self.function), seeded_globals(self.function, rng):
            answer = self.function(grammar, *parents, rng)
            if answer is None:
                return []
            several = isinstance(answer, tuple | list) and not isinstance(answer[-1], str | Change)
            children = answer if several else [answer]
            return [self.child(grammar, one) for one in children[: self.parents]]

    def child(self, grammar: Grammar, answer: Any) -> Child:
        """Check one child that a user's function returned, and complete its record."""
        match answer:
            case Genotype() as genotype:
                change = Change(self.name, f"The operator {self.name} changed the genotype.")
            case Genotype() as genotype, str() as sentence:
                change = Change(self.name, sentence)
            case Genotype() as genotype, Change() as given:
                change = replace(given, operator=self.name, cuts=())
            case _:
                raise DenserError(
                    f"It returned {answer!r:.80}. Return a genotype and a sentence, or None."
                )
        return as_stored(grammar, genotype), change


OPERATORS: dict[str, Operator] = {}

TITLES = {
    "one-point": "One-point crossover",
    "bit-mask": "Bit-mask crossover",
    "add-unit": "Add a unit",
    "replicate-unit": "Copy a unit",
    "remove-unit": "Remove a unit",
    "change-alternative": "Change an alternative",
    "redraw-integer": "Change an integer",
    "perturb-float": "Change a real number",
    PERTURB_WEIGHTS: "Change the weights",
    "add-skip": "Add a skip connection",
    "remove-skip": "Remove a skip connection",
    "train-longer": "Train longer",
}


def register_operator(name: str, function: Callable[..., Any], *, parents: int = 1) -> None:
    """Register your own mutation or crossover under a name.

    A run uses the operator if its settings give it a probability, as in
    `Run(path, operators={"reverse": 0.2})`. Registering the same name again replaces the operator.

    Args:
        name: The name of the operator in settings and in the Lab.
        function: A mutation is called as `function(grammar, genotype, rng)`, and a crossover as
            `function(grammar, first, second, rng)`. It returns the child's genotype and a sentence
            that says what it did, or None if it cannot be applied. A crossover may return two
            such pairs. Take all random numbers from `rng`, a `random.Random` that follows from the
            run's seed.
        parents: 1 for a mutation, or 2 for a crossover.

    Examples:
        >>> def reverse(grammar, genotype, rng):
        ...     return genotype.with_module(0, genotype.modules[0][::-1]), "Reversed its layers."
        >>> register_operator("reverse", reverse)
    """
    require_name("An operator", name, function)
    if name in OPERATORS and OPERATORS[name].shipped:
        raise DenserError(f"{name} is one of the shipped operators. Choose another name.")
    if parents not in (1, 2):
        raise DenserError(f"An operator has 1 parent or 2, not {parents}.")
    try:
        inspect.signature(function).bind(*[None] * (parents + 2))
    except TypeError:
        raise DenserError(
            f"{name} does not take the arguments of an operator. A mutation takes (grammar,"
            " genotype, rng). A crossover takes (grammar, first, second, rng), and needs parents=2."
        ) from None
    OPERATORS[name] = Operator(name, function, parents)


def find_operator(name: str) -> Operator:
    """Return the operator with this `name`, or raise an error that says how to register it."""
    if not isinstance(name, str):
        raise DenserError('An operator is given by its name: register_operator("mine", function).')
    if name not in OPERATORS:
        raise DenserError(
            f"There is no operator {name}. {suggest(name, OPERATORS)}"
            f' For your own, call denser.register_operator("{name}", function).'
        )
    return OPERATORS[name]


def operator_title(name: str) -> str:
    """Return the `name` of an operator in plain words. A user's own operator keeps its name."""
    return TITLES.get(name, name)


def vary(
    grammar: Grammar, operator: str, parents: Sequence[Genotype], seed: int = 0
) -> list[Child]:
    """Apply one operator outside a run, to see what it does.

    Args:
        grammar: The grammar of the parents.
        operator: The name of a mutation or a crossover.
        parents: One genotype for a mutation, and two for a crossover.
        seed: The seed of the random choices. Another seed gives other children.

    Returns:
        A list with the genotype and the `Change` of each child. The list is empty if the operator
        cannot be applied to these parents.
    """
    found = find_operator(operator)
    if len(parents) != found.parents:
        needed = counted(found.parents, "parent")
        raise DenserError(f"{operator} takes {needed}, not {len(parents)}.")
    return found(grammar, parents, stream(seed, operator))


for name, crossover in CROSSOVERS.items():
    register_operator(name, crossover, parents=2)
for name, mutation in {**MUTATIONS, **SKIP_MUTATIONS}.items():
    register_operator(name, mutation)
register_operator(PERTURB_WEIGHTS, perturb_weights)
