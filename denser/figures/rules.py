"""A grammar's rules as a diagram."""

import textwrap
from collections import Counter

from denser.figures.dot import Line, label, new_graph, render
from denser.figures.palette import COLOURS
from denser.grammar import Alternative, Block, Grammar, rules_of, spell
from denser.grammar.structure import OUTER_RULE, used_rules


def draw_rules(grammar: Grammar) -> str:
    """SVG: a box for each rule in use, with an arrow to each rule that it mentions."""
    dot = new_graph("LR", ranksep="0.4", nodesep="0.12")
    used = used_rules(grammar.rules, grammar.modules) - {OUTER_RULE}
    nodes = {name: f"rule{n}" for n, name in enumerate(grammar.rules) if name in used}
    style = {"color": COLOURS["line"], "margin": "0.08,0.04"}

    outer = [Line("<network>", size=12, bold=True)]
    for n, module in enumerate(grammar.modules):
        count = module.least if module.least == module.most else f"{module.least}–{module.most}"
        outer.append(Line(f"{count} × <{module.rule}>", port=f"p{n}"))
        dot.edge(f"outer:p{n}:e", nodes[module.rule])
    dot.node("outer", label(outer), fillcolor=COLOURS["convolution"], **style)

    for name, node in nodes.items():
        rule = grammar.rules[name]
        weights = Counter(summarise(alternative) for alternative in rule.alternatives)
        lines = [Line(f"<{name}>", size=12, bold=True)]
        for text, weight in weights.items():
            chance = f"{weight / weights.total():.0%}  " if len(weights) > 1 else ""
            lines += [
                Line(part) for part in textwrap.wrap(chance + text, 30, break_on_hyphens=False)
            ]
        dot.node(node, label(lines), fillcolor=COLOURS["plain"], **style)
        mentioned = dict.fromkeys(n for option in rule.alternatives for n in rules_of(option))
        dot.edges((node, nodes[other]) for other in mentioned)
    return render(dot.source)


def summarise(alternative: Alternative) -> str:
    return spell(
        f"{one.key}:{one.low}…{one.high}{one.suffix}" if isinstance(one, Block) else one
        for one in alternative
    )
