"""Training a network again from scratch, for longer, and only then testing it."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

from denser.data import Data, DataInfo, Examples
from denser.errors import DenserError, Stopped
from denser.network import Network
from denser.progress import progress_bar
from denser.retraining.measurement import TestReport
from denser.store.objective import Objective
from denser.training import Insight, LookInside, Point, Progress
from denser.workers import Job, Workers

if TYPE_CHECKING:
    from denser.retraining.retrainer import Retrainer


class RetrainingRecord(BaseModel):
    """What the store keeps of a retraining."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    name: str  # of the network: "#12", or that of a phenotype's file
    recipe: str
    phenotype: str  # with the recipe's learning unit
    data: DataInfo
    objective: Objective
    epochs: int | None
    minutes: float | None
    seed: int
    continues: int | None = None  # the retraining whose weights it began from
    earlier_curve: tuple[Point, ...] = ()  # and that one's whole curve
    status: str = "unfinished"
    reason: str = ""
    curve: tuple[Point, ...] = ()
    validation: dict[str, float] = {}  # by metric
    seconds: float = 0.0
    device: str = ""

    def same_plan(self, other: "RetrainingRecord") -> bool:
        """A command's minutes are what is left of them, so they never repeat exactly."""
        mine, theirs = (
            (one.phenotype, one.data.fingerprint, one.epochs, one.seed, one.continues)
            for one in (self, other)
        )
        close = abs((self.minutes or -1) - (other.minutes or -1)) < 0.2
        return mine == theirs and close


class Retraining:
    """One retraining: queued, training, or ended."""

    def __init__(
        self, retrainer: "Retrainer", id: int, individual: int | None, record: RetrainingRecord
    ) -> None:
        self.retrainer, self.id, self.individual, self.record = retrainer, id, individual, record
        self.model_name, self.checkpoint_name = f"retraining-{id}.keras", f"retraining-{id}.npz"
        self.job: Job | None = None  # while this process trains it
        self.workers: Workers | None = None
        self.ended = threading.Event()

    @property
    def status(self) -> str:
        """`queued`, `training`, `ok`, `cancelled`, `unfinished`, or the kind of failure."""
        if job := self.job:
            return "queued" if job.worker is None else "training"
        return self.record.status

    @property
    def progress(self) -> Progress | None:
        return job.progress if (job := self.job) else None

    @property
    def curve(self) -> list[Point]:
        """The learning curve so far, including the training that this one continues."""
        earlier = self.record.earlier_curve
        start = earlier[-1].epoch if earlier else 0
        own = progress.curve if (progress := self.progress) else self.record.curve
        return [*earlier, *(point._replace(epoch=start + point.epoch) for point in own)]

    @property
    def validation(self) -> float | None:
        """Its score on the validation split, by the run's metric."""
        return self.record.validation.get(self.record.objective.name)

    @property
    def validation_accuracy(self) -> float | None:
        return self.record.validation.get("accuracy")

    @property
    def network(self) -> Network:
        return Network(self.record.phenotype, self.record.data.shape)

    @property
    def augmented(self) -> bool:
        learning = self.network.phenotype.learning.properties
        return bool(learning["shift"] or learning["flip"]) and len(self.record.data.shape) > 1

    @cached_property
    def data(self) -> Data:
        return self.retrainer.data_for(self.record.data)

    def cancel(self) -> None:
        if job := self.job:
            job.stop()

    @property
    def resumable(self) -> bool:
        """Whether it was cut short, and has a checkpoint."""
        return (
            self.status != "ok"
            and not self.job
            and self.retrainer.store.has_model(self.checkpoint_name)
        )

    def resume(self, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """Go on from its last checkpoint; without one, from its beginning."""
        if self.status != "ok" and not self.job:
            self.retrainer.submit(self, self.data, self.retrainer.pool(None, alone=wait))
        return self.wait(progress) if wait else self

    def wait(self, progress: bool = True) -> "Retraining":
        """Return when it has ended, or raise with the reason if it failed."""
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
        return self

    def _line(self) -> str:
        curve, objective = self.curve, self.record.objective
        scores = [point.validation for point in curve if point.validation is not None]
        state = f"epoch {curve[-1].epoch:.1f}" if curve else "starting"
        shown = objective.show(scores[-1] if scores else None, digits=2)
        return state + (f", validation {objective.title} {shown}" if scores else "")

    def _require_success(self) -> None:
        if self.status == "cancelled":
            raise Stopped(f"Retraining {self.id} was cancelled.")
        if self.status != "ok":
            raise DenserError(f"Retraining {self.id}: {self.status}. {self.record.reason}".strip())

    def require_model(self) -> None:
        self._require_success()
        if not self.retrainer.store.has_model(self.model_name):
            raise DenserError(f"The model of retraining {self.id} is no longer kept. Retrain it.")

    @property
    def weights(self) -> bytes:
        """The content of its `.keras` file."""
        self.require_model()
        return self.retrainer.store.read_model(self.model_name) or b""

    @cached_property
    def model(self) -> Any:
        """The Keras model, which takes raw inputs. This imports Keras into the calling process."""
        return self.retrainer.keras_model([self])

    def further(self, epochs: int, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """Go on from these weights, with the recipe's schedule run anew over `epochs`."""
        more = self.retrainer.continue_from(self, epochs)
        return more.wait(progress) if wait else more

    def test(self, copies: int = 1) -> TestReport:
        """The figures on the test split. They are stored, and measured only once.

        With `copies`, each answer is the mean over that many augmented copies of the example.
        """
        return self.retrainer.trial([self], "test", copies)

    @property
    def tested(self) -> TestReport | None:
        """The plain test's figures, if it has been made."""
        return self.retrainer.trials.get(((self.id,), "test", 1))

    def look_inside(self, example: int = 0) -> list[Insight]:
        """Each convolution's filters, and its feature maps for one validation example."""
        data = self.data
        if not 0 <= example < len(data.validation):
            raise DenserError(f"example must be from 0 to {len(data.validation) - 1}.")
        key = f"{data.info.fingerprint}/validation/{example}"
        one = Examples(key, data.validation[example : example + 1], data.outputs)
        return self.retrainer.ask([LookInside(self.record.phenotype, self.weights)], one, self)[0]

    def __repr__(self) -> str:
        objective = self.record.objective
        score = f"validation {objective.title} {objective.show(self.validation, digits=2)}"
        result = self.status if self.validation is None else score
        return f"<Retraining {self.id} of {self.record.name}: {result}>"
