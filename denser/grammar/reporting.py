"""Which of a grammar's faults are told, and how gravely."""

from collections.abc import Iterable
from dataclasses import replace

from denser.grammar.parser import Parsed
from denser.grammar.rules import Diagnostic, Terminal

# So many unreadable symbols, on such a share of the lines, are no slips of the hand.
MANY_FAULTS, MANY_LINES = 8, 1 / 3
MOST_ERRORS = 40
SELF_SUPERVISED_KEYS = ("pretext", "projector_layer")  # evodenss's words
NO_SELF_SUPERVISION = "denser trains networks on labelled examples only."


def excused(found: Iterable[Diagnostic], parsed: Parsed, used: set[str]) -> list[Diagnostic]:
    """A fault in a rule that is never used does no harm, so it is only a note."""
    unused = {line for line, rule in parsed.rule_on_line.items() if rule not in used}
    return [replace(one, severity="note") if one.line in unused else one for one in found]


def one_for_all(found: list[Diagnostic], parsed: Parsed) -> Diagnostic | None:
    """The single cause, where a file was written for something that denser does not do."""
    errors = [one for one in found if one.severity == "error"]
    if not errors:
        return None
    for rule in parsed.rules.values():
        for symbol in (symbol for alternative in rule.alternatives for symbol in alternative):
            if isinstance(symbol, Terminal) and symbol.key in SELF_SUPERVISED_KEYS:
                problem = f"{symbol} is for evodenss's self-supervised training."
                return Diagnostic(symbol.span, problem, NO_SELF_SUPERVISION)

    lines = len(parsed.rule_on_line.keys() | parsed.damaged_lines)
    damaged = len(parsed.damaged_lines)
    if len(parsed.diagnostics) >= MANY_FAULTS and damaged >= MANY_LINES * lines:
        first = min(parsed.diagnostics)
        problem = f"This seems to be another dialect: {damaged} of {lines} lines cannot be read."
    elif len(errors) > MOST_ERRORS:
        first, problem = (
            errors[0],
            f"This seems to be another dialect: it has {len(errors)} faults.",
        )
    else:
        return None
    return Diagnostic(first.span, problem, f"The first: {first.message}")
