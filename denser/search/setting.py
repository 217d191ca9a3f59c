"""The definition of one setting, from which its checks, its form row and its docs are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from denser.errors import DenserError
from denser.search.refusals import refusal

# The groups that the Lab's form folds away, in their order. A strategy may name further groups.
BREEDING = "Sampling and breeding"
FITNESS = "Fitness and objectives"
TRAINING = "Training"
LIMITS = "Limits on network size"
COMPUTER = "Computer"
GROUPS = (BREEDING, FITNESS, TRAINING, LIMITS, COMPUTER)


@dataclass(frozen=True)
class Setting:
    """The definition of a setting, which a strategy gives to `register_strategy`.

    Args:
        default: A whole number, a float, a word or a bool. Other values must have the same type.
        description: What the setting means. The Lab's form and the docs show this text.
        least: For a number, the lowest allowed value.
        most: For a number, the highest allowed value.
        options: For a word, the allowed words. A dict also gives each word a label for the form.
        type: A type for pydantic to check, if the type of the default is not enough.
        needs_weights: Whether the setting only makes sense with trained weights. In a run that
            trains nothing, such a setting is 0.
        label: The setting's name in the form. By default it is made from the Python name.
        group: The heading under which the form folds the setting away. A setting without a group
            is always shown.
        empty: What the form shows when the setting has no value.

    Examples:
        >>> kept = Setting(6, "How many networks may breed.", least=1, label="Parents")
    """

    default: Any
    description: str = ""
    least: float | None = None
    most: float | None = None
    options: Sequence[str] | Mapping[str, str] = ()
    type: Any = None
    needs_weights: bool = False
    label: str = ""
    group: str = ""
    empty: str = "automatic"

    @cached_property
    def _checker(self) -> TypeAdapter:
        kind = Literal[tuple(self.options)] if self.options else self.type or type(self.default)
        bounded = Annotated[kind, Field(ge=self.least, le=self.most)]  # type: ignore[valid-type]
        return TypeAdapter(bounded, config=ConfigDict(allow_inf_nan=False))

    def read(self, name: str, value: Any) -> Any:
        """Check a `value` for the setting `name`, and return it with the right type.

        The value may be text from a form, such as "3". A value that is not allowed raises a
        `DenserError` that says which values are.
        """
        try:
            return self._checker.validate_python(value)
        except ValidationError as error:
            schema = self._checker.json_schema()
            raise DenserError(refusal(name, value, error.errors()[0], schema)) from None


def probability(default: float, label: str, description: str, **more: Any) -> Setting:
    """Define a setting whose values range from 0 to 1."""
    return Setting(default, description, least=0, most=1, label=label, **more)


def crossover_rate(default: float) -> Setting:
    """Define the probability of crossover, which several strategies have."""
    description = "The probability that a child has two parents, and not just one."
    return probability(default, "Crossover probability", description)


TOURNAMENT_SIZE = Setting(
    3,
    "How many networks compete in a tournament to become a parent.",
    least=1,
    most=100,
    label="Tournament size",
)
