"""Unsaved text. Each document has one buffer in `.denser/`, which all its editors show.

Nothing here forgets unsaved text: when anything but typing replaces it, a copy is kept.
"""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from denser import DenserError, Grammar
from denser.grammar import LONGEST_TEXT, read_source, read_text, shipped_grammars
from denser.writing import WriteError, write_file

from .page import digest

FOLDER = Path(".denser")

Model = TypeVar("Model", bound=BaseModel)

_unwritten: dict[Path, str] = {}  # what a folder would not take, for as long as the kernel lives


def load(kind: type[Model], file: Path) -> Model | None:
    """What `store` put into `file`, if anything."""
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(_unwritten.get(file) or file.read_bytes())
    return None


def store(value: BaseModel, file: Path) -> None:
    """Replace `file` at one stroke, since another kernel may be reading it."""
    _unwritten[file] = content = value.model_dump_json()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink():  # it came with someone else's folder, and could lead anywhere
            file.unlink()
        write_file(file, content)
    except (OSError, WriteError) as error:
        raise DenserError(
            f"Your edits last only as long as the kernel: {file.parent} cannot be"
            f" written ({error.strerror}). Work in a folder that you may write to."
        ) from None
    _unwritten.pop(file, None)


def plain_lines(text: str) -> str:
    """With the line ends that the browser's editor uses."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Document(BaseModel, frozen=True):
    """What can be opened: a file, or a fixed text such as a shipped grammar or a run's."""

    name: str
    text: str  # when it was opened
    file: str | None = None  # from the notebook's folder
    owner: str = ""  # the run whose grammar this is
    from_python: bool = False  # a `Grammar` in a cell, which edits to a shipped one do not reach

    @classmethod
    def of(cls, source: Grammar | str | Path, folder: Path) -> "Document":
        """A grammar, the name of a shipped one, or a path from the notebook's `folder`."""
        if isinstance(source, Grammar):
            return cls(name=source.name, text=plain_lines(source.text), from_python=True)
        if source in shipped_grammars():
            return cls(name=str(source), text=read_source(source))
        path = folder / Path(source).expanduser()
        text = read_source(source if folder == Path.cwd() else path)
        if len(text) > LONGEST_TEXT:
            raise DenserError(f"{source} is longer than a grammar's {LONGEST_TEXT:,} characters.")
        return cls.at(path, text, folder)

    @classmethod
    def at(cls, path: Path, text: str, folder: Path) -> "Document":
        """The file at `path`. All spellings of a path give the same document."""
        path, folder = path.resolve(), folder.resolve()
        file = path.relative_to(folder) if path.is_relative_to(folder) else path
        return cls(name=path.name, text=text, file=str(file))

    @property
    def key(self) -> str:
        return digest(repr(self.file or (self.name, self.text, self.owner, self.from_python)))

    @property
    def title(self) -> str:
        return self.file or self.name


class Contents(BaseModel):
    """A buffer as it is stored."""

    document: Document
    seen: str  # the document's text when it was last read or saved
    unsaved: str | None = None
    author: str = ""  # the editor that last typed here
    count: int = 0  # of that editor's changes
    run: str = ""  # the one run in whose editor the document is open


class Copy(BaseModel):
    """Text that was replaced before it was saved."""

    name: str | None = None
    text: str | None = None


class Typed(BaseModel):
    """Where a browser's text comes from. It may arrive late, twice, or after a restart."""

    document: Document
    before: str  # the text that the editor had from the kernel
    count: int


