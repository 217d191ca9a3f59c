"""The warnings of a comparison: what is left out of it, and what cannot be compared."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from denser.runs import Run
from denser.studies import measures
from denser.studies.groups import Group
from denser.studies.means import names_of_tests
from denser.wording import counted, in_words


def on_group(group: Group, members: Sequence[Run], names: Mapping[Run, str]) -> Iterator[str]:
    """Warn about the runs of one `group`. Its `members` include those with a repeated seed."""
    by_seed = {run.settings.seed: run for run in group.runs}
    if twins := [run for run in members if run not in group.runs]:
        pairs = (f"{names[run]} and {names[by_seed[run.settings.seed]]}" for run in twins)
        yield (
            f"In {group.name}, some runs have the same seed: {'; '.join(pairs)}. Only the longest"
            " run of each seed is counted."
        )
    lengths = {run: len(run.statistics.trainings()) for run in group.runs}
    shortest = min(lengths, key=lengths.__getitem__)
    if lengths[shortest] < 0.75 * np.median(list(lengths.values())):
        length = counted(lengths[shortest], "evaluation")
        yield (
            f"In {group.name}, {names[shortest]} has only {length}."
            " The group's mean and curve use only that many evaluations of each run."
        )
    if len(tests := names_of_tests(group)) > 1:
        yield (
            f"In {group.name}, the runs have different kinds of test score: {in_words(tests)}."
            " Mark the same kind of result in each run."
        )


def on_code(groups: Sequence[Group], ambiguous: Sequence[str]) -> Iterator[str]:
    """Warn about a name, such as a strategy's, that stands for different code."""
    for name in ambiguous:
        yield f"The {name} has different code in different runs. Each version has its own group."
    for group in groups:
        yield from (
            f"The runs of {group.name} were made with other code than is now registered"
            f" as the {name}."
            for name in group.runs[0].edited_code
            if name not in ambiguous
        )
        unknown = sum(not any(run.fingerprints.values()) for run in group.runs)
        if 0 < unknown < len(group.runs):
            yield (
                f"In {group.name}, the code of {counted(unknown, 'run')} is not recorded, and"
                " may differ from that of the others."
            )


def on_results(runs: Mapping[str, Run]) -> Iterator[str]:
    """Warn about the tests and the results of these `runs`."""
    if stale := sum(bool(run.lookups) and not measures.tested(run).name for run in runs.values()):
        yield (
            f"In {counted(stale, 'run')}, the network that was tested is not the best, so its"
            " score is left out. Call run.test() to test the best network."
        )
    for name, run in runs.items():
        if (result := run.result) and result.warning:
            yield f"In {name}, {result.warning}"
        if result and not result.members[0].on_own_data:
            yield f"The result of {name} is on other data: {result.figure}."
