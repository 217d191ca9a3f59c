"""Checks that every layer gets the keys that it needs, and only values that it accepts.

A key cannot be checked by looking at its own rule. In `<padding> ::= padding:same`, the key belongs
to whichever layer comes before `<padding>`, and that can be several different layers.

Trying every derivation would take far too long. So the checker follows all derivations at once, and
keeps a set of possible *states*. A state says which layer is being written, and which keys it has
so far. Rules can be recursive, so they are revisited until no new state appears. Compilers use the
same method, which they call data-flow analysis.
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
from denser.layers import NOUNS, OPENERS, Kind, LayerKind, find_kind, unknown_kind
from denser.wording import suggest

MOST_STEPS = 200_000
OWN_UNIT = {
    "augment": "Give the augmentation a unit of its own, such as <augmentation>.",
    "learning": "Give the optimiser a unit of its own, such as <learning>.",
}
MISPLACED = {
    "augment": "Give the augmentation a rule of its own. In <network>, list it after the output.",
    "learning": "Give the optimiser a rule of its own, and list it last in <network>.",
}


class Writing(NamedTuple):
    """The state of a derivation: the layer or optimiser that it is writing.

    Attributes:
        opener: The word that began it, such as `layer:conv`. None before the first such word, and
            after a join or a bracket.
        given: The names of the keys that it has received so far.
        unsure: True if an earlier error hides what is being written. Errors that may only be
            consequences of that error are then not reported.
        after_path: True directly after the closing bracket of a parallel path.
    """

    opener: Terminal | None = None
    given: frozenset[str] = frozenset()
    unsure: bool = False
    after_path: bool = False

    @property
    def kind(self) -> Kind | None:
        """The definition of the layer or optimiser, or None if it is unknown."""
        return find_kind(self.opener.key, self.opener.value) if self.opener else None


class Vocabulary:
    """Follows the derivations of all modules, and collects the errors that it finds.

    Attributes:
        errors: The errors, each of them once.
        kinds_in_rule: For each rule, the layers and optimisers to which it can give keys. The
            editor uses them to complete words.
        outputs: The words `layer:fc` that can be a network's output layer.
        continuations: The modules that only add keys to the layer of the module before them.
    """

    def __init__(
        self, rules: Rules, modules: Sequence[Module], damaged_lines: set[int], whole: bool
    ) -> None:
        """Run the check. The order of the modules is checked only if the outer level is `whole`."""
        self.rules = rules
        self.damaged_lines = damaged_lines
        self.errors: dict[tuple[Span, str], Diagnostic] = {}
        self.kinds_in_rule: dict[str, set[Kind]] = defaultdict(set)
        self.outputs: set[Terminal] = set()
        self.continuations: set[str] = set()
        self.steps = 0
        # A visit is a rule together with the state in which it is entered. For each visit, these
        # hold the states in which it can end, and the visits that depend on those states.
        self.endings: dict[tuple[str, Writing], set[Writing]] = {}
        self.callers: dict[tuple[str, Writing], set[tuple[str, Writing]]] = defaultdict(set)
        self.unsettled: list[tuple[str, Writing]] = []  # the visits that must be walked (again)

        known = [module for module in modules if module.rule in rules]
        ends: list[set[Writing]] = []
        for index, module in enumerate(known):
            starts = {Writing()}
            if index > 0 and self.continues(module, known[index - 1], ends[-1]):
                self.continuations.add(module.rule)
                starts = ends[-1]
            ends.append({end for start in starts for end in self.follow(module.rule, start)})
        if self.steps > MOST_STEPS:
            problem = "The rules combine keys in too many ways to be checked."
            self.add_error(Span(1, 1, 2), problem, "Give the layers fewer optional keys.")
        elif whole and known and len(known) == len(modules):
            self.check_modules(known, ends)

    def add_error(self, span: Span, problem: str, fix: str) -> None:
        """Record an error, unless the same error is already recorded at this position."""
        self.errors.setdefault((span, problem), Diagnostic(span, problem, fix))

    def continues(self, module: Module, before: Module, states: set[Writing]) -> bool:
        """Whether a `module` adds keys to the layer that the module `before` it has begun.

        Crossover moves whole units, so this is how it can mix the keys of one layer. Both modules
        must have exactly one unit, and each alternative of the `module` must begin with a key.
        """
        firsts = [one for option in self.rules[module.rule].alternatives for one in option[:1]]
        keys = [one.key for one in firsts if isinstance(one, Terminal | Block)]
        return (
            {module.least, module.most, before.least, before.most} == {1}
            and len(keys) == len(firsts)
            and OPENERS.keys().isdisjoint(keys)
            and all(isinstance(s.kind, LayerKind) and any(map(s.kind.key, keys)) for s in states)
        )

    def follow(self, rule: str, state: Writing) -> set[Writing]:
        """Return the states in which a unit of the `rule` can end, if it begins in this `state`."""
        ends = self.enter(rule, state)
        while self.unsettled and self.steps <= MOST_STEPS:
            visit = self.unsettled.pop()
            found = self.walk(visit)
            if not found <= self.endings[visit]:
                self.endings[visit] |= found
                self.unsettled.extend(self.callers[visit])
        return ends

    def enter(self, rule: str, state: Writing) -> set[Writing]:
        """Return the known end states of a `rule` that is entered in this `state`."""
        if (rule, state) not in self.endings:
            self.endings[rule, state] = set()
            self.unsettled.append((rule, state))
        return self.endings[rule, state]

    def walk(self, visit: tuple[str, Writing]) -> set[Writing]:
        """Pass through each alternative of a rule, symbol by symbol. Return the end states."""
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
        """Return the possible states after a non-terminal, which may be repeated.

        Two copies are enough to follow, because further copies cannot reveal a new error.
        """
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
        """Return the state after a join or a bracket. Both end the layer before them."""
        self.check_complete(state)
        if state.opener and state.opener.key in OWN_UNIT and not state.unsure:
            problem = f"{state.opener} is written among the layers."
            self.add_error(state.opener.span, problem, OWN_UNIT[state.opener.key])
        if mark.text == CLOSE and state == Writing() and mark.span.line not in self.damaged_lines:
            fix = "For a path that passes its input on, write layer:identity."
            self.add_error(mark.span, "This parallel path can be empty.", fix)
        return Writing(after_path=mark.text == CLOSE)

    def write(self, symbol: Terminal | Block, state: Writing) -> Writing:
        """Check one terminal or range, and return the state after it."""
        if isinstance(symbol, Terminal) and symbol.key in OPENERS:
            return self.open(symbol, state)
        if state.kind is None:
            if not state.unsure and symbol.span.line not in self.damaged_lines:
                fix = "Write layer:... or learning:... before it."
                self.add_error(symbol.span, f"{symbol} does not belong to any layer.", fix)
            return state._replace(unsure=True)

        key = state.kind.key(symbol.key)
        if key is None:
            if not (state.unsure and any(k.key(symbol.key) for k in all_kinds())):
                names = [key.name for key in state.kind.keys]
                fix = suggest(symbol.key, names) if names else "It takes no keys."
                self.add_error(symbol.span, f"{state.opener} has no key {symbol.key}.", fix)
            return state._replace(unsure=True)
        if key.name in state.given and not state.unsure:
            self.add_error(symbol.span, f"{state.opener} can get {key.name} twice.", "Remove one.")
        for value in extreme_values(symbol):
            try:
                key.read(value)
            except ValueError as error:
                self.add_error(symbol.span, f"{key.name} cannot be {value}.", str(error))
                break
        return state._replace(given=state.given | {key.name})

    def open(self, opener: Terminal, state: Writing) -> Writing:
        """Begin a new layer or optimiser, after checking that the previous one is complete."""
        self.check_complete(state)
        both = {opener.key, state.opener.key} if state.opener and not state.unsure else set()
        if "learning" in both or both == {"layer", "augment"}:
            fix = OWN_UNIT["learning" if "learning" in both else "augment"]
            self.add_error(opener.span, f"{opener} follows {state.opener} in one unit.", fix)
        elif state.after_path and opener.key in OWN_UNIT:
            problem = f"{opener} follows a block in one unit."
            self.add_error(opener.span, problem, OWN_UNIT[opener.key])
        unknown = not find_kind(opener.key, opener.value)
        if unknown:
            self.add_error(opener.span, *unknown_kind(opener.key, opener.value))
        return Writing(opener, unsure=unknown)

    def check_complete(self, state: Writing, supplied: Iterable[str] = ()) -> None:
        """Report each required key that is neither given nor `supplied` by the data."""
        if not state.opener or not state.kind or state.unsure:
            return
        if state.opener.span.line in self.damaged_lines:
            return
        for key in state.kind.keys:
            if key.required and key.name not in {*state.given, *supplied}:
                fix = f"Add {key.name}:... or a range for it. Its value is {key.accepts}."
                self.add_error(state.opener.span, f"{state.opener} needs the key {key.name}.", fix)

    def check_modules(self, modules: Sequence[Module], ends: list[set[Writing]]) -> None:
        """Check the order: hidden layers, the output layer, augmentations, one learning unit."""
        openers = [{end.opener.key for end in found if end.opener} for found in ends]
        if self.has_misplaced_augmentation(modules, openers):
            return
        output = len(modules) - (2 if openers[-1] == {"learning"} else 1)
        while output > 0 and openers[output] == {"augment"}:
            output -= 1
        for index, module in enumerate(modules):
            span, name = self.rules[module.rule].span, f"<{module.rule}>"
            if Writing() in ends[index]:
                fix = "Write layer:identity for a unit that does nothing, or allow 0 units of it."
                self.add_error(span, f"A unit of {name} can be empty.", fix)
            if index > output:
                for end in ends[index]:
                    self.check_complete(end)
                if "learning" in openers[index] and (module.most > 1 or output < 0):
                    fix = "In <network>, list it once, after the output layer."
                    self.add_error(span, f"{name} must be one unit that follows the layers.", fix)
            elif misplaced := max(openers[index] & MISPLACED.keys(), default=None):
                problem = f"{name} can put an {NOUNS[misplaced]} among the layers."
                self.add_error(span, problem, MISPLACED[misplaced])
            elif index == output:
                self.check_output(module, ends[index])
            elif modules[index + 1].rule not in self.continuations:
                for end in ends[index]:
                    self.check_complete(end)

    def has_misplaced_augmentation(
        self, modules: Sequence[Module], openers: list[set[str]]
    ) -> bool:
        """Report a module of augmentations that comes before a layer, or after the optimiser."""
        for index, module in enumerate(modules):
            is_early = any("layer" in later for later in openers[index + 1 :])
            if openers[index] == {"augment"} and (is_early or {"learning"} in openers[:index]):
                span = self.rules.get(OUTER_RULE, self.rules[module.rule]).span
                fix = "In <network>, list it after the output layer and before the optimiser."
                self.add_error(span, f"<{module.rule}> is in the wrong place.", fix)
                return True
        return False

    def check_output(self, module: Module, ends: set[Writing]) -> None:
        """Check that the last `module` of layers always ends in a dense layer."""
        for end in ends:
            self.check_complete(end, supplied=["num-units"] if module.most == 1 else [])
            other_layer = end.kind and (end.kind.name != "fc" or module.least == 0)
            if end.after_path or (other_layer and not end.unsure):
                self.add_error(
                    self.rules[module.rule].span,
                    f"<{module.rule}> comes last, but does not always end in an fc layer.",
                    "End <network> with a rule such as <softmax> ::= layer:fc act:softmax.",
                )
            elif end.opener:
                self.outputs.add(end.opener)


def all_kinds() -> list[Kind]:
    """Return every kind of layer, augmentation and optimiser."""
    return [kind for kinds in OPENERS.values() for kind in kinds.values()]


def extreme_values(symbol: Terminal | Block) -> list[str]:
    """Return the values to check: a terminal's value, or both bounds of a range."""
    if isinstance(symbol, Terminal):
        return [symbol.value]
    return [symbol.write([bound] * symbol.count) for bound in (symbol.low, symbol.high)]
