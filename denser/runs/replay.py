"""Calling a user's code again on a run's stored history, to see whether it gives the same results.

Each function returns a sentence on the first difference, or an empty text if there is none. With
`whole` it checks the whole history, and otherwise it makes a quick check of the latest results.
"""

from denser.evaluation.function import FunctionEvaluator
from denser.genotype import OPERATORS
from denser.search import STRATEGIES, next_generation
from denser.store.history import History
from denser.store.members import Members

# An evaluator is called again only for results that took at most this long in all.
SECONDS_FOR_WHOLE, SECONDS_FOR_LATEST = 60, 0.5


class CannotTell(Exception):
    """The stored results cannot be made again. The message says why."""


def of_breeding(history: History, whole: bool) -> str:
    """Ask the strategy, which calls the operators, for the stored generations."""
    settings, members = history.description.settings, Members(history)
    if settings.strategy not in STRATEGIES or not settings.operators.keys() <= OPERATORS.keys():
        raise CannotTell("It cannot be checked while the rest of the run's code is not registered.")
    numbers = range(1 if history.description.branched_from else 0, len(history.generations))
    for number in numbers if whole else numbers[-1:]:
        stored = [one for one in history.generations[number] if one.origin.kind != "by-hand"]
        asked = next_generation(members.search(number))
        if [(c.genotype, c.origin.parents) for c in asked] != [
            (s.genotype, s.parents) for s in stored
        ]:
            return f"It no longer gives generation {number}."
    return ""


def of_schedule(history: History, whole: bool) -> str:
    """Ask the schedule which networks of each generation train again, and for how long."""
    settings, members = history.description.settings, Members(history)
    schedule, latest = settings.schedule, len(history.generations) - 1
    for number, generation in enumerate(history.generations if whole else ()):
        again = [one for one in generation if one.evaluations[1:]]
        if number == latest and not again:
            break
        stored = {one.id: one.evaluation.effort for one in again}.items()
        chosen = schedule.choose(members.after_first_round(number), settings).items()
        if any(one.origin.kind == "by-hand" for one in generation):
            agrees = chosen <= stored  # it was asked before the network was added, and again after
        else:
            agrees = stored <= chosen if number == latest else stored == chosen
        resumed = {
            bool(one.evaluation.weights)
            for one in again
            if one.evaluations[0].repeats is None and one.origin.kind != "carried"
        }
        can_resume = schedule.resumes and history.description.folds == 1
        if not agrees or resumed - {can_resume}:
            return f"It no longer gives the second round of training in generation {number}."
    return ""


def of_evaluator(history: History, evaluator: FunctionEvaluator, whole: bool) -> str:
    """Ask the evaluator for the stored scores, with the same seeds."""
    description = history.description
    results = [result for result in history.results.values() if result.seed is not None]
    results = results if whole else results[-5:]
    if sum(r.seconds for r in results) > (SECONDS_FOR_WHOLE if whole else SECONDS_FOR_LATEST):
        raise CannotTell("Measuring all the stored networks again would take over a minute.")
    for stored in results:
        one, seed = history.individuals[stored.individual], stored.seed or 0
        now = evaluator.evaluation(description, one, seed)
        if now.status == stored.status and stored.named_scores.items() <= now.named_scores.items():
            continue
        if now.scores != evaluator.evaluation(description, one, seed).scores:
            raise CannotTell("Its scores vary from call to call, so they cannot be checked.")
        return f"It gave #{one.id} the scores {stored.scores}, and now gives {now.scores}."
    return ""
