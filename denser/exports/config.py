"""A config file that repeats a run's search, in another folder or on another computer."""

import os
import shlex
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import Any

import tomli_w

from denser.data import NAMED
from denser.errors import DenserError
from denser.evaluation.control import PREFIX
from denser.evaluation.describing import ONLY_FOR_TRAINING
from denser.evaluation.landscape import shipped_landscapes
from denser.exports.names import run_name
from denser.exports.protection import SIGNATURE
from denser.runs import Run
from denser.runs.evolution import STALE_GENERATIONS
from denser.wording import counted, encodable, in_words, listed, printable

# Whether a training ends in one of these ways depends on the computer.
ACCIDENTS = ("timed-out", "out-of-memory", "crashed")


def config_file(run: Run, path: Path) -> str:
    """The text of the config, for a file at `path`."""
    run.refresh()
    require_repeatable(run)
    description = run.description
    # Defaults and derived settings are written too: elsewhere, they could have other values.
    unused = () if description.evaluator.trains else ONLY_FOR_TRAINING
    settings = run.settings.model_dump(mode="json", exclude=set(unused), exclude_none=True)
    grammar = {"grammar_name": run.grammar.name, "grammar": run.grammar.text}
    values = length(run) | sources(run, path) | settings | grammar

    comments = [
        f"{SIGNATURE} This file repeats the search of the run {run_name(run)}:",
        f"    denser run NEW_FOLDER --config {shlex.quote(path.name)}",
        f"The run was made with {listed(description.versions)}.",
        *config_notes(run, path),
    ]
    wrap = textwrap.TextWrapper(98, break_long_words=False, break_on_hyphens=False).wrap
    lines = (line for comment in comments for line in wrap(printable(comment)))
    header = "".join(f"# {line}\n" for line in lines)
    return encodable(f"{header}\n{tomli_w.dumps(values, multiline_strings=True)}")


def require_repeatable(run: Run) -> None:
    """Raise a `DenserError` if some of the run's networks did not come from its settings."""
    if run.description.imported_from:
        reason = "it was imported from Fast-DENSER"
    elif point := run.description.branched_from:
        reason = f"it is a branch, which began with the networks of the run {point.run}"
    elif added := [one for one in run.individuals if one.origin.kind == "by-hand"]:
        reason = f"network #{added[0].id} was added by hand"
    else:
        return
    raise DenserError(
        f"No config file can repeat this run, because {reason}. Export the whole run as a .zip."
    )


def length(run: Run) -> dict[str, int]:
    """How far the search went, as an argument of `Run.evolve`."""
    # A search for a number of generations gives up if it finds no new network for a long time.
    with_new_networks = sorted({one.generation for one in run.fittest()})
    would_give_up = any(b - a > STALE_GENERATIONS for a, b in pairwise(with_new_networks))
    if run.generations > run.latest_generation and not would_give_up:
        return {"generations": run.generations} if run.generations else {}
    return {"evaluations": run.evaluations} if run.evaluations else {}


def sources(run: Run, path: Path) -> dict[str, Any]:
    """The keys that say where the scores come from: the data, a landscape or a user's function."""
    data, evaluator = run.description.data, run.description.evaluator
    found: dict[str, Any] = {}
    if evaluator.plays:
        found["evaluator"] = PREFIX + evaluator.name
    elif evaluator.is_own_code or evaluator.uses_weights:
        found["evaluator"] = evaluator.name
    elif evaluator.source:
        found["evaluator"] = relative(evaluator.source, path)
    if data.source:
        found |= {"data": relative(data.source, path), **data.options.given}
    if evaluator.has_data:
        found["split_seed"] = data.seed
    return found | {"data_fingerprint": data.fingerprint}


def relative(source: str, config: Path) -> str:
    """A file's path from the folder of the `config`. The name of a shipped source stays as it is.

    If the two have no folder in common, the path would show all of the author's folders. Then only
    the file's name is given.
    """
    file, folder = Path(source), config.parent.resolve()
    if file.parts[:2] != folder.parts[:2]:
        return file.name
    return Path(os.path.relpath(file, folder)).as_posix()


def config_notes(run: Run, path: Path) -> list[str]:
    """Sentences on what else is needed to repeat the run, and on what may turn out differently."""
    data, evaluator = run.description.data, run.description.evaluator
    notes = []
    for source in (data.source, evaluator.source):
        if source and source not in (*NAMED, *shipped_landscapes()):
            notes.append(f"It needs {relative(source, path)}, relative to this config file.")
    if evaluator.has_data and not data.source:
        notes.append("The data came from arrays. Give it again: config.run(folder, data=...).")
    if evaluator.is_table and not evaluator.source:
        notes.append("The landscape has no file. Give it again: config.run(folder, evaluator=...).")
    if own := [f"the {part}" for part, code in run.fingerprints.items() if code]:
        notes.append(
            f"The run used its author's own code: {in_words(own)}. Register the same code in"
            " Python, and then load this file with denser.Config.load."
        )
    if run.settings.seconds:
        notes.append("The training budget is in seconds, so the results will differ.")
    if remark := run.description.timing_remark:
        notes.append(remark)
    if failed := sum(one.status in ACCIDENTS for one in run.individuals):
        notes.append(
            f"The results may differ, because {counted(failed, 'network')} timed out, crashed or"
            " ran out of memory."
        )
    if run.generations == run.latest_generation:
        notes.append(
            f"Generation {run.generations} is not finished. If the search was interrupted, and did"
            " not stop at a number of evaluations, that generation's results may differ."
        )
    if evaluator.trains:
        notes.append(
            "GPUs, other processors and other library versions round numbers differently, which"
            " can change the scores and the course of the search."
        )
    return notes
