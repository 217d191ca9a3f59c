"""Proposes edits of a grammar from a run's evidence: drop an alternative, or change a range."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

from denser.analysis.evidence import BETTER, MIDDLE, TREND, WORSE, Effect, Evidence
from denser.grammar import (
    Alternative,
    Block,
    Grammar,
    GrammarError,
    NonTerminal,
    Number,
    Span,
    blocks_of,
    spell,
)
from denser.grammar.rewriting import span_of, with_bounds, without_alternative
from denser.grammar.rules import COPIES
from denser.grammar.structure import OUTER_RULE

NEAR = 0.15  # a value is near a bound if it is within this fraction of the range
WIDER = (0.5, 0.25, 0.1)  # a range grows by the first of these fractions that gives no error


@dataclass(frozen=True, repr=False)
class Proposal:
    """An edit of the grammar that the evidence suggests.

    To try it, make a branch: `run.branch(grammar=proposal.grammar)`.

    Attributes:
        action: "drop" for an alternative, or "narrow" or "widen" for a range.
        sentence: What the edit does, and why.
        before: The grammar without the edit.
        grammar: The grammar with the edit.
        effect: The evidence for the edit.
    """

    action: str
    sentence: str
    before: Grammar
    grammar: Grammar
    effect: Effect

    @property
    def diff(self) -> str:
        """The changed lines. A removed line starts with a minus, and an added line with a plus."""
        lines = difflib.ndiff(self.before.text.splitlines(), self.grammar.text.splitlines())
        return "\n".join(line for line in lines if line[0] in "+-")

    def __repr__(self) -> str:
        return f"{self.sentence}\n{self.diff}"


def alternatives_for(effect: Effect, evidence: Evidence, grammar: Grammar) -> list[Alternative]:
    """Find the alternative of an `effect` in a `grammar`, which may have been edited."""
    rule, text, _ = effect.choice
    options = grammar.rules[rule].alternatives if rule in grammar.rules else ()
    if same := [option for option in options if spell(option) == text]:
        return same
    known = evidence.grammar.rules.get(rule)
    originals = (
        [o for o in known.alternatives if text == spell(o) or rule == OUTER_RULE] if known else []
    )
    edited = [
        o for o in options if rule == OUTER_RULE or spell(o) not in evidence.grammar.spellings[rule]
    ]
    return [o for o in edited if originals and without_bounds(o) == without_bounds(originals[0])]


def without_bounds(alternative: Alternative) -> list[str]:
    return [
        one.key
        if isinstance(one, Block)
        else one.name
        if isinstance(one, NonTerminal)
        else str(one)
        for one in alternative
    ]


def blocks_for(effect: Effect, evidence: Evidence, grammar: Grammar) -> list[Block]:
    """Find the range of an `effect` in a `grammar`, unless its bounds have been edited."""
    options, number = alternatives_for(effect, evidence, grammar), effect.choice.number or 0
    found = [block for option in options for block in blocks_of(option)[number : number + 1]]
    return [block for block in found if str(block) == str(effect.block)]


def spans_for(effect: Effect, evidence: Evidence, grammar: Grammar) -> list[Span]:
    """Return the positions in a `grammar`'s text that an `effect` is about."""
    if effect.block:
        return [block.span for block in blocks_for(effect, evidence, grammar)]
    return [span_of(option) for option in alternatives_for(effect, evidence, grammar)]


def proposals(evidence: Evidence, grammar: Grammar, widen: bool = True) -> list[Proposal]:
    """Return the edits of a `grammar` that the `evidence` supports, and that cause no errors.

    Set `widen` to False for a landscape, which has no scores outside the ranges of its grammar.
    """
    found: dict[tuple[Effect, str], Proposal] = {}
    for effect in evidence.effects:
        for action, sentence, text in edits(effect, evidence, grammar):
            try:
                edited = Grammar.parse(text, grammar.name)
            except GrammarError:
                continue
            if edited != grammar and (widen or action != "widen"):
                found.setdefault(
                    (effect, action), Proposal(action, sentence, grammar, edited, effect)
                )
    return list(found.values())


