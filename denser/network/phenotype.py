"""A network and its training as text: `layer:conv num-filters:32 ... learning:adam lr:0.001`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from denser.errors import DenserError
from denser.grammar import SHIPPED_FOLDER, read_text
from denser.grammar.rules import CLOSE, OPEN, spell
from denser.layers.registry import is_stem
from denser.network.part import Part
from denser.network.reading import read_parts

KERAS_FILES = (".keras", ".h5")
EXPECTED = (
    "Give a network from a run, or its layers as text, such as"
    ' "layer:fc num-units:32 act:relu layer:fc", or a file with that text.'
)


@dataclass(frozen=True)
class Phenotype:
    """The layers and learning settings of a network. `str(phenotype)` gives its text.

    Attributes:
        layers: The layers. A join comes after the layers of its parallel paths.
        learning: The optimiser and its settings.
        augmentations: The random changes to the training examples, in the order of their use.
    """

    layers: tuple[Part, ...]
    learning: Part
    augmentations: tuple[Part, ...] = field(default=(), kw_only=True)

    @classmethod
    def parse(cls, text: str) -> "Phenotype":
        """Read a network's `text`. If it has no learning settings, Adam's defaults apply."""
        parts = read_parts(text)
        layers = tuple(part for part in parts if part.is_layer)
        if not layers:
            raise DenserError("1:1: The phenotype has no layer. A layer begins with layer:...")
        learning = parts[-1] if parts[-1].opener == "learning" else DEFAULT_LEARNING
        augmentations = tuple(part for part in parts if part.opener == "augment")
        return cls(layers, learning, augmentations=augmentations)

    @property
    def parts(self) -> list[Part]:
        """The layers, followed by the augmentations and the learning settings."""
        return [*self.layers, *self.augmentations, self.learning]

    @property
    def training(self) -> str:
        """The text of its augmentations and learning settings, without its layers."""
        return " ".join(map(str, self.parts[len(self.layers) :]))

    def augmentations_for(self, shape: Sequence[int]) -> list[Part]:
        """All augmentations that a training applies to examples of this `shape`.

        The keys `shift` and `flip` of the learning settings each stand for an augmentation. They
        are ignored where the data does not suit them, or the network has its own of that kind.
        """
        own, from_keys = {part.kind for part in self.augmentations}, []
        if self.learning["shift"] and len(shape) > 1:
            from_keys.append(Part("augment", "shift", {"by": str(self.learning["shift"])}))
        if self.learning["flip"] and len(shape) == 3:
            from_keys.append(Part("augment", "flip", {}))
        return [part for part in from_keys if part.kind not in own] + list(self.augmentations)

    def __str__(self) -> str:
        parts = self.parts
        return spell(one if isinstance(one, str) else parts[one] for one in reading_order(parts))


DEFAULT_LEARNING = Part("learning", "adam", {})


@dataclass(frozen=True)
class UnreadPhenotype(Phenotype):
    """A phenotype that is past the limits on reading. It has no layers, only an excerpt to show."""

    excerpt: str

    def __str__(self) -> str:
        return self.excerpt


def layer_names(phenotype: str, opener: str = "layer") -> list[str]:
    """The kinds of layer in a phenotype's text, or the kinds that follow another `opener`.

    The text is not parsed, since an edited layer may no longer accept its keys.
    """
    return re.findall(rf"\b{opener}:([^\s()]+)", phenotype)


def has_stem(phenotype: str) -> bool:
    """Whether a phenotype's text has a pretrained stem. Like `layer_names`, it parses nothing."""
    return any(map(is_stem, layer_names(phenotype)))


def reading_order(parts: Sequence[Part]) -> list[int | str]:
    """Return the indices of the `parts`, and the brackets, in the order of the text.

    In the text, a join comes before its parallel paths. In the list of parts, it comes after them.
    """
    before: dict[int, list[int | str]] = defaultdict(list)
    path_ends = set()
    for index, part in reversed(list(enumerate(parts))):  # outer joins first
        before[part.first(index)].append(index)
        for path in part.stretches(index) if part.paths else ():
            before[path.start].append(OPEN)
            path_ends.add(path[-1])
    order: list[int | str] = []
    for index in range(len(parts)):
        order += before[index] + [CLOSE] * (index in path_ends)
    return order


def phenotype_text(source: object) -> tuple[str, str]:
    """Return a name for a network, and its text.

    The `source` is the text itself, a file, an `Individual`, a `Network`, or "talk" for the network
    of the DENSER talk.
    """
    source = getattr(source, "phenotype", source)
    if isinstance(source, Phenotype):
        return "phenotype", str(source)
    if isinstance(source, str) and ("layer:" in source or not source.strip()):
        return "phenotype", source
    is_path = isinstance(source, str | Path)
    if hasattr(source, "count_params") or (is_path and str(source).endswith(KERAS_FILES)):
        raise DenserError(f"This is a Keras model, which cannot be read as a network. {EXPECTED}")
    if not isinstance(source, str | Path):
        raise DenserError(f"This {type(source).__name__} is not a network. {EXPECTED}")
    path = SHIPPED_FOLDER / "talk.network" if source == "talk" else Path(source)
    return path.stem, read_text(path)


def load_phenotype(source: object) -> tuple[str, Phenotype]:
    """Return a name and the phenotype, for any `source` that `phenotype_text` accepts."""
    name, text = phenotype_text(source)
    try:
        return name, Phenotype.parse(text)
    except DenserError as error:
        raise DenserError(str(error) if name == "phenotype" else f"{source}:{error}") from None
