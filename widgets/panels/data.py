"""The data: its examples, columns, classes and splits, and a form to load other data."""

import threading
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from denser import Data, DenserError
from denser.data import NAMED, Ambiguous, Options
from denser.data.files import KINDS, options_for
from denser.data.folders import visible
from denser.data.options import ROLES
from denser.figures.pictures import data_uri, sketch
from denser.search.budget import usual_folds

from ..page import Page
from .panel import Panel, Rows, action

if TYPE_CHECKING:
    from ..view import View

SAMPLES = 6
LONGEST_CELL = 10  # characters
GROUPS = 40
BINS = 8  # of a regression's targets
ALWAYS_OFFERED = ("channels", "size", "header", "missing", "repeats")
FOLDER_TARGETS = ("outer", "inner")
# These options do not carry over to another source.
OF_ONE_FILE = [name for name in Options.model_fields if name not in ("target", "task", "size")]
ANSWERS = {  # by an option and its value; "" stands for any value
    ("ignore", ""): "Leave out “{}”",
    ("numbers", ""): "Use “{}” as numbers",
    ("categories", ""): "Use “{}” as categories",
    ("time", ""): "Split by “{}”",
    ("groups", ""): "Keep each “{}” together",
    ("task", "classification"): "Classes",
    ("task", "regression"): "A quantity",
    ("header", "yes"): "It names the columns",
    ("header", "no"): "It is data",
    ("missing", ""): "{} means missing",
    ("target", ""): "Predict {}",
    **{("target", level): "The {} folders are the classes" for level in FOLDER_TARGETS},
    ("kind", "table"): "Read it as a table",
    ("repeats", "apart"): "Let them be in several splits",
}


class Group(NamedTuple):
    """A class, or a range of a regression's targets."""

    name: str
    counts: list[int]  # in the three splits
    samples: list[str]  # pictures of training examples


class Question(NamedTuple):
    """A file that can be read in two ways, and how it was asked for."""

    source: str
    options: Options
    doubt: Ambiguous

    @property
    def name(self) -> str:
        return Path(self.source).name

    @property
    def answers(self) -> list[str]:
        return [in_words(answer) for answer in self.doubt.answers]


