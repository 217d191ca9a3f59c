"""A branch: a new run whose first generation comes from another run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from denser.analysis.statistics import Statistics, front_of, point
from denser.errors import DenserError
from denser.network import Misfit, translate
from denser.runs import own_code
from denser.search import STRATEGIES, Candidate, Origin, Search, Space, pareto
from denser.search.budget import TRAINING_SETTINGS
from denser.search.candidate import rank
from denser.search.random_search import newcomer
from denser.store.database import Store, insert
from denser.store.description import BranchPoint, Description
from denser.store.history import History
from denser.store.individual import Evaluation, Individual
from denser.store.objective import Objective
from denser.store.weights import KeptWeights, file_name
from denser.wording import printable


def folder_after(run: Path, path: str | Path | None, word: str) -> Path:
    """The folder for a run that follows from the `run` at that path, unless a `path` is given."""
    is_packed = run.suffix.lower() == ".zip"
    beside, name = (Path("runs"), run.stem) if is_packed else (run.parent, run.name)
    name = re.sub(r"-again-\d+$", "", name) if word == "again" else name
    return Path(path or free_folder(beside, f"{name}-{word}")).expanduser().resolve()


def living(history: History, generation: Sequence[Individual]) -> list[Individual]:
    """A `generation`. If it is smaller than the population, add the best and recent networks."""
    size = history.description.settings.population
    if not generation or len(generation) >= size:
        return list(generation)
    earlier = history.individuals[: generation[-1].id + 1]
    return list(dict.fromkeys([min(earlier, key=rank), *earlier[-size:]]))


def free_folder(parent: Path, stem: str) -> Path:
    """`stem-1`, or the first such name that is not taken."""
    return next(path for n in count(1) if not (path := parent / f"{stem}-{n}").exists())


def carry(individual: Individual, space: Space, trunk: str) -> Candidate:
    """The individual in another search space. A `Misfit` says why it is not valid there."""
    genotype = translate(individual.genotype, individual.space.grammar, space.grammar)
    if fault := space.fault(genotype):
        raise Misfit(fault.reason)
    source = f"#{individual.id} of {trunk}"
    return Candidate(genotype, Origin("carried", source=source, group=individual.group))


def create_branch(
    store: Store,
    draft: Description,
    trunk_name: str,
    history: History,
    members: Sequence[Individual],
    hand_picked: bool,
) -> None:
    """Store a branch that begins with these `members` of the original run, or trunk.

    Unless the members are hand-picked, the Pareto front joins them, and random networks fill any
    empty places in the population.
    """
    trunk_name = printable(trunk_name)
    space, settings, trunk = draft.space, draft.settings, history.description
    generation = max((member.generation for member in members), default=0)
    # A strategy's generation can hold several populations, such as survivors and their children.
    same_strategy = settings.strategy == trunk.settings.strategy
    populations = max(len(members) // trunk.settings.population, 1) if same_strategy else 1
    objectives = () if hand_picked else known_objectives(draft, trunk)
    if objectives:
        members = with_front(members, history.generations[: generation + 1], objectives)

    # An archive is its strategy's whole memory, so all of its elites come along.
    elites = Statistics(history).archive(generation).elites.values() if trunk.axes else ()
    keeps_archive = bool(draft.axes and elites and not hand_picked)
    if keeps_archive:
        members = list(elites)

    carried: list[tuple[Individual, Candidate]] = []
    misfits: dict[int, str] = {}
    for individual in sorted(members, key=rank):
        try:
            carried.append((individual, carry(individual, space, trunk_name)))
        except Misfit as misfit:
            misfits[individual.id] = str(misfit)
    if hand_picked and not carried:
        reasons = "\n".join(f"  #{id}: {reason}" for id, reason in misfits.items())
        raise DenserError(f"None of the chosen parents is valid in the branch:\n{reasons}")

    valid = [individual for individual, _ in carried]
    room = len(valid) if hand_picked or keeps_archive else populations * settings.population
    chosen = survivors(valid, room, objectives)
    carried = [pair for pair in carried if pair[0] in chosen]
    candidates = [candidate for _, candidate in carried]
    if carried and not hand_picked:
        vacant = range(len(carried), settings.population)
        search = Search(
            space, settings, tried={space.outline(c.genotype).phenotype for c in candidates}
        )
        candidates += [newcomer(search, place) for place in vacant]
    start = BranchPoint(
        run=trunk_name,
        uid=trunk.uid,
        generation=generation,
        misfits=misfits,
        hand_picked=hand_picked,
        left_out=sorted(one.id for one in valid if one not in chosen),
    )
    description = draft.model_copy(update={"branched_from": start})
    edited = own_code.edited_parts(history)
    for name in draft.own_layers.keys() ^ trunk.own_layers.keys():
        edited.append(own_code.Part("layer", name))  # one of the two is the shipped layer
    with store.creating(description.model_dump_json()) as database:
        for name, value in own_code.fingerprints_of(own_code.parts_of(draft)).items():
            insert(database, "fingerprints", {"name": name, "fingerprint": value})
        for n, candidate in enumerate(candidates):
            row = Individual.row(candidate, space, id=n, generation=0, position=n)
            insert(database, "individuals", row)
        for n, (individual, _) in enumerate(carried):
            if not (result := result_that_holds(individual, trunk, draft, edited)):
                continue
            if settings.inherit:  # its children need its weights, or it must be trained again
                weights = KeptWeights(history).read(individual)
                if not weights or result is not individual.evaluation:
                    continue
                store.write_model(file_name(n, 0), weights)
            result = replace(result, individual=n, repeats=None, seconds=0.0)
            result = replace(result, inherited=dict.fromkeys(individual.inherited))
            insert(database, "evaluations", result.row())


def known_objectives(branch: Description, trunk: Description) -> tuple[Objective, ...]:
    """The branch's objectives that the trunk has values for, if there are several."""
    measured = {objective.name for objective in trunk.measured}
    known = tuple(one for one in branch.objectives if one.is_size or one.name in measured)
    return known if known[1:] else ()


