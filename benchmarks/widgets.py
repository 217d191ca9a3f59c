"""How quickly the Lab answers, in Chromium, while both cores train.

python -m benchmarks.widgets
"""

import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Locator, expect

from benchmarks.synthetic import SleepingWorkers
from denser import Run
from scripts.browser import Jupyter, jupyter, press

REPEATS = 40

# Milliseconds from the next event of this type to the first frame in which `done` holds.
STOPWATCH = """(root, [type, done]) => {
  const holds = new Function("root", `return ${done}`);
  window.lap = new Promise((resolve) => root.addEventListener(type, ({ timeStamp }) => {
    setTimeout(() => resolve(Infinity), 20_000);
    const look = () => holds(root) ? resolve(performance.now() - timeStamp) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""  # noqa: E501


def timed(widget: Locator, done: str, target: Locator | str) -> float:
    """Click a target, or press a key."""
    widget.evaluate(STOPWATCH, ["keydown" if isinstance(target, str) else "click", done])
    widget.page.keyboard.press(target) if isinstance(target, str) else target.click()
    lap = widget.page.evaluate("window.lap")
    widget.page.wait_for_timeout(200)
    return lap


def report(name: str, laps: list[float], target: int) -> None:
    median, high = np.percentile(laps, [50, 95])
    print(f"{name}: median {median:.0f} ms, 95th percentile {high:.0f}, goal {target}", flush=True)


def selections(widget: Locator) -> list[float]:
    laps = []
    for n in range(REPEATS):
        link = widget.locator("tbody .dn-link").nth(1 + n % 8)
        done = f"root.querySelector('.dn-card h3').textContent == 'Network {link.inner_text()}'"
        laps.append(timed(widget, done, link))
    return laps


def tabs(widget: Locator) -> list[float]:
    names = ["Inspect", "Operators", "Retrain", "Grammar", "Evolve", "Explore"] * 7
    done = "root.querySelector('[role=tab][aria-selected=true]').textContent == '{}'"
    return [timed(widget, done.format(n), widget.get_by_role("tab", name=n)) for n in names]


def play(widget: Locator) -> None:
    press(widget, "Evolve", "tab")
    press(widget, "Play")
    expect(widget.locator(".dn-live").first).to_be_visible()


def measure(lab: Jupyter) -> None:
    lab.open("from denser.widgets import Lab\nLab(grammar='small-cnn')", "Lab('large')")
    widget = lab.widget()
    play(widget)
    expect(widget.get_by_role("status")).to_contain_text("Generation 1")
    widget.get_by_label("Generation", exact=True).fill("0")
    expect(widget.locator(".dn-slider")).to_contain_text("Generation 0")
    report("click on a network", selections(widget), 200)
    report("click on a tab", tabs(widget), 200)

    press(widget, "Grammar", "tab")
    widget.locator(".cm-line", has_text="<network> ::=").click()
    lab.page.keyboard.press("End")
    errors = "root.querySelector('.cm-lintRange-error')"
    keys = [("x", errors), ("Backspace", f"!{errors}")] * REPEATS
    report("keystroke to diagnostics", [timed(widget, done, key) for key, done in keys], 300)

    stops = []
    for _ in range(5):
        idle = "root.querySelector('[data-busy=false]')"
        stops.append(timed(widget, idle, widget.locator("#stop")))
        play(widget)
    report("Stop to idle", stops, 1000)

    cell = lab.page.locator(".jp-Notebook .jp-Cell").nth(1)
    cell.locator(".cm-content").click()
    opened = timed(cell, "root.querySelector('.dn-card .node')", "Control+Enter")
    report("opening 10,000 networks", [opened], 2000)
    large = cell.locator(".dn")
    press(large, "Explore", "tab")
    expect(large.locator("#plot-history svg")).to_be_visible()
    report("click on one of 10,000", selections(large), 200)
    report("click on a tab, with 10,000", tabs(large), 200)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Run(
            Path(folder) / "large", "small-cnn", population=100, workers=SleepingWorkers(100)
        ).evolve(100, progress=False)
        with jupyter(Path(folder)) as lab:
            measure(lab)


if __name__ == "__main__":
    main()
