"""The retrain bench: longer trainings side by side, and then the test."""

from contextlib import suppress
from typing import Any, NamedTuple

from denser import Data, DenserError, Ensemble, Individual, Retraining, Run
from denser.data import NAMED
from denser.figures.pictures import data_uri, picture, sketch
from denser.retraining import Spread, TestReport
from denser.retraining.recipe_choice import usual_epochs
from denser.training import DEFAULT_RECIPE, RECIPE_NAMES

from ..page import Page
from ..workspace import devices
from .panel import action, number
from .use import Using

CANDIDATES = 12
CURVES = 8
FILTERS = 10
LARGEST = {"epochs": 100_000, "seeds": 10}
COPIES = 10  # of each example, in a test with augmentation


class Glimpse(NamedTuple):
    """Pictures of one validation example on its way through the convolutions."""

    example: int
    image: str
    layers: list[tuple[int, list[str], list[str]]]  # each one's index, filters and feature maps


class Report(NamedTuple):
    ensemble: Ensemble  # of one retraining, or of several
    copies: int
    test: TestReport
    spreads: dict[str, Spread]


class Bench(Using):
    name, title = "bench", "Retrain"

    epochs, seeds, recipe, device, data = 0, 1, DEFAULT_RECIPE, "auto", ""
    talk = False  # whether the talk's network is ticked
    measure = "validation"
    together: frozenset[int] = frozenset()  # retrainings that are ticked for an ensemble
    removing: int | None = None  # the retraining whose removal waits for a confirmation
    report: Report | None = None
    mistakes: tuple[str, ...] = ()
    glimpse: Glimpse | None = None
    best: tuple[object, list[Individual]] = None, []  # at that version of the run
    timed: tuple[object, float] = None, 0  # the plan that was last timed, and its seconds

    def context(self, page: Page) -> dict[str, Any]:
        workspace, run = self.workspace, self.workspace.run
        if not run or not run.best_so_far:
            return {"begun": False}
        if self.using:
            return {"begun": True} | self.use_context()
        ticked = [one for one in run.retrainings if one.id in self.together]
        latest, measure = self.on_the_chart(run, ticked), self.measure
        drawn = tuple((one.id, one.status, *one.curve[-1:]) for one in latest)
        key = run.description.uid, measure, drawn
        chosen = workspace.ticked or ([] if self.talk else [(workspace.individual or run.best).id])
        networks: list[int | str] = [*chosen, *["talk"] * self.talk]
        estimate = None
        if not (self.talk or self.data):
            estimate = run.guess_retraining(*chosen, epochs=self.length, seeds=self.seeds)
        if self.timed[0] == (networks, self.seeds, self.plan):
            estimate = self.timed[1]
        return {
            "begun": True,
            "candidates": self.candidates(run),
            "chosen": networks,
            "estimate": estimate,
            "epochs": self.length,
            "recipes": RECIPE_NAMES,
            "data_sets": NAMED,
            "own_data": run.data_name,
            "devices": devices(),
            "ticked": ticked,
            "spreads": validation_spreads(ticked),
            "ensembles": [test for test in run.tests if test.members[1:]],
            "result": run.result,
            "one_metric": all(one.record.objective == run.objective for one in run.retrainings),
            "copies": COPIES,
            "curves": page.plot("curves", key, lambda c, s: c.curves_chart(latest, measure, s)),
        }

    def on_the_chart(self, run: Run, ticked: list[Retraining]) -> list[Retraining]:
        """The latest retrainings on one data set: that of the last one ticked, or else made."""
        data = [one.record.data.fingerprint for one in ticked or run.retrainings][-1:]
        return [one for one in run.retrainings if one.record.data.fingerprint in data][-CURVES:]

    @property
    def length(self) -> int:
        """The epochs that were typed, or else the usual ones for the selected network."""
        workspace, run = self.workspace, self.workspace.the_run
        one = run[workspace.ticked[0]] if workspace.ticked else workspace.individual
        return self.epochs or usual_epochs(run.description, one, workspace.info, self.recipe)

    @property
    def plan(self) -> dict[str, Any]:
        device = None if self.device == "auto" else self.device
        plan = {"epochs": self.epochs or None, "recipe": self.recipe, "data": self.data or None}
        return plan | {"device": device, "wait": False}

    def candidates(self, run: Run) -> list[Individual]:
        """The fittest distinct networks or the front, and any that is ticked or selected."""
        own = [*map(run.__getitem__, self.workspace.ticked), self.workspace.individual or run.best]
        if self.best[0] != (version := run.version):
            several = run.description.has_several_objectives
            self.best = version, run.front if several else run.fittest(CANDIDATES)
        return sorted({*self.best[1], *own}, key=run.rank)

    def retraining(self, id: int) -> Retraining:
        return self.workspace.the_run.retraining(id)

    @action
    def set(self, name: str, text: str) -> None:
        if (name, text) == ("epochs", ""):
            self.epochs = 0
        elif name in ("epochs", "seeds"):
            setattr(self, name, min(max(number(text, name.title(), whole=True), 1), LARGEST[name]))
        elif name in ("recipe", "device", "data", "talk"):
            setattr(self, name, text)

    @action
    def set_measure(self, measure: str) -> None:
        self.measure = "loss" if measure == "loss" else "validation"

    @action
    def retrain(self, *networks: int | str) -> None:
        run, plan, self.report, self.using = self.workspace.the_run, self.plan, None, None

        def queue() -> None:
            plan["data"] = plan["data"] and Data.load_like(run.description.data, plan["data"])
            for network in networks * self.seeds:
                name = network if isinstance(network, str) else f"#{network}"
                used = [one.record.seed for one in run.retrainings if one.record.name == name]
                run.retrain(network, seed=max(used, default=-1) + 1, **plan)

        self.workspace.later("Queueing", queue)

    @action
    def time(self, *networks: int | str) -> None:
        run, seeds, plan = self.workspace.the_run, self.seeds, self.plan

        def measure() -> None:
            seconds = run.estimate_retraining(*networks, seeds=seeds, **plan)
            self.timed = ([*networks], seeds, plan), seconds

        self.workspace.later("Timing a few steps", measure)

    @action
    def cancel(self, id: int) -> None:
        self.retraining(id).cancel()

    @action
    def resume(self, id: int) -> None:
        self.workspace.later("Queueing", lambda: self.retraining(id).resume(wait=False))

    @action
    def further(self, id: int) -> None:
        retraining = self.retraining(id)
        self.workspace.later("Queueing", lambda: retraining.further(self.length, wait=False))

    @action
    def tick(self, id: int, on: bool) -> None:
        self.together = self.together | {id} if on else self.together - {id}

    @action
    def mark(self, ids: list[int]) -> None:
        """Make these retrainings the run's result. With none, take the mark back."""
        members = [self.retraining(id) for id in ids]
        result = self.workspace.the_run.mark_result(Ensemble(members) if members else None)
        self.workspace.notice = f"The run's result is {result.name}." if result else ""

    @action
    def ask_to_remove(self, id: int | None) -> None:
        self.removing = id

    @action
    def remove(self, id: int) -> None:
        if self.removing == id:
            self.removing = None
            self.retraining(id).remove()
            self.together -= {id}
            self.workspace.notice = f"Removed R{id}."

    @action
    def test(self, ids: list[int], copies: int = 1) -> None:
        ensemble = Ensemble([self.retraining(id) for id in ids])
        first = ensemble.members[0]

        def test() -> None:
            report = Report(
                ensemble, copies, ensemble.test(copies), ensemble.spread("test", copies)
            )
            self.report, self.mistakes, self.glimpse = report, (), None
            with suppress(DenserError):  # a hand-in has its figures, but maybe no data or model
                worst = (first.data.test.x[mistake.example] for mistake in report.test.mistakes)
                self.mistakes = tuple(data_uri(sketch(example)) for example in worst)
                has_filters = any(layer.kind == "conv" for layer in first.network.layers)
                self.glimpse = look_inside(first, 0) if has_filters and not ids[1:] else None

        self.workspace.later(f"Testing R{', R'.join(map(str, ids))}", test)

    @action
    def next_example(self) -> None:
        if (report := self.report) and (glimpse := self.glimpse):
            one = report.ensemble.members[0]
            example = (glimpse.example + 1) % one.record.data.sizes[1]
            self.workspace.later(
                "Looking inside", lambda: setattr(self, "glimpse", look_inside(one, example))
            )

    @action
    def close_report(self) -> None:
        self.report = None


def validation_spreads(ticked: list[Retraining]) -> dict[str, Spread]:
    """For each network among them, over its seeds. Empty unless all are on the same data."""
    if len({one.record.data.fingerprint for one in ticked}) != 1:
        return {}
    groups = Ensemble(ticked).groups().items()
    return {name: Spread.of([one.validation or 0 for one in group]) for name, group in groups}


def look_inside(retraining: Retraining, example: int) -> Glimpse:
    def pictures(arrays: Any) -> list[str]:
        return [data_uri(picture(array)) for array in arrays[:FILTERS]]

    found = retraining.look_inside(example)
    layers = [(layer, pictures(filters), pictures(maps)) for layer, filters, maps in found]
    return Glimpse(example, data_uri(sketch(retraining.data.validation.x[example])), layers)
