"""The grammar and the size of the images for a new run on a folder of photographs."""

from collections.abc import Callable, Mapping
from typing import Any

from denser.data import Data
from denser.data.photos import (
    SMALLEST_PHOTO,
    at_size,
    is_small_photo_folder,
    size_for_stem,
    suitable_size,
)
from denser.errors import DenserError
from denser.evaluation.defaults import default_grammar
from denser.grammar import Grammar
from denser.layers.pretrained import WEIGHTS
from denser.store.description import Description
from denser.training.stem_weights import NoWeights, weights_file
from denser.wording import dimensions

PHOTOS, WITHOUT_STEM = "photos", "image"  # the two grammars for photographs
# Whoever gives one of these settings means to train convolutions.
NOT_WITH_A_STEM = ("shift", "flip", "initial")

CHOSEN = (
    "The data is a small folder of photos, so denser uses the grammar photos, which builds on a"
    " pretrained ResNet-18. To train from random weights instead, give the grammar image."
)
OFFLINE = (
    f"The pretrained weights {WEIGHTS.repository} could not be downloaded, so this run uses the"
    " grammar image instead of photos, and will be less accurate. To use photos, connect to the"
    " internet and start a new run."
)

Say = Callable[[str], object]  # shows a message to the user


def usual_grammar(data: Data, settings: Mapping[str, Any]) -> str:
    """The name of the shipped grammar for training on this `data`, if downloads work."""
    if is_small_photo_folder(data):
        return WITHOUT_STEM if any(map(settings.get, NOT_WITH_A_STEM)) else PHOTOS
    return default_grammar(data.info)


def available_grammar(data: Data, settings: Mapping[str, Any], say: Say) -> Grammar:
    """The `usual_grammar`, unless its pretrained weights cannot be downloaded."""
    if (name := usual_grammar(data, settings)) == PHOTOS:
        try:
            weights_file(say)
            say(CHOSEN)
        except NoWeights:
            name = WITHOUT_STEM
            say(OFFLINE)
    return Grammar.load(name)


def sized_for(grammar: Grammar, data: Data, say: Say) -> Data:
    """The `data` of a new run. For a pretrained stem, a folder is read again with more pixels."""
    if grammar.has_stem and (size := size_for_stem(data)):
        before, data = data.shape[:2], at_size(data, size)
        say(
            f"For the pretrained stem, the images are read again, at {dimensions(data.shape[:2])}"
            f" pixels instead of {dimensions(before)}."
            " To choose another size, load the data with size= or --size."
        )
    return data


def without_stem_size(data: Data, stored: Description) -> Data:
    """Undo `sized_for`, when a run that has not begun is replaced by one without a stem."""
    size = stored.data.options.size
    if stored.space.grammar.has_stem and size == data.options.size == suitable_size(data):
        return at_size(data, None)
    return data


def require_suitable_images(grammar: Grammar, trunk: Description) -> Grammar:
    """Return the `grammar` of a run that takes over the data of a `trunk`, if the two suit."""
    size = trunk.data.shape[:2]
    is_sized_for_stem = trunk.space.grammar.has_stem and trunk.data.options.size
    if is_sized_for_stem and not grammar.has_stem and max(size) > SMALLEST_PHOTO:
        raise DenserError(
            f"This run has read its photos at {dimensions(size)} pixels for its pretrained stem."
            f" Without a stem, they would train very slowly. To use the grammar {grammar.name},"
            " start a new run on the folder."
        )
    return grammar


def sized_as_stored(data: Data, stored: Description) -> Data:
    """The `data` that is given to a run again, at the size that `sized_for` once chose."""
    if data.file_size and not data.options.size and stored.space.grammar.has_stem:
        return at_size(data, stored.data.options.size)
    return data
