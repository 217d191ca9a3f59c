"""Grading: which exercises have the handed-in notebooks passed?

A notebook is a JSON file that holds each cell's code and its last output. The grader only reads
what the lessons' checks have printed there, so it runs none of the students' code.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from denser.errors import DenserError
from denser.studies.hand_ins import Files, named_files, read_hand_in

if TYPE_CHECKING:
    import pandas as pd

# What a check prints. A hint follows the second one.
RIGHT, NOT_YET = "✓ Right.", "Not yet."
NOT_BEGUN = "Replace the three dots (...) with your answer, and run the cell again."

# The results of an exercise, from the worst to the best.
RESULTS = NOT_RUN, NO_ANSWER, WRONG, PASSED = "not run", "no answer", "wrong", "passed"

CHECK_CALL = re.compile(r"^[^#\n]*?\bchecks\.(\w+)\s*\(", re.MULTILINE)
HEADING = re.compile(r"^### Exercise (\d+)", re.MULTILINE)


class Exercise(NamedTuple):
    """One exercise of a lesson."""

    lesson: int
    number: int
    check: str  # the name of its function in `denser.notebooks.checks`

    @property
    def name(self) -> str:
        """Such as "2.1 output size", for Exercise 1 of lesson 2."""
        return f"{self.lesson}.{self.number} {self.check.replace('_', ' ')}"


class Output(BaseModel):
    """One output of a cell. A notebook may store any text as a list of lines."""

    text: str | list[str] = ""


class Cell(BaseModel):
    """The parts of a notebook's cell that matter for grading."""

    cell_type: str
    source: str | list[str]
    outputs: list[Output] = []

    @property
    def checks(self) -> list[str]:
        """The names of the checks that this cell calls."""
        return CHECK_CALL.findall("".join(self.source)) if self.cell_type == "code" else []

    def results(self) -> Iterator[tuple[str, str]]:
        """Yield each check of this cell, with the result that it printed."""
        lines = "".join("".join(output.text) for output in self.outputs).splitlines()
        printed = [result for line in lines if (result := result_in(line))]
        if len(set(self.checks)) == 1:  # if one check ran several times, its last result counts
            printed = printed[-1:]
        for place, check in enumerate(self.checks):
            yield check, printed[place] if place < len(printed) else NOT_RUN


class Notebook(BaseModel):
    """A Jupyter notebook."""

    cells: list[Cell]


def result_in(line: str) -> str | None:
    """Return the result that one `line` of output states, if a check has printed it."""
    if line.startswith(NOT_YET):
        return NO_ANSWER if NOT_BEGUN in line else WRONG
    return PASSED if line == RIGHT else None


@cache
def exercises() -> list[Exercise]:
    """Return the exercises of the shipped lessons, in their order."""
    found = []
    for file in resources.files("denser.notebooks").iterdir():
        if lesson := re.fullmatch(r"(\d+)-.*\.ipynb", file.name):
            number = 0
            for cell in Notebook.model_validate_json(file.read_bytes()).cells:
                if heading := HEADING.search("".join(cell.source)):
                    number = int(heading[1])
                found += [Exercise(int(lesson[1]), number, check) for check in cell.checks]
    return sorted(found)


def grade(*sources: Files) -> "pd.DataFrame":
    """Find out which of the lessons' exercises each handed-in notebook has passed.

    Only the saved outputs are read, and no code is run. A student could forge these outputs.

    Args:
        *sources: Notebooks, or folders that hold them. The names of the files do not matter.

    Returns:
        A DataFrame with a row for each file, or for each lesson if a notebook holds several. Its
        columns are `notebook`, `lesson`, the number of exercises `passed`, the number of
        `exercises` in the lesson, a column for each exercise, and a `remark`. An exercise's column
        has a name such as "2.1 output size", and holds "passed", "wrong", "no answer" or "not run".

    Examples:
        >>> export(grade("hand-ins"), "grades.csv")
    """
    import pandas as pd

    if not (files := named_files(sources)):
        raise DenserError("There is no file to grade.")
    rows = []
    for name, path in files.items():
        try:
            rows += [{"notebook": name} | row for row in grade_notebook(read_hand_in(path))]
        except DenserError as error:
            rows.append({"notebook": name, "remark": str(error)})
    lessons = {row.get("lesson") for row in rows}
    counts = ["lesson", "passed", "exercises"]
    names = [one.name for one in exercises() if one.lesson in lessons]
    table = pd.DataFrame(rows, columns=["notebook", *counts, *names, "remark"])
    return table.astype(dict.fromkeys(counts, "Int64")).fillna(dict.fromkeys(names, ""))


def grade_notebook(content: bytes) -> Iterator[dict[str, Any]]:
    """Yield a row for each lesson that has an exercise in the notebook with this `content`."""
    try:
        cells = Notebook.model_validate(json.loads(content)).cells
    except (ValueError, RecursionError):
        if content.startswith(b"PK"):
            raise DenserError("It is a zip file. If it holds notebooks, unpack it.") from None
        raise DenserError("It is not a notebook (.ipynb), or it is damaged.") from None

    best: dict[str, str] = {}  # a student may have copied a cell, to try another answer
    for check, result in (pair for cell in cells for pair in cell.results()):
        best[check] = max(result, best.get(check, NOT_RUN), key=RESULTS.index)
    if not (lessons := sorted({one.lesson for one in exercises() if one.check in best})):
        raise DenserError("It has none of the lessons' exercises.")
    remark = "" if any(cell.outputs for cell in cells) else "It was saved without any outputs."
    for lesson in lessons:
        own = {
            one.name: best.get(one.check, NOT_RUN) for one in exercises() if one.lesson == lesson
        }
        passed = list(own.values()).count(PASSED)
        yield {"lesson": lesson, "passed": passed, "exercises": len(own), "remark": remark} | own
