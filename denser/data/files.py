"""A user's file or folder, given to the reader for its kind."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from denser.data.arrays import MOST_BYTES, Raw
from denser.data.splits import TEST, TRAIN, VALIDATION
from denser.errors import DenserError

TABLES = (".csv", ".tsv", ".txt", ".data")
ENDINGS = {"": TRAIN, "_train": TRAIN, "_test": TEST} | dict.fromkeys(
    ("_val", "_valid", "_validation"), VALIDATION
)


def read_path(path: Path, target: str | None, size: int | None) -> Raw:
    is_table = path.is_file() and path.suffix.lower() in TABLES
    if target is not None and not is_table:
        raise DenserError("A target names a column, and this is not a CSV table.")
    try:
        if is_table:
            from denser.data.spreadsheet import read_csv

            return read_csv(path, target)
        if path.is_dir():
            from denser.data.images import read_folder

            return read_folder(path, size)
        if path.is_file() and path.suffix.lower() == ".npz":
            return read_npz(path)
    except OSError as error:
        raise DenserError(f"Cannot read {error.filename}: {error.strerror}.") from None
    raise DenserError(
        "Expected a .csv table, an .npz file or a folder of images."
        " Save a spreadsheet as CSV UTF-8."
    )


def read_npz(path: Path) -> Raw:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise DenserError("Its arrays are past the limit of 8 GB.")
        with np.load(path, allow_pickle=False) as file:
            names = {name.lower(): name for name in file.files}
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
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError):
        raise DenserError("It is not an .npz file, or it is damaged.") from None
    except ValueError as error:
        if "pickle" not in str(error):
            raise DenserError(f"It is damaged: {error}.") from None
        raise DenserError(
            "It holds Python objects, and reading those could run code."
            " Save plain arrays: for words, y.astype(str)."
        ) from None

    for end, x, y in zip(endings, xs, ys, strict=True):
        if len(x) != len(y):
            raise DenserError(f"x{end} has {len(x):,} examples, and y{end} has {len(y):,}.")
        if (x.shape[1:], y.shape[1:]) != (xs[0].shape[1:], ys[0].shape[1:]):
            raise DenserError(f"x{end} and y{end} are shaped unlike the training arrays.")
    splits = np.repeat([ENDINGS[end] for end in endings], [len(x) for x in xs])
    return Raw(np.concatenate(xs), np.concatenate(ys), splits)
