"""The two animations on a network's card: its own episode, and that of a rival."""

from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from denser import DenserError, Individual, Run
from denser.figures.replay import replay

from .page import Page


class Screen(NamedTuple):
    """One animation. Its `blob` is empty while it is being drawn."""

    network: Individual
    role: str
    blob: str


def rival_of(run: Run, one: Individual, which: str) -> tuple[Individual, str]:
    """The network to show beside `one`, and its role. A network without a parent gets the other."""
    # The parent of an unchanged copy would play exactly as the copy does.
    if which == "parent" and one.original.parents:
        return run[one.original.parents[0]], "Parent"
    return min(run.population(0), key=run.rank), "Generation 0’s best"


def screens(page: Page, run: Run, one: Individual, rival: str, episode: int) -> list[Screen]:
    """The animations of `one` and of its `rival`, as far as they have a fitness."""
    found = []
    for place, (network, role) in enumerate([(one, "Network"), rival_of(run, one, rival)]):
        if network.fitness is not None and (network is not one or not place):
            key = run.description.uid, network.phenotype, episode
            draw = partial(image, run, network, episode)
            html = page.slowly(f"replay-{place}", key, draw, may_be_stale=False)
            found.append(Screen(network, role, page.blob(html) if html else ""))
    return found


def image(run: Run, network: Individual, episode: int) -> str:
    """The HTML of one animation, or of the reason why there is none."""
    try:
        source = replay(run, network, episode).data_uri
    except DenserError as error:  # The run can be explored even if its task is not installed.
        return Markup('<p class="dn-bad">{}</p>').format(error)
    return Markup('<img alt="The animation of an episode" src="{}">').format(source)
