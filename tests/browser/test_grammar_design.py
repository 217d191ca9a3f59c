"""Designing a grammar in the Lab: parallel paths, an initial network, and the run's evidence."""

from playwright.sync_api import expect

from scripts.browser import press

CELL = """
import denser
from denser.widgets import Lab

def judge(network, seed):
    return -sum(layer.properties.get("act") == "sigmoid" for layer in network.layers) + seed % 7 / 20

denser.register_evaluator("judge", judge, input_shape=(8, 8, 1), outputs=3)
Lab(grammar="small-cnn", evaluator="judge", population=40, folder="design")
"""
WITH_PATHS = """\
<network> ::= <cell>{1,2} <output>
<conv> ::= layer:conv [num-filters,int,1,2,8] filter-shape:1 <act>
<act> ::= act:relu | act:tanh | act:sigmoid
<output> ::= layer:fc
<cell> ::= """
CONV = "layer:conv num-filters:{} filter-shape:1 act:tanh"


def test_from_a_grammar_with_paths_and_a_pasted_network_to_an_accepted_edit(lab):
    lab.open(CELL)
    widget, keyboard = lab.widget(), lab.page.keyboard
    text = widget.locator(".cm-content")
    text.press("Control+a")
    keyboard.insert_text(WITH_PATHS)
    keyboard.type("conc")
    expect(widget.locator(".cm-tooltip-autocomplete")).to_contain_text("side by side")
    keyboard.type("at (<conv>){1,3}")
    keyboard.press("Escape")
    expect(widget.locator("#diagnostics")).to_contain_text("No errors")

    press(widget, "Paste")
    box = widget.get_by_label("Can my grammar make this?")
    box.fill(f"concat ({CONV.format(3)}) ({CONV.format(64)}) layer:fc")
    expect(widget.locator("#answer")).to_contain_text(
        "num-filters:64 is above the maximum of 8 in line 2"
    )
    box.fill(f"concat ({CONV.format(3)}) ({CONV.format(5)}) layer:fc")
    expect(widget.locator("#answer")).to_contain_text("Yes")

    graph = widget.get_by_label("The pasted network")
    expect(graph).to_contain_text("conv 1×1, 5 filters")
    graph.locator(".fold-2").click()
    expect(graph).to_contain_text("2 conv")
    expect(graph).not_to_contain_text("5 filters")
    graph.locator(".fold-2").click()
    expect(graph).to_contain_text("5 filters")

    press(widget, "Add to generation 0")
    press(widget, "Step")
    expect(widget.get_by_role("status")).to_contain_text("Generation 0 is finished")
    widget.locator(".dn-phases tbody tr").first.click()
    expect(widget.locator(".dn-card")).to_contain_text("that was given to the run")
    expect(widget.locator(".dn-card")).to_contain_text("5 filters")

    press(widget, "Grammar", "tab")
    widget.locator(".cm-line", has_text="<act> ::=").locator("[data-verdict=worse]").click()
    expect(widget.locator(".dn-proposal ins")).to_have_text("<act> ::= act:relu | act:tanh")
    widget.get_by_role("button", name="Accept and branch").dblclick()
    expect(widget.get_by_label("Run", exact=True)).to_have_value("run-1-branch-1")
    press(widget, "Grammar", "tab")
    expect(text).not_to_contain_text("sigmoid")
    assert len([*(lab.folder / "design").iterdir()]) == 2
