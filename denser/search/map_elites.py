"""MAP-Elites (Mouret and Clune, 2015), which searches for the best network of every kind.

The networks compete only within their own cell of the archive (see `archive.py`). Every elite has
the same chance to become a parent, however low its fitness is. So an unusual network survives, and
can be a stepping stone to a better one.
"""

from itertools import takewhile
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from denser.genotype import MUTATIONS
from denser.search.archive import GRID, Archive, axes_for
from denser.search.candidate import Candidate
from denser.search.search import Search
from denser.search.setting import Setting
from denser.search.strategy import MAP_ELITES, register_strategy
from denser.wording import counted


def ask(search: Search) -> list[Candidate]:
    """Keeps the best network of each kind in a grid, and mutates networks from all over it."""
    size = search.settings.population
    if not search.history:
        return [search.random() for _ in range(size)]

    # The latest networks compete with the earlier elites for their cells.
    first = list(takewhile(lambda member: member.generation == 0, search.history))
    x, y = axes_for(search.space, search.settings.own, first)
    archive = Archive(x, y, [*search.state.get("elites", []), *search.latest])
    elites = search.state["elites"] = list(archive.elites.values())

    if search.hand_picked:  # The user has chosen the parents, so each of them has children.
        return [search.mutate(search.tournament(search.latest)) for _ in range(size)]
    note = f"Its parent was picked at random from the {counted(len(elites), 'elite')} of that time."
    return [search.mutate(search.rng.choice(elites), note=note) for _ in range(size)]


def from_text(value: Any) -> Any:
    """Split a text such as "0, 500", which the Lab's form gives."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def rising(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError("The first number must be lower than the second")
    return bounds


Range = Annotated[tuple[float, float], BeforeValidator(from_text), AfterValidator(rising)]


def axis_settings(axis: str, direction: str) -> dict[str, Setting]:
    """Define the two settings of one `axis` of the archive."""
    return {
        f"{axis}_axis": Setting(
            GRID[f"{axis}_axis"],
            f"What the archive's {direction} axis shows: parameters, flops, layers, or the name"
            " of a score.",
            label=f"{direction.capitalize()} axis",
        ),
        f"{axis}_range": Setting(
            None,
            f"The lowest and the highest value on the {direction} axis, such as 0, 500.",
            type=Range | None,
            label=f"{direction.capitalize()} range",
            group="Archive",
        ),
    }


register_strategy(
    MAP_ELITES,
    ask,
    title="MAP-Elites",
    settings={
        **axis_settings("x", "horizontal"),
        **axis_settings("y", "vertical"),
        "cells": Setting(
            GRID["cells"],
            "Into how many cells each axis of the archive is divided, at most.",
            least=1,
            most=50,
            label="Cells along an axis",
            group="Archive",
        ),
    },
    steps=[
        "Sort. Each network falls into one cell of a grid, called the archive. A cell keeps only"
        " its best network, which is called its elite.",
        "Mutate. Elites are picked at random, however good they are. Each has one mutated child.",
    ],
    operators=list(MUTATIONS),
)
