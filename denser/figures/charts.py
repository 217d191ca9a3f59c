"""Charts of a run, of a survey, of retrainings, and of many runs."""

import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np
from matplotlib.lines import Line2D

from denser.figures.alternatives import alternative_labels
from denser.figures.canvas import (
    COSTS,
    DEFAULT_SIZE,
    LINE,
    TEXT,
    Chart,
    Size,
    fitness_title,
    log_axis,
    new_chart,
    percent_axis,
    score_axis,
    text_width,
)
from denser.figures.front import front_chart
from denser.figures.groups import group_colours
from denser.figures.palette import COLOURS, SERIES
from denser.genotype import operator_title
from denser.retraining import Retraining
from denser.runs import Run
from denser.search import Survey
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.studies import Comparison
from denser.wording import counted

DASHES = ("-", "--", "-.", ":")  # so that colour is never the only difference
MOST_EXPECTATIONS = 400  # the fitness chart marks the expected fitness of the latest networks only
MARGINS = {
    "left": 66,
    "right": 26,
}  # room for "65.9% or worse", and for the selected network's number


def trained(run: Run) -> list[Individual]:
    """The networks of a `run` that have a fitness."""
    return [one for one in run.individuals if one.fitness is not None]


def zoom_on_the_best(
    chart: Chart, everyone: Sequence[Individual], objective: Objective
) -> Callable[[Individual], float]:
    """Set the limits of the y axis, and return a function that gives each network's y.

    A few very bad networks would squeeze all others into a line. So they are drawn on a floor,
    which has a label such as "65.9% or worse".
    """
    turn = objective.score  # is its own inverse
    scores = np.array([turn(one.fitness or 0) for one in everyone] or [0, turn(1)])
    quartile, top = np.quantile(scores, 0.25), scores.max()
    scale = 1 if objective.is_share else abs(top) or 1
    floor = float(max(scores.min(), quartile - max(2 * (top - quartile), 0.05 * scale)))
    extent = max(top - floor, 0.02 * scale)
    # The label of the selected network stands above its dot, and needs this much room.
    headroom = extent * LINE / max(chart.axes.bbox.height - 2 * LINE, LINE)
    bottom, ceiling = sorted([turn(floor), turn(top)])
    chart.axes.set_ylim(bottom - 0.08 * extent, ceiling + headroom)
    score_axis(chart, objective)
    if floor > scores.min():
        mark_floor(chart, turn(floor), objective)
    return lambda one: turn(max(turn(one.fitness or 0), floor))


def mark_floor(chart: Chart, floor: float, objective: Objective) -> None:
    """Draw the line on which the worst networks lie, and name it on the y axis."""
    axes = chart.axes
    low, high = axes.get_ylim()
    clearance = 2.5 * LINE * (high - low) / axes.bbox.height
    axes.set_yticks(
        [y for y in axes.get_yticks() if low <= y <= high and abs(y - floor) > clearance]
    )
    axes.axhline(floor, color=COLOURS["edge"], linewidth=0.7, linestyle=":")
    axes.annotate(
        f"{objective.show(floor)}\nor worse",
        (0, floor),
        xytext=(-5, -5 if objective.maximise else 5),
        xycoords=axes.get_yaxis_transform(),
        textcoords="offset points",
        ha="right",
        va="bottom" if objective.maximise else "top",
        **TEXT,  # type: ignore[arg-type]
    )


