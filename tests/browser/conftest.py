import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from scripts.browser import CHROMIUM, jupyter

TESTS = Path(__file__).parent.parent


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    if not CHROMIUM:
        message = "There is no Chromium on the PATH. Install it, or set CHROMIUM to its path."
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(TESTS), prepend=os.pathsep)  # cells import the fakes
        with jupyter(tmp_path_factory.mktemp("lab")) as lab:
            yield lab


@pytest.fixture
def lab(server):
    """JupyterLab. Every test also holds that the page stays at home and throws nothing."""
    server.requests.clear()
    server.script_errors.clear()
    yield server
    server.close_kernels()
    hosts = {urlsplit(url).hostname for url in server.requests if url.startswith("http")}
    assert hosts == {"localhost"}
    assert not [error for error in server.script_errors if "blob:" in error]


@pytest.fixture
def show(lab, request):
    """Show a widget. Its cell has `run`, three generations on fake workers."""

    def show(expression, delay=0.0):
        lab.open(
            "from denser.widgets import *\n"
            "from fakes import FakeWorkers\n"
            "from samples import *\n"
            "workers = FakeWorkers()\n"
            f"run = small_run({request.node.name!r} + '/run', workers)\n"
            "run.evolve(3, progress=False)\n"
            f"workers.delay = {delay}\n"
            f"{expression}"
        )
        return lab.widget()

    return show
