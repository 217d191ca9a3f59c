"""Checks on how the rules hang together: the outer level, and that every derivation ends."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

import networkx as nx

from denser.grammar.rules import Diagnostic, Module, NonTerminal, Rule, Span, rules_of

OUTER_RULE = "network"
MOST_RULES = 500
MOST_UNITS = 500  # in one network
MOST_EXPANSIONS = 200  # in one unit

EXAMPLE = "<network> ::= <features>{1,8} <classification>{1,2} <softmax> <learning>"

Rules = Mapping[str, Rule]


def outer_level(rules: Rules) -> tuple[list[Module], list[Diagnostic]]:
    """The modules that `<network>` lists or, without it, the paper's."""
    if OUTER_RULE not in rules:
        return conventional_modules(rules)

    rule = rules[OUTER_RULE]
    modules, faults = [], []
    if len(rule.alternatives) > 1:
        fix = "Keep one, and put the choices into the rules that it lists."
        faults.append(Diagnostic(rule.span, "<network> has several alternatives.", fix))
    for symbol in rule.alternatives[0]:
        if not isinstance(symbol, NonTerminal) or symbol.name == OUTER_RULE:
            problem = f"<network> lists other rules only, not {symbol}."
            faults.append(Diagnostic(symbol.span, problem, f"For example: {EXAMPLE}"))
        else:
            modules.append(Module(symbol.name, *(symbol.length or (1, 1))))
    if (units := sum(module.most for module in modules)) > MOST_UNITS:
        problem = f"<network> allows {units:,} units."
        faults.append(Diagnostic(rule.span, problem, f"The limit is {MOST_UNITS}."))
    return modules, faults


def conventional_modules(rules: Rules) -> tuple[list[Module], list[Diagnostic]]:
    output = "softmax" if "softmax" in rules else "output"
    modules = [
        Module("features", 1, 30),
        Module("classification", 1, 10),
        Module(output, 1, 1),
        Module("learning", 1, 1),
    ]
    missing = Diagnostic(
        Span(1, 1, 2),
        "The grammar has no output layer.",
        "Add <softmax> ::= layer:fc act:softmax, or name your own rules in a <network> rule.",
    )
    present = [module for module in modules if module.rule in rules]
    return present, [] if output in rules else [missing]


def rule_graph(rules: Rules) -> nx.DiGraph:
    """An edge from each rule to each rule that it mentions."""
    graph = nx.DiGraph()
    graph.add_nodes_from(rules)
    for rule in rules.values():
        for alternative in rule.alternatives:
            graph.add_edges_from((rule.name, name) for name in rules_of(alternative))
    return graph


def used_rules(rules: Rules, modules: Sequence[Module]) -> set[str]:
    graph = rule_graph(rules)
    graph.add_node(OUTER_RULE)
    graph.add_edges_from((OUTER_RULE, module.rule) for module in modules)
    return nx.descendants(graph, OUTER_RULE) | {OUTER_RULE}


def fewest_expansions(rules: Rules) -> dict[str, int]:
    """The length of each rule's shortest derivation. A rule that never ends is left out.

    Rules are settled shortest first, as in Dijkstra's algorithm: an alternative can be measured
    once all the rules in it are.
    """
    fewest: dict[str, int] = {}
    ready: list[tuple[int, str]] = []
    waiting = defaultdict(list)
    for rule in rules.values():
        for alternative in rule.alternatives:
            needs = [name for name in rules_of(alternative) if name in rules]
            for name in set(needs):
                waiting[name].append((rule.name, needs))
            if not needs:
                heapq.heappush(ready, (1, rule.name))
    while ready:
        length, settled = heapq.heappop(ready)
        if settled not in fewest:
            fewest[settled] = length
            for owner, needs in waiting[settled]:
                if all(name in fewest for name in needs):
                    heapq.heappush(ready, (1 + sum(fewest[name] for name in needs), owner))
    return fewest


def check_references(rules: Rules) -> Iterator[Diagnostic]:
    guesses: dict[str, list[str]] = {}
    for rule in rules.values():
        for alternative in rule.alternatives:
            for symbol in alternative:
                if not isinstance(symbol, NonTerminal):
                    continue
                if symbol.name not in rules:
                    if len(guesses) < 20:  # guessing is slow, and a longer list helps nobody
                        guesses[symbol.name] = get_close_matches(symbol.name[:100], rules, n=1)
                    guess = guesses.get(symbol.name)
                    fix = f"Did you mean <{guess[0]}>?" if guess else f"Add a rule {symbol} ::= ..."
                    yield Diagnostic(symbol.span, f"{symbol} is not defined.", fix)
                elif rule.name != OUTER_RULE and symbol.name == OUTER_RULE:
                    problem = "<network> is the outer level and cannot be part of a unit."
                    yield Diagnostic(symbol.span, problem, "Remove it here.")
                elif rule.name != OUTER_RULE and symbol.length:
                    problem = f"{symbol} has a length, which only <network> can give."
                    yield Diagnostic(symbol.span, problem, "Remove the braces.")


def check_endings(rules: Rules, modules: Sequence[Module]) -> Iterator[Diagnostic]:
    fewest = fewest_expansions(rules)
    endless = rule_graph(rules).subgraph(set(rules) - set(fewest))
    for loop in nx.attracting_components(endless):  # the causes, not the rules that lead to them
        for name in loop:
            problem = f"<{name}> never ends: each of its alternatives leads back to it."
            yield Diagnostic(rules[name].span, problem, "Add an alternative that does not.")
    for name in {module.rule for module in modules}:
        if fewest.get(name, 0) > MOST_EXPANSIONS:
            problem = f"A unit of <{name}> needs more than {MOST_EXPANSIONS} expansions, the limit."
            yield Diagnostic(rules[name].span, problem, "Nest fewer rules.")


def check_use(rules: Rules, modules: Sequence[Module]) -> Iterator[Diagnostic]:
    for name in set(rules) - used_rules(rules, modules):
        fix = "Mention it in another rule, or remove it."
        yield Diagnostic(rules[name].span, f"<{name}> is never used.", fix, "note")
