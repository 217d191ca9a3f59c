"""The stepper: one generation at a time, phase by phase, with the settings and branching."""

from typing import Any, NamedTuple, get_args

from denser import Data, Settings
from denser.data.data import NAMED

from ..page import Page
from .panel import Panel, Rows, action


class Field(NamedTuple):
    """One row of the settings form."""

    name: str
    value: Any
    help: str
    options: tuple[str, ...]
    changed: bool


class Evolve(Panel):
    name, title = "evolve", "Evolve"

    form = False  # whether the settings stand in place of the population

    def context(self, page: Page) -> dict[str, Any]:
        workspace, run = self.workspace, self.workspace.run
        if not run or not run.individuals:
            return {"begun": False, "fields": self.fields(), "data_sets": list(NAMED)}

        members = run.population(workspace.generation)
        bred = any(one.origin.kind == "bred" for one in members)
        phases = ("select", "cross", "mutate", "evaluate") if bred else ("sample", "evaluate")
        latest = workspace.generation == len(run.history.generations) - 1
        reached = run.phase if latest and run.phase in phases else "evaluate"
        evaluator = run.evolution.evaluator
        jobs = dict(evaluator.running) if evaluator else {}
        return self.selection(page) | {
            "begun": True,
            "fields": self.fields() if self.form else [],
            "rows": Rows.of(members, self.first_row),
            "phases": phases,
            "shown": phases[: phases.index(reached) + 1],
            "jobs": {one.id: job for job, one in jobs.items() if job.worker is not None},
            "fitness": page.plot(
                "fitness",
                (run.description.uid, run.history.version),
                lambda charts, size: charts.fitness_chart(run, size),
                workspace.individual,
            ),
        }

    def fields(self) -> list[Field]:
        values, changed = self.workspace.settings.model_dump(), self.workspace.draft.saved.settings
        return [
            Field(
                name,
                values[name],
                field.description or "",
                tuple(option for option in get_args(field.annotation) if isinstance(option, str)),
                name in changed,
            )
            for name, field in Settings.model_fields.items()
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
    def set_data(self, name: str) -> None:
        def load() -> None:
            self.workspace.data = Data.load(name)
            self.workspace.draft.change(data=name)

        self.workspace.later(f"Loading {name}", load)

    @action
    def discard(self) -> None:
        self.workspace.draft.change(settings={})

    @action
    def branch(self, hand_picked: bool) -> None:
        workspace = self.workspace
        workspace.later("Branching", lambda: self.view.switch_to(workspace.branch(hand_picked)))
