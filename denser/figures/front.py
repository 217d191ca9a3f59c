"""The Pareto front of a run with several objectives, as it moves over the generations."""

import numpy as np

from denser.figures.canvas import (
    COSTS,
    DEFAULT_SIZE,
    Chart,
    Size,
    fitness_title,
    log_axis,
    new_chart,
    score_axis,
)
from denser.figures.groups import group_colours
from denser.figures.palette import COLOURS
from denser.runs import Run
from denser.store.individual import Individual

EARLIER_FRONTS = 4


def front_chart(run: Run, size: Size = DEFAULT_SIZE, generation: int | None = None) -> Chart:
    """Draw the Pareto front of a run with several objectives, and some earlier Pareto fronts.

    The chart shows the fitness against the first of the other objectives. Its axes cover the whole
    run, so that the charts of two generations can be compared.

    Args:
        run: The run.
        size: The width and the height, in pixels.
        generation: The last generation to include. By default it is the latest.
    """
    up, objectives = run.objective, run.description.trade_off
    across = next(objective for objective in objectives if objective != up)
    last = run.latest_generation if generation is None else generation
    label = f"{across.heading}, {'higher' if across.maximise else 'lower'} is better"
    if others := [one.title for one in objectives if one not in (up, across)]:
        label += f" (not drawn: {', '.join(others)})"
    chart = new_chart(size, fitness_title(run), label, right=26)
    chart.axes.margins(y=0.2)  # room for the label of the selected network

    def place(one: Individual) -> tuple[float, float]:
        return one.value(across) or 0, one.fitness or 0

    chart.place = place
    everyone = run.fittest()
    score_axis(chart, up)
    values = [place(one)[0] for one in everyone]
    if across.name in COSTS or (values and 0 < 100 * min(values) < max(values)):
        log_axis(chart.axes, values)
    if everyone:
        chart.axes.update_datalim([place(one) for one in everyone])
    front = run.statistics.front(last)
    chart.scatter([one for one in everyone if one.generation <= last] + front, group_colours(run))

    def draw(members: list[Individual], marker: str, **style: object) -> None:
        x, y = np.reshape(sorted(map(place, members)), (-1, 2)).T
        line = "-" if len(objectives) == 2 else ""  # with more objectives, it is a surface
        where = "pre" if across.maximise else "post"
        chart.axes.step(x, y, marker + line, where=where, **style)  # type: ignore[arg-type]

    if len(objectives) == 2:
        earlier = sorted({last * n // EARLIER_FRONTS for n in range(EARLIER_FRONTS)} - {last})
        for number in earlier:
            name = "earlier Pareto fronts" if number == 0 else None
            draw(
                run.statistics.front(number),
                "",
                color=COLOURS["warn"],
                alpha=0.5,
                lw=1,
                label=name,
            )
    draw(front, "D", ms=4, color=COLOURS["accent"], label="Pareto front")
    chart.legend()
    return chart
