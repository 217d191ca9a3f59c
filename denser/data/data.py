"""A data set in three splits: training, validation for fitness, and a test set kept apart."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from denser.data.files import check_options, read_path
from denser.data.named import NAMED
from denser.data.options import Options
from denser.data.preparing import prepare
from denser.data.raw import Raw, Role
from denser.data.splits import Examples, Split, TrainingData
from denser.data.table import Column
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
    columns: tuple[Column, ...] = ()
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
    """Examples in three splits: `train`, `validation` and `test`, each with its `x` and `y`.

    Make one with `Data.load` or `Data.from_arrays`. Then `notes` says what the reader guessed or
    left out, and `roles` what it made of each column of a table.
    """

    name: str
    train: Split
    validation: Split
    test: Split
    classes: tuple[str, ...]
    mirrors: bool = False  # whether a mirrored image keeps its label
    source: str | None = None
    seed: int = 0
    options: Options = field(default_factory=Options)
    columns: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()  # what the reader did that the user should know
    revisions: tuple[str, ...] = ()  # those of the notes whose rules are newer than reading 1
    roles: tuple[Role, ...] = ()

    @classmethod
    def load(
        cls, source: "str | Path | Data" = DEFAULT_DATA, seed: int = 0, **options: Any
    ) -> "Data":
        """Read a `source`: a named set, a table (CSV, `.xlsx`, `.parquet`), `.npz`, or images.

        `seed` decides the splits. What the `options` do not say is guessed. Where two readings
        are both likely, a `DenserError` names the options for each.

            target      a table's column to predict; else its last
            ignore      columns, or subfolders, to leave out
            numbers     columns to read as numbers, in which words count as missing
            categories  columns to read as categories, exactly as they are written
            task        "classification" or "regression"
            kind        "table", "signal" or "image"
            channels    "first" or "last": where an array has them
            size        the longer side for a folder's images
            header      whether a table's first row names its columns
            sheet       the sheet of an `.xlsx` file that has several
            repeats     "together" or "apart": whether equal examples stay in one split

        For example: `Data.load("trial.csv", target="cured", ignore=["patient"])`.
        """
        chosen = Options.read(**options)
        if isinstance(source, Data) or (isinstance(source, str) and source in NAMED):
            if chosen.given:
                name = source.name if isinstance(source, Data) else source
                raise DenserError(f"{name} is ready for use, and takes no {min(chosen.given)}.")
            if isinstance(source, Data):
                return source
            return cls(source, *NAMED[source](seed), source=source, seed=seed)
        if not str(source).strip():  # as a path, it would be the working folder
            raise DenserError(f"Name a file, a folder or a data set. Known: {', '.join(NAMED)}.")
        path = Path(source).expanduser()
        if not os.path.exists(path):  # noqa: PTH110  Path.exists raises on long names
            raise DenserError(
                f"There is no file, folder or data set {source}. {suggest(str(source), NAMED)}"
            )
        try:
            data = cls._from_raw(read_path(path, chosen), path.resolve().name, seed, chosen)
        except DenserError as error:
            error.args = (f"{source}: {error}",)
            raise error.with_traceback(None) from None
        except MemoryError:
            raise DenserError(f"{source} does not fit into the memory. Use part of it.") from None
        return replace(data, source=str(path.resolve()))

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        y: Any = None,
        *,
        validation: float = 0.2,
        test: float = 0.2,
        seed: int = 0,
        name: str = "arrays",
        **options: Any,
    ) -> "Data":
        """Examples `x` and their labels `y`; or a DataFrame that holds its target.

        `validation` and `test` are shares of all examples, and `seed` decides the splits. The
        `options` are those of `load`, such as `target`, `ignore`, `task` and `kind`. Reports
        call the data by its `name`.
        """
        chosen, is_frame = Options.read(**options), hasattr(x, "columns")
        if y is None and not is_frame:
            raise DenserError("Give the labels as y, or a DataFrame that holds them.")
        check_options(chosen, "a table" if is_frame else "arrays")
        if is_frame:
            from denser.data.columns import read_table  # imports pandas, which takes a while

        raw = read_table(x, chosen, y) if is_frame else Raw(x, y)
        return cls._from_raw(raw, name, seed, chosen, validation, test)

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
        (train, held_out, tested), classes, columns = prepare(raw, options, validation, test, seed)
        return cls(
            name,
            train,
            held_out,
            tested,
            classes,
            seed=seed,
            options=options,
            columns=columns,
            notes=tuple(raw.notes),
            revisions=tuple(raw.revisions),
            roles=tuple(role._replace(role=role.role or "number") for role in raw.roles.values()),
        )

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
        """The shape of one example."""
        return self.train.x.shape[1:]

    @property
    def outputs(self) -> int:
        """The number of classes, or 1 for a number to predict."""
        return len(self.classes) or 1

    @cached_property
    def info(self) -> DataInfo:
        """What a run stores of it: its shape, classes, options and fingerprint."""
        digest = hashlib.sha256()
        for split in (self.train, self.validation, self.test):
            digest.update(repr(split.x.shape).encode())
            digest.update(np.ascontiguousarray(split.x).data)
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
        """The training split, or a stratified sample of `examples`, with the validation split."""
        train = self.train
        if examples and examples < len(train):
            train = train.sample(examples, self.seed)
        key = f"{self.info.fingerprint}/{self.seed}/{len(train)}"
        return TrainingData(key, train, self.validation, self.outputs)

    def examples(self, split: str) -> Examples:
        """The examples of one `split`, "test" or "validation", to try a finished model on."""
        return Examples(f"{self.info.fingerprint}/{split}", getattr(self, split), self.outputs)

    def __repr__(self) -> str:
        train, validation, test = self.info.sizes
        return f"<Data {self.info}: {train:,} training, {validation:,} validation, {test:,} test>"
