"""Where the scores of a run without data come from: a landscape, a task, or a function."""

from typing import Any

from markupsafe import Markup

from denser.data.named import PROBLEMS
from denser.evaluation.control import SEARCH_EPISODES, TEST_EPISODES
from denser.evaluation.known_tasks import KNOWN_TASKS
from denser.layers.nas_bench import NAS_BENCH_201

from ..page import Page
from .panel import Panel


class Scores(Panel):
    """Takes the place of the Data tab."""

    name, title = "data", "Scores"

    def draw(self, page: Page, **more: Any) -> Markup:
        info = self.workspace.evaluator_info
        problem = PROBLEMS.get(info.data or "")
        draft = self.workspace.draft
        words = draft.grammar.layer_words if draft.sound else []
        has_cells = any(word.value == NAS_BENCH_201.name for word in words)
        return page.render(
            "scores", ws=self.workspace, info=info, problem=problem, has_cells=has_cells
        )


class Task(Panel):
    """Takes the place of the Data tab, in a run on a control task."""

    name, title = "data", "Task"

    def draw(self, page: Page, **more: Any) -> Markup:
        info = self.workspace.evaluator_info
        counts = {"episodes": len(SEARCH_EPISODES), "test_episodes": len(TEST_EPISODES)}
        task = KNOWN_TASKS.get(info.name)
        return page.render("task", ws=self.workspace, info=info, task=task, **counts)
