"""`denser grade`."""

from pathlib import Path
from typing import Annotated

import typer

from denser.cli.options import AsJson, CsvOutput
from denser.cli.output import print_json, print_line, print_table
from denser.exports import export, records
from denser.studies import grading


def grade(
    folders: Annotated[list[Path], typer.Argument(help="Notebooks, or folders of them.")],
    output: CsvOutput = None,
    as_json: AsJson = False,
) -> None:
    """List the exercises that each handed-in notebook has passed, without running its code."""
    table = grading.grade(*folders)
    if output:
        export(table, output)
    if as_json:
        print_json(records(table))
        return
    for lesson, rows in table.groupby("lesson"):
        names = [one.name for one in grading.exercises() if one.lesson == lesson]
        lines = [["notebook", "passed", *names, ""]]
        for row in records(rows):
            passed = f"{row['passed']} of {row['exercises']}"
            lines.append([row["notebook"], passed, *(row[name] for name in names), row["remark"]])
        print(f"Lesson {lesson}")
        print_table(lines, "<" * len(lines[0]))
        print()
    for row in records(table[table["lesson"].isna()]):
        print_line(f"{row['notebook']} was not graded. {row['remark']}")
    print("These results come from the notebooks' saved outputs, which a student could forge.")