def edits(effect: Effect, evidence: Evidence, grammar: Grammar) -> Iterator[tuple[str, str, str]]:
    """Yield the action, sentence and new text of each edit. Better edits come first."""
    rule = effect.choice.rule
    if effect.kind == TREND and (blocks := blocks_for(effect, evidence, grammar)):
        block = blocks[0]
        for action, reason, low, high in ranges(effect, block, evidence):
            bounds = "–".join(block.write([bound]) for bound in (low, high))
            what = f"the {block.key}" if block.type == COPIES else f"the range of {block.key}"
            sentence = f"In <{rule}>, {action} {what} to {bounds}. {reason}"
            yield action, sentence, with_bounds(grammar, blocks, low, high)
    elif not effect.block and effect.verdict == WORSE:
        options = alternatives_for(effect, evidence, grammar)
        if options and len(options) < len(grammar.rules[rule].alternatives):
            sentence = f"Drop {effect.title} from <{rule}>. It did worse than {effect.against}."
            yield "drop", sentence, without_alternative(grammar, rule, spell(options[0]))


def ranges(
    trend: Effect, block: Block, evidence: Evidence
) -> Iterator[tuple[str, str, Number, Number]]:
    """Other bounds for a number, from the parabola over the values that were tried."""
    middle = next(
        (e for e in evidence.effects if (e.choice, e.kind) == (trend.choice, MIDDLE)), None
    )
    sloped, peaked = trend.verdict in (BETTER, WORSE), middle and middle.verdict == BETTER
    if not trend.fitness or not (sloped or peaked):
        return
    rise = evidence.gain(trend.fitness.middle)
    bend = evidence.gain(middle.fitness.middle) if middle and middle.fitness else 0
    least, most = map(block.share, trend.ends)

    def at(place: float) -> Number:
        """The value at a place from -1 to 1 among those that were tried."""
        return value_at(block, least + (most - least) * (place + 1) / 2)

    peak = rise / (4 * bend) if 4 * bend > abs(rise) else 1 if rise > 0 else -1
    if abs(peak) < 1 - 2 * NEAR:
        low, high = at(max(peak - 0.5, -1)), at(min(peak + 0.5, 1))
        if low <= high:
            yield "narrow", f"Networks did best near {block.write([at(peak)])}.", low, high
        return
    up, side = peak > 0, "High" if peak > 0 else "Low"
    reaches_its_bound = most > 1 - NEAR if up else least < NEAR
    fails_there = any(
        network in evidence.failures and (block.share(value) > 0.5) == up
        for network, value in evidence.choices.values[trend.choice]
    )
    for share in WIDER if reaches_its_bound and not fails_there else ():
        bounds = (block.low, beyond(block, share)) if up else (beyond(block, -share), block.high)
        yield "widen", "The best values are at one end of the present range.", *bounds
    bounds = (at(0.01), block.high) if up else (block.low, at(-0.01))
    yield "narrow", f"{side} values did better.", *bounds


def value_at(block: Block, share: float) -> Number:
    """The inverse of `block.share`, in round numbers."""
    if block.type == "logfloat":
        value = block.low * (block.high / block.low) ** share
    else:
        value = block.low + share * (block.high - block.low)
    rounded = round(value) if block.whole else float(f"{value:.2g}")
    return min(max(rounded, block.low), block.high) if 0 <= share <= 1 else rounded


def beyond(block: Block, share: float) -> Number:
    """A bound that is further out by a `share` of the range: downwards, if that is negative."""
    if share > 0:
        return max(value_at(block, 1 + share), block.high + block.whole)
    lower = min(value_at(block, share), block.low - block.whole)
    return (
        lower if lower > 0 or block.low <= 0 else block.low // 2 if block.whole else block.low / 2
    )
