"""The smallest grammar that gives some phenotypes."""

from collections.abc import Sequence

from denser.grammar import Grammar
from denser.network import Part, Phenotype

INFERRED = "inferred"  # the name of such a grammar
HEADER = "# Inferred from an imported run: the kinds and the values that its networks have."
MODULES = ("features", "classification", "output", "learning")


def modules_of(phenotype: Phenotype) -> list[Sequence[Part]]:
    *hidden, output = phenotype.layers
    first_dense = next((n for n, part in enumerate(hidden) if part.kind == "fc"), len(hidden))
    return [hidden[:first_dense], hidden[first_dense:], [output], [phenotype.learning]]


def keys_of(part: Part) -> dict[str, str]:
    return {key: value for key, value in part.given.items() if key != "input"}


def form_of(part: Part) -> tuple[str, ...]:
    """Parts of one form are one alternative."""
    return f"{part.opener}:{part.kind}", *(k + "," * v.count(",") for k, v in keys_of(part).items())


def infer_grammar(phenotypes: Sequence[Phenotype]) -> Grammar:
    outer, rules = [], []
    choices: dict[str, set[str]] = {}
    for name, *modules in zip(MODULES, *map(modules_of, phenotypes), strict=True):
        forms: dict[tuple[str, ...], list[Part]] = {}
        for part in (part for module in modules for part in module):
            forms.setdefault(form_of(part), []).append(part)
        alternatives = [
            alternative(parts, choices, fixed=name == "output") for parts in forms.values()
        ]
        if alternatives:
            outer.append(f"<{name}>{{{min(map(len, modules))},{max(map(len, modules))}}}")
            rules.append(f"<{name}> ::= " + "\n    | ".join(alternatives))
    for key, values in choices.items():
        rules.append(f"<{key}> ::= " + " | ".join(f"{key}:{value}" for value in sorted(values)))
    return Grammar.parse(
        "\n".join([HEADER, f"<network> ::= {' '.join(outer)}", *rules, ""]), INFERRED
    )


def alternative(parts: Sequence[Part], choices: dict[str, set[str]], fixed: bool) -> str:
    symbols = [f"{parts[0].opener}:{parts[0].kind}"]
    for key, first in keys_of(parts[0]).items():
        values, definition = {part.given[key] for part in parts}, parts[0].definition.key(key)
        if len(values) == 1 or (fixed and key == "num-units"):
            symbols.append(f"{key}:{first}")
        elif definition and definition.options:
            choices.setdefault(key, set()).update(values)
            symbols.append(f"<{key}>")
        else:
            numbers = sorted((n for value in values for n in value.split(",")), key=float)
            type = "int" if all(n.isdecimal() for n in numbers) else "float"
            symbols.append(f"[{key},{type},{first.count(',') + 1},{numbers[0]},{numbers[-1]}]")
    return " ".join(symbols)


def inferred_parts(grammar: Grammar) -> str:
    """A sentence on what is inferred in an imported run that has this `grammar`."""
    both = grammar.name == INFERRED
    return "Its grammar and its lineage are inferred." if both else "Its lineage is inferred."
