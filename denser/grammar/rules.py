"""The parts of a grammar, each with its place in the source."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

Number = int | float
OPEN, CLOSE = "(", ")"
COPIES = "copies"  # the type of a block that counts the copies of a repeated rule


class Span(NamedTuple):
    """A stretch of one line. Lines and columns count from 1; `end` is the column after it."""

    line: int
    column: int
    end: int


@dataclass(frozen=True)
class NonTerminal:
    """`<name>`: expand that rule. With a `length` it is repeated, from least to most times.

    `<name>{1,3}` draws each copy afresh. In `<name>*{1,3}` the copies share their genes.
    `(<name>){1,3}` makes each copy a path.
    """

    name: str
    span: Span
    length: tuple[int, int] | None = None
    shared: bool = False
    paths: bool = False

    def __str__(self) -> str:
        text = f"(<{self.name}>)" if self.paths else f"<{self.name}>"
        return text + (f"{'*' * self.shared}{{{self.least},{self.most}}}" if self.length else "")

    @property
    def least(self) -> int:
        return self.length[0] if self.length else 1

    @property
    def most(self) -> int:
        return self.length[1] if self.length else 1

    @cached_property
    def counter(self) -> "Block | None":
        """The number of its copies as a block, if that evolves."""
        if self.least == self.most:
            return None
        return Block(f"number of <{self.name}>", COPIES, 1, self.least, self.most, self.span)

    def draws(self, copies: int) -> int:
        """How many times the rule is expanded for so many `copies`."""
        return min(copies, 1) if self.shared else copies


@dataclass(frozen=True)
class Mark:
    """A word that shapes a phenotype: a join such as `sum`, or a path's `(` or `)`."""

    text: str
    span: Span

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Terminal:
    """`key:value`: a fixed word of the phenotype."""

    key: str
    value: str
    span: Span

    def __str__(self) -> str:
        return f"{self.key}:{self.value}"


@dataclass(frozen=True)
class Block:
    """`[key,type,count,low,high]`: `count` numbers that evolve between two included bounds."""

    key: str
    type: str
    count: int
    low: Number
    high: Number
    span: Span
    suffix: str = ""  # "x" for a relative width

    def __str__(self) -> str:
        bounds = f"{self.low}{self.suffix},{self.high}{self.suffix}"
        return f"[{self.key},{self.type},{self.count},{bounds}]"

    @property
    def whole(self) -> bool:
        return self.type in ("int", "int_power2", COPIES)

    def write(self, numbers: Iterable[Number]) -> str:
        """A gene's numbers as the key's value. Those of an `int_power2` are exponents."""
        return ",".join(f"{2**n if self.type == 'int_power2' else n}{self.suffix}" for n in numbers)

    def share(self, number: Number) -> float:
        """How far up its range a `number` lies, from 0 to 1."""
        scale = math.log if self.type == "logfloat" else float
        return (scale(number) - scale(self.low)) / ((scale(self.high) - scale(self.low)) or 1)


Symbol = NonTerminal | Terminal | Block | Mark
Alternative = tuple[Symbol, ...]


def spell(symbols: Iterable[object]) -> str:
    """Symbols or words as one line, with no space on the inner side of a bracket."""
    return " ".join(map(str, symbols)).replace("( ", "(").replace(" )", ")")


def blocks_of(alternative: Alternative) -> list[Block]:
    """All of it that evolves as numbers: its blocks, and how often its rules are repeated."""
    found = (s.counter if isinstance(s, NonTerminal) else s for s in alternative)
    return [symbol for symbol in found if isinstance(symbol, Block)]


def calls_of(alternative: Alternative) -> list[NonTerminal]:
    return [symbol for symbol in alternative if isinstance(symbol, NonTerminal)]


def rules_of(alternative: Alternative) -> list[str]:
    """The rules that it mentions."""
    return [call.name for call in calls_of(alternative)]


def certain_calls_of(alternative: Alternative) -> list[NonTerminal]:
    """Those that it cannot leave out."""
    return [call for call in calls_of(alternative) if call.least]


@dataclass(frozen=True)
class Rule:
    """`<name> ::= a | b`. A repeated alternative is kept: that is how it gains weight."""

    name: str
    alternatives: tuple[Alternative, ...]
    span: Span


@dataclass(frozen=True)
class Module:
    """A stretch of the outer level: from `least` to `most` units, each derived from `rule`."""

    rule: str
    least: int
    most: int

    def __str__(self) -> str:
        return f"<{self.rule}>{{{self.least},{self.most}}}"


@dataclass(frozen=True, order=True)
class Diagnostic:
    """A fault (`error`) or a remark (`note`) on a text, with the way to mend it."""

    span: Span
    problem: str
    fix: str
    severity: Literal["error", "note"] = "error"

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    @property
    def message(self) -> str:
        return f"{self.problem} {self.fix}"

    def format(self, source: str) -> str:
        label = "note: " if self.severity == "note" else ""
        return f"{source}:{self.line}:{self.column}: {label}{self.message}"
