"""A checked grammar: the whole search space in one value."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from denser.errors import DenserError
from denser.grammar import reporting, structure, suitability
from denser.grammar.parser import LONGEST_TEXT, parse
from denser.grammar.rules import Diagnostic, Module, Rule, Span, Terminal, spell
from denser.grammar.vocabulary import Vocabulary
from denser.layers import Kind, Shape
from denser.wording import printable, suggest

if TYPE_CHECKING:
    from denser.genotype import Genotype
    from denser.network import Phenotype

DEFAULT_GRAMMAR = "image"
SHIPPED_FOLDER = Path(str(resources.files("denser.grammars")))


class GrammarError(DenserError):
    """A grammar has faults. `diagnostics` holds them all."""

    def __init__(self, name: str, diagnostics: list[Diagnostic]) -> None:
        super().__init__("\n".join(d.format(name) for d in diagnostics if d.severity == "error"))
        self.diagnostics = diagnostics


@dataclass(frozen=True)
class Analysis:
    """What can be said of a text, even of one with faults."""

    rules: dict[str, Rule]
    modules: tuple[Module, ...]
    diagnostics: list[Diagnostic]
    kinds_in_rule: dict[str, set[Kind]] = field(default_factory=dict)  # whose keys it can write
    outputs: set[Terminal] = field(default_factory=set)  # the `layer:fc` words that end networks

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]


def analyse(text: str) -> Analysis:
    """Run all checks on a grammar's text. This never raises."""
    parsed = parse(text)
    rules = parsed.rules
    if len(rules) > structure.MOST_RULES:
        problem = f"The grammar has {len(rules):,} rules."
        parsed.fault(Span(1, 1, 2), problem, f"The limit is {structure.MOST_RULES}.")
        rules = {}
    if not rules and parsed.diagnostics:
        cause = reporting.one_for_all(parsed.diagnostics, parsed)
        return Analysis({}, (), [cause] if cause else parsed.diagnostics)

    modules, outer_faults = structure.outer_level(rules)
    words = Vocabulary(rules, modules, parsed.damaged_lines, whole=not outer_faults)
    in_rules = [
        *parsed.diagnostics,
        *structure.check_references(rules),
        *structure.check_endings(rules, modules),
        *structure.check_repetitions(rules),
    ]
    found = sorted(
        [
            *reporting.excused(in_rules, parsed, structure.used_rules(rules, modules)),
            *outer_faults,
            *words.faults.values(),
            *structure.check_use(rules, modules),
        ]
    )
    cause = reporting.one_for_all(found, parsed)
    found = [cause] if cause else found
    return Analysis(rules, tuple(modules), found, words.kinds_in_rule, words.outputs)


def shipped_grammars() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED_FOLDER.glob("*.grammar"))}


def read_source(source: str | Path) -> str:
    """The text of a shipped grammar, or of a file."""
    shipped = shipped_grammars()
    path = shipped.get(source, Path(source)) if isinstance(source, str) else source
    if not os.path.isfile(path.expanduser()):  # noqa: PTH113  Path.is_file raises on long names
        raise DenserError(
            f"{source!s:.200} is neither a file nor a shipped grammar."
            f" {suggest(str(source), shipped)}"
        )
    return read_text(path)


def read_text(path: Path) -> str:
    """A user's text file, up to just past the longest that the parsers take."""
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            return file.read(LONGEST_TEXT + 1)
    except UnicodeDecodeError:
        raise DenserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise DenserError(f"Cannot read {path}: {error.strerror}.") from None


class Grammar:
    """Rules without faults. Get one from `Grammar.load` or `Grammar.parse`.

    Two grammars are equal when they say the same, whatever their comments and spacing.
    """

    def __init__(self, text: str, name: str) -> None:
        self._analysis = analyse(text)
        if self._analysis.errors:
            raise GrammarError(name, self._analysis.diagnostics)
        self.text = text
        self.name = printable(name)
        self.rules = self._analysis.rules
        self.modules = self._analysis.modules
        self.fewest_expansions = structure.fewest_expansions(self.rules)

    @classmethod
    def parse(cls, text: str, name: str = "grammar") -> "Grammar":
        """Read a `text`, or raise a `GrammarError` with all its faults. Messages use the `name`."""
        return cls(text, name)

    @classmethod
    def load(cls, source: "str | Path | Grammar" = DEFAULT_GRAMMAR) -> "Grammar":
        """Read a `source`: a shipped grammar's name, or a file's path."""
        if isinstance(source, Grammar):
            return source
        return cls(read_source(source), Path(source).name)

    def check(self, shape: Shape, outputs: int) -> list[Diagnostic]:
        """All that can be said of it for data of this shape, with this many outputs."""
        return sorted(
            [
                *self._analysis.diagnostics,
                *suitability.check_layers(self.layer_words, shape),
                *suitability.check_output(self.rules, self._analysis.outputs, outputs),
            ]
        )

    def encode(self, phenotype: "str | Path | Phenotype") -> "Genotype":
        """Find genes with which this grammar gives a network.

        Keys may stand in another order, and those at their defaults may be left out. A network
        without a learning unit gets one from the middle of the grammar's ranges.

        Args:
            phenotype: The network's text, or its file.

        Raises:
            denser.Misfit: It says which layer no rule can give, and what is in the way.

        Example:
            >>> Grammar.load("table").encode("layer:fc num-units:32 act:relu layer:fc")
        """
        from denser.network.encoding import encode  # that package builds on this one

        return encode(self, phenotype)

    @cached_property
    def layer_words(self) -> list[Terminal]:
        """Each `layer:...` in the rules that are in use."""
        used = structure.used_rules(self.rules, self.modules)
        options = (
            o for name, rule in self.rules.items() if name in used for o in rule.alternatives
        )
        return [s for o in options for s in o if isinstance(s, Terminal) and s.key == "layer"]

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """For each rule, its alternatives in a standard spelling."""
        return {name: list(map(spell, rule.alternatives)) for name, rule in self.rules.items()}

    @cached_property
    def meaning(self) -> dict[str, str]:
        """Each rule in a standard spelling, with the outer level written out."""
        meaning = {name: " | ".join(texts) for name, texts in self.spellings.items()}
        return meaning | {structure.OUTER_RULE: " ".join(map(str, self.modules))}

    def differences(self, other: "Grammar") -> list[str]:
        """What `other` says differently, one sentence a rule."""
        mine, theirs = self.meaning, other.meaning
        return [
            f"<{name}> is new" if name not in mine
            else f"<{name}> is gone" if name not in theirs
            else f"<{name}> was '{mine[name]}' and is now '{theirs[name]}'"
            for name in mine | theirs
            if mine.get(name) != theirs.get(name)
        ]  # fmt: skip

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grammar) and self.meaning == other.meaning

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Grammars are the keys of caches that a search reads for every child."""
        return hash(frozenset(self.meaning.items()))

    def __repr__(self) -> str:
        return f"<Grammar {self.name}: {len(self.rules)} rules>"

    def __str__(self) -> str:
        return self.text
