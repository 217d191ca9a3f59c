"""Reading a run's data again: from its old place or a new one, as it was read before."""

import os
from pathlib import Path
from typing import Any

from denser.data.data import READING, Data, DataInfo
from denser.data.named import NAMED
from denser.data.options import Ambiguous, Options
from denser.errors import DenserError

EXPLORE = "The run can still be explored."
MOST_ATTEMPTS = 16  # at answering the reader's questions as an earlier release did


def reload(info: DataInfo, source: str | Path | None, given: Options) -> Data:
    """The very data that `info` describes, or a `DenserError` with the cause and the way on."""
    if source is None:
        source = stored_place(info)
    elif source not in NAMED and not os.path.exists(Path(source).expanduser()):  # noqa: PTH110
        raise DenserError(f"There is no file, folder or data set {source}.")
    options = info.options.adding(given.given)
    if source in NAMED:  # a failed download is no change of the data
        found: Data | DenserError = Data.load(source, info.seed, **given.given)
    else:
        found = read_again(info, source, options)
    if isinstance(found, Data) and found.info.fingerprint == info.fingerprint:
        return found
    raise DenserError(why_not(info, source, options, found))


def load_like(info: DataInfo, source: str | Path, given: Options) -> Data:
    """Any data. The stored options and seed apply if it is that of `info`, or a version of it."""
    if source in NAMED:
        return Data.load(source, info.seed if source == info.source else 0, **given.given)
    found = read_again(info, source, info.options.adding(given.given))
    if isinstance(found, Data):
        return found if is_version(found, info) else Data.load(source, **given.given)
    afresh = Data.load(source, **given.given)
    if is_version(afresh, info):
        raise found  # without the stored options, it could predict another column
    return afresh


def is_version(data: Data, info: DataInfo) -> bool:
    """Whether it has most of that table's columns; or else its shape and its classes."""
    if info.columns:
        shared = {column.name for column in info.columns} & {c.name for c in data.columns}
        return 2 * len(shared) >= len(info.columns)
    return (data.shape, data.classes) == (info.shape, info.classes)


def stored_place(info: DataInfo) -> str:
    way_on = f"{EXPLORE} To train, give it the data"
    if info.source is None:
        raise DenserError(
            f"Its data, {info}, is not stored in the run. {way_on}, with --data or data=."
        )
    if info.source not in NAMED and not os.path.exists(info.source):  # noqa: PTH110
        raise DenserError(f"The data has moved from {info.source}. {way_on}'s new place.")
    return info.source


def read_again(info: DataInfo, source: str | Path, options: Options) -> Data | DenserError:
    """An earlier release guessed where this one asks. The fingerprint tells what it guessed."""
    attempts, outcomes = [options], list[Data | DenserError]()
    for attempt in attempts:  # the list grows with each question
        try:
            data = Data.load(source, info.seed, **attempt.given)
        except DenserError as error:
            outcomes.append(error)
            if isinstance(error, Ambiguous) and info.reading < READING:
                attempts += map(attempt.adding, error.answers[: MOST_ATTEMPTS - len(attempts)])
        else:
            if attempt is options or data.info.fingerprint == info.fingerprint:
                return data
    return outcomes[0]


def why_not(info: DataInfo, source: str | Path, options: Options, found: Data | DenserError) -> str:
    stored: dict[str, Any] = info.options.given
    if other := [name for name, value in options.given.items() if value != stored.get(name)]:
        was = f"{other[0]}={stored[other[0]]!r}" if other[0] in stored else f"no {other[0]}"
        return (
            f"The run read its data with {was}, and {other[0]}={options.given[other[0]]!r} gives"
            " other data. Leave that option out, or start a new run in another folder."
        )
    if info.reading < READING and (isinstance(found, DenserError) or found.revisions):
        if isinstance(found, DenserError):
            now = f"refuses it. {found}"
        else:
            now = f"reads it differently. {' '.join(found.revisions)}"
        return (
            f"An earlier release read {source} for this run, and this release {now} New scores"
            f" could not be compared with the run's, so it cannot go on. {EXPLORE} Start a new run"
            " on the file, or retrain this run's networks on it, with --data or data=."
        )
    way_on = f"{EXPLORE} To train, give it the data as it was."
    if isinstance(found, DenserError):
        return f"The data has changed. {found} {way_on}"
    if found.source == info.source:
        return f"The data in {source} has changed. {way_on}"
    return (
        f"The run's data is {info}, and {source} has other examples: it has changed, or it is"
        " another set. Give the run its own data, or start a new run in another folder."
    )
