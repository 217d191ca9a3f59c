"""What a model and an ensemble both offer: predictions for new examples, and model files."""

import hashlib
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from denser.data import DataInfo, Examples, Split
from denser.errors import DenserError
from denser.retraining.jobs import Jobs
from denser.training import ExportModel, Predict
from denser.training.backend import load_keras
from denser.training.runtimes import require_runtime

if TYPE_CHECKING:
    import pandas as pd

    from denser.data.new_rows import Style


class Predictions(NamedTuple):
    """A model's predictions for some new examples.

    Attributes:
        answers: The predicted class or number for each example.
        probabilities: One column for each class. A regression has no columns here.
        about: The cells of the examples, if they came from a table. Otherwise, only the index.
        notes: Remarks on the cells that the model could not use.
        style: How the table's file was written: its separator, decimal mark and encoding.
    """

    answers: "pd.Series"
    probabilities: "pd.DataFrame"
    about: "pd.DataFrame"
    notes: list[str]
    style: "Style"

    def table(self, probabilities: bool = False) -> "pd.DataFrame":
        """One row for each example: its cells, its prediction, and its `probabilities` if asked."""
        import pandas as pd

        chances = self.probabilities.add_prefix("probability of ") if probabilities else None
        ours = pd.concat([self.answers, chances], axis=1)
        while self.about.columns.isin(ours.columns).any():  # as in an earlier table of predictions
            ours = ours.add_prefix("new ")
        table = pd.concat([self.about, ours], axis=1)
        return table.reset_index() if table.index.name == "file" else table


class Trained:
    """A finished model or ensemble, which consists of the retrainings with these `ids`."""

    jobs: Jobs
    ids: tuple[int, ...]

    def _trained(self) -> tuple[tuple[str, bytes], ...]:
        """The phenotype and the weights of each model."""
        return tuple((self.jobs.records[id].phenotype, self.jobs.weights(id)) for id in self.ids)

    @property
    def info(self) -> DataInfo:
        """The stored description of the data that the model was trained on."""
        return self.jobs.records[self.ids[0]].data

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the model's outputs. A regression has none."""
        return self.info.layout.labels_for(self.info.classes).tolist()

    def predict(self, examples: Any, *, probabilities: bool = False) -> "pd.Series | pd.DataFrame":
        """Predict a class or a number for each of some new examples.

        The examples are read in the same way as the training data, which is not needed for this.
        Remarks, such as on a category that the model has never seen, are printed to standard error.

        Args:
            examples: A DataFrame, an array, a table's file, an `.npy` or `.npz` file, an image, or
                a folder of images. Columns that the model does not use are ignored.
            probabilities: Return a DataFrame with the probability of each class instead.

        Returns:
            A pandas Series. It has the index of your DataFrame, the images' names, or 0, 1, 2...
        """
        if probabilities and not self.classes:
            raise DenserError("The model predicts a number, so it has no probabilities.")
        found = self.predictions(examples)
        for note in found.notes:
            print(note, file=sys.stderr)
        return found.probabilities if probabilities else found.answers

    def predictions(self, examples: Any) -> Predictions:
        """Like `predict`, but return the predictions, probabilities and remarks for `examples`."""
        import pandas as pd  # takes half a second to import

        from denser.data.new_examples import read_new

        tasks = [Predict(phenotype, weights) for phenotype, weights in self._trained()]
        x, about, notes, style = read_new(examples, self.info)
        key = (
            f"new/{x.shape}/{x.dtype}/{self.info.outputs}/{hashlib.sha256(x.tobytes()).hexdigest()}"
        )
        new = Examples(key, Split(x, np.zeros(len(x))), self.info.outputs)
        outputs = np.mean(self.jobs.ask(tasks, new, self.ids[0]), axis=0)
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
        load_keras()
        from denser.training.export import finished_model, trained_models

        return finished_model(trained_models(self._trained(), self.info), self.info)

    def model_file(self, suffix: str = ".keras") -> bytes:
        """The content of a file with this `suffix`, as `denser.export` writes it."""
        require_runtime(suffix)
        # It is built from phenotypes and weights, so that it passes on nothing else that is stored.
        task = ExportModel(self._trained(), self.info, suffix)
        return self.jobs.export(task, self.ids[0])

    @property
    def depends_on(self) -> list[Path]:
        """The files and folders that the model's run needs: the run itself, and its data."""
        return self.jobs.depends_on
