"""A branch: a new run whose first generation comes from another run."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

from denser.errors import DenserError
from denser.genotype import Misfit, translate
from denser.grammar import Grammar
from denser.search import Candidate, Origin, Space
from denser.search.budget import TRAINING_SETTINGS
from denser.search.random_search import newcomer
from denser.store.database import Store, insert
from denser.store.description import BranchPoint, Description
from denser.store.individual import Individual


def free_folder(parent: Path, stem: str) -> Path:
    """`stem-1`, or the first such name that is not taken."""
    return next(path for n in count(1) if not (path := parent / f"{stem}-{n}").exists())


def carry(individual: Individual, space: Space, trunk: str) -> Candidate:
    """The individual in another space, or a `Misfit` that says why it does not belong there."""
    genotype = translate(individual.genotype, individual.space.grammar, space.grammar)
    if fault := space.fault(genotype):
        raise Misfit(fault.reason)
    return Candidate(genotype, Origin("carried", source=f"#{individual.id} of {trunk}"))


def create_branch(
    store: Store,
    trunk_name: str,
    trunk: Description,
    grammar: Grammar,
    changes: dict[str, Any],
    generation: int,
    members: Sequence[Individual],
    hand_picked: bool,
) -> None:
    """`members` come best first. Unless they are hand-picked, newcomers fill the population up."""
    inherited = trunk.settings.model_dump()
    if changes.get("strategy") == "es":
        del inherited["population"]  # there it counts the children of one parent
    draft = Description.new(grammar, trunk.data, inherited | changes)
    space, settings = draft.space, draft.settings
    carried: list[tuple[Individual, Candidate]] = []
    misfits: dict[int, str] = {}
    for individual in members:
        try:
            carried.append((individual, carry(individual, space, trunk_name)))
        except Misfit as misfit:
            misfits[individual.id] = str(misfit)
    if hand_picked and not carried:
        reasons = "\n".join(f"  #{id}: {reason}" for id, reason in misfits.items())
        raise DenserError(f"None of the chosen parents fits the branch:\n{reasons}")

    carried = carried if hand_picked else carried[: settings.population]
    candidates = [candidate for _, candidate in carried]
    if carried and not hand_picked:
        vacant = range(len(carried), settings.population)
        candidates += [newcomer(space, settings, 0, index) for index in vacant]
    same_training = all(
        getattr(settings, name) == getattr(trunk.settings, name) for name in TRAINING_SETTINGS
    )

    point = BranchPoint(run=trunk_name, uid=trunk.uid, generation=generation, misfits=misfits)
    description = draft.model_copy(update={"branched_from": point})
    with store.creating(description.model_dump_json()) as database:
        for n, candidate in enumerate(candidates):
            row = Individual.row(candidate, space, id=n, generation=0, position=n)
            insert(database, "individuals", row)
        for n, (individual, _) in enumerate(carried):
            if same_training and individual.status == "ok":
                result = replace(individual.evaluation, individual=n, repeats=None, seconds=0.0)
                insert(database, "evaluations", asdict(result))
