"""The keys of layers and optimisers, and the values that each accepts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from denser.wording import suggest

Properties = dict[str, Any]

LARGEST_VALUE = 10**9
ALL = "all"  # the extent of a window that spans a whole axis of its input


@dataclass(frozen=True)
class Key:
    """What may follow `name:` in a grammar."""

    name: str
    summary: str
    default: Any = None
    required: bool = False

    @property
    def options(self) -> tuple[str, ...]:
        """The values of a closed choice; none for a number."""
        return ()

    @property
    def accepts(self) -> str:
        return " or ".join(self.options)

    def read(self, text: str) -> Any:
        """The value that `text` stands for. A ValueError says what was expected."""
        raise NotImplementedError

    def spell(self, text: str) -> str:
        """How a phenotype writes the value `text`."""
        return text


@dataclass(frozen=True)
class Word(Key):
    """Any text."""

    def read(self, text: str) -> str:
        return text


@dataclass(frozen=True)
class Choice(Key):
    """One of a few words."""

    among: tuple[str, ...] = ()

    @property
    def options(self) -> tuple[str, ...]:
        return self.among

    def read(self, text: str) -> Any:
        if text not in self.options:
            raise ValueError(suggest(text, self.options))
        return text


@dataclass(frozen=True)
class Flag(Choice):
    """True or False, in any letter case."""

    among: tuple[str, ...] = ("True", "False")

    def read(self, text: str) -> bool:
        return bool(super().read(self.spell(text)) == "True")

    def spell(self, text: str) -> str:
        return text.capitalize()


@dataclass(frozen=True)
class Whole(Key):
    """A whole number."""

    least: int = 1

    @property
    def accepts(self) -> str:
        return f"a whole number from {self.least}"

    def read(self, text: str) -> Any:
        if not (text.isdecimal() and len(text) <= 10 and self.least <= int(text) <= LARGEST_VALUE):
            raise ValueError(f"Expected {self.accepts}, up to a billion.")
        return int(text)


@dataclass(frozen=True)
class Times:
    """A relative width, such as `4x`. It becomes a number once the input is known."""

    factor: float

    def of(self, channels: int) -> int:
        """So many times these `channels`, to the nearest whole number, and 1 at least."""
        return max(math.floor(self.factor * channels + 0.5), 1)

    def __format__(self, spec: str) -> str:
        return str(self)

    def __str__(self) -> str:
        return f"{self.factor:g}x"


@dataclass(frozen=True)
class Width(Whole):
    """A number of filters or neurons, or a multiple of the input's channels, such as `4x`."""

    @property
    def accepts(self) -> str:
        return f"{super().accepts}, or a relative width such as 0.5x"

    def read(self, text: str) -> int | Times:
        if not text.endswith("x"):
            return super().read(text)
        try:
            return Times(FACTOR.read(text.removesuffix("x")))
        except ValueError:
            raise ValueError(f"Before the x, write {FACTOR.accepts}, as in 0.5x.") from None


@dataclass(frozen=True)
class Window(Whole):
    """An extent along each axis. On an image, `3` means 3×3, and `3,5` means 3×5.

    If the window `may_span`, `3,all` means 3 rows of the whole width, whatever that width is.
    """

    axes: int = 2
    may_span: bool = False

    @property
    def accepts(self) -> str:
        two = ", or two for height and width, such as 1,7" if self.axes == 2 else ""
        span = f"; {ALL} spans a whole axis" if self.may_span else ""
        return f"one whole number from 1{two}{span}"

    def read(self, text: str) -> tuple[int | str, ...]:
        if self.axes == 1:
            return (self.extent(text),)
        height, comma, width = text.partition(",")
        return self.extent(height), self.extent(width if comma else height)

    def extent(self, text: str) -> int | str:
        return ALL if self.may_span and text == ALL else super().read(text)


@dataclass(frozen=True)
class Real(Key):
    """A number between two bounds."""

    least: float = 0.0
    most: float = math.inf

    @property
    def accepts(self) -> str:
        least = f" from {self.least:g}" if self.least > -math.inf else ""
        most = f" to {self.most:g}" if self.most < math.inf else ""
        return f"a number{least}{most}"

    def read(self, text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and self.least <= value <= self.most):
            raise ValueError(f"Expected {self.accepts}.")
        return value


@dataclass(frozen=True)
class Reals(Real):
    """One or more numbers, separated by commas."""

    @property
    def accepts(self) -> str:
        return "numbers, separated by commas"

    def read(self, text: str) -> tuple[float, ...]:  # type: ignore[override]
        one = Real(self.name, self.summary, least=self.least, most=self.most)
        return tuple(map(one.read, text.split(",")))


FACTOR = Real("factor", "of a relative width", least=0.001, most=1000)


def resolved(value: Any, shape: Sequence[int], channels: int) -> Any:
    """Turn a relative width, or a window that spans an axis of the `shape`, into numbers."""
    if isinstance(value, Times):
        return value.of(channels)
    if isinstance(value, tuple) and len(value) == len(shape) - 1:
        pairs = zip(value, shape, strict=False)
        return tuple(size if extent == ALL else extent for extent, size in pairs)
    return value


def defaults(keys: Sequence[Key]) -> Properties:
    return {key.name: key.default for key in keys}
