"""A retraining trains a network of the search again, for longer. Its result is a model."""

import sys

from denser.data import Data, Examples
from denser.errors import DenserError
from denser.network import Network
from denser.progress import progress_bar
from denser.retraining.bad_training import search_fitness, warning_for
from denser.retraining.jobs import Jobs
from denser.retraining.names import network_name
from denser.retraining.own_code import edited_layers, has_edited_metric, require_same_layers
from denser.retraining.planning import plan_further
from denser.retraining.record import RetrainingRecord
from denser.retraining.report import TestReport
from denser.retraining.scoring import score, stored_report
from denser.retraining.using import Trained
from denser.training import ExportSource, Insight, LookInside, Point, Progress
from denser.workers import Job, mention_unused_gpu


class Retraining(Trained):
    """One network that is trained again on all the training data, and its model.

    `run.retrain` makes a retraining, and `run.retrainings` lists them. A retraining may be
    queued, training or finished: see `status`.

    Attributes:
        id: The model's number in the run, from 1, as in "Model 1". A number is never reused.
        individual: The number of the run's network that is trained. It is None for a network
            that was given as a phenotype.
    """

    def __init__(self, jobs: Jobs, id: int, others: dict[int, "Retraining"]) -> None:
        self.jobs, self.id, self._others = jobs, id, others
        self.ids, self.members, self.individual = (id,), [self], self.record.individual

    @property
    def record(self) -> RetrainingRecord:
        """The stored facts, such as `.recipe`, `.data`, `.epochs`, `.seed` and `.device`."""
        return self.jobs.records[self.id]

    @property
    def job(self) -> Job | None:
        """The job on the workers while this process trains the model, and otherwise None."""
        return self.jobs.running.get(self.id)

    @property
    def name(self) -> str:
        """The model's name on screens and in messages, such as "Model 2"."""
        return self.record.title

    @property
    def network_name(self) -> str:
        """The network that the model comes from, such as "network #12"."""
        return network_name(self.record.name)

    @property
    def status(self) -> str:
        """`queued`, `training`, `ok`, `cancelled`, `unfinished`, `removed`, or a kind of error."""
        return self.jobs.status(self.id)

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
        notes = ["started from the search's weights"] if self.record.inherits else []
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
        return self.record.is_on(self.jobs.history.description.data)

    @property
    def search_fitness(self) -> float | None:
        """The network's fitness in the search. None if the search had other data or metrics."""
        return search_fitness(self.record, self.jobs.history)

    @property
    def warning(self) -> str:
        """A warning if the model is no better than guessing, or far worse than its fitness.

        The warning is empty for a normal result. The model is kept in either case.
        """
        return warning_for(self.record, self.jobs.history)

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
        id = self.record.continues
        return retraining_of(self.jobs, id, self._others) if id else None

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
    def data(self) -> Data:
        """The data that the model is trained on. It is read again if necessary."""
        return self.jobs.data(self.id)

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
        self.jobs.remove(self.id)

    @property
    def training_elsewhere(self) -> bool:
        """Whether another process is training this model now."""
        return self.jobs.training_elsewhere(self.id)

    @property
    def resumable(self) -> bool:
        """Whether the training was interrupted, and has a checkpoint to continue from."""
        return self.jobs.resumable(self.id)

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
            self.jobs.submit(self.id, self.data, self.jobs.pool(None, alone=wait))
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
                while not self.jobs.wait(self.id, 0.1):
                    show(self.progress.done if self.progress else 0, self._line())
                    if progress:
                        mention_unused_gpu()
            except KeyboardInterrupt:
                self.cancel()
                raise
            if self.status == "ok":
                show(1, self._line())
        self.jobs.require_success(self.id)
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

    @property
    def has_model(self) -> bool:
        """Whether the finished model is available. A run in a zip file may lack its models."""
        return self.jobs.has_model(self.id)

    def require_model(self) -> None:
        """Raise a `DenserError` with the cause, unless the finished model can be used."""
        self.jobs.require_model(self.id)

    @property
    def weights(self) -> bytes:
        """The content of the stored `.keras` file. Unlike an export, it has no pretrained stem."""
        return self.jobs.weights(self.id)

    def program(self) -> str:
        """Python code that builds the network in plain Keras, without the weights."""
        require_same_layers(self.record)
        return self.jobs.export(ExportSource(self.record.phenotype, self.info))

    def further(self, epochs: int, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """Train for more epochs, starting from this model's weights. This model stays as it is.

        Args:
            epochs: How many more epochs to train. The recipe's learning rate schedule starts again.
            wait: With False, the call returns at once and the training runs in the background.
            progress: Whether to show a progress bar while waiting.

        Returns:
            A new retraining. Repeating the same call returns the same retraining.
        """
        self.require_model()
        plan, data = plan_further(self.record, epochs), self.data
        # The same training again would end in the same weights.
        id = self.jobs.find(plan, reuse=True) or self.jobs.tables.add(plan)
        self.jobs.submit(id, data, self.jobs.workers_of(self.id))
        more = retraining_of(self.jobs, id, self._others)
        return more.wait(progress) if wait else more

    def test(self, copies: int = 1) -> TestReport:
        """Score the model on the test data. The scores are computed once, and then stored.

        Args:
            copies: Each prediction is averaged over this many augmented copies of the example.

        Returns:
            The scores, with a confidence interval, the baselines and the worst mistakes.
        """
        return score(self.jobs, self.ids, "test", copies)

    @property
    def tested(self) -> TestReport | None:
        """The report of `test()`, if it has been called. Testing an ensemble does not count."""
        key = self.ids, "test", 1
        return stored_report(self.jobs, key) if key in self.jobs.tables.asked else None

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
        return self.jobs.ask([LookInside(self.record.phenotype, self.weights)], one, self.id)[0]

    def __repr__(self) -> str:
        objective = self.record.objective
        scored = f"validation {objective.title} {objective.show(self.validation)}"
        result = scored if self.status == "ok" else self.status
        if self.status == "ok" and self.length_note:
            result += f" after {self.length} ({self.length_note})"
        data = "" if self.on_own_data else f" on {self.record.data.name}"
        text = f"{self.name} from {self.network_name}{data}: {result}"
        if edited := self.edited:
            text += f", with earlier code for {edited}"
        return f"<{text}. {self.warning}>" if self.warning else f"<{text}>"


def retraining_of(jobs: Jobs, id: int, made: dict[int, Retraining]) -> Retraining:
    """The one object for a retraining. `made` holds the objects that its run has made so far."""
    return made.get(id) or made.setdefault(id, Retraining(jobs, id, made))


def show_epoch(epoch: float) -> str:
    """A whole number of epochs as it is, and any other with a decimal or two."""
    return f"{round(epoch, 1 if epoch >= 1 else 2):g}"
