"""`denser doctor --gpu`: train, resume, retrain and export on a GPU, and compare with the CPU."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from denser.data import Data
from denser.errors import DenserError
from denser.runs import Run
from denser.training import Outcome, Predict, Request
from denser.training.runtimes import MODEL_FILES, can_write
from denser.wording import in_words
from denser.workers import Compute, Workers, outcome_of

END = "layer:fc act:softmax learning:adam lr:0.003 batch_size:64"
CONV = "layer:conv num-filters:32 filter-shape:3 padding:same act:relu batch-normalisation:True"
CONVOLUTIONAL = f"{CONV} layer:pool-max kernel-size:2 {CONV} layer:dropout rate:0.1 {END} shift:1"
RECURRENT = f"layer:to-sequence layer:gru units:32 {END}"
NETWORKS = {
    "dense": f"layer:fc num-units:128 act:relu {END}",
    "convolutional": CONVOLUTIONAL,
    "recurrent": RECURRENT,
}
EPOCHS, EXAMPLES = 3, 2_000
# Two trainings round differently and draw other random numbers, so they differ a little.
ACCURACY_TOLERANCE, PROBABILITY_TOLERANCE = 0.08, 0.02


class GpuTest:
    """The checks of a `device`. Each returns a sentence, or raises a `DenserError`."""

    def __init__(self, device: str) -> None:
        self.device, self.data = device, Data.load("fashion-mini")
        self.gpu, self.cpu = Compute(device=device).start_alone(), Compute(device="cpu").start(1)

    def checks(self) -> Iterator[tuple[str, Callable[[], str]]]:
        """Yield the name and the function of each check."""
        for name, phenotype in NETWORKS.items():
            yield name, partial(self.compare, Request(phenotype, 0, EPOCHS, keep=True))
        speedy = Request(CONVOLUTIONAL, 0, EPOCHS, keep=True, mixed=True, long=True)
        yield "as if long", partial(self.compare, speedy)
        yield "resume", self.resume
        yield "retrain, export", self.retrain_and_export

    def train(self, workers: Workers, request: Request, checkpoints: list[bytes]) -> Outcome:
        """Train on these `workers`, and add any `checkpoints` to that list."""
        job = workers.submit(request, self.data.for_training(EXAMPLES))
        job.on_checkpoint = checkpoints.append
        if (outcome := outcome_of(job)).status != "ok":
            raise DenserError(f"The training ended as {outcome.status}. {outcome.reason}")
        return outcome

    def compare(self, request: Request) -> str:
        """Both devices must learn equally well, and predict the same with the same weights."""
        ours = self.train(self.gpu, request, [])
        reference = self.train(self.cpu, replace(request, mixed=False), [])
        accuracies = require_similar(ours, reference, "on the CPU")
        task, examples = (
            Predict(request.phenotype, ours.model or b""),
            self.data.examples("validation"),
        )
        first, second = (
            workers.submit(task, examples).result() for workers in (self.gpu, self.cpu)
        )
        if not (gap := np.abs(first - second).max()) <= PROBABILITY_TOLERANCE:
            raise DenserError(f"Its probabilities differ from the CPU's by up to {gap:.2g}.")
        speed = (
            f"{1 / ours.pace:,.0f} examples a second, {reference.pace / ours.pace:.1f}× one core"
        )
        return f"{accuracies}; {speed}, on {ours.device}"

    def resume(self) -> str:
        """A training that goes on from its middle must end like an unbroken one."""
        request, checkpoints = Request(CONVOLUTIONAL, 0, EPOCHS, checkpoints=0), list[bytes]()
        whole = self.train(self.gpu, request, checkpoints)
        rest = replace(request, resume=checkpoints[len(checkpoints) // 2], checkpoints=None)
        return require_similar(self.train(self.gpu, rest, []), whole, "without a break")

    def retrain_and_export(self) -> str:
        """An export checks its own file against Keras. Recurrent layers are the hardest case."""
        suffixes = list(filter(can_write, MODEL_FILES))
        with tempfile.TemporaryDirectory() as folder:
            run = Run(folder, data=self.data, device=self.device)
            trained = run.retrain(RECURRENT, epochs=1, progress=False)
            for suffix in suffixes:
                trained.model_file(suffix)
        return f"retrained on {trained.record.device}, and written as {in_words(suffixes)}"


def require_similar(outcome: Outcome, reference: Outcome, how: str) -> str:
    """Describe the accuracies of an `outcome` and a `reference`, which was trained `how`."""
    ours, theirs = outcome.fitness or 0, reference.fitness or 0
    text = f"accuracy {ours:.1%}, and {theirs:.1%} {how}"
    if abs(ours - theirs) > ACCURACY_TOLERANCE:
        raise DenserError(f"The results differ too much: {text}.")
    return text
