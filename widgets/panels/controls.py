"""The frame around every panel: tabs, Step and Play, the choice of run, and the status line."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from denser import DenserError, Run
from denser.store.database import FILE
from denser.training import backend_name
from denser.wording import counted, duration
from denser.workers import unused_gpu

from ..page import Page
from ..workspace import Workspace
from .data import DataSet
from .evolve import Evolve
from .panel import Panel, action

BACKENDS = {"tensorflow": "TensorFlow", "torch": "PyTorch", "jax": "JAX"}
DISMISSED: set[str] = set()  # advice that no widget of this kernel shows again

AFTER_PHASE = {
    "sample": "the networks are sampled.",
    "select": "selection is done.",
    "cross": "crossover is done.",
    "mutate": "mutation is done.",
}


class Controls(Panel):
    name = "controls"

    help_is_open = False

    def context(self, page: Page) -> dict[str, Any]:
        workspace, view = self.workspace, self.view
        evolves = view.has("evolve")
        edits = workspace.edits if evolves else []
        in_form = view.tab == "evolve" and self.evolve_tab.part == "settings"
        picks = view.tab == "evolve" and workspace.ticked
        return {
            "status": self.status(),
            "folders": self.folders(),
            "edits": edits,
            "code_edits": workspace.code_edits,
            "stem_note": workspace.stem_note if view.tab in ("data", "editor", "evolve") else "",
            "offers_branch": workspace.run and (edits or in_form or picks),
            "others": workspace.others_training if evolves else [],
        }

    @property
    def evolve_tab(self) -> Evolve:
        """The Evolve tab of this widget. Only a widget that has one can evolve a run."""
        return cast(Evolve, self.view.panels[Evolve.name])

    def folders(self) -> list[str]:
        """The names of the runs in the same folder as this one."""
        if not self.view.has("evolve"):
            return []
        names = (file.parent.name for file in self.workspace.folder.glob(f"*/{FILE}"))
        return sorted(names, key=lambda name: (len(name), name))

    def status(self) -> str:
        """The sentence in the status line: what is happening, or what to do next."""
        workspace, run = self.workspace, self.workspace.run
        if tasks := list(workspace.tasks):
            return f"{tasks[0]}…"
        if run and run.playing:
            jobs = run.activity.jobs.values()
            if jobs and all(job.progress and job.progress.in_stem for job in jobs):
                return "The stem is computing the features of the images. This happens only once…"
            about = workspace.generation_seconds
            pace = f" A generation should take about {duration(about)} here." if about else ""
            return describe_training(run) + pace
        if notice := workspace.notice or self.view.panels[self.view.tab].status():
            return notice
        if not run or not run.individuals:
            if self.view.has("evolve"):
                verb = "train" if workspace.evaluator_info.trains else "score"
                initial = len(workspace.settings.initial)
                given = f" It includes {counted(initial, 'initial network')}." if initial else ""
                return f"Press Step to sample and {verb} the first generation.{given}"
            return f"Networks for {workspace.info}."
        if training := sum(bool(one.job) for one in run.retrainings):
            return f"Retraining {counted(training, 'network')}."
        if run.activity.ending:
            return run.activity.ending
        return describe_progress(run, has_buttons=self.view.has("evolve"))

    @action
    def open_tab(self, name: str) -> None:
        if self.view.has(name):
            self.view.tab = name

    @action
    def show_help(self, shown: bool) -> None:
        self.help_is_open = shown

    @action
    def dismiss(self) -> None:
        """Any action clears the error."""

    @property
    def gpu_advice(self) -> str:
        """How to use a GPU that is present but unused, until the user dismisses this."""
        advice = unused_gpu() if self.workspace.evaluator_info.trains else ""
        return "" if advice in DISMISSED else advice

    @action
    def dismiss_gpu_advice(self) -> None:
        DISMISSED.add(unused_gpu())

    @action
    def fold(self, structure: int, block: int) -> None:
        self.view.folds.toggle(structure, block)

    @action
    def select(self, individual: int, stay: bool = False) -> None:
        self.workspace.select(individual, stay)

    @action
    def set_rival(self, rival: str) -> None:
        self.workspace.rival = rival

    @action
    def set_episode(self, number: str) -> None:
        self.workspace.episode = int(number)

    @action
    def select_best(self) -> None:
        self.workspace.chosen = self.workspace.rewound = None

    @action
    def tick(self, individual: int, on: bool) -> None:
        others = [id for id in self.workspace.ticked if id != individual]
        self.workspace.ticked = [*others, individual] if on else others

    @action
    def retrain(self, individual: int) -> None:
        self.view.panels["bench"].do("retrain", [individual])
        self.view.tab = "bench"

    @action
    def test(self, individual: int) -> None:
        run = self.workspace.the_run
        if run.description.evaluator.plays:  # Its episodes take some seconds.
            self.workspace.later(f"Testing #{individual}", partial(run.test, individual))
        else:
            run.test(individual)

    @action
    def open_run(self, name: str) -> None:
        self.view.switch_to(Run.open(self.workspace.folder / name) if name else None)

    @action
    def step(self) -> None:
        self.evolve(lambda run: run.play(run.generations + 1), "population")

    @action
    def step_phase(self) -> None:
        """Show the next phase. Only at the end of the history does that make the run go on."""
        if not self.evolve_tab.replay_next_phase():
            run, part = self.workspace.run, self.evolve_tab.part
            is_under_way = run and run.individuals and run.phase != "evaluate"
            stays = is_under_way and part == "population"
            self.evolve(lambda run: run.step_phase(wait=False), part if stays else "child")

    @action
    def play(self) -> None:
        self.evolve(Run.play, "population")

    @action
    def pause(self) -> None:
        self.workspace.the_run.pause()

    @action
    def stop(self) -> None:
        """Stop this run, and any other run in the same folder that is still training."""
        if self.workspace.run:
            self.workspace.run.stop()
        for run in self.workspace.others_training:
            run.stop()
            for retraining in run.retrainings:
                retraining.cancel()

    @action
    def branch(self, hand_picked: bool) -> None:
        self.go_on_in("Branching", partial(self.workspace.branch, hand_picked))

    @action
    def start_again(self) -> None:
        self.go_on_in("Making a new run", self.workspace.start_again)

    def go_on_in(self, label: str, make: Callable[[], Run]) -> None:
        """Make another run in the background, and show it."""
        self.require_sound_grammar()

        def work() -> None:
            self.view.switch_to(make())
            self.view.tab = "evolve"

        self.workspace.later(label, work)

    @action
    def discard(self) -> None:
        self.workspace.discard(with_grammar=True)

    @action
    def back(self) -> None:
        self.view.go_back()

    def require_sound_grammar(self) -> None:
        if not self.workspace.draft.sound:
            self.open_tab("editor")
            raise DenserError("The grammar has errors. Fix them, or press Revert.")

    def evolve(self, go: Callable[[Run], object], part: str) -> None:
        """Call `go` on the run, and watch it in a `part` of the Evolve tab.

        If there is no run yet, it is made first. Later edits only apply to a branch.
        """
        workspace, view = self.workspace, self.view
        if not workspace.run:
            if isinstance(data_tab := self.view.panels.get("data"), DataSet):
                data_tab.require_loaded_data()
            self.require_sound_grammar()
        elif workspace.run.is_packed:
            raise DenserError(
                "A run in a zip file cannot be changed. Start a branch to continue it."
            )
        elif workspace.run.playing:
            return
        if view.tab != "explore":  # the charts of Explore also show the run's progress
            view.tab = "evolve"
        self.evolve_tab.follow_run(part)

        def work() -> None:
            run = workspace.run or workspace.create()
            shown = Workspace.of(run)
            shown.rewound = None
            try:
                if not shown.generation_seconds and run.seems_long(1):
                    shown.generation_seconds = run.estimate(run.generations + 1)
                go(run)
            finally:
                if run is not workspace.run:
                    view.switch_to(run)
                    self.evolve_tab.follow_run(part)

        workspace.later("Starting", work)


def describe_progress(run: Run, has_buttons: bool) -> str:
    """Say where an idle run stands, and what to press if the widget `has_buttons` to evolve it."""
    generation = f"Generation {run.latest_generation}"
    if run.phase in AFTER_PHASE:
        text = f"{generation}: {AFTER_PHASE[run.phase]}"
        return f"{text} Press Next phase." if has_buttons else text
    if waiting := len(run.pending):
        text = f"{generation} has {counted(waiting, 'network')} still to evaluate."
        return f"{text} Press Step." if has_buttons else text
    text = f"{generation} is finished."
    if run.description.has_several_objectives:
        text += f" The Pareto front has {counted(len(run.front), 'network')}."
    elif best := run.best_so_far:
        text += f" Best so far: #{best.id}, {run.objective.title} {best.shown}."
    if run.settings.seconds:
        text += " Training is limited by time, so this run is not exactly repeatable."
    return text


def describe_training(run: Run) -> str:
    """Say what a run is doing while it evolves."""
    activity = run.activity
    if activity.stopping.is_set():
        return "Stopping…"
    if not run.description.evaluator.trains:
        scored = counted(run.evaluations, "network")
        return f"Generation {run.latest_generation}: the run has scored {scored}."
    if not (jobs := activity.jobs.values()):
        return "Making the next generation…"
    if all(job.worker is None for job in jobs):
        if any(one.job for one in run.retrainings):
            return "Waiting for a retraining to finish…"
        return f"Loading {BACKENDS[backend_name()]}. This happens only once…"
    size, left = len(run.population()), activity.seconds_left
    state = f"{size - len(run.pending)} of {size} networks trained"
    if not run.pending:
        state = "the most promising networks are being trained for longer"
    return (
        f"Generation {run.latest_generation}: {state}"
        + (f", about {duration(left)} left." if left else ".")
        + (" Then it pauses." if activity.pausing.is_set() else "")
    )
