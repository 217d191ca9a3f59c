"""All the retrainings of a run: starting them, storing them, and bounding their models."""

import threading
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from denser.data import Data, DataInfo
from denser.errors import DenserError, Stopped
from denser.genotype import stream
from denser.network import Network, Phenotype
from denser.runs.evaluator import result_of
from denser.runs.evolution import Evolution
from denser.runs.individual import Individual
from denser.runs.retraining import Record, Retraining
from denser.runs.store import insert
from denser.training import Result, Train, with_recipe
from denser.workers import Job, Workers, cores

DEFAULT_EPOCHS = 10
MODELS_KEPT = 20


class Bench:
    def __init__(self, evolution: Evolution, own_data: DataInfo) -> None:
        self.evolution = evolution
        self.store = evolution.history.store
        self.own_data = own_data
        self.retrainings: dict[int, Retraining] = {}
        self._stored: dict[int, str] = {}
        self._lock = threading.RLock()

    def refresh(self) -> None:
        with self._lock, self.store.transaction() as database:
            for id, individual, text in database.execute("SELECT * FROM retrainings ORDER BY id"):
                if self._stored.get(id) != text:
                    try:
                        record = Record.model_validate_json(text)
                    except ValidationError:
                        raise DenserError(
                            f"{self.store.file} is damaged: retraining {id}."
                        ) from None
                    self.retrainings.setdefault(id, Retraining(self, id, individual, record))
                    self.retrainings[id].record, self._stored[id] = record, text

    def data_for(self, info: DataInfo) -> Data:
        own = info.fingerprint == self.own_data.fingerprint
        return self.evolution.data() if own else Data.reload(info)

    def pool(self, device: str | None, alone: bool) -> Workers:
        """One worker with all cores for a retraining that is `alone`; else the search's workers."""
        compute = self.evolution.compute
        compute = replace(compute, device=device or compute.device)
        if alone:
            return compute.pool(threads=min(cores(), 16), most=1)[0]
        return compute.pool(self.evolution.settings.threads)[0]

    def workers_for(self, retraining: Retraining) -> Workers:
        """Those that trained it, which are warm."""
        workers = retraining.workers
        return workers if workers and not workers.closed else self.pool(None, alone=False)

    def plan(
        self,
        individual: Individual,
        data: Data,
        recipe: str,
        epochs: int | None,
        minutes: float | None,
        seed: int,
    ) -> Record:
        phenotype = with_recipe(Phenotype.parse(individual.phenotype), recipe, data.mirrors)
        network = Network(phenotype, data.shape, len(data.classes))
        if fault := self.evolution.settings.limits.check(network):
            raise DenserError(f"Individual {individual.id} cannot be trained. {fault.reason}")
        if epochs is None and minutes is None:
            epochs = phenotype.learning.properties["epochs"] or DEFAULT_EPOCHS
        return Record(
            recipe=recipe,
            phenotype=str(network.phenotype),
            data=data.info,
            epochs=epochs,
            minutes=minutes,
            seed=seed,
        )

    def continue_from(self, earlier: Retraining, epochs: int) -> Retraining:
        record = Record(
            **earlier.record.model_dump(include={"recipe", "phenotype", "data"}),
            epochs=epochs,
            minutes=None,
            seed=earlier.record.seed + 1,
            continues=earlier.id,
            earlier_curve=tuple(earlier.curve),
        )
        workers = self.workers_for(earlier)
        return self.start(earlier.individual, record, earlier.data, workers, earlier.weights)

    def start(
        self,
        individual: int,
        record: Record,
        data: Data,
        workers: Workers,
        weights: bytes | None = None,
        since: float | None = None,
    ) -> Retraining:
        """Its minutes count from the time `since`, or else from when a worker takes it."""
        if record.epochs is not None and record.epochs < 1:
            raise DenserError(f"epochs must be 1 or more, not {record.epochs}.")
        with self._lock:
            with self.store.transaction(write=True) as database:
                row = {"individual": individual, "record": record.model_dump_json()}
                id = insert(database, "retrainings", row)
            self.refresh()
            retraining = self.retrainings[id]
            retraining.data, retraining.workers = data, workers
            seed = stream(self.evolution.settings.seed, record.seed, "retrain").getrandbits(31)
            seconds = record.minutes and 60 * record.minutes
            task = Train(record.phenotype, seed, record.epochs, seconds, since, weights, keep=True)
            job = retraining.job = workers.submit(task, data.for_training())
        job.add_done_callback(lambda _: self._finish(retraining, job))
        return retraining

    def _finish(self, retraining: Retraining, job: Job) -> None:
        try:
            try:
                result = result_of(job)
                if result.model:
                    self.store.write_model(retraining.id, result.model)
            except Stopped:
                result = Result("cancelled", curve=job.progress.curve if job.progress else ())
            except Exception as error:
                result = Result("failed", str(error))
            fields = ("status", "reason", "curve", "seconds", "device")
            outcome = {name: getattr(result, name) for name in fields}
            self.update(retraining, validation_accuracy=result.accuracy, **outcome)
            self._drop_old_models()
        except DenserError as error:  # the store cannot be written, so say it here
            failure = {"status": "failed", "reason": str(error)}
            retraining.record = retraining.record.model_copy(update=failure)
        finally:
            retraining.job = None
            retraining.ended.set()

    def update(self, retraining: Retraining, **fields: Any) -> None:
        with self._lock:
            text = retraining.record.model_copy(update=fields).model_dump_json()
            with self.store.transaction(write=True) as database:
                statement = "UPDATE retrainings SET record = ? WHERE id = ?"
                database.execute(statement, [text, retraining.id])
            self.refresh()

    def _drop_old_models(self) -> None:
        """The latest models stay, and so do the best and any that was tested."""
        done = [one for one in list(self.retrainings.values()) if one.record.status == "ok"]
        best = max(done, key=lambda one: one.validation_accuracy or 0, default=None)
        for retraining in done[:-MODELS_KEPT]:
            if retraining is not best and not retraining.record.test:
                self.store.model_path(retraining.id).unlink(missing_ok=True)
