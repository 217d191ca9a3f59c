"""Racing: a generation trains briefly, and only its fittest get the whole budget.

A brief training shows which networks are hopeless. Among the others it favours the shallow, which
learn fastest at first, so the winner must be chosen after a longer one.
"""

import math
from collections.abc import Sequence

from denser.search.candidate import Member
from denser.search.ga import rank


def finalists(runners: Sequence[Member], racing: int) -> dict[int, int]:
    """The fittest one in `racing`, each with the effort that it is due."""
    places = math.ceil(len(runners) / racing)
    return {member.id: racing for member in sorted(runners, key=rank)[:places]}
