"""Checks on a grammar's words: every key and value must be known to the layer that gets it.

A rule such as `<padding>` can serve several layers, so a key cannot be judged where it stands.
The checker follows all derivations at once, and carries along which layer is being written.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from denser.grammar.rules import (
    CLOSE,
    OPEN,
    Block,
    Diagnostic,
    Mark,
    Module,
    NonTerminal,
    Span,
    Terminal,
)
from denser.grammar.structure import OUTER_RULE, Rules
from denser.layers import OPENERS, Kind, find_kind, unknown_kind
from denser.wording import suggest

MOST_STEPS = 200_000
OWN_UNIT = "Give the optimiser a unit of its own, such as <learning>."


class Writing(NamedTuple):
    """The layer or optimiser that a derivation is in the middle of, and its keys so far."""

    opener: Terminal | None = None
    given: frozenset[str] = frozenset()
    unsure: bool = False  # an earlier fault hides what is being written
    after_path: bool = False

    @property
    def kind(self) -> Kind | None:
        return find_kind(self.opener.key, self.opener.value) if self.opener else None


class Vocabulary:
    """Follows the derivations of all modules and collects the faults on the way."""

    def __init__(
        self, rules: Rules, modules: Sequence[Module], damaged_lines: set[int], whole: bool
    ) -> None:
        """`whole`: the outer level has no fault, so the order of the modules can be judged."""
        self.rules = rules
        self.damaged_lines = damaged_lines
        self.faults: dict[tuple[Span, str], Diagnostic] = {}
        self.kinds_in_rule: dict[str, set[Kind]] = defaultdict(set)
        self.outputs: set[Terminal] = set()
        self.steps = 0
        # For a rule entered in one state: the states it can end in, and who needs to know.
        self.endings: dict[tuple[str, Writing], set[Writing]] = {}
        self.callers: dict[tuple[str, Writing], set[tuple[str, Writing]]] = defaultdict(set)
        self.unsettled: list[tuple[str, Writing]] = []

        known = [module for module in modules if module.rule in rules]
        ends = [self.follow(module.rule) for module in known]
        if self.steps > MOST_STEPS:
            problem = "The rules combine keys in too many ways to be checked."
            self.fault(Span(1, 1, 2), problem, "Give the layers fewer optional keys.")
        elif whole and known and len(known) == len(modules):
            self.check_modules(known, ends)

    def fault(self, span: Span, problem: str, fix: str) -> None:
        self.faults.setdefault((span, problem), Diagnostic(span, problem, fix))

    def follow(self, start: str) -> set[Writing]:
        """How a unit of `start` can end. Rules are revisited until nothing new turns up."""
        ends = self.enter(start, Writing())
        while self.unsettled and self.steps <= MOST_STEPS:
            visit = self.unsettled.pop()
            found = self.walk(visit)
            if not found <= self.endings[visit]:
                self.endings[visit] |= found
                self.unsettled.extend(self.callers[visit])
        return ends

    def enter(self, rule: str, state: Writing) -> set[Writing]:
        if (rule, state) not in self.endings:
            self.endings[rule, state] = set()
            self.unsettled.append((rule, state))
        return self.endings[rule, state]

    def walk(self, visit: tuple[str, Writing]) -> set[Writing]:
        rule, entry = visit
        found: set[Writing] = set()
        for alternative in self.rules[rule].alternatives:
            states = {entry}
            for symbol in alternative:
                self.steps += len(states) + 1
                if self.steps > MOST_STEPS:
                    return found
                self.kinds_in_rule[rule] |= {state.kind for state in states if state.kind}
                if isinstance(symbol, Mark):
                    states = {self.mark(symbol, state) for state in states}
                elif not isinstance(symbol, NonTerminal):
                    states = {self.write(symbol, state) for state in states}
                elif symbol.name in self.rules and symbol.name != OUTER_RULE:
                    states = self.repeat(symbol, states, visit)
                else:
                    states = {state._replace(unsure=True) for state in states}
            lines = {symbol.span.line for symbol in alternative}
            if not alternative or lines & self.damaged_lines:
                states = {state._replace(unsure=True) for state in states}
            found |= states
        return found

    def repeat(
        self, call: NonTerminal, states: set[Writing], visit: tuple[str, Writing]
    ) -> set[Writing]:
        """The states after a rule's copies. Two of them show all that more would."""
        ends = set() if call.least else set(states)
        for copies in range(1, min(call.most, 2) + 1):
            if call.paths:
                states = {self.mark(Mark(OPEN, call.span), state) for state in states}
            for state in states:
                self.callers[call.name, state].add(visit)
            states = {end for state in states for end in self.enter(call.name, state)}
            if call.paths:
                states = {self.mark(Mark(CLOSE, call.span), state) for state in states}
            if copies >= min(call.least, 2):
                ends |= states
        return ends

    def mark(self, mark: Mark, state: Writing) -> Writing:
        """The state after a join or a bracket, each of which ends the layer before it."""
        self.check_complete(state)
        if state.opener and state.opener.key == "learning" and not state.unsure:
            self.fault(state.opener.span, f"{state.opener} stands among the layers.", OWN_UNIT)
        if mark.text == CLOSE and state == Writing() and mark.span.line not in self.damaged_lines:
            fix = "For a path that passes its input on, write layer:identity."
            self.fault(mark.span, "This parallel path can be empty.", fix)
        return Writing(after_path=mark.text == CLOSE)

    def write(self, symbol: Terminal | Block, state: Writing) -> Writing:
        """The state after one more word."""
        if isinstance(symbol, Terminal) and symbol.key in OPENERS:
            return self.open(symbol, state)
        if state.kind is None:
            if not state.unsure and symbol.span.line not in self.damaged_lines:
                fix = "Write layer:... or learning:... before it."
                self.fault(symbol.span, f"{symbol} belongs to no layer.", fix)
            return state._replace(unsure=True)

        key = state.kind.key(symbol.key)
        if key is None:
            if not (state.unsure and any(k.key(symbol.key) for k in all_kinds())):
                names = [key.name for key in state.kind.keys]
                fix = suggest(symbol.key, names) if names else "It takes no keys."
                self.fault(symbol.span, f"{state.opener} has no key {symbol.key}.", fix)
            return state._replace(unsure=True)
        if key.name in state.given and not state.unsure:
            self.fault(symbol.span, f"{state.opener} can get {key.name} twice.", "Remove one.")
        for value in extreme_values(symbol):
            try:
                key.read(value)
            except ValueError as error:
                self.fault(symbol.span, f"{key.name} cannot be {value}.", str(error))
                break
        return state._replace(given=state.given | {key.name})

    def open(self, opener: Terminal, state: Writing) -> Writing:
        self.check_complete(state)
        if state.opener and "learning" in (state.opener.key, opener.key) and not state.unsure:
            self.fault(opener.span, f"{opener} follows {state.opener} in one unit.", OWN_UNIT)
        elif state.after_path and opener.key == "learning":
            self.fault(opener.span, f"{opener} follows a block in one unit.", OWN_UNIT)
        unknown = not find_kind(opener.key, opener.value)
        if unknown:
            self.fault(opener.span, *unknown_kind(opener.key, opener.value))
        return Writing(opener, unsure=unknown)

    def check_complete(self, state: Writing, supplied: Iterable[str] = ()) -> None:
        if not state.opener or not state.kind or state.unsure:
            return
        if state.opener.span.line in self.damaged_lines:
            return
        for key in state.kind.keys:
            if key.required and key.name not in {*state.given, *supplied}:
                fix = f"Add {key.name}:... or a block for it: {key.accepts}."
                self.fault(state.opener.span, f"{state.opener} lacks {key.name}.", fix)

    def check_modules(self, modules: Sequence[Module], ends: list[set[Writing]]) -> None:
        """A network is some layers, an output layer, and at most one learning unit."""
        openers = [{end.opener.key for end in found if end.opener} for found in ends]
        output = len(modules) - (2 if openers[-1] == {"learning"} else 1)
        for index, module in enumerate(modules):
            span, name = self.rules[module.rule].span, f"<{module.rule}>"
            if Writing() in ends[index]:
                fix = "Let it give layer:identity, or let <network> have 0 of its units."
                self.fault(span, f"A unit of {name} can be empty.", fix)
            if index > output:
                if module.most > 1 or output < 0:
                    fix = "In <network>, list it once, after the output layer."
                    self.fault(span, f"{name} must be one unit that follows the layers.", fix)
            elif "learning" in openers[index]:
                fix = "Give the optimiser a rule of its own, the last in <network>."
                self.fault(span, f"{name} can put an optimiser among the layers.", fix)
            elif index == output:
                self.check_output(module, ends[index])
            else:
                for end in ends[index]:
                    self.check_complete(end)

    def check_output(self, module: Module, ends: set[Writing]) -> None:
        for end in ends:
            self.check_complete(end, supplied=["num-units"] if module.most == 1 else [])
            other_layer = end.kind and (end.kind.name != "fc" or module.least == 0)
            if end.after_path or (other_layer and not end.unsure):
                self.fault(
                    self.rules[module.rule].span,
                    f"<{module.rule}> comes last, but does not always end in an fc layer.",
                    "End <network> with a rule such as <softmax> ::= layer:fc act:softmax.",
                )
            elif end.opener:
                self.outputs.add(end.opener)


def all_kinds() -> list[Kind]:
    return [kind for kinds in OPENERS.values() for kind in kinds.values()]


def extreme_values(symbol: Terminal | Block) -> list[str]:
    if isinstance(symbol, Terminal):
        return [symbol.value]
    return [symbol.write([bound] * symbol.count) for bound in (symbol.low, symbol.high)]
