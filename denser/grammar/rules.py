"""The parts of a grammar, each with its place in the source."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

Number = int | float


class Span(NamedTuple):
    """A stretch of one line. Lines and columns count from 1; `end` is the column after it."""

    line: int
    column: int
    end: int


@dataclass(frozen=True)
class NonTerminal:
    """`<name>`: expand that rule. In `<network>` alone it can have a length, `<name>{1,8}`."""

    name: str
    span: Span
    length: tuple[int, int] | None = None

    def __str__(self) -> str:
        return f"<{self.name}>"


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

    def __str__(self) -> str:
        return f"[{self.key},{self.type},{self.count},{self.low},{self.high}]"

    @property
    def whole(self) -> bool:
        return self.type in ("int", "int_power2")

    def write(self, numbers: Iterable[Number]) -> str:
        """A gene's numbers as the key's value. Those of an `int_power2` are exponents."""
        return ",".join(str(2**n if self.type == "int_power2" else n) for n in numbers)

    def read(self, value: str) -> tuple[Number, ...]:
        """The inverse of `write`, or a ValueError."""
        numbers = tuple((int if self.whole else float)(text) for text in value.split(","))
        if self.type == "int_power2":
            numbers = tuple(int(n).bit_length() - 1 for n in numbers)
            if self.write(numbers) != value:
                raise ValueError(value)
        return numbers


Symbol = NonTerminal | Terminal | Block
Alternative = tuple[Symbol, ...]


def spell(alternative: Alternative) -> str:
    return " ".join(str(symbol) for symbol in alternative)


def blocks_of(alternative: Alternative) -> list[Block]:
    return [symbol for symbol in alternative if isinstance(symbol, Block)]


def rules_of(alternative: Alternative) -> list[str]:
    return [symbol.name for symbol in alternative if isinstance(symbol, NonTerminal)]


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
