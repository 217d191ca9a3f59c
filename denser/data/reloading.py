"""Reading a run's data again: from its old place or a new one, as it was read before."""

import os
from pathlib import Path

from denser.data.data import READING, Data, DataInfo
from denser.data.named import NAMED
from denser.data.options import Options
from denser.data.targets import FEW_VALUES
from denser.errors import DenserError

EXPLORE = "The run can still be explored."


def reload(info: DataInfo, source: str | Path | None, given: Options) -> Data:
    """Exactly the data that `info` describes, or a `DenserError` with the cause and what to do."""
    if source is None:
        source = stored_place(info)
    if source in NAMED:  # a failed download is no change of the data
        found: Data | DenserError = Data.load(source, info.seed, **given.given)
    elif os.path.exists(Path(source).expanduser()):  # noqa: PTH110  Path.exists raises on long names
        found = attempt(source, info.seed, stored_options(info).adding(given.given))
    else:
        raise DenserError(f"There is no file, folder or data set {source}.")
    if isinstance(found, Data) and found.info.fingerprint == info.fingerprint:
        return found
    raise DenserError(why_not(info, source, given, found))


def load_like(info: DataInfo, source: str | Path, given: Options) -> Data:
    """Any data. The stored options and seed apply if it is that of `info`, or a version of it."""
    if source in NAMED:
        return Data.load(source, info.seed if source == info.source else 0, **given.given)
    options = stored_options(info)
    if given.target not in (None, options.target):  # the task was that of another column
        options = options.model_copy(update={"task": None})
    found = attempt(source, info.seed, options.adding(given.given))
    if isinstance(found, Data):
        return found if is_version(found, info) else Data.load(source, **given.given)
    afresh = Data.load(source, **given.given)
    if is_version(afresh, info) and not given.target:
        raise found  # without the stored options, it could predict another column
    return afresh


def stored_place(info: DataInfo) -> str:
    way_on = f"{EXPLORE} To train, give it the data"
    if info.source is None:
        raise DenserError(
            f"Its data, {info}, is not stored in the run. {way_on}, with --data or data=."
        )
    if info.source not in NAMED and not os.path.exists(info.source):  # noqa: PTH110
        raise DenserError(
            f"The data has moved from {info.source}. {way_on}'s new place, with --data or data=."
            " After Run(path, data=...), it can test its models too."
        )
    return info.source


def stored_options(info: DataInfo) -> Options:
    """Release 0.1.0 took many whole numbers for classes, where this one would ask."""
    if info.reading == 1 and len(info.classes) > FEW_VALUES:
        return info.options.adding({"task": "classification"})
    return info.options


def attempt(source: str | Path, seed: int, options: Options) -> Data | DenserError:
    try:
        return Data.load(source, seed, **options.given)
    except DenserError as error:
        return error


def is_version(data: Data, info: DataInfo) -> bool:
    """Whether it has most of that table's columns; or else its shape and its classes."""
    if info.columns:
        shared = {column.name for column in info.columns} & {role.name for role in data.roles}
        return 2 * len(shared) >= len(info.columns)
    return (data.shape, data.classes) == (info.shape, info.classes)


def why_not(info: DataInfo, source: str | Path, given: Options, found: Data | DenserError) -> str:
    stored, asked = info.options.given, info.options.adding(given.given).given
    if name := next((name for name in given.given if asked[name] != stored.get(name)), None):
        was = f"{name}={stored[name]!r}" if name in stored else f"no {name}"
        return (
            f"The run read its data with {was}, and {name}={asked[name]!r} gives other data."
            " Leave that option out, or start a new run in another folder."
        )
    if info.reading < READING:
        return read_differently(source, found)
    way_on = f"{EXPLORE} To train, give it the data as it was."
    if isinstance(found, DenserError):
        return f"The data has changed. {found} {way_on}"
    if found.source == info.source:
        return f"The data in {source} has changed. {way_on}"
    return (
        f"The run's data is {info}, and {source} has other examples: it has changed, or it is"
        " another set. Give the run its own data, or start a new run in another folder."
    )


def read_differently(source: str | Path, found: Data | DenserError) -> str:
    """For a run of an earlier release, whose rules for reading were not the same."""
    if isinstance(found, DenserError):
        now = f"refuses it: {str(found).removeprefix(f'{source}: ')}"
    else:
        now = " ".join(["gets other examples from it.", *found.notes])
    return (
        f"An earlier release read {source} for this run, and this release {now}\nEither the data"
        " has changed, or the rules for reading it have. The run can resume only with options that"
        f" give its own examples, as in Run(path, data=Data.load(...)). {EXPLORE} You can also"
        " start a new run on the data, or retrain this run's networks on it, with --data or data=."
    )
