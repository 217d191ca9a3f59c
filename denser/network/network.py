"""A network's layers with their shapes, parameters and FLOPs, worked out without TensorFlow."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from zlib import crc32

import networkx as nx
import numpy as np

from denser.errors import DenserError
from denser.genotype import Genotype, Skip, Word
from denser.genotype.decoding import decode_unit
from denser.grammar import LONGEST_TEXT, Grammar
from denser.grammar.rules import CLOSE, OPEN
from denser.layers import (
    AUGMENTATIONS,
    DATA_KINDS,
    JOINS,
    LAYERS,
    Cost,
    DoesNotFit,
    Properties,
    Shape,
)
from denser.layers.dense import output_keys
from denser.layers.inputs import ROBUST_SCALE
from denser.layers.keys import ALL, resolved
from denser.layers.kind import PRETRAINED, KeyValues
from denser.layers.registry import counterpart
from denser.network.part import IMAGE, HasKeys, Part
from denser.network.phenotype import DEFAULT_LEARNING, Phenotype, UnreadPhenotype
from denser.network.reading import DEEPEST_PATH, SHORTENED
from denser.network.weights import Weights
from denser.network.wiring import is_made_of_neurons, outermost, wiring
from denser.wording import counted, dimensions, spelled

if TYPE_CHECKING:
    from denser.data import Split

# No machine holds this many numbers. Widths that double in each layer soon pass it, and would
# go on to overflow a float.
LARGEST_OUTPUT = 10**18
ROOM_FOR_AUGMENTATION = 50  # characters for shift: and flip:, which a run can add before training
EXCERPT = 300  # characters that are kept of a phenotype that is not read


@dataclass(frozen=True)
class Fault:
    """The reason why a network is not trained.

    Attributes:
        status: "invalid" or "too-large".
        reason: The explanation for this network, in full sentences.
        cause: The general cause, as words that complete "31% of the networks ...".
        layer: The index of the layer that causes it, counted from 0.
        key: The key of that layer that is most responsible.
    """

    status: str
    reason: str
    cause: str
    layer: int
    key: str = "layer"


TOO_LONG = Fault(
    "invalid",
    f"The phenotype is too long: the limit is {LONGEST_TEXT:,} characters.",
    "have too long a phenotype",
    0,
)
TOO_DEEP = Fault(
    "invalid",
    f"The blocks are nested too deeply: the limit is {DEEPEST_PATH} levels.",
    "nest their blocks too deeply",
    0,
)
AUGMENTS_A_STEM = Fault(
    "invalid",
    "Remove the augmentation, such as shift and flip: a pretrained stem sees each image only once.",
    "have both a pretrained stem and augmentation",
    0,
)


@dataclass(frozen=True)
class Layer(HasKeys):
    """One node of a network's graph: a layer, or the join of some parallel paths.

    Read one of its keys with `layer["num-filters"]`, or with `layer.get("num-filters")`.

    Attributes:
        index: Its position, counted from 0. Pictures and messages count from 1.
        part: The layer as the phenotype writes it.
        properties: The values of all its keys, including defaults.
        inputs: The indices of the layers that feed it. The network's input has the index -1.
        shape: The shape of its output. In an invalid network, this is None for the first layer that
            cannot work, and for all later layers.
        cost: Its `parameters` and `flops`, and the `frozen` parameters of a pretrained stem.
    """

    index: int
    part: Part
    properties: Properties
    inputs: tuple[int, ...]
    shape: Shape | None
    cost: Cost

    @property
    def kind(self) -> str:
        """The name of its kind, such as "conv" or "sum"."""
        return self.part.kind

    @property
    def is_join(self) -> bool:
        """Whether it joins parallel paths."""
        return bool(self.part.paths)

    @property
    def family(self) -> str:
        """The group of its kind, such as "convolution", which gives its colour in pictures."""
        return "join" if self.is_join else LAYERS[self.kind].family

    @property
    def label(self) -> tuple[str, str]:
        """A title and a line of detail for pictures, such as ("fc, 64 neurons", "relu")."""
        if self.is_join:
            paths = len(self.inputs)
            return self.kind + (f" of {paths} paths" if paths > 1 else ""), ""
        title, detail = LAYERS[self.kind].label(self.properties)
        if self.kind == "conv" and self.part.given["filter-shape"] == ALL:
            detail = f"reads the whole input, like a dense layer · {detail}"
        return title, detail


class Network:
    """The design of a neural network: its layers, with their shapes and sizes.

    Making a `Network` trains nothing, and does not need TensorFlow. In a notebook, it is shown as a
    graph.

    Args:
        phenotype: The network as text, such as "layer:fc num-units:32 act:relu layer:fc".
        input_shape: The shape of one example, such as (28, 28, 1).
        outputs: The number of classes, or 1 to predict a number. It sets the size and the
            activation of the last layer.
        words: The decoded words, which link each layer to its genes. `Network.decode` gives them.

    Attributes:
        layers: The layers, in the order in which data flows through them.
        genotype: The genotype that its layers were decoded from, if any.
        has_weights: Whether it is made of single neurons, whose weights are in its phenotype.
        fault: Why the network cannot be built, or None if it can. A layer that cannot work on its
            input is never left out silently.
    """

    def __init__(
        self,
        phenotype: Phenotype | str,
        input_shape: Sequence[int],
        outputs: int | None = None,
        words: Sequence[Word] = (),
    ) -> None:
        if isinstance(phenotype, str):
            phenotype = Phenotype.parse(phenotype)
        self.phenotype = with_outputs(phenotype, outputs)
        self.input_shape: Shape = tuple(input_shape)
        ranks = {LAYERS[part.kind].rank for part in phenotype.layers if not part.paths}
        as_signal = len(self.input_shape) == 1 and 2 in ranks  # a row of numbers is one channel
        self.entry_shape: Shape = (*self.input_shape, 1) if as_signal else self.input_shape
        self.words = words
        self.genotype: Genotype | None = None
        self.fault: Fault | None = None
        self.has_weights = is_made_of_neurons(self.phenotype.layers)
        self.wires = wiring(self.phenotype.layers)
        self.layers: list[Layer] = []
        for index, part in enumerate(self.phenotype.layers):
            self.layers.append(self._fit(index, part))

        last = self.layers[-1] if self.layers else None
        if outputs and last and not self.fault and last.kind != "fc":
            reason = "The last layer must be layer:fc, because it gives the predictions."
            self.fault = Fault("invalid", reason, "end without an fc layer", last.index)
        self.fault = self.fault or self._check_augmentations()

    @classmethod
    def decode(
        cls, grammar: Grammar, genotype: Genotype, input_shape: Sequence[int], outputs: int
    ) -> "Network":
        """Decode a genotype into its network.

        If the phenotype is too long or too deeply nested to be read, the network is invalid and has
        no layers.

        Args:
            grammar: The grammar that the genes refer to.
            genotype: The genes.
            input_shape: The shape of one example.
            outputs: The number of classes, or 1 to predict a number.
        """
        words: list[Word] = []
        length = -1  # there is no space before the first word
        for place, unit in enumerate(genotype.units):
            more = decode_unit(grammar, unit, place)
            words += more
            length += sum(len(str(word)) + 1 for word in more)
            if length > LONGEST_TEXT:  # stop here, since the rest can be 100 times as long
                return cls._unread(TOO_LONG, genotype, words, input_shape)
        if max(accumulate((w.key == OPEN) - (w.key == CLOSE) for w in words)) > DEEPEST_PATH:
            return cls._unread(TOO_DEEP, genotype, words, input_shape)

        phenotype = with_skips(Phenotype.parse(" ".join(map(str, words))), words, genotype.skips)
        network = cls(phenotype, input_shape, outputs, words)
        network.genotype = genotype
        # A worker must be able to read the text with its skips, its outputs and its augmentation.
        if len(str(network.phenotype)) + ROOM_FOR_AUGMENTATION > LONGEST_TEXT:
            return cls._unread(TOO_LONG, genotype, words, input_shape)
        return network

    @classmethod
    def _unread(
        cls, fault: Fault, genotype: Genotype, words: Sequence[Word], input_shape: Sequence[int]
    ) -> "Network":
        """A network without layers. Its one word is from the rule that gave the most `words`."""
        [(rule, _)] = Counter(word.rule for word in words).most_common(1)
        blamed = next(word for word in words if word.rule == rule)
        # A run tells networks apart by their text, so the excerpt ends in a checksum of the genes.
        genes = [unit.genes for unit in genotype.units], sorted(genotype.skips)
        beginning = " ".join(map(str, words[:EXCERPT]))[:EXCERPT]
        excerpt = f"{beginning} {SHORTENED} {crc32(repr(genes).encode()):08x}"
        network = cls(UnreadPhenotype((), DEFAULT_LEARNING, excerpt), input_shape, words=[blamed])
        network.fault = fault
        return network

    def _fit(self, index: int, part: Part) -> Layer:
        layer = Layer(index, part, part.properties, self.wires[index].inputs, None, Cost())
        if self.has_weights and not part.is_neuron:  # No gene holds biases for the outputs.
            layer.properties["bias"] = False
        if self.fault:
            return layer
        try:
            self._check_place(layer)
            if part.is_neuron:
                self._check_neuron(layer)
            fitted = self._fit_join(layer) if part.paths else self._fit_layer(layer)
        except DoesNotFit as misfit:
            reason = f"Layer {index + 1} ({part.kind}) cannot work: {misfit}."
            other = None if part.paths else counterpart(LAYERS[part.kind])
            if other and other.rank == len(self.input_shape_of(layer)):
                reason += f" Write layer:{other.name} instead."
            self.fault = Fault("invalid", reason, misfit.cause, index, misfit.key)
            return layer
        if math.prod(fitted.shape or ()) > LARGEST_OUTPUT:
            reason = f"Too large: layer {index + 1} ({part.kind}) gives more than 10^18 numbers."
            self.fault = Fault("too-large", reason, "need too much memory", index)
            return layer
        return fitted

    def _check_augmentations(self) -> Fault | None:
        rank = len(self.input_shape)
        for part in self.phenotype.augmentations:
            if rank not in AUGMENTATIONS[part.kind].ranks:
                reason = f"{part.head} cannot work on {DATA_KINDS[rank]}s."
                return Fault("invalid", reason, "have an augmentation for other data", 0)
        if self.stem and self.phenotype.augmentations_for(self.input_shape):
            return AUGMENTS_A_STEM
        return None

    def _check_place(self, layer: Layer) -> None:
        """Robust scaling and a stem are fitted or computed in advance, so they read the input."""
        wires = self.wires[layer.index]
        if LAYERS.get(layer.kind) is ROBUST_SCALE and layer.index > 0:
            raise DoesNotFit(
                "it must be the first layer", "have a robust scaling that is not their first layer"
            )
        if layer.family == PRETRAINED and (layer.index > 0 or wires.within is not None):
            raise DoesNotFit(
                "a pretrained stem must be the first layer, outside any parallel path",
                "have a pretrained stem that is not their first layer",
            )
        if self.stem and IMAGE in wires.entry:
            raise DoesNotFit(
                "it reads the image, which only the pretrained stem may do",
                "have a skip connection around their pretrained stem",
            )

    def _check_neuron(self, neuron: Layer) -> None:
        if not self.has_weights:
            raise DoesNotFit(
                "a network of neurons can have no other layer than its output layer:fc",
                "mix single neurons with other layers",
            )
        found, outputs = len(neuron["out"]), self.phenotype.layers[-1]["num-units"]
        if found != outputs:
            raise DoesNotFit(
                f"out has {counted(found, 'weight')}, but layer:fc has num-units:{outputs}",
                "have a neuron with the wrong number of weights",
                "out",
            )

    def _fit_join(self, layer: Layer) -> Layer:
        join = JOINS[layer.kind]
        shape = join.shape([self.shape_of(source) for source in layer.inputs])
        flops = join.flops * (len(layer.inputs) - 1) * math.prod(shape)
        return replace(layer, shape=shape, cost=Cost(flops=flops))

    def _fit_layer(self, layer: Layer) -> Layer:
        """Work out a layer's shape and cost.

        A relative width such as `2x` refers to the channels that enter the innermost parallel path.
        Outside any path, it refers to the channels that enter the layer itself.
        """
        kind, incoming = LAYERS[layer.kind], self.input_shape_of(layer)
        within = self.wires[layer.index].within
        channels = (incoming if within is None else self._entering(within))[-1]
        keys = KeyValues({k: resolved(v, incoming, channels) for k, v in layer.properties.items()})
        shape = kind.shape(incoming, keys)
        return replace(layer, properties=keys, shape=shape, cost=kind.cost(incoming, keys))

    def input_shape_of(self, layer: Layer) -> Shape:
        """Return the shape that a `layer` receives, including any skip connections.

        For a join, this is the shape that each of its parallel paths receives.
        """
        return self._entering(layer.index)

    def _entering(self, index: int) -> Shape:
        return joined([self.shape_of(source) for source in self.wires[index].entry])

    def shape_of(self, index: int) -> Shape:
        """Return the output shape of the layer at `index`, or the input's shape for -1."""
        return self.entry_shape if index == IMAGE else self.layers[index].shape or ()

    @property
    def stem(self) -> Layer | None:
        """The first layer if it is a frozen, pretrained stem, and otherwise None."""
        return self.layers[0] if self.layers and self.layers[0].family == PRETRAINED else None

    @property
    def scales_robustly(self) -> bool:
        """Whether its inputs are scaled by their median and quartiles, not by their mean."""
        return bool(self.layers) and LAYERS.get(self.layers[0].kind) is ROBUST_SCALE

    @property
    def trained_layers(self) -> list[Layer]:
        """The layers after the frozen stem, or all layers if there is no such stem."""
        return self.layers[1:] if self.stem else self.layers

    @property
    def head(self) -> "Network":
        """The network that is really trained: its input is the features of the frozen stem.

        `layer:identity` takes the stem's place, so that all other layers keep their indices.
        Without a stem, this is the network itself.
        """
        if not self.stem or self.fault:
            return self
        layers = Part("layer", "identity", {}), *self.phenotype.layers[1:]
        return Network(replace(self.phenotype, layers=layers), self.shape_of(0))

    @property
    def views(self) -> list[Part]:
        """Its shifts and flips. A prediction can be averaged over the copies that they make."""
        parts = self.phenotype.augmentations_for(self.input_shape)
        return [part for part in parts if AUGMENTATIONS[part.kind].gives_views]

    @property
    def parameters(self) -> int:
        """The number of values that the network learns in training."""
        return sum(layer.cost.parameters for layer in self.layers)

    @property
    def predicts_number(self) -> bool:
        """Whether the network has a single output, as in regression."""
        return bool(self.layers) and self.layers[-1].shape == (1,)

    @property
    def frozen_parameters(self) -> int:
        """The number of pretrained values, which training does not change."""
        return sum(layer.cost.frozen for layer in self.layers)

    @property
    def total_parameters(self) -> int:
        """All parameters, frozen or not, plus the statistics of batch normalisation."""
        statistics = sum(layer.cost.statistics for layer in self.layers)
        return self.parameters + self.frozen_parameters + statistics

    @property
    def flops(self) -> int:
        """The number of floating-point operations that one prediction needs."""
        return sum(layer.cost.flops for layer in self.layers)

    @property
    def trained_flops(self) -> int:
        """The FLOPs of the `trained_layers`. The training budget and `max_flops` count these."""
        return sum(layer.cost.flops for layer in self.trained_layers)

    @property
    def activations(self) -> int:
        """How many intermediate values the layers compute for one example."""
        fitted = [layer for layer in self.layers if layer.shape]
        return sum(math.prod(layer.shape or ()) + layer.cost.inner_values for layer in fitted)

    @cached_property
    def graph(self) -> nx.DiGraph:
        """The network as a NetworkX graph, whose edges show the flow of data.

        The input is the node -1, and the layers are the nodes 0, 1, 2 and so on.
        """
        graph = nx.DiGraph()
        graph.add_node(IMAGE, kind="input", shape=self.input_shape, parameters=0, flops=0)
        for layer in self.layers:
            graph.add_node(
                layer.index,
                kind=layer.kind,
                shape=layer.shape,
                parameters=layer.cost.parameters,
                flops=layer.cost.flops,
                properties=layer.properties,
            )
            graph.add_edges_from((source, layer.index) for source in layer.inputs)
        return graph

    @cached_property
    def weights(self) -> Weights:
        """For a network that `has_weights`: those weights as matrices. See `compute`."""
        if self.fault:
            raise DenserError(self.fault.reason)
        if not self.has_weights:
            raise DenserError("Its genes hold no weights, because it is not made of layer:neuron.")
        return Weights([neuron.properties for neuron in self.layers[:-1]])

    def compute(self, x: Any) -> np.ndarray:
        """Run a network that is made of `layer:neuron`, with the weights in its genes.

        Args:
            x: The inputs of one example, or a matrix with one example in each row.

        Returns:
            The sum that each output receives, without a softmax or any other activation function.
        """
        weights, inputs = self.weights, np.asarray(x, float)
        if inputs.shape[-1:] != self.input_shape:
            needed = counted(self.input_shape[0], "input")
            raise DenserError(f"The network has {needed}, but x has the shape {inputs.shape}.")
        return weights(inputs)

    def build(self, seed: int | None = None, examples: "Split | None" = None) -> Any:
        """Return the network as an untrained Keras model. The first call loads Keras.

        The model is not compiled. It takes raw inputs, and returns the probability of each class,
        or the predicted number. A pretrained stem comes with its weights. Evolved weights are
        not used: see `compute`.

        Args:
            seed: Makes the random weights repeatable. It is given to `keras.utils.set_random_seed`,
                which also seeds Python's `random` and NumPy.
            examples: Training examples, such as `data.train`. The model then standardises its
                inputs by their mean and variance, as it does in a training. Without them, the
                inputs are not scaled.

        Raises:
            DenserError: If the network is invalid, or the examples have another shape.
        """
        from denser.training.backend import load_keras

        load_keras()
        from denser.training.model import build_model
        from denser.training.stem import build_with_stem

        build = build_with_stem if self.stem and not self.fault else build_model
        return build(self, examples, seed)

    def words_of(self, part: Part) -> Sequence[Word]:
        """Return the decoded words of a `part`, each with the gene and rule that produced it."""
        return self.words[part.words.start : part.words.stop]

    @cached_property
    def units(self) -> list[int | None]:
        """For each of `phenotype.parts`, the id of the unit that produced it.

        The id is None for a part that was not decoded from a genotype.
        """
        firsts = (self.words_of(part)[:1] for part in self.phenotype.parts)
        return [words[0].unit if words else None for words in firsts]

    @cached_property
    def sharing(self) -> dict[int, list[int]]:
        """For each layer that shares its genes with other layers, the indices of those layers."""
        copies: dict[tuple, list[int]] = {}
        for layer in self.layers if self.words else ():
            word = self.words_of(layer.part)[0]
            copies.setdefault((word.unit, word.gene, word.span), []).append(layer.index)
        groups = [group for group in copies.values() if len(group) > 1]
        return {n: [other for other in group if other != n] for group in groups for n in group}

    def __repr__(self) -> str:
        state = self.fault.reason if self.fault else f"{spelled(self.parameters)} parameters"
        return f"<Network on {dimensions(self.input_shape)}: {len(self.layers)} layers, {state}>"

    def _repr_svg_(self) -> str:
        from denser.figures.network import draw_network

        return draw_network(self)


