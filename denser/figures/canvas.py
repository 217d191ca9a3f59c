"""The layout and the style that all charts share.

The charts do not use pyplot, so any thread may draw them.
"""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from denser.figures.groups import group_title
from denser.figures.palette import COLOURS, SERIES
from denser.runs import Run
from denser.search.candidate import Group
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.wording import compact

Size = tuple[int, int]  # in pixels
DEFAULT_SIZE = (520, 260)
COSTS = {"parameters": "parameters", "flops": "FLOPs"}
LINE = 16  # the height of one line of a title or a legend, in pixels
LEGEND_MARK = 32  # the width that a legend needs beside each of its texts, in pixels
MARKERS = "oos^DvP"  # of the dots in each colour, so that colour is never the only difference
TEXT = {"fontsize": 11, "color": COLOURS["muted"], "parse_math": False}


@contextmanager
def temporary_settings(settings: dict[str, Any]) -> Iterator[None]:
    """Change some of Matplotlib's global settings, for which `savefig` has no arguments.

    Matplotlib's own `rc_context` restores all settings, and so undoes another thread's changes.
    """
    current: Any = matplotlib.rcParams
    before = {name: current[name] for name in settings}
    current.update(settings)
    try:
        yield
    finally:
        current.update(before)


class TrueTypeFigure(Figure):
    """A figure whose PDF and EPS files have TrueType fonts. Many publishers refuse Type 3 fonts."""

    def savefig(self, fname: Any, **options: Any) -> None:
        from matplotlib.backends.backend_pdf import PdfPages

        # A `PdfPages` embeds its fonts when it is closed, so all its pages must use the type of
        # font that is set at that time.
        truetype = {} if isinstance(fname, PdfPages) else {"pdf.fonttype": 42, "ps.fonttype": 42}
        with temporary_settings(truetype):
            super().savefig(fname, **options)


