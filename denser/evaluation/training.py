"""The usual evaluator: train the network, and measure it on the validation split."""

from collections.abc import Callable, Sequence

from denser.data import Data, DataInfo, TrainingData
from denser.evaluation.evaluator import Assignment, Evaluator
from denser.evaluation.trainings import Trainings
from denser.store.description import EvaluatorInfo
from denser.store.history import History
from denser.store.objective import Objective
from denser.training import find_metric
from denser.workers import Compute, Job


class TrainingEvaluator(Evaluator):
    """`load` gives the data that `data` describes, and `compute` the run's choice of workers."""

    info = EvaluatorInfo()

    def __init__(
        self,
        data: DataInfo,
        load: Callable[[], Data] | None = None,
        compute: Callable[[], Compute] = Compute,
    ) -> None:
        self.data, self.compute = data, compute
        self.load = load or (lambda: Data.reload(data))
        self.examples: TrainingData | None = None  # cut out once, when the first network trains
        self.trainings: Trainings | None = None  # while a generation trains

    def objective(self, name: str | None) -> Objective:
        return Objective.of(find_metric(name, self.data.outputs))

    def require_ready(self, history: History) -> None:
        super().require_ready(history)
        self.load()  # a run whose data is gone stays as it is

    def evaluate(
        self, history: History, due: Sequence[Assignment], interrupted: Callable[[], bool]
    ) -> bool:
        self.examples = self.examples or self.load().for_training(
            history.description.settings.examples
        )
        self.trainings = Trainings(history, self.compute(), self.examples)
        try:
            return self.trainings.run(due, interrupted)
        finally:
            self.trainings = None

    @property
    def jobs(self) -> dict[int, Job]:
        running = dict(trainings.running) if (trainings := self.trainings) else {}
        return {assignment.individual.id: job for job, assignment in running.items()}

    def seconds_left(self) -> float | None:
        return trainings.seconds_left() if (trainings := self.trainings) else None
