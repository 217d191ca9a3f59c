"""Initial networks: those that a user supplies for generation 0, in the setting `initial`."""

from collections.abc import Iterable

from denser.errors import DenserError
from denser.network import Misfit, Phenotype, load_phenotype
from denser.network.phenotype import phenotype_text
from denser.search.candidate import Candidate, Origin
from denser.search.space import Space


def texts_of(networks: object) -> tuple[str, ...]:
    """Return the initial networks as texts. A run stores the texts, since a file can change."""
    several = isinstance(networks, Iterable) and not isinstance(networks, str)
    texts = []
    for network in networks if several else [networks]:  # type: ignore[attr-defined]
        load_phenotype(network)  # check it now, while an error can still name the file
        texts.append(phenotype_text(network)[1].strip())
    return tuple(texts)


def initial_candidates(space: Space, texts: Iterable[str]) -> list[Candidate]:
    """Find the genotype of each initial network. If the run cannot use one, raise an error."""
    candidates = []
    for number, text in enumerate(texts, start=1):
        try:
            genotype = space.grammar.encode(Phenotype.parse(text))
        except Misfit as misfit:
            grammar = space.grammar.name
            raise Misfit(f"{grammar} cannot make initial network {number}. {misfit}") from None
        if fault := space.fault(genotype):
            raise DenserError(f"Initial network {number} cannot be trained. {fault.reason}")
        candidates.append(Candidate(genotype, Origin("initial")))
    return candidates
