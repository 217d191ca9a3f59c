"""Checks how the rules of a grammar refer to each other.

A genotype has two levels. The outer level is a list of modules, which hold units, and the rule
`<network>` describes it. The inner level is the genes of each unit, and the other rules describe
it.

To *expand* a rule is to replace its name by one of its alternatives. A *derivation* expands rules
until only terminals are left. The checks here make sure that every derivation can end, and that it
stays within the limits on size.
"""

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

# Limits that keep a mistake in a grammar from using up all time or memory.
MOST_RULES = 500
MOST_UNITS = 500  # in one network
MOST_EXPANSIONS = 200  # in one unit
MOST_COPIES = 100  # copies that share one gene, in one unit

EXAMPLE = "<network> ::= <features>{1,8} <classification>{1,2} <softmax> <learning>"

Rules = Mapping[str, Rule]


def outer_level(rules: Rules) -> tuple[list[Module], list[Diagnostic]]:
    """Return the modules that the rule `<network>` lists, and the errors in that rule."""
    if OUTER_RULE not in rules:
        return conventional_modules(rules)

    rule = rules[OUTER_RULE]
    modules, errors = [], []
    if len(rule.alternatives) > 1:
        fix = "Keep one alternative, and put the choices into the rules that it lists."
        errors.append(Diagnostic(rule.span, "<network> has several alternatives.", fix))
    for symbol in rule.alternatives[0]:
        if not isinstance(symbol, NonTerminal) or symbol.name == OUTER_RULE:
            problem = f"<network> can only list other rules, not {symbol}."
            errors.append(Diagnostic(symbol.span, problem, f"For example: {EXAMPLE}"))
        else:
            modules.append(Module(symbol.name, symbol.least, symbol.most))
            if symbol.shared:
                fix = f"Give it a rule, such as <cells> ::= {symbol}, and list that here."
                errors.append(Diagnostic(symbol.span, "<network> cannot share genes.", fix))
    if (units := sum(module.most for module in modules)) > MOST_UNITS:
        problem = f"<network> allows {units:,} units."
        errors.append(Diagnostic(rule.span, problem, f"The limit is {MOST_UNITS}."))
    return modules, errors


def conventional_modules(rules: Rules) -> tuple[list[Module], list[Diagnostic]]:
    """Return the modules of the DENSER paper, for a grammar that has no rule `<network>`.

    A module is left out if the grammar has no rule for it. Only the output layer is required.
    """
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
    """Return the `modules` as non-terminals, such as `<features>{1,4}`.

    If the grammar has no rule `<network>`, they are not in its text, so their line number is 0.
    """
    if OUTER_RULE in rules:
        return calls_of(rules[OUTER_RULE].alternatives[0])
    return [NonTerminal(one.rule, Span(0, 0, 0), (one.least, one.most)) for one in modules]


def rule_graph(rules: Rules) -> nx.DiGraph:
    """Return a graph with an edge from each rule to every rule that it refers to."""
    graph = nx.DiGraph()
    graph.add_nodes_from(rules)
    for rule in rules.values():
        for alternative in rule.alternatives:
            graph.add_edges_from((rule.name, name) for name in rules_of(alternative))
    return graph


def used_rules(rules: Rules, modules: Sequence[Module]) -> set[str]:
    """Return the names of the rules that can be reached from the outer level."""
    graph = rule_graph(rules)
    graph.add_node(OUTER_RULE)
    graph.add_edges_from((OUTER_RULE, module.rule) for module in modules)
    return nx.descendants(graph, OUTER_RULE) | {OUTER_RULE}


def fewest_expansions(rules: Rules) -> dict[str, int]:
    """Return the number of expansions in the shortest derivation of each rule.

    A rule whose derivations never end is left out of the result.

    This is Knuth's extension of Dijkstra's algorithm to grammars. The rule with the smallest known
    number is settled first. An alternative can be measured as soon as all the rules that it needs
    are settled.
    """
    fewest: dict[str, int] = {}
    ready: list[tuple[int, str]] = []  # a heap of (number of expansions, rule)
    waiting = defaultdict(list)  # for each rule, the alternatives that need it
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
    """Return the number of expansions in the shortest derivation of an `alternative`.

    That is 1 for the alternative itself, plus the `fewest` expansions of each rule that it needs.
    """
    calls = calls_of(alternative)
    return 1 + sum(call.draws(call.least) * fewest.get(call.name, 0) for call in calls)


def check_references(rules: Rules) -> Iterator[Diagnostic]:
    """Report each rule that is used but not defined, and each use of `<network>` in a unit."""
    guesses: dict[str, list[str]] = {}
    for rule in rules.values():
        for alternative in rule.alternatives:
            for symbol in alternative:
                if not isinstance(symbol, NonTerminal):
                    continue
                if symbol.name not in rules:
                    if len(guesses) < 20:  # finding similar names is slow, so stop after 20
                        guesses[symbol.name] = get_close_matches(symbol.name[:100], rules, n=1)
                    guess = guesses.get(symbol.name)
                    name = f"<{symbol.name}>"
                    fix = f"Did you mean <{guess[0]}>?" if guess else f"Add a rule {name} ::= ..."
                    yield Diagnostic(symbol.span, f"{name} is not defined.", fix)
                elif rule.name != OUTER_RULE and symbol.name == OUTER_RULE:
                    problem = "<network> is the outer level and cannot be part of a unit."
                    yield Diagnostic(symbol.span, problem, "Remove it here.")


def check_endings(rules: Rules, modules: Sequence[Module]) -> Iterator[Diagnostic]:
    """Report rules whose derivations never end, and units that are always too long."""
    fewest = fewest_expansions(rules)
    endless = rule_graph(rules).subgraph(set(rules) - set(fewest))
    for loop in nx.attracting_components(endless):  # only the loops themselves are reported
        for name in loop:
            problem = f"<{name}> never ends, because each alternative leads back to it."
            yield Diagnostic(rules[name].span, problem, f"Add an alternative without <{name}>.")
    for name in {module.rule for module in modules}:
        if fewest.get(name, 0) > MOST_EXPANSIONS:
            problem = f"A unit of <{name}> needs more than {MOST_EXPANSIONS} expansions, the limit."
            yield Diagnostic(rules[name].span, problem, "Nest fewer rules.")


def check_repetitions(rules: Rules) -> Iterator[Diagnostic]:
    """Report repeated rules that can make a unit too long, or that make too many shared copies.

    Nested repeats multiply: if `<a>*{1,4}` contains `<b>*{1,5}`, one gene can have 20 copies.
    """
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
    # Rules that refer to each other form one group. The groups have no cycles, so they can be
    # visited from the top down, while the numbers of shared copies are multiplied.
    groups = nx.condensation(rule_graph(rules))
    group_of = groups.graph["mapping"]
    order = {group: n for n, group in enumerate(nx.topological_sort(groups))}
    copies = dict.fromkeys(groups, 1)  # the most copies that a gene of each group can have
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
            problem = f"{call} can need more than {MOST_EXPANSIONS} expansions in one unit."
            yield Diagnostic(call.span, problem, "Repeat it less often, or repeat it in <network>.")


def check_use(rules: Rules, modules: Sequence[Module]) -> Iterator[Diagnostic]:
    """Give a note for each rule that is never used."""
    for name in set(rules) - used_rules(rules, modules):
        fix = "Use it in another rule, or remove it."
        yield Diagnostic(rules[name].span, f"<{name}> is never used.", fix, "note")
