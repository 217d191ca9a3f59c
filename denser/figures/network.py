"""A network as a graph, alone or marked with its differences from another."""

import textwrap
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import graphviz

from denser.figures.cell import add_cell, is_connected
from denser.figures.dot import Line, label, new_graph, render
from denser.figures.neurons import neurons_source
from denser.figures.palette import COLOURS
from denser.genotype import Change, Word
from denser.layers import LAYERS
from denser.layers.kind import PRETRAINED
from denser.layers.nas_bench import NAS_BENCH_201
from denser.network import IMAGE, Difference, Layer, Network, compare
from denser.network.part import Part
from denser.network.wiring import outermost
from denser.wording import compact, counted, dimensions, in_words

WIDTH = 196  # of a box in the main column, in pixels
LETTERS, LETTERS_IN_A_PATH = 37, 21  # the longest line of a box
GLUE = "\N{NO-BREAK SPACE}"
# A difference is shown by a word, and not only by a colour.
MARKS = {
    "added": ("+ new", "good"),
    "removed": ("− not passed on", "bad"),
    "changed": ("changed", "warn"),
}
AXES = {1: "numbers", 2: "steps × channels", 3: "height × width × channels"}
AROUND_THE_CELLS = (
    "Not drawn: a convolution before the cells, two halvings of the image between them,"
    " and a global pooling after them."
)

Marks = Mapping[int, Difference]
Inherited = Mapping[int, int | None]  # as in `Individual.inherited`


def draw_network(
    network: Network,
    marks: Marks | None = None,
    folded: Collection[int] | None = None,
    with_units: bool = True,
    inherited: Inherited | None = None,
) -> str:
    """Draw a network as SVG.

    The box of part n has the class `part-n`. The training settings are numbered after the layers,
    and then come the `added_keys`.

    Args:
        network: The network.
        marks: The differences to mark, as `differences` gives them.
        folded: The blocks to draw as one box, each by the index of its join. If this is given,
            every block has a handle with the class `fold-n`.
        with_units: Whether each box names the unit that built it.
        inherited: The layers that started from a parent's weights, each with that parent's id.
    """
    if network.has_weights and not network.fault:
        return render(neurons_source(network, marks or {}))
    return render(Drawing(network, marks or {}, folded, with_units, inherited).dot.source)


def network_source(network: Network, marks: Marks) -> str:
    """The same picture as `draw_network` gives, in Graphviz's DOT language."""
    if network.has_weights and not network.fault:
        return neurons_source(network, marks)
    return Drawing(network, marks).dot.source


def differences(
    before: Network, after: Network, changes: Sequence[Change] = ()
) -> tuple[Marks, Marks]:
    """The marks for the network `before` some `changes`, and for the network `after` them."""
    rows = [row for row in compare(before, after, changes) if row.status != "same"]
    return (
        {row.before: row for row in rows if row.before is not None},
        {row.after: row for row in rows if row.after is not None},
    )


def added_keys(network: Network) -> dict[int, Word]:
    """The keys that a unit adds to the layer of an earlier unit, such as the edges of a cell.

    They count as parts of the picture, so that each can be clicked and highlighted on its own.
    """
    parts = [network.words_of(part) for part in network.phenotype.parts]
    added = [word for words in parts for word in words if word.place != words[0].place]
    return dict(enumerate(added, start=len(parts)))


def members(layer: Layer) -> range:
    """For a join, the indices of all layers of its block. For any other layer, its own index."""
    return range(layer.part.first(layer.index), layer.index + 1)


def colour_of(layer: Layer) -> str:
    """The name of a layer's colour. Joins, users' own layers and invalid layers are "plain"."""
    family = "convolution" if layer.family == PRETRAINED else layer.family
    return family if layer.shape and family in COLOURS else "plain"


def working_paths(network: Network, join: Layer) -> list[range]:
    """The paths of a block, without its shortcuts, which only pass their input on."""
    return [
        path
        for path in join.part.stretches(join.index)
        if any(network.layers[index].kind != "identity" for index in path)
    ]


def name_layers(indices: Sequence[int]) -> str:
    """Layers by their numbers, which begin at 1: "layer 3", or "layers 3, 5 and 9"."""
    return f"{'layers' if indices[1:] else 'layer'} {in_words([str(n + 1) for n in indices])}"


