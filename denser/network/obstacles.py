"""Explains why a grammar cannot produce a network.

The parser makes many attempts. The most useful explanation is what stopped the attempt that matched
the longest beginning of the network.
"""

from collections.abc import Sequence
from contextlib import suppress

from denser.grammar import Block, Mark, NonTerminal, Terminal
from denser.grammar.rules import CLOSE, OPEN
from denser.network.part import Part

BEFORE_ITS_KEYS = -1
BRACKETS = {OPEN: "one more parallel path", CLOSE: "the end of a parallel path"}


class Obstacles:
    """Collects what stopped the attempts that came furthest. `str` gives the explanation.

    A position counts how many items of the reading order an attempt has begun.

    Args:
        parts: The parts of the network, or of one unit.
        order: Their reading order, with the brackets.
        layers_before: None for a whole network. For a unit, the number of layers before it.
    """

    def __init__(
        self, parts: Sequence[Part], order: Sequence[int | str], layers_before: int | None
    ) -> None:
        self.parts, self.order, self.layers_before = parts, order, layers_before
        self.furthest = 0, BEFORE_ITS_KEYS  # a position, and the keys that were right there
        self.values: dict[tuple[str, str], list[Terminal | Block]] = {}  # by key and wanted value
        self.expected: dict[str, int] = {}  # what the grammar has in its place, with the line
        self.other = ""
        self.shared: dict[tuple[int, int], NonTerminal] = {}  # whose copies differ at an obstacle
        self.exhausted: dict[NonTerminal, None] = {}  # the repeats that reached their maximum

    def reaches(self, position: int, keys: int) -> bool:
        """Whether an attempt came as far as any. If it came further, the others are forgotten."""
        if (position, keys) > self.furthest:
            self.furthest, self.values, self.expected, self.other = (position, keys), {}, {}, ""
        return (position, keys) == self.furthest

    def wrong_value(
        self, position: int, keys: int, key: str, text: str, symbol: Terminal | Block
    ) -> None:
        if self.reaches(position, keys):
            self.values.setdefault((key, text), []).append(symbol)

    def lacks_key(self, position: int, keys: int, key: str) -> None:
        if self.reaches(position, keys):
            part = self.parts[int(self.order[position - 1])]
            self.other = f"the network has {key}:{part.given[key]}, but no rule sets {key} there"

    def wrong_part(self, position: int, symbol: Terminal | Mark | None) -> None:
        """The grammar has this `symbol` next, or else ends here."""
        if self.reaches(position + 1, BEFORE_ITS_KEYS) and symbol:
            self.expected.setdefault(BRACKETS.get(str(symbol), str(symbol)), symbol.span.line)

    def skip_within_a_unit(self, position: int) -> None:
        if self.reaches(position + 1, BEFORE_ITS_KEYS):
            self.other = "a skip connection must link whole units, but this layer is inside a unit"

    def copies_differ(self, call: NonTerminal, position: int) -> None:
        """A copy that began at this `position` is not the same as the first."""
        if self.furthest[0] > position and self.values:
            self.shared[self.furthest] = call

    def copies_end(self, call: NonTerminal) -> None:
        """An attempt has used all the copies that a `call` allows."""
        if call.length:
            self.exhausted[call] = None

    def __str__(self) -> str:
        position = self.furthest[0]
        whole = "network" if self.layers_before is None else "unit"
        options = " or ".join(f"{word} (line {line})" for word, line in self.expected.items())
        if position > len(self.order):
            last = self.part_name(len(self.parts) - 1)
            return f"The {whole} ends with {last}, but the grammar continues with {options}."
        if self.values:
            (key, text), symbols = next(iter(self.values.items()))
            cause = out_of_reach(key, text, symbols)
            if call := self.shared.get(self.furthest):
                cause = f"its {key} differs from the first copy, but the copies of {call} are equal"
        elif self.other:
            cause = self.other
        else:
            cause = f"at that position, it expects {options or 'the end of the ' + whole}"
        return f"The grammar cannot produce {self.name(position - 1)}: {cause}."

    def name(self, position: int) -> str:
        """Name the part or the bracket at a `position` of the reading order."""
        item = self.order[position]
        if isinstance(item, int):
            return self.part_name(item)
        # A bracket is named by its join. Going backwards, skip the brackets that are nested deeper.
        depth, paths = int(item == CLOSE), int(item == OPEN)
        for earlier in reversed(self.order[:position]):
            if isinstance(earlier, int) and not depth:
                break
            depth += (earlier == CLOSE) - (earlier == OPEN)
            paths += earlier == OPEN and not depth
        path = f"parallel path {paths} of {self.part_name(int(earlier))}"
        return path if item == OPEN else f"the end of {path}"

    def part_name(self, index: int) -> str:
        """Name a part with the number that it has in the graph of the whole network."""
        part = self.parts[index]
        if not part.is_layer:
            return part.head
        return f"layer {(self.layers_before or 0) + index + 1} ({part.kind})"


def out_of_reach(key: str, text: str, symbols: Sequence[Terminal | Block]) -> str:
    """Why none of these `symbols` writes `key:text`."""
    line = symbols[0].span.line
    if not text:
        return f"the network has no {key} there, but line {line} always sets it"
    with suppress(ValueError):  # words are neither above nor below each other
        unit = "x" if text.endswith("x") else ""
        wanted = [float(one.removesuffix(unit)) for one in text.split(",")]
        bounds = sorted(
            (float(bound.removesuffix(unit)), bound, symbol.span.line)
            for symbol in symbols
            for bound in bounds_of(symbol)
            if bound.endswith(unit)
        )
        if bounds and max(wanted) > bounds[-1][0]:
            return f"{key}:{text} is above the maximum of {bounds[-1][1]} in line {bounds[-1][2]}"
        if bounds and min(wanted) < bounds[0][0]:
            return f"{key}:{text} is below the minimum of {bounds[0][1]} in line {bounds[0][2]}"
    options = dict.fromkeys(one.value if isinstance(one, Terminal) else str(one) for one in symbols)
    return f"{key}:{text} is not allowed by line {line}, which offers {' or '.join(options)}"


def bounds_of(symbol: Terminal | Block) -> list[str]:
    if isinstance(symbol, Terminal):
        return [symbol.value]
    return [symbol.write([symbol.low]), symbol.write([symbol.high])]
