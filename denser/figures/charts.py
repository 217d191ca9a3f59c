"""Charts of a run, of a survey, of retrainings, and of many runs."""

import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np

from denser.analysis import Comparison
from denser.figures.canvas import (
    COSTS,
    DEFAULT_SIZE,
    TEXT,
    Chart,
    Size,
    log_axis,
    new_chart,
    percent_axis,
    score_axis,
)
from denser.figures.front import front_chart
from denser.figures.palette import COLOURS, SERIES
from denser.retraining import Retraining
from denser.runs import Run
from denser.search import Survey
from denser.store.individual import Individual
from denser.store.objective import Objective

DASHES = ("-", "--", "-.", ":")  # so that colour is never the only difference
MOST_EXPECTATIONS = 400  # that the fitness chart marks: the latest


def trained(run: Run) -> list[Individual]:
    return [one for one in run.individuals if one.fitness is not None]


def zoom_on_the_fit(
    chart: Chart, everyone: Sequence[Individual], objective: Objective
) -> Callable[[Individual], float]:
    """A few hopeless networks would squeeze the rest into a line, so they sit on a floor.

    Gives each individual's height.
    """
    turn = objective.score  # is its own inverse
    scores = np.array([turn(one.fitness or 0) for one in everyone] or [0, turn(1)])
    quartile, top = np.quantile(scores, 0.25), scores.max()
    scale = 1 if objective.is_share else abs(top) or 1
    floor = float(max(scores.min(), quartile - max(2 * (top - quartile), 0.05 * scale)))
    margin = max(top - floor, 0.02 * scale) * 0.06
    chart.axes.set_ylim(*sorted([turn(floor - margin), turn(top + margin)]))
    score_axis(chart, objective)
    if floor > scores.min():
        chart.axes.axhline(turn(floor), color=COLOURS["edge"], linewidth=0.7, linestyle=":")
        along, side = chart.axes.get_yaxis_transform(), "bottom" if objective.maximise else "top"
        label = f"{objective.show(turn(floor))} or worse"
        chart.axes.text(1, turn(floor), label, TEXT, transform=along, ha="right", va=side)
    return lambda one: turn(max(turn(one.fitness or 0), floor))


def fitness_chart(run: Run, size: Size = DEFAULT_SIZE) -> Chart:
    low = size[1] < 180  # no room for a label below
    metric = "" if run.objective.name == "accuracy" else f" ({run.objective.title})"
    title = f"Search fitness{metric}" + " by generation" * low
    if metric and size[0] < 400:  # the legend needs the room
        title = run.objective.title[0].upper() + run.objective.title[1:]
    chart = new_chart(size, title, "" if low else "generation")
    everyone, rows = trained(run), run.statistics.fitness()
    height = zoom_on_the_fit(chart, everyone, run.objective)
    spread = 0.4 / max(run.settings.population, len(run.population()))

    def place(one: Individual) -> tuple[float, float]:
        return one.generation - 0.2 + min(one.position * spread, 0.4), height(one)

    chart.place = place
    chart.axes.set_xlim(-0.5, max(run.latest_generation + 1, 3) - 0.5)
    chart.scatter(everyone)
    generations, best, median = np.reshape(rows, (-1, 3)).T
    marker = "o" if len(rows) < 30 else ""
    chart.axes.plot(generations, best, marker=marker, ms=4, color=COLOURS["accent"], label="best")
    chart.axes.plot(generations, median, "--", color=COLOURS["warn"], label="median")
    if foreseen := [one for one in everyone[-MOST_EXPECTATIONS:] if one.expected is not None]:
        x, got = np.transpose([place(one) for one in foreseen])
        bottom, top = sorted(chart.axes.get_ylim())
        expected = np.clip([one.expected or 0 for one in foreseen], bottom, top)
        muted = COLOURS["muted"]
        chart.axes.vlines(x, expected, got, muted, linewidth=0.5, zorder=0)
        chart.axes.plot(x, expected, "_", ms=5, color=muted, label="expected")
    chart.legend()
    return chart


def pareto_chart(run: Run, size: Size = DEFAULT_SIZE, cost: str = "parameters") -> Chart:
    """Fitness against "parameters" or "flops"; or, with several objectives, the run's front."""
    if run.description.has_several_objectives:
        return front_chart(run, size)
    metric = run.objective.title
    chart = new_chart(size, f"{metric[0].upper()}{metric[1:]} and size", COSTS[cost])
    everyone = [one for one in trained(run) if one.evaluation.repeats is None]
    height = zoom_on_the_fit(chart, everyone, run.objective)
    log_axis(chart.axes, [getattr(one, cost) for one in everyone])
    place = chart.place = lambda one: (getattr(one, cost), height(one))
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


