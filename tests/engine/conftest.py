import shutil

import own_code
import pytest

from denser import Run, register_evaluator


@pytest.fixture(autouse=True)
def students_code(forget):
    own_code.register()
    register_evaluator("judge", own_code.accuracy, **own_code.SHAPE)


@pytest.fixture(scope="session")
def landscape(tmp_path_factory):
    return own_code.landscape().save(tmp_path_factory.mktemp("landscape") / "made-up.landscape")


@pytest.fixture
def judged(tmp_path):
    """Make a run on the evaluator `judge`."""

    def judged(name="run", evaluator="judge", **settings):
        return Run(tmp_path / name, own_code.GRAMMAR, evaluator=evaluator, **settings)

    return judged


@pytest.fixture
def copy_of(tmp_path_factory):
    return lambda run: Run.open(shutil.copytree(run.path, tmp_path_factory.mktemp("copy") / "run"))
