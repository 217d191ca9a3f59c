from itertools import product

import nbformat
import pytest
from denser.notebooks import checks
from denser.notebooks.judging import ExerciseNotDone

from scripts import lessons

pytestmark = pytest.mark.usefixtures("one_core")
each_lesson = pytest.mark.parametrize("source", lessons.SOURCES, ids=lambda path: path.stem)


@each_lesson
def test_the_students_notebook_is_what_its_source_builds(source):
    committed = nbformat.read(lessons.NOTEBOOKS / f"{source.stem}.ipynb", 4)
    assert committed == lessons.build(source, "student"), "python -m scripts.lessons build"


@each_lesson
def test_a_lesson_runs_and_its_solutions_pass_their_checks(source, tmp_path):
    cells = lessons.execute(source, "reduced", tmp_path).cells
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert any(kind.startswith("image/") for output in outputs for kind in output.get("data", ()))


def test_each_lesson_ends_with_a_link_to_the_next():
    ordered = sorted(lessons.SOURCES, key=lambda source: int(source.stem.partition("-")[0]))
    following = [source.stem for source in ordered[1:]] + ["lab"]
    for source, name in zip(ordered, following, strict=True):
        assert f"]({name}.ipynb)" in lessons.build(source, "student").cells[-1].source


def test_lesson_7_tests_nothing_until_the_student_has_chosen(run):
    run.step()
    models = run.retrain_many(seeds=2).members
    worse, better = sorted(models, key=lambda model: model.validation)
    cells = lessons.build(lessons.NOTEBOOKS / "source/7-retrain-and-test-once.txt", "student").cells
    on_own_data, on_digits = (cell.source for cell in cells if ".test()" in cell.source)
    names = {"checks": checks, "run": run, "models": models}
    for cell, chosen in product((on_own_data, on_digits), (..., worse, better.id)):
        with pytest.raises(ExerciseNotDone):
            exec(cell, names | {"chosen": chosen})
    assert not run.tests and run.result is None

    for _ in range(2):
        exec(on_own_data, names | {"chosen": better})
    assert run.result.members == (better,) and run.result.tests == 1
