"""The settings of a run. Together with the grammar and the data, they determine its history."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from denser.errors import DenserError
from denser.genotype import Lengths
from denser.network import Limits
from denser.search.initial import texts_of
from denser.search.refusals import refusal
from denser.search.schedule import ONCE, RACING, Schedule
from denser.search.setting import BREEDING, COMPUTER, FITNESS, LIMITS, TRAINING, Setting
from denser.search.strategy import (
    DEFAULT_FOR_SEVERAL_OBJECTIVES,
    DEFAULT_STRATEGY,
    STRATEGIES,
    find_strategy,
)
from denser.wording import suggest

# The objectives that can be computed from a network without training it. Lower is better.
SIZES = ("parameters", "flops", "layers")


def setting(default: Any, label: str, description: str, group: str = "", **more: Any) -> Any:
    """Define a field of `Settings`.

    The arguments are those of `Setting`, except that the bounds have pydantic's names: `ge` (≥),
    `gt` (>), `le` (≤) and `lt` (<).
    """
    for_form = {"group": group} | {
        key: more.pop(key) for key in ("options", "empty") if key in more
    }
    return Field(default, title=label, description=description, json_schema_extra=for_form, **more)


class Settings(BaseModel):
    """The settings that all strategies have.

    The settings of a run, `run.settings`, also hold those of its strategy. `Settings.read(values)`
    checks a user's values and adds the strategy's defaults. Where a default is None, denser derives
    a value from the data or from the computer when it creates the run.
    """

    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)

    strategy: str = setting(
        DEFAULT_STRATEGY, "Strategy", "The algorithm that makes each new generation."
    )
    population: int = setting(
        12, "Population size", "The number of networks in a generation.", ge=1, le=10_000
    )
    seed: int = setting(
        0,
        "Seed",
        "Determines all random choices. The same seed gives the same run.",
        ge=0,
        lt=2**63,
    )
    fitness: str | None = setting(
        None,
        "Fitness",
        "The score that decides which networks become parents. By default it is the accuracy, or"
        " the RMSE if the target is a number.",
        FITNESS,
    )
    objectives: tuple[str, ...] = setting(
        (),
        "Objectives",
        "The scores, sizes (parameters, FLOPs, layers) and measurements (latency) to trade off"
        " against each other. With several objectives, the default strategy is NSGA-II.",
        FITNESS,
        max_length=5,
    )
    operators: dict[str, Annotated[float, Field(ge=0, le=1)]] = setting(
        {},
        "Operators",
        "Operators by name, each with the probability that it is applied to a child.",
        BREEDING,
    )
    initial: tuple[str, ...] = setting(
        (),
        "Initial networks",
        "Your own networks for generation 0, as texts or files.",
        BREEDING,
        max_length=10_000,
    )
    known: bool = setting(
        True,
        "Start from known networks",
        "Whether generation 0 includes the good designs that come with denser, as far as the"
        " grammar can produce them. They take at most half of the places of random networks.",
        BREEDING,
    )
    revisit: bool = setting(
        False,
        "Allow repeated networks",
        "Whether a child may be a network that the run has already tried, as in the DENSER paper.",
        BREEDING,
    )

    # The training budget of one network
    epochs: int | None = setting(
        None,
        "Epochs",
        "The largest number of epochs for which a network is trained.",
        TRAINING,
        ge=1,
        le=10**6,
    )
    examples: int | None = setting(
        None,
        "Training examples",
        "How many of the training examples the search uses.",
        TRAINING,
        ge=1,
    )
    budget_flops: int | None = setting(
        None,
        "FLOPs for a full training",
        "A network with more FLOPs gets fewer training steps: half as many for twice the FLOPs."
        " With 0, large networks are trained in full too.",
        TRAINING,
        ge=0,
    )
    seconds: float | None = setting(
        None,
        "Seconds for each network",
        "A limit on the training time. A run with a time limit cannot be repeated exactly.",
        TRAINING,
        empty="no limit",
        gt=0,
    )
    folds: int | None = setting(
        None,
        "Cross-validation folds",
        "By default 5 for a small data set, and otherwise 1, which means no cross-validation.",
        FITNESS,
        ge=1,
        le=100,
    )
    all_folds: bool = setting(
        False,
        "Always use all folds",
        "Whether a network is trained in all folds even when it can no longer beat the best one.",
        FITNESS,
    )
    balance: bool | None = setting(
        None,
        "Balance the classes",
        "Whether to train on all classes equally often. By default this is done if the fitness"
        " counts all classes equally, as balanced accuracy does.",
        TRAINING,
    )
    racing: int = setting(
        1,
        "Racing",
        "Train every network briefly, then train only the best ones fully. With 6, all get a sixth"
        " of the training, and the best sixth go on. With 1, there is no racing.",
        TRAINING,
        ge=1,
        le=100,
    )
    inherit: bool = setting(
        False,
        "Inherit weights",
        "Whether a child starts from its parents' trained weights, wherever their layers"
        " correspond. Otherwise every network starts from random weights.",
        TRAINING,
    )
    shift: int = setting(
        0,
        "Random shift",
        "Augmentation: move each training image or signal by up to this many positions. A value in"
        " the grammar takes priority.",
        TRAINING,
        ge=0,
        le=64,
    )
    flip: bool = setting(
        False,
        "Random mirroring",
        "Augmentation: mirror half of the training examples. A value in the grammar"
        " takes priority.",
        TRAINING,
    )

    lengths: Lengths = setting(
        "short",
        "Length of random networks",
        "A short network has at most 4 units in a module, unless the grammar requires more. With"
        " “full”, a module has any length that the grammar allows.",
        BREEDING,
        options={"short": "Short", "full": "Full range"},
    )
    max_parameters: int = setting(
        Limits.max_parameters,
        "Maximum parameters",
        "A network with more parameters is not trained.",
        LIMITS,
        ge=1,
    )
    max_flops: int | None = setting(
        None,
        "Maximum FLOPs",
        "A network that needs more FLOPs for one prediction is not trained. The FLOPs of a"
        " pretrained stem do not count.",
        LIMITS,
        empty="no limit",
        ge=1,
    )
    max_gigabytes: float | None = setting(
        None,
        "Maximum memory (GB)",
        "A network whose training would need more gigabytes of memory is not trained.",
        LIMITS,
        gt=0,
    )
    max_stall: float = setting(
        120,
        "Timeout (seconds)",
        "A training is stopped if it has made no training step for this many seconds.",
        COMPUTER,
        gt=0,
    )
    threads: int = setting(
        1, "CPU threads", "The number of CPU threads of each worker.", COMPUTER, ge=1, le=256
    )

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...  # a strategy's own settings

    @field_validator("objectives", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """Split a text such as "accuracy, parameters", which a form or a command gives."""
        return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> "Settings":
        """Check a user's settings, and fill in the defaults.

        Args:
            values: The settings by name. None stands for the default. A setting of another
                registered strategy is checked and then left out, so that one config file can serve
                several strategies.

        Raises:
            DenserError: If a name is unknown, or a value is not allowed.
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
        """Check the `values` that all strategies have. The strategy need not be registered."""
        if not isinstance(values.get("strategy", ""), str):
            find_strategy(values["strategy"])
        try:
            return cls(**values)
        except ValidationError as error:
            by_name = {str(found["loc"][0]): found for found in error.errors()[::-1]}
            schemas = cls.model_json_schema()["properties"]
            reasons = (
                refusal(name, values[name], found, schemas[name]) for name, found in by_name.items()
            )
            raise DenserError("\n".join(reasons)) from None

    @property
    def own(self) -> dict[str, Any]:
        """The settings that belong to the strategy, by name."""
        return dict(self.model_extra or {})

    @property
    def schedule(self) -> Schedule:
        """The strategy's own schedule if it has one. Otherwise racing, or a single training."""
        strategy = STRATEGIES.get(self.strategy)
        return (strategy and strategy.schedule) or (RACING if self.racing > 1 else ONCE)

    @property
    def keeps_weights(self) -> bool:
        """Whether weights are kept, because a later training may continue from them."""
        declared = find_strategy(self.strategy).settings
        switches = [self.own.get(name) for name in declared if declared[name].needs_weights]
        return self.inherit or (any(switches) if switches else self.schedule.resumes)

    @property
    def limits(self) -> Limits:
        """The sizes above which a network is not trained."""
        gigabytes = self.max_gigabytes or Limits.max_gigabytes
        return Limits(self.max_parameters, self.max_flops, gigabytes)


def with_initial_as_texts(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a user's settings, with each file of an `initial` network replaced by its text."""
    initial = values.get("initial")
    return {**values, "initial": texts_of(initial)} if initial else dict(values)


COMMON = Settings.model_fields


def definition(name: str) -> Setting:
    """Describe a field of `Settings` in the way that a strategy describes its own settings."""
    field = COMMON[name]
    for_form: Any = field.json_schema_extra
    description, label = field.description or "", field.title or ""
    return Setting(field.default, description, type=field.annotation, label=label, **for_form)


# Every setting is also an argument of `Run`, `repeat`, `branch` and `Lab`, a key of a config file,
# and an attribute of `Settings`. So a strategy's setting cannot have a name that is used there.
RESERVED = {
    *dir(Settings),
    *("path", "folder", "run", "grammar", "data", "evaluator", "workers", "device", "minutes"),
    *("seeds", "generation", "generations", "evaluations", "progress", "parents", "tabs"),
    *("target", "task", "kind", "size", "ignore", "numbers", "categories", "channels"),
    *("header", "sheet", "repeats", "groups", "time", "missing"),
    *("grammar_name", "split_seed", "data_fingerprint"),
}
