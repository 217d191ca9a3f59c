"""Everything that, with the grammar and the data, decides a run's history."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from denser.errors import DenserError
from denser.genotype import Lengths
from denser.network import Limits
from denser.wording import suggest

# A search shows each network at most this many examples, and about this many in all its epochs.
DEFAULT_EXAMPLES = 6_000
DEFAULT_WORK = 12_000


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    strategy: Literal["ga", "random"] = Field(
        "ga", description="ga is DENSER's genetic algorithm; random is the baseline"
    )
    population: int = Field(12, ge=1, le=10_000, description="networks in each generation")
    seed: int = Field(0, ge=0, lt=2**63, description="the same seed gives the same history")
    epochs: int | None = Field(
        None, ge=1, description="the most epochs a network trains for; by default, from the data"
    )
    examples: int | None = Field(
        None, ge=1, description="training examples that the search uses; by default up to 6,000"
    )
    tournament: int = Field(3, ge=1, le=100, description="entrants in each tournament")
    elite: float = Field(
        0.01, ge=0, lt=1, description="share copied unchanged; above 0, one network at least"
    )
    crossover_rate: float = Field(0.7, ge=0, le=1, description="chance of a second parent")
    mutation_rate: float = Field(0.3, ge=0, le=1, description="chance of each of the six mutations")
    lengths: Lengths = Field(
        "short", description="random networks are short, or of any length that the grammar allows"
    )
    max_parameters: int = Field(
        Limits.max_parameters, ge=1, description="a network with more weights is not trained"
    )
    max_flops: int | None = Field(None, ge=1, description="the same for FLOPs per example")
    max_gigabytes: float = Field(
        Limits.max_gigabytes, gt=0, description="the same for the estimated memory of training"
    )
    threads: int = Field(1, ge=1, le=256, description="CPU threads of each worker")

    @classmethod
    def read(cls, values: dict[str, Any]) -> "Settings":
        """Check a user's settings."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise DenserError("\n".join(cls._explain(e) for e in error.errors())) from None

    @classmethod
    def _explain(cls, error: Any) -> str:
        name = str(error["loc"][0])
        if error["type"] == "extra_forbidden":
            return f"There is no setting {name}. {suggest(name, cls.model_fields)}"
        return f"{name} cannot be {error['input']!r}: {error['msg'].replace('Input', 'it')}."

    def for_data(self, available: int) -> "Settings":
        """These settings with the budget filled in, for a training set of this size."""
        examples = min(self.examples or DEFAULT_EXAMPLES, available)
        epochs = self.epochs or min(max(round(DEFAULT_WORK / examples), 2), 30)
        return self.model_copy(update={"examples": examples, "epochs": epochs})

    @property
    def limits(self) -> Limits:
        return Limits(self.max_parameters, self.max_flops, self.max_gigabytes)
