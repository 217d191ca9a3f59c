"""A fingerprint changes with what the code does, and with nothing else."""

import itertools
import os
import runpy
import subprocess
import sys

import pytest

import denser
from denser.fingerprints import fingerprint
from denser.layers import LAYERS
from denser.training.metrics import METRICS


@pytest.fixture(params=["file", "exec"])
def define(request, tmp_path):
    """Run a program, with or without a source file, and give its `f`."""
    numbers = itertools.count()

    def run(source):
        if request.param == "exec":
            exec(source, names := {"__name__": "__main__"})
        else:
            path = tmp_path / f"cell{next(numbers)}.py"
            path.write_text(source)
            exec(compile(source, str(path), "exec"), names := {"__name__": "__main__"})
        return names["f"]

    run.has_source = request.param == "file"
    return run


CALLABLE = """
class F:
    def __init__(self, k): self.k = k
    def __call__(self, x): return x * self.k + {}
f = F({})
"""
EDITS = {
    "operator": ("def f(x): return x {} 1", "<", ">"),
    "default": ("def f(x, k={}): return x * k", 1, 2),
    "keyword default": ("def f(x, *, k={}): return x * k", 1, 2),
    "global": ("def f(x): return x * K\nK = {}", 1, 2),
    "path": ("import pathlib\nK = pathlib.Path('{}.csv')\ndef f(x): return K", 1, 2),
    "long chain": ("K = ()\nfor n in range(2000): K = {}, K\ndef f(x): return K", 1, 2),
    "tuple": ("K = (1, {})\ndef f(x): return [x * k for k in K]", 1, 2),
    "closure": ("def make(k): return lambda x: x * k\nf = make({})", 1, 2),
    "helper": ("def g(x): return g(x - {})\ndef f(x): return g(x)", 1, 2),
    "cached helper": (
        "import functools\n@functools.cache\ndef g(x): return {}\ndef f(x): return g(x)",
        1,
        2,
    ),
    "base class": (
        "class A:\n def m(self): return {}\nclass B(A): pass\ndef f(x): return B().m()",
        1,
        2,
    ),
    "second lambda": ("g, f = lambda x: x + 5, lambda x: x + {}", 1, 2),
    "first lambda": ("f, g = lambda x: x + {}, lambda x: x + 5", 1, 2),
    "outer lambda": ("f = lambda x: (lambda y: y + 5)(x) + {}", 1, 2),
    "partial": ("import functools\ndef g(k, x): return k\nf = functools.partial(g, {})", 1, 2),
    "object": (CALLABLE.format(0, "{}"), 1, 2),
    "object's code": (CALLABLE.format("{}", 0), 1, 2),
    "dataclass": (
        "import dataclasses\n@dataclasses.dataclass(slots=True)\nclass F:\n k: int\n"
        " def m(self, x): return self.k\nf = F({}).m",
        1,
        2,
    ),
    "library function": ("from math import {} as g\ndef f(x): return g(x)", "sin", "cos"),
    "library function alone": ("from numpy import {} as f", "mean", "median"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_it_and_a_move_does_not(define, edit):
    program, old, new = EDITS[edit]
    first = fingerprint(define(program.format(old)))
    assert first == fingerprint(define("# A comment.\n\n" + program.format(old)))
    assert first != fingerprint(define(program.format(new)))
    assert first.startswith("py3.") == (not define.has_source and "alone" not in edit)


@pytest.mark.parametrize("define", ["file"], indirect=True)
@pytest.mark.parametrize("value", ["[8, {}]", "dict(a={})", "numpy.array([{}])"])
def test_a_container_that_is_only_read_is_a_constant(define, value):
    program = f"import numpy\nK = {value}\ndef f(x):\n    out = []\n    out.append(len(K))"
    assert fingerprint(define(program.format(1))) != fingerprint(define(program.format(2)))


def test_layout_docstring_and_name_do_not_count(define):
    plain = define("import math\ndef f(x):\n    return math.sin(x) + 1")
    tidy = define(
        "math = __import__('math')\ndef g(x: float) -> float:\n    'Text.'\n"
        "    return (\n        math.sin(x)  # why\n        + 1\n    )\nf = g"
    )
    assert fingerprint(plain) == fingerprint(tidy)


@pytest.mark.parametrize(
    "program",
    [
        "log = []\ndef f(x): log.append(x)",
        "n = 0\ndef f(x):\n global n\n n += 1",
        "n = {'calls': 0}\ndef f(x): n['calls'] += 1",
        "def make():\n n = 0\n def f(x):\n  nonlocal n\n  n += 1\n return f\nf = make()",
        "def f(x, log=[]): log.append(x)",
        "log = []\ndef f(x):\n mine = log\n mine.append(x)",
        "log = []\ndef note(x, to): to.append(x)\ndef f(x): note(x, log)",
        "import functools\ndef g(to, x): to.append(x)\nf = functools.partial(g, [])",
        "class F:\n def __init__(self): self.n, self.log = 0, []\n"
        " def __call__(self, x):\n  self.n += 1\n  self.log.append(x)\n  self.last = x\nf = F()",
    ],
)
def test_logs_and_counters_do_not_count(define, program):
    function = define(program)
    before = fingerprint(function)
    function(1)
    assert fingerprint(function) == before


def test_a_helper_in_the_users_module_counts(define, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for text in ("def g(): return 1", "def g(): return 1\ndef h(): pass", "def g(): return 22"):
        (tmp_path / "my_helpers.py").write_text(text)
        found.append(fingerprint(define("import my_helpers\ndef f(): return my_helpers.g()")))
        del sys.modules["my_helpers"]
    assert found[0] == found[1] != found[2]


def test_a_file_that_was_edited_after_its_import_does_not_pass_for_the_running_code(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("def f(x): return x + 1001")
    old = runpy.run_path(str(path))["f"]
    path.write_text("def f(x): return x + 1002")
    assert fingerprint(old) != fingerprint(runpy.run_path(str(path))["f"])


def test_it_is_the_same_in_every_process_and_release(tmp_path):
    """Stored runs hold fingerprints, so a change to this value needs a new stored format."""
    (tmp_path / "mine.py").write_text(
        "from denser.fingerprints import fingerprint\nWORDS = {'a', 'b', 'c'}\n"
        "def f(x, k=2): return [f'{w:>3}!' for w in WORDS if w in {'a', 'b'}][:k]\n"
        "print(fingerprint(f))"
    )
    for seed in ("1", "2"):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, tmp_path / "mine.py"], env=environment)
        assert printed.decode().strip() == "7b38635b85949f2a"


def test_only_a_users_layers_and_metrics_have_one(monkeypatch):
    monkeypatch.setitem(LAYERS, "mine", None)
    monkeypatch.setitem(METRICS, "mine", None)
    found = set()
    for function in (lambda *given: given[0], lambda *given: given[1]):
        denser.register_layer("mine", build=function)
        denser.register_metric("mine", function, maximise=True)
        found |= {LAYERS["mine"].fingerprint, METRICS["mine"].fingerprint}
    assert len(found) == 4
    assert LAYERS["conv"].fingerprint == METRICS["accuracy"].fingerprint == ""
