"""The editor's evidence: what the run says of each alternative and number in the text."""

from itertools import groupby
from typing import Any, NamedTuple

from denser import Grammar, Run
from denser.analysis.evidence import MIDDLE, TOO_FEW, UNCLEAR, Effect
from denser.analysis.proposals import Proposal, proposals, spans_for
from denser.grammar import Span


class Row(NamedTuple):
    """One effect, as the list and the text show it."""

    effect: Effect
    spans: list[Span]  # where it is in the edited text
    fitness: tuple[str, str]  # its value, and its interval
    cost: tuple[str, str]
    bar: tuple[float, float, float] | None  # the interval on a scale from 0 to 1
    sentence: str
    proposals: list[Proposal]


class Findings:
    """The evidence of a `run`, laid over a `grammar` that may have been edited since."""

    def __init__(self, run: Run, grammar: Grammar) -> None:
        evidence = run.statistics.evidence()
        self.grammar, self.objective, self.networks = grammar, run.objective, evidence.networks
        self.proposals = proposals(
            evidence, grammar, widen=run.description.evaluator.kind != "landscape"
        )
        # That a number does not bend is no news.
        told = [
            e for e in evidence.effects if e.kind != MIDDLE or e.verdict not in (UNCLEAR, TOO_FEW)
        ]
        self.scale = 1.5 * max((abs(e.fitness.middle) for e in told if e.fitness), default=0) or 1
        rows = (self.row(effect, spans_for(effect, evidence, grammar)) for effect in told)
        self.rows = [row for row in rows if row.spans or not row.effect.line]

    @property
    def by_rule(self) -> list[tuple[str, list[Row]]]:
        groups = groupby(self.rows, key=lambda row: row.effect.choice.rule)
        return [(rule, list(rows)) for rule, rows in groups]

    def signed(self, change: float) -> str:
        """A change in fitness; that of a share in points."""
        text = (
            f"{100 * change:+z.1f}" if self.objective.is_share else f"{float(f'{change:.2g}'):+g}"
        )
        return text.replace("-", "−")

    def row(self, effect: Effect, spans: list[Span]) -> Row:
        offers = [one for one in self.proposals if one.effect == effect]
        failed = f", of which {effect.failed} failed" if effect.failed else ""
        sentence = f"{effect.title}, against {effect.against}. Networks: {effect.tried}{failed}."
        if not (effect.fitness and effect.cost):
            return Row(effect, spans, ("", ""), ("", ""), None, f"{sentence} Too few to tell.", [])
        change, least, most = map(self.signed, effect.fitness)
        factor, low, high = (f"{float(f'{one:.2g}'):g}" for one in effect.cost)
        fitness, cost = (change, f"{least} to {most}"), (f"×{factor}", f"{low} to {high}")
        points = " points" if self.objective.is_share else ""
        sentence += (
            f" Each use changes the {self.objective.title} by {change}{points} ({fitness[1]}),"
            f" which is {effect.verdict}, and the FLOPs by {cost[0]} ({cost[1]})."
        )
        middle, left, right = (min(max(0.5 + x / self.scale / 2, 0), 1) for x in effect.fitness)
        return Row(effect, spans, fitness, cost, (middle, left, right), sentence, offers)

    def chips(self) -> list[dict[str, Any]]:
        """For the editor's script: a label after each alternative and number."""
        return [
            {
                "line": row.spans[0].line,
                "column": row.spans[0].end,
                "text": f"{row.effect.tried} · {self.chip_text(row)}",
                "title": row.sentence,
                "verdict": row.effect.verdict,
                "args": row.effect.choice,
            }
            for row in self.rows
            if row.spans and row.effect.kind != MIDDLE
        ]

    def chip_text(self, row: Row) -> str:
        if not (interval := row.effect.fitness):
            return "too few"
        reach = self.signed(interval.high - interval.middle).removeprefix("+")
        return f"{row.fitness[0]}±{reach} · {row.cost[0]}"
