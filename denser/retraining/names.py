"""What models, and the networks that they come from, are called on screens and in messages."""

from collections.abc import Sequence

from denser.wording import model_names


def name_of(ids: Sequence[int]) -> str:
    """Such as "Model 3", or "the ensemble of Models 1 and 2"."""
    return f"the ensemble of {model_names(ids)}" if len(ids) > 1 else model_names(ids)


def network_name(name: str) -> str:
    """Such as "network #12" for a network of the run, or "the network “talk”" for any other."""
    return f"network {name}" if name.startswith("#") else f"the network “{name}”"


def augmentation_note(copies: int) -> str:
    """The words that follow the score of a test with augmentation. A plain test needs none."""
    return f", averaged over {copies} augmented copies of each example" if copies > 1 else ""
