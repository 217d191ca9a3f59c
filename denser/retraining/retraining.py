"""Training a network again from scratch, for longer, and only then testing it."""

import sys
import threading
from functools import cached_property
from typing import TYPE_CHECKING

from denser.data import Data, Examples
from denser.errors import DenserError, Stopped
from denser.network import Network
from denser.progress import progress_bar
from denser.retraining.bad_training import warning_for
from denser.retraining.lock import RetrainingLock
from denser.retraining.measurement import TestReport
from denser.retraining.own_code import edited_layers, has_edited_metric, require_same_layers
from denser.retraining.record import RetrainingRecord
from denser.retraining.using import Trained
from denser.training import Insight, LookInside, Point, Progress
from denser.workers import Job, Workers

if TYPE_CHECKING:
    from denser.retraining.retrainer import Retrainer


class Retraining(Trained):
    """One network, trained from scratch on all the training examples: queued, training, or ended.

    `run.retrain` makes one, and `run.retrainings` lists them.

    Attributes:
        id: Its number in the run, from 1. It is shown as R1, R2 and so on, and is never reused.
        individual: The id of the individual whose network it is; None for a phenotype.
        record: What is stored of it, such as `.recipe`, `.data`, `.epochs`, `.seed` and `.device`.
    """

    def __init__(
        self, retrainer: "Retrainer", id: int, individual: int | None, record: RetrainingRecord
    ) -> None:
        self.retrainer, self.id, self.individual, self.record = retrainer, id, individual, record
        self.model_name, self.checkpoint_name = f"retraining-{id}.keras", f"retraining-{id}.npz"
        self.members = [self]
        self.job: Job | None = None  # while this process trains it
        self.workers: Workers | None = None
        self.ended = threading.Event()
        self.lock = RetrainingLock(retrainer.store, id)

    @property
    def held_out_name(self) -> str:
        """The file of the model that has not met the validation examples."""
        return f"retraining-{self.id}.held-out.keras" if self.record.refit else self.model_name

    @property
    def status(self) -> str:
        """`queued`, `training`, `ok`, `cancelled`, `unfinished`, `removed`, or a failure's kind."""
        if job := self.job:
            return "queued" if job.worker is None else "training"
        return self.record.status

    @property
    def progress(self) -> Progress | None:
        """How far it has come, while this process trains it; else None."""
        return job.progress if (job := self.job) else None

    @property
    def curve(self) -> list[Point]:
        """The learning curve so far. After `further`, it goes on from the epoch that was kept."""
        start, earlier = self.start_epoch, self.earlier.curve if self.earlier else []
        own = progress.curve if (progress := self.progress) else self.record.curve
        return [
            *(point for point in earlier if point.epoch <= start),
            *(point._replace(epoch=start + point.epoch) for point in own),
        ]

    @property
    def start_epoch(self) -> float:
        """The epoch on `curve` at which its own training begins: 0, unless `further` made it."""
        return self.earlier.start_epoch + self.earlier.record.kept_length if self.earlier else 0

    @property
    def kept_epoch(self) -> float | None:
        """The earlier epoch on `curve` whose weights it went back to; None if it kept the last."""
        return self.start_epoch + self.record.kept_epoch if self.record.kept_epoch else None

    @property
    def epochs(self) -> float:
        """The epochs of training behind its finished model, with those that it continues.

        Epochs after the `kept_epoch` do not count. After a refit, these are the refit's epochs.
        """
        own = self.record.refit_epochs or self.record.kept_length
        return own + (self.earlier.epochs if self.earlier else 0)

    @property
    def length(self) -> str:
        """Its `epochs` as text, such as "18 epochs"."""
        number = show_epoch(self.epochs)
        return f"{number} {'epoch' if number == '1' else 'epochs'}"

    @property
    def length_note(self) -> str:
        """How its `epochs` came about, such as "kept epoch 18 of 100". It is often empty."""
        notes = []
        if self.earlier:
            notes.append(f"continues R{self.earlier.id} from epoch {show_epoch(self.start_epoch)}")
        if kept := self.kept_epoch:
            notes.append(f"kept epoch {show_epoch(kept)} of {show_epoch(self.curve[-1].epoch)}")
        return " and ".join(notes)

    @property
    def validation(self) -> float | None:
        """Its score on the validation split, by the run's metric, before any refit."""
        return self.record.validation.get(self.record.objective.name)

    @property
    def validation_accuracy(self) -> float | None:
        """Its accuracy on the validation split; None until it has ended, and in a regression."""
        return self.record.validation.get("accuracy")

    @property
    def on_own_data(self) -> bool:
        """Whether it is on the data that the run searched on, with the same splits."""
        return self.record.data.fingerprint == self.retrainer.own_data.fingerprint

    @property
    def search_fitness(self) -> float | None:
        """Its network's fitness in the search; None unless that had the same data and metric."""
        individuals = self.retrainer.history.individuals  # another process may have added more
        if self.individual is None or self.individual >= len(individuals) or not self.on_own_data:
            return None
        evolved = individuals[self.individual]
        return evolved.fitness if evolved.objective == self.record.objective else None

    @property
    def warning(self) -> str:
        """Says so if it ended no better than guessing, or far worse than its search fitness.

        It is empty for a normal result. The model is kept either way.
        """
        found = warning_for(self.record, self.search_fitness)
        return found and f"R{self.id} trained badly: {found}"

    @property
    def edited(self) -> str:
        """Names the layers and the metric of yours that have other code now than when it trained.

        It is empty if there are none. Its stored figures are those of the earlier code.
        """
        names = [f"layer:{name}" for name in edited_layers(self.record)]
        if has_edited_metric(self.record):
            names.append(f"the metric {self.record.objective.name}")
        return " and ".join(names)

    @property
    def earlier(self) -> "Retraining | None":
        """The retraining whose weights it began from, if `further` made it."""
        return self.retrainer.retrainings.get(self.record.continues or 0)

    @property
    def seeds(self) -> tuple[int, ...]:
        """Its seed, after those of the retrainings that it continues."""
        return (*(self.earlier.seeds if self.earlier else ()), self.record.seed)

    def trained_like(self, other: "Retraining") -> bool:
        """Whether `other` has the same network, recipe, data and length, whatever its seed."""
        if not self.record.same_training(other.record):
            return False
        if self.earlier and other.earlier:
            return self.earlier.trained_like(other.earlier)
        return self.earlier is other.earlier

    @property
    def network(self) -> Network:
        """The network as it is trained: fitted to the data, with the recipe's learning unit."""
        return self.record.network

    @property
    def augmented(self) -> bool:
        """Whether its recipe shifts or flips the examples, which `test(copies=...)` needs."""
        learning = self.network.phenotype.learning.properties
        return bool(learning["shift"] or learning["flip"]) and len(self.record.data.shape) > 1

    @cached_property
    def data(self) -> Data:
        """The data that it is trained on, read again if need be."""
        return self.retrainer.data_for(self.record.data)

    def cancel(self) -> None:
        """Stop it, if this process trains it. `resume` goes on from its last checkpoint."""
        if job := self.job:
            job.stop()

    def remove(self) -> None:
        """Delete its model and its checkpoint for good, and take it off `run.retrainings`.

        Its id is not used again, and its tests still count. It is refused while the retraining
        trains, is marked as the result, or has weights that an unfinished `further` needs.
        """
        self.retrainer.remove(self)

    @property
    def training_elsewhere(self) -> bool:
        """Whether another process is training it now."""
        return self.status != "ok" and not self.job and self.lock.held_elsewhere

    @property
    def resumable(self) -> bool:
        """Whether it was cut short, and has a checkpoint."""
        return (
            self.status not in ("ok", "removed")
            and not self.job
            and self.retrainer.store.has_model(self.checkpoint_name)
            and not self.training_elsewhere
        )

    def resume(self, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """Go on from its last checkpoint; without one, from its beginning. Returns the retraining.

        It is refused while another process trains it. With `wait=False` the call returns at once,
        and `progress` shows a bar while it waits.
        """
        if self.status != "ok" and not self.job:
            self.retrainer.submit(self, self.data, self.retrainer.pool(None, alone=wait))
        return self.wait(progress) if wait else self

    def wait(self, progress: bool = True) -> "Retraining":
        """Return the retraining when it has ended, or raise with the reason if it failed.

        `progress` shows a bar meanwhile. An interrupt cancels it.
        """
        with progress_bar(progress) as show:
            try:
                while self.job and not self.ended.wait(0.1):
                    show(self.progress.done if self.progress else 0, self._line())
            except KeyboardInterrupt:
                self.cancel()
                raise
            if self.status == "ok":
                show(1, self._line())
        self._require_success()
        if self.warning:
            print(self.warning, file=sys.stderr)
        return self

    def _line(self) -> str:
        curve, objective = self.curve, self.record.objective
        scores = [point.validation for point in curve if point.validation is not None]
        state = f"epoch {curve[-1].epoch:.1f}" if curve else "starting"
        if self.kept_epoch and self.validation is not None:
            state, scores = f"kept epoch {show_epoch(self.kept_epoch)}", [self.validation]
        shown = objective.show(scores[-1] if scores else None, digits=2)
        return state + (f", validation {objective.title} {shown}" if scores else "")

    def _require_success(self) -> None:
        if self.status == "cancelled":
            raise Stopped(f"Retraining {self.id} was cancelled.")
        if self.status == "removed":
            raise DenserError(f"Retraining {self.id} was removed.")
        if self.training_elsewhere:
            raise self.lock.refusal()
        if self.status != "ok":
            raise DenserError(f"Retraining {self.id}: {self.status}. {self.record.reason}".strip())

    @property
    def has_model(self) -> bool:
        """Whether its finished model is at hand. A packed run may have left it out."""
        return self.status == "ok" and self.retrainer.store.has_model(self.model_name)

    def require_model(self) -> None:
        """Raise a `DenserError` with the cause, unless its finished model can be used."""
        self._require_success()
        if not self.has_model:
            raise DenserError(
                f"The model of retraining {self.id} is not here. A packed run has its models only"
                " if it was exported with models=True or --models. Otherwise, retrain it."
            )
        require_same_layers(self)

    @property
    def weights(self) -> bytes:
        """The content of its `.keras` file."""
        self.require_model()
        return self.retrainer.store.read_model(self.model_name) or b""

    @property
    def held_out_weights(self) -> bytes:
        """As `weights`, but from before any refit: the validation examples are new to them."""
        self.require_model()
        return self.retrainer.store.read_model(self.held_out_name) or b""

    def program(self) -> str:
        """Python code that builds its network in plain Keras, without the weights."""
        require_same_layers(self)
        return self.retrainer.program(self.record.phenotype, self.record.data)

    def further(self, epochs: int, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """A new retraining that goes on from these weights. This one stays as it is.

        The recipe's schedule is run anew over `epochs`, and the same call again gives the same
        retraining. With `wait=False` it returns at once, and `progress` shows a bar while it waits.
        """
        more = self.retrainer.continue_from(self, epochs)
        return more.wait(progress) if wait else more

    def test(self, copies: int = 1) -> TestReport:
        """The figures on the test split. They are stored, and measured only once.

        With `copies`, each answer is the mean over that many augmented copies of the example.
        """
        return self.retrainer.measure([self], "test", copies)

    @property
    def tested(self) -> TestReport | None:
        """The figures of `test()`, if that has been called. An ensemble's test does not count."""
        key = (self.id,), "test", 1
        return self.retrainer.report(key) if key in self.retrainer.measurements.asked else None

    def look_inside(self, example: int = 0) -> list[Insight]:
        """For each convolution: its filters, and its feature maps for one validation example.

        `example` is that example's row in the validation split.
        """
        data = self.data
        if not 0 <= example < len(data.validation):
            raise DenserError(f"example must be from 0 to {len(data.validation) - 1}.")
        key = f"{data.info.fingerprint}/validation/{example}"
        one = Examples(key, data.validation[example : example + 1], data.outputs)
        return self.retrainer.ask([LookInside(self.record.phenotype, self.weights)], one, self)[0]

    def __repr__(self) -> str:
        objective = self.record.objective
        score = f"validation {objective.title} {objective.show(self.validation, digits=2)}"
        result = score if self.status == "ok" else self.status
        if self.status == "ok" and self.length_note:
            result += f" after {self.length} ({self.length_note})"
        data = "" if self.on_own_data else f" on {self.record.data.name}"
        text = f"Retraining {self.id} of {self.record.name}{data}: {result}"
        if edited := self.edited:
            text += f", with earlier code for {edited}"
        return f"<{text}. {self.warning}>" if self.warning else f"<{text}>"


def show_epoch(epoch: float) -> str:
    """A whole number of epochs as it is, and any other with a decimal or two."""
    return f"{round(epoch, 1 if epoch >= 1 else 2):g}"