def fitness_chart(run: Run, size: Size = DEFAULT_SIZE) -> Chart:
    """Draw each network's fitness by generation, with the best so far and the median.

    Args:
        run: The run.
        size: The width and the height, in pixels.
    """
    is_low = size[1] < 180
    chart = new_chart(size, fitness_title(run), "" if is_low else "generation", **MARGINS)
    if is_low:  # there is no room below the ticks, so the label stands beside them
        across, up = chart.figure.bbox.size
        chart.figure.text(2 / across, 8.5 / up, "generation", TEXT)
    everyone, rows = trained(run), run.statistics.fitness()
    height = zoom_on_the_best(chart, everyone, run.objective)
    spread = 0.4 / max(run.settings.population, len(run.population()))

    def place(one: Individual) -> tuple[float, float]:
        return one.generation - 0.2 + min(one.position * spread, 0.4), height(one)

    chart.place = place
    chart.axes.set_xlim(-0.5, max(run.latest_generation + 1, 3) - 0.5)
    chart.scatter(everyone, colours := group_colours(run))
    generations, best, median = np.reshape(rows, (-1, 3)).T
    marker = "o" if len(rows) < 30 else ""
    upper, middle = ("ink", "muted") if colours else ("accent", "warn")  # Groups need the colours.
    chart.axes.plot(
        generations, best, marker=marker, ms=4, color=COLOURS[upper], label="best so far"
    )
    chart.axes.plot(generations, median, "--", color=COLOURS[middle], label="median")
    if foreseen := [one for one in everyone[-MOST_EXPECTATIONS:] if one.expected is not None]:
        x, got = np.transpose([place(one) for one in foreseen])
        bottom, top = sorted(chart.axes.get_ylim())
        expected = np.clip([one.expected or 0 for one in foreseen], bottom, top)
        muted = COLOURS["muted"]
        chart.axes.vlines(x, expected, got, muted, linewidth=0.5, zorder=0)
        chart.axes.plot(x, expected, "_", ms=5, color=muted, label="expected fitness")
    chart.legend()
    return chart


def pareto_chart(run: Run, size: Size = DEFAULT_SIZE, cost: str = "parameters") -> Chart:
    """Draw each network's fitness against its size, with the Pareto front.

    For a run with several objectives, the chart shows the Pareto front of those objectives.

    Args:
        run: The run.
        size: The width and the height, in pixels.
        cost: The measure of a network's size: "parameters" or "flops".
    """
    if run.description.has_several_objectives:
        return front_chart(run, size)
    chart = new_chart(size, fitness_title(run), COSTS[cost], **MARGINS)
    everyone = [one for one in trained(run) if one.evaluation.repeats is None]
    height = zoom_on_the_best(chart, everyone, run.objective)
    log_axis(chart.axes, [getattr(one, cost) for one in everyone])
    place = chart.place = lambda one: (getattr(one, cost), height(one))
    front = run.statistics.pareto_front(cost)
    chart.scatter([*everyone, *front], group_colours(run))
    x, y = np.reshape([place(one) for one in front], (-1, 2)).T
    name = "Pareto front (best for its size)"
    chart.axes.step(x, y, "D-", where="post", ms=4, color=COLOURS["accent"], label=name)
    chart.legend()
    return chart


def production_chart(run: Run, rule: str, size: Size = DEFAULT_SIZE) -> Chart:
    """Draw how often each alternative of a rule is chosen, by generation.

    Args:
        run: The run.
        rule: The name of the rule, without the angle brackets.
        size: The width and the height, in pixels.
    """
    chart = new_chart(size, f"How often each alternative of <{rule}> is chosen", "generation")
    labels = alternative_labels(run.grammar.rules[rule])
    series: dict[str, list[tuple[int, float]]] = {}
    for generation, alternative, fraction in run.statistics.productions(rule):
        series.setdefault(labels[alternative], []).append((generation, fraction))
    chart.axes.set_ylim(-0.04, 1.04)
    percent_axis(chart.axes)
    draw_lines(chart, list(series.items()))
    return chart


def diversity_chart(run: Run, size: Size = DEFAULT_SIZE) -> Chart:
    """Draw how different the networks of each generation are from each other.

    Args:
        run: The run.
        size: The width and the height, in pixels.
    """
    chart = new_chart(size, "Diversity within each generation", "generation")
    rows = run.statistics.diversity()
    chart.axes.set_ylim(-0.04, 1.04)
    percent_axis(chart.axes)
    distinct = [(row.generation, row.distinct) for row in rows]
    distance = [(row.generation, row.distance) for row in rows]
    lines = {
        "distinct networks in the population": distinct,
        "layers that differ, in an average pair of networks": distance,
    }
    draw_lines(chart, list(lines.items()))
    return chart


