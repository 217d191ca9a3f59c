"""The run explorer: the whole history as charts, a table and a family tree."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from denser import Individual, Run
from denser.exports import run_name
from denser.figures.family import draw_family
from denser.figures.groups import group_colours
from denser.figures.network import differences
from denser.grammar import spell
from denser.wording import capitalised

from ..page import Page
from .panel import Panel, action

if TYPE_CHECKING:
    from denser.figures.canvas import Chart, Size

ORDERS: dict[str, Callable[[Individual], Any]] = {
    "id": lambda one: one.id,
    "layers": lambda one: one.layers,
    "parameters": lambda one: one.parameters,
    "flops": lambda one: one.flops,
    "status": lambda one: (one.status == "ok", one.status == "pending", one.status),
}
FILES = {
    ".html": "A report",
    ".zip": "The run, to hand in",
    ".toml": "A config that repeats the search",
    ".csv": "The table",
    ".pdf": "The best network",
    ".py": "Its Keras program",
}
CONTROLLER_FILES = {".py": "Its program, with its weights", ".gif": "Its episode"}


def score_of(name: str, one: Individual) -> float:
    """A network's score of that `name`, for sorting. A network without it comes last."""
    return one.scores.get(name, math.inf)


class Explore(Panel):
    name, title = "explore", "Explore"

    part = "population"  # or "family", or "genes"
    order, reverse = "fitness", False
    across = ""  # the chart's x axis: "generation", "parameters", "flops" or "front"
    rule = ""
    parent = 0  # which of its parents the selected network is compared with
    _sorted: tuple[Any, list[Individual]] = (None, [])

    def context(self, page: Page) -> dict[str, Any]:
        run = self.workspace.run
        if not run or not run.individuals:
            return {"begun": False}
        parts = {"population": self.population, "family": self.family, "genes": self.genes}
        version = run.version
        return {"begun": True} | parts[self.part](page, run, version)

    def population(self, page: Page, run: Run, version: Any) -> dict[str, Any]:
        axes = {"generation": "Generation", "parameters": "Parameters", "flops": "FLOPs"}
        if run.description.has_several_objectives:
            other = next(one.title for one in run.description.trade_off if one != run.objective)
            axes = {"front": capitalised(other), "generation": "Generation"}
        if run.description.axes:
            axes = {"archive": "Archive", **axes}
        across = self.across if self.across in axes else next(iter(axes))

        def draw(charts: Any, size: "Size") -> "Chart":
            if across == "generation":
                return charts.fitness_chart(run, size)
            if across == "front":
                return charts.front_chart(run, size)
            return charts.pareto_chart(run, size, across)

        if self._sorted[0] != (key := (version, self.order, self.reverse)):
            order = ORDERS.get(self.order, run.rank)
            if self.order.startswith("score "):
                order = partial(score_of, self.order.removeprefix("score "))
            self._sorted = key, sorted(run.individuals, key=order, reverse=self.reverse)
        return self.selection(page) | {
            "files": FILES | (CONTROLLER_FILES if run.description.evaluator.plays else {}),
            "rows": self.rows_around_selection(self._sorted[1]),
            "axes": axes,
            "across": across,
            "archive": self.heat_map(page) if across == "archive" else None,
            "chart": page.plot("history", (version, across), draw, self.workspace.individual),
        }

    def family(self, page: Page, run: Run, version: Any) -> dict[str, Any]:
        one, size = self.workspace.individual, page.size("family")
        assert one
        parents = [run[id] for id in dict.fromkeys(one.parents)]
        parent = parents[self.parent % len(parents)] if parents else None
        networks = (parent or one).network, one.network
        return {
            "one": one,
            "parents": parents,
            "colours": group_colours(run),
            "parent": parent,
            "graphs": list(
                map(
                    page.network,
                    networks,
                    differences(*networks, one.origin.changes if parent else ()),
                )
            ),
            "tree": page.svg(draw_family(run, one, *size)) if size else "",
        }

    def genes(self, page: Page, run: Run, version: Any) -> dict[str, Any]:
        rules = run.grammar.rules
        choices = [name for name in rules if len(set(map(spell, rules[name].alternatives))) > 1]
        rule = self.rule or next(iter(choices or rules))
        return {
            "rules": choices,
            "rule": rule,
            "operators": page.slowly("operators", version, run.statistics.operators) or [],
            "diversity": page.plot("diversity", version, lambda c, s: c.diversity_chart(run, s)),
            "productions": page.plot(
                "productions", (version, rule), lambda c, s: c.production_chart(run, rule, s)
            ),
        }

    @action
    def turn(self, part: str) -> None:
        self.part = part

    @action
    def sort(self, order: str) -> None:
        self.order, self.reverse = order, order == self.order and not self.reverse
        self.first_row = 0

    @action
    def set_across(self, across: str) -> None:
        self.across = across

    @action
    def set_rule(self, rule: str) -> None:
        self.rule = rule

    @action
    def save(self, suffix: str) -> None:
        run = self.workspace.the_run
        self.export(run, run_name(run), suffix)

    @action
    def compare_with(self, parent: int) -> None:
        self.parent = parent
