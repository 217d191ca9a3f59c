"""Reading and checking grammars.

A grammar is a list of rules that describes which networks may exist:

    <network> ::= <hidden>{1,3} <output>
    <hidden> ::= layer:fc [num-units,int,1,8,64] <activation> | layer:dropout rate:0.5
    <activation> ::= act:relu | act:tanh
    <output> ::= layer:fc

Each rule says what may replace the name in angle brackets, and `|` separates its alternatives. The
rule `<network>` is special: it is the outer level, which lists the modules of a genotype.

A good order in which to read this package:

1. `rules.py` defines the parts of a grammar: rules, alternatives and symbols.
2. `parser.py` turns text into those parts, and `brackets.py` checks their round brackets.
3. `structure.py` checks how the rules refer to each other.
4. `vocabulary.py` checks that every layer gets the keys and values that it accepts.
5. `suitability.py` checks the grammar against a data set.
6. `grammar.py` runs these checks, and defines the class `Grammar` that other packages use.

Besides these, `reporting.py` decides which errors to show, and `rewriting.py` edits a grammar's
text. The package `denser.genotype` uses a grammar to sample and decode networks.
"""

from denser.grammar.grammar import (
    SHIPPED_FOLDER,
    Analysis,
    Grammar,
    GrammarError,
    analyse,
    read_source,
    read_text,
    shipped_grammars,
)
from denser.grammar.parser import LONGEST_TEXT
from denser.grammar.rules import (
    Alternative,
    Block,
    Diagnostic,
    Mark,
    Module,
    NonTerminal,
    Number,
    Rule,
    Span,
    Symbol,
    Terminal,
    blocks_of,
    calls_of,
    rules_of,
    spell,
)

__all__ = [
    "LONGEST_TEXT",
    "SHIPPED_FOLDER",
    "Alternative",
    "Analysis",
    "Block",
    "Diagnostic",
    "Grammar",
    "GrammarError",
    "Mark",
    "Module",
    "NonTerminal",
    "Number",
    "Rule",
    "Span",
    "Symbol",
    "Terminal",
    "analyse",
    "blocks_of",
    "calls_of",
    "read_source",
    "read_text",
    "rules_of",
    "shipped_grammars",
    "spell",
]
