"""The names and colours of the groups that a strategy puts its networks in."""

from itertools import cycle

from denser.figures.palette import SERIES
from denser.runs import Run
from denser.search.candidate import Group
from denser.wording import printable

LONGEST_NAME = 24  # characters


def group_colours(run: Run) -> dict[Group, str]:
    """The name of each group's colour. If a `run` has over six groups, the colours repeat."""
    return dict(zip(run.statistics.groups(), cycle(SERIES)))


def group_title(group: Group) -> str:
    """A `group` as a label. A text is used as it is, and a number becomes "group 2"."""
    text = printable(group if isinstance(group, str) else f"group {group}")
    return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"
