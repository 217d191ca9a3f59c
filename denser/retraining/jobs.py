"""The jobs of a run's retrainings: starting them on the workers, and storing what they return."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from denser.data import NAMED, Data
from denser.errors import DenserError, Stopped, UnusableCheckpoint
from denser.retraining.lock import RetrainingLock
from denser.retraining.own_code import require_same_layers, require_same_metric
from denser.retraining.record import RetrainingPlan
from denser.retraining.tables import Tables
from denser.store.history import History
from denser.training import Outcome
from denser.training.recipes import AS_EVOLVED
from denser.training.stem_weights import require_stem_weights
from denser.workers import Compute, Job, Workers, known_machine, outcome_of, submitted

CHECKPOINT_SECONDS = 15
CHECKPOINT, START = "npz", "start.keras"  # the endings of the files of an unfinished retraining
FELL_BACK = "A longer training ended clearly worse, so the network was trained as in the search."


class Jobs:
    """Trains and removes the retrainings of one run. Each retraining is known here by its id."""

    def __init__(
        self, history: History, own_data: Callable[[], Data], compute: Callable[[], Compute]
    ) -> None:
        """`own_data` and `compute` give the run's data, and its present choice of workers."""
        self.history, self.own_data, self.compute = history, own_data, compute
        self.store, self.settings = history.store, history.description.settings
        self.tables = Tables(self.store)
        self.records = self.tables.records
        self.running: dict[int, Job] = {}  # queued or training in this process
        self._data: dict[int, Data] = {}
        self._workers: dict[int, Workers] = {}
        self._locks: dict[int, RetrainingLock] = {}
        self._changed = threading.Condition()  # guards the start of a job, and signals its end

    # Data and workers

    @property
    def depends_on(self) -> list[Path]:
        """The run's folder or zip, and the files and folders of its data and its landscape."""
        self.tables.refresh()
        description = self.history.description
        sources = {description.data.source, description.evaluator.source}
        sources |= {record.data.source for record in list(self.records.values())}
        return [self.store.folder, *(Path(one) for one in sources if one and one not in NAMED)]

    def data(self, id: int) -> Data:
        """The data of a retraining. It is read again if necessary."""
        if id not in self._data and self.records[id].is_on(self.history.description.data):
            with suppress(DenserError):  # the retraining may know a newer place for it
                self._data[id] = self.own_data()
        if id not in self._data:
            self._data[id] = Data.reload(self.records[id].data)
        return self._data[id]

    def compute_on(self, device: str | None) -> Compute:
        """The run's choice of workers, on another `device` if one is given."""
        return replace(self.compute(), device=device or self.compute().device)

    def pool(self, device: str | None, alone: bool) -> Workers:
        """One worker with all cores for a retraining that is `alone`; else the search's workers."""
        compute = self.compute_on(device)
        return compute.start_alone() if alone else compute.start(threads=self.settings.threads)

    def workers_of(self, id: int) -> Workers:
        """The workers that trained it, since they have Keras loaded already; else new ones."""
        workers = self._workers.get(id)
        if workers and not workers.closed:
            return workers
        return self.compute().start(1, self.settings.threads)

    def ask(self, tasks: Sequence[Callable], data: Any, near: int = 0) -> list[Any]:
        """Have short tasks done by the workers of the retraining `near`, and wait for them."""
        with submitted(self.workers_of(near), tasks, data) as jobs:
            return [job.result() for job in jobs]

    def export(self, task: Callable, near: int = 0) -> Any:
        """Like `ask`, for one `task` that writes a file. It always runs on the CPU.

        On a GPU, recurrent layers become operations of cuDNN, which ONNX and LiteRT refuse. A GPU
        also rounds more coarsely than the runtimes that the file is checked against.
        """
        if self.compute().local and (machine := known_machine()) and not machine.gpus:
            workers = self.workers_of(near)
        else:
            workers = self.compute_on("cpu").start(1, self.settings.threads)
        with submitted(workers, [task], None) as [job]:
            return job.result()

    # The state of a retraining

    def lock(self, id: int) -> RetrainingLock:
        return self._locks.setdefault(id, RetrainingLock(self.store, id))

    def status(self, id: int) -> str:
        if job := self.running.get(id):
            return "queued" if job.worker is None else "training"
        return self.records[id].status

    def training_elsewhere(self, id: int) -> bool:
        return self.status(id) not in ("ok", "queued", "training") and self.lock(id).held_elsewhere

    def resumable(self, id: int) -> bool:
        return (
            self.status(id) not in ("ok", "queued", "training", "removed")
            and self.store.has_model(self.records[id].file(CHECKPOINT))
            and not self.training_elsewhere(id)
        )

    def has_model(self, id: int) -> bool:
        return self.status(id) == "ok" and self.store.has_model(self.records[id].file())

    def require_success(self, id: int) -> None:
        status, record = self.status(id), self.records[id]
        if status == "cancelled":
            raise Stopped(f"The training of {record.title} was cancelled.")
        if status == "removed":
            raise DenserError(f"{record.title} was removed.")
        if self.training_elsewhere(id):
            raise self.lock(id).refusal()
        if status != "ok":
            problem = f"{record.title} has not finished training. Its status is {status}."
            raise DenserError(f"{problem} {record.reason}".strip())

    def require_model(self, id: int) -> None:
        self.require_success(id)
        if not self.has_model(id):
            raise DenserError(
                f"The weights of {self.records[id].title} are missing. A packed run has its models"
                " only if it was exported with models=True or --models. Otherwise, retrain the"
                " network."
            )
        require_same_layers(self.records[id])
        require_stem_weights(self.records[id].phenotype)

    def weights(self, id: int, held_out: bool = False) -> bytes:
        """A finished model's `.keras` file. With `held_out`, the one from before any refit."""
        self.require_model(id)
        record = self.records[id]
        return self.store.read_model(record.held_out_file if held_out else record.file()) or b""

    def search_weights(self, plan: RetrainingPlan) -> bytes:
        """The weights of the search that a `plan` starts from."""
        if not (weights := self.store.read_model(plan.inherits)):
            raise DenserError(
                f"The weights of network {plan.name} are not kept. A run with inherit=True keeps"
                " those of its best and its latest networks. Retrain this one from new weights."
            )
        return weights

    # Training

    def require_comparable_scores(self, resumed: int | None = None) -> None:
        """Refuse if the metric has been edited since it gave other scores, or a `resumed` curve."""
        self.tables.refresh()
        scored = [
            record
            for id, record in list(self.records.items())
            if record.validation or id in self.running or id == resumed
        ]
        require_same_metric(self.history, scored)

    def find(self, plan: RetrainingPlan, reuse: bool) -> int | None:
        """Find an interrupted retraining with this `plan`, or with `reuse` any usable one."""
        self.require_comparable_scores()
        for id, record in reversed(list(self.records.items())):
            if record.same_plan(plan):
                if self.training_elsewhere(id):
                    raise self.lock(id).refusal()
                if self.resumable(id) and record.status != "not-resumed":
                    return id
                if reuse and (id in self.running or self.has_model(id)):
                    return id
        return None

    def submit(self, id: int, data: Data, workers: Workers, since: float | None = None) -> None:
        """Start a retraining, unless it has been started or finished already.

        Its minutes count from the time `since`, or else from when a worker takes it.
        """
        self._data[id], lock = data, self.lock(id)
        with self._changed:
            if self.status(id) == "ok" or id in self.running or lock.held_here:
                return
            lock.acquire()  # `_finish` releases it
        try:
            self.tables.refresh()  # another process may have finished or removed it
            if self.status(id) in ("ok", "removed"):
                self.require_success(id)
                lock.release()
            else:
                self._start(id, workers, since)
        except BaseException:
            lock.release()
            raise

    def _start(self, id: int, workers: Workers, since: float | None) -> None:
        record = self.records[id]
        request = record.request(self.settings)
        require_same_layers(record)
        require_stem_weights(record.phenotype)
        self.require_comparable_scores(resumed=id)
        if record.continues:
            weights = self.weights(record.continues, held_out=True)
            refit_weights = self.weights(record.continues) if record.refit else None
            request = replace(request, weights=weights, refit_weights=refit_weights)
        elif record.inherits:  # the search may delete its weights, so the retraining keeps a copy
            weights = self.store.read_model(record.file(START)) or self.search_weights(record)
            self.store.write_model(record.file(START), weights)
            request = replace(request, weights=weights, refit_weights=weights)
        checkpoint = self.store.read_model(record.file(CHECKPOINT))
        request = replace(request, since=since, resume=checkpoint, checkpoints=CHECKPOINT_SECONDS)

        def keep(checkpoint: bytes) -> None:
            with suppress(DenserError):  # a full disk is no reason to end the training
                self.store.write_model(record.file(CHECKPOINT), checkpoint)
                self.tables.update(id, curve=job.progress.curve if job.progress else ())

        self._workers[id] = workers
        job = self.running[id] = workers.submit(request, self.data(id).for_training())
        job.on_checkpoint = keep
        job.add_done_callback(lambda _: self._finish(id, job))

    def _finish(self, id: int, job: Job) -> None:
        record = self.records[id]
        try:
            outcome = self._store_models(id, job)
            names = "status", "reason", "curve", "seconds", "device", "kept_epoch", "refit_epochs"
            fields = {name: getattr(outcome, name) for name in names}
            if outcome.fell_back and record.fallback:
                fields |= {"planned": record.phenotype, "phenotype": record.fallback.phenotype}
                fields |= {"recipe": AS_EVOLVED, "reason": f"{FELL_BACK} {outcome.reason}".strip()}
            self.tables.update(id, validation=dict(outcome.scores), **fields)
            if outcome.status in ("ok", "diverged"):
                self.store.drop_models(record.file(CHECKPOINT))
                self.store.drop_models(record.file(START))
        except DenserError as error:  # the store cannot be written, so say it in memory
            self.records[id] = record.model_copy(update={"status": "failed", "reason": str(error)})
        finally:
            self.lock(id).release()
            with self._changed:
                del self.running[id]
                self._changed.notify_all()

    def _store_models(self, id: int, job: Job) -> Outcome:
        """Store the models of a job that has ended. Any error becomes an outcome."""
        record = self.records[id]
        try:
            outcome = outcome_of(job)
            if outcome.model:
                self.store.write_model(record.held_out_file, outcome.model)
            if outcome.refitted:
                self.store.write_model(record.file(), outcome.refitted)
        except Stopped:
            return Outcome("cancelled", curve=(job.progress or record).curve)
        except UnusableCheckpoint as error:
            return Outcome("not-resumed", str(error))
        except Exception as error:
            return Outcome("failed", str(error))
        return outcome

    def wait(self, id: int, seconds: float) -> bool:
        """Wait at most so many `seconds` for a retraining's job, and say whether it has ended."""
        with self._changed:
            return self._changed.wait_for(lambda: id not in self.running, seconds)

    def remove(self, id: int) -> None:
        """Delete a model. Its row stays, so that its number and its tests keep their meaning."""
        with self._changed:
            self.tables.refresh()
            name = self.records[id].title
            if id in self.running:
                raise DenserError(f"{name} is still training. Cancel it first.")
            if id in self.tables.marked:
                raise DenserError(f"{name} is marked as the run's result. Remove the mark first.")
            for other, record in list(self.records.items()):
                if record.continues == id and (
                    other in self.running or self.resumable(other) or self.training_elsewhere(other)
                ):
                    raise DenserError(
                        f"{name} has the weights that {record.title} continues from."
                        f" Finish or remove {record.title} first."
                    )
            self.lock(id).acquire()
            try:
                self.tables.update(id, status="removed")
                self.store.drop_models(self.records[id].file("*"))
            finally:
                self.lock(id).release()
