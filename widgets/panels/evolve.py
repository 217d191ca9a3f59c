"""The Evolve tab, with its three views: the population, the making of one child, and settings."""

from typing import Any

from denser import Individual
from denser.analysis.statistics import FamilyRecord
from denser.network.phenotype import layer_names
from denser.search import STRATEGIES
from denser.search.known import known_networks

from .. import one_child
from ..page import Page, Plot
from ..starting_weights import inherited_layers
from .panel import Panel, action


class Evolve(Panel):
    name, title = "evolve", "Evolve"

    part = "population"  # or "child" or "settings"
    replayed: tuple[int, str] | None = None  # the generation and the phase, during a replay

    def context(self, page: Page) -> dict[str, Any]:
        workspace, run = self.workspace, self.workspace.run
        if not run or not run.individuals:
            return {"begun": False, "settings": self.view.panels["settings"].draw(page)}
        shared = {"begun": True, "phases": run.phases(workspace.generation), "done": self.done}
        if self.part == "settings":
            return shared | {"settings": self.view.panels["settings"].draw(page)}
        jobs = {id: job for id, job in run.activity.jobs.items() if job.worker is not None}
        details = self.child_context(page) if self.part == "child" else self.table_context(page)
        return shared | details | {"jobs": jobs}

    # The population

    def table_context(self, page: Page) -> dict[str, Any]:
        """The chart, the table of one generation, and the card of the selected network."""
        run = self.workspace.the_run
        members = run.population(self.workspace.generation)
        return self.selection(page) | {
            "rows": self.rows_around_selection(members),
            "expects": any(member.expected is not None for member in members),
            "depths_differ": len({member.layers for member in members}) > 1,
            "augmentations": lambda member: layer_names(member.phenotype, "augment"),
            "families": self.families(),
            "strategy": STRATEGIES.get(run.settings.strategy),
            "measured": next(iter(run.description.measurements), None),
            "archive": self.heat_map(page, self.workspace.generation)
            if run.description.axes
            else None,
            "front": self.front_plot(page, self.workspace.generation),
            "fitness": page.plot(
                "fitness",
                run.version,
                lambda charts, size: charts.fitness_chart(run, size),
                self.workspace.individual,
            ),
        }

    def families(self) -> list[FamilyRecord]:
        """The rival network families, for a grammar that is broad enough for known networks."""
        run = self.workspace.the_run
        found = run.statistics.families() if known_networks(run.space) else []
        return found if len(found) > 1 else []

    def front_plot(self, page: Page, generation: int) -> Plot | None:
        """For a run with several objectives: its Pareto front after this `generation`."""
        run, one = self.workspace.the_run, self.workspace.individual
        if not run.description.has_several_objectives:
            return None
        return page.plot(
            "front",
            (run.version, generation),
            lambda charts, size: charts.front_chart(run, size, generation),
            one if one and one.generation <= generation else None,
        )

    # One child

    @property
    def done(self) -> tuple[str, ...]:
        """The phases that the displayed generation has reached."""
        run, generation = self.workspace.the_run, self.workspace.generation
        phases = run.phases(generation)
        if generation == run.latest_generation and (reached := run.phase) in phases:
            return phases[: phases.index(reached) + 1]
        return phases

    @property
    def phase(self) -> str:
        """The phase that the One child view shows."""
        done, generation = self.done, self.workspace.generation
        return next((phase for phase in done if self.replayed == (generation, phase)), done[-1])

    def child_context(self, page: Page) -> dict[str, Any]:
        """The selected child of the displayed generation, or else a good example."""
        workspace, run = self.workspace, self.workspace.the_run
        children = one_child.children_of(run.population(workspace.generation))
        chosen = workspace.chosen and workspace.chosen.individual
        child: Individual = (
            chosen if chosen and chosen in children else one_child.best_example(run, children)
        )
        phase, graph = self.phase, None
        if phase == "evaluate":
            graph = page.network(child.network, inherited=inherited_layers(child))
        return one_child.PHASES[phase](run, child) | {
            "phase": phase,
            "child": child,
            "children": children,
            "strategy": STRATEGIES.get(run.settings.strategy),
            "graph": graph,
        }

    def status(self) -> str:
        """Say so if the One child view shows a phase that the run has already left behind."""
        run, generation = self.workspace.run, self.workspace.generation
        if self.part != "child" or not run or not run.individuals:
            return ""
        if generation == run.latest_generation and self.phase == self.done[-1]:
            return ""
        return f"This is a replay of generation {generation}. Press Next phase to continue it."

    def follow_run(self, part: str) -> None:
        """Show the run's latest phase, in this `part` of the tab."""
        self.part, self.replayed = part, None

    def replay_next_phase(self) -> bool:
        """Show the next phase if the run has already been through it, and say whether it had."""
        workspace, run = self.workspace, self.workspace.run
        if not run or not run.individuals or self.part != "child":
            return False
        if self.phase != self.done[-1]:
            self.show_phase(self.done[self.done.index(self.phase) + 1])
        elif workspace.generation < run.latest_generation:
            workspace.show_generation(workspace.generation + 1)
            self.show_phase(self.done[0])
        else:
            return False
        return True

    @action
    def show_part(self, part: str) -> None:
        """Switch the view. A finished generation is replayed from its first phase."""
        self.follow_run(part)
        if part == "child" and self.done[-1] == "evaluate":
            self.show_phase(self.done[0])

    @action
    def show_phase(self, phase: str) -> None:
        """Show a `phase`. From the latest one onwards, the view follows the run."""
        is_latest = phase == self.done[-1]
        self.replayed = None if is_latest else (self.workspace.generation, phase)

    @action
    def show_child(self, child: int | str) -> None:
        """Show how a `child` was made, from whichever tab asks."""
        self.workspace.select(int(child))
        if (self.view.tab, self.part) != (self.name, "child"):
            self.view.tab = self.name
            self.show_part("child")

    @action
    def rewind(self, generation: str) -> None:
        """Show another `generation`. The One child view stays on the same phase."""
        phase = self.phase
        self.workspace.show_generation(int(generation))
        self.show_phase(phase)
