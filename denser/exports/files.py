"""One function for each type of file."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from denser.errors import DenserError
from denser.exports.config import config_file
from denser.exports.latex import latex_table
from denser.exports.protection import replacing
from denser.retraining import Ensemble, Retraining
from denser.runs import Run
from denser.store.individual import Individual
from denser.studies import Comparison
from denser.training.runtimes import MODEL_FILES
from denser.wording import encodable, suggest
from denser.writing import write_file

if TYPE_CHECKING:
    import pandas as pd

PICTURES = (".svg", ".pdf", ".png")
FORMATS = (*MODEL_FILES, ".py", *PICTURES, ".gif", ".csv", ".tex", ".toml", ".html", ".zip")
FIGURES = ("network", "fitness", "pareto", "diversity", "curves")

Subject = Run | Retraining | Ensemble | Comparison


def export(
    subject: "Subject | pd.DataFrame",
    path: str | Path,
    individual: int | Individual | None = None,
    *,
    figure: str = "network",
    models: bool = False,
    means: bool = False,
) -> Path:
    """Write a model, a picture, a table, a config or a report. The file's extension says which.

    The file is written completely or not at all. An existing file is replaced, unless a run needs
    it: the run's data, its models, or the zip that it was opened from. A `.csv`, `.tex` or
    `.toml` is replaced only if it is an earlier export. A `.zip` with models is replaced only by
    another with models.

    Args:
        subject: What to export. A run can be written in any format but `.tex`, a retraining as a
            model or `.py`, an ensemble as a model, and a comparison as a picture, `.csv` or `.tex`.
            The table from `grade` or from `Contest.ranking` can be written as `.csv`. It never
            replaces a file with other content.
        path: `.keras`, `.onnx` or `.tflite` for a trained model, `.py` for a network as a program,
            `.svg`, `.pdf` or `.png` for a picture, `.gif` for an episode of a control task, `.csv`
            for the table, `.tex` for a LaTeX table of a comparison's means, `.toml` for a config
            file that repeats the run's search, `.html` for the report, `.zip` for the run.
        individual: For a run, the network to write, or whose model to write. The default network
            is the best. The default model is the marked result, or otherwise the latest model.
        figure: For a picture of a run: network, fitness, pareto, diversity or curves.
        models: Whether a `.zip` holds the retrained models.
        means: Whether a comparison's `.csv` holds the means of each group, as `Comparison.means`
            gives them. Otherwise it has a row for each file, even if that is not a run.

    Returns:
        The path of the file.
    """
    if not isinstance(subject, Subject):
        return export_table(subject, Path(path).expanduser())
    path = Path(path).expanduser()
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise DenserError(f"Cannot tell what {path.name} should hold. {suggest(suffix, FORMATS)}")
    runs = subject.runs.values() if isinstance(subject, Comparison) else [subject]
    with replacing(path, [needed for run in runs for needed in run.depends_on]) as draft:
        if isinstance(subject, Run) and suffix == ".zip":
            subject.pack(draft, models)
        else:
            draft.write_bytes(content(subject, path, individual, figure, means))
    return path


def export_table(frame: "pd.DataFrame", path: Path) -> Path:
    """Write a DataFrame as CSV, so that a spreadsheet takes none of its text for a formula."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise DenserError(
            "export takes a run, a retraining, an ensemble, a comparison or a table first, not a"
            f" {type(frame).__name__}. For one network, it is export(run, path, individual)."
        )
    if path.suffix.lower() != ".csv":
        raise DenserError(f"A table can only be written as .csv, not as {path.name}.")
    # A lecturer may have added her marks to an earlier export, so a different file must stay.
    text = table(records(frame))
    write_file(path, text, replace=path.is_file() and path.read_bytes() == text)
    return path


