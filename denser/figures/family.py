"""The family tree: a column for each generation, with the fittest network at the top."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from denser.figures.groups import group_colours, group_title
from denser.figures.palette import COLOURS
from denser.runs import Run
from denser.store.individual import Individual

COLUMN = 56  # the least width of a generation, in pixels
CROWD = 30  # in a larger population, lines lead only to the ancestors


def draw_family(run: Run, focus: Individual, width: int = 640, height: int = 360) -> str:
    """Draw the family tree of a `run` as SVG, in so many pixels of `width` and `height`.

    The tree shows as many generations around the network `focus` as fit. The ancestors of that
    network are highlighted, and the run's best network has a star.
    """
    shown = max(width // COLUMN, 2)
    total = run.latest_generation + 1
    first = max(min(focus.generation + 2, total) - shown, 0)
    columns = [
        sorted(run.population(number), key=run.rank)
        for number in range(first, min(first + shown, total))
    ]
    rows = max(map(len, columns))
    across, down = min(width / len(columns), 130), min((height - 54) / rows, 30)
    at = {
        one.id: (round((x + 0.5) * across), round(36 + (y + 0.5) * down, 1))
        for x, column in enumerate(columns)
        for y, one in enumerate(column)
    }
    line = {focus.id} | {one.id for one in run.statistics.ancestors(focus, since=first)}
    everyone = [one for column in columns for one in column]

    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    svg.attrib |= {"font-size": "11", "text-anchor": "middle", "font-family": "sans-serif"}
    add(svg, "text", x=len(columns) * across / 2, y=12, fill=COLOURS["muted"]).text = "generation"
    for x in range(len(columns)):
        heading = add(svg, "text", x=(x + 0.5) * across, y=28, fill=COLOURS["muted"])
        heading.text = str(first + x)
    if rows <= CROWD:
        add_descent(svg, everyone, at, COLOURS["line"], 1)
    add_descent(svg, [one for one in everyone if one.id in line], at, COLOURS["accent"], 1.6)
    colours = group_colours(run)
    for one in everyone:
        add_member(svg, one, at[one.id], down, one.id in line, one is focus, colours.get(one.group))
    if (best := run.best_so_far) and best.id in at:
        x, y = at[best.id]
        star = {"x": x + (28 if down >= 15 else 12), "y": y + 4, "font_size": 13}
        add(svg, "text", **star, fill=COLOURS["warn"], data_best=best.id).text = "★"
    end = first + len(columns)
    if first:
        add_link(
            svg, run, first - 1, "‹ earlier generations", x=4, y=height - 4, text_anchor="start"
        )
    if end < total:
        add_link(svg, run, end, "later generations ›", x=width - 4, y=height - 4, text_anchor="end")
    return tostring(svg, encoding="unicode")


def add_link(svg: Element, run: Run, generation: int, text: str, **place: object) -> None:
    """Add a link that selects the fittest network of a `generation` which is not shown."""
    fittest = min(run.population(generation), key=run.rank)
    link = {"data_individual": fittest.id, "data_tip": f"To generation {generation}"}
    add(svg, "text", **place, **link, fill=COLOURS["accent"]).text = text


def add(parent: Element, tag: str, **attributes: object) -> Element:
    names = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, names)


def add_descent(
    svg: Element, children: Sequence[Individual], at: dict, colour: str, thickness: float
) -> None:
    curves = []
    for child in children:
        for parent in set(child.parents) & at.keys():
            (x0, y0), (x1, y1) = at[parent], at[child.id]
            bend = (x0 + x1) / 2 if x0 != x1 else x0 + 40
            curves.append(f"M{x0} {y0}C{bend} {y0} {bend} {y1} {x1} {y1}")
    add(svg, "path", d="".join(curves), fill="none", stroke=colour, stroke_width=thickness)


def add_member(
    svg: Element,
    one: Individual,
    at: tuple,
    room: float,
    ancestor: bool,
    focus: bool,
    colour: str | None,
) -> None:
    """Draw one network. If it is in a group, it has that group's `colour`."""
    (x, y), failed = at, one.status not in ("ok", "pending")
    fill = COLOURS["accent" if focus else "convolution" if ancestor else "plain"]
    stroke = COLOURS["accent" if ancestor else "bad" if failed else "edge"]
    tip = f"#{one.id} · {one.shown}" + (f" · {group_title(one.group)}" if colour else "")
    group = add(svg, "g", data_individual=one.id, data_tip=tip)
    if room < 15:
        radius = 5 if focus else max(room / 2, 2.6 if ancestor else 1.4)
        add(
            group,
            "circle",
            cx=x,
            cy=y,
            r=round(radius, 1),
            fill=COLOURS[colour] if colour else stroke,
        )
        return
    size = min(room - 3, 20)
    box = {"x": x - 21, "y": y - size / 2, "width": 42, "height": size, "rx": size / 2}
    add(
        group,
        "rect",
        **box,
        fill=fill,
        stroke=stroke,
        stroke_width=1.6 if ancestor or failed else 0.5,
        stroke_dasharray="3 2" if failed else "none",
    )
    if colour and not focus:
        add(group, "rect", **box, fill=COLOURS[colour], fill_opacity=0.35)
    text = add(group, "text", x=x, y=y + 4, fill=COLOURS["paper" if focus else "ink"])
    text.text = f"#{one.id}"
