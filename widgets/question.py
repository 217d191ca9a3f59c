"""What denser asks about a file that can be read in several ways, with a button for each way."""

from pathlib import Path
from typing import Any, NamedTuple

from denser.data import Ambiguous, Options
from denser.wording import listed

# The label of a button, by the option that it sets and the value. "" stands for any value.
ANSWERS = {
    ("ignore", ""): "Leave out “{}”",
    ("numbers", ""): "Use “{}” as numbers",
    ("categories", ""): "Use “{}” as categories",
    ("time", ""): "Split by the time in “{}”",
    ("groups", ""): "Keep the rows of each “{}” together",
    ("task", "classification"): "They are classes",
    ("task", "regression"): "They are a quantity",
    ("header", "True"): "It names the columns",
    ("header", "False"): "It is data",
    ("missing", ""): "{} means a missing value",
    ("sheet", ""): "The sheet “{}”",
    ("target", ""): "Predict “{}”",
    ("target", "outer"): "The outer folders are the classes",
    ("target", "inner"): "The inner folders are the classes",
    ("kind", "table"): "Read it as a table",
    ("repeats", "apart"): "Let identical examples be split up",
}


class Question(NamedTuple):
    """A source that could not be loaded with these options, and what denser needs to know."""

    source: str
    options: Options
    doubt: Ambiguous

    @property
    def name(self) -> str:
        """The name of the file or folder."""
        return Path(self.source).name

    @property
    def version(self) -> str:
        """A text that changes when the file does, since an old answer may then be wrong."""
        path = Path(self.source).expanduser().resolve()
        return f"{path} {path.stat().st_mtime_ns}"

    @property
    def answers(self) -> list[str]:
        """The labels of the buttons."""
        return [button_label(answer) for answer in self.doubt.answers]


def button_label(answer: dict[str, Any]) -> str:
    """The label of an answer's button."""
    [(name, value)] = answer.items()
    label = ANSWERS.get((name, listed(value))) or ANSWERS[name, ""]
    return label.format(listed(value))