class DataSet(Panel):
    name, title = "data", "Data"

    def __init__(self, view: "View") -> None:
        super().__init__(view)
        self.typed: dict[str, Any] = {}  # the form's fields that differ from the loaded data's
        self.changing: dict[str, str] = {}  # the roles that columns are being given
        self.question: Question | None = None
        self.side = "columns"  # of a table: its columns, or its classes
        self.one_at_a_time = threading.Lock()

    def context(self, page: Page) -> dict[str, Any]:
        workspace, run = self.workspace, self.workspace.run

        def look() -> tuple[str, list[Group], Data] | tuple[str, None, None]:
            if run and run.data_trouble:
                return run.data_trouble, None, None
            data = run.data if run else workspace.data
            assert data
            return "", groups_of(data), data

        trouble, groups, data = page.slowly("data", workspace.info, look) or ("", None, None)
        data = data if run else workspace.data  # a role shows at once, before the pictures do
        beside = (p for p in sorted(Path().iterdir()) if visible(p) and p != Path("runs"))
        files = [p.name for p in beside if p.is_dir() or p.suffix.lower() in KINDS]
        fields, info = self.fields(), workspace.info
        return {
            "trouble": trouble,
            "groups": groups,
            "data": data,
            "folds": info.folds_for(workspace.settings.folds or usual_folds(info.sizes[1])),
            "shortened": shortened,
            "roles": Rows.of(data.roles if data else (), self.first_row),
            "fields": {name: as_text(value) for name, value in fields.items()},
            "more": more_fields(fields),
            "options": Options,
            "sources": [*NAMED, *files[:100]],
        }

    def require_no_question(self) -> None:
        """A run that began now would be on the earlier data, and not on the file in question."""
        if self.question:
            raise DenserError(
                f"{self.question.name} is not loaded yet. Answer the question in the Data tab, or"
                " cancel it."
            )

    def fields(self) -> dict[str, Any]:
        """The form: the source and each of the `Options`."""
        info = self.workspace.info
        source = Path(info.source or "")
        near = source.relative_to(Path.cwd()) if source.is_relative_to(Path.cwd()) else source
        loaded = {"source": str(near) if info.source else "", **dict(info.options)}
        if self.typed.get("source", loaded["source"]) != loaded["source"]:
            loaded |= {name: getattr(Options(), name) for name in OF_ONE_FILE}
        return loaded | self.typed

    @action
    def set(self, name: str, text: str) -> None:
        self.typed[name], self.question = text.strip() or None, None

    @action
    def turn(self, side: str) -> None:
        self.side = side

    @action
    def load(self) -> None:
        """What does not apply to the form's source is left out, such as a target for images."""
        fields = self.fields()
        if not (source := fields["source"]):
            raise DenserError("Source is empty. Name a file, a folder or a data set.")
        if "numbers" not in options_for(source) and fields["target"] not in FOLDER_TARGETS:
            fields["target"] = None
        self.read(source, Options.read(**{name: fields[name] for name in options_for(source)}))

    @action
    def answer(self, number: int | None) -> None:
        """Settle the question with one of its answers, or drop it."""
        question, self.question = self.question, None
        if question and number is not None:
            answer = question.doubt.answers[number]
            self.read(question.source, question.options.adding(answer))

    @action
    def give_role(self, column: str, role: str) -> None:
        """Read the loaded table again, with another role for this column."""
        self.changing[column], self.question = role, None

        def work() -> None:
            try:
                with self.one_at_a_time:  # each change builds on the one before
                    info = self.workspace.info
                    options = info.options.adding({ROLES.get(role, role): column})
                    if role == "target":  # the task was that of another column
                        options = options.model_copy(update={"task": None})
                    self.try_to_load(info.source or "", options)
            finally:
                self.changing.pop(column, None)

        self.workspace.later(f"Reading {column} as {role}", work)

    def read(self, source: str, options: Options) -> None:
        self.question, submitted = None, dict(self.typed)

        def work() -> None:
            with self.one_at_a_time:
                if self.try_to_load(source, options):  # what was typed meanwhile stays
                    self.typed = dict(self.typed.items() - submitted.items())

        self.workspace.later(f"Loading {source}", work)

    def try_to_load(self, source: str, options: Options) -> bool:
        """False if the reader has a question. The same source keeps the seed of its splits."""
        info = self.workspace.info
        is_same = info.source in (source, str(Path(source).expanduser().resolve()))
        try:
            self.workspace.load_data(source, seed=info.seed if is_same else 0, **options.given)
        except Ambiguous as doubt:
            self.question = Question(source, options, doubt)
            return False
        return True


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value or "")


def shortened(cell: str) -> str:
    """A cell for the column of first rows. A long number is rounded, since its end may count."""
    if len(cell) <= LONGEST_CELL:
        return cell or "–"
    with suppress(ValueError):
        return f"{float(cell):.3g}"
    return cell[: LONGEST_CELL - 1] + "…"


def more_fields(fields: dict[str, Any]) -> list[str]:
    """The options to offer for the form's source, beside its target, task and kind.

    Those that a question or the table of columns sets are shown once they are set.
    """
    names = options_for(fields["source"]) if fields["source"] else set()
    offered = (name for name in Options.model_fields if name in names - {"target", "task", "kind"})
    return [name for name in offered if name in ALWAYS_OFFERED or fields[name] not in (None, ())]


def in_words(answer: dict[str, Any]) -> str:
    """The label of an answer's button."""
    [(name, value)] = answer.items()
    return ANSWERS.get((name, as_text(value)), ANSWERS.get((name, ""), "{}")).format(as_text(value))


def groups_of(data: Data) -> list[Group]:
    splits = data.train, data.validation, data.test
    names, labels = list(data.classes), [split.y for split in splits]
    if not names:
        edges = np.histogram_bin_edges(data.train.y, BINS)
        names = [f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges)]
        labels = [np.digitize(y, edges[1:-1]) for y in labels]
    some = data.train.x[:: len(data.train) // 200 + 1]
    limits = float(some.min()), float(some.max())  # one scale, so that a dim image looks dim
    groups = []
    for number, name in enumerate(names[:GROUPS]):
        rows = np.flatnonzero(labels[0] == number)[: SAMPLES * (len(data.shape) > 1)]
        counts = [int((y == number).sum()) for y in labels]
        pictures = [data_uri(sketch(data.train.x[row], limits)) for row in rows]
        groups.append(Group(name, counts, pictures))
    return groups
