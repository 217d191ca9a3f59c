"""A grammar's rules as a diagram."""

import textwrap
from collections import Counter

from denser.figures.alternatives import symbol_text
from denser.figures.dot import Line, label, new_graph, render
from denser.figures.palette import COLOURS
from denser.grammar import Grammar, rules_of, spell
from denser.grammar.structure import OUTER_RULE, used_rules


def draw_rules(grammar: Grammar) -> str:
    """Draw a `grammar` as SVG: a box for each rule, with arrows to the rules that it uses."""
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
        weights = Counter(spell(map(symbol_text, option)) for option in rule.alternatives)
        lines = [Line(f"<{name}>", size=12, bold=True)]
        for text, weight in weights.items():
            chance = f"{weight / weights.total():.0%} chance: " if len(weights) > 1 else ""
            lines += [
                Line(part) for part in textwrap.wrap(chance + text, 30, break_on_hyphens=False)
            ]
        dot.node(node, label(lines), fillcolor=COLOURS["plain"], **style)
        mentioned = dict.fromkeys(n for option in rule.alternatives for n in rules_of(option))
        dot.edges((node, nodes[other]) for other in mentioned)
    return render(dot.source)
