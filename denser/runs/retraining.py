"""Training a network again from scratch, for longer, and only then testing it."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from denser.data import Data, DataInfo, Examples
from denser.errors import DenserError, Stopped
from denser.network import Network
from denser.runs.progress import progress_bar
from denser.training import Insight, LookInside, Point, Predict, Progress
from denser.workers import Job, Workers

if TYPE_CHECKING:
    from denser.runs.bench import Bench

MISTAKES_KEPT = 24


class Mistake(NamedTuple):
    example: int  # its row in the test split
    truth: int
    answer: int
    confidence: float


class TestReport(BaseModel):
    """A model's figures on the test split."""

    __test__ = False  # not one for pytest

    accuracy: float
    confusion: list[list[int]]  # rows are true classes, columns are answers
    mistakes: list[Mistake]  # the most confident ones

    @classmethod
    def of(cls, probabilities: np.ndarray, truth: np.ndarray) -> "TestReport":
        answers, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        confusion = np.zeros((probabilities.shape[1],) * 2, dtype=int)
        np.add.at(confusion, (truth, answers), 1)
        worst = sorted(np.flatnonzero(answers != truth), key=lambda row: -confidence[row])
        return cls(
            accuracy=float((answers == truth).mean()),
            confusion=confusion.tolist(),
            mistakes=[
                Mistake(int(row), int(truth[row]), int(answers[row]), float(confidence[row]))
                for row in worst[:MISTAKES_KEPT]
            ],
        )

    def __repr__(self) -> str:
        return f"<Test accuracy {self.accuracy:.2%} on {np.sum(self.confusion):,} examples>"

    __str__ = __repr__


class Record(BaseModel):
    """What the store keeps of a retraining."""

    recipe: str
    phenotype: str  # with the recipe's learning unit
    data: DataInfo
    epochs: int | None
    minutes: float | None
    seed: int
    continues: int | None = None  # the retraining whose weights it began from
    earlier_curve: tuple[Point, ...] = ()  # and that one's whole curve
    status: str = "unfinished"
    reason: str = ""
    curve: tuple[Point, ...] = ()
    validation_accuracy: float | None = None
    seconds: float = 0.0
    device: str = ""
    test: TestReport | None = None


class Retraining:
    """One retraining: queued, training, or ended."""

    def __init__(self, bench: "Bench", id: int, individual: int, record: Record) -> None:
        self.bench, self.id, self.individual, self.record = bench, id, individual, record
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
    def validation_accuracy(self) -> float | None:
        return self.record.validation_accuracy

    @property
    def network(self) -> Network:
        return Network(self.record.phenotype, self.record.data.shape)

    @cached_property
    def data(self) -> Data:
        return self.bench.data_for(self.record.data)

    def cancel(self) -> None:
        if job := self.job:
            job.stop()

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
        curve = self.curve
        scores = [p.validation_accuracy for p in curve if p.validation_accuracy is not None]
        state = f"epoch {curve[-1].epoch:.1f}" if curve else "starting"
        return state + (f", validation accuracy {scores[-1]:.2%}" if scores else "")

    def _require_success(self) -> None:
        if self.status == "cancelled":
            raise Stopped(f"Retraining {self.id} was cancelled.")
        if self.status != "ok":
            raise DenserError(f"Retraining {self.id}: {self.status}. {self.record.reason}".strip())

    @property
    def weights(self) -> bytes:
        """The content of its `.keras` file."""
        self._require_success()
        path = self.bench.store.model_path(self.id)
        if not path.is_file():
            raise DenserError(f"The model of retraining {self.id} is no longer kept. Retrain it.")
        return path.read_bytes()

    @cached_property
    def model(self) -> Any:
        """The Keras model, which takes raw inputs. This imports Keras into the calling process."""
        from denser.training.model import build_model, load_weights

        return load_weights(build_model(self.network), self.weights)

    def further(self, epochs: int, *, wait: bool = True, progress: bool = True) -> "Retraining":
        """Go on from these weights, with the recipe's schedule run anew over `epochs`."""
        more = self.bench.continue_from(self, epochs)
        return more.wait(progress) if wait else more

    def test(self) -> TestReport:
        """The figures on the test split. They are stored, and measured only once."""
        if self.record.test is None:
            task = Predict(self.record.phenotype, self.weights)
            answers = self._ask(task, self.data.for_testing())
            self.bench.update(self, test=TestReport.of(answers, self.data.test.y))
        assert self.record.test
        return self.record.test

    def look_inside(self, example: int = 0) -> list[Insight]:
        """Each convolution's filters, and its feature maps for one validation example."""
        data = self.data
        if not 0 <= example < len(data.validation):
            raise DenserError(f"example must be from 0 to {len(data.validation) - 1}.")
        key = f"{data.info.fingerprint}/validation/{example}"
        one = Examples(key, data.validation[example : example + 1], len(data.classes))
        return self._ask(LookInside(self.record.phenotype, self.weights), one)

    def _ask(self, task: Predict, examples: Examples) -> Any:
        job = self.bench.workers_for(self).submit(task, examples)
        try:
            return job.result()
        finally:
            job.stop()

    def __repr__(self) -> str:
        accuracy = self.validation_accuracy
        result = self.status if accuracy is None else f"validation accuracy {accuracy:.2%}"
        return f"<Retraining {self.id} of individual {self.individual}: {result}>"
