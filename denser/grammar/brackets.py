"""Checks the round brackets that enclose parallel paths.

In `sum (<body>) (layer:identity)`, the word `sum` is a join, and each pair of brackets holds one
parallel path. Every path must follow a join or another path, and must be closed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from denser.grammar.rules import CLOSE, OPEN, Diagnostic, Mark, NonTerminal, Symbol
from denser.layers.joins import BLOCK

EXAMPLE = "sum (<body>) (layer:identity)"


@dataclass
class OpenJoin:
    """A join whose paths are being read, with the `least` and `most` paths that it has so far."""

    word: Mark
    least: int = 0
    most: int = 0

    def error(self) -> Diagnostic | None:
        """Return an error if the join can have too few or too many paths."""
        if not self.least:
            problem = f"{self.word} {'can be without a' if self.most else 'has no'} parallel path."
            return Diagnostic(self.word.span, problem, f"Give it at least one, as in {EXAMPLE}.")
        if self.word.text == BLOCK.name and self.most > 1:
            fix = "For several parallel paths, write sum, product or concat."
            return Diagnostic(self.word.span, f"{self.word} takes only one path.", fix)
        return None


def bracket_error(symbols: Sequence[Symbol]) -> Diagnostic | None:
    """Return the first error in the brackets of one alternative, or None if there is none."""
    join: OpenJoin | None = None  # the join that the next path would belong to
    unclosed: list[tuple[Symbol, OpenJoin]] = []  # a stack of each open ( with its join
    for symbol in symbols:
        text = symbol.text if isinstance(symbol, Mark) else ""
        if text == OPEN or (isinstance(symbol, NonTerminal) and symbol.paths):
            if not join:
                fix = f"Begin with sum, product, concat or block, as in {EXAMPLE}."
                return Diagnostic(symbol.span, "This parallel path has no join before it.", fix)
            if isinstance(symbol, NonTerminal):
                join.least, join.most = join.least + symbol.least, join.most + symbol.most
            else:
                join.least, join.most = join.least + 1, join.most + 1
                unclosed.append((symbol, join))
                join = None
        elif join and (error := join.error()):
            return error
        elif text == CLOSE:
            if not unclosed:
                return Diagnostic(symbol.span, "This ) has no matching (.", "Remove it.")
            _, join = unclosed.pop()
        else:
            join = OpenJoin(symbol) if isinstance(symbol, Mark) else None
    if unclosed:
        fix = (
            "Close it on the same line, before any |. If the path is long or has alternatives,"
            " give it a rule of its own."
        )
        return Diagnostic(unclosed[-1][0].span, "This ( has no matching ).", fix)
    return join.error() if join else None
