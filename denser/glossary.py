"""The words that denser uses, read from `glossary.toml` for the Lab's help and for the docs."""

import tomllib
from importlib import resources

# Each topic, with its terms and their definitions.
TOPICS: dict[str, dict[str, str]] = tomllib.loads(
    (resources.files("denser") / "glossary.toml").read_text("utf-8")
)

DEFINITIONS = {term: text for topic in TOPICS.values() for term, text in topic.items()}


def heading(term: str) -> str:
    """The `term` as it is written at the start of a line, such as "Pareto front" or "FLOPs"."""
    if term == "p-value":
        return term
    return term[0].upper() + term[1:]
