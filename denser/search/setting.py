"""One setting: its default, its meaning, and the values that it may take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from denser.errors import DenserError


@dataclass(frozen=True)
class Setting:
    """A setting that a strategy declares: `settings={"sample": Setting(3, "entrants", least=1)}`.

    Args:
        default: A whole number, a float, a word or a bool. Other values must be of its type.
        description: A few words for the form and the docs.
        least: The lowest value allowed, for a number.
        most: The highest.
        options: The words allowed, for a word.
        type: A type for pydantic to check, where the default's own type will not do.
        needs_weights: Whether it is about trained weights. Without training it is then 0.
    """

    default: Any
    description: str = ""
    least: float | None = None
    most: float | None = None
    options: Sequence[str] = ()
    type: Any = None
    needs_weights: bool = False

    @cached_property
    def _checker(self) -> TypeAdapter:
        kind = Literal[tuple(self.options)] if self.options else self.type or type(self.default)
        bounded = Annotated[kind, Field(ge=self.least, le=self.most)]  # type: ignore[valid-type]
        return TypeAdapter(bounded, config=ConfigDict(allow_inf_nan=False))

    def read(self, name: str, value: Any) -> Any:
        """A user's `value` for the setting `name`, which may be text from a form."""
        try:
            return self._checker.validate_python(value)
        except ValidationError as error:
            raise DenserError(refusal(name, value, error.errors()[0]["msg"])) from None


def chance(default: float, description: str, needs_weights: bool = False) -> Setting:
    """A setting from 0 to 1."""
    return Setting(default, f"chance {description}", least=0, most=1, needs_weights=needs_weights)


def refusal(name: str, value: Any, pydantics_reason: str) -> str:
    return f"{name} cannot be {value!r}: {pydantics_reason.replace('Input', 'it')}."
