"""The stepper: one generation at a time, phase by phase, with the settings and branching."""

from pathlib import Path
from typing import Any

from denser import Config, Individual
from denser.runs.config import PRESETS
from denser.search import STRATEGIES

from .. import form
from ..buffers import Buffer, Document
from ..page import Page, Plot
from ..workspace import devices
from .panel import Panel, action


def configs() -> list[str]:
    return [
        *PRESETS,
        *sorted(
            str(p) for kind in ("toml", "json", "yaml", "yml") for p in Path().glob(f"*.{kind}")
        ),
    ]


def select_width(members: list[Individual]) -> int:
    """The pixels that a row's tournaments need. Larger ones go on in a second line."""
    entrants = max(sum(len(t.entrants) for t in one.origin.tournaments) for one in members)
    chip = max(8 + 7 * len(str(members[0].id)), 20)
    return min(max(entrants * chip + 34, 136), 270)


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
        latest = workspace.generation == run.latest_generation
        reached = run.phase if latest and run.phase in phases else "evaluate"
        jobs = run.activity.jobs
        return self.selection(page) | {
            "begun": True,
            **(self.form_context() if self.form else {}),
            "rows": self.rows_around_selection(members),
            "phases": phases,
            "select_width": select_width(members),
            "expects": any(member.expected is not None for member in members),
            "shown": phases[: phases.index(reached) + 1],
            "jobs": {id: job for id, job in jobs.items() if job.worker is not None},
            "front": self.front_plot(page, workspace.generation),
            "fitness": page.plot(
                "fitness",
                run.version,
                lambda charts, size: charts.fitness_chart(run, size),
                workspace.individual,
            ),
        }

    def front_plot(self, page: Page, generation: int) -> Plot | None:
        """For a run with several objectives: its front after the generation on show."""
        run, one = self.workspace.the_run, self.workspace.individual
        if not run.description.has_several_objectives:
            return None
        return page.plot(
            "front",
            (run.version, generation),
            lambda charts, size: charts.front_chart(run, size, generation),
            one if one and one.generation <= generation else None,
        )

    def form_context(self) -> dict[str, Any]:
        return {
            "fields": form.fields(self.workspace),
            "strategy": STRATEGIES.get(self.workspace.settings.strategy),
            "configs": configs(),
            "devices": devices(),
            "changed": self.workspace.has_changes(with_grammar=not self.view.has("editor")),
        }

    @action
    def rewind(self, generation: str) -> None:
        latest = self.workspace.the_run.latest_generation
        self.workspace.rewound = max(int(generation), 0) if int(generation) < latest else None

    @action
    def show_form(self, shown: bool) -> None:
        self.form = shown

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
