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
    "evolve-light",
    "grammar-light",
    "inspect-light",
    "family-dark",
    "report-light",
    "evidence-light",
}
EVIDENCE = """import denser, denser.widgets
run = denser.Run("evidence/run-1", evaluator="mnist1d")
run.evolve(evaluations=150, progress=False)
denser.widgets.Lab(run)"""


class Tour:
    def __init__(self, lab: Jupyter, widget: Locator, folder: Path | None) -> None:
        self.lab, self.widget, self.folder = lab, widget, folder
        self.theme = "Light"

    def press(self, name: str, role: str = "button") -> None:
        press(self.widget, name, role)

    def idle(self) -> None:
        self.lab.page.wait_for_timeout(500)
        expect(self.widget.locator("[data-busy=false]")).to_be_visible(timeout=300_000)

    def shoot(self, view: str) -> None:
        name = f"{view}-{self.theme.lower()}"
        if self.folder or name in PUBLISHED:
            self.lab.page.mouse.move(0, 0)
            self.lab.page.wait_for_timeout(1500)  # for the charts
            self.widget.screenshot(path=(self.folder or Path("docs/pictures")) / f"{name}.png")

    def begin(self) -> None:
        expect(self.widget.locator(".dn-gallery")).to_be_visible()
        self.shoot("grammar")
        if self.folder:
            self.lab.page.screenshot(path=self.folder / "window.png")
        self.press("Evolve", "tab")
        self.shoot("settings")
        self.press("Step")
        expect(self.widget.locator(".dn-live").first).to_be_visible()
        self.shoot("first")
        self.idle()
        self.press("Next phase")
        self.idle()
        self.shoot("select")
        self.press("Play")
        expect(self.widget.get_by_role("status")).to_contain_text(
            "Generation 5: 5", timeout=300_000
        )
        self.shoot("evolve")
        self.press("Pause")
        self.idle()
        self.press("Retrain", "tab")
        for box in self.widget.get_by_role("checkbox").all()[:3]:
            box.check()
        self.press("Retrain 3 networks")
        expect(self.widget.locator("[data-status=ok]").first).to_be_visible()
        self.shoot("retraining")
        self.idle()

    def look_around(self) -> None:
        self.press("Retrain", "tab")
        self.shoot("bench")
        self.widget.locator("#retraining-1").get_by_role(
            "button", name=re.compile("Test|Report")
        ).click()
        expect(self.widget.locator("#report")).to_be_visible()
        self.idle()
        self.shoot("report")
        self.press("‹ Back")
        self.press("Explore", "tab")
        for part in ("Population", "Family tree", "Genes and operators"):
            self.press(part)
            self.shoot(part.split()[0].lower())
        self.press("Inspect", "tab")
        self.widget.locator(".node.part-1").first.click()
        self.shoot("inspect")
        self.widget.get_by_label("Steps decoded").fill("4")
        self.shoot("decoding")
        self.press("Operators", "tab")
        for operator in ("add-unit", "one-point"):
            self.press(operator)
            self.shoot(operator)
        self.press("Evolve", "tab")
        self.shoot("stepper")
        self.press("Settings and branch")
        self.shoot("branch")
        self.press("Settings and branch")
        self.press("Grammar", "tab")
        self.press("Diagram")
        self.shoot("diagram")
        self.press("Survey")
        self.widget.locator(".cm-line").nth(6).click()
        self.lab.page.keyboard.press("End")
        self.lab.page.keyboard.type(" | <poling> | layer:conv f", delay=20)
        self.shoot("errors")
        self.press("Revert")

    def weigh_the_evidence(self) -> None:
        self.press("Grammar", "tab")
        self.press("Drop…")
        self.shoot("evidence")


def main(folder: Path | None) -> None:
    (folder or Path("docs/pictures")).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work, jupyter(Path(work)) as lab:
        lab.open('from denser.widgets import Lab\nLab(grammar="small-cnn")')
        tour = Tour(lab, lab.widget(), folder)
        tour.begin()
        for tour.theme in ("Light", "Dark"):
            lab.theme(tour.theme)
            tour.look_around()
        lab.theme("Light")
        lab.open(EVIDENCE)
        Tour(lab, lab.widget(), folder).weigh_the_evidence()
        print(*lab.script_errors, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