def records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """Return the rows of a DataFrame as dictionaries, with None for each missing value."""
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def content(
    subject: Subject, path: Path, individual: int | Individual | None, figure: str, means: bool
) -> bytes:
    suffix = path.suffix.lower()
    match subject, suffix:
        case Run() as run, _ if suffix in MODEL_FILES:
            return model_to_export(run, individual).model_file(suffix)
        case Retraining() | Ensemble() as trained, _ if suffix in MODEL_FILES:
            return trained.model_file(suffix)
        case Retraining() as one, ".py":
            return one.program().encode()
        case Run() as run, ".py":
            return run.program(individual).encode()
        case Run() as run, ".gif":
            from denser.figures.replay import replay

            return replay(run, individual).gif
        case Run() as run, ".csv":
            return table(one.summary() for one in run.individuals)
        case Comparison() as comparison, ".csv" if means:
            return table(records(comparison.means()))
        case Comparison() as comparison, ".csv":
            return table(comparison.rows_of_files())
        case Comparison() as comparison, ".tex":
            return latex_table(comparison, path.stem).encode()
        case Run() as run, ".toml":
            return config_file(run, path).encode()
        case Run() as run, ".html":
            from denser.exports.report import report

            return encodable(report(run)).encode()
        case Run() | Comparison() as shown, ".svg" | ".pdf" | ".png":
            return picture(shown, suffix[1:], individual, figure)
    advice = {
        ".tex": " A LaTeX table is made from a comparison: export(denser.compare(...), path).",
        ".toml": " A config file repeats one run: export(run, path).",
    }
    kind = type(subject).__name__.lower()
    raise DenserError(f"This {kind} cannot be written as {suffix}.{advice.get(suffix, '')}")


def model_to_export(run: Run, individual: int | Individual | None = None) -> Retraining | Ensemble:
    """The model that `export(run, "model.keras", individual)` writes.

    That is the marked result, or otherwise the latest model. If an unmarked result is not the
    latest model, either could be meant, and a `DenserError` names both.
    """
    id = None if individual is None else run[individual].id
    done = [one for one in run.retrainings if one.status == "ok" and id in (None, one.individual)]
    if not done and run.description.evaluator.plays:
        raise DenserError("This run has no Keras model. Export a controller as a .py program.")
    if not done:
        command = f"denser retrain {run.path}" + ("" if id is None else f" {id}")
        raise DenserError(f"A search keeps no finished model. Retrain first: {command}")
    latest, result = done[-1], run.result
    if not result or not set(result.members) <= set(done):
        return latest
    if result.marked or result.members == (latest,):
        return result.trained
    options = " ".join(f"--retraining {id}" for id in result.ids)
    raise DenserError(
        f"Which model? The run's result is {result.name}, and its latest is {latest.name}, on"
        f" {latest.record.data.name}. In Python, use run.result.trained or"
        f" run.retraining({latest.id}). In a command, add {options} or --retraining {latest.id}."
    )


def table(rows: Iterable[Mapping[str, Any]]) -> bytes:
    """A row may lack columns that others have, as a network lacks a score that it never got."""
    rows, text = list(rows), io.StringIO()
    columns = dict.fromkeys(name for row in rows for name in row)
    writer = csv.writer(text)
    writer.writerows([map(cell, columns)] if rows else [])
    writer.writerows([cell(row.get(name)) for name in columns] for row in rows)
    return encodable(text.getvalue()).encode()


def cell(value: Any) -> Any:
    """A spreadsheet would take text that begins with one of these signs for a formula."""
    if isinstance(value, list):
        value = " ".join(map(str, value))
    dangerous = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if dangerous else value


def picture(
    subject: Run | Comparison, format: str, individual: int | Individual | None, figure: str
) -> bytes:
    if figure not in FIGURES:
        raise DenserError(f"There is no figure {figure}. {suggest(figure, FIGURES)}")
    if isinstance(subject, Run) and figure == "network":
        from denser.figures.dot import lay_out
        from denser.figures.network import network_source

        one = subject.best if individual is None else subject[individual]
        return lay_out(network_source(one.network, {}), format)

    from denser.figures import charts

    if isinstance(subject, Comparison):
        chart = charts.comparison_chart(
            subject, (640, 320), "hypervolume" if figure == "pareto" else "fitness"
        )
    elif figure == "curves":
        own = [one for one in subject.retrainings if one.on_own_data]
        chart = charts.curves_chart(own or subject.retrainings)
    else:
        chart = getattr(charts, f"{figure}_chart")(subject)
    file = io.BytesIO()
    chart.figure.savefig(file, format=format, dpi=200)
    return file.getvalue()