class Buffer:
    """A document with its unsaved edits, in the notebook's `folder`.

    It is read from disk at each use, so it shows what other programs and kernels have done.
    """

    def __init__(self, document: Document, folder: Path) -> None:
        self.document, self.folder = document, folder
        self.place = folder / FOLDER / "buffers" / f"{document.key}.json"

    @property
    def contents(self) -> Contents:
        new = Contents(document=self.document, seen=self.document.text)
        return load(Contents, self.place) or new

    def change(self, **fields: object) -> None:
        store(self.contents.model_copy(update=fields), self.place)

    @property
    def saved(self) -> str:
        """The text without the edits: the file's as it is now, or as last seen if it is gone."""
        if self.document.file:
            with suppress(DenserError):
                return read_text(self.folder / self.document.file)
        return self.contents.seen

    @property
    def text(self) -> str:
        unsaved = self.contents.unsaved
        return self.saved if unsaved is None else unsaved

    @property
    def edited(self) -> bool:
        return self.text != self.saved

    @property
    def changed_on_disk(self) -> bool:
        """Whether the file has changed under unsaved edits."""
        return self.edited and self.saved != self.contents.seen

    def type(self, text: str, author: str, typed: Typed) -> bool:
        """Take an editor's text. Says whether that displaced edits which the editor never saw."""
        contents, now = self.contents, self.text
        last = contents.seen if contents.unsaved is None else contents.unsaved
        own = contents.author == author
        if own and typed.count <= contents.count:
            return False
        informed = now in (typed.before, text) or (own and now == last)
        displaced = not informed and self.keep_a_copy()
        seen = contents.seen if self.edited else now if informed else typed.before
        unsaved = None if text == self.saved else text
        self.change(seen=seen, unsaved=unsaved, author=author, count=typed.count)
        return displaced

    def replace(self, text: str) -> None:
        """Put in another text, as an unsaved edit."""
        if (text := plain_lines(text)) != self.text:
            seen = self.contents.seen if self.keep_a_copy() else self.saved
            self.change(seen=seen, unsaved=None if text == self.saved else text, author="")

    def revert(self) -> None:
        self.replace(self.saved)

    def keep_a_copy(self) -> bool:
        """Of the unsaved text. Says whether there is any."""
        if edited := self.edited:
            keep(self.document.name, self.text, self.folder)
        return edited

    def overrule_the_disk(self) -> None:
        """Let Save replace the file as it is now. A copy of that is kept."""
        if self.changed_on_disk:
            keep(self.document.name, self.saved, self.folder)
            self.change(seen=self.saved)

    def save(self, name: str) -> "Buffer":
        """Write the text to the file `name`, and give that file's buffer.

        A file is replaced only while it holds the text from which these edits began.
        """
        path, text, contents = self.folder / Path(name).expanduser(), self.text, self.contents
        target = Buffer(Document.at(path, text, self.folder), self.folder)
        same = target.place == self.place
        try:
            if path.exists() and read_text(path) not in (text, contents.seen):
                raise DenserError(
                    f"{name} has changed on disk. Choose which text to keep, or another name."
                    if same
                    else f"{name} holds another grammar. Choose another name."
                )
            if target.text != text:
                target.keep_a_copy()
            write_file(path, text)
        except (OSError, WriteError) as error:
            raise DenserError(f"Cannot write {name}: {error.strerror}.") from None
        target.change(seen=text, unsaved=None, author=contents.author, count=contents.count)
        if not same:
            self.change(unsaved=None)
        return target


def keep(name: str, text: str, folder: Path) -> None:
    store(Copy(name=name, text=text), folder / FOLDER / f"{digest(text)}.json")


def unsaved(folder: Path) -> list[Document]:
    """The documents that have unsaved edits, the latest first."""
    found = (load(Contents, file) for file in latest_first(folder / FOLDER / "buffers"))
    edited = (one.document for one in found if one and one.unsaved is not None)
    return [document for document in edited if Buffer(document, folder).edited]


def copies(folder: Path) -> list[tuple[Document, datetime]]:
    """The texts that were replaced before they were saved, and when; the latest first."""
    return [
        (
            Document(name=Path(copy.name or "grammar").name, text=copy.text),
            datetime.fromtimestamp(file.stat().st_mtime).astimezone(),
        )
        for file in latest_first(folder / FOLDER)
        if (copy := load(Copy, file)) and copy.text
    ]


def latest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"), key=lambda file: file.stat().st_mtime, reverse=True)
