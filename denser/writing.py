"""Writing a file completely or not at all. Every file that denser saves goes through here."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from denser.errors import DenserError

DRAFT_SUFFIX = ".partial"


class WriteError(DenserError):
    """A file could not be written. As in an `OSError`, `strerror` gives the reason."""

    strerror: str | None = None


def write_file(path: str | Path, content: bytes | str, *, replace: bool = True) -> None:
    """Write all of `content` to `path`, or raise a `DenserError` and change nothing.

    Text is written as UTF-8, with its line ends as they are. A file that is replaced keeps its
    permissions, a symbolic link still leads to it, and a read-only file is refused.
    With `replace=False`, any existing file is refused.
    """
    with drafting(path, replace=replace) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def drafting(path: str | Path, *, replace: bool = True) -> Iterator[Path]:
    """Like `write_file`, for code that writes to a path itself.

    It gives the path of a draft to create. If the block ends without an error, the draft
    becomes the file `path`. Otherwise the draft is deleted.
    """
    # Renaming is atomic only within one file system, so the draft lies beside the real file.
    target = Path(os.path.realpath(path) if replace else path)
    # The name is shortened because most file systems allow only 255 bytes.
    draft = target.parent / f"{target.name[:50]}.{secrets.token_hex(4)}{DRAFT_SUFFIX}"
    try:
        if replace and os.path.lexists(target):
            _require_writable(target)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave an empty file under the name
        if replace:
            with suppress(OSError):  # the file is new, or its drive has no permissions
                shutil.copymode(target, draft)
            draft.replace(target)
        else:
            _rename_to_new_name(draft, target)
    except FileExistsError:
        raise DenserError(f"{path} exists already. Choose another name, or delete it.") from None
    except (OSError, WriteError) as error:
        failure = WriteError(f"Cannot write {path}: {error.strerror or error}.")
        failure.strerror = error.strerror
        raise failure from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _require_writable(target: Path) -> None:
    """Renaming would also replace a read-only file or a device, which writing to it would not."""
    if not target.is_file():
        raise OSError(None, "It is a folder" if target.is_dir() else "It is not an ordinary file")
    if not os.access(target, os.W_OK):
        raise OSError(None, "The file is read-only")


def _rename_to_new_name(draft: Path, target: Path) -> None:
    """Only one process can create a file, so creating it first reserves the name."""
    target.touch(exist_ok=False)
    try:
        draft.replace(target)
    except OSError:
        target.unlink()
        raise
