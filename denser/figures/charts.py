"""Charts of a run, of a survey, and of retrainings."""

import textwrap
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from denser.figures.canvas import DEFAULT_SIZE, TEXT, Chart, Size, log_axis, new_chart, percent_axis
from denser.figures.palette import COLOURS, SERIES
from denser.runs import Individual, Retraining, Run
from denser.search import Survey

COSTS = {"parameters": "Weights", "flops": "FLOPs"}
DASHES = ("-", "--", "-.", ":")  # so that colour is never the only difference


def trained(run: Run) -> list[Individual]:
    return [one for one in run.individuals if one.fitness is not None]


def zoom_on_the_fit(chart: Chart, everyone: Sequence[Individual]) -> float:
    """A few hopeless networks would squeeze the rest into a line, so they sit on a floor."""
    values = np.array([one.fitness for one in everyone] or [0, 1])
    quartile, top = np.quantile(values, 0.25), values.max()
    floor = max(values.min(), quartile - max(2 * (top - quartile), 0.05))
    margin = max(top - floor, 0.02) * 0.06
    chart.axes.set_ylim(floor - margin, top + margin)
    percent_axis(chart.axes)
    if floor > values.min():
        chart.axes.axhline(floor, color=COLOURS["edge"], linewidth=0.7, linestyle=":")
        along = chart.axes.get_yaxis_transform()
        chart.axes.text(1, floor, "or less", TEXT, transform=along, ha="right", va="bottom")
    return float(floor)


def fitness_chart(run: Run, size: Size = DEFAULT_SIZE) -> Chart:
    low = size[1] < 180  # no room for a label below
    chart = new_chart(size, "Search fitness" + " by generation" * low, "" if low else "generation")
    everyone, rows = trained(run), run.statistics.fitness()
    floor = zoom_on_the_fit(chart, everyone)
    spread = 0.4 / run.settings.population

    def place(one: Individual) -> tuple[float, float]:
        return one.generation - 0.2 + min(one.position * spread, 0.4), max(one.fitness or 0, floor)

    chart.place = place
    chart.axes.set_xlim(-0.5, max(len(run.history.generations), 3) - 0.5)
    chart.scatter(everyone)
    generations, best, median = np.reshape(rows, (-1, 3)).T
    marker = "o" if len(rows) < 30 else ""
    chart.axes.plot(generations, best, marker=marker, ms=4, color=COLOURS["accent"], label="best")
    chart.axes.plot(generations, median, "--", color=COLOURS["warn"], label="median")
    chart.legend()
    return chart


def pareto_chart(run: Run, size: Size = DEFAULT_SIZE, cost: str = "parameters") -> Chart:
    """Fitness against "parameters" or "flops"."""
    chart = new_chart(size, "Fitness and size", COSTS[cost])
    everyone = [one for one in trained(run) if one.evaluation.repeats is None]
    floor = zoom_on_the_fit(chart, everyone)
    log_axis(chart.axes, [getattr(one, cost) for one in everyone])
    place = chart.place = lambda one: (getattr(one, cost), max(one.fitness or 0, floor))
    front = run.statistics.pareto_front(cost)
    chart.scatter([*everyone, *front])
    x, y = np.reshape([place(one) for one in front], (-1, 2)).T
    chart.axes.step(x, y, "D-", where="post", ms=4, color=COLOURS["accent"], label="Pareto front")
    chart.legend()
    return chart


def production_chart(run: Run, rule: str, size: Size = DEFAULT_SIZE) -> Chart:
    chart = new_chart(size, "Share of the rule's uses", "generation", right=min(size[0] // 3, 170))
    series: dict[str, list[tuple[int, float]]] = {}
    for generation, alternative, share in run.statistics.productions(rule):
        series.setdefault(alternative, []).append((generation, share))
    chart.axes.set_ylim(-0.04, 1.04)
    percent_axis(chart.axes)
    names = {textwrap.shorten(name, 60, placeholder=" …"): line for name, line in series.items()}
    draw_lines(chart, [(name[:28], line) for name, line in names.items()])
    return chart


def diversity_chart(run: Run, size: Size = DEFAULT_SIZE) -> Chart:
    chart = new_chart(size, "Diversity", "generation", right=104)
    rows = run.statistics.diversity()
    chart.axes.set_ylim(-0.04, 1.04)
    percent_axis(chart.axes)
    distinct = [(row.generation, row.distinct) for row in rows]
    distance = [(row.generation, row.distance) for row in rows]
    draw_lines(chart, [("distinct networks", distinct), ("unshared layers", distance)])
    return chart


def curves_chart(
    retrainings: Sequence[Retraining],
    measure: str = "validation_accuracy",
    size: Size = DEFAULT_SIZE,
) -> Chart:
    """Learning curves together: "validation_accuracy", or the training "loss" or "accuracy"."""
    title = "Validation accuracy" if measure.startswith("validation") else f"Training {measure}"
    chart = new_chart(size, title, "epoch", left=46, right=66)
    if measure != "loss":
        percent_axis(chart.axes)
    lines = [
        (
            f"R{one.id} · #{one.individual}",
            [(p.epoch, getattr(p, measure)) for p in one.curve if getattr(p, measure) is not None],
        )
        for one in retrainings
    ]
    draw_lines(chart, lines)
    ends = [(one.record.epochs or 1) for one in retrainings] + [chart.axes.get_xlim()[1]]
    chart.axes.set_xlim(0, max(ends) * 1.01)
    return chart


def draw_lines(chart: Chart, lines: Sequence[tuple[str, Sequence[tuple[float, float]]]]) -> None:
    """Each line is named at its right, in the order of their ends, with the names kept apart."""
    ends = []
    for (name, points), colour, dashes in zip(lines, cycle(SERIES), cycle(DASHES)):
        if points:
            marker = "o" if len(points) < 16 else ""
            x, y = np.transpose(points)
            chart.axes.plot(x, y, linestyle=dashes, marker=marker, ms=3, color=COLOURS[colour])
            ends.append((y[-1], name, colour))
    low, high = chart.axes.get_ylim()
    gap, ceiling = 13 / chart.axes.bbox.height, 1.0
    for below, (end, name, colour) in reversed(list(enumerate(sorted(ends)))):
        height = max(min((end - low) / (high - low), ceiling), below * gap)
        ceiling = height - gap
        style = {**TEXT, "color": COLOURS[colour]}
        chart.axes.text(1.02, height, name, style, transform=chart.axes.transAxes, va="center")


def spread_chart(survey: Survey, cost: str, size: Size = DEFAULT_SIZE) -> Chart:
    """A histogram of the valid samples' "parameters" or "flops"."""
    chart = new_chart(size, COSTS[cost], "", left=10, right=16)
    values = [getattr(sample.network, cost) for sample in survey.valid] or [1]
    edges = np.geomspace(min(values) / 1.1, max(values) * 1.1, 22)
    chart.axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=COLOURS["accent"])
    log_axis(chart.axes, values)
    chart.axes.set_yticks([])
    return chart
