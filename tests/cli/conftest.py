import json
import sys
from typing import NamedTuple

import pytest
from samples import TEXT

from denser.cli import main
from denser.workers.compute import Compute


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def denser(monkeypatch, capsys, tmp_path, workers):
    """Call the command, on fake workers, in a folder that holds my.grammar."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Compute, "pool", lambda *arguments, **options: (workers, workers.size))
    (tmp_path / "my.grammar").write_text(TEXT, "utf-8")

    def call(line, *more):
        monkeypatch.setattr(sys, "argv", ["denser", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Outcome(exit.value.code or 0, *capsys.readouterr())

    return call
