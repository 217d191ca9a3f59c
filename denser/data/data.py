"""A data set in three splits: training, validation for fitness, and a test set kept apart."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict

from denser.data import fashion
from denser.data.arrays import read_examples, read_labels
from denser.data.splits import Examples, Split, TrainingData
from denser.errors import DenserError
from denser.layers import Shape
from denser.wording import dimensions, suggest

DEFAULT_DATA = "fashion-mini"
NAMED = {"fashion-mini": fashion.fashion_mini, "fashion-mnist": fashion.fashion_mnist}


class DataInfo(BaseModel):
    """What a run remembers of its data: enough to explore the run, and to know the data again."""

    model_config = ConfigDict(frozen=True)

    name: str
    source: str | None  # what `Data.load` takes; None for arrays
    seed: int
    shape: Shape
    classes: tuple[str, ...]
    sizes: tuple[int, int, int]  # training, validation, test
    fingerprint: str

    def __str__(self) -> str:
        return f"{self.name} ({dimensions(self.shape)}, {len(self.classes)} classes)"


@dataclass(frozen=True, eq=False)
class Data:
    name: str
    train: Split
    validation: Split
    test: Split
    classes: tuple[str, ...]
    source: str | None = None
    seed: int = 0
    mirrors: bool = False  # whether a mirrored image keeps its label

    @classmethod
    def load(cls, source: "str | Data" = DEFAULT_DATA, seed: int = 0) -> "Data":
        """A named set. `seed` decides which of its training examples are for validation."""
        if isinstance(source, Data):
            return source
        if source not in NAMED:
            raise DenserError(
                f"There is no data set {source}. {suggest(str(source), NAMED)}"
                " For your own data, use Data.from_arrays(x, y) in Python."
            )
        return cls(source, *NAMED[source](seed), fashion.CLASSES, source, seed, mirrors=True)

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        y: Any,
        *,
        validation: float = 0.2,
        test: float = 0.2,
        seed: int = 0,
        name: str = "arrays",
    ) -> "Data":
        """Examples and their classes. `validation` and `test` are shares of them all."""
        if not (validation > 0 and test > 0 and validation + test < 1):
            raise DenserError(
                f"validation={validation} and test={test} must be shares above 0"
                " that leave some for training, such as 0.2 and 0.2."
            )
        x = read_examples(x)
        labels, classes = read_labels(y, len(x))
        sizes = [max(round(share * len(x)), len(classes)) for share in (validation, test)]
        if len(x) - sum(sizes) < len(classes):
            raise DenserError(f"These shares leave too few of the {len(x)} examples for training.")
        rest, test_split = Split(x, labels).divide(sizes[1], seed)
        return cls(name, *rest.divide(sizes[0], seed), test_split, classes, seed=seed)

    @classmethod
    def reload(cls, info: DataInfo) -> "Data":
        """The data that a run was made with."""
        if info.source is None:
            raise DenserError(
                f"The data {info} came from arrays, which a run does not store."
                " Give them again: Run(path, data=Data.from_arrays(x, y))."
            )
        data = cls.load(info.source, info.seed)
        if data.info.fingerprint != info.fingerprint:
            raise DenserError(f"The data {info} has changed since. The run can still be explored.")
        return data

    @property
    def shape(self) -> Shape:
        return self.train.x.shape[1:]

    @cached_property
    def info(self) -> DataInfo:
        digest = hashlib.sha256()
        for split in (self.train, self.validation, self.test):
            digest.update(repr(split.x.shape).encode())
            digest.update(split.x.tobytes())
            digest.update(split.y.astype("<i4").tobytes())
        return DataInfo(
            name=self.name,
            source=self.source,
            seed=self.seed,
            shape=self.shape,
            classes=self.classes,
            sizes=(len(self.train), len(self.validation), len(self.test)),
            fingerprint=digest.hexdigest()[:16],
        )

    def for_training(self, examples: int | None = None) -> TrainingData:
        """The training split, or a stratified part of it, with the validation split."""
        train = self.train
        if examples and examples < len(train):
            _, train = train.divide(examples, self.seed)
        key = f"{self.info.fingerprint}/{self.seed}/{len(train)}"
        return TrainingData(key, train, self.validation, len(self.classes))

    def for_testing(self) -> Examples:
        return Examples(f"{self.info.fingerprint}/test", self.test, len(self.classes))

    def __repr__(self) -> str:
        train, validation, test = self.info.sizes
        return f"<Data {self.info}: {train:,} training, {validation:,} validation, {test:,} test>"
