"""The facts of a run that are fixed when it is made."""

import platform
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from importlib import metadata
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from denser.data import Data, DataInfo
from denser.grammar import Grammar
from denser.layers import own_layers, stand_in
from denser.layers.kind import plain
from denser.search import Settings, Space, budget
from denser.training import Metric, find_metric
from denser.wording import compact, counted
from denser.workers.machine import cores, gigabytes_per_training


class Objective(BaseModel):
    """What fitness measures, and its direction."""

    model_config = ConfigDict(frozen=True)

    name: str = "accuracy"
    maximise: bool = True
    is_share: bool = True  # from 0 to 1, and shown in percent

    @classmethod
    def of(cls, metric: Metric) -> "Objective":
        return cls(name=metric.name, maximise=metric.maximise, is_share=bool(metric.for_classes))

    def score(self, fitness: float) -> float:
        """The fitness, turned so that higher is better."""
        return fitness if self.maximise else -fitness

    def show(self, fitness: float | None, digits: int = 1) -> str:
        if fitness is None:
            return ""
        if self.is_share:
            return f"{fitness:.{digits}%}"
        return f"{fitness:,.0f}" if 1e4 <= abs(fitness) < 1e12 else f"{fitness:.4g}"

    @property
    def title(self) -> str:
        return {"rmse": "RMSE", "f1": "F1"}.get(self.name, self.name.replace("-", " "))


class BranchPoint(BaseModel):
    """Where a branch left its trunk."""

    run: str  # the trunk's folder name
    uid: str
    generation: int
    misfits: dict[int, str]  # the trunk's individuals that could not come along, with the reason


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in ("denser", "keras", "tensorflow", "torch", "jax", "numpy", "scikit-learn"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


class Description(BaseModel):
    model_config = ConfigDict(frozen=True)

    grammar_name: str
    grammar_text: str
    settings: Settings
    data: DataInfo
    objective: Objective = Objective()
    own_layers: dict[str, list[str]] = {}  # the user's kinds in the grammar, with their keys
    branched_from: BranchPoint | None = None
    imported_from: str | None = None  # the name of Fast-DENSER's folder
    uid: str = Field(default_factory=lambda: uuid.uuid4().hex)
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    versions: dict[str, str] = Field(default_factory=library_versions)

    @classmethod
    def new(
        cls, grammar: Grammar, data: DataInfo, given: dict[str, Any], minutes: float = 0
    ) -> "Description":
        """What is not given follows from the grammar, the data, the machine and the `minutes`."""
        settings = Settings.read(given)
        metric = find_metric(settings.fitness, data.outputs)
        gigabytes = settings.max_gigabytes or gigabytes_per_training()
        settings = settings.model_copy(update={"fitness": metric.name, "max_gigabytes": gigabytes})
        space = Space(grammar, data.shape, data.outputs, settings.limits)
        space.require_fit()
        typical = partial(budget.flops_quantile, space)
        used = {plain(word.value) for word in grammar.layer_words}
        return cls(
            grammar_name=grammar.name,
            grammar_text=grammar.text,
            settings=budget.fill(settings, data.sizes[0], typical, minutes * cores()),
            data=data,
            objective=Objective.of(metric),
            own_layers={
                k.name: [key.name for key in k.keys] for k in own_layers() if k.name in used
            },
        )

    @cached_property
    def space(self) -> Space:
        for name, keys in self.own_layers.items():
            stand_in(name, keys)
        grammar = Grammar.parse(self.grammar_text, self.grammar_name)
        return Space(grammar, self.data.shape, self.data.outputs, self.settings.limits)

    @property
    def budget(self) -> str:
        """In words."""
        settings = self.settings
        length = [counted(settings.epochs, "epoch")] if settings.epochs else []
        length += [f"{settings.seconds:g} s"] if settings.seconds else []
        text = " or ".join(length)
        if self.data.sizes[0]:  # an imported run does not know its data
            text += f" on {settings.examples:,} examples"
        if settings.racing > 1:
            text += (
                f" for the fittest 1 in {settings.racing}, after 1/{settings.racing} of it for all"
            )
        if settings.budget_flops:
            text += f", and less above {compact(settings.budget_flops)} FLOPs"
        return text

    def contradictions(
        self, grammar: Grammar | None, data: Data | None, settings: dict[str, Any]
    ) -> list[str]:
        """How these arguments differ from the stored run. What is not given does not differ."""
        found = []
        if grammar:
            found += [f"in the grammar, {d}" for d in self.space.grammar.differences(grammar)]
        if data and data.info.fingerprint != self.data.fingerprint:
            same_name = str(data.info) == str(self.data)
            now = "has other examples or splits" if same_name else f"is {data.info}"
            found.append(f"the data was {self.data} and now {now}")
        stored = self.settings.model_dump()
        settings = {name: value for name, value in settings.items() if value is not None}
        asked = Settings.read(stored | settings).model_dump()
        asked["examples"] = min(asked["examples"] or 0, self.data.sizes[0]) or None
        if asked["fitness"] != stored["fitness"]:
            asked["fitness"] = find_metric(asked["fitness"], self.data.outputs).name
        found += [
            f"{name} was {stored[name]} and is now {asked[name]}"
            for name in settings
            if asked[name] != stored[name]
        ]
        return found
