"""`denser lab`: JupyterLab, open on the lab notebook."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from denser.errors import DenserError
from denser.writing import write_file

DEFAULT_FOLDER = "denser-lab"
NOTEBOOK = "lab.ipynb"

# JupyterLab's first layout. With the file browser closed, the Lab gets the window's whole width.
FIRST_WORKSPACE = {
    "data": {"layout-restorer:data": {"left": {"collapsed": True}}},
    "metadata": {"id": "default"},
}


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
    if "JUPYTERLAB_WORKSPACES_DIR" not in os.environ:
        os.environ["JUPYTERLAB_WORKSPACES_DIR"] = str(prepare_workspaces(folder))
    if os.name == "posix":
        os.execv(sys.executable, command)  # signals then go straight to Jupyter
    raise typer.Exit(subprocess.call(command))


def copy_notebooks(folder: Path) -> None:
    """Copy the missing notebooks into `folder`. The others may have been edited, so they stay."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in resources.files("denser.notebooks").iterdir():
            if notebook.name.endswith(".ipynb") and not (folder / notebook.name).exists():
                write_file(folder / notebook.name, notebook.read_bytes(), replace=False)
    except OSError as error:
        raise DenserError(f"Cannot put the notebooks into {folder}: {error.strerror}.") from None


def prepare_workspaces(folder: Path) -> Path:
    """Return the directory in which JupyterLab remembers the open tabs and panels of `folder`.

    Each folder has its own, so the layout of the user's other projects is left alone. The first
    layout is written only once.
    """
    from jupyterlab_server.workspaces_handler import WorkspacesManager  # slow to import

    directory = folder.resolve() / ".denser" / "workspaces"
    if not directory.exists():
        with suppress(OSError):  # JupyterLab also works in a folder that cannot be written
            WorkspacesManager(str(directory)).save("default", json.dumps(FIRST_WORKSPACE))
    return directory
