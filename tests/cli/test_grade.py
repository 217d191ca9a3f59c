"""`denser grade` reads what the lessons' checks have printed."""

import csv
import io
import json
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from denser.notebooks import checks, judging
from nbformat import v4

from denser import DenserError, grade
from denser.studies.grading import exercises
from scripts import lessons


def answered(check, *answers, given=()):
    """A cell that has called the real `check` with each of the `answers`."""
    with redirect_stdout(io.StringIO()) as printed:
        for answer in answers:
            getattr(checks, check)(answer, *given)
    output = v4.new_output("stream", text=printed.getvalue().splitlines(keepends=True))
    return v4.new_code_cell(f"raise SystemExit\nchecks.{check}(answer)", outputs=[output])


def hand_in(name, *cells):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(v4.new_notebook(cells=list(cells))))


def test_each_check_belongs_to_exactly_one_numbered_exercise():
    all_checks = [name for name, one in vars(checks).items() if isinstance(one, judging.Check)]
    assert sorted(one.check for one in exercises()) == sorted(all_checks)
    headings = sum(source.read_text().count("### Exercise") for source in lessons.SOURCES)
    assert len({(one.lesson, one.number) for one in exercises()}) == headings == len(all_checks)


def test_a_class_is_graded_from_saved_outputs(denser):
    wrong_share = answered("untouched_share", 0.9, given=[0.3])
    hand_in("class/ana/any name.ipynb", answered("layers_changed", 1, 2), wrong_share)
    hand_in("class/ana/.ipynb_checkpoints/old.ipynb", wrong_share)
    copied = answered("output_size", 7), answered("output_size", 6)
    hand_in("class/=ben.ipynb", *copied, answered("layers_changed", ...))
    hand_in("class/cem.ipynb", v4.new_code_cell('# checks.output_size(7)\nprint("✓ Right.")'))
    Path("class/dora.ipynb").write_bytes(next(lessons.NOTEBOOKS.glob("2-*.ipynb")).read_bytes())
    Path("class/eli.ipynb").write_text('{"cells": [')

    printed = denser("grade class -o grades.csv").out
    assert "Lesson 3" in printed and "eli.ipynb was not graded" in printed and "forge" in printed
    with Path("grades.csv").open() as file:
        rows = {(row["notebook"], row["lesson"]): row for row in csv.DictReader(file)}
    assert len(rows) == len(denser("grade class -o grades.csv --json").json) == 6
    ana = list(rows["ana/any name.ipynb", "3"].values())
    assert ana[2:] == ["1", "3", "", "", "", "passed", "not run", "wrong", ""]
    assert rows["'=ben.ipynb", "2"]["2.1 output size"] == "passed"
    assert rows["'=ben.ipynb", "3"]["3.1 layers changed"] == "no answer"
    assert "none of the lessons' exercises" in rows["cem.ipynb", ""]["remark"]
    assert "without any outputs" in rows["dora.ipynb", "2"]["remark"]
    assert "damaged" in rows["eli.ipynb", ""]["remark"]

    Path("grades.csv").write_text(marked := Path("grades.csv").read_text() + "my own marks")
    assert "exists already" in denser("grade class -o grades.csv").err
    assert Path("grades.csv").read_text() == marked


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(DenserError, match="no file to grade"):
        grade(tmp_path)
