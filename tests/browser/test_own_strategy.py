"""A student's way: a strategy in a cell, stepped in the Lab, and judged on the shipped landscape."""

import re

from playwright.sync_api import expect

from scripts.browser import press

STRATEGY = """\
import denser
from denser.widgets import Lab, RunComparison

def truncation(search):
    size = search.settings.population
    if not search.history:
        return [search.random() for _ in range(size)]
    fittest = sorted(search.history, key=lambda member: -member.score)[: search.settings.kept]
    return [search.mutate(search.tournament(fittest, 2)) for _ in range(size)]

denser.register_strategy("truncation", truncation, settings={"kept": 6})
"""
STUDY = """\
for name in ("truncation", "ga"):
    denser.repeat(f"study/{name}", seeds=8, evaluations=60, strategy=name, evaluator="mnist1d")
RunComparison("study")
"""


def test_define_a_strategy_step_it_and_compare_it_with_ga(lab):
    faulty = STRATEGY.replace("member.score", "member.fitnes")
    lab.open(faulty, 'Lab(evaluator="mnist1d", folder="own")', STRATEGY, STUDY)
    lab.run_cell(0)
    widget = lab.widget(1)
    status = widget.get_by_role("status")
    press(widget, "Evolve", "tab")
    widget.locator("[name=strategy]").select_option("truncation")
    widget.locator("[name=kept]").fill("4")
    widget.locator("[name=kept]").press("Enter")
    press(widget, "Step")
    expect(status).to_contain_text("Generation 0 is finished")

    press(widget, "Step")
    expect(widget.get_by_role("alert")).to_contain_text("at line 8 of its cell")
    lab.run_cell(2)
    press(widget, "Step")
    expect(status).to_contain_text("Generation 1 is finished")
    press(widget, "Select 13")
    press(widget, "How it was made")
    expect(widget.locator("[data-role=picked], [data-role=winner]")).to_have_count(2)
    press(widget, "Next phase")
    expect(widget.locator(".dn-changes")).to_contain_text(re.compile(r"unit \d"))
    press(widget, "Population")
    press(widget, "Show test accuracy")
    expect(widget.locator("#lookup")).to_contain_text(re.compile(r"Test accuracy \d\d\.\d%"))
    press(widget, "Explore", "tab")
    press(widget, "Family tree")
    expect(widget.locator("[data-individual]")).to_have_count(24)

    comparison = lab.widget(3)
    comparison.scroll_into_view_if_needed()  # a widget that is out of sight does not ask for news
    expect(comparison).to_contain_text(
        re.compile("after 60 evaluations.*ga minus truncation.*95%", re.S)
    )
    expect(comparison.get_by_role("status")).to_contain_text("16 runs in 2 groups.")
