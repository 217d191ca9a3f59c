"""The stepper: one generation at a time, phase by phase, with the settings and branching."""

from typing import Any

from denser import Individual

from ..page import Page, Plot
from .panel import Panel, action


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
            return {"begun": False, "settings": self.view.panels["settings"].draw(page)}

        members = run.population(workspace.generation)
        phases = run.phases(workspace.generation)
        latest = workspace.generation == run.latest_generation
        reached = run.phase if latest and run.phase in phases else "evaluate"
        jobs = run.activity.jobs
        return self.selection(page) | {
            "begun": True,
            "settings": self.form and self.view.panels["settings"].draw(page),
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

    @action
    def rewind(self, generation: str) -> None:
        latest = self.workspace.the_run.latest_generation
        self.workspace.rewound = max(int(generation), 0) if int(generation) < latest else None

    @action
    def show_form(self, shown: bool) -> None:
        self.form = shown