def operator_chart(runs: Sequence[Run], size: Size = DEFAULT_SIZE) -> Chart:
    """Draw for each operator how many of its children were fitter than their parents.

    Args:
        runs: The runs, whose children are counted together.
        size: The width and the height, in pixels.
    """
    children, improved = Counter[str](), Counter[str]()
    for record in (record for run in runs for record in run.statistics.operators()):
        children[record.operator] += record.children
        improved[record.operator] += record.improved
    names = list(+children)[::-1]
    titles = [operator_title(name) for name in names]
    left = round(max(map(text_width, titles), default=0)) + 16
    chart = new_chart(size, "Children that were fitter than their parents", "", left, right=110)
    chart.axes.set_yticks(range(len(names)), titles, parse_math=False)
    chart.axes.set_xticks([])
    chart.axes.grid(False)
    chart.axes.spines["bottom"].set_visible(False)
    for row, name in enumerate(names):
        fraction = improved[name] / children[name]
        chart.axes.barh(row, fraction, height=0.6, color=COLOURS["accent"])
        label = f" {fraction:.0%} ({improved[name]} of {children[name]})"
        chart.axes.text(fraction, row, label, TEXT, va="center")
    return chart


def curves_chart(
    retrainings: Sequence[Retraining],
    measure: str = "validation",
    size: Size = DEFAULT_SIZE,
) -> Chart:
    """Draw the learning curves of several models together.

    Scores on different data cannot be compared, so the chart shows only the models that were
    trained on the same data as the last one. The title names that data.

    Args:
        retrainings: The models.
        measure: "validation" for the validation score, or "loss" for the training loss.
        size: The width and the height, in pixels.
    """
    latest = retrainings[-1].record if retrainings else None
    objective = latest.objective if latest else Objective()
    data = latest and latest.data.fingerprint
    shown = [one for one in retrainings if one.record.data.fingerprint == data]
    title = f"Validation {objective.title}" if measure == "validation" else "Training loss"
    title += f" on {latest.data.name[:24]}" if latest else ""
    if left_out := len(retrainings) - len(shown):
        title += f" (without {left_out} on other data)"
    chart = new_chart(size, title, "epoch", left=46)
    if measure == "validation":
        score_axis(chart, objective)
    lines, rings = [], []
    for one, colour in zip(shown, cycle(SERIES)):
        points = [(p.epoch, value) for p in one.curve if (value := getattr(p, measure)) is not None]
        if (kept := one.kept_epoch) and points:
            # The model has nothing of the later epochs, so its line ends here and they are faint.
            ring = kept, float(np.interp(kept, *np.transpose(points)))
            later = np.transpose([ring, *(point for point in points if point[0] > kept)])
            chart.axes.plot(*later, color=COLOURS[colour], alpha=0.35, linewidth=1)
            points = [*(point for point in points if point[0] < kept), ring]
            rings.append(ring)
        lines.append((one.name, points))
    for ring in rings:
        chart.axes.plot(*ring, "o", ms=9, fillstyle="none", color=COLOURS["ink"], zorder=3)
    if rings:
        chart.axes.set_xlabel("epoch (a ring marks the epoch whose weights were kept)", TEXT)
    draw_lines(chart, lines)
    planned = [one.record.epochs or 1 for one in shown if one.status != "ok"]
    ends = [*planned, chart.axes.get_xlim()[1]]
    chart.axes.set_xlim(0, max(ends) * 1.01)
    return chart


