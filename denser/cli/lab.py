"""`denser lab`: JupyterLab, open on the lab notebook."""

import os
import subprocess
import sys
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from denser.errors import DenserError
from denser.writing import write_file

DEFAULT_FOLDER = "denser-lab"
NOTEBOOK = "lab.ipynb"


def lab(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[DIR] [OPTIONS]")] = None,
) -> None:
    """Open the Lab in JupyterLab.

    Copies the notebooks that are missing into DIR (by default denser-lab). Options after it go
    to JupyterLab.
    """
    options = list(arguments or [])
    folder = Path(options.pop(0) if options and not options[0].startswith("-") else DEFAULT_FOLDER)
    copy_notebooks(folder)
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{NOTEBOOK}",
        "--LabApp.extension_manager=readonly",  # the usual one asks PyPI for its list
        # In a container the user is root, whom Jupyter otherwise refuses.
        *(["--allow-root"] if "--allow-root" not in options else []),
        *options,
    ]
    # These settings turn off the news feed, whose question would cover the Lab.
    folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(Path(__file__).parent / "jupyter")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, folders))
    if os.name == "posix":
        os.execv(sys.executable, command)  # signals then go straight to Jupyter
    raise typer.Exit(subprocess.call(command))


def copy_notebooks(folder: Path) -> None:
    """A notebook that is already there may have been edited, so it stays."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in resources.files("denser.notebooks").iterdir():
            if notebook.name.endswith(".ipynb") and not (folder / notebook.name).exists():
                write_file(folder / notebook.name, notebook.read_bytes(), replace=False)
    except OSError as error:
        raise DenserError(f"Cannot put the notebooks into {folder}: {error.strerror}.") from None
