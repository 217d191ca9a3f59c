"""What the editor's script needs to know to complete a word."""

from typing import Any

from denser.grammar import Analysis
from denser.layers import JOINS, OPENERS, Key, LayerKind, Shape
from denser.layers.inputs import SEQUENCE
from denser.layers.keys import Real, Width


def completions(analysis: Analysis, shape: Shape) -> dict[str, Any]:
    """The rules' names, and each kind of layer and optimiser with its keys and their values.

    A layer that cannot work on data of this `shape` is not offered, but its keys still are.
    """
    names = {kind: f"{op}:{kind.name}" for op, kinds in OPENERS.items() for kind in kinds.values()}
    has_sequence = any(SEQUENCE in kinds for kinds in analysis.kinds_in_rule.values())
    return {
        "rules": {
            rule: sorted(names[kind] for kind in analysis.kinds_in_rule.get(rule, ()))
            for rule in analysis.rules
        },
        "joins": {name: join.summary for name, join in JOINS.items()},
        "kinds": {
            name: {
                "summary": kind.summary,
                "offered": not isinstance(kind, LayerKind) or kind.suits(shape, has_sequence),
                "keys": [describe(key) for key in kind.keys],
            }
            for kind, name in names.items()
        },
    }


def describe(key: Key) -> dict[str, Any]:
    return {
        "name": key.name,
        "summary": key.summary,
        "options": key.options,
        "relative": isinstance(key, Width),
        "type": "float" if isinstance(key, Real) else "int",
    }
