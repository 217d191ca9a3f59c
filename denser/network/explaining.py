"""Finds out whether a network is invalid in a grammar because of how often it repeats a rule.

The test is an experiment: lift one limit on repeats, and try to encode the network again.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from denser.grammar import NonTerminal
from denser.grammar.structure import MOST_UNITS
from denser.network.matching import Misfit, Target
from denser.network.obstacles import Obstacles
from denser.network.parsing import Parser
from denser.wording import counted

NewTarget = Callable[[], Target]


def explain(
    parser: Parser, modules: Sequence[NonTerminal], obstacles: Obstacles, new_target: NewTarget
) -> str:
    """Say why the `parser` could not encode a network, given the `obstacles` that it met.

    Modules of a fixed length are suspected last. A second unit of `<body>` would often make room
    for the extra layers too, but the limit that the user means is the `<stage>{1,3}` inside it.
    """
    varying = [at for at, module in enumerate(modules) if module.counter]
    fixed = [at for at in range(len(modules)) if at not in varying and len(modules) > 1]
    with suppress(Misfit):  # the parser has used up its time
        return (
            wrong_number_of_units(parser, modules, varying, new_target)
            or too_many_copies(parser, modules, obstacles, new_target)
            or wrong_number_of_units(parser, modules, fixed, new_target)
            or str(obstacles)
        )
    return str(obstacles)


def wrong_number_of_units(
    parser: Parser, modules: Sequence[NonTerminal], suspects: Sequence[int], new_target: NewTarget
) -> str:
    """Name the first of the suspected modules whose length is the only obstacle, if any is."""

    def units_needed(at: int, most: int) -> int | None:
        lenient = [*modules[:at], replace(modules[at], length=(0, most)), *modules[at + 1 :]]
        found = parser.parse(new_target(), lenient)
        return len(found[at]) if found else None

    for at in suspects:
        units = units_needed(at, MOST_UNITS)
        if units is None or not (units or modules[at].counter):
            continue
        # The same layers can often be divided into fewer units, so look for the smallest number.
        while units > modules[at].most + 1 and (fewer := units_needed(at, units - 1)):
            units = fewer
        return wrong_length(units, modules[at])
    return ""


def too_many_copies(
    parser: Parser, modules: Sequence[NonTerminal], obstacles: Obstacles, new_target: NewTarget
) -> str:
    """Name the repeated rule without whose limit the parser gets furthest, if any helps."""
    blamed, furthest = None, obstacles.furthest[0]
    for call in obstacles.exhausted:
        target = new_target()
        if parser.parse(target, modules, unlimited=call):
            blamed = call
            break
        if target.obstacles.furthest[0] > furthest:
            blamed, furthest = call, target.obstacles.furthest[0]
    if not blamed:
        return ""
    return (
        f"The network repeats <{blamed.name}> too often."
        f" The grammar allows at most {blamed.most}{in_line(blamed)}."
    )


def wrong_length(units: int, module: NonTerminal) -> str:
    """Say that a network has this many `units` in a `module`, which does not allow that."""
    allowed = f"{module.least} to {module.most}" if module.counter else module.most
    return (
        f"The network has {counted(units, 'unit')} of <{module.name}>,"
        f" but the grammar allows {allowed}{in_line(module)}."
    )


def in_line(call: NonTerminal) -> str:
    """Cite the line of a `call`. The modules of a grammar without `<network>` have no line."""
    return f" (line {call.span.line})" if call.span.line else ""
