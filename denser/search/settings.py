"""Everything that, with the grammar and the data, decides a run's history."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from denser.errors import DenserError
from denser.genotype import Lengths
from denser.genotype.skips import DEFAULT_LEVELS_BACK, LevelsBack
from denser.network import Limits
from denser.wording import suggest

LAMBDA = 4


def setting(default: Any, description: str, only: str = "", **bounds: Any) -> Any:
    """`only` names the one strategy that reads it."""
    return Field(default, description=description, json_schema_extra={"only": only}, **bounds)


def rate(default: float, description: str, only: str) -> Any:
    return setting(default, f"chance {description}", only, ge=0, le=1)


class Settings(BaseModel):
    """Where a default is None, `budget.fill` or the machine gives a value when a run is made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    strategy: Literal["ga", "es", "random"] = setting(
        "ga", "ga is DENSER's, es is Fast-DENSER's, and random is the baseline"
    )
    population: int = setting(
        12, "networks in a generation; for es, the children (4)", ge=1, le=10_000
    )
    seed: int = setting(0, "the same seed gives the same history", ge=0, lt=2**63)
    fitness: str | None = setting(None, "a metric; by default accuracy, or rmse for numbers")

    # The budget of one training
    epochs: int | None = setting(None, "the most epochs that a network trains for", ge=1, le=10**6)
    examples: int | None = setting(None, "training examples that the search uses", ge=1)
    budget_flops: int | None = setting(
        None, "a network with more FLOPs trains that much shorter; 0 treats all alike", ge=0
    )
    seconds: float | None = setting(
        None, "a time budget for each network; the run is then not exactly repeatable", gt=0
    )
    racing: int = setting(
        1, "with 6, all get 1/6 of the budget, then the fittest 1/6 all; not es", ge=1, le=100
    )
    shift: int = setting(
        0, "pad and crop by this many pixels, unless the grammar says", ge=0, le=64
    )
    flip: bool = setting(False, "mirror half of the images, unless the grammar says")

    tournament: int = setting(3, "entrants in each tournament", "ga", ge=1, le=100)
    elite: float = setting(0.01, "share copied unchanged; above 0, one at least", "ga", ge=0, lt=1)
    crossover_rate: float = rate(0.7, "of a second parent", "ga")
    mutation_rate: float = rate(0.3, "of each of the six mutations", "ga")

    # Under Fast-DENSER's names
    add_layer: float = rate(0.25, "of one more unit, tried once or twice in a module", "es")
    reuse_layer: float = rate(0.15, "that the added unit is a replica", "es")
    remove_layer: float = rate(0.25, "of one unit less, tried once or twice in a module", "es")
    add_connection: float = rate(0.15, "that a unit gains a skip connection", "es")
    remove_connection: float = rate(0.15, "that a unit loses one", "es")
    dsge_layer: float = rate(0.15, "that a unit's genes mutate", "es")
    macro_layer: float = rate(0.3, "that the learning unit's genes mutate", "es")
    train_longer: float = rate(0.2, "that a child is its parent, trained on", "es")
    levels_back: LevelsBack = setting(
        DEFAULT_LEVELS_BACK, "how far a skip connection reaches back; 1 allows none", "es"
    )

    lengths: Lengths = setting("short", "random networks are short, or of any allowed length")
    max_parameters: int = setting(
        Limits.max_parameters, "a network with more weights is not trained", ge=1
    )
    max_flops: int | None = setting(None, "the same for FLOPs per example", ge=1)
    max_gigabytes: float | None = setting(None, "the most memory for one training", gt=0)
    max_stall: float = setting(120, "seconds without a step that end a training", gt=0)
    threads: int = setting(1, "CPU threads of each worker", ge=1, le=256)

    @model_validator(mode="before")
    @classmethod
    def _suit_es(cls, values: Any) -> Any:
        """It has few children, and `train_longer` in place of a race."""
        is_es = isinstance(values, dict) and values.get("strategy") == "es"
        return {"population": LAMBDA} | values | {"racing": 1} if is_es else values

    @classmethod
    def read(cls, values: dict[str, Any]) -> "Settings":
        """Check a user's settings."""
        try:
            return cls(**values)
        except ValidationError as error:
            by_name = {found["loc"][0]: cls._explain(found) for found in error.errors()[::-1]}
            raise DenserError("\n".join(by_name.values())) from None

    @classmethod
    def _explain(cls, error: Any) -> str:
        name = str(error["loc"][0])
        if error["type"] == "extra_forbidden":
            return f"There is no setting {name}. {suggest(name, cls.model_fields)}"
        return f"{name} cannot be {error['input']!r}: {error['msg'].replace('Input', 'it')}."

    @property
    def in_use(self) -> dict[str, Any]:
        """The settings that this strategy reads."""
        fields: dict[str, Any] = type(self).model_fields
        return {
            name: value
            for name, value in self.model_dump().items()
            if fields[name].json_schema_extra["only"] in ("", self.strategy)
        }

    @property
    def limits(self) -> Limits:
        gigabytes = self.max_gigabytes or Limits.max_gigabytes
        return Limits(self.max_parameters, self.max_flops, gigabytes)
