"""What keeps a grammar from writing a network: the obstacle of the attempt that came furthest."""

from collections.abc import Sequence
from contextlib import suppress

from denser.grammar import Block, Mark, NonTerminal, Terminal
from denser.grammar.rules import CLOSE, OPEN
from denser.network.part import Part

BEFORE_ITS_KEYS = -1
BRACKETS = {OPEN: "one more parallel path", CLOSE: "the end of a parallel path"}


class Obstacles:
    """`order` is the reading order of the `parts`. A position counts what has been begun of it."""

    def __init__(self, parts: Sequence[Part], order: Sequence[int | str]) -> None:
        self.parts, self.order = parts, order
        self.furthest = 0, BEFORE_ITS_KEYS  # a position, and the keys that were right there
        self.values: dict[tuple[str, str], list[Terminal | Block]] = {}  # by key and wanted value
        self.expected: dict[str, int] = {}  # what the grammar has in its place, with the line
        self.other = ""
        self.shared: dict[tuple[int, int], NonTerminal] = {}  # whose copies differ at an obstacle
        self.full: dict[int, NonTerminal] = {}  # whose last allowed copy ends at a position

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
            self.other = f"the grammar has no {key} for it, and it needs {key}:{part.given[key]}"

    def wrong_part(self, position: int, symbol: Terminal | Mark | None) -> None:
        """The grammar has this `symbol` next, or else ends here."""
        if self.reaches(position + 1, BEFORE_ITS_KEYS) and symbol:
            self.expected.setdefault(BRACKETS.get(str(symbol), str(symbol)), symbol.span.line)

    def skip_within_a_unit(self, position: int) -> None:
        if self.reaches(position + 1, BEFORE_ITS_KEYS):
            self.other = "a skip connection leads from unit to unit, and here is the middle of one"

    def copies_differ(self, call: NonTerminal, position: int) -> None:
        """A copy that began at this `position` is not the same as the first."""
        if self.furthest[0] > position and self.values:
            self.shared[self.furthest] = call

    def copies_end(self, call: NonTerminal, position: int) -> None:
        """The last copy that is allowed has ended at this `position`."""
        if call.length:
            self.full[position] = call

    def __str__(self) -> str:
        position = self.furthest[0]
        options = " or ".join(f"{word} (line {line})" for word, line in self.expected.items())
        if position > len(self.order):
            return f"The network ends where the grammar goes on with {options}."
        if self.values:
            (key, text), symbols = next(iter(self.values.items()))
            cause = out_of_reach(key, text, symbols)
            if call := self.shared.get(self.furthest):
                cause = f"its {key} is not the first copy's, and those of {call} share their genes"
        else:
            cause = self.other or f"at that place, the grammar has {options or 'ended'}"
        full = None if self.values else self.full.get(position - 1)
        remark = f" {full}, line {full.span.line}, allows no more copies." if full else ""
        return f"No rule can give {self.name(position - 1)}: {cause}.{remark}"

    def name(self, position: int) -> str:
        item = self.order[position]
        if isinstance(item, str):
            before = [one for one in self.order[:position] if isinstance(one, int)]
            return f"{BRACKETS[item]} after layer {before[-1] + 1}"
        part = self.parts[item]
        return part.head if part.opener == "learning" else f"layer {item + 1} ({part.kind})"


def out_of_reach(key: str, text: str, symbols: Sequence[Terminal | Block]) -> str:
    """Why none of these `symbols` writes `key:text`."""
    line = symbols[0].span.line
    if not text:
        return f"it has no {key}, and line {line} gives it one"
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
            return f"{key}:{text} is above {bounds[-1][1]}, line {bounds[-1][2]}"
        if bounds and min(wanted) < bounds[0][0]:
            return f"{key}:{text} is below {bounds[0][1]}, line {bounds[0][2]}"
    options = dict.fromkeys(one.value if isinstance(one, Terminal) else str(one) for one in symbols)
    return f"{key}:{text} is not among {', '.join(options)}, line {line}"


def bounds_of(symbol: Terminal | Block) -> list[str]:
    if isinstance(symbol, Terminal):
        return [symbol.value]
    return [symbol.write([symbol.low]), symbol.write([symbol.high])]
