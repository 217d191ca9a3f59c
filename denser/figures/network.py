"""A network as a graph, alone or marked with its differences from another."""

import textwrap
from collections.abc import Mapping

import graphviz

from denser.figures.dot import Line, label, new_graph, render
from denser.figures.palette import COLOURS
from denser.layers import LAYERS
from denser.network import IMAGE, Difference, Layer, Network, compare
from denser.wording import compact, dimensions

WIDTH = 196
# Each difference has a sign and a word beside its colour.
MARKS = {
    "added": ("+ new", "good"),
    "removed": ("− removed", "bad"),
    "changed": ("~ changed", "warn"),
}


def draw_network(network: Network, marks: Mapping[int, Difference] | None = None) -> str:
    """SVG. Part n has the class `part-n`; the learning part is numbered after the layers."""
    return render(network_source(network, marks or {}))


def network_source(network: Network, marks: Mapping[int, Difference]) -> str:
    dot = new_graph("TB", ranksep="0.2", nodesep="0.25")
    title = Line(f"input {dimensions(network.input_shape)}", "muted", 12)
    dot.node("in", label([title]), fillcolor=COLOURS["plain"], color=COLOURS["line"], group="main")

    ends = {IMAGE: "in"}  # the node from which each layer's output leaves
    for layer in network.layers:
        name = ends[layer.index] = str(layer.index)
        family = family_of(layer.kind) if layer.shape else "plain"
        add_part(dot, layer.index, layer_lines(network, layer), family, marks.get(layer.index))
        for source in layer.inputs:
            if source == layer.index - 1 or len(layer.inputs) == 1:
                dot.edge(ends[source], name)
            else:
                skip = {"constraint": "false", "penwidth": "1.5", "color": COLOURS["teal"]}
                dot.edge(f"{ends[source]}:e", f"{name}:e", **skip)
        if layer.properties.get("merge-input"):
            ends[layer.index] = add_merge(dot, layer, ends[layer.inputs[0]])

    learning, last = network.phenotype.learning, len(network.layers)
    keys = " · ".join(f"{key}:{value}" for key, value in learning.given.items())
    lines = [Line(f"learning: {learning.kind}", size=12, bold=True), *wrapped(keys, "muted")]
    add_part(dot, last, lines, "paper", marks.get(last))
    dot.edge(ends[last - 1], str(last), style="invis")
    return dot.source


def draw_difference(before: Network, after: Network) -> tuple[str, str]:
    """Both networks: the first shows what goes or changes, the second what comes or changed."""
    rows = [row for row in compare(before, after) if row.status != "same"]
    return (
        draw_network(before, {row.before: row for row in rows if row.before is not None}),
        draw_network(after, {row.after: row for row in rows if row.after is not None}),
    )


def family_of(kind: str) -> str:
    """The name of its colour. Users' own layers and optimisers have none."""
    return LAYERS[kind].family if kind in LAYERS and LAYERS[kind].family in COLOURS else "plain"


def layer_lines(network: Network, layer: Layer) -> list[Line]:
    title, detail = layer.label
    lines = [Line(f"{layer.index + 1}  {title}", size=12, bold=True), *wrapped(detail, "ink")]
    if layer.shape:
        weights = f" · {compact(layer.cost.parameters)} weights" if layer.cost.parameters else ""
        lines.append(Line(f"→ {dimensions(layer.shape)}{weights}", "muted"))
    elif network.fault and network.fault.layer == layer.index:
        lines += wrapped(f"× {network.fault.reason.partition(': ')[2]}", "bad")
    if layer.inputs[1:]:
        sources = (f"layer {n + 1}" if n != IMAGE else "the input" for n in sorted(layer.inputs))
        lines += wrapped(f"joins {', '.join(sources)}", "teal")
    if twins := network.sharing.get(layer.index):
        others = ", ".join(str(index + 1) for index in twins)
        lines += wrapped(f"= shares its genes with layer {others}", "violet")
    return lines


def wrapped(text: str, colour: str) -> list[Line]:
    return [Line(line, colour) for line in textwrap.wrap(text, 39)]


def add_part(
    dot: graphviz.Digraph, index: int, lines: list[Line], fill: str, mark: Difference | None
) -> None:
    outline = {"color": COLOURS["line"]}
    if mark:
        word, colour = MARKS[mark.status]
        changes = [f"~ {key}" for key in mark.keys] or [word]
        lines = lines + [line for change in changes for line in wrapped(change, colour)]
        outline = {"color": COLOURS[colour], "penwidth": "2"}
    dot.node(
        str(index),
        label(lines, WIDTH),
        fillcolor=COLOURS[fill],
        margin="0.08,0.04",
        group="main",
        **{"class": f"part-{index} marked" if mark else f"part-{index}"},
        **outline,
    )


def add_merge(dot: graphviz.Digraph, layer: Layer, source: str) -> str:
    """The sum of a layer's output and its input, which passes it by."""
    name = f"merge{layer.index}"
    dot.node(
        name,
        label([Line(f"+ merge, then {layer.properties['act']}")]),
        fillcolor=COLOURS["convolution"],
        color=COLOURS["line"],
        margin="0.08,0.02",
        group="main",
        **{"class": f"part-{layer.index}"},
    )
    dot.edge(str(layer.index), name)
    start = layer.index if layer.inputs[1:] else source  # what is joined there is what is added
    dot.edge(f"{start}:e", f"{name}:e", style="dashed", constraint="false")
    return name
