"""Everything that, with the grammar and the data, decides a run's history."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from denser.errors import DenserError
from denser.genotype import Lengths
from denser.network import Limits
from denser.search.initial import texts_of
from denser.search.schedule import ONCE, RACING, Schedule
from denser.search.setting import refusal
from denser.search.strategy import (
    DEFAULT_FOR_SEVERAL_OBJECTIVES,
    DEFAULT_STRATEGY,
    STRATEGIES,
    find_strategy,
)
from denser.wording import suggest

# The objectives that follow from a network alone. Less is better.
SIZES = ("parameters", "flops", "layers")


def setting(default: Any, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


class Settings(BaseModel):
    """The settings that all strategies have. A run's also hold those of its strategy.

    `Settings.read(values)` checks a user's values, and adds the strategy's own. Where a default is
    None, the data or the machine gives a value when a run is made.
    """

    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)

    strategy: str = setting(DEFAULT_STRATEGY, "how the next generation follows from the history")
    population: int = setting(12, "networks in a generation", ge=1, le=10_000)
    seed: int = setting(0, "the same seed gives the same history", ge=0, lt=2**63)
    fitness: str | None = setting(None, "a metric; by default accuracy, or rmse for numbers")
    objectives: tuple[str, ...] = setting(
        (), "scores and sizes (parameters, flops, layers) to trade off", max_length=5
    )
    operators: dict[str, Annotated[float, Field(ge=0, le=1)]] = setting(
        {}, "operators by name, each with its chance for a child"
    )
    initial: tuple[str, ...] = setting(
        (), "known networks for the first generation, as texts or files", max_length=10_000
    )
    revisit: bool = setting(False, "let a child be a network that the run has had, as in the paper")

    # The budget of one training
    epochs: int | None = setting(None, "the most epochs that a network trains for", ge=1, le=10**6)
    examples: int | None = setting(None, "training examples that the search uses", ge=1)
    budget_flops: int | None = setting(
        None, "a network with more FLOPs trains that much shorter; 0 treats all alike", ge=0
    )
    seconds: float | None = setting(
        None, "a time budget for each network; the run is then not exactly repeatable", gt=0
    )
    folds: int | None = setting(
        None,
        "cross-validate the fitness; by default 5 on small data, and else 1: no folds",
        ge=1,
        le=100,
    )
    balance: bool | None = setting(
        None, "train on all classes equally often; by default if the fitness is a balanced one"
    )
    racing: int = setting(
        1, "with 6, all get 1/6 of the budget, then the fittest 1/6 all of it", ge=1, le=100
    )
    shift: int = setting(
        0, "pad and crop by this many pixels, unless the grammar says", ge=0, le=64
    )
    flip: bool = setting(False, "mirror half of the images, unless the grammar says")

    lengths: Lengths = setting("short", "random networks are short, or of any allowed length")
    max_parameters: int = setting(
        Limits.max_parameters, "a network with more weights is not trained", ge=1
    )
    max_flops: int | None = setting(None, "the same for FLOPs per example", ge=1)
    max_gigabytes: float | None = setting(None, "the most memory for one training", gt=0)
    max_stall: float = setting(120, "seconds without a step that end a training", gt=0)
    threads: int = setting(1, "CPU threads of each worker", ge=1, le=256)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...  # a strategy's own settings

    @field_validator("objectives", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """A form or a command gives "accuracy, parameters"."""
        return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> "Settings":
        """Check a user's settings.

        Args:
            values: By name. None stands for the default. Those of another registered strategy
                are checked and left out, so that one config can serve several strategies.
        """
        values = {name: value for name, value in values.items() if value is not None}
        values = with_initial_as_texts(values)
        common = {name: value for name, value in values.items() if name in COMMON}
        several = len(cls.read_common(common).objectives) > 1
        usual = DEFAULT_FOR_SEVERAL_OBJECTIVES if several else DEFAULT_STRATEGY
        strategy = find_strategy(values.get("strategy", usual))

        own = {name: setting.default for name, setting in strategy.settings.items()}
        known = {
            k: v for other in (*STRATEGIES.values(), strategy) for k, v in other.settings.items()
        }
        for name in (name for name in values if name not in COMMON):
            if name not in known:
                raise DenserError(f"There is no setting {name}. {suggest(name, [*COMMON, *own])}")
            value = known[name].read(name, values[name])
            own |= {name: value} if name in own else {}
        if common.get("objectives") in ((), []):
            del common["objectives"]
        no_race = {"racing": 1} if strategy.schedule else {}
        return cls.read_common(
            {**strategy.defaults, **common, **no_race, **own, "strategy": strategy.name}
        )

    @classmethod
    def read_common(cls, values: Mapping[str, Any]) -> "Settings":
        """Check only those `values` that all strategies have. It needs none to be registered."""
        if not isinstance(values.get("strategy", ""), str):
            find_strategy(values["strategy"])
        try:
            return cls(**values)
        except ValidationError as error:
            by_name = {str(found["loc"][0]): found for found in error.errors()[::-1]}
            reasons = (refusal(name, one["input"], one["msg"]) for name, one in by_name.items())
            raise DenserError("\n".join(reasons)) from None

    @property
    def own(self) -> dict[str, Any]:
        """The strategy's own settings."""
        return dict(self.model_extra or {})

    @property
    def schedule(self) -> Schedule:
        """The strategy's own schedule, if it has one; else a race, or one training for each."""
        strategy = STRATEGIES.get(self.strategy)
        return (strategy and strategy.schedule) or (RACING if self.racing > 1 else ONCE)

    @property
    def keeps_weights(self) -> bool:
        """Whether a later training may go on from an earlier one's weights, so they are kept."""
        declared = find_strategy(self.strategy).settings
        switches = [self.own.get(name) for name in declared if declared[name].needs_weights]
        return any(switches) if switches else self.schedule.resumes

    @property
    def limits(self) -> Limits:
        """The sizes above which a network is not trained."""
        gigabytes = self.max_gigabytes or Limits.max_gigabytes
        return Limits(self.max_parameters, self.max_flops, gigabytes)


def with_initial_as_texts(values: Mapping[str, Any]) -> dict[str, Any]:
    """A user's settings, with the files of her `initial` networks read."""
    initial = values.get("initial")
    return {**values, "initial": texts_of(initial)} if initial else dict(values)


COMMON = Settings.model_fields

# A setting is an argument of `Run`, `repeat`, `branch` and `Lab`, a key of a config, and an
# attribute of `Settings`. These names are taken there.
RESERVED = {
    *dir(Settings),
    *("path", "folder", "run", "grammar", "data", "evaluator", "workers", "device", "minutes"),
    *("seeds", "generation", "generations", "evaluations", "progress", "parents", "tabs"),
    *("target", "task", "kind", "size", "ignore", "numbers", "categories", "channels"),
    *("header", "sheet", "repeats", "groups", "time", "missing"),
}
