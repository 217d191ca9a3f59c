"""Keeping a user's edits when she changes the arguments of `Lab()` in a cell.

An edit is kept unless it concerns an argument that has changed.
"""

from contextlib import suppress
from typing import Any

from IPython import get_ipython
from pydantic import BaseModel

from denser import DenserError

from .buffers import FOLDER, Buffer, Document, load, store
from .draft import Draft, Saved
from .page import digest


class Call(BaseModel):
    """A call of `Lab()` without a run. Its arguments are kept as text, only to compare them."""

    draft: str
    grammar: str  # empty for the default
    original: Document
    data: str
    settings: dict[str, str]
    execution: str = ""  # the id of this execution of the cell


def running_cell() -> tuple[str, str]:
    """Return the ids of the running cell and of this execution. They are empty if unknown."""
    request: dict[str, Any] = getattr(get_ipython(), "parent_header", None) or {}
    about = request.get("metadata", {})
    cell = about.get("cellId") or about.get("colab", {}).get("cell_id", "")
    return cell, request.get("msg_id", "")


def carry_over(draft: Draft, call: Call) -> None:
    """Give `draft` the changes that the user made in the Lab that this cell showed before."""
    cell, call.execution = running_cell()
    file = draft.folder / FOLDER / "cells" / f"{digest(cell)}.json"
    last = load(Call, file)
    if last and call.execution and last.execution == call.execution:
        return  # a second Lab in the same cell does not inherit from the first
    with suppress(DenserError):  # a folder that cannot be written is reported at the first edit
        store(call, file)
    if not last or last.draft == call.draft:
        return
    before = load(Saved, draft.file.with_stem(last.draft)) or Saved()
    kept = {
        name: value
        for name, value in before.settings.items()
        if last.settings.get(name) == call.settings.get(name)
    }
    changes: dict[str, Any] = {"settings": kept, "pasted": before.pasted}
    if last.grammar == call.grammar:
        changes["gene_edits"] = before.gene_edits
        edited = last.original != call.original and Buffer(last.original, draft.folder).edited
        changes["opened"] = before.opened or (last.original if edited else None)
    if last.data == call.data:
        changes |= {"data": before.data, "options": before.options}
    if before != Saved() or changes.get("opened"):
        with suppress(DenserError):
            draft.change(**changes)
