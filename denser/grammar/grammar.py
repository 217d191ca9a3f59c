"""The class `Grammar`, and the functions that read a grammar and run all checks on it."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from denser.errors import DenserError
from denser.grammar import reporting, structure, suitability
from denser.grammar.parser import LONGEST_TEXT, parse
from denser.grammar.rules import Block, Diagnostic, Module, Rule, Span, Symbol, Terminal, spell
from denser.grammar.vocabulary import Vocabulary
from denser.layers import Kind, Shape
from denser.layers.kind import plain
from denser.layers.neuron import WEIGHT_KEYS
from denser.layers.registry import is_neuron, is_stem
from denser.wording import printable, suggest

if TYPE_CHECKING:
    from denser.genotype import Genotype
    from denser.network import Phenotype

DEFAULT_GRAMMAR = "image"
SHIPPED_FOLDER = Path(str(resources.files("denser.grammars")))


class GrammarError(DenserError):
    """Raised when a grammar has errors. The message lists each error with its line and column.

    Attributes:
        diagnostics: All errors and notes. Each has a `line`, a `column` and a `message`.
    """

    def __init__(self, name: str, diagnostics: list[Diagnostic]) -> None:
        super().__init__("\n".join(d.format(name) for d in diagnostics if d.severity == "error"))
        self.diagnostics = diagnostics


@dataclass(frozen=True)
class Analysis:
    """Everything that is known about the text of a grammar, even if the text has errors.

    Attributes:
        rules: The rules that could be read, by name.
        modules: The modules of the outer level.
        diagnostics: The errors and notes, in the order of the text.
        kinds_in_rule: For each rule, the layers and optimisers to which it can give keys.
        outputs: The words `layer:fc` that can be a network's output layer.
        continuations: The modules that only add keys to the layer of the module before them.
    """

    rules: dict[str, Rule]
    modules: tuple[Module, ...]
    diagnostics: list[Diagnostic]
    kinds_in_rule: dict[str, set[Kind]] = field(default_factory=dict)
    outputs: set[Terminal] = field(default_factory=set)
    continuations: set[str] = field(default_factory=set)

    @property
    def errors(self) -> list[Diagnostic]:
        """The diagnostics that are errors, without the notes."""
        return [found for found in self.diagnostics if found.severity == "error"]


def analyse(text: str) -> Analysis:
    """Parse a grammar's `text`, and run all checks that need no data. Errors are not raised."""
    parsed = parse(text)
    rules = parsed.rules
    if len(rules) > structure.MOST_RULES:
        problem = f"The grammar has {len(rules):,} rules."
        parsed.add_error(Span(1, 1, 2), problem, f"The limit is {structure.MOST_RULES}.")
        rules = {}
    if not rules and parsed.diagnostics:
        cause = reporting.single_cause(parsed.diagnostics, parsed)
        return Analysis({}, (), [cause] if cause else parsed.diagnostics)

    modules, outer_errors = structure.outer_level(rules)
    words = Vocabulary(rules, modules, parsed.damaged_lines, whole=not outer_errors)
    in_rules = [
        *parsed.diagnostics,
        *structure.check_references(rules),
        *structure.check_endings(rules, modules),
        *structure.check_repetitions(rules),
    ]
    found = sorted(
        [
            *reporting.soften_unused(in_rules, parsed, structure.used_rules(rules, modules)),
            *outer_errors,
            *words.errors.values(),
            *structure.check_use(rules, modules),
        ]
    )
    cause = reporting.single_cause(found, parsed)
    found = [cause] if cause else found
    return Analysis(
        rules, tuple(modules), found, words.kinds_in_rule, words.outputs, words.continuations
    )


def shipped_grammars() -> dict[str, Path]:
    """Return the files of the grammars that come with denser, by name."""
    return {path.stem: path for path in sorted(SHIPPED_FOLDER.glob("*.grammar"))}


def read_source(source: str | Path) -> str:
    """Return the text of a `source`, which is a shipped grammar's name or a file's path."""
    shipped = shipped_grammars()
    path = shipped.get(source, Path(source)) if isinstance(source, str) else source
    if not os.path.isfile(path.expanduser()):  # noqa: PTH113  Path.is_file raises on long names
        raise DenserError(
            f"{source!s:.200} is neither a file nor a shipped grammar."
            f" {suggest(str(source), shipped)}"
        )
    return read_text(path)


def read_text(path: Path, longest: int = LONGEST_TEXT) -> str:
    """Return the text of a user's file.

    Reading stops one character after the `longest` text, so the caller can report it as too long.
    """
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            return file.read(longest + 1)
    except UnicodeDecodeError:
        raise DenserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise DenserError(f"Cannot read {path}: {error.strerror}.") from None


