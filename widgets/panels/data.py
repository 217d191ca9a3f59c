"""The Data tab: the problem, its examples, columns and splits, and a form to load other data."""

import threading
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from denser import Data, DenserError
from denser.data import Ambiguous, Options
from denser.data.files import options_for
from denser.data.named import PROBLEMS
from denser.data.options import ROLES
from denser.figures.pictures import data_uri, sketch
from denser.search.budget import usual_folds
from denser.wording import counted

from ..data_form import columns_of, form_fields, sources
from ..page import Page
from ..question import Question
from .panel import Panel, Rows, action

if TYPE_CHECKING:
    from ..view import View

SAMPLES = {1: 0, 2: 4, 3: 6}  # pictures for each class: of a table, of signals, and of images
LONGEST_CELL = 10  # characters
GROUPS = 40
BINS = 8  # of a regression's targets
ROLE_LABELS = {
    "number": "Input (a number)",
    "category": "Input (a category)",
    "target": "Target (to predict)",
    "groups": "Group (rows stay together)",
    "time": "Time (latest rows are tested)",
    "ignored": "Not used",
}


class Group(NamedTuple):
    """A class, or a range of a regression's targets."""

    name: str
    counts: list[int]  # in the three splits
    samples: list[str]  # pictures of training examples


class DataSet(Panel):
    """Shows the data of a run. Before there is a run, it also loads other data."""

    name, title = "data", "Data"

    def __init__(self, view: "View") -> None:
        super().__init__(view)
        self.typed: dict[str, Any] = {}  # the form's fields that differ from the loaded data's
        self.changing: dict[str, str] = {}  # the roles that columns are being given
        self.side = "columns"  # of a table: its columns, or its classes
        self.shows_all_options = False
        self.one_at_a_time = threading.Lock()

    def context(self, page: Page) -> dict[str, Any]:
        workspace, run, info = self.workspace, self.workspace.run, self.workspace.info

        def look() -> tuple[str, list[Group], Data] | tuple[str, None, None]:
            if run and run.data_trouble:
                return run.data_trouble, None, None
            data = run.data if run else workspace.data
            assert data
            return "", groups_of(data), data

        key = info, run.path if run else id(workspace.data)  # equal data can be another object
        trouble, groups, data = page.slowly("data", key, look) or ("", None, None)
        if not run and data is not workspace.data:  # A new role shows before the pictures do.
            groups, data = None, workspace.data
        values = self.values()
        return {
            "problem": PROBLEMS.get(info.source or ""),
            "trouble": trouble,
            "groups": groups,
            "data": data,
            "folds": info.folds_for(workspace.settings.folds or usual_folds(info.sizes[1])),
            "shortened": shortened,
            "roles": Rows.of(data.roles if data else (), self.first_row),
            "role_labels": ROLE_LABELS,
            "source": values["source"] or "",
            "sources": sources(),
            "fields": [] if run else form_fields(values, self.columns(page, values)),
        }

    def status(self) -> str:
        info = self.workspace.info
        if question := self.workspace.question:
            return f"{question.name} is not loaded yet. Choose one of the answers above."
        if source := self.typed.get("source"):
            return f"The data is still {info.name}. Press Load to use {source}."
        if self.view.has("evolve"):
            return ""
        return f"{info.name} has {counted(sum(info.sizes), 'example')} in all."

    def require_loaded_data(self) -> None:
        """Refuse to start a run on the earlier data while the user is choosing other data."""
        if question := self.workspace.question:
            problem = f"{question.name} is not loaded yet. First answer the question, or cancel it."
        elif source := self.typed.get("source"):
            loaded = self.workspace.info.name
            problem = f"{source} is not loaded yet. Press Load, or choose {loaded} again."
        else:
            return
        self.view.tab = self.name
        raise DenserError(problem)

    def values(self) -> dict[str, Any]:
        """What the form holds: the source and each of the `Options`."""
        info = self.workspace.info
        source = Path(info.source or "")
        near = source.relative_to(Path.cwd()) if source.is_relative_to(Path.cwd()) else source
        loaded = {"source": str(near) if info.source else "", **dict(info.options)}
        if self.typed.get("source", loaded["source"]) != loaded["source"]:
            loaded |= dict(Options())  # The options of one file say nothing about another.
        return loaded | self.typed

    def columns(self, page: Page, values: dict[str, Any]) -> list[str] | None:
        """The columns of the form's source. The list is empty while the file is being read."""
        source = values["source"]
        if not source or "numbers" not in options_for(source):
            return None
        options = Options.read(header=values["header"], sheet=values["sheet"])
        key = source, options, self.workspace.info
        found = page.slowly("columns", key, lambda: (key, columns_of(source, options)))
        return found[1] if found and found[0] == key else []

    @action
    def set(self, name: str, text: str) -> None:
        """Change one field of the form. Another source begins without options."""
        if name == "source":
            self.typed = {}
            if text.strip() == self.values()["source"] != "":  # back to the loaded data
                return
        self.typed[name], self.workspace.question = text.strip() or None, None

    @action
    def turn(self, side: str) -> None:
        self.side = side

    @action
    def show_all_options(self, shown: bool) -> None:
        self.shows_all_options = shown

    @action
    def load(self) -> None:
        """Load the form's source, with those of the options that apply to it."""
        values = self.values()
        if not (source := values["source"]):
            raise DenserError("Choose a data set, or type the path of a file or folder.")
        self.read(source, Options.read(**{name: values[name] for name in options_for(source)}))

    @action
    def answer(self, number: int | None) -> None:
        """Settle the question with one of its answers, or drop it."""
        question, self.workspace.question = self.workspace.question, None
        if number is None:
            self.typed = {}
        elif question:
            answer = question.doubt.answers[number]
            self.read(question.source, question.options.adding(answer))

    @action
    def give_role(self, column: str, role: str) -> None:
        """Read the loaded table again, with another role for this column."""
        self.changing[column], self.workspace.question = role, None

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

        self.workspace.later(f"Setting “{column}” to {ROLE_LABELS[role]}", work)

    def read(self, source: str, options: Options) -> None:
        """Load a source in the background."""
        self.workspace.question, submitted = None, dict(self.typed)

        def work() -> None:
            with self.one_at_a_time:
                if self.try_to_load(source, options):  # what was typed meanwhile stays
                    self.typed = dict(self.typed.items() - submitted.items())

        self.workspace.later(f"Loading {source}", work)

    def try_to_load(self, source: str, options: Options) -> bool:
        """False if denser must ask first. The same source keeps the seed of its splits."""
        info = self.workspace.info
        is_same = info.source in (source, str(Path(source).expanduser().resolve()))
        try:
            self.workspace.load_data(source, seed=info.seed if is_same else 0, **options.given)
        except Ambiguous as doubt:
            self.workspace.question = Question(source, options, doubt)
            return False
        return True


def shortened(cell: str) -> str:
    """A cell for the column of first rows. A long number is rounded, since its end may count."""
    if len(cell) <= LONGEST_CELL:
        return cell or "–"
    with suppress(ValueError):
        return f"{float(cell):.3g}"
    return cell[: LONGEST_CELL - 1] + "…"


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
        rows = np.flatnonzero(labels[0] == number)[: SAMPLES[len(data.shape)]]
        counts = [int((y == number).sum()) for y in labels]
        pictures = [data_uri(sketch(data.train.x[row], limits)) for row in rows]
        groups.append(Group(name, counts, pictures))
    return groups
