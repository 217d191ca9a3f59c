"""The grammar editor, with a survey of the grammar's networks beside it."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from denser import Space
from denser.figures.network import family_of
from denser.figures.rules import draw_rules
from denser.genotype import Lengths
from denser.grammar import Analysis, shipped_grammars
from denser.layers import OPENERS, Key, own_layers
from denser.layers.keys import Real
from denser.search import Survey, survey

from ..buffers import Buffer, Document, Typed, copies, unsaved
from ..draft import analysed
from ..page import Page, digest
from ..workspace import Specimen
from .panel import Panel, action

GALLERY = 8


class Editor(Panel):
    name, title = "editor", "Grammar"

    side = "survey"  # or "rules"
    first_sample = 0
    renamed = ("", "")  # a document's key, and the file name that was typed for it
    surveyed: tuple[Space, Survey] | None = None  # the one on show

    def context(self, page: Page) -> dict[str, Any]:
        workspace, draft = self.workspace, self.workspace.draft
        buffer = draft.buffer
        analysis = analysed(text := buffer.text)
        shape, outputs = workspace.info.shape, workspace.info.outputs
        diagnostics = draft.grammar.check(shape, outputs) if draft.sound else analysis.diagnostics
        state = {
            "folder": digest(str(draft.folder)),
            "key": buffer.document.key,
            "document": buffer.document.model_dump(),
            "text": text,
            "diagnostics": [[*d.span, d.severity, d.message] for d in diagnostics[:200]],
            "words": completions(analysis),
        }
        return {
            "state": page.blob(json.dumps(state)),
            "diagnostics": diagnostics,
            "buffer": buffer,
            "sources": self.sources(),
            "file_name": self.target,
        } | (self.rules(page) if self.side == "rules" else self.survey(page))

    def sources(self) -> dict[str, list[tuple[str, str]]]:
        """What Open offers, under headings: each one's value and label."""
        draft, shipped = self.workspace.draft, shipped_grammars()
        files = {path.name for path in draft.folder.iterdir() if path.suffix.lower() == ".grammar"}
        files |= {draft.original.file} if draft.original.file else set()
        given = draft.original
        listed = given.file or (given.name in shipped and not given.owner)
        return {
            "With unsaved edits": [(one.key, self.label(one)) for one in unsaved(draft.folder)],
            "Files": [(file, file) for file in sorted(files)],
            "Shipped": [(name, name) for name in shipped],
            "Given": [] if listed else [(given.key, self.label(given))],
            "Replaced before it was saved": [
                (one.key, f"{one.name}, {time:%d %b %H:%M:%S}")
                for one, time in copies(draft.folder)
            ],
        }

    def label(self, document: Document) -> str:
        if not document.owner:
            return document.title
        here = document.owner == self.workspace.draft.key
        return f"{document.name}, of {'this' if here else 'another'} run"

    def rules(self, page: Page) -> dict[str, Any]:
        draft = self.workspace.draft
        if not draft.sound:
            return {"diagram": None}
        grammar = draft.grammar
        svg = page.slowly("rules", grammar, lambda: draw_rules(grammar))
        return {"diagram": svg and page.svg(svg)}

    def survey(self, page: Page) -> dict[str, Any]:
        """While the text has errors, the last survey stays."""
        if self.workspace.draft.sound:
            space, lengths = self.workspace.space, self.workspace.settings.lengths
            text = space.grammar.text  # since blames name its lines
            key: tuple = space, text, repr(lengths), own_layers()
            self.surveyed = page.slowly("survey", key, partial(with_survey, space, lengths))
        if not self.surveyed:
            return {"survey": None}
        space, found = self.surveyed
        key = space, len(found.valid), found.log_size, found.samples[0].genotype
        samples = list(enumerate(found.samples))
        start = self.first_sample % len(samples)
        return {
            "survey": found,
            "spreads": [
                page.plot(cost, key, lambda c, size, cost=cost: c.spread_chart(found, cost, size))  # type: ignore[misc]
                for cost in ("parameters", "flops")
            ],
            "gallery": samples[start : start + GALLERY],
            "family_of": family_of,
        }

    @property
    def target(self) -> str:
        """The file that Save writes."""
        document = self.workspace.draft.buffer.document
        key, typed = self.renamed
        if typed and key == document.key:
            return typed
        name = document.name.removesuffix(" (edited)")
        file = Buffer(document.model_copy(update={"file": name}), self.workspace.draft.folder)
        if document.owner and Path(name).exists() and file.saved != document.text:
            # The file of that name has changed since the run took its own copy.
            return f"{name.removesuffix('.grammar')}-{self.workspace.the_run.path.stem}.grammar"
        return document.file or (name if name.endswith(".grammar") else f"my-{name}.grammar")

    @action
    def write(self, text: str, author: str, typed: dict[str, Any] | None = None) -> None:
        """Take what the editor `author` holds. `typed` names its document, on show or not."""
        draft = self.workspace.draft
        if not typed:
            draft.write(text)
            return
        origin = Typed.model_validate(typed)
        if Buffer(origin.document, draft.folder).type(text, author, origin):
            self.workspace.notice = "This was edited elsewhere too. That text is kept under Open."

    @action
    def open(self, source: str) -> None:
        """`source` is a file, a shipped grammar, or the key of a document that Open offers."""
        draft = self.workspace.draft
        last, folder = draft.buffer, draft.folder
        known = [draft.original, *unsaved(folder), *(one for one, _ in copies(folder))]
        document = next((one for one in known if one.key == source), None)
        draft.open(document := document or Document.of(source, folder))
        if not self.view.home.run and not document.owner:
            self.view.home.draft.open(document)  # the next new run begins where she works
        self.workspace.notice = f"Opened {document.title}."
        if last.edited and last.document.key != document.key:
            self.workspace.notice += f" Your edits to {last.document.title} are kept under Open."

    @action
    def revert(self) -> None:
        draft = self.workspace.draft
        edited = draft.buffer.edited
        draft.revert()
        to = " to the run's own copy of its grammar" if draft.buffer.document.owner else ""
        self.workspace.notice = f"Reverted{to}." + " Your edits are kept under Open." * edited

    @action
    def take_theirs(self) -> None:
        self.workspace.draft.buffer.revert()
        self.workspace.notice = "This is the text on disk. Your edits are kept under Open."

    @action
    def keep_mine(self) -> None:
        self.workspace.draft.buffer.overrule_the_disk()
        self.workspace.notice = "Save will replace the file. Its present text is kept under Open."

    @action
    def rename(self, name: str) -> None:
        document, name = self.workspace.draft.buffer.document, name.strip()
        if name and name != document.file:
            name = name.removesuffix(".grammar") + ".grammar"
        self.renamed = document.key, name

    @action
    def save(self) -> None:
        draft, home = self.workspace.draft, self.view.home.draft
        buffer = draft.buffer
        saved = buffer.save(self.target).document
        if home is not draft and home.buffer.place == buffer.place:
            home.open(saved)  # so that the next new run has the text too
        draft.open(saved)
        self.renamed = "", ""
        self.workspace.notice = f"Saved as {saved.title}."

    @action
    def turn(self, side: str) -> None:
        self.side = side

    @action
    def more_samples(self) -> None:
        self.first_sample += GALLERY

    @action
    def inspect(self, index: int) -> None:
        if self.surveyed:
            space, found = self.surveyed
            genotype = found.samples[index].genotype
            self.workspace.chosen = Specimen(f"Sample {index + 1}", space, genotype)
            if self.view.has("inspect"):
                self.view.tab = "inspect"


def with_survey(space: Space, lengths: Lengths) -> tuple[Space, Survey]:
    return space, survey(space, lengths=lengths)


def completions(analysis: Analysis) -> dict[str, Any]:
    """The rules' names, and from the registry each kind with its keys and their values."""
    names = {kind: f"{op}:{kind.name}" for op, kinds in OPENERS.items() for kind in kinds.values()}
    return {
        "rules": {
            rule: sorted(names[kind] for kind in analysis.kinds_in_rule.get(rule, ()))
            for rule in analysis.rules
        },
        "kinds": {
            name: {"summary": kind.summary, "keys": [describe(key) for key in kind.keys]}
            for kind, name in names.items()
        },
    }


def describe(key: Key) -> dict[str, Any]:
    return {
        "name": key.name,
        "summary": key.summary,
        "options": key.options,
        "type": "float" if isinstance(key, Real) else "int",
    }
