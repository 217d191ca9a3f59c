"""Small edits to the text of a grammar, which keep its comments and its layout.

The edits that a run's evidence proposes are made with these functions.
"""

from collections.abc import Iterable
from dataclasses import replace

from denser.grammar.grammar import Grammar
from denser.grammar.parser import LINE_BREAK
from denser.grammar.rules import Alternative, Block, Number, Span, calls_of


def span_of(alternative: Alternative) -> Span:
    """Return the position of an `alternative`, from its first symbol to its last."""
    return alternative[0].span._replace(end=alternative[-1].span.end)


def without_alternative(grammar: Grammar, rule: str, spelling: str) -> str:
    """Return the grammar's text without one alternative of a `rule`.

    The alternative is given by its standard `spelling`. If the rule repeats it, every copy is
    removed.
    """
    lines, options = LINE_BREAK.split(grammar.text), grammar.rules[rule].alternatives
    spans = [span_of(option) for option in options]
    dropped = [n for n, text in enumerate(grammar.spellings[rule]) if text == spelling]
    for number in reversed(dropped):  # edit from the end, so that earlier positions stay valid
        line, column, end = spans.pop(number)
        before, after = lines[line - 1][: column - 1], lines[line - 1][end - 1 :]
        if before.rstrip().endswith("|"):
            before = before.rstrip().removesuffix("|").rstrip()
        elif after.lstrip().startswith("|"):
            after = after.lstrip().removeprefix("|").lstrip()
        elif number and number == len(spans):  # its | is at the end of the line above
            code, sign, comment = lines[spans[-1].line - 1].partition("#")
            lines[spans[-1].line - 1] = "".join(code.rsplit("|", 1)) + sign + comment
        lines[line - 1] = (before + after).rstrip()
        if not lines[line - 1]:
            del lines[line - 1]
    return "\n".join(lines)


def with_bounds(grammar: Grammar, blocks: Iterable[Block], low: Number, high: Number) -> str:
    """Return the grammar's text with the bounds of these ranges changed to `low` and `high`.

    One of the `blocks` may also be the number of copies of a repeated rule, such as `{1,4}`.
    """
    lines = LINE_BREAK.split(grammar.text)
    options = (option for rule in grammar.rules.values() for option in rule.alternatives)
    calls = {call.span: call for option in options for call in calls_of(option)}
    for block in sorted(blocks, key=lambda block: block.span, reverse=True):
        line, column, end = block.span
        if block.span in calls:
            text = str(replace(calls[block.span], length=(int(low), int(high))))
        else:
            text = str(replace(block, low=low, high=high))
        lines[line - 1] = lines[line - 1][: column - 1] + text + lines[line - 1][end - 1 :]
    return "\n".join(lines)
