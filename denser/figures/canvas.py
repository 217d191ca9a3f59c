"""The look that all charts share, and their way into a page. No pyplot: any thread may draw."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from denser.figures.palette import COLOURS
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.wording import compact

Size = tuple[int, int]  # in pixels
DEFAULT_SIZE = (520, 260)
COSTS = {"parameters": "Weights", "flops": "FLOPs"}
TEXT = {"fontsize": 11, "color": COLOURS["muted"], "parse_math": False}


@dataclass
class Chart:
    """A matplotlib figure that knows where its individuals are. It displays itself in a cell."""

    figure: Figure
    axes: Axes
    place: Callable[[Individual], tuple[float, float]] | None = None
    individuals: Sequence[Individual] = field(default_factory=list, repr=False)

    def pixels(self, individuals: Sequence[Individual]) -> np.ndarray:
        """Where these are drawn, from the top left."""
        places = [self.place(one) for one in individuals] if self.place else []
        points = self.axes.transData.transform(np.reshape(places, (-1, 2)))
        return points * (1, -1) + (0, self.figure.bbox.height)

    def scatter(self, individuals: Sequence[Individual]) -> None:
        """Draw individuals as dots. Of those that would hide each other, the last is drawn."""
        assert self.place
        if not individuals:
            return
        places = np.array([self.place(one) for one in individuals])
        self.axes.update_datalim(places)
        self.axes.autoscale_view()
        crowded = len(individuals) > 1000
        cells = (self.pixels(individuals) // (4 if crowded else 1)).tolist()
        visible = list({tuple(cell): n for n, cell in enumerate(cells)}.values())
        self.individuals = [individuals[n] for n in visible]
        x, y = places[visible].T
        self.axes.scatter(x, y, 9 if crowded else 26, COLOURS["edge"], alpha=0.6, linewidths=0)

    def legend(self, columns: int = 3) -> None:
        legend = self.axes.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=columns,
            frameon=False,
            borderaxespad=0,
            borderpad=0.2,
            handlelength=1.6,
            columnspacing=1.2,
        )
        for text in legend.get_texts():
            text.set(**TEXT)

    def svg(self) -> str:
        """An `<svg>` element with real text, a pixel to a point."""
        file, before = io.StringIO(), matplotlib.rcParams["svg.fonttype"]
        matplotlib.rcParams["svg.fonttype"] = "none"  # savefig has no argument for it
        try:
            self.figure.savefig(file, format="svg", facecolor=COLOURS["paper"])
        finally:
            matplotlib.rcParams["svg.fonttype"] = before
        svg = file.getvalue()
        # Its style sheet has a rule for `*`, which would apply to the whole page.
        svg = re.sub(r"(?s)<(style|metadata).*?</\1>", "", svg[svg.index("<svg") :])
        return re.sub(r'width="([\d.]+)pt" height="([\d.]+)pt"', r'width="\1" height="\2"', svg)

    def _repr_svg_(self) -> str:
        return self.svg()


def new_chart(size: Size, title: str, x_label: str, left: int = 42, right: int = 12) -> Chart:
    width, height = max(size[0], 120), max(size[1], 70)
    figure = Figure((width / 72, height / 72), dpi=72)
    figure.set_layout_engine("none")
    bottom = 38 if x_label else 22
    box = left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + 24) / height
    axes = figure.add_axes(box, facecolor="none", axisbelow=True)
    figure.text(2 / width, 1 - 13 / height, title, {**TEXT, "color": COLOURS["ink"]}, weight="bold")
    axes.set_xlabel(x_label, TEXT, labelpad=3)
    axes.tick_params(length=0, pad=5, labelsize=11, labelcolor=COLOURS["muted"])
    axes.grid(axis="y", color=COLOURS["line"], linewidth=0.7)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(COLOURS["edge"])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(max(height // 55, 3), steps=[1, 2, 5, 10]))
    return Chart(figure, axes)


def percent_axis(axes: Axes) -> None:
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 2):g}%"))


def score_axis(chart: Chart, objective: Objective) -> None:
    if objective.is_share:
        percent_axis(chart.axes)
    else:
        chart.axes.yaxis.set_major_formatter(
            lambda v, _: compact(v) if abs(v) >= 1e3 else f"{v:.4g}"
        )


def log_axis(axes: Axes, values: Sequence[float]) -> None:
    axes.set_xscale("log")
    ticks = max(int(axes.bbox.width // 40), 3)
    wide = not values or max(values) > 60 * min(values)
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5), numticks=ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda v, _: compact(v) if v >= 1 else f"{v:g}"))
