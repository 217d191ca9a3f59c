"""Known networks: good designs of different families, from which a new search starts.

A broad grammar has many poor networks, and a short search cannot try enough random ones to find
the best family. So a few places of generation 0 go to the networks in `grammars/known.toml`.
"""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from denser.errors import DenserError
from denser.grammar import SHIPPED_FOLDER, Grammar
from denser.layers import DATA_KINDS
from denser.network import Phenotype
from denser.network.phenotype import layer_names
from denser.search.candidate import Candidate, Origin
from denser.search.space import Space


@lru_cache(maxsize=64)
def known_in(grammar: Grammar, rank: int) -> tuple[Candidate, ...]:
    """Return the known networks for data of this `rank` that the `grammar` can produce."""
    known = tomllib.loads((SHIPPED_FOLDER / "known.toml").read_text("utf-8"))
    layers, found = {word.value for word in grammar.layer_words}, []
    for name, text in known.get(DATA_KINDS.get(rank, ""), {}).items():
        if layers.issuperset(layer_names(text)):  # a quick test, since encoding takes longer
            with suppress(DenserError):
                genotype = grammar.encode(Phenotype.parse(text))
                found.append(Candidate(genotype, Origin("known", note=f"{name}.")))
    return tuple(found)


def known_networks(space: Space) -> tuple[Candidate, ...]:
    """Return the known networks of a search `space`. Only a broad grammar has any."""
    return known_in(space.grammar, len(space.input_shape))


def with_known_networks(space: Space, generation: Sequence[Candidate]) -> list[Candidate]:
    """Put known networks in the places of up to half of the `generation`'s random networks.

    A known network is left out if it is too large for the run, or cannot work on its data.
    """
    usable = [one for one in known_networks(space) if not space.fault(one.genotype)]
    places = [place for place, one in enumerate(generation) if one.origin.kind == "random"]
    replaced = dict(zip(places[: len(places) // 2], usable, strict=False))
    return [replaced.get(place, one) for place, one in enumerate(generation)]
