"""What the next run will be made of: an open document, settings and data. Changes go to disk."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from denser import DenserError, Grammar
from denser.genotype import Change
from denser.grammar import Analysis, analyse
from denser.layers import own_kinds

from .buffers import FOLDER, Buffer, Copy, Document, load, store


def analysed(text: str) -> Analysis:
    return remembered(own_kinds(), analyse, text)


@lru_cache(maxsize=16)
def remembered(layers: tuple, read: Callable[..., Any], *arguments: str) -> Any:
    """What a text means depends on the `layers` that the user has registered."""
    return read(*arguments)


class GeneEdits(BaseModel):
    """The network that was last edited by hand in Inspect. Genotypes are in their JSON form."""

    name: str
    grammar: str  # the text of the grammar that its genes belong to
    individual: int | None  # None for a sample or a pasted network
    number: int
    original: Any
    steps: list[tuple[Any, Change]]


class Saved(BaseModel):
    """Only what the user has changed. The text is in the buffer of its document."""

    opened: Document | None = None  # in place of the original
    settings: dict[str, Any] = {}
    data: str | None = None
    options: dict[str, Any] = {}  # for reading that data
    last_run: str | None = None
    pasted: str = ""  # the network in the editor's Paste box
    gene_edits: GeneEdits | None = None


class OneFileDraft(Saved, Copy):
    """A draft from before there were buffers. Its file stays, and is listed among the copies."""

    on_disk: str | None = None


class Draft:
    """The user's changes to the `original` of a cell or of a run. They outlive the kernel."""

    def __init__(self, key: str, original: Document) -> None:
        self.key, self.original, self.folder = key, original, Path.cwd()
        self.file = self.folder / FOLDER / "drafts" / f"{key}.json"
        saved = load(Saved, self.file)
        self.saved = saved or Saved()
        if not saved and (old := load(OneFileDraft, self.folder / FOLDER / f"{key}.json")):
            with suppress(DenserError):
                self.take_over(old)

    def take_over(self, old: OneFileDraft) -> None:
        self.change(**old.model_dump(include=set(Saved.model_fields)))
        if old.name:
            self.open(Document.of(old.name, self.folder))
        if old.text is not None and not self.buffer.edited:
            self.write(old.text)
            if old.name and old.on_disk and self.buffer.document.file:
                self.buffer.change(seen=old.on_disk)

    def change(self, **fields: Any) -> None:
        """Only these fields are written: another notebook may have changed the others."""
        stored = load(Saved, self.file) or self.saved
        self.saved = self.saved.model_copy(update=fields)
        store(stored.model_copy(update=fields), self.file)

    # The grammar

    @property
    def buffer(self) -> Buffer:
        """That of the open document. A run shows its own again once another run has that."""
        if self.saved.opened:
            buffer = Buffer(self.saved.opened, self.folder)
            if not self.original.owner or buffer.contents.run == self.key:
                return buffer
        return Buffer(self.original, self.folder)

    @property
    def text(self) -> str:
        return self.buffer.text

    @property
    def grammar(self) -> Grammar:
        """Raises a `GrammarError` while the text has errors."""
        buffer = self.buffer
        name = buffer.document.name
        if buffer.edited:
            name = f"{name.removesuffix(' (edited)')} (edited)"
        return remembered(own_kinds(), Grammar, buffer.text, name)

    @property
    def sound(self) -> bool:
        return not analysed(self.text).errors

    def write(self, text: str) -> None:
        self.buffer.replace(text)

    def open(self, document: Document) -> None:
        """Show another document. The last one keeps its unsaved edits."""
        self.change(opened=None if document.key == self.original.key else document)
        if self.original.owner:
            Buffer(document, self.folder).change(run=self.key)

    @property
    def reverted(self) -> Buffer:
        """The buffer whose saved text Revert goes back to: in a run, the run's own grammar."""
        return Buffer(self.original, self.folder) if self.original.owner else self.buffer

    def revert(self) -> None:
        buffer = self.reverted
        buffer.revert()
        self.open(buffer.document)

    def hand_over(self, heir: "Draft") -> None:
        """Let the editor of a run that was made from this draft go on with the same document."""
        buffer = self.buffer
        document = buffer.document
        if document.owner:  # a run's own grammar stays with it, and only the edits move
            document = document.model_copy(update={"owner": heir.original.owner})
            Buffer(document, self.folder).replace(buffer.text)
            buffer.change(unsaved=None)
        heir.open(document)
        if self.saved.pasted:
            heir.change(pasted=self.saved.pasted)
        if self.original.owner:
            self.change(opened=None, settings={})
