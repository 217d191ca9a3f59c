"""A network and its training as text: `layer:conv num-filters:32 ... learning:adam lr:0.001`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from denser.errors import DenserError
from denser.grammar import SHIPPED_FOLDER, read_text
from denser.grammar.parser import LINE_BREAK, LONGEST_TEXT, stray_character
from denser.layers import NOUNS, OPENERS, Kind, Properties, defaults, find_kind
from denser.wording import suggest

IMAGE = -1  # the network's input, in a layer's list of inputs
DEFAULT_LEARNING = "learning:adam"


class Term(NamedTuple):
    key: str
    value: str
    line: int
    column: int


class PhenotypeError(DenserError):
    def __init__(self, term: Term, message: str) -> None:
        super().__init__(f"{term.line}:{term.column}: {message}")


@dataclass(frozen=True)
class Part:
    """One layer, or the learning algorithm."""

    opener: str  # "layer" or "learning"
    kind: str
    given: dict[str, str]  # the keys as they were written
    words: range = range(0)  # its stretch of the phenotype's words

    @property
    def definition(self) -> Kind:
        return OPENERS[self.opener][self.kind]

    @property
    def properties(self) -> Properties:
        """All its keys with their values, defaults included."""
        keys = self.definition.keys
        given = {key.name: key.read(self.given[key.name]) for key in keys if key.name in self.given}
        return defaults(keys) | given

    def inputs(self, index: int) -> tuple[int, ...]:
        """The layers that feed it as layer `index`: the one before, unless `input:` says more."""
        return tuple(int(n) for n in self.given.get("input", str(index - 1)).split(","))

    def fed_by(self, sources: Sequence[int], index: int) -> "Part":
        """The same layer with other inputs, as layer `index`."""
        given = {key: value for key, value in self.given.items() if key != "input"}
        if list(sources) != [index - 1]:
            given["input"] = ",".join(map(str, sources))
        return replace(self, given=given)

    def __str__(self) -> str:
        keys = (f"{key}:{value}" for key, value in self.given.items())
        return " ".join([f"{self.opener}:{self.kind}", *keys])


@dataclass(frozen=True)
class Phenotype:
    layers: tuple[Part, ...]
    learning: Part

    @classmethod
    def parse(cls, text: str) -> "Phenotype":
        """Read Fast-DENSER's text form. Without a learning part, Adam's defaults apply."""
        parts = read_parts(text)
        layers = tuple(part for part in parts if part.opener == "layer")
        if not layers:
            raise DenserError("1:1: The phenotype has no layer. Begin one with layer:...")
        learning = parts[-1] if parts[-1].opener == "learning" else None
        return cls(layers, learning or read_parts(DEFAULT_LEARNING)[0])

    @property
    def parts(self) -> list[Part]:
        return [*self.layers, self.learning]

    def __str__(self) -> str:
        return " ".join(map(str, self.parts))


def read_parts(text: str) -> list[Part]:
    if len(text) > LONGEST_TEXT:
        raise DenserError(f"1:1: The phenotype is longer than {LONGEST_TEXT:,} characters.")
    terms = []
    for number, line in enumerate(LINE_BREAK.split(text), start=1):
        for match in re.finditer(r"\S+", line.partition("#")[0]):
            key, _, value = match[0].partition(":")
            terms.append(Term(key, value, number, match.start() + 1))
            if stray := stray_character(match[0]):
                raise PhenotypeError(terms[-1], f"This word has {stray}. Type it again.")
            if not (key and value):
                raise PhenotypeError(terms[-1], f"Expected key:value, not {match[0][:80]}.")
    if terms and terms[0].key not in OPENERS:
        raise PhenotypeError(terms[0], f"{terms[0].key} belongs to no layer. Begin with layer:...")

    starts = [index for index, term in enumerate(terms) if term.key in OPENERS]
    parts: list[Part] = []
    for start, end in zip(starts, [*starts[1:], len(terms)], strict=False):
        if parts and parts[-1].opener == "learning":
            raise PhenotypeError(terms[start], "Only its keys can follow learning:... Put it last.")
        parts.append(read_part(terms, range(start, end), index=len(parts)))
    return parts


def read_part(terms: list[Term], words: range, index: int) -> Part:
    head, *rest = terms[words.start : words.stop]
    kind, name = find_kind(head.key, head.value), f"{head.key}:{head.value}"
    if not kind:
        problem = f"Unknown {NOUNS[head.key]} {head.value}."
        raise PhenotypeError(head, f"{problem} {suggest(head.value, OPENERS[head.key])}")

    given: dict[str, str] = {}
    for term in rest:
        key = kind.key(term.key)
        term = term._replace(key=key.name) if key else term  # our name for it
        if term.key in given:
            raise PhenotypeError(term, f"{name} gets {term.key} twice. Remove one.")
        if term.key == "input" and head.key == "layer":
            if not set(term.value.split(",")) <= {str(n) for n in range(IMAGE, index)}:
                expected = f"earlier layers, from -1 (the image) to {index - 1}"
                raise PhenotypeError(term, f"input must list {expected}, not {term.value}.")
        elif key is None:
            fix = suggest(term.key, [k.name for k in kind.keys]) if kind.keys else "It takes none."
            raise PhenotypeError(term, f"{name} has no key {term.key}. {fix}")
        else:
            try:
                key.read(term.value)
            except ValueError as error:
                raise PhenotypeError(term, f"{key.name} cannot be {term.value}. {error}") from None
        given[term.key] = term.value

    # The output layer may leave its size to the data.
    is_output = all(term.key != "layer" for term in terms[words.stop :])
    for key in kind.keys:
        if key.required and key.name not in given and not (is_output and key.name == "num-units"):
            raise PhenotypeError(head, f"{name} lacks {key.name}: {key.accepts}.")
    return Part(head.key, kind.name, given, words)


def load_phenotype(source: str | Path) -> tuple[str, Phenotype]:
    """A name for it, and the phenotype: from a text, a file, or `talk`, the talk's network."""
    if isinstance(source, str) and "layer:" in source:
        return "phenotype", Phenotype.parse(source)
    path = SHIPPED_FOLDER / "talk.network" if source == "talk" else Path(source)
    text = read_text(path)
    try:
        return path.stem, Phenotype.parse(text)
    except DenserError as error:
        raise DenserError(f"{source}:{error}") from None