def operator_chart(runs: Sequence[Run], size: Size = DEFAULT_SIZE) -> Chart:
    """For each operator, the share of its children that beat their parents, over all the runs."""
    children, improved = Counter[str](), Counter[str]()
    for record in (record for run in runs for record in run.statistics.operators()):
        children[record.operator] += record.children
        improved[record.operator] += record.improved
    names = list(+children)[::-1]
    chart = new_chart(size, "Children fitter than their parents", "", left=120, right=70)
    chart.axes.set_yticks(range(len(names)), names)
    chart.axes.set_xticks([])
    chart.axes.grid(False)
    for row, name in enumerate(names):
        share = improved[name] / children[name]
        chart.axes.barh(row, share, height=0.6, color=COLOURS["accent"])
        chart.axes.text(share, row, f" {improved[name]} of {children[name]}", TEXT, va="center")
    return chart


def curves_chart(
    retrainings: Sequence[Retraining],
    measure: str = "validation",
    size: Size = DEFAULT_SIZE,
) -> Chart:
    """Learning curves together: the "validation" score, or the training "loss".

    One chart holds one data set: that of the last of the `retrainings`. Its title names it.
    """
    latest = retrainings[-1].record if retrainings else None
    objective = latest.objective if latest else Objective()
    data = latest and latest.data.fingerprint
    shown = [one for one in retrainings if one.record.data.fingerprint == data]
    title = f"Validation {objective.title}" if measure == "validation" else "Training loss"
    title += f" on {latest.data.name[:24]}" if latest else ""
    if left_out := len(retrainings) - len(shown):
        title += f" (without {left_out} on other data)"
    chart = new_chart(size, title, "epoch", left=46, right=76)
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
        lines.append((f"R{one.id} · {one.record.name[:5]}", points))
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
    """Each group's mean "fitness" or "hypervolume", with its 95% interval.

    Of many groups, the best have a colour and a name, and the others are grey. Groups on other data
    than most are left out, and the chart says how many.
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
    what = f"Best {objective.title}" if measure == "fitness" else "Hypervolume of the front"
    trains = not groups or groups[0].runs[0].description.evaluator.trains
    across = "networks trained" if trains else "networks evaluated"
    remarks = [f"{len(grey)} more groups in grey"] * bool(grey)
    remarks += [f"{left_out} on other data or objectives not shown"] * bool(left_out)
    across += f" ({'; '.join(remarks)})" if remarks else ""
    chart = new_chart(
        size, f"{what} so far, with 95% intervals", across, right=min(size[0] // 4, 150)
    )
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
        lines.append(
            (f"{cut_to(18, group.name)} ({len(group.runs)})", list(enumerate(band.mean, start=1)))
        )
        later += [*band.low[len(x) // 5 :], *band.high[len(x) // 5 :]]
    if np.isfinite(later).any():  # the first few networks would squeeze the rest
        low, high = np.nanmin(later), np.nanmax(later)
        margin = 0.1 * (high - low) or 0.01
        chart.axes.set_ylim(low - margin, high + margin)
    draw_lines(chart, lines)
    return chart


def cut_to(length: int, name: str) -> str:
    return name if len(name) <= length else f"{name[: length - 1]}…"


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
    beside = 1 + 8 / chart.axes.bbox.width
    for below, (end, name, colour) in reversed(list(enumerate(sorted(ends)))):
        height = max(min((end - low) / (high - low), ceiling), below * gap)
        ceiling = height - gap
        style = {**TEXT, "color": COLOURS[colour]}
        chart.axes.text(beside, height, name, style, transform=chart.axes.transAxes, va="center")


def spread_chart(survey: Survey, cost: str, size: Size = DEFAULT_SIZE) -> Chart:
    """A histogram of the valid samples' "parameters" or "flops"."""
    chart = new_chart(size, COSTS[cost], "", left=10, right=16)
    values = [getattr(sample.network, cost) for sample in survey.valid] or [1]
    edges = np.geomspace(min(values) / 1.1, max(values) * 1.1, 22)
    chart.axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=COLOURS["accent"])
    log_axis(chart.axes, values)
    chart.axes.set_yticks([])
    return chart