def name_parent(id: int | None) -> str:
    """The network that some weights came from. In a branch, it may belong to the earlier run."""
    return "a network of the earlier run" if id is None else f"#{id}"


def name_stretches(stretches: Sequence[range]) -> str:
    """Stretches of layers by their numbers: "layers 3–7", or "layers 3–7 and 9–13"."""
    return f"layers {in_words([f'{one.start + 1}–{one.stop}' for one in stretches])}"


def training_settings(part: Part) -> str:
    """The keys of a training unit in words, such as "learning rate 0.001 · batch size 64"."""
    settings, values = [], part.properties
    for key, text in part.given.items():
        name, value = "learning rate" if key == "lr" else key.replace("_", " "), values[key]
        if isinstance(value, bool):
            text = "on" if value else "off"
        elif key == "augment_until":
            name, text = "any augmentation stops after", f"{value:.0%} of the training"
        elif (part.kind, key) == ("shift", "by"):
            name = "by up to"
            text = f"{value:.0%} of each side" if value < 1 else f"{text} positions"
        settings.append(f"{name} {text}")
    return " · ".join(settings)


class Drawing:
    """The picture of one network, in Graphviz's DOT language."""

    def __init__(
        self,
        network: Network,
        marks: Marks,
        folded: Collection[int] | None = None,
        with_units: bool = True,
        inherited: Inherited | None = None,
    ) -> None:
        self.inherited = inherited or {}
        self.network, self.marks, self.with_units = network, marks, with_units
        self.foldable, self.folded = folded is not None, folded or ()
        self.dot = new_graph("TB", ranksep="0.2", nodesep="0.12")
        self.ends = {IMAGE: "in"}  # the node from which each layer's output leaves

        shape = network.input_shape
        title = label(
            [
                Line(f"Input: {dimensions(shape)}", size=12),
                Line(AXES.get(len(shape), ""), "muted", 10),
            ]
        )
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
        self.add_chain(self.dot, range(len(network.layers)), "main")
        for index, part in enumerate(network.phenotype.parts):
            if not part.is_layer:
                self.add_training(index, part)

    def add_training(self, index: int, part: Part) -> None:
        """Draw an augmentation or the learning settings, below the part before it."""
        caption, title = "Augmentation during training", part.kind
        if part.opener == "learning":
            caption, title = "Training settings", f"{part.kind} optimiser"
        lines = [self.caption(caption, index), *heading(title)]
        lines += wrapped(training_settings(part), "ink")
        self.ends[index] = self.add_box(self.dot, [index], lines, "paper", "main")
        self.dot.edge(self.ends[index - 1], self.ends[index], style="invis")

    def add_chain(
        self, graph: graphviz.Digraph, stretch: range, column: str, fed_by: str = ""
    ) -> None:
        """Draw layers that follow each other in a `column`. A path is `fed_by` its block's head."""
        for index in outermost(self.network.phenotype.layers, stretch):
            layer, sources = self.network.layers[index], self.network.wires[index].entry
            if layer.is_join:
                first = self.add_block(graph, layer, column)
            elif LAYERS[layer.kind] is NAS_BENCH_201:
                first = self.add_cells(graph, layer, column)
            else:
                first = self.add_layer(graph, layer, column)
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

    def caption(self, text: str, part: int) -> Line:
        """The small first line of a box. Outside a block, it names the unit that built the part."""
        unit, wires = self.network.units[part], self.network.wires
        is_in_a_block = part < len(wires) and wires[part].within is not None
        if self.with_units and unit is not None and not is_in_a_block:
            text += f", built by unit {unit}"
        return Line(text, "muted", 10)

    def add_layer(self, graph: graphviz.Digraph, layer: Layer, column: str) -> str:
        """Draw one layer, and return its node."""
        title, detail = layer.label
        lines = [self.caption(f"Layer {layer.index + 1}", layer.index)]
        if layer.kind == "identity" and column != "main":  # a shortcut stays narrow
            lines.append(Line(title, size=10))
        else:
            lines += heading(title, column) + wrapped(detail, "ink", column)
            lines += self.result(layer, layer.cost.parameters, column) + self.remarks(layer, column)
        self.ends[layer.index] = self.add_box(graph, [layer.index], lines, colour_of(layer), column)
        return self.ends[layer.index]

    def add_cells(self, graph: graphviz.Digraph, layer: Layer, column: str) -> str:
        """Draw the layer of NAS-Bench-201 with its cell, and return the node of its title."""
        index, mark = layer.index, self.marks.get(layer.index)
        frame, head = graphviz.Digraph(f"cluster{index}"), f"head{index}"
        frame.attr(style="rounded,dashed", color=COLOURS["edge"], margin="5")
        lines = [Line(f"Layer {index + 1}", "muted", 10)]
        lines += heading(f"{layer.label[0]} like this", column)
        if not is_connected(layer.properties):
            lines += wrapped("No path leads from node 0 to node 3, so it can only guess.", "bad")
        paper = {"fillcolor": COLOURS["paper"], "color": COLOURS["paper"], "margin": "0.08,0.02"}
        frame.node(head, label(lines), group=column, **paper)

        words = self.network.words_of(layer.part)
        numbers = {word.key: n for n, word in added_keys(self.network).items() if word in words}
        first, last = add_cell(frame, layer, numbers, mark.keys if mark else (), column)
        lines = wrapped(AROUND_THE_CELLS, "ink", column)
        lines += self.result(layer, layer.cost.parameters, column) + self.remarks(layer, column)
        self.ends[index] = self.add_box(frame, [index], lines, colour_of(layer), column)
        frame.edge(head, first)
        frame.edge(last, self.ends[index])
        graph.subgraph(frame)
        return head

    def add_block(self, graph: graphviz.Digraph, join: Layer, column: str) -> str:
        """Draw a join with its paths, and return the node at which its input arrives."""
        index, inside = join.index, self.network.layers[members(join).start : join.index]
        caption = self.caption(name_stretches([members(join)]).capitalize(), index)
        if index in self.folded:
            kinds = Counter(one.kind for one in inside if not one.is_join)
            content = ", ".join(kind if n == 1 else f"{n} {kind}" for kind, n in kinds.items())
            lines = [caption, *heading(f"▸ {join.label[0]}", column, "accent")]
            lines += wrapped(f"contains {content} · click to open", "ink", column)
            lines += self.result(join, sum(one.cost.parameters for one in inside), column)
            parts = [index, *members(join)[:-1]]
            box = self.add_box(
                graph, parts, lines + self.remarks(join, column), "plain", column, index
            )
            self.ends |= dict.fromkeys(parts, box)
            return box

        head, outline = f"head{index}", COLOURS["edge"]
        frame = graphviz.Digraph(f"cluster{index}")
        frame.attr(style="rounded,dashed", color=outline, margin="5")
        title = ("▾ " if self.foldable else "") + join.label[0]
        lines = [caption, *heading(title, column, "accent"), *self.remarks(join, column)]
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
        paths, working = join.part.stretches(index), working_paths(self.network, join)
        # A lone working path stays in the column, and every shortcut passes it on the right.
        for number, path in enumerate(sorted(paths, key=lambda path: path not in working)):
            if working[1:] and number == (len(working) + 1) // 2:
                self.add_spine(frame, head, str(index))
            own_column = column if working == [path] else f"path{index}-{path.start}"
            self.add_chain(frame, path, own_column, head)
        title = f"{join.kind} of the paths" if paths[1:] else f"end of the {join.kind}"
        lines = [Line(f"Layer {index + 1}", "muted", 10), *heading(title, column)]
        lines += self.result(join, 0, column)
        self.ends[index] = self.add_box(frame, [index], lines, "plain", column, wide=False)
        self.dot.edges((self.ends[source], self.ends[index]) for source in join.inputs)
        graph.subgraph(frame)
        return head

    def add_spine(self, frame: graphviz.Digraph, head: str, join: str) -> None:
        """Keep a block's `join` below its `head`, by an invisible line between its paths.

        Without the line, each copy of a repeated block stands further aside than the one before.
        """
        spine = f"spine{join}"
        frame.node(spine, shape="point", width="0", style="invis")
        for source, target in ((head, spine), (spine, join)):
            self.dot.edge(source, target, style="invis", weight="1000")

    def result(self, layer: Layer, parameters: int, column: str) -> list[Line]:
        """The shape of a layer's output and its `parameters`, or why the layer is invalid."""
        fault = self.network.fault
        if layer.shape:
            size = f" · {compact(parameters)} parameters" if parameters else ""
            if layer.cost.frozen:
                size = f" · {compact(layer.cost.frozen)} frozen parameters"
            return wrapped(f"output {dimensions(layer.shape)}{size}", "muted", column)
        shown_here = members(layer) if layer.index in self.folded else [layer.index]
        if fault and fault.layer in shown_here:
            return wrapped(f"× {fault.reason.partition(': ')[2]}", "bad", column)
        return []

    def remarks(self, layer: Layer, column: str) -> list[Line]:
        """A layer's skip connections and shared genes. In a block, only the block shows them."""
        wires, sharing, lines = self.network.wires[layer.index], self.network.sharing, []
        if wires.entry[1:] and wires.within is None:
            sources = (f"layer {n + 1}" if n != IMAGE else "the input" for n in sorted(wires.entry))
            lines += wrapped(f"receives {' and '.join(sources)}", "teal")
        twins = sharing.get(layer.index, [])
        if twins and (wires.within is None or len(twins) > len(sharing.get(wires.within, []))):
            if layer.is_join:
                others = name_stretches([members(self.network.layers[twin]) for twin in twins])
            else:
                others = name_layers(twins)
            lines += wrapped(f"copy: same genes as {others}", "violet", column)
        return lines

    def starting_weights(self, parts: list[int], column: str) -> list[Line]:
        """In a network that inherited weights, where those of the box for `parts` came from."""
        if ids := dict.fromkeys(self.inherited[n] for n in sorted(parts) if n in self.inherited):
            parents = in_words([name_parent(id) for id in ids])
            return wrapped(f"inherited weights from {parents}", "good", column)
        layers = (layer for layer in self.network.layers if layer.index in parts)
        if self.inherited and any(layer.cost.parameters for layer in layers):
            return wrapped("started from random weights", "warn", column)
        return []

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
        """Draw one box for the `parts`, with their marks, and return its node."""
        outline = {"color": COLOURS["line"]}
        classes = [f"part-{part}" for part in parts]
        lines = lines + self.starting_weights(parts, column)
        if marks := [self.marks[part] for part in parts if part in self.marks]:
            whole = len(marks) == len(parts) and len({mark.status for mark in marks}) == 1
            word, colour = MARKS[marks[0].status if whole else "changed"]
            changes = [f"changed: {key}" for key in marks[0].keys] or [word]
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
        """Draw the sum of a layer's output and its input, which comes from the node `start`."""
        name, activation = f"merge{layer.index}", layer.properties["act"]
        text = f"add the input of layer {layer.index + 1}"
        if activation != "linear":
            text += f", then {activation}"
        graph.node(
            name,
            label([line._replace(size=10) for line in wrapped(text, "ink", column)]),
            fillcolor=COLOURS["convolution"],
            color=COLOURS["line"],
            margin="0.08,0.02",
            group=column,
            **{"class": f"part-{layer.index}"},
        )
        self.dot.edge(str(layer.index), name)
        self.dot.edge(f"{start}:e", f"{name}:e", style="dashed", constraint="false")
        return name


def heading(text: str, column: str = "main", colour: str = "ink") -> list[Line]:
    """The bold title of a box. In a narrow box, it is broken after a comma."""
    pieces = [text] if column == "main" else text.replace(", ", ",\n").split("\n")
    return [Line(piece, colour, 12, bold=True) for piece in pieces]


def wrapped(text: str, colour: str, column: str = "main") -> list[Line]:
    """Break a `text` into lines for a box. A list of details is broken between its items."""
    letters = LETTERS if column == "main" else LETTERS_IN_A_PATH
    if " · " in text:
        items = text.replace(" · ", f"{GLUE}·\n").split("\n")
        text = " ".join(one.replace(" ", GLUE) if len(one) <= letters else one for one in items)
    lines = textwrap.wrap(text, letters, break_on_hyphens=False)
    return [Line(line.replace(GLUE, " ").removesuffix(" ·"), colour) for line in lines]
