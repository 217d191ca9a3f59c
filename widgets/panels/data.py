"""The data: some of its examples, its classes and its splits, and a form to load other data."""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from denser import Data
from denser.data import NAMED
from denser.data.files import KINDS
from denser.data.folders import visible
from denser.figures.pictures import data_uri, sketch

from ..page import Page
from .panel import Panel, action

SAMPLES = 6
GROUPS = 40
BINS = 8  # of a regression's targets


class Group(NamedTuple):
    """A class, or a range of a regression's targets."""

    name: str
    counts: list[int]  # in the three splits
    samples: list[str]  # pictures of training examples


class DataSet(Panel):
    name, title = "data", "Data"

    form: dict[str, str] | None = None  # what has been typed

    def context(self, page: Page) -> dict[str, Any]:
        workspace, run = self.workspace, self.workspace.run

        def look() -> tuple[str, list[Group], Data] | tuple[str, None, None]:
            if run and run.data_trouble:
                return run.data_trouble, None, None
            data = run.data if run else workspace.data
            assert data
            return "", groups_of(data), data

        trouble, groups, data = page.slowly("data", workspace.info, look) or ("", None, None)
        beside = (p for p in sorted(Path().iterdir()) if visible(p) and p != Path("runs"))
        files = [p.name for p in beside if p.is_dir() or p.suffix.lower() in KINDS]
        return {
            "trouble": trouble,
            "groups": groups,
            "data": data,
            "fields": self.fields(),
            "sources": [*NAMED, *files[:100]],
        }

    def fields(self) -> dict[str, str]:
        info = self.workspace.info
        source = Path(info.source or "")
        near = source.relative_to(Path.cwd()) if source.is_relative_to(Path.cwd()) else source
        loaded = {"source": str(near) if info.source else "", **info.options.model_dump()}
        return self.form or {name: str(value or "") for name, value in loaded.items()}

    @action
    def set(self, name: str, text: str) -> None:
        kept = dict.fromkeys(self.fields(), "") if name == "source" else self.fields()
        self.form = kept | {name: text.strip()}

    @action
    def load(self) -> None:
        options: dict[str, Any] = {name: text for name, text in self.fields().items() if text}
        source = options.pop("source", "")
        self.workspace.later(
            f"Loading {source}", lambda: self.workspace.load_data(source, **options)
        )


def groups_of(data: Data) -> list[Group]:
    splits = data.train, data.validation, data.test
    names, labels = list(data.classes), [split.y for split in splits]
    if not names:
        edges = np.histogram_bin_edges(data.train.y, BINS)
        names = [f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges)]
        labels = [np.digitize(y, edges[1:-1]) for y in labels]
    groups = []
    for number, name in enumerate(names[:GROUPS]):
        rows = np.flatnonzero(labels[0] == number)[: SAMPLES * (len(data.shape) > 1)]
        counts = [int((y == number).sum()) for y in labels]
        groups.append(Group(name, counts, [data_uri(sketch(data.train.x[row])) for row in rows]))
    return groups
