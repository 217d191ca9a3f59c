"""The facts of a run that are fixed when it is made."""

import platform
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from importlib import metadata
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from denser.data import Data, DataInfo
from denser.grammar import Grammar
from denser.search import Settings, Space


class Objective(BaseModel):
    """What fitness measures, and its direction."""

    name: str = "validation accuracy"
    maximise: bool = True

    def score(self, fitness: float) -> float:
        """The fitness, turned so that higher is better."""
        return fitness if self.maximise else -fitness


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
    branched_from: BranchPoint | None = None
    uid: str = Field(default_factory=lambda: uuid.uuid4().hex)
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    versions: dict[str, str] = Field(default_factory=library_versions)

    @classmethod
    def new(
        cls, grammar: Grammar, data: DataInfo, settings: dict[str, Any], **more: Any
    ) -> "Description":
        return cls(
            grammar_name=grammar.name,
            grammar_text=grammar.text,
            settings=Settings.read(settings).for_data(data.sizes[0]),
            data=data,
            **more,
        )

    @cached_property
    def space(self) -> Space:
        grammar = Grammar.parse(self.grammar_text, self.grammar_name)
        return Space(grammar, self.data.shape, len(self.data.classes), self.settings.limits)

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
        asked = Settings.read(stored | settings).for_data(self.data.sizes[0]).model_dump()
        found += [
            f"{name} was {stored[name]} and is now {asked[name]}"
            for name in settings
            if asked[name] != stored[name]
        ]
        return found
