"""Short labels that tell the alternatives of a rule apart, for charts and menus."""

from collections.abc import Collection, Sequence
from itertools import groupby, zip_longest

from denser.grammar import Block, Rule, Symbol, spell
from denser.grammar.rules import CLOSE, OPEN

LETTERS = 36  # A label is longer only if that is needed to tell it from the others.


def symbol_text(symbol: Symbol) -> str:
    """A symbol as text. A number that evolves is shown by its range, as in `stride:1–3`."""
    if isinstance(symbol, Block):
        return f"{symbol.key}:{symbol.write([symbol.low])}–{symbol.write([symbol.high])}"
    return str(symbol)


def alternative_labels(rule: Rule) -> dict[str, str]:
    """A label for each alternative of a `rule`, under the alternative's full text.

    A long alternative is shortened to the symbols in which it differs from the others, and "…"
    stands for the symbols that are left out. Different alternatives never get the same label.
    """
    distinct = {spell(alternative): alternative for alternative in rule.alternatives}
    symbols = [symbol for alternative in distinct.values() for symbol in alternative]
    # Two ranges can differ only in their type or their count, which `symbol_text` leaves out.
    is_ambiguous = len(set(map(symbol_text, symbols))) < len(set(map(str, symbols)))
    write = str if is_ambiguous else symbol_text
    words = {text: [write(symbol) for symbol in one] for text, one in distinct.items()}
    return {
        text: shortened(own, [other for other in words.values() if other is not own])
        for text, own in words.items()
    }


def shortened(words: Sequence[str], others: Sequence[Sequence[str]]) -> str:
    """The `words` of one alternative, without those that do not tell it from the `others`."""
    if len(spell(words)) <= LETTERS or not others:
        return spell(words)
    kept: set[int] = set()
    for other in others:
        first = next(n for n, (a, b) in enumerate(zip_longest(words, other)) if a != b)
        kept.add(first)
        if first == min(len(words), len(other)):  # one is the beginning of the other
            kept.add(first - 1)
    # While there is room, add the words that no other alternative has.
    common = {OPEN, CLOSE}.union(*others)
    for index, word in enumerate(words):
        if word not in common:
            if len(with_gaps(words, kept | {index})) > LETTERS:
                break
            kept.add(index)
    return with_gaps(words, kept)


def with_gaps(words: Sequence[str], kept: Collection[int]) -> str:
    """The `words` at the `kept` positions, with one "…" for each stretch of other words."""
    stretches = groupby(enumerate(words), key=lambda pair: pair[0] in kept)
    return " ".join(
        spell(word for _, word in stretch) if is_kept else "…" for is_kept, stretch in stretches
    )