class Grammar:
    """A list of rules that describes which networks may exist.

    Get one from `Grammar.load` or `Grammar.parse`. Both check the text, so a `Grammar` never has
    errors. Two grammars are equal if they have the same rules, whatever their comments and spacing.

    Attributes:
        text: The text, with its comments.
        name: The name that messages use for the grammar.
        rules: The rules, by name.
        modules: The modules of the outer level, in order.
        continuations: The names of the modules that only add keys to the layer before them.
        fewest_expansions: For each rule, the number of expansions in its shortest derivation.
    """

    def __init__(self, text: str, name: str) -> None:
        self._analysis = analyse(text)
        if self._analysis.errors:
            raise GrammarError(name, self._analysis.diagnostics)
        self.text = text
        self.name = printable(name)
        self.rules = self._analysis.rules
        self.modules = self._analysis.modules
        self.continuations = self._analysis.continuations
        self.fewest_expansions = structure.fewest_expansions(self.rules)

    @classmethod
    def parse(cls, text: str, name: str = "grammar") -> "Grammar":
        """Read a grammar from a string.

        Args:
            text: The rules.
            name: The name that messages use for the grammar.

        Raises:
            denser.GrammarError: If the text has errors. It lists all of them.
        """
        return cls(text, name)

    @classmethod
    def load(cls, source: "str | Path | Grammar" = DEFAULT_GRAMMAR) -> "Grammar":
        """Read a shipped grammar, or a grammar file.

        Args:
            source: The name of a shipped grammar, such as "small-cnn", or the path of a file. A
                `Grammar` is returned as it is.

        Raises:
            denser.GrammarError: If the text has errors. It lists all of them.
        """
        if isinstance(source, Grammar):
            return source
        if not isinstance(source, str | os.PathLike):
            raise DenserError(
                f"A grammar was expected, as a name, a path or a Grammar, but a"
                f" {type(source).__name__} was given. Check the order of the arguments."
            )
        return cls(read_source(source), Path(source).name)

    def check(self, shape: Shape, outputs: int) -> list[Diagnostic]:
        """Check the grammar against a data set.

        Args:
            shape: The shape of one example, such as (28, 28, 1).
            outputs: The number of classes, or 1 to predict a number.

        Returns:
            The errors and notes, in the order of the text. An error here means that a layer cannot
            be used, such as a layer for images on signals.
        """
        return sorted(
            [
                *self._analysis.diagnostics,
                *suitability.check_layers(self.layer_words, shape),
                *suitability.check_augmentations(self.augment_words, shape),
                *suitability.check_weights(self._weight_symbols(), shape, outputs),
                *suitability.check_output(self.rules, self._analysis.outputs, outputs),
            ]
        )

    def encode(self, phenotype: "str | Path | Phenotype") -> "Genotype":
        """Find a genotype that decodes to a given network. This is the reverse of decoding.

        The keys of a layer may be in any order, and keys with their default value may be left out.
        A network without a learning unit gets one from the middle of the grammar's ranges.

        Args:
            phenotype: The network's text, or the path of a file that holds the text.

        Raises:
            denser.Misfit: If the network is not valid in this grammar. The message says which layer
                the grammar cannot produce, and why.

        Examples:
            >>> Grammar.load("table").encode("layer:robust-scale limit:4 layer:fc")
        """
        from denser.network.encoding import encode  # here, because that package imports this one

        return encode(self, phenotype)

    @cached_property
    def layer_words(self) -> list[Terminal]:
        """Every word of the form `layer:...` in the rules that are used."""
        return [s for s in self._symbols() if isinstance(s, Terminal) and s.key == "layer"]

    @cached_property
    def augment_words(self) -> list[Terminal]:
        """Every word of the form `augment:...` in the rules that are used."""
        return [s for s in self._symbols() if isinstance(s, Terminal) and s.key == "augment"]

    @property
    def has_stem(self) -> bool:
        """Whether its networks can have a pretrained stem."""
        return any(is_stem(plain(word.value)) for word in self.layer_words)

    @cached_property
    def has_weights(self) -> bool:
        """Whether its genes hold the weights of neurons, so that its networks need no training."""
        return any(is_neuron(plain(word.value)) for word in self.layer_words)

    def holds_weights(self, block: Block) -> bool:
        """Whether this range (`block`) of the grammar holds real-valued weights of a neuron."""
        return self.has_weights and block.key in WEIGHT_KEYS and not block.whole

    def _weight_symbols(self) -> list[Terminal | Block]:
        symbols = self._symbols() if self.has_weights else []
        return [s for s in symbols if isinstance(s, Terminal | Block) and s.key in WEIGHT_KEYS]

    @cached_property
    def keys(self) -> set[str]:
        """The keys that occur in the rules that are used, such as "layer" and "early-stop"."""
        return {plain(s.key) for s in self._symbols() if isinstance(s, Terminal | Block)}

    def _symbols(self) -> list[Symbol]:
        used = structure.used_rules(self.rules, self.modules)
        rules = (rule for name, rule in self.rules.items() if name in used)
        return [symbol for rule in rules for option in rule.alternatives for symbol in option]

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """For each rule, the list of its alternatives as text, with standard spacing."""
        return {name: list(map(spell, rule.alternatives)) for name, rule in self.rules.items()}

    @cached_property
    def meaning(self) -> dict[str, str]:
        """For each rule, its whole definition as text, with standard spacing.

        `<network>` is always included. Grammars are equal if their `meaning` is equal.
        """
        meaning = {name: " | ".join(texts) for name, texts in self.spellings.items()}
        return meaning | {structure.OUTER_RULE: " ".join(map(str, self.modules))}

    def differences(self, other: "Grammar") -> list[str]:
        """Return one sentence for each rule that is different in the `other` grammar."""
        mine, theirs = (
            {name: text.replace("{1,1}", "") for name, text in grammar.meaning.items()}
            for grammar in (self, other)
        )
        return [
            f"<{name}> is new" if name not in mine
            else f"<{name}> was removed" if name not in theirs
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
        """The hash is stored, because a search looks its grammar up in caches for every child."""
        return hash(frozenset(self.meaning.items()))

    def __repr__(self) -> str:
        return f"<Grammar {self.name}: {len(self.rules)} rules>"

    def __str__(self) -> str:
        return self.text
