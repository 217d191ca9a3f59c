"""Checking that a user's strategy and operators still give the run that they once gave.

A run stores only their names. Whoever edits a strategy and runs her cell again would otherwise be
shown the old strategy's results as the new one's. A mended fault changes no stored generation, so
it passes.
"""

from denser.errors import DenserError
from denser.genotype import OPERATORS
from denser.search import STRATEGIES, Settings, next_generation
from denser.store.history import History
from denser.store.members import Members

# Generations from the beginning, and as many from the end. A function that is still the same can
# call a helper that is not, so a few are asked for again even then.
REPLAYED, REPLAYED_FOR_THE_SAME_CODE = 20, 2


def users_code(settings: Settings) -> list[object]:
    """The user's own strategy and operators, as they are registered now; none if one is not."""
    parts = [STRATEGIES.get(settings.strategy), *map(OPERATORS.get, settings.operators)]
    return [part for part in parts if part and not part.shipped] if all(parts) else []


def require_same_history(history: History, members: Members, same_code: bool) -> None:
    """Ask the strategy again for stored generations, and raise if it answers differently."""
    description = history.description
    numbers = range(1 if description.branched_from else 0, len(history.generations))
    count = REPLAYED_FOR_THE_SAME_CODE if same_code else REPLAYED
    for number in sorted({*numbers[:count], *numbers[-count:]}):
        stored = [one for one in history.generations[number] if one.origin.kind != "by-hand"]
        asked = next_generation(members.search(number))
        if [(c.genotype, c.origin.parents) for c in asked] != [
            (s.genotype, s.parents) for s in stored
        ]:
            settings = description.settings
            operators = f" with {', '.join(settings.operators)}" * bool(settings.operators)
            raise DenserError(
                f"The strategy {settings.strategy}{operators} no longer gives generation {number}"
                f" of {history.store.folder}. Its code has been edited since, or it remembers"
                " something between calls, or has random numbers of its own beside search.rng.\n"
                "The run stays as it is. Give the new code another name and another folder, or go"
                " on in a branch."
            )
