"""A network of single neurons as a graph, in which each line is one evolved weight."""

from collections.abc import Mapping
from itertools import pairwise

import graphviz

from denser.figures.dot import Line, label, new_graph
from denser.figures.palette import COLOURS
from denser.network import Difference, Layer, Network

MOST_ENDS = 24  # inputs or outputs that are drawn
THICKEST = 3.2  # the line of the largest weight, in pixels
MARKS = {"added": ("new", "good"), "removed": ("lost", "bad"), "changed": ("changed", "warn")}


def neurons_source(network: Network, marks: Mapping[int, Difference]) -> str:
    """Draw a `network` that has weights, in Graphviz's DOT language, with its `marks`."""
    *neurons, output = network.layers
    dot = new_graph("LR", ranksep="0.62", nodesep="0.08", splines="line", outputorder="edgesfirst")
    inputs = add_ends(dot, "input", network.input_shape[0], "input")
    outputs = add_ends(dot, "output", output["num-units"], f"part-{output.index}")
    column(dot, [add_neuron(dot, one, marks.get(one.index)) for one in neurons])

    largest = max(abs(weight) for one in neurons for weight in (*one["w"], *one["out"])) or 1
    for neuron in neurons:
        name = str(neuron.index)
        lines = [(end, name, weight) for end, weight in zip(inputs, neuron["w"], strict=False)]
        lines += [(name, end, weight) for end, weight in zip(outputs, neuron["out"], strict=False)]
        for source, target, weight in lines:
            dot.edge(
                f"{source}:e",
                f"{target}:w",
                arrowhead="none",
                color=COLOURS["accent" if weight >= 0 else "warn"],
                style="solid" if weight >= 0 else "dashed",
                penwidth=f"{0.15 + THICKEST * abs(weight) / largest:.2f}",
            )

    key = [
        Line("solid blue: a positive weight", "accent", 10),
        Line("dashed orange: a negative weight", "warn", 10),
        Line(f"thicker: stronger, up to ±{largest:.2g}", "muted", 10),
    ]
    if max(network.input_shape[0], output["num-units"]) > MOST_ENDS:
        key.append(Line(f"Only the first {MOST_ENDS} inputs and outputs are drawn.", "muted", 10))
    dot.attr(label=label(key), labelloc="b", fontname="Helvetica")
    return dot.source


def add_ends(dot: graphviz.Digraph, noun: str, count: int, css_class: str) -> list[str]:
    """Draw a column of `count` inputs or outputs, and return the names of their nodes."""
    names = [f"{noun} {number + 1}" for number in range(min(count, MOST_ENDS))]
    for name in names:
        look = {"fillcolor": COLOURS["plain"], "color": COLOURS["line"], "class": css_class}
        dot.node(name, label([Line(name)]), margin="0.04,0.02", width="0", **look)
    column(dot, names)
    return names


def add_neuron(dot: graphviz.Digraph, neuron: Layer, mark: Difference | None) -> str:
    """Draw one `neuron`, and return the name of its node."""
    lines = [Line(f"{neuron['act']}, bias {neuron['b']:.2f}".replace("-", "−"))]
    look = {"color": COLOURS["line"], "class": f"part-{neuron.index}"}
    if mark:
        word, colour = MARKS[mark.status]
        lines.append(Line(word, colour, 9))
        look = {"color": COLOURS[colour], "class": f"{look['class']} marked"}
    name = str(neuron.index)
    dot.node(
        name, label(lines), fillcolor=COLOURS["dense"], margin="0.05,0.02", width="1.6", **look
    )
    return name


def column(dot: graphviz.Digraph, nodes: list[str]) -> None:
    """Keep these `nodes` in one column, in their order."""
    with dot.subgraph(graph_attr={"rank": "same"}) as same:
        for upper, lower in pairwise(nodes):
            same.edge(upper, lower, style="invis")
