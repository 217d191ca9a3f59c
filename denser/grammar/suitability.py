"""Checks of a sound grammar against the data that it is to be used on."""

from collections.abc import Iterable, Iterator

from denser.grammar.rules import Block, Diagnostic, Terminal
from denser.grammar.structure import Rules
from denser.layers import DATA_KINDS, LAYERS, Shape
from denser.layers.dense import FC, output_keys
from denser.layers.kind import NEEDS, plain
from denser.layers.registry import MISSING, SHIPPED
from denser.wording import dimensions


def check_layers(words: Iterable[Terminal], shape: Shape) -> Iterator[Diagnostic]:
    for word in words:
        kind = LAYERS[plain(word.value)]
        if kind.family == MISSING:
            fix = f'Call denser.register_layer("{kind.name}", ...) as when the run was made.'
            if any(one.name == kind.name for one in SHIPPED):
                fix += " For the shipped layer of that name, restart Python without that run."
            yield Diagnostic(word.span, f"{word} is not registered.", fix)
        elif kind.rank and (kind.rank == 3) != (len(shape) == 3):  # a row can be read as a signal
            found = f"{DATA_KINDS[len(shape)]}s of {dimensions(shape)}"
            found = found if len(shape) > 1 else f"rows of {shape[0]} numbers"
            problem = f"{word} needs {NEEDS[kind.rank]}, and the data has {found}."
            yield Diagnostic(word.span, problem, "Use other layers, or other data.")


def check_output(rules: Rules, openers: set[Terminal], outputs: int) -> Iterator[Diagnostic]:
    """A note for each word that the data overrules in the output layer."""
    fixed = output_keys(outputs)
    nouns = {"num-units": "size", "act": "activation"}
    options = (option for rule in rules.values() for option in rule.alternatives)
    for option in filter(openers.intersection, options):
        last = max(at for at, symbol in enumerate(option) if symbol in openers)
        for symbol in option[last:]:
            key = FC.key(symbol.key) if isinstance(symbol, Terminal | Block) else None
            if key and key.name in fixed and getattr(symbol, "value", "") != fixed[key.name]:
                taken = f"its {nouns[key.name]}, {fixed[key.name]},"
                problem = f"The output layer takes {taken} from the data."
                yield Diagnostic(symbol.span, problem, f"{symbol} does not apply to it.", "note")
