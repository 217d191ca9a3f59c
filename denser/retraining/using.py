"""What one retraining and an ensemble both offer: answers for new examples, and files."""

import hashlib
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from denser.data import DataInfo, Examples, Split
from denser.errors import DenserError
from denser.training import Predict

if TYPE_CHECKING:
    import pandas as pd

    from denser.data.new_rows import Style
    from denser.retraining.retrainer import Retrainer
    from denser.retraining.retraining import Retraining


class Predictions(NamedTuple):
    """A model's answers for some new examples."""

    answers: "pd.Series"
    probabilities: "pd.DataFrame"  # a column for each class; none in a regression
    about: "pd.DataFrame"  # a table's own cells; else only the index
    notes: list[str]  # on the cells that the model could not use
    style: "Style"  # how the table's file was written

    def table(self, probabilities: bool = False) -> "pd.DataFrame":
        """What is known of each example, and then its answer, with its `probabilities` if asked."""
        import pandas as pd

        chances = self.probabilities.add_prefix("probability of ") if probabilities else None
        ours = pd.concat([self.answers, chances], axis=1)
        while self.about.columns.isin(ours.columns).any():  # as in an earlier table of answers
            ours = ours.add_prefix("new ")
        table = pd.concat([self.about, ours], axis=1)
        return table.reset_index() if table.index.name == "file" else table


class Trained:
    """A finished model. `members` has its one retraining, or those of the ensemble."""

    retrainer: "Retrainer"
    members: Sequence["Retraining"]

    @property
    def info(self) -> DataInfo:
        """What is stored of the data that it learned from."""
        return self.members[0].record.data

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the model's outputs; none in a regression."""
        return self.info.layout.labels_for(self.info.classes).tolist()

    def predict(self, examples: Any, *, probabilities: bool = False) -> "pd.Series | pd.DataFrame":
        """The answer for each of some new examples: a class, or a number.

        They are read as the training data was, which need not be at hand. Remarks, as on a category
        that the model has never met, go to standard error.

        Args:
            examples: A DataFrame, an array, a table's file, an `.npy` or `.npz` file, an image, or
                a folder of images. Columns that the model does not take are passed over.
            probabilities: Give a DataFrame with a column for each class, in place of the answers.

        Returns:
            A pandas Series. Its index is a DataFrame's own, the images' names, or else 0, 1, 2...
        """
        if probabilities and not self.classes:
            raise DenserError("The model predicts a number, so it has no probabilities.")
        found = self.predictions(examples)
        for note in found.notes:
            print(note, file=sys.stderr)
        return found.probabilities if probabilities else found.answers

    def predictions(self, examples: Any) -> Predictions:
        """All that `predict` finds out about these `examples`, with its remarks as a list."""
        import pandas as pd  # takes half a second to import

        from denser.data.new_examples import read_new

        tasks = [Predict(one.record.phenotype, one.weights) for one in self.members]
        x, about, notes, style = read_new(examples, self.info)
        key = (
            f"new/{x.shape}/{x.dtype}/{self.info.outputs}/{hashlib.sha256(x.tobytes()).hexdigest()}"
        )
        new = Examples(key, Split(x, np.zeros(len(x))), self.info.outputs)
        outputs = np.mean(self.retrainer.ask(tasks, new, self.members[0]), axis=0)
        if (broken := ~np.isfinite(outputs).all(axis=1)).any():
            raise DenserError(
                f"Example {about.index[broken.argmax()]} is too large to compute with."
            )
        labels = self.info.layout.labels_for(self.info.classes)
        answers = labels[outputs.argmax(axis=1)] if len(labels) else outputs[:, 0]
        chances = pd.DataFrame(outputs[:, : len(labels)], about.index, labels)
        return Predictions(
            pd.Series(answers, about.index, name="prediction"), chances, about, notes, style
        )

    @cached_property
    def model(self) -> Any:
        """One Keras model that takes raw inputs. This imports Keras into the calling process."""
        return self.retrainer.keras_model(self.members)

    def model_file(self, suffix: str = ".keras") -> bytes:
        """The content of a file with this `suffix`, as `denser.export` writes it."""
        return self.retrainer.model_file(self.members, suffix)

    @property
    def depends_on(self) -> list[Path]:
        """The files and folders that its run needs: its own, and those of its data."""
        return self.retrainer.depends_on
