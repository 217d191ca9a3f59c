"""The stepper: one generation at a time, phase by phase, with the settings and branching."""

from pathlib import Path
from typing import Any, NamedTuple

from denser import Config, Settings
from denser.runs.config import PRESETS
from denser.search import STRATEGIES
from denser.training import METRICS

from ..buffers import Buffer, Document
from ..page import Page
from ..workspace import devices
from .panel import Panel, Rows, action


class Field(NamedTuple):
    """One row of the settings form."""

    name: str
    value: Any
    help: str
    options: tuple[str, ...]
    changed: bool


def configs() -> list[str]:
    return [
        *PRESETS,
        *sorted(str(p) for kind in ("toml", "json") for p in Path().glob(f"*.{kind}")),
    ]


class Evolve(Panel):
    name, title = "evolve", "Evolve"

    form = False  # whether the settings stand in place of the population

    def context(self, page: Page) -> dict[str, Any]:
        workspace, run = self.workspace, self.workspace.run
        if not run or not run.individuals:
            return {
                "begun": False,
            } | self.form_context()

        members = run.population(workspace.generation)
        phases = run.phases(workspace.generation)
        latest = workspace.generation == len(run.history.generations) - 1
        reached = run.phase if latest and run.phase in phases else "evaluate"
        evaluator = run.evolution.evaluator
        jobs = dict(evaluator.running) if evaluator else {}
        return self.selection(page) | {
            "begun": True,
            **(self.form_context() if self.form else {}),
            "rows": Rows.of(members, self.first_row),
            "phases": phases,
            "shown": phases[: phases.index(reached) + 1],
            "jobs": {due.individual.id: job for job, due in jobs.items() if job.worker is not None},
            "fitness": page.plot(
                "fitness",
                (run.description.uid, run.history.version),
                lambda charts, size: charts.fitness_chart(run, size),
                workspace.individual,
            ),
        }

    def form_context(self) -> dict[str, Any]:
        return {"fields": self.fields(), "configs": configs(), "devices": devices()}

    def fields(self) -> list[Field]:
        changed, outputs = self.workspace.draft.saved.settings, self.workspace.info.outputs
        suitable = [m.name for m in METRICS.values() if m.for_classes in (None, outputs > 1)]
        choices = {
            "strategy": tuple(STRATEGIES),
            "fitness": tuple(suitable),
            "flip": ("False", "True"),
            "lengths": ("short", "full"),
        }
        described = Settings.model_fields
        return [
            Field(
                name,
                value,
                described[name].description or "",
                choices.get(name, ()),
                name in changed,
            )
            for name, value in self.workspace.settings.in_use.items()
        ]

    @action
    def rewind(self, generation: str) -> None:
        latest = len(self.workspace.the_run.history.generations) - 1
        self.workspace.rewound = max(int(generation), 0) if int(generation) < latest else None

    @action
    def show_form(self, shown: bool) -> None:
        self.form = shown

    @action
    def set(self, name: str, text: str) -> None:
        """An empty field, or the original value, takes the change back."""
        workspace = self.workspace
        changed = {key: old for key, old in workspace.draft.saved.settings.items() if key != name}
        if text.strip():
            value = getattr(Settings.read({name: text.strip()}), name)
            if value != getattr(Settings.read(workspace.original_settings), name):
                changed[name] = value
        workspace.draft.change(settings=changed)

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
        if (data := config.arguments.data) and not workspace.run:
            options = config.options.model_dump()
            workspace.later(f"Loading {data}", lambda: workspace.load_data(data, **options))

    @action
    def discard(self) -> None:
        self.workspace.draft.change(settings={})

    @action
    def branch(self, hand_picked: bool) -> None:
        workspace = self.workspace
        workspace.later("Branching", lambda: self.view.switch_to(workspace.branch(hand_picked)))
