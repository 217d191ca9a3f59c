"""Calling a user's code again on a run's stored history, to see whether it gives the same results.

Each function returns a sentence on the first difference, or an empty text if there is none. With
`whole` it checks the whole history, and otherwise it makes a quick check of the latest results.
"""

from denser.evaluation import Evaluator
from denser.evaluation.plan import checked
from denser.genotype import OPERATORS
from denser.search import STRATEGIES, Candidate, next_generation
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.members import Members
from denser.training import Outcome, Request

# An evaluator is called again only for results that took at most this long in all.
SECONDS_FOR_WHOLE, SECONDS_FOR_LATEST = 60, 0.5


class CannotTell(Exception):
    """The stored results cannot be made again. The message says why."""


def of_breeding(history: History, whole: bool) -> str:
    """Ask the strategy, which calls the operators, for the stored generations."""
    settings, members = history.description.settings, Members(history)
    if settings.strategy not in STRATEGIES or not settings.operators.keys() <= OPERATORS.keys():
        raise CannotTell("It cannot be checked while the rest of the run's code is not registered.")
    point = history.description.branched_from
    numbers = range(point.first_asked if point else 0, len(history.generations))
    for number in numbers if whole else numbers[-1:]:
        stored = [one for one in history.generations[number] if one.origin.kind != "by-hand"]
        asked = next_generation(members.search(number))
        if len(asked) != len(stored) or not all(map(agree, asked, stored)):
            return f"It no longer gives generation {number}."
    return ""


def agree(asked: Candidate, stored: Individual) -> bool:
    """Known networks do not come from the strategy, and another release may have other ones."""
    if "known" in (asked.origin.kind, stored.origin.kind):
        return True
    new, old = ((o.parents, o.group, o.state) for o in (asked.origin, stored.origin))
    return asked.genotype == stored.genotype and new == old


def of_schedule(history: History, whole: bool) -> str:
    """Ask the schedule which networks of each generation train again, and for how long."""
    description, members = history.description, Members(history)
    can_resume = description.settings.schedule.resumes and description.folds == 1
    latest = len(history.generations) - 1
    for number, generation in enumerate(history.generations if whole else ()):
        later = [(one, n) for one in generation for n in range(1, len(one.evaluations))]
        if number == latest and not later:
            break
        stored = {(one, n, one.evaluations[n].effort) for one, n in later}
        chosen = {turn for turns in members.later_rounds(number) for turn in turns}
        if any(one.origin.kind == "by-hand" for one in generation):
            agrees = chosen <= stored  # it was asked before the network was added, and again after
        else:
            agrees = stored <= chosen if number == latest else stored == chosen
        resumed = {
            bool(one.evaluations[n].weights)
            for one, n in later
            if one.evaluations[n - 1].repeats is None and one.origin.kind != "carried"
        }
        if not agrees or resumed - {can_resume}:
            return f"It no longer gives the later rounds of training in generation {number}."
    return ""


def of_evaluator(history: History, evaluator: Evaluator, whole: bool) -> str:
    """Ask the evaluator for the stored scores, with the same seeds."""

    def outcome_of(request: Request) -> Outcome:
        [(_, outcome)] = evaluator.evaluate([request])
        return checked(outcome, history.description)

    results = [result for result in history.results.values() if result.seed is not None]
    results = results if whole else results[-5:]
    if sum(r.seconds for r in results) > (SECONDS_FOR_WHOLE if whole else SECONDS_FOR_LATEST):
        raise CannotTell("Measuring all the stored networks again would take over a minute.")
    for stored in results:
        request = Request(history.individuals[stored.individual].phenotype, stored.seed or 0)
        now = outcome_of(request)
        if now.status == stored.status and stored.scores.items() <= now.scores.items():
            continue
        if now.scores != outcome_of(request).scores:
            raise CannotTell("Its scores vary from call to call, so they cannot be checked.")
        return (
            f"It gave #{stored.individual} the scores {stored.scores}, and now gives {now.scores}."
        )
    return ""
