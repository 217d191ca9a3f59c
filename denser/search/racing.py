"""Racing: a generation trains briefly, and only its fittest get the whole budget.

Half of a random sample is hopeless after a few seconds. Telling the good from the very good takes
far longer, so that is where the work should go.
"""

import math
from collections.abc import Sequence

from denser.search.candidate import Member
from denser.search.ga import rank


def finalists(runners: Sequence[Member], racing: int) -> dict[int, int]:
    """The fittest one in `racing`, each with the effort that it is due."""
    places = math.ceil(len(runners) / racing)
    return {member.id: racing for member in sorted(runners, key=rank)[:places]}
