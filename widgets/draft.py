"""A grammar and settings while they are being edited. Every change goes to disk at once."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from denser import DenserError, Grammar
from denser.grammar import Analysis, analyse
from denser.layers import own_layers

FOLDER = Path(".denser")

_revisions = count(1)


def analysed(text: str) -> Analysis:
    return remembered(own_layers(), analyse, text)


@lru_cache(maxsize=16)
def remembered(layers: tuple, read: Callable[..., Any], *arguments: str) -> Any:
    """What a text means depends on the `layers` that the user has registered."""
    return read(*arguments)


class Saved(BaseModel):
    """Only what the user has changed."""

    name: str | None = None
    text: str | None = None
    on_disk: str | None = None  # the text that was last opened or saved, which Save may replace
    settings: dict[str, Any] = {}
    data: str | None = None
    options: dict[str, Any] = {}  # for reading that data
    last_run: str | None = None


class Draft:
    """The edits on top of an original. They outlive the cell and the kernel."""

    def __init__(self, key: str, name: str, text: str) -> None:
        self.key, self.file = key, (FOLDER / f"{key}.json").absolute()
        self.saved = Saved()
        with suppress(FileNotFoundError, ValidationError):
            self.saved = Saved.model_validate_json(self.file.read_bytes())
        self.rebase(name, text)

    def rebase(self, name: str, text: str) -> None:
        """Take the original as it is now. An edit stays."""
        self.original_name, self.original = name, text.replace("\r\n", "\n")
        self.revision, self.author = next(_revisions), ""

    @property
    def name(self) -> str:
        return self.saved.name or self.original_name

    @property
    def text(self) -> str:
        return self.original if self.saved.text is None else self.saved.text

    @property
    def grammar(self) -> Grammar:
        """Raises a `GrammarError` while the text has faults."""
        edited = self.saved.text is not None and not self.saved.name
        name = f"{self.name} (edited)" if edited else self.name
        return remembered(own_layers(), Grammar, self.text, name)

    @property
    def sound(self) -> bool:
        return not analysed(self.text).errors

    def write(self, text: str, author: str = "") -> None:
        """`author` names the editor in which this was typed, which need not be told of it."""
        self.revision, self.author = next(_revisions), author
        self.change(text=None if text == self.original else text)

    def reset(self) -> None:
        self.change(name=None, settings={})
        self.write(self.original)

    def change(self, **fields: Any) -> None:
        self.saved = self.saved.model_copy(update=fields)
        try:
            self.file.parent.mkdir(exist_ok=True)
            partial = self.file.with_suffix(".partial")
            partial.write_text(self.saved.model_dump_json(), "utf-8")
            partial.replace(self.file)
        except OSError as error:
            raise DenserError(
                f"Your edits last only as long as the kernel: {self.file.parent} cannot be"
                f" written ({error.strerror}). Work in a folder that you may write to."
            ) from None
