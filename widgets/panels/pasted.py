"""The editor's question "Can my grammar make this?", for a pasted network."""

from typing import NamedTuple

from denser import DenserError, Misfit, Space
from denser.genotype import Genotype
from denser.network import Phenotype
from denser.network.phenotype import DEFAULT_LEARNING

NO_LEARNING = "It has no training settings, so it gets the middle values of the grammar's ranges."


class Answer(NamedTuple):
    text: str
    space: Space
    genotype: Genotype | None = None
    trouble: str = ""  # why the grammar cannot make it, or why it cannot be trained
    remark: str = ""


def answer_for(space: Space, text: str) -> Answer:
    """Say whether the network with this `text` is in the search `space`, and if not, why."""
    try:
        phenotype = Phenotype.parse(text)
        genotype = space.grammar.encode(phenotype)
    except Misfit as misfit:
        return Answer(text, space, trouble=str(misfit))
    except DenserError as error:
        line, _, rest = str(error).partition(":")
        return Answer(
            text, space, trouble=f"The text has an error in line {line}: {rest.partition(' ')[2]}"
        )
    fault, made = space.fault(genotype), space.network(genotype).phenotype
    chosen = phenotype.learning is DEFAULT_LEARNING and made.learning is not DEFAULT_LEARNING
    remark = NO_LEARNING if chosen else ""
    return Answer(text, space, genotype, fault.reason if fault else "", remark)
