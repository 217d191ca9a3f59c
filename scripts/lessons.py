"""The lessons, from their sources in notebooks/source.

    python -m scripts.lessons build             the students' notebooks, into notebooks/
    python -m scripts.lessons solutions FOLDER  the same with their solutions
    python -m scripts.lessons run               execute them whole, with their solutions

A source's cells begin with `# %%` or `# %% [markdown]`.
At the end of a line, `#> text` is what the student gets in place of that line,
and `#~ text` is what runs at the reduced budget of the tests.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode, v4

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"
SOURCES = sorted((NOTEBOOKS / "source").glob("*.txt"))
MARKS = {"student": "#>", "solved": "", "reduced": "#~"}
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
ALL_RIGHT = (
    "from denser.notebooks.judging import verdicts\nassert verdicts and all(verdicts), verdicts"
)


def code_line(line: str, edition: str) -> str:
    """One line of a code cell, as this `edition` has it."""
    match = re.fullmatch(r"(\s*)(.*?)\s*(#[>~]) ?(.*)", line)
    if not match:
        return line
    return match[1] + (match[4] if match[3] == MARKS[edition] else match[2])


def build(source: Path, edition: str) -> NotebookNode:
    """The notebook of a lesson, in the `edition` "student", "solved" or "reduced"."""
    _, *parts = re.split(r"^# %%( \[markdown\])?\n", source.read_text("utf-8"), flags=re.MULTILINE)
    cells = []
    for number, (markdown, text) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
        if not markdown:
            text = "\n".join(code_line(line, edition) for line in text.splitlines())
        make = v4.new_markdown_cell if markdown else v4.new_code_cell
        cells.append(make(text.strip(), id=f"cell-{number}"))
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def execute(source: Path, edition: str, folder: Path) -> NotebookNode:
    """Run a lesson in `folder`. Raises if a cell fails, or a solution does not pass its check."""
    notebook = build(source, edition)
    if edition != "student":
        notebook.cells.append(v4.new_code_cell(ALL_RIGHT))
    return NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()


def main(command: str, folder: str | Path = NOTEBOOKS) -> None:
    for source in SOURCES:
        if command == "run":
            started = time.monotonic()
            with tempfile.TemporaryDirectory() as work:
                execute(source, "solved", Path(work))
            print(f"{source.stem}: {time.monotonic() - started:.0f} s", flush=True)
        else:
            Path(folder).mkdir(exist_ok=True)
            edition = {"build": "student", "solutions": "solved"}[command]
            name = f"{source.stem}-solved" if edition == "solved" else source.stem
            nbformat.write(build(source, edition), Path(folder) / f"{name}.ipynb")


if __name__ == "__main__":
    main(*sys.argv[1:])
