"""Reads the text of a phenotype into parts. An error is raised with its line and column."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from denser.errors import DenserError
from denser.grammar.parser import LINE_BREAK, LONGEST_TEXT, stray_character
from denser.grammar.rules import CLOSE, OPEN
from denser.layers import JOINS, OPENERS, find_kind, unknown_kind
from denser.layers.joins import BLOCK
from denser.network.part import IMAGE, Part
from denser.wording import suggest

MARKS = (OPEN, CLOSE, *JOINS)
AFTER_LAYERS = ("augment", "learning")
DEEPEST_PATH = 200
SHORTENED = "... shortened, checksum"  # in the excerpt of a phenotype that is past these limits
# A bracket is a word of its own, unless it is closed within a value, as in mode:f(x).
TERM = re.compile(r"[^\s():]+:(?:[^\s()]|\([^\s()]*\))+|[^\s()]+|[()]")


class Term(NamedTuple):
    key: str
    value: str
    line: int
    column: int


class PhenotypeError(DenserError):
    def __init__(self, term: Term, message: str) -> None:
        super().__init__(f"{term.line}:{term.column}: {message}")


def read_terms(text: str) -> list[Term]:
    if len(text) > LONGEST_TEXT:
        raise DenserError(f"1:1: The phenotype is longer than {LONGEST_TEXT:,} characters.")
    if SHORTENED in text:
        raise DenserError(
            "1:1: This network is invalid: its phenotype is too long or too deeply nested, so only"
            " the beginning was kept. Choose another network."
        )
    terms = []
    for number, line in enumerate(LINE_BREAK.split(text), start=1):
        for match in TERM.finditer(line.partition("#")[0]):
            key, _, value = match[0].partition(":")
            terms.append(Term(key, value, number, match.start() + 1))
            if stray := stray_character(match[0]):
                raise PhenotypeError(terms[-1], f"This word has {stray}. Type it again.")
            if not (key and value) and match[0] not in MARKS:
                raise PhenotypeError(terms[-1], f"Expected key:value, not {match[0][:80]}.")
    return terms


def read_parts(text: str) -> list[Part]:
    terms = read_terms(text)
    starts = [n for n, term in enumerate(terms) if not n or term.key in OPENERS or not term.value]
    reader = Reader(terms)
    for start, end in pairwise([*starts, len(terms)]):
        reader.read(range(start, end))
    return reader.finish()


class Reader:
    """Gathers the parts of a text, and keeps track of the paths that are open."""

    def __init__(self, terms: list[Term]) -> None:
        self.terms = terms
        self.parts: list[Part] = []
        self.join: Part | None = None  # the join that the next path would belong to
        self.unclosed: list[tuple[Term, Part, int]] = []  # each (, its join, and its first layer

    def read(self, words: range) -> None:
        """Take a layer, a join or a bracket, with the keys that follow it."""
        head = self.terms[words.start]
        if self.parts and self.parts[-1].opener == "learning":
            raise PhenotypeError(head, "learning:... and its keys must come last.")
        if self.parts and self.parts[-1].opener == "augment" and head.key not in AFTER_LAYERS:
            raise PhenotypeError(head, "augment:... must come after the last layer.")
        if head.value and head.key not in OPENERS:
            raise PhenotypeError(
                head, f"{head.key} does not belong to any layer. Begin with layer:..."
            )
        if head.key == OPEN:
            self.open_path(head)
        elif head.key == CLOSE:
            self.close_path(head)
        else:
            self.end_join()
            part = read_part(self.terms, words, len(self.parts))
            if self.unclosed and ("input" in part.given or not part.is_layer):
                problem = "A parallel path cannot contain input:, augment: or learning:."
                raise PhenotypeError(head, problem)
            if part.opener == "join":
                self.join = part
            else:
                self.parts.append(part)
            return
        if words[1:]:
            self.read(words[1:])  # which says that these keys have no layer

    def open_path(self, bracket: Term) -> None:
        if not self.join:
            problem = f"A parallel path needs a join before it: {', '.join(JOINS)}."
            raise PhenotypeError(bracket, problem)
        if self.join.kind == BLOCK.name and self.join.paths:
            raise PhenotypeError(bracket, "block takes only one path.")
        if len(self.unclosed) == DEEPEST_PATH:
            raise PhenotypeError(bracket, f"Blocks can be nested {DEEPEST_PATH} deep at most.")
        self.unclosed.append((bracket, self.join, len(self.parts)))
        self.join = None

    def close_path(self, bracket: Term) -> None:
        self.end_join()
        if not self.unclosed:
            raise PhenotypeError(bracket, "This ) has no matching (. Remove it.")
        _, join, first = self.unclosed.pop()
        if first == len(self.parts):
            raise PhenotypeError(bracket, "This path is empty. Write layer:identity in it.")
        self.join = replace(join, paths=(*join.paths, len(self.parts) - first))

    def end_join(self) -> None:
        if self.join and not self.join.paths:
            problem = (
                f"{self.join.kind} has no parallel path. Write each path in brackets after it."
            )
            raise PhenotypeError(self.terms[self.join.words.start], problem)
        self.parts += [self.join] if self.join else []
        self.join = None

    def finish(self) -> list[Part]:
        """All parts, once the text has ended."""
        self.end_join()
        if self.unclosed:
            raise PhenotypeError(self.unclosed[-1][0], "This ( has no matching ).")
        return self.parts


def read_part(terms: list[Term], words: range, index: int) -> Part:
    head, *rest = terms[words.start : words.stop]
    if head.value:
        opener, kind, name = head.key, find_kind(head.key, head.value), f"{head.key}:{head.value}"
    else:
        opener, kind, name = "join", JOINS[head.key], head.key
    if not kind:
        raise PhenotypeError(head, " ".join(unknown_kind(head.key, head.value)))

    given: dict[str, str] = {}
    for term in rest:
        key = kind.key(term.key)
        term = term._replace(key=key.name, value=key.spell(term.value)) if key else term
        if term.key in given:
            raise PhenotypeError(term, f"{name} gets {term.key} twice. Remove one.")
        if term.key == "input" and opener not in AFTER_LAYERS:
            if not set(term.value.split(",")) <= {str(n) for n in range(IMAGE, index)}:
                raise PhenotypeError(
                    term,
                    f"input must list earlier layers, from -1 to {index - 1}, not {term.value}."
                    " It writes the data as -1, and layer 1 of the graph as 0.",
                )
        elif key is None:
            fix = (
                suggest(term.key, [k.name for k in kind.keys]) if kind.keys else "It takes no keys."
            )
            raise PhenotypeError(term, f"{name} has no key {term.key}. {fix}")
        else:
            try:
                key.read(term.value)
            except ValueError as error:
                raise PhenotypeError(term, f"{key.name} cannot be {term.value}. {error}") from None
        given[term.key] = term.value

    # The output layer may leave its size to the data.
    is_output = words.stop == len(terms) or terms[words.stop].key in AFTER_LAYERS
    for key in kind.keys:
        if key.required and key.name not in given and not (is_output and key.name == "num-units"):
            raise PhenotypeError(head, f"{name} needs the key {key.name}: {key.accepts}.")
    return Part(opener, kind.name, given, words)
