"""The base class of all widgets. The browser sends a request, and the kernel answers with HTML.

The kernel never sends a message unless it is asked. A reloaded page therefore needs nothing to be
restored, and no update depends on a message from a background thread, which Colab would not show.
"""

import threading
from importlib import resources
from pathlib import Path
from typing import Any
from uuid import uuid4

import anywidget
from traitlets import Unicode

from denser import DenserError, Grammar, Individual, Run

from .folds import Folds
from .page import Page, digest
from .painter import right_of_way
from .panels import Bench, Controls, DataSet, Editor, Evolve, Panel, Scores, SettingsForm, Task
from .workspace import Workspace, explain

STATIC = resources.files("denser.widgets") / "static"

# Depending on ipykernel's version, requests arrive on one thread or on several.
_one_at_a_time = threading.RLock()


class View(anywidget.AnyWidget):
    """What all widgets have in common, such as the attributes `run`, `grammar` and `selected`."""

    _esm = (STATIC / "view.js").read_text("utf-8")
    _css = (STATIC / "view.css").read_text("utf-8")

    _comm_id = Unicode().tag(sync=True)  # for `listenDirectly` in js/channel.js

    kinds: tuple[type[Panel], ...] = ()
    uses_the_grammar = True

    def __init__(self, workspace: Workspace) -> None:
        comm_id = uuid4().hex
        super().__init__(model_id=comm_id, _comm_id=comm_id)
        self.home = workspace  # the workspace that the cell asked for
        self.tab = "editor" if Editor in self.kinds else self.kinds[0].name
        self.error = ""
        self.folds = Folds()
        self.exported: Path | None = None  # the file that is offered for download
        self.download: tuple[str, bytes] | None = None  # the file to send with the next reply
        self.came_from: tuple[Any, ...] = ()  # what was shown before `look_into`
        self.where: tuple[Any, str | None] = None, None  # the cell's workers and device
        self.show(workspace)
        buffer = workspace.draft.buffer
        if self.uses_the_grammar and not workspace.run and buffer.edited:
            workspace.notice = f"Your unsaved edits to {buffer.document.title} are in use."
        self.on_msg(lambda _, request, buffers: self.reply_to(request))

    # For Python

    @property
    def run(self) -> Run | None:
        """The run that the widget shows, or None if it has no run yet."""
        return self.workspace.run

    @property
    def grammar(self) -> Grammar:
        """The grammar in the editor, including unsaved edits."""
        return self.workspace.draft.grammar

    @property
    def text(self) -> str:
        """The text in the editor, which may have errors. Assign to it to replace the text."""
        return self.workspace.draft.text

    @text.setter
    def text(self, text: str) -> None:
        self.workspace.draft.write(text)

    @property
    def sound(self) -> bool:
        """Whether the text in the editor has no errors."""
        return self.workspace.draft.sound

    @property
    def selected(self) -> Individual | None:
        """The selected network. Assign a network or its number to select it in all widgets."""
        return self.workspace.individual

    @selected.setter
    def selected(self, individual: int | Individual) -> None:
        self.workspace.select(individual)

    # For the panels

    def show(self, workspace: Workspace) -> None:
        """Create the panels for this `workspace`."""
        with _one_at_a_time:
            self.workspace = workspace
            kinds: list[type[Panel]] = [Controls, SettingsForm, *self.kinds]
            if workspace.evaluator_info.plays:  # There is no data, so nothing can be retrained.
                kinds = [Task if kind is DataSet else kind for kind in kinds]
                kinds = [kind for kind in kinds if kind is not Bench or self.kinds == (Bench,)]
            elif not workspace.evaluator_info.has_data:
                kinds = [Scores if kind is DataSet else kind for kind in kinds]
            self.panels = {kind.name: kind(self) for kind in kinds}
            if self.tab not in self.panels:
                self.tab = Evolve.name

    def switch_to(self, run: Run | None) -> None:
        """Show another `run`, or none, and remember the choice for when the cell is run again."""
        if not self.home.run:
            self.home.draft.change(last_run=str(run.path) if run else None)
        workspace = Workspace.of(run) if run else self.home
        workspace.train_on(*self.where)
        self.show(workspace)

    def look_into(self, run: Run, kinds: tuple[type[Panel], ...]) -> None:
        """Show a `run` in these `kinds` of panel, until `go_back` is called."""
        self.came_from = self.kinds, self.tab, self.workspace, self.panels
        self.kinds, self.tab = kinds, kinds[0].name
        self.show(Workspace.of(run))

    def go_back(self) -> None:
        """Undo `look_into`."""
        if self.came_from:
            self.kinds, self.tab, self.workspace, self.panels = self.came_from
            self.came_from = ()

    def return_to_last_run(self) -> None:
        """Show the run that this cell showed last, if that run still exists."""
        last = self.home.draft.saved.last_run
        if last and Path(last).is_dir():
            try:
                self.show(Workspace.of(last))
            except DenserError as error:
                self.error = str(error)

    def has(self, tab: str) -> bool:
        """Whether the widget has a `tab` of this name."""
        return tab in self.panels

    # For the browser

    def reply_to(self, request: dict[str, Any]) -> None:
        """Send the answer to a `request`. A downloaded file travels as a binary buffer."""
        reply = self.answer(request)
        buffers = reply.pop("buffers", None)
        self.send(reply, buffers)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """Carry out the action of a `request`, if it has one, and draw the page. Never raises."""
        reply = {"id": request.get("id")}
        if request.get("script"):
            reply["script"] = (STATIC / "editor.js").read_text("utf-8")
        page = Page(self.model_id, request.get("sizes", {}), self.folds)
        with _one_at_a_time, right_of_way():
            try:
                if action := request.get("action"):
                    self.error = ""
                    panel, _, name = action.partition(".")
                    self.panels[panel].do(name, request.get("args", []))
                self.workspace.refresh()
            except Exception as error:
                self.error, reply["failed"] = explain(error), True
            if self.download:
                file_name, content = self.download
                reply |= {"download": file_name, "buffers": [content]}
                self.download = None
            self.error = self.workspace.take_error() or self.error
            html = self.draw(page)
        have = request.get("have", [])
        page.blobs[name := digest(html)] = html
        return reply | {
            "page": name,
            "keep": list(page.blobs),
            "blobs": {name: blob for name, blob in page.blobs.items() if name not in have},
            "again": 50 if page.unfinished else 250 if self.workspace.busy else 1500,
        }

    def draw(self, page: Page) -> str:
        """Return the HTML of the open tab in its frame. The `page` collects the pictures."""
        try:
            body = self.panels[self.tab].draw(page)
        except Exception as error:
            body = page.render("fault", message=explain(error))
        return self.panels[Controls.name].draw(page, body=body)
