"""All the retrainings of a run: starting them, storing them, and bounding their models."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from denser.data import Data, DataInfo
from denser.errors import DenserError, Stopped, UnusableCheckpoint
from denser.evaluation.trainings import result_of, watch_for
from denser.genotype import stream
from denser.retraining.measurement import TestReport, metrics_for
from denser.retraining.retraining import Retraining, RetrainingRecord
from denser.store.database import insert
from denser.store.history import History
from denser.training import Predict, Result, Train
from denser.workers import Job, Workers, submitted
from denser.workers.compute import Compute

MODELS_KEPT = 20
CHECKPOINT_SECONDS = 15

Trial = tuple[tuple[int, ...], str, int]  # the retrainings, the split, and the augmented copies


class Retrainer:
    def __init__(
        self, history: History, data: Callable[[], Data], compute: Callable[[], Compute]
    ) -> None:
        """`data` and `compute` give the run's own data, and its present choice of workers."""
        self.store, self.settings = history.store, history.description.settings
        self.own_data, self.data, self.compute = history.description.data, data, compute
        self.retrainings: dict[int, Retraining] = {}
        self.trials: dict[Trial, TestReport] = {}
        self._stored: dict[int, str] = {}
        self._last_trial = 0
        self._lock = threading.RLock()

    def refresh(self) -> None:
        with self._lock, self.store.transaction() as database:
            try:
                for id, individual, text in database.execute("SELECT * FROM retrainings"):
                    if self._stored.get(id) != text:
                        record = RetrainingRecord.model_validate_json(text)
                        self.retrainings.setdefault(id, Retraining(self, id, individual, record))
                        self.retrainings[id].record, self._stored[id] = record, text
                new = database.execute("SELECT * FROM trials WHERE id > ?", [self._last_trial])
                for self._last_trial, members, split, copies, text in new:
                    key = tuple(json.loads(members)), split, copies
                    self.trials[key] = TestReport.model_validate_json(text)
            except (ValueError, TypeError):
                raise DenserError(f"{self.store.file} is damaged: its retrainings.") from None

    def data_for(self, info: DataInfo) -> Data:
        if info.fingerprint == self.own_data.fingerprint:
            with suppress(DenserError):  # the retraining may know a newer place for it
                return self.data()
        return Data.reload(info)

    # Workers

    def pool(self, device: str | None, alone: bool) -> Workers:
        """One worker with all cores for a retraining that is `alone`; else the search's workers."""
        compute = self.compute()
        compute = replace(compute, device=device or compute.device)
        if alone:
            return compute.start_alone()
        return compute.start(threads=self.settings.threads)

    def workers_for(self, retraining: Retraining | None) -> Workers:
        """Those that trained it, which are warm."""
        workers = retraining and retraining.workers
        if workers and not workers.closed:
            return workers
        return self.compute().start(1, self.settings.threads)

    def ask(
        self, tasks: Sequence[Callable], data: Any, near: Retraining | None = None
    ) -> list[Any]:
        """Have short tasks done, and wait for their answers."""
        with submitted(self.workers_for(near), tasks, data) as jobs:
            return [job.result() for job in jobs]

    # Training

    def find(self, record: RetrainingRecord, reuse: bool) -> Retraining | None:
        """One with this plan that was cut short; with `reuse`, also one done or under way."""
        self.refresh()
        for one in reversed(list(self.retrainings.values())):
            usable = one.job or (one.status == "ok" and self.store.has_model(one.model_name))
            cut_short = one.resumable and one.status != "not-resumed"
            if one.record.same_plan(record) and (cut_short or (reuse and usable)):
                return one
        return None

    def add(self, individual: int | None, record: RetrainingRecord) -> Retraining:
        with self._lock:
            with self.store.transaction(write=True) as database:
                row = {"individual": individual, "record": record.model_dump_json()}
                id = insert(database, "retrainings", row)
            self.refresh()
            return self.retrainings[id]

    def continue_from(self, earlier: Retraining, epochs: int) -> Retraining:
        if epochs < 1:
            raise DenserError(f"epochs must be 1 or more, not {epochs}.")
        earlier.require_model()
        data = earlier.data  # it may be gone, and then no retraining is added
        record = RetrainingRecord(
            **earlier.record.model_dump(
                include={"name", "recipe", "phenotype", "data", "objective"}
            ),
            epochs=epochs,
            minutes=None,
            seed=earlier.record.seed + 1,
            continues=earlier.id,
            earlier_curve=tuple(earlier.curve),
        )
        return self.submit(self.add(earlier.individual, record), data, self.workers_for(earlier))

    def submit(
        self, retraining: Retraining, data: Data, workers: Workers, since: float | None = None
    ) -> Retraining:
        """Its minutes count from the time `since`, or else from when a worker takes it."""
        record, settings = retraining.record, self.settings
        task = Train(
            record.phenotype,
            stream(settings.seed, record.seed, "retrain").getrandbits(31),
            record.epochs,
            seconds=record.minutes and 60 * record.minutes,
            since=since,
            weights=self.retrainings[record.continues].weights if record.continues else None,
            metrics=metrics_for(record.objective.name, data.outputs),
            keep=True,
            follow=True,
            checkpoints=CHECKPOINT_SECONDS,
            resume=self.store.read_model(retraining.checkpoint_name),
            watch=watch_for(settings),
        )

        def keep(checkpoint: bytes) -> None:
            with suppress(DenserError):  # a full disk is no reason to end the training
                self.store.write_model(retraining.checkpoint_name, checkpoint)

        retraining.data, retraining.workers = data, workers
        retraining.ended.clear()
        job = retraining.job = workers.submit(task, data.for_training())
        job.on_checkpoint = keep
        job.add_done_callback(lambda _: self._finish(retraining, job, task))
        return retraining

    def _finish(self, retraining: Retraining, job: Job, task: Train) -> None:
        try:
            try:
                result = result_of(job)
                if result.model:
                    self.store.write_model(retraining.model_name, result.model)
            except Stopped:
                result = Result("cancelled", curve=job.progress.curve if job.progress else ())
            except UnusableCheckpoint as error:
                result = Result("not-resumed", str(error))
            except Exception as error:
                result = Result("failed", str(error))
            fields = ("status", "reason", "curve", "seconds", "device")
            outcome = {name: getattr(result, name) for name in fields}
            scores = {m.name: score for m, score in zip(task.metrics, result.scores, strict=False)}
            self._update(retraining, validation=scores, **outcome)
            if result.status in ("ok", "diverged"):
                self.store.drop_models(retraining.checkpoint_name)
            self._drop_old_models()
        except DenserError as error:  # the store cannot be written, so say it here
            failure = {"status": "failed", "reason": str(error)}
            retraining.record = retraining.record.model_copy(update=failure)
        finally:
            retraining.job = None
            retraining.ended.set()

    def _update(self, retraining: Retraining, **fields: Any) -> None:
        with self._lock:
            text = retraining.record.model_copy(update=fields).model_dump_json()
            with self.store.transaction(write=True) as database:
                statement = "UPDATE retrainings SET record = ? WHERE id = ?"
                database.execute(statement, [text, retraining.id])
            self.refresh()

    def _drop_old_models(self) -> None:
        """The latest models stay, and so do the best and the latest of those that were tested."""
        everyone = list(self.retrainings.values())
        done = [one for one in everyone if one.record.status == "ok"]
        own = [one for one in done if one.record.data.fingerprint == self.own_data.fingerprint]
        best = sorted(own, key=lambda one: one.record.objective.score(one.validation or 0))[-1:]
        tested = [one for one in done if one.tested][-MODELS_KEPT:]
        for one in set(done[:-MODELS_KEPT]) - {*best, *tested}:
            self.store.drop_models(one.model_name)
        for one in [one for one in everyone if one.resumable][:-MODELS_KEPT]:
            self.store.drop_models(one.checkpoint_name)

    # Finished models

    def trial(self, members: Sequence[Retraining], split: str, copies: int) -> TestReport:
        """The members' figures together. Those of each alone are stored on the way."""
        ids, first = tuple(one.id for one in members), members[0]
        if (ids, split, copies) not in self.trials:
            check_trial(members, split, copies)
            tasks = [Predict(one.record.phenotype, one.weights, copies) for one in members]
            examples = first.data.examples(split)
            outputs = self.ask(tasks, examples, first)
            metrics = metrics_for(first.record.objective.name, examples.outputs)
            alone = {(id,): one for id, one in zip(ids, outputs, strict=True)}
            with self.store.transaction(write=True) as database:
                for group, answers in (alone | {ids: np.mean(outputs, axis=0)}).items():
                    if (group, split, copies) not in self.trials:
                        report = TestReport.of(answers, examples.split.y, metrics).model_dump_json()
                        row = {"members": json.dumps(group), "split": split, "copies": copies}
                        insert(database, "trials", row | {"report": report})
            self.refresh()
        return self.trials[ids, split, copies]

    def keras_model(self, members: Sequence[Retraining]) -> Any:
        from denser.training.export import finished_model

        trained = [(one.record.phenotype, one.weights) for one in members]
        return finished_model(trained, members[0].record.data)


def check_trial(members: Sequence[Retraining], split: str, copies: int) -> None:
    if split not in ("test", "validation"):
        raise DenserError(f"split must be test or validation, not {split}.")
    if not 1 <= copies <= 1000:
        raise DenserError(f"copies must be from 1 to 1,000, not {copies}.")
    for one in members if copies > 1 else ():
        if not one.augmented:
            raise DenserError(
                f"Retraining {one.id} had no augmentation, so all its copies would be the same."
            )
