"""The settings form, which the Evolve tab shows before a run and on request."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from markupsafe import Markup

from denser import Config, DenserError, glossary
from denser.runs.config import PRESETS
from denser.search import STRATEGIES
from denser.search.known import known_networks
from denser.search.setting import COMPUTER

from .. import form
from ..buffers import Buffer, Document
from ..page import Page, term
from ..workspace import devices
from .panel import Panel, action

# The words of the glossary that a beginner may not know, as they occur in the form's help texts.
TECHNICAL = re.compile(
    r"\b(augmentation|crossover|cross-validation|epoch|fitness|FLOPs|gene|generation|learning unit"
    r"|module|mutation|parameters|Pareto front|RMSE|skip connection|surrogate model|tournament"
    r"|unit|validation data|worker)s?\b",
    re.IGNORECASE,
)
TERMS = {name.lower(): name for name in glossary.DEFINITIONS}


def with_terms(page: Page, text: str) -> Markup:
    """Mark each technical word in `text` as a glossary term, unless the `page` already has it."""
    pieces, end = [], 0
    for match in TECHNICAL.finditer(text):
        name = TERMS.get(match[1].lower())
        if name and glossary.heading(name) not in page.terms:
            pieces += [text[end : match.start()], term(name, match[0])]
            end = match.end()
    return Markup().join([*pieces, text[end:]])  # this escapes the plain pieces


def configs() -> list[str]:
    """The presets, and the config files beside the notebook."""
    return [
        *PRESETS,
        *sorted(
            str(p) for kind in ("toml", "json", "yaml", "yml") for p in Path().glob(f"*.{kind}")
        ),
    ]


class SettingsForm(Panel):
    name = "settings"

    open_groups: frozenset[str] = frozenset()
    refused: tuple[str, str] = ("", "")  # the row whose last entry was refused, and the reason

    def context(self, page: Page) -> dict[str, Any]:
        space, settings = self.workspace.space, self.workspace.settings
        return {
            "has_known": settings.known and bool(known_networks(space)),
            "groups": form.groups(self.workspace),
            "device_group": COMPUTER,
            "with_terms": lambda text: with_terms(page, text),
            "strategy": STRATEGIES.get(self.workspace.settings.strategy),
            "configs": configs(),
            "devices": devices(),
            "changed": self.workspace.has_changes(with_grammar=not self.view.has("editor")),
        }

    def do(self, name: str, args: list[Any]) -> None:
        self.refused = "", ""
        super().do(name, args)

    def change(self, row: str, changes: Callable[[], dict[str, Any]]) -> None:
        """Store the result of `changes` in the draft, or show its error beside the `row`."""
        try:
            settings = changes()
        except DenserError as error:
            reason = re.sub(rf"^{re.escape(row)} cannot", "This cannot", str(error))
            self.refused = row, f"{reason} The setting keeps its value."
        else:
            self.workspace.draft.change(settings=settings)

    @action
    def fold(self, group: str) -> None:
        self.open_groups ^= {group}

    @action
    def set(self, name: str, text: str) -> None:
        self.change(name, lambda: form.with_entry(self.workspace, name, text))

    @action
    def set_objective(self, objective: str, ticked: bool) -> None:
        self.change("objectives", lambda: form.with_objective(self.workspace, objective, ticked))

    @action
    def set_device(self, device: str) -> None:
        self.workspace.train_on(device=device)

    @action
    def load_config(self, source: str) -> None:
        workspace, draft, config = self.workspace, self.workspace.draft, Config.load(source)
        buffer = draft.buffer
        if grammar := config.grammar:
            buffer = Buffer(Document.of(grammar, draft.folder), draft.folder)
        buffer.replace(config.with_structure(buffer.saved if grammar else buffer.text))
        draft.open(buffer.document)
        draft.change(settings=config.settings)
        workspace.notice = " ".join([f"Loaded the settings of {source}.", *config.notes])
        if (evaluator := config.arguments.evaluator) and not workspace.evaluator:
            workspace.notice += f' To use its evaluator, start with Lab(evaluator="{evaluator}").'
        if (data := config.arguments.data) and workspace.data:
            options = config.options.model_dump() | {"seed": config.arguments.split_seed or 0}
            workspace.later(f"Loading {data}", lambda: workspace.load_data(data, **options))

    @action
    def reset(self) -> None:
        """Undo all changes. Without an editor, only a config can have changed the grammar."""
        self.workspace.discard(with_grammar=not self.view.has("editor"))
