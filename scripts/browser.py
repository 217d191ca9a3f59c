"""A real JupyterLab, started by `denser lab` and driven in Chromium.

The browser tests, the screenshots and the widgets' benchmark all use it.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from playwright.sync_api import Locator, Page, expect, sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=60_000)


def press(within: Locator, name: str, role: Any = "button") -> None:
    """Click, and wait for the kernel's answer."""
    within.get_by_role(role, name=name, exact=True).first.click()
    expect(within.page.locator(".dn-asking")).to_have_count(0)


class Jupyter:
    def __init__(self, page: Page, folder: Path, url: str, token: str) -> None:
        self.page, self.folder, self.url, self.token = page, folder, url, token
        self.requests: list[str] = []
        self.script_errors: list[str] = []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.script_errors.append(error.stack or str(error)))

    def open(self, *cells: str) -> None:
        """A new notebook with these cells; without any, the one that `denser lab` opens on."""
        path = ""
        if cells:
            notebook = nbformat.read(self.folder / "lab.ipynb", 4)
            notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
            nbformat.write(notebook, self.folder / (name := f"try-{secrets.token_hex(2)}.ipynb"))
            path = f"lab/workspaces/{name[:-6]}/tree/{name}"
        self.page.goto(f"{self.url}{path}?token={self.token}")
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )

    def command(self, name: str, **args: object) -> None:
        self.page.evaluate(
            "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, args]
        )

    def run_cell(self, index: int = 0) -> Locator:
        """Run a cell, and give its output."""
        self.page.evaluate(
            "n => { jupyterapp.shell.currentWidget.content.activeCellIndex = n }", index
        )
        self.command("notebook:run-cell")
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea")

    def widget(self, index: int = 0) -> Locator:
        """Run a cell, and give the widget that it shows."""
        widget = self.run_cell(index).locator(".dn").first
        expect(widget.locator(".dn-footer")).to_be_visible()
        return widget

    def theme(self, name: str) -> None:
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        light = str(name == "Light").lower()
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-light", light)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def close_kernels(self) -> None:
        self.page.evaluate("() => jupyterapp.serviceManager.sessions.shutdownAll()")


@contextmanager
def jupyter(folder: Path, python: str = sys.executable) -> Iterator[Jupyter]:
    """On loopback, with a token, and with settings of its own, in a window of 1280×800."""
    private, token = folder / ".jupyter", secrets.token_hex(16)
    private.mkdir(parents=True, exist_ok=True)
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(names, str(private)) | {"JUPYTER_TOKEN": token}
    command = [
        python,
        "-m",
        "denser",
        "lab",
        str(folder),
        "--no-browser",
        "--expose-app-in-browser",
    ]
    with (private / "log").open("w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=folder)
    try:
        address = private / f"jpserver-{server.pid}-open.html"  # written once it listens
        while not address.exists():
            if server.poll() is not None:
                raise RuntimeError((private / "log").read_text())
            time.sleep(0.1)
        port = json.loads((private / f"jpserver-{server.pid}.json").read_text())["port"]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.set_default_timeout(60_000)
            yield Jupyter(page, folder, f"http://localhost:{port}/", token)
    finally:
        server.terminate()
        server.wait()
