import nbformat
import pytest

from scripts import lessons

each_lesson = pytest.mark.parametrize("source", lessons.SOURCES, ids=lambda path: path.stem)


@each_lesson
def test_the_students_notebook_is_what_its_source_builds(source):
    committed = nbformat.read(lessons.NOTEBOOKS / f"{source.stem}.ipynb", 4)
    assert committed == lessons.build(source, "student"), "python -m scripts.lessons build"


@each_lesson
def test_a_lesson_runs_and_its_solutions_pass_their_checks(source, tmp_path):
    *_, figure, _ = lessons.execute(source, "reduced", tmp_path).cells
    assert any(kind.startswith("image/") for output in figure.outputs for kind in output.data)
