"""Many runs: their table, their groups' curves, and what differs between the groups."""

from typing import Any

from denser import compare
from denser.wording import counted

from ..page import Page
from .panel import Panel, action


class Compare(Panel):
    name, title = "compare", "Compare"

    order, reverse = "group", False

    def context(self, page: Page) -> dict[str, Any]:
        comparison = self.view.comparison

        def summarise() -> tuple[list[str], list[tuple[Any, dict[str, Any]]]]:
            rows = [(run, comparison.row(name, run)) for name, run in comparison.runs.items()]
            return comparison.sentences(), rows

        sentences, rows = page.slowly("comparison", comparison, summarise) or (None, [])
        order = self.order
        known = [row for row in rows if row[1][order] is not None]
        known.sort(key=lambda row: row[1][order], reverse=self.reverse)
        return {
            "comparison": comparison,
            "sentences": sentences,
            "mixed": len(comparison.comparable) < len(comparison.groups),
            "rows": known + [row for row in rows if row[1][order] is None],
            "curves": page.plot(
                "groups", comparison, lambda c, s: c.comparison_chart(comparison, s)
            ),
        }

    def status(self) -> str:
        comparison = self.view.comparison
        runs, groups = len(comparison.runs), len(comparison.groups)
        return f"{counted(runs, 'run')} in {counted(groups, 'group')}."

    @action
    def sort(self, order: str) -> None:
        self.order, self.reverse = order, order == self.order and not self.reverse

    @action
    def reload(self) -> None:
        view: Any = self.view
        self.workspace.later("Reading", lambda: setattr(view, "comparison", compare(*view.sources)))

    @action
    def save(self, suffix: str) -> None:
        self.export(self.view.comparison, "comparison", suffix)
