"""Checks on how the rules hang together: the outer level, and that every derivation ends."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

import networkx as nx

from denser.grammar.rules import (
    Alternative,
    Diagnostic,
    Module,
    NonTerminal,
    Rule,
    Span,
    calls_of,
    certain_calls_of,
    rules_of,
)

OUTER_RULE = "network"
MOST_RULES = 500
MOST_UNITS = 500  # in one network
MOST_EXPANSIONS = 200  # in one unit
MOST_COPIES = 100  # that share one gene, within a unit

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
            modules.append(Module(symbol.name, symbol.least, symbol.most))
            if symbol.shared:
                fix = f"Give it a rule, such as <cells> ::= {symbol}, and list that here."
                faults.append(Diagnostic(symbol.span, "<network> cannot share genes.", fix))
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


def outer_calls(rules: Rules, modules: Sequence[Module]) -> list[NonTerminal]:
    """The modules as repeated rules. Without a `<network>` rule, they stand on line 0."""
    if OUTER_RULE in rules:
        return calls_of(rules[OUTER_RULE].alternatives[0])
    return [NonTerminal(one.rule, Span(0, 0, 0), (one.least, one.most)) for one in modules]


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
            needs = {call.name for call in certain_calls_of(alternative) if call.name in rules}
            for name in needs:
                waiting[name].append((rule.name, alternative, needs))
            if not needs:
                heapq.heappush(ready, (1, rule.name))
    while ready:
        length, settled = heapq.heappop(ready)
        if settled not in fewest:
            fewest[settled] = length
            for owner, alternative, needs in waiting[settled]:
                if needs <= fewest.keys():
                    heapq.heappush(ready, (shortest(alternative, fewest), owner))
    return fewest


def shortest(alternative: Alternative, fewest: Mapping[str, int]) -> int:
    """The length of an alternative's shortest derivation, given the `fewest` of its rules."""
    calls = calls_of(alternative)
    return 1 + sum(call.draws(call.least) * fewest.get(call.name, 0) for call in calls)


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
                    name = f"<{symbol.name}>"
                    fix = f"Did you mean <{guess[0]}>?" if guess else f"Add a rule {name} ::= ..."
                    yield Diagnostic(symbol.span, f"{name} is not defined.", fix)
                elif rule.name != OUTER_RULE and symbol.name == OUTER_RULE:
                    problem = "<network> is the outer level and cannot be part of a unit."
                    yield Diagnostic(symbol.span, problem, "Remove it here.")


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


def check_repetitions(rules: Rules) -> Iterator[Diagnostic]:
    """A unit must have room for all copies, and shared copies must not multiply without end."""
    calls = [
        (rule.name, call)
        for rule in rules.values()
        for alternative in rule.alternatives
        for call in calls_of(alternative)
        if rule.name != OUTER_RULE and call.name in rules
    ]
    if not any(call.length for _, call in calls):
        return
    fewest = fewest_expansions(rules)
    groups = nx.condensation(rule_graph(rules))  # rules that lead to each other are one group
    group_of = groups.graph["mapping"]
    order = {group: n for n, group in enumerate(nx.topological_sort(groups))}
    copies = dict.fromkeys(groups, 1)  # the most that one gene of the group can have
    for owner, call in sorted(calls, key=lambda pair: order[group_of[pair[0]]]):
        above, below = group_of[owner], group_of[call.name]
        number = copies[above] * (call.most if call.shared else 1)
        if call.shared and above == below:
            problem = f"{call} leads back to <{owner}>, so its copies would multiply without end."
            yield Diagnostic(call.span, problem, "Remove the *, or the recursion.")
        elif number > MOST_COPIES:
            problem = f"{call} can give {number:,} copies of one gene."
            yield Diagnostic(call.span, problem, f"The limit is {MOST_COPIES}.")
        else:
            copies[below] = max(copies[below], number)
        if call.length and call.draws(call.most) * fewest.get(call.name, 0) >= MOST_EXPANSIONS:
            problem = f"{call} can need more than {MOST_EXPANSIONS} expansions, a unit's limit."
            yield Diagnostic(call.span, problem, "Repeat it less often, or do so in <network>.")


def check_use(rules: Rules, modules: Sequence[Module]) -> Iterator[Diagnostic]:
    for name in set(rules) - used_rules(rules, modules):
        fix = "Mention it in another rule, or remove it."
        yield Diagnostic(rules[name].span, f"<{name}> is never used.", fix, "note")
