"""Network families: the broad kinds of design between which a search chooses."""

import re

# A network belongs to the first family whose pattern occurs in its phenotype.
FAMILIES = {
    "Pretrained stem": r"layer:resnet18\b",
    "Sequence of columns": r"layer:to-sequence of:columns",
    "Sequence of rows": r"layer:to-sequence",
    "Attention": r"layer:attention\b",
    "Recurrent": r"layer:(rnn|gru|lstm)\b",
    # A filter that spans the whole input is a dense neuron.
    "Convolutional": r"^(?!layer:conv \S+ filter-shape:all ).*layer:(conv|nas-bench)",
    "Dense with embeddings": r"layer:numeric-embedding",
    "Dense": "",
}


def family_of(phenotype: str) -> str:
    """Return the name of the family of the network with this `phenotype`."""
    return next(name for name, pattern in FAMILIES.items() if re.search(pattern, phenotype))
