"""The grammar editor, with a survey of the grammar's networks beside it."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from denser import DenserError, Space
from denser.figures.network import family_of
from denser.figures.rules import draw_rules
from denser.genotype import Lengths
from denser.grammar import Analysis, read_source, shipped_grammars
from denser.layers import OPENERS, Key, own_layers
from denser.layers.keys import Real
from denser.search import Survey, survey

from ..draft import analysed
from ..page import Page
from ..workspace import Specimen
from .panel import Panel, action

GALLERY = 8


class Editor(Panel):
    name, title = "editor", "Grammar"

    side = "survey"  # or "rules"
    first_sample = 0
    file_name: str | None = None
    surveyed: tuple[Space, Survey] | None = None  # the one on show

    def context(self, page: Page) -> dict[str, Any]:
        workspace, draft = self.workspace, self.workspace.draft
        analysis = analysed(draft.text)
        shape, outputs = workspace.info.shape, workspace.info.outputs
        diagnostics = draft.grammar.check(shape, outputs) if draft.sound else analysis.diagnostics
        state = {
            "draft": draft.key,
            "revision": draft.revision,
            "author": draft.author,
            "text": draft.text,
            "diagnostics": [[*d.span, d.severity, d.message] for d in diagnostics[:200]],
            "words": completions(analysis),
        }
        return {
            "state": page.blob(json.dumps(state)),
            "diagnostics": diagnostics,
            "sources": [*shipped_grammars(), *sorted(map(str, Path().glob("*.grammar")))],
            "file_name": self.target,
        } | (self.rules(page) if self.side == "rules" else self.survey(page))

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
        name = self.workspace.draft.name.removesuffix(" (edited)")
        return self.file_name or (name if name.endswith(".grammar") else f"my-{name}.grammar")

    @action
    def write(self, text: str, author: str) -> None:
        self.workspace.draft.write(text, author)

    @action
    def open(self, source: str) -> None:
        self.workspace.draft.write(text := read_source(source))
        self.workspace.draft.change(name=source, on_disk=text)
        self.file_name = None
        self.workspace.notice = f"Opened {source}. Undo brings the last text back."

    @action
    def revert(self) -> None:
        self.workspace.draft.change(name=None)
        self.workspace.draft.write(self.workspace.draft.original)

    @action
    def rename(self, name: str) -> None:
        self.file_name = (
            name.strip().removesuffix(".grammar") + ".grammar" if name.strip() else None
        )

    @action
    def save(self) -> None:
        draft, path = self.workspace.draft, Path(self.target)
        own = draft.original if path.name == draft.original_name else None
        if path.exists() and read_source(path) not in (draft.saved.on_disk, own):
            raise DenserError(f"{path} holds another grammar. Choose another name.")
        try:
            path.write_text(draft.text, "utf-8")
        except OSError as error:
            raise DenserError(f"Cannot write {path}: {error.strerror}.") from None
        draft.change(name=str(path), on_disk=draft.text)
        self.workspace.notice = f"Saved as {path}."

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
