"""Decides which of a grammar's errors are shown, and which are only notes."""

from collections.abc import Iterable
from dataclasses import replace

from denser.grammar.parser import Parsed
from denser.grammar.rules import Diagnostic, Terminal

# With this many syntax errors, on this fraction of the lines, the cause is not a few typing
# mistakes. The file was probably written for another tool.
MANY_ERRORS, MANY_LINES = 8, 1 / 3
MOST_ERRORS = 40
SELF_SUPERVISED_KEYS = ("pretext", "projector_layer")  # keys of the related tool evodenss
ANOTHER_NOTATION = "This text seems to use another notation"
NO_SELF_SUPERVISION = "denser trains networks on labelled examples only."


def soften_unused(found: Iterable[Diagnostic], parsed: Parsed, used: set[str]) -> list[Diagnostic]:
    """Turn each error in a rule that is never used into a note, because it does no harm."""
    unused = {line for line, rule in parsed.rule_on_line.items() if rule not in used}
    return [replace(one, severity="note") if one.line in unused else one for one in found]


def single_cause(found: list[Diagnostic], parsed: Parsed) -> Diagnostic | None:
    """Return one error that explains all the others, or None if there is no such error.

    A file that was written for another tool gives dozens of errors, which would hide the cause.
    """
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
    if len(parsed.diagnostics) >= MANY_ERRORS and damaged >= MANY_LINES * lines:
        first = min(parsed.diagnostics)
        problem = f"{ANOTHER_NOTATION}: {damaged} of {lines} lines cannot be read."
    elif len(errors) > MOST_ERRORS:
        first = errors[0]
        problem = f"{ANOTHER_NOTATION}: it has {len(errors)} errors."
    else:
        return None
    return Diagnostic(first.span, problem, f"The first error: {first.message}")
