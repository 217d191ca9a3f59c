"""Finding and reading the files that a class has handed in."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from denser.errors import DenserError
from denser.wording import printable

LARGEST_FILE = 50_000_000  # bytes

Files = str | Path | Iterable["Files"]  # files, folders of them, or lists of both


def named_files(sources: Files) -> dict[str, Path]:
    """Return every file of the `sources` once, by a name that tells it from the others."""
    found = {path.resolve(): (name, path) for name, path in files_in(sources)}.values()
    uses = Counter(name for name, _ in found)
    return {printable(name if uses[name] == 1 else path.as_posix()): path for name, path in found}


def files_in(source: Files) -> Iterator[tuple[str, Path]]:
    """Yield a file, or all files in a folder and its subfolders, each with a short name."""
    if not isinstance(source, str | Path):
        for inner in source:
            yield from files_in(inner)
    elif (given := Path(source).expanduser()).is_dir():
        for path in sorted(given.rglob("*"), key=in_counting_order):
            name = path.relative_to(given)
            if path.is_file() and not any(map(is_hidden, name.parts)):
                yield name.as_posix(), path
    elif given.exists():
        yield given.name, given
    else:
        raise DenserError(f"There is no file or folder {given}.")


def read_hand_in(path: Path) -> bytes:
    """Return the content of a file, or raise a `DenserError` that says why it cannot be read."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise DenserError("It is past the limit of 50 MB.")
        return path.read_bytes()
    except OSError as error:
        raise DenserError(f"It cannot be read: {error.strerror}.") from None


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this `name` was made by a program, and not by a student."""
    return name.startswith((".", "__MACOSX")) or name.lower() in ("thumbs.db", "desktop.ini")


def in_counting_order(path: Path) -> list[str]:
    """A key that sorts seed-2 before seed-10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in path.parts]
