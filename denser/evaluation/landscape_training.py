"""Training every network of a grammar, to fill the table of a landscape."""

import hashlib
import sys
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from denser.data import Data
from denser.errors import DenserError
from denser.evaluation.estimate import Estimate
from denser.evaluation.journal import Journal, Row, open_journal
from denser.evaluation.requests import watch_for
from denser.evaluation.training import TrainingEvaluator
from denser.grammar import Grammar
from denser.layers import own_augmentations, own_layers
from denser.layers.kind import plain
from denser.progress import progress_bar
from denser.search import Settings, Space, budget, survey
from denser.search.enumeration import all_networks
from denser.training import Metric, Request, find_metric
from denser.wording import counted, duration
from denser.workers import Compute, mention_unused_gpu

if TYPE_CHECKING:
    import pandas as pd

# The evaluator notices a broken machine at the end of a batch of requests, so batches are short.
BATCH_PER_WORKER = 20
SAMPLE = 200  # the time for all networks is estimated from this many


class LandscapeTraining:
    """The trainings that a landscape needs: one request for each network of a grammar.

    A request is scored on the validation data only, after its last step, and learns nothing from
    that data. So the test examples are appended to the validation examples, and each of the two
    parts gets its own metrics. Both scores then come from the same weights.
    """

    def __init__(self, grammar: Grammar, data: Data, settings: Settings) -> None:
        self.grammar, self.data, self.seed = grammar, data, settings.seed
        self.with_test = replace(data, validation=data.validation + data.test)
        self.examples = min(settings.examples or len(data.train), len(data.train))

        fitness, usual = (find_metric(name, data.outputs) for name in (settings.fitness, None))
        self.metrics = list(dict.fromkeys([fitness, usual]))
        size = len(data.validation)
        metrics = (
            *(on_part(metric, "validation", slice(size)) for metric in self.metrics),
            *(on_part(metric, "test", slice(size, None)) for metric in self.metrics),
        )
        self.columns = [metric.name for metric in metrics]
        common = Request(
            "", 0, balance=fitness.balanced, metrics=metrics, watch=watch_for(settings)
        )

        space = Space(grammar, data.shape, data.outputs, settings.limits)
        space.require_fit()
        self.requests: list[Request] = []
        self.stops_early = False
        for network in all_networks(space):
            phenotype, learning = str(network.phenotype), network.phenotype.learning.properties
            limits = [limit for limit in (settings.epochs, learning["epochs"]) if limit]
            epochs = min(limits, default=usual_epochs(self.examples))
            # With one seed for all, similar networks would share their luck.
            seed = zlib.crc32(phenotype.encode(), settings.seed) % 2**31
            self.requests.append(replace(common, phenotype=phenotype, seed=seed, epochs=epochs))
            self.stops_early |= bool(learning["early_stop"])
        if not self.requests:
            blame = survey(space).blames[0]
            raise DenserError(f"No network of {grammar.name} can be trained. {blame.example}")

    @property
    def journal_name(self) -> str:
        """The name of its journal. It depends on everything that the scores depend on."""
        layers = {plain(word.value) for word in self.grammar.layer_words}
        augmentations = {plain(word.value) for word in self.grammar.augment_words}
        everything = (
            [(request.phenotype, request.seed, request.epochs) for request in self.requests],
            (self.data.info.fingerprint, self.data.seed, self.examples),
            [(metric.name, metric.fingerprint) for metric in self.metrics],
            sorted(kind.fingerprint for kind in own_layers() if kind.name in layers),
            *(kind.fingerprint for kind in own_augmentations() if kind.name in augmentations),
        )
        return f"landscape-{hashlib.sha256(repr(everything).encode()).hexdigest()[:16]}.progress"

    @property
    def file_size(self) -> int:
        """An upper bound for the bytes of the landscape's unpacked file."""
        scores = 25 * len(self.columns)  # a float has at most 24 characters
        return 10**6 + sum(len(one.phenotype.encode()) + 3 + scores for one in self.requests)

    @property
    def about(self) -> str:
        """How the scores are measured, in words."""
        lengths = sorted(int(request.epochs or 0) for request in self.requests)
        epochs = counted(lengths[-1], "epoch")
        if self.stops_early:
            epochs = f"at most {epochs}"
        elif lengths[0] < lengths[-1]:
            epochs = f"{lengths[0]:,} to {epochs}"
        return (
            f"Each network was trained once, for {epochs}, on {self.examples:,} examples of"
            f" {self.data.name}, with a seed of its own derived from the seed {self.seed}. The same"
            f" weights were scored on {len(self.data.validation):,} validation examples and"
            f" {len(self.data.test):,} test examples."
        )

    def table(self, path: Path, compute: Compute, progress: bool) -> "pd.DataFrame":
        """Train the networks that the journal at `path` lacks, and return the scores of all."""
        import pandas as pd

        with open_journal(path) as journal:
            # The order of the seeds is random, so the progress bar advances at an even pace.
            missing = [one for one in self.requests if one.phenotype not in journal.rows]
            missing.sort(key=lambda request: request.seed)
            if missing and progress:
                self.announce(missing, compute)
            self.train(missing, journal, compute, progress)

        rows = {one.phenotype: journal.rows[one.phenotype] for one in self.requests}
        failures = [row.reason for row in rows.values() if not row.scores]
        if len(failures) == len(rows):
            path.unlink(missing_ok=True)
            raise DenserError(f"Every training failed. The first reason: {failures[0]}")
        if failures and progress:
            print(
                f"{counted(len(failures), 'training')} failed, which a search will see as failures"
                f" too. The first reason: {failures[0]}",
                file=sys.stderr,
            )
        table = pd.DataFrame([row.scores for row in rows.values()], columns=self.columns)
        return table.assign(phenotype=list(rows))

    def announce(self, missing: list[Request], compute: Compute) -> None:
        """Before a long job, say how long it will take."""
        sample = missing[:SAMPLE]
        estimate = Estimate(sample, self.with_test.info, self.examples, len(missing) / len(sample))
        if estimate.is_long:
            workers, at_once = compute.start(len(missing)), max(compute.at_once(len(missing)), 1)
            seconds = estimate.measured(workers, self.data, at_once)
            print(
                f"Training {counted(len(missing), 'network')} should take about"
                f" {duration(seconds)} here. You can stop at any time, and resume later.",
                file=sys.stderr,
            )

    def train(
        self, missing: list[Request], journal: Journal, compute: Compute, progress: bool
    ) -> None:
        """Train the `missing` networks side by side, and add each result to the `journal`."""

        def proven() -> Request | None:
            rows = journal.rows
            finished = (one for one in self.requests if one.phenotype in rows)
            return next((one for one in finished if rows[one.phenotype].scores), None)

        def show() -> None:
            if progress:
                mention_unused_gpu()
            done, total = len(journal.rows), len(self.requests)
            update(done / total, f"{done:,} of {counted(total, 'network')}")

        data = self.with_test
        evaluator = TrainingEvaluator(
            data.info, lambda: data, lambda: compute, self.examples, proven=proven
        )
        with progress_bar(progress) as update:
            for batch in batches(missing, compute):
                for request, outcome in evaluator.evaluate(batch, show):
                    journal.add(request.phenotype, Row(dict(outcome.scores), outcome.reason))
            show()


def batches(requests: list[Request], compute: Compute) -> Iterator[list[Request]]:
    """Divide the `requests` into batches that keep all workers busy, even if a cluster grows."""
    while requests:
        size = BATCH_PER_WORKER * max(compute.at_once(len(requests)), 1)
        yield requests[:size]
        requests = requests[size:]


def usual_epochs(examples: int) -> int:
    """The epochs in which a network sees about as many `examples` as it does in a search."""
    return min(max(round(budget.EXAMPLES / examples), 1), budget.MOST_EPOCHS)


def on_part(metric: Metric, split: str, rows: slice) -> Metric:
    """The same `metric` on some `rows` of the examples, under the name of a landscape's column."""
    function = metric.function
    return replace(
        metric,
        name=f"{split}_{metric.name}",
        function=lambda targets, predictions: function(targets[rows], predictions[rows]),
    )
