"""A data set in three splits: training, validation for fitness, and a test set kept apart."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.data import table
from denser.data.arrays import Raw, read_examples, read_targets
from denser.data.files import read_path
from denser.data.named import NAMED
from denser.data.options import Options
from denser.data.splits import Examples, Split, TrainingData, assign_rows
from denser.errors import DenserError
from denser.layers import Shape
from denser.wording import dimensions, suggest

DEFAULT_DATA = "fashion-mini"
READING = 2  # the version of the readers' rules; it rises when a file would give other examples


class DataInfo(BaseModel):
    """What a run remembers of its data: enough to explore the run, and to know the data again."""

    model_config = ConfigDict(frozen=True)

    name: str
    source: str | None  # what `Data.load` takes; None for arrays
    options: Options = Options()
    seed: int
    shape: Shape
    classes: tuple[str, ...]  # none for a regression
    columns: tuple[table.Column, ...] = ()
    sizes: tuple[int, int, int]  # training, validation, test
    fingerprint: str
    reading: int = 1  # the version of the rules that it was read by

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    def __str__(self) -> str:
        target = f"{len(self.classes)} classes" if self.classes else "regression"
        inputs = dimensions(self.shape) + " inputs" * (len(self.shape) == 1)
        return f"{self.name} ({inputs}, {target})"


@dataclass(frozen=True, eq=False)
class Data:
    name: str
    train: Split
    validation: Split
    test: Split
    classes: tuple[str, ...]
    mirrors: bool = False  # whether a mirrored image keeps its label
    source: str | None = None
    seed: int = 0
    options: Options = field(default_factory=Options)
    columns: tuple[table.Column, ...] = ()
    notes: tuple[str, ...] = ()  # what the reader did that the user should know
    revisions: tuple[str, ...] = ()  # the notes on what the first version of the rules did not do

    @classmethod
    def load(
        cls,
        source: "str | Path | Data" = DEFAULT_DATA,
        seed: int = 0,
        *,
        target: str | None = None,
        task: str | None = None,
        kind: str | None = None,
        size: int | None = None,
        **more: Any,
    ) -> "Data":
        """A named set, a CSV table, an `.npz` file or a folder of images.

        `seed` decides the splits. `target` is a table's column to predict, and `size` the longer
        side for a folder's images. `task` and `kind` are as in `from_arrays`.
        """
        if isinstance(source, Data):
            return source
        options = Options.read(target=target, task=task, kind=kind, size=size, **more)
        if isinstance(source, str) and source in NAMED:
            if options != Options():
                raise DenserError(f"{source} takes no target, task, kind or size.")
            return cls(source, *NAMED[source](seed), source=source, seed=seed)
        path = Path(source).expanduser()
        if not os.path.exists(path):  # noqa: PTH110  Path.exists raises on long names
            raise DenserError(
                f"There is no file, folder or data set {source}. {suggest(str(source), NAMED)}"
            )
        try:
            data = cls._from_raw(read_path(path, target, size), path.resolve().name, seed, options)
        except DenserError as error:
            raise DenserError(f"{source}: {error}") from None
        return replace(data, source=str(path.resolve()))

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        y: Any = None,
        *,
        target: str | None = None,
        task: str | None = None,
        kind: str | None = None,
        validation: float = 0.2,
        test: float = 0.2,
        seed: int = 0,
        name: str = "arrays",
    ) -> "Data":
        """Examples and their labels; or a DataFrame, whose `target` is by default its last column.

        `task` (classification or regression) and `kind` (table, signal or image) are guessed
        unless given. `validation` and `test` are shares of all examples.
        """
        if y is None and not hasattr(x, "columns"):
            raise DenserError("Give the labels as y, or a DataFrame that holds them.")
        raw = table.take_target(x, target) if y is None else Raw(x, y)
        return cls._from_raw(raw, name, seed, Options.read(task=task, kind=kind), validation, test)

    @classmethod
    def _from_raw(
        cls,
        raw: Raw,
        name: str,
        seed: int,
        options: Options,
        validation: float = 0.2,
        test: float = 0.2,
    ) -> "Data":
        is_table = hasattr(raw.x, "columns") and options.kind in (None, "table")
        if not is_table:
            raw.x = read_examples(raw.x, options.kind)
        y, classes = read_targets(raw, options.task)
        given = np.zeros(len(y)) if raw.splits is None else raw.splits
        rows = assign_rows(y, given, validation, test, seed)
        if classes and (unseen := set(range(len(classes))) - set(y[rows[0]].tolist())):
            raise DenserError(f"The class {classes[min(unseen)]} has no example to train on.")
        x, columns = table.encode(raw, rows[0]) if is_table else (raw.x, ())
        train, held_out, tested = (Split(x[some], y[some]) for some in rows)
        more: dict[str, Any] = {"options": options, "columns": columns, "notes": tuple(raw.notes)}
        return cls(name, train, held_out, tested, classes, seed=seed, **more)

    @classmethod
    def reload(
        cls, info: DataInfo, source: "str | Path | Data | None" = None, **options: Any
    ) -> "Data":
        """The very data that a run was made with, read with its stored options and split seed.

        `info` is the run's record of it, and `source` its new place if it has moved. Anything
        else raises a `DenserError` with the cause: other contents, or `options` that change them.
        """
        from denser.data.reloading import reload  # which builds on this class

        if isinstance(source, Data):
            return cls.load(source, **options)
        return reload(info, source, Options.read(**options))

    @classmethod
    def load_like(cls, info: DataInfo, source: "str | Path | Data", **options: Any) -> "Data":
        """Data to retrain a run's networks on: the run's own in a new place, or any other.

        The stored options and split seed of `info` apply if `source` is that data, or a version of
        it with the same columns or classes. `options` are those of `load`, and come first.
        """
        from denser.data.reloading import load_like

        if isinstance(source, Data):
            return cls.load(source, **options)
        return load_like(info, source, Options.read(**options))

    @property
    def shape(self) -> Shape:
        return self.train.x.shape[1:]

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    @cached_property
    def info(self) -> DataInfo:
        digest = hashlib.sha256()
        for split in (self.train, self.validation, self.test):
            digest.update(repr(split.x.shape).encode())
            digest.update(split.x.tobytes())
            digest.update(split.y.astype("<i4" if self.classes else "<f4").tobytes())
        return DataInfo(
            name=self.name,
            source=self.source,
            options=self.options,
            seed=self.seed,
            shape=self.shape,
            classes=self.classes,
            columns=self.columns,
            sizes=(len(self.train), len(self.validation), len(self.test)),
            reading=READING,
            fingerprint=digest.hexdigest()[:16],
        )

    def for_training(self, examples: int | None = None) -> TrainingData:
        """The training split, or a stratified part of it, with the validation split."""
        train = self.train
        if examples and examples < len(train):
            _, train = train.divide(examples, self.seed)
        key = f"{self.info.fingerprint}/{self.seed}/{len(train)}"
        return TrainingData(key, train, self.validation, self.outputs)

    def examples(self, split: str) -> Examples:
        """Those of "test" or "validation", to try a finished model on."""
        return Examples(f"{self.info.fingerprint}/{split}", getattr(self, split), self.outputs)

    def __repr__(self) -> str:
        train, validation, test = self.info.sizes
        return f"<Data {self.info}: {train:,} training, {validation:,} validation, {test:,} test>"
