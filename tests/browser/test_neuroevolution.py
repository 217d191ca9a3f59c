"""A student evolves a controller and watches it play, and explores the archive of MAP-Elites."""

import re

from playwright.sync_api import expect

from scripts.browser import press

CELLS = (
    'from denser.widgets import Lab\nLab(evaluator="gym:CartPole-v1", population=6, folder="pole")',
    'Lab(evaluator="mnist1d", strategy="map-elites", folder="archive")',
)


def step_twice(widget):
    for generation in range(2):
        press(widget, "Step")
        expect(widget.get_by_role("status")).to_contain_text(f"Generation {generation} is finished")


def test_replay_a_controller_and_click_a_cell_of_an_archive(lab):
    lab.open(*CELLS)
    widget = lab.widget(0)
    step_twice(widget)
    press(widget, "Select 9")
    captions, animations = widget.locator("#replays figcaption"), widget.locator("#replays img")
    expect(captions).to_have_text(["Network #9", re.compile(r"Parent #\d")])
    expect(animations).to_have_count(2)
    for animation in animations.all():
        expect(animation).to_have_js_property("naturalWidth", 300)
    first = animations.first.get_attribute("src")
    widget.get_by_label("Episode", exact=True).select_option("5")
    expect(animations.first).not_to_have_attribute("src", first)
    widget.get_by_label("Beside").select_option("first")
    expect(captions.last).to_contain_text("Generation 0’s best")
    press(widget, "Show test return")
    expect(widget.locator("#lookup")).to_contain_text(re.compile(r"Test return \d"))

    widget = lab.widget(1)
    widget.scroll_into_view_if_needed()
    step_twice(widget)
    archive = widget.locator("#archive")
    expect(archive).to_contain_text("new in generation 1")
    cells = archive.locator("[data-individual]")
    filled = cells.count()
    oldest = min(cells.evaluate_all("cells => cells.map(cell => Number(cell.dataset.individual))"))
    archive.locator(f'[data-individual="{oldest}"]').click()
    expect(widget.locator(".dn-card h3")).to_have_text(f"Network #{oldest}")
    expect(cells).to_have_count(filled)  # The click has not moved the slider back.
    widget.get_by_label("Generation", exact=True).fill("0")
    expect(archive).to_contain_text("new in generation 0")
    assert cells.count() < filled