@dataclass
class Chart:
    """A chart, which displays itself in a notebook.

    Attributes:
        figure: The matplotlib figure. Its `savefig` embeds TrueType fonts in a PDF or EPS file.
        axes: The figure's only axes.
        place: For a chart with a dot for each network, a function that gives a network's x and y.
        individuals: The networks whose dots can be seen.
    """

    figure: Figure
    axes: Axes
    place: Callable[[Individual], tuple[float, float]] | None = None
    individuals: Sequence[Individual] = field(default_factory=list, repr=False)

    def pixels(self, individuals: Sequence[Individual]) -> np.ndarray:
        """The positions of these `individuals`, in pixels from the top left corner."""
        places = [self.place(one) for one in individuals] if self.place else []
        points = self.axes.transData.transform(np.reshape(places, (-1, 2)))
        return points * (1, -1) + (0, self.figure.bbox.height)

    def scatter(self, individuals: Sequence[Individual], colours: Mapping[Group, str]) -> None:
        """Draw the `individuals` as dots, in the `colours` of their groups.

        Where dots hide each other, only the last is drawn.
        """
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
        area = 9 if crowded else 26
        drawn = [colours.get(one.group, "edge") for one in self.individuals]
        names = {colour: group_title(group) for group, colour in colours.items()}
        if len(names) < len(colours):  # The colours repeat, so they cannot be named.
            names = {SERIES[0]: f"{len(colours)} groups, in {len(SERIES)} colours"}
        names["edge"] = "no group" if colours else "one network"
        for colour, marker in zip(("edge", *SERIES), MARKERS, strict=True):
            if colour in drawn:
                x, y = places[visible][np.equal(drawn, colour)].T
                look = {"alpha": 0.6, "lw": 0, "label": names.get(colour), "marker": marker}
                self.axes.scatter(x, y, area, COLOURS[colour], **look)  # type: ignore[arg-type]

    def legend(self) -> None:
        """Add the legend beside the title, or below the title if there is no room beside it."""
        labels = self.axes.get_legend_handles_labels()[1]
        if not labels:
            return
        width, height = self.figure.bbox.size
        entries = [text_width(label) + LEGEND_MARK for label in labels]
        title = text_width(self.figure.texts[0].get_text(), "bold")
        is_beside = title + sum(entries) < width
        columns = len(labels) if sum(entries) < width else max(int(width // max(entries)), 1)
        rows = 0 if is_beside else math.ceil(len(labels) / columns)
        self.make_room(top=rows * LINE)
        legend = self.axes.legend(
            loc="upper right" if is_beside else "upper left",
            bbox_to_anchor=(1 - 6 / width, 1 - 4 / height)
            if is_beside
            else (2 / width, 1 - (4 + LINE) / height),
            bbox_transform=self.figure.transFigure,
            ncols=columns,
            fontsize=TEXT["fontsize"],
            frameon=False,
            borderaxespad=0,
            borderpad=0.1,
            handlelength=1.4,
            handletextpad=0.4,
            columnspacing=1,
            labelspacing=0.35,
        )
        for text in legend.get_texts():
            text.set(**TEXT)

    def make_room(self, top: float = 0, right: float = 0) -> None:
        """Shrink the axes by so many pixels at the `top` and on the `right`."""
        x, y, width, height = self.axes.bbox.bounds
        across, up = self.figure.bbox.size
        width, height = max(width - right, 10), max(height - top, 10)
        self.axes.set_position((x / across, y / up, width / across, height / up))

    def svg(self) -> str:
        """The chart as an `<svg>` element, in which the labels are text and not outlines."""
        file = io.StringIO()
        with temporary_settings({"svg.fonttype": "none"}):
            self.figure.canvas.print_figure(file, format="svg", facecolor=COLOURS["paper"])
        svg = file.getvalue()
        # Its style sheet has a rule for `*`, which would apply to the whole page.
        svg = re.sub(r"(?s)<(style|metadata).*?</\1>", "", svg[svg.index("<svg") :])
        return re.sub(r'width="([\d.]+)pt" height="([\d.]+)pt"', r'width="\1" height="\2"', svg)

    def _repr_svg_(self) -> str:
        return self.svg()


def text_width(text: str, weight: str = "normal") -> float:
    """The width in pixels of a label, or of its longest line."""
    font = FontProperties(size=TEXT["fontsize"], weight=weight)  # type: ignore[arg-type]
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n"))


def new_chart(size: Size, title: str, x_label: str, left: int = 42, right: int = 12) -> Chart:
    """An empty chart. The `title` names the y axis, and `left` and `right` are the margins."""
    width, height = max(size[0], 120), max(size[1], 70)
    figure = TrueTypeFigure((width / 72, height / 72), dpi=72)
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
    axes.yaxis.set_major_locator(MaxNLocator(max(height // 45, 5), steps=[1, 2, 5, 10]))
    return Chart(figure, axes)


def fitness_title(run: Run) -> str:
    """What the fitness of a `run` is, such as "Fitness (validation accuracy)"."""
    objective, remarks = run.objective, []
    if split := run.description.evaluator.split:
        remarks.append(f"{split} {objective.title}")
    elif run.description.evaluator.plays:
        remarks.append(f"mean {objective.title}")
    elif objective.name != "fitness":
        remarks.append(objective.title)
    if not objective.maximise:
        remarks.append("lower is better")
    return f"Fitness ({', '.join(remarks)})" if remarks else "Fitness"


def percent_axis(axes: Axes) -> None:
    """Label the y axis with percentages."""
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 2):g}%"))


def score_axis(chart: Chart, objective: Objective) -> None:
    """Label the y axis as the scores of the `objective` are written."""
    if objective.is_share:
        percent_axis(chart.axes)
    else:
        chart.axes.yaxis.set_major_formatter(
            lambda v, _: compact(v) if abs(v) >= 1e3 else f"{v:.4g}"
        )


def log_axis(axes: Axes, values: Sequence[float]) -> None:
    """Make the x axis logarithmic, with ticks that suit the range of the `values`."""
    axes.set_xscale("log")
    ticks = max(int(axes.bbox.width // 40), 3)
    wide = not values or max(values) > 60 * min(values)
    steps = (1,) if wide else (1, 2, 5) if ticks > 4 else (1, 3)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=ticks))
    if values and max(values) < 1.01 * min(values):  # as the FLOPs are after a pretrained stem
        axes.set_xticks([min(values)])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda v, _: compact(v) if v >= 1 else f"{v:g}"))
