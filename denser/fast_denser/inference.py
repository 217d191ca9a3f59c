"""The smallest grammar that gives some phenotypes, and their genotypes in it."""

from collections.abc import Sequence

from denser.genotype import Gene, Genotype, Skip, Unit
from denser.grammar import Grammar, blocks_of, rules_of
from denser.network import Part, Phenotype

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
        "\n".join([HEADER, f"<network> ::= {' '.join(outer)}", *rules, ""]), "inferred"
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


def genotype_of(phenotype: Phenotype, grammar: Grammar) -> Genotype:
    modules, made = [], 0
    for name, parts in zip(MODULES, modules_of(phenotype), strict=True):
        if name in grammar.rules:
            units = enumerate(parts, start=made + 1)
            modules.append(tuple(Unit(id, genes_of(part, name, grammar)) for id, part in units))
            made += len(parts)
    layers = enumerate(phenotype.layers)
    skips = {Skip(s, n) for n, part in layers for s in part.inputs(n) if s != n - 1}
    return Genotype(tuple(modules), frozenset(skips))


def genes_of(part: Part, rule: str, grammar: Grammar) -> tuple[Gene, ...]:
    def fits(option: Sequence) -> bool:
        opener, *symbols = option
        names = [getattr(symbol, "key", None) or symbol.name for symbol in symbols]
        counts = all(part.given.get(b.key, "").count(",") + 1 == b.count for b in blocks_of(option))  # type: ignore[arg-type]
        return opener.value == part.kind and names == list(keys_of(part)) and counts

    options = grammar.rules[rule].alternatives
    number = next(n for n, option in enumerate(options) if fits(option))
    values = tuple(block.read(part.given[block.key]) for block in blocks_of(options[number]))
    genes = [Gene(rule, number, values)]
    for key in rules_of(options[number]):
        words = [str(word) for (word,) in grammar.rules[key].alternatives]
        genes.append(Gene(key, words.index(f"{key}:{part.given[key]}")))
    return tuple(genes)
