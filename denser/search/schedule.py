"""Schedules: which networks of a generation are due how much training.

Every network has a first round. A schedule then looks at those results, and says who trains again.
Where nothing trains, as on a landscape, there is no second round.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from denser.errors import DenserError
from denser.search.candidate import Member, rank
from denser.user_code import naming_the_line

if TYPE_CHECKING:
    from denser.search.settings import Settings


@dataclass(frozen=True)
class Schedule:
    """A rule for a generation's second round of training.

    Args:
        second_round: `second_round(members, settings)` gets the results of the first round. It
            returns the id of each member that trains again, with the budgets that it is due in all.
        resumes: Whether those go on from their weights. Otherwise they start afresh.
    """

    second_round: Callable[[Sequence[Member], "Settings"], dict[int, int]]
    resumes: bool = False

    def choose(self, members: Sequence[Member], settings: "Settings") -> dict[int, int]:
        """Call `second_round` on these `members` and `settings`, and check its answer."""
        with naming_the_line(f"schedule of {settings.strategy}", self.second_round):
            chosen = {int(id): int(n) for id, n in self.second_round(members, settings).items()}
            efforts = {member.id: member.effort for member in members}
            for id, budgets in chosen.items():
                if budgets <= efforts.get(id, math.inf):
                    raise DenserError(
                        f"It gives #{id} {budgets} budgets. It can name only the members that it"
                        " gets, each with more budgets than its effort."
                    )
            return chosen


def finalists(members: Sequence[Member], settings: "Settings") -> dict[int, int]:
    """Racing: all train briefly, and the fittest one in `racing` then gets the whole budget.

    A brief training shows which networks are hopeless. Among the others it favours the shallow,
    which learn fastest at first, so the winner must be chosen after a longer one.
    """
    runners = [member for member in members if member.effort == 1 and not member.is_repeat]
    places = math.ceil(len(runners) / settings.racing)
    return {member.id: settings.racing for member in sorted(runners, key=rank)[:places]}


ONCE = Schedule(lambda members, settings: {})
RACING = Schedule(finalists)
