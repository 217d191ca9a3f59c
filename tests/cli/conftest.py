import json
import sys
from typing import NamedTuple

import pytest
from samples import TEXT

from denser.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def denser(monkeypatch, capsys, tmp_path, workers, train_everything_on):
    """Call the command, on fake workers, in a folder that holds my.grammar."""
    monkeypatch.chdir(tmp_path)
    train_everything_on(workers)
    (tmp_path / "my.grammar").write_text(TEXT, "utf-8")

    def call(line, *more):
        monkeypatch.setattr(sys, "argv", ["denser", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Outcome(exit.value.code or 0, *capsys.readouterr())

    return call
