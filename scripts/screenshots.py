"""Retake the pictures in docs/pictures, from a real run in a real JupyterLab.

    python -m scripts.screenshots [FOLDER]

With a FOLDER, every view goes there instead, in both themes, to be looked over.
"""

import re
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Locator, expect

from scripts.browser import Jupyter, jupyter, press

PUBLISHED = {
    "archive-light",
    "child-light",
    "evidence-light",
    "evolve-light",
    "family-dark",
    "grammar-light",
    "inspect-light",
    "ranking-light",
    "replay-light",
    "report-light",
    "retrain-light",
}
LONGER_RUN = """import denser, denser.widgets
run = denser.Run("evidence/run-1", evaluator="mnist1d")
run.evolve(evaluations=150, progress=False)
denser.widgets.Lab(run)"""
COMPARISON = """from denser.notebooks import RECORDED
denser.widgets.RunComparison(RECORDED)"""
CONTROLLER = """import denser, denser.widgets
run = denser.Run("pole/run-1", evaluator="gym:CartPole-v1", seed=3)
run.evolve(10, progress=False)
denser.widgets.Lab(run)"""
ARCHIVE = """import denser, denser.widgets
run = denser.Run("elites/run-1", evaluator="mnist1d", strategy="map-elites")
run.evolve(15, progress=False)
denser.widgets.Lab(run)"""
CONTEST = """import os, denser, denser.widgets
os.mkdir("entries")
contest = denser.Contest("mnist1d", evaluations=50, seeds=50)
contest.enter("entries/aging.entry", strategy="aging")
contest.enter("entries/one-parent.entry", strategy="es")
contest.enter("entries/small-population.entry", strategy="ga", population=6)
contest.enter("entries/large-population.entry", strategy="ga", population=30)
contest.enter("entries/defaults.entry")
denser.widgets.ContestRanking(contest, "entries")"""


class Tour:
    """Goes through the Lab as the tutorial does, and takes pictures on the way."""

    def __init__(self, lab: Jupyter, widget: Locator, folder: Path | None) -> None:
        self.lab, self.widget, self.folder = lab, widget, folder
        self.theme = "Light"

    def press(self, name: str, role: str = "button") -> None:
        press(self.widget, name, role)

    def wait_until_idle(self) -> None:
        self.lab.page.wait_for_timeout(500)
        expect(self.widget.locator("[data-busy=false]")).to_be_visible(timeout=300_000)

    def shoot(self, view: str) -> None:
        name = f"{view}-{self.theme.lower()}"
        if self.folder or name in PUBLISHED:
            self.lab.page.mouse.move(0, 0)
            self.lab.page.wait_for_timeout(1500)  # for the charts
            self.widget.screenshot(path=(self.folder or Path("docs/pictures")) / f"{name}.png")

    def evolve(self) -> None:
        self.shoot("settings")
        if self.folder:
            self.lab.page.screenshot(path=self.folder / "window.png")
        self.press("Data", "tab")
        self.shoot("data")
        self.press("Grammar", "tab")
        expect(self.widget.locator(".dn-gallery")).to_be_visible()
        self.shoot("grammar")
        self.press("Step")
        expect(self.widget.get_by_role("status")).to_contain_text("is finished", timeout=300_000)
        self.shoot("first")
        for _ in range(5):
            self.press("Step")
            self.wait_until_idle()
        self.shoot("evolve")

    def retrain(self) -> None:
        self.press("Retrain", "tab")
        self.shoot("before-retraining")
        for box in self.widget.get_by_role("checkbox").all()[:3]:
            box.check()
        self.press("Retrain 3 networks")
        self.wait_until_idle()
        self.shoot("retrain")
        for box in self.widget.locator("#choice").get_by_role("checkbox").all()[:3]:
            box.uncheck()

    def watch_one_child(self) -> None:
        self.press("Evolve", "tab")
        self.widget.get_by_label("Generation", exact=True).fill("1")
        self.press("One child")
        self.shoot("selection")
        for view in ("child", "mutation", "evaluation"):
            self.press("Next phase")
            self.shoot(view)
        self.press("Settings")
        self.shoot("branch")
        self.press("Population")

    def look_around(self) -> None:
        self.press("Retrain", "tab")
        best = self.widget.locator("[data-status]", has=self.lab.page.locator(".dn-tag"))
        best.get_by_role("button", name=re.compile("Test|Details")).click()
        expect(self.widget.locator("#report")).to_be_visible()
        self.wait_until_idle()
        self.shoot("report")
        self.press("Use or export the model")
        self.shoot("use")
        while self.widget.get_by_role("button", name="‹ Back").count():
            self.press("‹ Back")
        self.shoot("tested")
        self.press("Explore", "tab")
        for part in ("All networks", "Family tree", "Genes and operators"):
            self.press(part)
            self.shoot(part.split()[0].lower())
        self.press("Inspect", "tab")
        self.widget.locator(".node.part-1").first.click()
        self.shoot("inspect")
        self.widget.get_by_label("Steps decoded").fill("4")
        self.shoot("decoding")
        self.press("Operators", "tab")
        for operator in ("Change an alternative", "One-point"):
            self.press(operator)
            self.shoot(operator.split()[0].lower())
        self.press("Grammar", "tab")
        for side in ("Diagram", "Paste", "Survey"):
            self.press(side)
            self.shoot(side.lower())

    def weigh_the_evidence(self) -> None:
        self.press("Scores", "tab")
        self.shoot("scores")
        self.press("Grammar", "tab")
        self.press("Evidence")
        self.widget.locator(".dn-finding[data-verdict=worse]").first.click()
        self.shoot("evidence")


def main(folder: Path | None) -> None:
    (folder or Path("docs/pictures")).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work, jupyter(Path(work)) as lab:
        lab.open()
        tour = Tour(lab, lab.widget(1), folder)
        tour.evolve()
        tour.retrain()
        for tour.theme in ("Light", "Dark"):
            lab.theme(tour.theme)
            tour.look_around()
            tour.watch_one_child()
        lab.theme("Light")
        lab.open(LONGER_RUN, COMPARISON)
        Tour(lab, lab.widget(), folder).weigh_the_evidence()
        if folder:
            comparison = lab.widget(1)
            comparison.scroll_into_view_if_needed()
            Tour(lab, comparison, folder).shoot("comparison")
        lab.open(CONTROLLER)
        expect((widget := lab.widget()).locator("#replays img")).to_have_count(2)
        Tour(lab, widget, folder).shoot("replay")
        lab.open(ARCHIVE)
        Tour(lab, lab.widget(), folder).shoot("archive")
        lab.open(CONTEST)
        Tour(lab, lab.widget(), folder).shoot("ranking")
        print(*lab.script_errors, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
