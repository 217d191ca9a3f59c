"""The archive of MAP-Elites as a heat map, with one square for each cell."""

from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

import numpy as np

from denser.figures.family import add
from denser.figures.palette import COLOURS
from denser.runs import Run
from denser.search.archive import Archive, Axis, value_of
from denser.store.individual import Individual
from denser.store.objective import Objective
from denser.wording import compact

LEFT, RIGHT, TOP, BOTTOM = 62, 20, 38, 34  # the margins, in pixels
FAINTEST, STRONGEST = 0.08, 0.72  # the opacity of a cell's colour


class HeatMap(str):
    """The text of an SVG picture, which draws itself in a notebook."""

    def _repr_svg_(self) -> str:
        """Outside the Lab it gets a background, since the notebook's may be dark."""
        return self.replace("<svg", f'<svg style="background:{COLOURS["paper"]}"', 1)


def draw_archive(
    run: Run,
    size: tuple[int, int] = (560, 300),
    generation: int | None = None,
    selected: Individual | None = None,
) -> HeatMap:
    """Draw the archive of a run. A fitter elite gives its cell a stronger colour.

    Args:
        run: The run. See `run.statistics.archive` for a run that is not one of MAP-Elites.
        size: The width and the height, in pixels.
        generation: The last generation to include. By default it is the latest.
        selected: A network whose cell is outlined.
    """
    last = run.latest_generation if generation is None else generation
    archive, (width, height) = run.statistics.archive(last), size
    across = (width - LEFT - RIGHT) / archive.x.cells
    up = (height - TOP - BOTTOM) / archive.y.cells
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    svg.attrib |= {"font-size": "11", "text-anchor": "middle", "font-family": "sans-serif"}
    add_headings(svg, run, archive, last)
    add_axes(svg, archive, across, up, height - BOTTOM)

    def square(column: int, row: int) -> dict[str, float]:
        x, y = LEFT + column * across + 1, height - BOTTOM - (row + 1) * up + 1
        return {"x": x, "y": y, "width": max(across - 2, 1), "height": max(up - 2, 1)}

    # The colours are scaled by the whole run, so that they mean the same in every generation.
    whole = archive if last == run.latest_generation else run.statistics.archive()
    final = [one.score or 0 for one in whole.elites.values()] or [0]
    scale = np.quantile(final, [0.1, 1])
    for cell in np.ndindex(archive.x.cells, archive.y.cells):
        box, elite = square(*cell), archive.elites.get(cell)
        if not elite:
            add(svg, "rect", **box, fill="none", stroke=COLOURS["line"], stroke_width=0.7)
            continue
        axes = (f"{axis.name} {value_of(elite, axis.name):.4g}" for axis in (archive.x, archive.y))
        tip = " · ".join([f"#{elite.id}", elite.shown, *axes])
        group = add(svg, "g", data_individual=elite.id, data_tip=tip, data_stays="")
        opacity = np.interp(elite.score or 0, scale, [FAINTEST, STRONGEST])
        add(group, "rect", **box, fill=COLOURS["accent"], fill_opacity=round(opacity, 2))
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if up > 13 and across > 7 * len(elite.shown):
            add(group, "text", x=x, y=y + 4, fill=COLOURS["ink"]).text = elite.shown
        if elite.generation == last:
            add(group, "circle", cx=box["x"] + 5, cy=box["y"] + 5, r=3, fill=COLOURS["warn"])
    if selected and selected.fitness is not None and selected.generation <= last:
        outline = {"stroke": COLOURS["ink"], "stroke_width": 2, "pointer_events": "none"}
        add(svg, "rect", **square(*archive.cell_of(selected)), fill="none", **outline)
    return HeatMap(tostring(svg, encoding="unicode"))


def add_headings(svg: Element, run: Run, archive: Archive, generation: int) -> None:
    """Write how full the `archive` is, and what its colours and marks mean."""
    filled, cells = len(archive.elites), archive.x.cells * archive.y.cells
    title = f"Archive: {filled} of {cells} cells are filled"
    if all((one.score or 0) >= 0 for one in archive.elites.values()):  # or a new cell lowers it
        title += f", QD score {archive.qd_score():,.1f}"
    left = {"x": 2, "text_anchor": "start"}
    add(svg, "text", **left, y=13, font_weight="bold", fill=COLOURS["ink"]).text = title
    key = add(svg, "text", **left, y=29, fill=COLOURS["muted"])
    key.text = f"Each cell shows its best {run.objective.title}. "
    dot = add(key, "tspan", fill=COLOURS["warn"])
    dot.text, dot.tail = "●", f" new in generation {generation}"


def add_axes(svg: Element, archive: Archive, across: float, up: float, bottom: float) -> None:
    """Label both axes. A cell is `across` pixels wide and `up` pixels high."""
    muted = COLOURS["muted"]
    for place, text in ticks(archive.x, across, 46):
        add(svg, "text", x=LEFT + place, y=bottom + 13, fill=muted).text = text
    for place, text in ticks(archive.y, up, 13):
        add(
            svg, "text", x=LEFT - 4, y=bottom - place + 4, text_anchor="end", fill=muted
        ).text = text
    x_name, y_name = (Objective(name=axis.name).title for axis in (archive.x, archive.y))
    add(svg, "text", x=LEFT + across * archive.x.cells / 2, y=bottom + 29, fill=muted).text = x_name
    turned = f"translate(11 {bottom - up * archive.y.cells / 2}) rotate(-90)"
    add(svg, "text", transform=turned, fill=muted).text = y_name


def ticks(axis: Axis, length: float, room: float) -> list[tuple[float, str]]:
    """The positions and labels along an `axis`, for cells of this `length`. Each needs `room`."""
    edges = axis.edges
    if axis.name == "layers":  # Whole numbers stand at the middle of their cell.
        spans = ((round(low), round(high) - 1) for low, high in pairwise(edges))
        texts = [str(low) if low == high else f"{low}–{high}" for low, high in spans]
        found = [((n + 0.5) * length, text) for n, text in enumerate(texts)]
    else:
        texts = [compact(round(edge)) if abs(edge) >= 100 else f"{edge:.2g}" for edge in edges]
        found = [(n * length, text) for n, text in enumerate(texts)]
    return found[:: int(room // max(length, 1)) + 1]
