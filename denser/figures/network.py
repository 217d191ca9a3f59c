"""A network as a graph, alone or marked with its differences from another."""

import textwrap
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import graphviz

from denser.figures.dot import Line, label, new_graph, render
from denser.figures.palette import COLOURS
from denser.genotype import Change
from denser.network import IMAGE, Difference, Layer, Network, compare
from denser.network.wiring import outermost
from denser.wording import compact, counted, dimensions

WIDTH = 196
LETTERS, LETTERS_IN_A_BRANCH = 39, 27  # of a line
GLUE = "\N{NO-BREAK SPACE}"
# Each difference has a sign and a word beside its colour.
MARKS = {
    "added": ("+ new", "good"),
    "removed": ("− removed", "bad"),
    "changed": ("~ changed", "warn"),
}

Marks = Mapping[int, Difference]


def draw_network(
    network: Network, marks: Marks | None = None, folded: Collection[int] | None = None
) -> str:
    """SVG. Part n has the class `part-n`; the learning part is numbered after the layers.

    A block of branches has the index of its join. Those in `folded` are drawn as one box. If that
    is given, each block has a handle with the class `fold-n`.
    """
    return render(network_source(network, marks or {}, folded))


def network_source(network: Network, marks: Marks, folded: Collection[int] | None = None) -> str:
    return Drawing(network, marks, folded).dot.source


def differences(
    before: Network, after: Network, changes: Sequence[Change] = ()
) -> tuple[Marks, Marks]:
    """Marks for both: the first shows what goes or changes, the second what comes or changed."""
    rows = [row for row in compare(before, after, changes) if row.status != "same"]
    return (
        {row.before: row for row in rows if row.before is not None},
        {row.after: row for row in rows if row.after is not None},
    )


def members(layer: Layer) -> range:
    """The indices of a join and of all in its branches; for any other layer, its own."""
    return range(layer.part.first(layer.index), layer.index + 1)


def colour_of(layer: Layer) -> str:
    """The name of its colour. Joins, users' own layers and those that do not fit have none."""
    return layer.family if layer.shape and layer.family in COLOURS else "plain"