def with_front(
    members: Sequence[Individual],
    generations: Sequence[Sequence[Individual]],
    objectives: Sequence[Objective],
) -> list[Individual]:
    """The `members`, and those of the Pareto front that an earlier generation has lost."""
    front = front_of((one for generation in generations for one in generation), objectives)
    present = {(one.phenotype, one.fitness) for one in members}
    return [*members, *(one for one in front if (one.phenotype, one.fitness) not in present)]


def survivors(
    fittest_first: Sequence[Individual], room: int, objectives: Sequence[Objective]
) -> set[Individual]:
    """The fittest; or with several `objectives` the best fronts, and always the whole first one."""
    if not objectives:
        return set(fittest_first[:room])
    scored = [one for one in fittest_first if one.fitness is not None]
    fronts = pareto.fronts([point(one, objectives) for one in scored])
    order = [scored[index] for front in fronts for index in front]
    order += [one for one in fittest_first if one.fitness is None]
    return set(order[: max(room, len(fronts[0]) if fronts else 0)])


def result_that_holds(
    one: Individual, trunk: Description, branch: Description, edited: Sequence[own_code.Part]
) -> Evaluation | None:
    """The individual's result, if the branch would have measured it in the same way."""
    old, new = trunk.settings, branch.settings
    if one.status != "ok" or any(getattr(old, n) != getattr(new, n) for n in TRAINING_SETTINGS):
        return None
    if any(one.value(objective) is None for objective in branch.needed):
        return None
    if branch.evaluator.plays:  # In the branch, it may not be stopped after so few episodes.
        return None
    if any(part.has_scored(one) for part in edited):
        return None
    same_schedule = old.schedule == new.schedule and all(p.role != "schedule" for p in edited)
    if same_schedule and old.strategy in STRATEGIES:
        return one.evaluation
    # Under another schedule, only one budget of training is comparable with the newcomers'.
    first = one.evaluations[0]
    return first if first.effort == 1 and first.status == "ok" else None
