"""Using a finished model: trying it on a file, and exporting it. The Retrain tab offers this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from denser import DenserError, Ensemble, Retraining
from denser.data.folders import visible
from denser.exports import free_file, run_name
from denser.exports.predictions import write_predictions
from denser.retraining.using import Predictions
from denser.training.runtimes import can_write

from .panel import Panel, Rows, action

FILES = {".keras": "Keras", ".onnx": "ONNX", ".tflite": "LiteRT"}
SHOWN_COLUMNS = 5


class Tried(NamedTuple):
    source: str
    found: Predictions


def is_usable(members: Sequence[Retraining]) -> bool:
    """Whether the weights of all `members` are there. One may be removed, or not be packed."""
    return all(one.has_model for one in members)


class Using(Panel):
    using: Ensemble | None = None  # of one retraining, or of several
    source = ""  # the file to try
    tried: Tried | None = None

    def retrainings(self, ids: Sequence[int]) -> list[Retraining]:
        """The run's retrainings with these numbers, also if they have been removed."""
        return [self.workspace.the_run.retraining(id) for id in ids]

    def use_context(self) -> dict[str, Any]:
        from denser.data.new_examples import can_read  # imports pandas, which takes a while

        beside = (p for p in sorted(Path().iterdir()) if visible(p) and p != Path("runs"))
        context: dict[str, Any] = {
            "sources": [path.name for path in beside if can_read(path)][:100],
            "files": {suffix: (name, can_write(suffix)) for suffix, name in FILES.items()},
        }
        if tried := self.tried:
            found, rows = tried.found, Rows.of(range(len(tried.found.answers)), self.first_row)
            shown = slice(rows.first, rows.first + len(rows.shown))
            about = found.about.iloc[shown, :SHOWN_COLUMNS]
            context["rows"], context["columns"] = rows, list(about.columns)
            context["answers"] = zip(
                about.index if about.index.name else (row + 1 for row in rows.shown),
                about.to_numpy().tolist(),
                found.answers.iloc[shown].tolist(),
                found.probabilities.iloc[shown].max(axis=1).tolist(),
                strict=True,
            )
        return context

    @action
    def use(self, ids: list[int]) -> None:
        """Show the model, or the ensemble, with these numbers. With no numbers, go back."""
        members = self.retrainings(ids)
        for one in members:
            one.require_model()
        self.using, self.tried = Ensemble(members) if members else None, None

    @action
    def set_source(self, text: str) -> None:
        self.source = text.strip()

    @action
    def predict(self) -> None:
        trained, source = self.using, self.source
        if not (trained and source):
            raise DenserError("Enter the name of a file or a folder with new examples.")

        def predict() -> None:
            self.tried = None
            tried = Tried(source, trained.predictions(source))
            if trained is self.using:
                self.tried, self.first_row = tried, 0

        self.workspace.later(f"Predicting {source}", predict)

    @action
    def save_predictions(self) -> None:
        if tried := self.tried:
            path = free_file(f"{Path(tried.source).stem}-predictions", ".csv")
            write_predictions(tried.found, path, probabilities=True)
            self.view.exported = path.absolute()

    @action
    def save(self, suffix: str) -> None:
        if trained := self.using:
            members = trained.members
            kind = "ensemble" if members[1:] else "model"
            numbers = "-".join(str(one.id) for one in members)
            stem = f"{run_name(self.workspace.the_run)}-{kind}-{numbers}"
            self.export(trained if members[1:] else members[0], stem, suffix)
