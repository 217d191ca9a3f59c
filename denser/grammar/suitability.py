"""Checks whether a grammar suits a data set: its kind of examples, and its outputs."""

from collections.abc import Iterable, Iterator, Sequence

from denser.grammar.rules import Block, Diagnostic, Terminal
from denser.grammar.structure import Rules
from denser.layers import AUGMENTATIONS, DATA_KINDS, LAYERS, LayerKind, Shape
from denser.layers.dense import FC, output_keys
from denser.layers.inputs import SEQUENCE
from denser.layers.kind import plain
from denser.layers.registry import MISSING, SHIPPED, counterpart, is_neuron
from denser.wording import counted, dimensions


def check_layers(words: Sequence[Terminal], shape: Shape) -> Iterator[Diagnostic]:
    """Report each layer that cannot work on examples of this `shape`, or is not registered.

    `words` are the grammar's words of the form `layer:...`.
    """
    has_sequence = any(LAYERS[plain(word.value)] is SEQUENCE for word in words)
    for word in words:
        kind = LAYERS[plain(word.value)]
        if kind.family == MISSING:
            fix = f'Call denser.register_layer("{kind.name}", ...) as when the run was made.'
            if any(one.name == kind.name for one in SHIPPED):
                fix += " For the shipped layer of that name, restart Python without that run."
            yield Diagnostic(word.span, f"{word} is not registered.", fix)
        elif is_neuron(kind.name) and len(shape) > 1:
            yield Diagnostic(word.span, for_other_data(word, [1], shape), "Choose other data.")
        elif not kind.suits(shape, has_sequence):
            problem = for_other_data(word, [kind.rank or 1], shape)
            yield Diagnostic(word.span, problem, replacement(kind, shape))


def check_augmentations(words: Iterable[Terminal], shape: Shape) -> Iterator[Diagnostic]:
    """Do the same as `check_layers`, for the grammar's `words` of the form `augment:...`."""
    for word in words:
        kind = AUGMENTATIONS[plain(word.value)]
        if kind.family == MISSING:
            fix = f'Call denser.register_augmentation("{kind.name}", ...) as when the run was made.'
            yield Diagnostic(word.span, f"{word} is not registered.", fix)
        elif len(shape) not in kind.ranks:
            problem = for_other_data(word, kind.ranks, shape)
            yield Diagnostic(word.span, problem, "Remove it, or choose other data.")


def check_weights(
    symbols: Iterable[Terminal | Block], shape: Shape, outputs: int
) -> Iterator[Diagnostic]:
    """Check that these `symbols` give a neuron one weight for each input and for each output."""
    needed = {"w": (shape[0], "input"), "out": (outputs, "output")} if len(shape) == 1 else {}
    for symbol in (one for one in symbols if one.key in needed):
        found = symbol.count if isinstance(symbol, Block) else symbol.value.count(",") + 1
        count, noun = needed[symbol.key]
        if found != count:
            problem = (
                f"{symbol.key} has {counted(found, 'weight')}, but the network has"
                f" {counted(count, noun)}."
            )
            yield Diagnostic(symbol.span, problem, f"Write [{symbol.key},float,{count},-5,5].")


def for_other_data(word: Terminal, ranks: Iterable[int], shape: Shape) -> str:
    """Say that a `word` needs data of one of these `ranks`, and what the data has instead."""
    needed = " and ".join(f"{DATA_KINDS[rank]}s" for rank in ranks)
    found = f"{DATA_KINDS[len(shape)]}s of {dimensions(shape)}"
    found = found if len(shape) > 1 else f"rows of {shape[0]} numbers"
    return f"{word} is for {needed}, but the data has {found}."


def replacement(kind: LayerKind, shape: Shape) -> str:
    """Say what to write instead of a `kind` of layer that cannot work on data of this `shape`."""
    other = counterpart(kind)
    if not other:
        return "Remove this layer, or choose other data."
    if len(shape) == 1:
        return f"Write layer:{other.name} to read each row as a signal, or use layer:fc."
    return f"Write layer:{other.name} instead."


def check_output(rules: Rules, openers: set[Terminal], outputs: int) -> Iterator[Diagnostic]:
    """Give a note for each key of the output layer that the data overrides.

    The size and the activation of the output layer always follow from the number of `outputs`.
    `openers` are the words `layer:fc` that can be a network's output layer.
    """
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
