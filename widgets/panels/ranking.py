"""The ranking of a contest, with each entry's confidence interval drawn on a shared axis."""

from typing import TYPE_CHECKING, Any, cast

from denser.exports import records
from denser.wording import counted

from ..page import Page
from .panel import Panel, action

if TYPE_CHECKING:
    from ..views import ContestRanking


class Ranking(Panel):
    name, title = "ranking", "Ranking"

    @property
    def widget(self) -> "ContestRanking":
        """The widget, which holds the contest and its table."""
        return cast("ContestRanking", self.view)

    def context(self, page: Page) -> dict[str, Any]:
        from matplotlib.ticker import MaxNLocator

        table = self.widget.table
        axis = MaxNLocator(5, steps=[1, 2, 5, 10])
        ticks = axis.tick_values(table["low"].min(), table["high"].max())

        def place(score: float) -> str:
            """How far along the axis a score lies, as a length in CSS."""
            return f"{(score - ticks[0]) / (ticks[-1] - ticks[0]):.2%}"

        contest = self.widget.contest
        return {"contest": contest, "rows": records(table), "ticks": ticks, "place": place}

    def status(self) -> str:
        contest = self.widget.contest
        return (
            f"Each entry made {contest.seeds} searches of"
            f" {counted(contest.evaluations, 'network')} on the landscape {contest.landscape.name}."
        )

    @action
    def reload(self) -> None:
        self.workspace.later("Reading the entries", self.widget.reload)

    @action
    def save(self) -> None:
        self.export(self.widget.table, "ranking", ".csv")
