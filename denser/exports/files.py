"""One function for each type of file."""

import csv
import io
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from denser.analysis import Comparison
from denser.errors import DenserError
from denser.retraining import Ensemble, Retraining
from denser.runs import Run
from denser.store.individual import Individual
from denser.store.packing import pack
from denser.training import ExportModel, ExportSource
from denser.wording import suggest

PICTURES = (".svg", ".pdf", ".png")
FORMATS = (".keras", ".py", *PICTURES, ".csv", ".html", ".zip")
FIGURES = ("network", "fitness", "pareto", "diversity", "curves")

Subject = Run | Retraining | Ensemble | Comparison


def export(
    subject: Subject,
    path: str | Path,
    individual: int | Individual | None = None,
    *,
    figure: str = "network",
    models: bool = False,
) -> Path:
    """Write a file, whole or not at all.

    A run gives any of the formats: for `.keras` its latest retraining, of `individual` if one is
    named; for `.py` and pictures of a network, the best or that individual. `models` puts the
    retrained ones into a `.zip`. A retraining or an ensemble gives `.keras`, and a comparison
    gives a picture or `.csv`.
    """
    path = Path(path).expanduser()
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise DenserError(f"Cannot tell what {path.name} should hold. {suggest(suffix, FORMATS)}")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".denser-") as folder:
            draft = Path(folder) / path.name
            if isinstance(subject, Run) and suffix == ".zip":
                kept = [one.model_name for one in subject.retrainings if models]
                pack(subject.history.store, draft, kept)
            else:
                draft.write_bytes(content(subject, suffix, individual, figure))
            draft.replace(path)
    except OSError as error:
        raise DenserError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def content(
    subject: Subject, suffix: str, individual: int | Individual | None, figure: str
) -> bytes:
    match subject, suffix:
        case Run() as run, ".keras":
            return model_file([latest_retraining(run, individual)])
        case Retraining() as one, ".keras":
            return model_file([one])
        case Ensemble() as ensemble, ".keras":
            return model_file(ensemble.members)
        case Retraining() as one, ".py":
            task = ExportSource(one.record.phenotype, one.record.data)
            return one.retrainer.ask([task], None)[0].encode()
        case Run() as run, ".py":
            chosen = run.best if individual is None else run[individual]
            task = ExportSource(chosen.phenotype, run.description.data)
            return run.retrainer.ask([task], None)[0].encode()
        case Run() as run, ".csv":
            return table(one.summary() for one in run.individuals)
        case Comparison() as comparison, ".csv":
            return table(comparison.row(*entry) for entry in comparison.runs.items())
        case Run() as run, ".html":
            from denser.exports.report import report

            return report(run).encode()
        case Run() | Comparison() as shown, ".svg" | ".pdf" | ".png":
            return picture(shown, suffix[1:], individual, figure)
    raise DenserError(f"A {type(subject).__name__.lower()} cannot be written as {suffix}.")


def latest_retraining(run: Run, individual: int | Individual | None) -> Retraining:
    id = None if individual is None else run[individual].id
    done = [one for one in run.retrainings if one.status == "ok" and id in (None, one.individual)]
    if not done:
        command = f"denser retrain {run.path}" + ("" if id is None else f" {id}")
        raise DenserError(f"A search keeps no finished model. Retrain first: {command}")
    return done[-1]


def model_file(members: list[Retraining]) -> bytes:
    """Built anew from phenotypes and weights, so nothing else in a stored file is handed on."""
    first, trained = members[0], tuple((one.record.phenotype, one.weights) for one in members)
    return first.retrainer.ask([ExportModel(trained, first.record.data)], None, first)[0]


def table(rows: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(rows):
        if not number:
            writer.writerow(row)
        writer.writerow(map(cell, row.values()))
    return text.getvalue().encode()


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
        chart = charts.comparison_chart(subject, (640, 320))
    elif figure == "curves":
        chart = charts.curves_chart(subject.retrainings)
    else:
        chart = getattr(charts, f"{figure}_chart")(subject)
    file = io.BytesIO()
    chart.figure.savefig(file, format=format, dpi=200)
    return file.getvalue()
