"""The facts of a run that are fixed when it is made."""

import platform
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib import metadata

from pydantic import BaseModel, ConfigDict, Field

from denser.data import DataInfo
from denser.errors import DenserError
from denser.grammar import Grammar
from denser.layers import own_layers, stand_in
from denser.layers.kind import plain
from denser.layers.registry import stand_in_augmentation
from denser.search import Settings, Space
from denser.store.choices import Choices
from denser.store.objective import Objective
from denser.wording import compact, counted


class BranchPoint(BaseModel):
    """The run and the generation from which a branch started. That run is called its trunk."""

    run: str  # the trunk's folder name
    uid: str
    generation: int
    misfits: dict[int, str]  # the trunk's individuals that could not come along, with the reason
    hand_picked: bool = False  # whether the user chose its parents
    first_asked: int = 1  # the first generation that the branch's strategy can make again
    left_out: list[int] = []  # valid individuals for which the branch's population had no room


class EvaluatorInfo(BaseModel):
    """Where a run's scores come from, and what that evaluator can do.

    It is stored, so that a run can be explored where its evaluator is not available.
    """

    model_config = ConfigDict(frozen=True)

    kind: str  # what messages call it: "training", "function", "landscape", "task", …
    name: str = ""
    source: str | None = None  # a landscape's shipped name, or its path
    about: str = ""  # a landscape's own words on how its scores were measured
    data: str | None = None  # the named set that a landscape's networks were trained on

    trains: bool = False  # it has training budgets, schedules and weights
    has_data: bool = False  # it works on the run's data, on which networks can also be retrained
    is_table: bool = False  # it holds fixed validation and test scores of a fixed set of networks
    is_own_code: bool = False  # it is a user's function, which can be edited and called again
    uses_weights: bool = False  # it runs each network with the weights in that network's genes
    plays: bool = False  # it lets networks play the episodes of a control task

    @property
    def tests_networks(self) -> bool:
        """Whether a network can be tested as it is, without a retraining."""
        return self.is_table or self.uses_weights

    @property
    def split(self) -> str:
        """The part of the data that the fitness is measured on. It is empty if there is none."""
        if self.is_own_code or self.plays:
            return ""
        return "training" if self.uses_weights else "validation"

    def __str__(self) -> str:
        return "training" if self.trains else f"the {self.kind} {self.name}"


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in ("denser", "keras", "tensorflow", "torch", "jax", "numpy", "scikit-learn"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


class Description(BaseModel):
    """A run's grammar, data, evaluator and settings, and how it came to be."""

    model_config = ConfigDict(frozen=True)

    grammar_name: str
    grammar_text: str
    choices: Choices
    data: DataInfo  # without training: only the input's shape, the outputs and a fingerprint
    evaluator: EvaluatorInfo
    objective: Objective = Objective()  # the fitness
    objectives: tuple[Objective, ...] = ()  # those of the setting `objectives`
    axes: tuple[Objective, ...] = ()  # the two axes of the archive, in a run of MAP-Elites
    own_layers: dict[str, list[str]] = {}  # the user's kinds in the grammar, with their keys
    own_augmentations: dict[str, list[str]] = {}  # the same for augmentations
    branched_from: BranchPoint | None = None
    imported_from: str | None = None  # the name of Fast-DENSER's folder
    uid: str = Field(default_factory=lambda: uuid.uuid4().hex)
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    versions: dict[str, str] = Field(default_factory=library_versions)

    @cached_property
    def settings(self) -> Settings:
        """Those that are in force. Reading them does not need the run's strategy."""
        return Settings(**self.choices.values)

    @cached_property
    def space(self) -> Space:
        """The networks that the run can try."""
        for name, keys in self.own_layers.items():
            stand_in(name, keys)
        for name, keys in self.own_augmentations.items():
            stand_in_augmentation(name, keys)
        grammar = Grammar.parse(self.grammar_text, self.grammar_name)
        return Space(grammar, self.data.shape, self.data.outputs, self.settings.limits)

    def require_same_layers(self) -> None:
        """Raise if one of its layers is not here, or a user's has taken a shipped one's name."""
        self.space.require_fit()
        used = {plain(word.value) for word in self.space.grammar.layer_words}
        registered = {kind.name for kind in own_layers()} & used
        if missing := self.own_layers.keys() - registered:
            name = min(missing)
            raise DenserError(
                f"This run's layer:{name} is a custom layer, and is not registered."
                f' Call denser.register_layer("{name}", ...) as when the run was made.'
            )
        if shadowed := registered - self.own_layers.keys():
            raise DenserError(
                f"This run has the shipped layer:{min(shadowed)}, and you have registered your own"
                " under that name. Give yours another name, and restart Python."
            )

    @property
    def folds(self) -> int:
        """The number of cross-validation folds; 1 if the fitness comes from the validation data."""
        return self.data.folds_for(self.settings.folds or 1)

    @property
    def has_several_objectives(self) -> bool:
        """Whether the run trades objectives off against each other."""
        return len(self.objectives) > 1

    @property
    def measured(self) -> list[Objective]:
        """The scores that its evaluator must give: the fitness, and each objective but a size."""
        return [one for one in dict.fromkeys((self.objective, *self.objectives)) if not one.is_size]

    @property
    def needed(self) -> list[Objective]:
        """The `measured` scores, and those on the axes of its archive."""
        names = {one.name for one in self.measured}
        return self.measured + [a for a in self.axes if not a.is_size and a.name not in names]

    @property
    def subject(self) -> str:
        """What the networks are for, in words: the run's data, or its control task."""
        return str(self.evaluator if self.evaluator.plays else self.data)

    @property
    def measurements(self) -> list[Objective]:
        """The scores that are measured on the trained model, such as the latency."""
        return [one for one in self.needed if one.is_measurement]

    @property
    def timing_remark(self) -> str:
        """A warning for a run that selects networks by a timing. It is empty for other runs."""
        timed = [one.title for one in self.measurements if one.unit in ("s", "ms", "µs")]
        if not timed:
            return ""
        return f"Timings ({', '.join(timed)}) vary, so this run is not exactly repeatable."

    @property
    def trade_off(self) -> tuple[Objective, ...]:
        """The objectives of the run's Pareto front. With only one, parameters are the second."""
        usual = self.objective, Objective.of_size("parameters")
        return self.objectives if self.has_several_objectives else usual

    @property
    def budget(self) -> str:
        """The training budget of one network, in words."""
        if not self.evaluator.trains:
            return f"scored by {self.evaluator}"
        settings = self.settings
        length = [counted(settings.epochs, "epoch")] if settings.epochs else []
        length += [f"{settings.seconds:g} s"] if settings.seconds else []
        text = " or ".join(length)
        if self.folds > 1:
            text += f" in {self.folds} folds"
        elif self.data.sizes[0]:  # an imported run does not know its data
            text += f" on {settings.examples:,} examples"
        if settings.budget_flops and settings.budget_flops == settings.max_flops:
            text += f", with a limit of {compact(settings.budget_flops)} FLOPs"
        elif settings.budget_flops:
            text += f", with fewer training steps above {compact(settings.budget_flops)} FLOPs"
        if settings.budget_flops and self.space.grammar.has_stem:
            text += " (not counting the frozen stem)"
        if settings.racing > 1:
            part = f"1/{settings.racing}"
            text += f" (racing: all get {part} of this first, and the best {part} get all of it)"
        return text
