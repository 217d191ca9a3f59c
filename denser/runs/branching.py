"""A branch: a new run whose first generation comes from another run."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from denser.errors import DenserError
from denser.network import Misfit, translate
from denser.search import STRATEGIES, Candidate, Origin, Search, Space
from denser.search.budget import TRAINING_SETTINGS
from denser.search.random_search import newcomer
from denser.store.database import Store, insert
from denser.store.description import BranchPoint, Description
from denser.store.individual import Evaluation, Individual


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
    draft: Description,
    trunk_name: str,
    trunk: Description,
    members: Sequence[Individual],
    hand_picked: bool,
) -> None:
    """`members` come best first. Unless they are hand-picked, newcomers fill the population up."""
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

    # A strategy's generation can hold several populations, such as survivors and their children.
    same_strategy = settings.strategy == trunk.settings.strategy
    populations = max(len(members) // trunk.settings.population, 1) if same_strategy else 1
    carried = carried if hand_picked else carried[: populations * settings.population]
    candidates = [candidate for _, candidate in carried]
    if carried and not hand_picked:
        vacant = range(len(carried), settings.population)
        search = Search(
            space, settings, tried={space.outline(c.genotype).phenotype for c in candidates}
        )
        candidates += [newcomer(search, place) for place in vacant]
    generation = max((member.generation for member in members), default=0)
    point = BranchPoint(
        run=trunk_name,
        uid=trunk.uid,
        generation=generation,
        misfits=misfits,
        hand_picked=hand_picked,
    )
    description = draft.model_copy(update={"branched_from": point})
    with store.creating(description.model_dump_json()) as database:
        for n, candidate in enumerate(candidates):
            row = Individual.row(candidate, space, id=n, generation=0, position=n)
            insert(database, "individuals", row)
        for n, (individual, _) in enumerate(carried):
            if result := result_that_holds(individual, trunk, draft):
                result = replace(result, individual=n, repeats=None, seconds=0.0)
                insert(database, "evaluations", result.row())


def result_that_holds(
    one: Individual, trunk: Description, branch: Description
) -> Evaluation | None:
    """Its result, if the branch would have measured it in the same way."""
    old, new = trunk.settings, branch.settings
    if one.status != "ok" or any(getattr(old, n) != getattr(new, n) for n in TRAINING_SETTINGS):
        return None
    if any(one.value(objective) is None for objective in branch.objectives):
        return None
    if old.schedule == new.schedule and old.strategy in STRATEGIES:
        return one.evaluation
    # Under another schedule, only one budget of training is comparable with the newcomers'.
    first = one.evaluations[0]
    return first if first.effort == 1 and first.status == "ok" else None
