import nbformat
import pytest
from denser.notebooks import checks, recorded_run

from denser import Grammar
from denser.genotype import Gene, Unit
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


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        (..., "in place of the dots"),
        (30, "of generation 2"),
        ("best", "should be a network's number"),
        (999, "no individual"),
    ],
)
def test_a_wrong_answer_gets_a_hint_and_stops_nothing(answer, hint, capsys):
    checks.best_of_first_generation(answer, recorded_run())
    assert hint in capsys.readouterr().out


def test_a_block_without_its_comma_gets_that_hint(capsys):
    genes = (
        Gene("features", 1),
        Gene("pooling", 0, (3, 1)),
        Gene("pool-type", 0),
        Gene("padding", 1),
    )
    checks.decodes_to(Unit(1, genes), Grammar.load("denser"), "")
    assert "with a comma" in capsys.readouterr().out
