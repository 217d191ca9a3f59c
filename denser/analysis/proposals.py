"""From the evidence to edits of a grammar: drop an alternative, narrow a range, or widen one."""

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
from denser.grammar.structure import OUTER_RULE

NEAR = 0.15  # to a bound, as a share of the range
WIDER = (0.5, 0.25, 0.1)  # shares of its range by which it grows; the first that is allowed


@dataclass(frozen=True, repr=False)
class Proposal:
    """An edit that the evidence suggests. `run.branch(grammar=proposal.grammar)` tries it.

    Attributes:
        action: "drop", "narrow" or "widen".
        sentence: What it does, and why.
        before: The grammar as it is.
        grammar: The grammar with the edit.
    """

    action: str
    sentence: str
    before: Grammar
    grammar: Grammar
    effect: Effect

    @property
    def diff(self) -> str:
        """The lines that go, each after a minus, and those that come, each after a plus."""
        lines = difflib.ndiff(self.before.text.splitlines(), self.grammar.text.splitlines())
        return "\n".join(line for line in lines if line[0] in "+-")

    def __repr__(self) -> str:
        return f"{self.sentence}\n{self.diff}"


def alternatives_for(effect: Effect, evidence: Evidence, grammar: Grammar) -> list[Alternative]:
    """Where an effect's alternative and its repeats are in a `grammar`, which may be edited."""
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
    """Where an effect's number is in a `grammar`, as long as its range is the run's."""
    options, number = alternatives_for(effect, evidence, grammar), effect.choice.number or 0
    found = [block for option in options for block in blocks_of(option)[number : number + 1]]
    return [block for block in found if str(block) == str(effect.block)]


def spans_for(effect: Effect, evidence: Evidence, grammar: Grammar) -> list[Span]:
    """The stretches of a `grammar`'s text that an effect is about."""
    if effect.block:
        return [block.span for block in blocks_for(effect, evidence, grammar)]
    return [span_of(option) for option in alternatives_for(effect, evidence, grammar)]


def proposals(evidence: Evidence, grammar: Grammar, widen: bool = True) -> list[Proposal]:
    """The edits of a `grammar` that the `evidence` supports, and that leave it without faults.

    On a landscape there is nothing to `widen`, since it has no scores beyond its grammar.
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
    """Each as an action, a sentence and a text. Of several with one action, the first is best."""
    rule = effect.choice.rule
    if effect.kind == TREND and (blocks := blocks_for(effect, evidence, grammar)):
        block = blocks[0]
        for action, reason, low, high in ranges(effect, block, evidence):
            bounds = "–".join(block.write([bound]) for bound in (low, high))
            sentence = f"In <{rule}>, {action} the range of {block.key} to {bounds}. {reason}"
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
            yield "narrow", f"It did best near {block.write([at(peak)])}.", low, high
        return
    up, side = peak > 0, "High" if peak > 0 else "Low"
    reaches_its_bound = most > 1 - NEAR if up else least < NEAR
    fails_there = any(
        network in evidence.failures and (block.share(value) > 0.5) == up
        for network, value in evidence.choices.values[trend.choice]
    )
    for share in WIDER if reaches_its_bound and not fails_there else ():
        bounds = (block.low, beyond(block, share)) if up else (beyond(block, -share), block.high)
        yield "widen", "Its best values lie on its bound.", *bounds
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
