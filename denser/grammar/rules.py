"""The parts of a grammar: rules, their alternatives, and the symbols in them.

A rule has one or more alternatives, and an alternative is a sequence of symbols. There are four
kinds of symbol:

- `NonTerminal`, such as `<padding>`, is replaced by an alternative of the rule with that name.
- `Terminal`, such as `act:relu`, is copied into the phenotype as it is.
- `Block`, such as `[stride,int,1,1,3]`, is a range from which evolution chooses a number.
- `Mark`, such as `sum` or `(`, arranges layers in parallel paths.

Every part remembers its position in the text, so that a message can point to it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

Number = int | float
OPEN, CLOSE = "(", ")"
COPIES = "copies"  # the type of the range that holds how often a rule is repeated


class Span(NamedTuple):
    """A position in a text: some characters on one line.

    Lines and columns count from 1. `end` is the column just after the last character.
    """

    line: int
    column: int
    end: int


@dataclass(frozen=True)
class NonTerminal:
    """A reference to a rule, such as `<features>`. The code also calls it a call of that rule.

    Attributes:
        name: The name of the rule, without the angle brackets.
        span: Its position in the grammar's text.
        length: The smallest and the largest number of copies, if the rule is repeated.
            `<name>{1,3}` makes 1 to 3 copies, and each copy has its own genes.
        shared: True for `<name>*{1,3}`, in which all copies share the same genes.
        paths: True for `(<name>){1,3}`, in which each copy is a parallel path.
    """

    name: str
    span: Span
    length: tuple[int, int] | None = None
    shared: bool = False
    paths: bool = False

    def __str__(self) -> str:
        text = f"(<{self.name}>)" if self.paths else f"<{self.name}>"
        if not self.length:
            return text
        star = "*" if self.shared else ""
        return f"{text}{star}{{{self.least},{self.most}}}"

    @property
    def least(self) -> int:
        """The smallest number of copies."""
        return self.length[0] if self.length else 1

    @property
    def most(self) -> int:
        """The largest number of copies."""
        return self.length[1] if self.length else 1

    @cached_property
    def counter(self) -> "Block | None":
        """The number of copies as a range, or None if that number is fixed.

        This lets a gene store and mutate the number of copies like any other integer.
        """
        if self.least == self.most:
            return None
        return Block(f"number of <{self.name}>", COPIES, 1, self.least, self.most, self.span)

    def draws(self, copies: int) -> int:
        """Return how often the rule must be expanded to make this number of `copies`.

        Copies that share their genes need only one expansion, which is then repeated.
        """
        return min(copies, 1) if self.shared else copies


@dataclass(frozen=True)
class Mark:
    """A symbol that arranges parallel paths: a join such as `sum`, or a round bracket."""

    text: str
    span: Span

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Terminal:
    """A fixed word of the form `key:value`, such as `layer:conv` or `act:relu`."""

    key: str
    value: str
    span: Span

    def __str__(self) -> str:
        return f"{self.key}:{self.value}"


@dataclass(frozen=True)
class Block:
    """A range from which evolution chooses numbers, written `[key,type,count,low,high]`.

    For example, `[stride,int,1,1,3]` becomes `stride:1`, `stride:2` or `stride:3`. Messages call
    this symbol a range, because a block in a network is a group of parallel paths.

    Attributes:
        key: The key that receives the numbers.
        type: "int", "float", "logfloat" for a float on a logarithmic scale, or "int_power2" for a
            power of two, whose bounds are exponents.
        count: How many numbers are chosen, such as 2 for the height and width of a filter.
        low: The smallest allowed number.
        high: The largest allowed number.
        span: Its position in the grammar's text.
        suffix: "x" if the numbers are relative widths, such as `2x`, and otherwise empty.
    """

    key: str
    type: str
    count: int
    low: Number
    high: Number
    span: Span
    suffix: str = ""

    def __str__(self) -> str:
        bounds = f"{self.low}{self.suffix},{self.high}{self.suffix}"
        return f"[{self.key},{self.type},{self.count},{bounds}]"

    @property
    def whole(self) -> bool:
        """Whether the numbers are integers."""
        return self.type in ("int", "int_power2", COPIES)

    def write(self, numbers: Iterable[Number]) -> str:
        """Return a gene's `numbers` as they appear after the key in a phenotype.

        The gene of an `int_power2` stores exponents, so its 5 is written as 32.
        """
        return ",".join(f"{2**n if self.type == 'int_power2' else n}{self.suffix}" for n in numbers)

    def share(self, number: Number) -> float:
        """Return the position of a `number` in the range, from 0 at `low` to 1 at `high`.

        For a `logfloat`, the position is measured on the logarithmic scale.
        """
        scale = math.log if self.type == "logfloat" else float
        return (scale(number) - scale(self.low)) / ((scale(self.high) - scale(self.low)) or 1)


Symbol = NonTerminal | Terminal | Block | Mark
Alternative = tuple[Symbol, ...]  # one of the choices of a rule; textbooks also say "production"


def spell(symbols: Iterable[object]) -> str:
    """Write `symbols` as one line of text, in the standard spelling.

    Symbols are separated by one space, except on the inner side of a round bracket.
    """
    return " ".join(map(str, symbols)).replace("( ", "(").replace(" )", ")")


def blocks_of(alternative: Alternative) -> list[Block]:
    """Return the ranges of an `alternative`, in the order in which a gene stores their numbers.

    They include the number of copies of each repeated rule, unless that number is fixed.
    """
    found = (s.counter if isinstance(s, NonTerminal) else s for s in alternative)
    return [symbol for symbol in found if isinstance(symbol, Block)]


def calls_of(alternative: Alternative) -> list[NonTerminal]:
    """Return the non-terminals of an `alternative`."""
    return [symbol for symbol in alternative if isinstance(symbol, NonTerminal)]


def rules_of(alternative: Alternative) -> list[str]:
    """Return the names of the rules that an `alternative` refers to."""
    return [call.name for call in calls_of(alternative)]


def certain_calls_of(alternative: Alternative) -> list[NonTerminal]:
    """Return the non-terminals that are always expanded, unlike `<name>{0,2}`."""
    return [call for call in calls_of(alternative) if call.least]


@dataclass(frozen=True)
class Rule:
    """One definition in a grammar: `<name> ::= a | b`.

    An alternative that is written twice is kept twice, so it is twice as likely to be sampled.
    """

    name: str
    alternatives: tuple[Alternative, ...]
    span: Span


@dataclass(frozen=True)
class Module:
    """One section of a genotype, which holds units of one kind.

    `<features>{1,4}` in the rule `<network>` is a module with the `rule` "features", and with at
    `least` 1 and at `most` 4 units.
    """

    rule: str
    least: int
    most: int

    def __str__(self) -> str:
        return f"<{self.rule}>{{{self.least},{self.most}}}"


@dataclass(frozen=True, order=True)
class Diagnostic:
    """An error in a grammar, or a note about it.

    Attributes:
        span: Where it is in the text.
        problem: A sentence that says what is wrong.
        fix: A sentence that says what to do about it.
        severity: An "error" makes the grammar unusable. A "note" does not.
    """

    span: Span
    problem: str
    fix: str
    severity: Literal["error", "note"] = "error"

    @property
    def line(self) -> int:
        """The line of the problem, counted from 1."""
        return self.span.line

    @property
    def column(self) -> int:
        """The column at which the problem starts, counted from 1."""
        return self.span.column

    @property
    def message(self) -> str:
        """The problem, followed by its fix."""
        return f"{self.problem} {self.fix}"

    def format(self, source: str) -> str:
        """Return the message as compilers print it: `source:line:column: message`."""
        label = "note: " if self.severity == "note" else ""
        return f"{source}:{self.line}:{self.column}: {label}{self.message}"