class Drawing:
    """The DOT of one network."""

    def __init__(self, network: Network, marks: Marks, folded: Collection[int] | None) -> None:
        self.network, self.marks = network, marks
        self.foldable, self.folded = folded is not None, folded or ()
        self.dot = new_graph("TB", ranksep="0.2", nodesep="0.25")
        self.ends = {IMAGE: "in"}  # the node from which each layer's output leaves

        title = label([Line(f"input {dimensions(network.input_shape)}", "muted", 12)])
        self.dot.node(
            "in",
            title,
            fillcolor=COLOURS["plain"],
            color=COLOURS["line"],
            group="main",
            **{"class": "input"},
        )
        if network.fault and not network.layers:
            self.add_box(
                self.dot, [0], wrapped(f"× {network.fault.reason}", "bad"), "plain", "main"
            )
            self.dot.edge("in", "0")
            return
        learning, last = network.phenotype.learning, len(network.layers)
        self.add_chain(self.dot, range(last), "main")
        keys = " · ".join(f"{key}:{value}" for key, value in learning.given.items())
        lines = [Line(f"learning: {learning.kind}", size=12, bold=True), *wrapped(keys, "muted")]
        self.add_box(self.dot, [last], lines, "paper", "main")
        self.dot.edge(self.ends[last - 1], str(last), style="invis")

    def add_chain(
        self, graph: graphviz.Digraph, stretch: range, column: str, fed_by: str = ""
    ) -> None:
        """Layers that follow each other in one `column`. A branch is `fed_by` its block's head."""
        for index in outermost(self.network.phenotype.layers, stretch):
            layer, sources = self.network.layers[index], self.network.wires[index].entry
            first = (
                self.add_block(graph, layer, column)
                if layer.is_join
                else self.add_layer(graph, layer, column)
            )
            for source in () if fed_by else sources:
                if source == members(layer).start - 1 or len(sources) == 1:
                    self.dot.edge(self.ends[source], first)
                else:
                    skip = {"constraint": "false", "penwidth": "1.5", "color": COLOURS["teal"]}
                    self.dot.edge(f"{self.ends[source]}:e", f"{first}:e", **skip)
            if fed_by:
                self.dot.edge(fed_by, first)
            if layer.properties.get("merge-input"):  # what is joined at a layer is what is added
                start = fed_by or (first if sources[1:] else self.ends[sources[0]])
                self.ends[index] = self.add_merge(graph, layer, column, start)
            fed_by = ""

    def add_layer(self, graph: graphviz.Digraph, layer: Layer, column: str) -> str:
        title, detail = layer.label
        lines = [
            Line(f"{layer.index + 1}  {title}", size=12, bold=True),
            *wrapped(detail, "ink", column),
        ]
        if layer.kind != "identity" or column == "main":
            lines += self.result(layer, layer.cost.parameters, column) + self.remarks(layer, column)
        self.ends[layer.index] = self.add_box(graph, [layer.index], lines, colour_of(layer), column)
        return self.ends[layer.index]

    def add_block(self, graph: graphviz.Digraph, join: Layer, column: str) -> str:
        """Draw a join with its branches, and return the node at which its input arrives."""
        index, inside = join.index, self.network.layers[members(join).start : join.index]
        if index in self.folded:
            title = f"▸ {inside[0].index + 1}–{index + 1}  {join.label[0]}"
            kinds = Counter(one.kind for one in inside if not one.is_join)
            content = ", ".join(kind if n == 1 else f"{n} {kind}" for kind, n in kinds.items())
            lines = [Line(title, "accent", 12, bold=True), *wrapped(content, "ink", column)]
            lines += self.result(join, sum(one.cost.parameters for one in inside), column)
            parts = [index, *members(join)[:-1]]
            box = self.add_box(
                graph, parts, lines + self.remarks(join, column), "plain", column, index
            )
            self.ends |= dict.fromkeys(parts, box)
            return box

        head, outline = f"head{index}", COLOURS["edge"]
        frame = graphviz.Digraph(f"cluster{index}")
        frame.attr(style="rounded,dashed", color=outline, margin="7")
        title = ("▾ " if self.foldable else "") + join.label[0]
        lines = [Line(title, "accent", 12, bold=True), *self.remarks(join, column)]
        look = {"class": f"fold-{index}"} if self.foldable else {}
        frame.node(
            head,
            label(lines),
            fillcolor=COLOURS["paper"],
            color=COLOURS["paper"],
            margin="0.08,0.02",
            group=column,
            **look,
        )
        branches = join.part.stretches(index)
        working = [one for one in branches if self.network.layers[one[-1]].kind != "identity"]
        for branch in branches:  # a lone working branch stays in line, and the shortcut passes it
            own_column = column if working == [branch] else f"branch{index}-{branch.start}"
            self.add_chain(frame, branch, own_column, head)
        title = f"{index + 1}  {join.kind if branches[1:] else 'end of the ' + join.kind}"
        lines = [Line(title, size=12, bold=True), *self.result(join, 0, column)]
        self.ends[index] = self.add_box(frame, [index], lines, "plain", column, wide=False)
        self.dot.edges((self.ends[source], self.ends[index]) for source in join.inputs)
        graph.subgraph(frame)
        return head

    def result(self, layer: Layer, parameters: int, column: str) -> list[Line]:
        """Its output's shape and its weights; or why it does not fit."""
        fault = self.network.fault
        if layer.shape:
            weights = f" · {compact(parameters)} weights" if parameters else ""
            return [Line(f"→ {dimensions(layer.shape)}{weights}", "muted")]
        shown_here = members(layer) if layer.index in self.folded else [layer.index]
        if fault and fault.layer in shown_here:
            return wrapped(f"× {fault.reason.partition(': ')[2]}", "bad", column)
        return []

    def remarks(self, layer: Layer, column: str) -> list[Line]:
        """On its skip connections and its shared genes. A block speaks for all that is in it."""
        wires, sharing, lines = self.network.wires[layer.index], self.network.sharing, []
        if wires.entry[1:] and wires.within is None:
            sources = (f"layer {n + 1}" if n != IMAGE else "the input" for n in sorted(wires.entry))
            lines += wrapped(f"joins {', '.join(sources)}", "teal")
        twins = sharing.get(layer.index, [])
        if twins and (wires.within is None or len(twins) > len(sharing.get(wires.within, []))):
            others = ", ".join(str(index + 1) for index in twins)
            lines += wrapped(f"= shares its genes with layer {others}", "violet", column)
        return lines

    def add_box(
        self,
        graph: graphviz.Digraph,
        parts: list[int],
        lines: list[Line],
        fill: str,
        column: str,
        unfolds: int | None = None,
        wide: bool = True,
    ) -> str:
        """The box for one or more `parts`, with their marks. It is named after the first."""
        outline = {"color": COLOURS["line"]}
        classes = [f"part-{part}" for part in parts]
        if column == "main" and (unit := self.network.units[parts[0]]) is not None:
            lines = [lines[0]._replace(aside=f"unit {unit}"), *lines[1:]]  # as sentences call it
        if marks := [self.marks[part] for part in parts if part in self.marks]:
            whole = len(marks) == len(parts) and len({mark.status for mark in marks}) == 1
            word, colour = MARKS[marks[0].status if whole else "changed"]
            changes = [f"~ {key}" for key in marks[0].keys] or [word]
            if parts[1:] and colour == MARKS["changed"][1]:
                changes = [f"{word} in {counted(len(marks), 'layer')}"]
            lines = lines + [line for text in changes for line in wrapped(text, colour, column)]
            outline = {"color": COLOURS[colour], "penwidth": "2"}
            classes.append("marked")
        if unfolds is not None:
            classes.append(f"fold-{unfolds}")
        graph.node(
            str(parts[0]),
            label(lines, WIDTH if wide and column == "main" else 0),
            fillcolor=COLOURS[fill],
            margin="0.08,0.04",
            group=column,
            **{"class": " ".join(classes)},
            **outline,
        )
        return str(parts[0])

    def add_merge(self, graph: graphviz.Digraph, layer: Layer, column: str, start: str) -> str:
        """The sum of a layer's output and its input, which passes it by from the node `start`."""
        name = f"merge{layer.index}"
        graph.node(
            name,
            label([Line(f"+ merge, then {layer.properties['act']}")]),
            fillcolor=COLOURS["convolution"],
            color=COLOURS["line"],
            margin="0.08,0.02",
            group=column,
            **{"class": f"part-{layer.index}"},
        )
        self.dot.edge(str(layer.index), name)
        self.dot.edge(f"{start}:e", f"{name}:e", style="dashed", constraint="false")
        return name


def wrapped(text: str, colour: str, column: str = "main") -> list[Line]:
    """Lines that fit a box. A list of details is broken only between its items."""
    letters = LETTERS if column == "main" else LETTERS_IN_A_BRANCH
    if " · " in text:
        text = " ".join(item.replace(" ", GLUE) for item in text.replace(" · ", " ·|").split("|"))
    lines = textwrap.wrap(text, letters, break_on_hyphens=False)
    return [Line(line.replace(GLUE, " ").removesuffix(" ·"), colour) for line in lines]
