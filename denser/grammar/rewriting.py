"""Small edits to a grammar's text. Its comments and its layout stay."""

from collections.abc import Iterable
from dataclasses import replace

from denser.grammar.grammar import Grammar
from denser.grammar.parser import LINE_BREAK
from denser.grammar.rules import Alternative, Block, Number, Span, calls_of


def span_of(alternative: Alternative) -> Span:
    return alternative[0].span._replace(end=alternative[-1].span.end)


def without_alternative(grammar: Grammar, rule: str, spelling: str) -> str:
    """The text without one alternative of a `rule`, and without its repeats."""
    lines, options = LINE_BREAK.split(grammar.text), grammar.rules[rule].alternatives
    spans = [span_of(option) for option in options]
    dropped = [n for n, text in enumerate(grammar.spellings[rule]) if text == spelling]
    for number in reversed(dropped):  # so that the earlier spans stay right
        line, column, end = spans.pop(number)
        before, after = lines[line - 1][: column - 1], lines[line - 1][end - 1 :]
        if before.rstrip().endswith("|"):
            before = before.rstrip().removesuffix("|").rstrip()
        elif after.lstrip().startswith("|"):
            after = after.lstrip().removeprefix("|").lstrip()
        elif number and number == len(spans):  # the last one, after a line that ends in |
            code, sign, comment = lines[spans[-1].line - 1].partition("#")
            lines[spans[-1].line - 1] = "".join(code.rsplit("|", 1)) + sign + comment
        lines[line - 1] = (before + after).rstrip()
        if not lines[line - 1]:
            del lines[line - 1]
    return "\n".join(lines)


def with_bounds(grammar: Grammar, blocks: Iterable[Block], low: Number, high: Number) -> str:
    """The text with other bounds for these `blocks`. One may be the count of a repeated rule."""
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
