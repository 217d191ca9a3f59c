"""Many runs: their table, their groups' curves, and what differs between the groups."""

from typing import Any

from denser import compare
from denser.wording import counted

from ..page import Page
from .bench import Bench
from .explore import Explore
from .inspect import Inspect
from .panel import Panel, action


class Compare(Panel):
    name, title = "compare", "Compare"

    order, reverse = "group", False
    measure = ""  # on the chart; by default the hypervolume, if there is one

    def context(self, page: Page) -> dict[str, Any]:
        comparison = self.view.comparison

        def summarise() -> tuple[list[str], list[tuple[Any, dict[str, Any]]]]:
            rows = [(run, comparison.row(name, run)) for name, run in comparison.runs.items()]
            sentences = comparison.sentences()
            return comparison.summaries() + sentences if comparison.groups[1:] else [], rows

        sentences, rows = page.slowly("comparison", comparison, summarise) or (None, [])
        on_offer = [name for name in comparison.measures if name != "test"] if rows else []
        measure = self.measure if self.measure in on_offer else (on_offer or ["fitness"])[-1]
        order = self.order
        known = [row for row in rows if row[1].get(order) is not None]
        known.sort(key=lambda row: row[1][order], reverse=self.reverse)
        return {
            "comparison": comparison,
            "sentences": sentences,
            "mixed": len(comparison.comparable) < len(comparison.groups),
            "rows": known + [row for row in rows if row[1].get(order) is None],
            "curves": page.plot(
                "groups",
                (comparison, measure),
                lambda c, s: c.comparison_chart(comparison, s, measure),
            ),
            "measures": on_offer,
            "measure": measure,
        }

    def status(self) -> str:
        comparison = self.view.comparison
        runs, groups = len(comparison.runs), len(comparison.groups)
        others = len(comparison.unreadable)
        more = f" {counted(others, 'other file')} could not be read." if others else ""
        return (
            f"{counted(runs, 'run')} in {counted(groups, 'group')}.{more} Click a run to open it."
        )

    @action
    def open(self, name: str) -> None:
        self.view.look_into(self.view.comparison.runs[name], (Explore, Inspect, Bench))

    @action
    def sort(self, order: str) -> None:
        self.order, self.reverse = order, order == self.order and not self.reverse

    @action
    def set_measure(self, measure: str) -> None:
        self.measure = measure

    @action
    def reload(self) -> None:
        view: Any = self.view
        self.workspace.later("Reading", lambda: setattr(view, "comparison", compare(*view.sources)))

    @action
    def save(self, suffix: str) -> None:
        self.export(self.view.comparison, "comparison", suffix)
