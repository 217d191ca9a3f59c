"""Where the scores of a run without data come from: a landscape, or a user's function."""

from typing import Any

from markupsafe import Markup

from denser.data.named import PROBLEMS

from ..page import Page
from .panel import Panel


class Scores(Panel):
    """Takes the place of the Data tab."""

    name, title = "data", "Scores"

    def draw(self, page: Page, **more: Any) -> Markup:
        info = self.workspace.evaluator_info
        problem = PROBLEMS.get(info.data or "")
        return page.render("scores", ws=self.workspace, info=info, problem=problem)
