"""A user's file or folder, given to the reader for its kind."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from denser.data.named import NAMED
from denser.data.options import Options
from denser.data.raw import MOST_BYTES, Raw, check_unpacking
from denser.data.splits import TEST, TRAIN, VALIDATION
from denser.errors import DenserError

KINDS = dict.fromkeys((".csv", ".tsv", ".txt", ".data", ".dat"), "a CSV file") | {
    ".xlsx": "an .xlsx file",
    ".parquet": "a table",
    ".npz": "arrays",
}
COLUMNS = {"target", "ignore", "numbers", "categories", "groups", "time"}
TABLE = COLUMNS | {"missing", "task", "kind", "repeats"}
TAKES = {  # the options for each kind of source
    "a table": TABLE,
    "a CSV file": TABLE | {"header"},
    "an .xlsx file": TABLE | {"header", "sheet"},
    "arrays": {"categories", "task", "kind", "channels", "repeats"},
    "a folder": {"target", "ignore", "task", "kind", "size", "repeats"},
}
ENDINGS = {"": TRAIN, "_train": TRAIN, "_test": TEST} | dict.fromkeys(
    ("_val", "_valid", "_validation"), VALIDATION
)


def kind_of(path: Path) -> str | None:
    """The key in `TAKES` for a file or a folder; None if there is no reader for it."""
    if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises on long names
        return "a folder"
    return KINDS.get(path.suffix.lower())


def options_for(source: str) -> set[str]:
    """The names of the options that apply to a source. A named set takes none."""
    return set() if source in NAMED else TAKES[kind_of(Path(source).expanduser()) or "a table"]


def check_options(options: Options, kind: str) -> None:
    """Refuse an option that has no effect on this kind of source."""
    if idle := [name for name in options.given if name not in TAKES[kind] | {"size"}]:
        takes = [name for name in Options.model_fields if name in TAKES[kind]]
        raise DenserError(f"{idle[0]} is not an option for {kind}, which takes {', '.join(takes)}.")


def read_path(path: Path, options: Options) -> Raw:
    if not (kind := kind_of(path)):
        raise DenserError(
            "Expected a table (.csv, .xlsx or .parquet), an .npz file or a folder of images."
            " Save any other spreadsheet as .xlsx, or as CSV UTF-8."
        )
    check_options(options, kind)
    try:
        if kind == "a folder":
            from denser.data.images import read_folder

            return read_folder(path, options)
        if kind == "arrays":
            return read_npz(path)
        from denser.data.formats import read_table_file  # imports pandas, which takes a while

        return read_table_file(path, options)
    except OSError as error:
        raise DenserError(f"Cannot read {error.filename}: {error.strerror}.") from None


@contextmanager
def reading_arrays(path: Path, packed: bool = True) -> Iterator[Any]:
    """What `np.load` gives for an .npz file, or for an .npy file if it is not `packed`."""
    try:
        if not packed:
            yield np.load(path, mmap_mode="r", allow_pickle=False)
            return
        with zipfile.ZipFile(path) as archive:
            check_unpacking(archive, MOST_BYTES, "Save it with np.savez, which does not compress.")
        with np.load(path, allow_pickle=False) as file:
            yield file
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError):
        raise DenserError("It is not an .npz file, or it is damaged.") from None
    except ValueError as error:
        if "pickle" not in str(error):
            raise DenserError(f"It is damaged: {error}.") from None
        raise DenserError(
            "It holds Python objects, and reading those could run code."
            " Save plain arrays: for words, y.astype(str)."
        ) from None


def read_npz(path: Path) -> Raw:
    with reading_arrays(path) as file:
        names = {name.lower(): name for name in file.files}
        if {"format", "shape", "data"} <= names.keys():
            raise DenserError(
                "It holds a sparse matrix, and networks take dense arrays."
                " Save np.savez(file, x=matrix.toarray(), y=labels)."
            )
        endings = [end for end in ENDINGS if {f"x{end}", f"y{end}"} & names.keys()]
        if TRAIN not in map(ENDINGS.get, endings) or not all(
            {f"x{end}", f"y{end}"} <= names.keys() for end in endings
        ):
            raise DenserError(
                "Expected the arrays x and y, or x_train, y_train, x_test and y_test."
                f" It has {', '.join(file.files) or 'none'}."
            )
        endings = endings[1:] if endings[:2] == ["", "_train"] else endings
        xs, ys = ([np.atleast_1d(file[names[c + end]]) for end in endings] for c in "xy")

    for end, x, y in zip(endings, xs, ys, strict=True):
        if len(x) != len(y):
            raise DenserError(f"x{end} has {len(x):,} examples, and y{end} has {len(y):,}.")
        if (x.shape[1:], y.shape[1:]) != (xs[0].shape[1:], ys[0].shape[1:]):
            raise DenserError(f"x{end} and y{end} are shaped unlike the training arrays.")
    splits = np.repeat([ENDINGS[end] for end in endings], [len(x) for x in xs])
    return Raw(np.concatenate(xs) if xs[1:] else xs[0], np.concatenate(ys), splits)
