"""The retrain bench: longer trainings side by side, and then the test."""

from typing import Any, NamedTuple

from denser import Individual, Retraining, Run
from denser.figures.pictures import data_uri
from denser.runs.bench import DEFAULT_EPOCHS
from denser.training import DEFAULT_RECIPE, RECIPE_NAMES
from denser.workers import known_machine

from ..page import Page
from .panel import Panel, action, number

CANDIDATES = 12
CURVES = 8
FILTERS = 10


class Glimpse(NamedTuple):
    """Pictures of one validation example on its way through the convolutions."""

    example: int
    image: str
    layers: list[tuple[int, list[str], list[str]]]  # each one's index, filters and feature maps


class Bench(Panel):
    name, title = "bench", "Retrain"

    epochs, recipe, device = DEFAULT_EPOCHS, DEFAULT_RECIPE, "auto"
    measure = "validation_accuracy"
    report: Retraining | None = None  # the one whose test is on show
    mistakes: tuple[str, ...] = ()
    glimpse: Glimpse | None = None

    def context(self, page: Page) -> dict[str, Any]:
        run = self.workspace.run
        if not run or not run.history.best:
            return {"begun": False}
        latest, measure = run.retrainings[-CURVES:], self.measure
        key = run.description.uid, measure, tuple((one.id, *one.curve[-1:]) for one in latest)
        machine = known_machine()
        gpus = {
            f"gpu:{n}": f"GPU {n}: {name}" for n, name in enumerate(machine.gpus if machine else ())
        }
        return {
            "begun": True,
            "candidates": self.candidates(run),
            "recipes": RECIPE_NAMES,
            "devices": {"auto": "automatic", "cpu": "CPU"} | gpus,
            "curves": page.plot("curves", key, lambda c, s: c.curves_chart(latest, measure, s)),
        }

    def candidates(self, run: Run) -> list[Individual]:
        """The fittest distinct networks, and any that is ticked or selected."""
        results = list(run.history.first_result.values())
        trained = (run.history.individuals[result.individual] for result in results)
        fittest = sorted((one for one in trained if one.status == "ok"), key=run.history.rank)
        own = [*map(run.__getitem__, self.workspace.ticked), self.workspace.individual or run.best]
        return sorted({*fittest[:CANDIDATES], *own}, key=run.history.rank)

    def retraining(self, id: int) -> Retraining:
        return self.workspace.the_run.bench.retrainings[id]

    @action
    def set_epochs(self, text: str) -> None:
        self.epochs = number(text, "Epochs", whole=True)

    @action
    def set_recipe(self, recipe: str) -> None:
        self.recipe = recipe

    @action
    def set_device(self, device: str) -> None:
        self.device = device

    @action
    def set_measure(self, measure: str) -> None:
        self.measure = "loss" if measure == "loss" else "validation_accuracy"

    @action
    def retrain(self, *individuals: int) -> None:
        run, self.report = self.workspace.the_run, None
        device = None if self.device == "auto" else self.device

        def queue() -> None:
            for id in individuals:
                seed = sum(one.individual == id for one in run.retrainings)  # a new one each time
                run.retrain(
                    id, epochs=self.epochs, recipe=self.recipe, device=device, seed=seed, wait=False
                )

        self.workspace.later("Queueing", queue)

    @action
    def cancel(self, id: int) -> None:
        self.retraining(id).cancel()

    @action
    def further(self, id: int) -> None:
        retraining = self.retraining(id)
        self.workspace.later("Queueing", lambda: retraining.further(self.epochs, wait=False))

    @action
    def test(self, id: int) -> None:
        retraining = self.retraining(id)

        def test() -> None:
            mistakes = retraining.test().mistakes
            self.report, self.mistakes, self.glimpse = retraining, (), None
            self.mistakes = tuple(data_uri(retraining.data.test.x[m.example]) for m in mistakes)
            self.glimpse = look_inside(retraining, 0)

        self.workspace.later(f"Testing R{id}", test)

    @action
    def next_example(self) -> None:
        if (report := self.report) and (glimpse := self.glimpse):
            example = (glimpse.example + 1) % report.record.data.sizes[1]
            self.workspace.later(
                "Looking inside", lambda: setattr(self, "glimpse", look_inside(report, example))
            )

    @action
    def close_report(self) -> None:
        self.report = None


def look_inside(retraining: Retraining, example: int) -> Glimpse:
    layers = [
        (layer, [*map(data_uri, filters[:FILTERS])], [*map(data_uri, maps[:FILTERS])])
        for layer, filters, maps in retraining.look_inside(example)
    ]
    return Glimpse(example, data_uri(retraining.data.validation.x[example]), layers)