def with_skips(phenotype: Phenotype, words: Sequence[Word], skips: Collection[Skip]) -> Phenotype:
    """Add skip connections to a phenotype.

    A unit can have several layers. A skip connection starts after the last layer of its source
    unit, and ends at the first layer of its target unit.
    """
    if not skips:
        return phenotype
    layers = list(phenotype.layers)
    places = [words[part.words.start].place for part in layers]
    chain = outermost(layers, range(len(layers)))
    for source, target in sorted(skips, reverse=True):
        index = next(index for index in chain if places[index] == target)
        origin = bisect_right(places, source) - 1
        layers[index] = layers[index].fed_by([*layers[index].inputs(index), origin], index)
    return replace(phenotype, layers=tuple(layers))


def with_outputs(phenotype: Phenotype, outputs: int | None) -> Phenotype:
    """Set the size and activation of the last layer from the number of `outputs`."""
    if not phenotype.layers:
        return phenotype
    *hidden, last = phenotype.layers
    if last.kind == "fc" and outputs:
        last = replace(last, given=last.given | output_keys(outputs))
    elif last.kind == "fc" and "num-units" not in last.given:
        raise DenserError("The last layer lacks num-units. Add it, or give the number of outputs.")
    return replace(phenotype, layers=(*hidden, last))


def joined(shapes: Sequence[Shape]) -> Shape:
    """Fast-DENSER's join of several inputs: pool them to the smallest, then concatenate."""
    if len({len(shape) for shape in shapes}) == 1:
        *extents, channels = zip(*shapes, strict=True)
        return (*map(min, extents), sum(channels))
    return (sum(math.prod(shape) for shape in shapes),)