def comparison_chart(
    comparison: Comparison, size: Size = DEFAULT_SIZE, measure: str = "fitness"
) -> Chart:
    """Draw the progress of each group of runs: the mean, with its 95% confidence interval.

    If there are many groups, the best ones have a colour and a name, and the others are grey. A
    group on other data than most groups is left out, and the chart says so.

    Args:
        comparison: The result of `denser.compare`.
        size: The width and the height, in pixels.
        measure: "fitness" or "hypervolume".
    """
    groups, by = comparison.measured(measure), comparison.measures[measure]
    objective, left_out = by.objective, len(comparison.groups) - len(groups)
    if groups[len(SERIES) :]:
        ends = {
            group.name: np.nan_to_num(objective.score(group.band(by).mean[-1:].sum()), nan=-np.inf)
            for group in groups
        }
        groups = sorted(groups, key=lambda group: -ends[group.name])
    groups, grey = groups[: len(SERIES)], groups[len(SERIES) :]
    what = fitness_title(groups[0].runs[0]) if groups else "Fitness"
    title = f"{what} of the best network so far"
    if measure != "fitness":
        title = "Hypervolume of the Pareto front so far"
    across, remarks = "evaluations (networks tried) in each run", []
    if grey:
        remarks.append(f"{counted(len(grey), 'more group')} in grey")
    if left_out:
        remarks.append(f"{left_out} on other data or objectives not shown")
    across += f" ({'; '.join(remarks)})" if remarks else ""
    chart = new_chart(size, title, across, left=46)
    if any(group.runs[1:] for group in groups):  # these two only name the marks in the legend
        chart.axes.add_line(Line2D([], [], color=COLOURS["edge"], label="mean of the runs"))
        chart.axes.fill_between([], [], [], color=COLOURS["line"], label="95% confidence interval")
        chart.legend()
    score_axis(chart, objective)
    lines, later = [], []
    for group in grey:
        mean = group.band(by).mean
        chart.axes.plot(np.arange(1, len(mean) + 1), mean, color=COLOURS["edge"], alpha=0.5, lw=0.7)
        later += list(mean[-1:])
    for group, colour in zip(groups, SERIES, strict=False):
        band = group.band(by)
        x = np.arange(1, len(band.mean) + 1)
        chart.axes.fill_between(x, band.low, band.high, color=COLOURS[colour], alpha=0.15, lw=0)
        name = f"{group.name} ({counted(len(group.runs), 'run')})"
        lines.append((name, list(enumerate(band.mean, start=1))))
        later += [*band.low[len(x) // 5 :], *band.high[len(x) // 5 :]]
    if np.isfinite(later).any():  # the first few networks would squeeze the rest
        low, high = np.nanmin(later), np.nanmax(later)
        margin = 0.1 * (high - low) or 0.01
        chart.axes.set_ylim(low - margin, high + margin)
    draw_lines(chart, lines)
    return chart


def draw_lines(chart: Chart, lines: Sequence[tuple[str, Sequence[tuple[float, float]]]]) -> None:
    """Draw named lines. Each name stands to the right of its line, and is wrapped, never cut."""
    letters = max(int(chart.figure.bbox.width // 22), 12)
    ends = []
    for (name, points), colour, dashes in zip(lines, cycle(SERIES), cycle(DASHES)):
        if points:
            marker = "o" if len(points) < 16 else ""
            x, y = np.transpose(points)
            chart.axes.plot(x, y, linestyle=dashes, marker=marker, ms=3, color=COLOURS[colour])
            ends.append((y[-1], textwrap.fill(name, letters, break_on_hyphens=False), colour))
    chart.make_room(right=4 + max((text_width(name) for _, name, _ in ends), default=0))

    # From the top down, each name goes as near to its line's end as the other names allow.
    low, high = chart.axes.get_ylim()
    ends.sort(reverse=True)
    heights = [(13 * len(name.splitlines()) + 3) / chart.axes.bbox.height for _, name, _ in ends]
    beside, ceiling = 1 + 8 / chart.axes.bbox.width, 1.05
    for index, (end, name, colour) in enumerate(ends):
        wanted = (end - low) / (high - low) + heights[index] / 2
        top = min(max(wanted, sum(heights[index:]) - 0.05), ceiling)
        ceiling = top - heights[index]
        style = {**TEXT, "color": COLOURS[colour], "va": "center"}
        chart.axes.text(beside, (top + ceiling) / 2, name, style, transform=chart.axes.transAxes)


def spread_chart(survey: Survey, cost: str, size: Size = DEFAULT_SIZE) -> Chart:
    """Draw a histogram of the sizes of a survey's valid networks.

    Args:
        survey: The result of `denser.survey`.
        cost: The measure of a network's size: "parameters" or "flops".
        size: The width and the height, in pixels.
    """
    chart = new_chart(size, "Number of networks", COSTS[cost], left=28, right=16)
    values = [getattr(sample.network, cost) for sample in survey.valid] or [1]
    edges = np.geomspace(min(values) / 1.1, max(values) * 1.1, 22)
    counts = np.histogram(values, edges)[0]
    chart.axes.stairs(counts, edges, fill=True, color=COLOURS["accent"])
    log_axis(chart.axes, values)
    chart.axes.set_yticks([0, counts.max()])
    return chart
