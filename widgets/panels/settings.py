"""The settings form, which the Evolve tab shows before a run and on request."""

from pathlib import Path
from typing import Any

from denser import Config
from denser.runs.config import PRESETS
from denser.search import STRATEGIES

from .. import form
from ..buffers import Buffer, Document
from ..page import Page
from ..workspace import devices
from .panel import Panel, action


def configs() -> list[str]:
    return [
        *PRESETS,
        *sorted(
            str(p) for kind in ("toml", "json", "yaml", "yml") for p in Path().glob(f"*.{kind}")
        ),
    ]


class SettingsForm(Panel):
    name = "settings"

    def context(self, page: Page) -> dict[str, Any]:
        return {
            "fields": form.fields(self.workspace),
            "strategy": STRATEGIES.get(self.workspace.settings.strategy),
            "configs": configs(),
            "devices": devices(),
            "changed": self.workspace.has_changes(with_grammar=not self.view.has("editor")),
        }

    @action
    def set(self, name: str, text: str) -> None:
        self.workspace.draft.change(settings=form.with_entry(self.workspace, name, text))

    @action
    def set_device(self, device: str) -> None:
        self.workspace.train_on(device=device)

    @action
    def load_config(self, source: str) -> None:
        workspace, draft, config = self.workspace, self.workspace.draft, Config.load(source)
        buffer = draft.buffer
        if grammar := config.arguments.grammar:
            buffer = Buffer(Document.of(grammar, draft.folder), draft.folder)
        buffer.replace(config.with_structure(buffer.saved if grammar else buffer.text))
        draft.open(buffer.document)
        draft.change(settings=config.settings)
        workspace.notice = " ".join([f"Took the settings of {source}.", *config.notes])
        if (evaluator := config.arguments.evaluator) and not workspace.evaluator:
            workspace.notice += f' For its evaluator, begin with Lab(evaluator="{evaluator}").'
        if (data := config.arguments.data) and workspace.data:
            options = config.options.model_dump()
            workspace.later(f"Loading {data}", lambda: workspace.load_data(data, **options))

    @action
    def reset(self) -> None:
        """Take the settings back. Without an editor, only a config can have changed the grammar."""
        self.workspace.discard(with_grammar=not self.view.has("editor"))
