"""Each page's examples run, in order, in one folder. Searches are on fake workers, and retrainings
are real but short. A block after `<!-- not run -->` needs a download, a GPU or a cluster."""

import re
import shlex
import sys
from dataclasses import replace

import numpy as np
import pytest
from fakes import FakeWorkers
from sklearn.datasets import load_wine

from denser.cli import main
from denser.layers import LAYERS
from denser.training import METRICS, Train
from scripts.reference import DOCS, refreshed

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = r"(?ms)(<!-- not run -->\n)?^```(python|sh|toml)( [\w.]+)?\n(.*?)^```"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)


class Hurried:
    closed, size = False, 2

    def __init__(self, pool):
        self.pool, self.fake = pool, FakeWorkers()

    def submit(self, task, data):
        if isinstance(task, Train) and not task.follow:
            return self.fake.submit(task, data)
        if isinstance(task, Train):
            task = replace(task, epochs=0.05, seconds=None)
            data = replace(data, key=f"{data.key}/hurried", validation=data.validation[:50])
        return self.pool.submit(task, data)


@each_page
def test_a_pages_tables_are_current_and_its_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert text == refreshed(text), "python -m scripts.reference"
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@each_page
def test_a_pages_examples_run(page, tmp_path, monkeypatch, pool, train_everything_on):
    workers, names = Hurried(pool), {}
    monkeypatch.chdir(tmp_path)
    train_everything_on(workers)
    registered = dict(LAYERS), dict(METRICS)
    load_wine(as_frame=True).frame.rename(columns={"target": "grower"}).to_csv(
        "wine.csv", index=False
    )
    np.random.seed(0)
    try:
        for skipped, language, file, code in re.findall(BLOCK, page.read_text("utf-8")):
            if file:
                (tmp_path / file.strip()).write_text(code, "utf-8")
            elif language == "python" and not skipped:
                exec(code, names)
            elif not skipped:
                for line in re.findall(r"(?m)^denser (?!lab)(.*)", code):
                    monkeypatch.setattr(sys, "argv", ["denser", *shlex.split(line, comments=True)])
                    with pytest.raises(SystemExit) as exit:
                        main()
                    assert not exit.value.code, line
    finally:
        for registry, before in zip((LAYERS, METRICS), registered, strict=True):
            registry.clear()
            registry.update(before)
