"""A retraining trains a network again, from new weights and for longer. Its result is a model."""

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
from denser.retraining.names import network_name
from denser.retraining.own_code import edited_layers, has_edited_metric, require_same_layers
from denser.retraining.record import RetrainingRecord
from denser.retraining.using import Trained
from denser.training import Insight, LookInside, Point, Progress
from denser.wording import model_names
from denser.workers import Job, Workers

if TYPE_CHECKING:
    from denser.retraining.retrainer import Retrainer


class Retraining(Trained):
    """One network that is trained from new weights on all the training data, and its model.

    `run.retrain` makes a retraining, and `run.retrainings` lists them. A retraining may be
    queued, training or finished: see `status`.

    Attributes:
        id: The model's number in the run, from 1, as in "Model 1". A number is never reused.
        individual: The number of the run's network that is trained. It is None for a network
            that was given as a phenotype.
        record: The stored facts, such as `.recipe`, `.data`, `.epochs`, `.seed` and `.device`.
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
    def name(self) -> str:
        """The model's name on screens and in messages, such as "Model 2"."""
        return model_names([self.id])

    @property
    def network_name(self) -> str:
        """The network that the model comes from, such as "network #12"."""
        return network_name(self.record.name)

    @property
    def held_out_name(self) -> str:
        """The name of the model file whose weights were not trained on the validation data."""
        return f"retraining-{self.id}.held-out.keras" if self.record.refit else self.model_name

    @property
    def status(self) -> str:
        """`queued`, `training`, `ok`, `cancelled`, `unfinished`, `removed`, or a kind of error."""
        if job := self.job:
            return "queued" if job.worker is None else "training"
        return self.record.status

    @property
    def progress(self) -> Progress | None:
        """The progress of the training while this process runs it, and otherwise None."""
        return job.progress if (job := self.job) else None

    @property
    def curve(self) -> list[Point]:
        """The learning curve so far. After `further`, the curve continues from the kept epoch."""
        start, earlier = self.start_epoch, self.earlier.curve if self.earlier else []
        own = progress.curve if (progress := self.progress) else self.record.curve
        return [
            *(point for point in earlier if point.epoch <= start),
            *(point._replace(epoch=start + point.epoch) for point in own),
        ]

    @property
    def start_epoch(self) -> float:
        """The epoch on `curve` at which this training begins: 0, unless `further` made it."""
        return self.earlier.start_epoch + self.earlier.record.kept_length if self.earlier else 0

    @property
    def kept_epoch(self) -> float | None:
        """The epoch on `curve` whose weights the model kept. None if that is the last epoch."""
        return self.start_epoch + self.record.kept_epoch if self.record.kept_epoch else None

    @property
    def epochs(self) -> float:
        """For how many epochs the finished model was trained, with any model that it continues.

        Epochs after the `kept_epoch` do not count. After a refit, these are the refit's epochs.
        """
        own = self.record.refit_epochs or self.record.kept_length
        return own + (self.earlier.epochs if self.earlier else 0)

    @property
    def length(self) -> str:
        """The model's `epochs` as text, such as "18 epochs"."""
        number = show_epoch(self.epochs)
        return f"{number} {'epoch' if number == '1' else 'epochs'}"

    @property
    def length_note(self) -> str:
        """A note that explains `epochs`, such as "kept epoch 18 of 100". It is often empty."""
        notes = []
        if self.earlier:
            notes.append(f"continues {self.earlier.name} from epoch {show_epoch(self.start_epoch)}")
        if kept := self.kept_epoch:
            notes.append(f"kept epoch {show_epoch(kept)} of {show_epoch(self.curve[-1].epoch)}")
        return " and ".join(notes)

    @property
    def validation(self) -> float | None:
        """The model's score on the validation data, by the run's metric, before any refit."""
        return self.record.validation.get(self.record.objective.name)

    @property
    def validation_accuracy(self) -> float | None:
        """The accuracy on the validation data. None during training, and in a regression."""
        return self.record.validation.get("accuracy")

    @property
    def on_own_data(self) -> bool:
        """Whether the model is trained on the data of the search, divided in the same way."""
        return self.record.data.fingerprint == self.retrainer.own_data.fingerprint

    @property
    def search_fitness(self) -> float | None:
        """The network's fitness in the search. None if the search had other data or metrics."""
        individuals = self.retrainer.history.individuals  # another process may have added more
        if self.individual is None or self.individual >= len(individuals) or not self.on_own_data:
            return None
        evolved = individuals[self.individual]
        return evolved.fitness if evolved.objective == self.record.objective else None

    @property
    def warning(self) -> str:
        """A warning if the model is no better than guessing, or far worse than its fitness.

        The warning is empty for a normal result. The model is kept in either case.
        """
        found = warning_for(self.record, self.search_fitness)
        return found and f"{self.name} trained badly: {found}"

    @property
    def edited(self) -> str:
        """The names of your own layers and metric whose code has changed since this training.

        The text is empty if nothing has changed. The stored scores come from the earlier code.
        """
        names = [f"layer:{name}" for name in edited_layers(self.record)]
        if has_edited_metric(self.record):
            names.append(f"the metric {self.record.objective.name}")
        return " and ".join(names)

    @property
    def earlier(self) -> "Retraining | None":
        """The retraining whose weights this one started from, if `further` made this one."""
        return self.retrainer.retrainings.get(self.record.continues or 0)

    @property
    def seeds(self) -> tuple[int, ...]:
        """The seeds of the retrainings that this one continues, followed by its own seed."""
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
        """The network as it is trained: adapted to the data, with the recipe's learning unit."""
        return self.record.network

    @property
    def augmented(self) -> bool:
        """Whether the recipe shifts or flips the examples, which `test(copies=...)` needs."""
        learning = self.network.phenotype.learning.properties
        return bool(learning["shift"] or learning["flip"]) and len(self.record.data.shape) > 1

    @cached_property
    def data(self) -> Data:
        """The data that the model is trained on. It is read again if necessary."""
        return self.retrainer.data_for(self.record.data)

    def cancel(self) -> None:
        """Stop the training, if this process runs it. `resume` continues it later."""
        if job := self.job:
            job.stop()

    def remove(self) -> None:
        """Delete the model and its checkpoint permanently, and take it off `run.retrainings`.

        The model's number is not used again, and its tests still count.

        Raises:
            DenserError: If the model is still training, is marked as the run's result, or has
                weights that an unfinished `further` needs.
        """
        self.retrainer.remove(self)

    @property
    def training_elsewhere(self) -> bool:
        """Whether another process is training this model now."""
        return self.status != "ok" and not self.job and self.lock.held_elsewhere

    @property
    def resumable(self) -> bool:
        """Whether the training was interrupted, and has a checkpoint to continue from."""
        return (
            self.status not in ("ok", "removed")
            and not self.job
            and self.retrainer.store.has_model(self.checkpoint_name)
            and not self.training_elsewhere
        )

    def resume(self, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """Continue the training from its last checkpoint, or start again if it has none.

        Args:
            wait: With False, the call returns at once and the training runs in the background.
            progress: Whether to show a progress bar while waiting.

        Returns:
            This retraining.

        Raises:
            DenserError: If another process is training this model.
        """
        if self.status != "ok" and not self.job:
            self.retrainer.submit(self, self.data, self.retrainer.pool(None, alone=wait))
        return self.wait(progress) if wait else self

    def wait(self, progress: bool = True) -> "Retraining":
        """Wait until the training has ended. A keyboard interrupt cancels the training.

        Args:
            progress: Whether to show a progress bar while waiting.

        Returns:
            This retraining.

        Raises:
            DenserError: If the training failed or was cancelled. The message gives the reason.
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
        state = f"epoch {show_epoch(curve[-1].epoch)}" if curve else "starting"
        if self.kept_epoch and self.validation is not None:
            state, scores = f"kept epoch {show_epoch(self.kept_epoch)}", [self.validation]
        if not scores:
            return state
        return f"{state}, validation {objective.title} {objective.show(scores[-1])}"

    def _require_success(self) -> None:
        if self.status == "cancelled":
            raise Stopped(f"The training of {self.name} was cancelled.")
        if self.status == "removed":
            raise DenserError(f"{self.name} was removed.")
        if self.training_elsewhere:
            raise self.lock.refusal()
        if self.status != "ok":
            problem = f"{self.name} has not finished training. Its status is {self.status}."
            raise DenserError(f"{problem} {self.record.reason}".strip())

    @property
    def has_model(self) -> bool:
        """Whether the finished model is available. A run in a zip file may lack its models."""
        return self.status == "ok" and self.retrainer.store.has_model(self.model_name)

    def require_model(self) -> None:
        """Raise a `DenserError` with the cause, unless the finished model can be used."""
        self._require_success()
        if not self.has_model:
            raise DenserError(
                f"The weights of {self.name} are missing. A packed run has its models only if it"
                " was exported with models=True or --models. Otherwise, retrain the network."
            )
        require_same_layers(self)

    @property
    def weights(self) -> bytes:
        """The content of the model's `.keras` file."""
        self.require_model()
        return self.retrainer.store.read_model(self.model_name) or b""

    @property
    def held_out_weights(self) -> bytes:
        """The `weights` from before any refit, which were not trained on the validation data."""
        self.require_model()
        return self.retrainer.store.read_model(self.held_out_name) or b""

    def program(self) -> str:
        """Python code that builds the network in plain Keras, without the weights."""
        require_same_layers(self)
        return self.retrainer.program(self.record.phenotype, self.record.data)

    def further(self, epochs: int, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """Train for more epochs, starting from this model's weights. This model stays as it is.

        Args:
            epochs: How many more epochs to train. The recipe's learning rate schedule starts again.
            wait: With False, the call returns at once and the training runs in the background.
            progress: Whether to show a progress bar while waiting.

        Returns:
            A new retraining. Repeating the same call returns the same retraining.
        """
        more = self.retrainer.continue_from(self, epochs)
        return more.wait(progress) if wait else more

    def test(self, copies: int = 1) -> TestReport:
        """Score the model on the test data. The scores are measured once, and then stored.

        Args:
            copies: Each prediction is averaged over this many augmented copies of the example.

        Returns:
            The scores, with a confidence interval, the baselines and the worst mistakes.
        """
        return self.retrainer.measure([self], "test", copies)

    @property
    def tested(self) -> TestReport | None:
        """The report of `test()`, if it has been called. Testing an ensemble does not count."""
        key = (self.id,), "test", 1
        return self.retrainer.report(key) if key in self.retrainer.measurements.asked else None

    def look_inside(self, example: int = 0) -> list[Insight]:
        """Get the filters of each convolution, and its feature maps for one example.

        Args:
            example: The position of the example in the validation data, from 0.

        Returns:
            One `Insight` for each convolution, with its `layer`, `filters` and `maps`.
        """
        data = self.data
        if not 0 <= example < len(data.validation):
            raise DenserError(f"example must be from 0 to {len(data.validation) - 1}.")
        key = f"{data.info.fingerprint}/validation/{example}"
        one = Examples(key, data.validation[example : example + 1], data.outputs)
        return self.retrainer.ask([LookInside(self.record.phenotype, self.weights)], one, self)[0]

    def __repr__(self) -> str:
        objective = self.record.objective
        score = f"validation {objective.title} {objective.show(self.validation)}"
        result = score if self.status == "ok" else self.status
        if self.status == "ok" and self.length_note:
            result += f" after {self.length} ({self.length_note})"
        data = "" if self.on_own_data else f" on {self.record.data.name}"
        text = f"{self.name} from {self.network_name}{data}: {result}"
        if edited := self.edited:
            text += f", with earlier code for {edited}"
        return f"<{text}. {self.warning}>" if self.warning else f"<{text}>"


def show_epoch(epoch: float) -> str:
    """A whole number of epochs as it is, and any other with a decimal or two."""
    return f"{round(epoch, 1 if epoch >= 1 else 2):g}"
