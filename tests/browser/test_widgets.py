"""Each widget alone in a cell, on fake workers."""

import re

from playwright.sync_api import expect

from scripts.browser import press


def test_the_editor_completes_checks_surveys_saves_and_keeps_an_edit(lab, show):
    widget, keys = show("GrammarEditor(GRAMMAR, DATA)"), lab.page.keyboard
    expect(widget.locator(".dn-blames")).to_contain_text("smaller than its window, most often")
    expect(widget.locator(".dn-gallery button")).to_have_count(4)

    widget.locator(".cm-line", has_text="<act> ::=").click()
    keys.press("End")
    keys.type(" | act:sig")
    expect(widget.locator(".cm-lintRange-error")).to_have_text("act:sig")
    widget.get_by_role("option", name="act:sigmoid").click()
    expect(widget.locator("#diagnostics")).to_contain_text("No errors")

    widget = lab.widget()  # the cell again
    expect(widget.locator(".cm-content")).to_contain_text("act:linear | act:sigmoid")
    press(widget, "Save")
    assert "act:sigmoid" in (lab.folder / "my-grammar.grammar").read_text()
    widget.get_by_label("Open a grammar").select_option("denser")
    expect(widget.locator(".cm-content")).to_contain_text("DENSER talk")
    press(widget, "Undo")  # which stays within a document
    expect(widget.locator(".cm-content")).to_contain_text("DENSER talk")
    widget.get_by_label("Open a grammar").select_option("my-grammar.grammar")
    expect(widget.locator(".cm-content")).to_contain_text("act:linear | act:sigmoid")
    press(widget, "Diagram")
    expect(widget.locator(".node", has_text="<act>").last).to_contain_text(
        "33% chance: act:sigmoid"
    )


def test_the_inspector_links_decodes_and_inserts_an_edit(show):
    widget = show("Inspector(run, 0)")
    widget.locator(".node", has_text="learning").click()
    expect(widget.locator(".dn-rules .dn-lit")).to_contain_text(["learning:adam"])
    widget.locator(".dn-rules").get_by_role("button", name="layer:fc act:softmax").press("Enter")
    expect(widget.locator(".node.dn-lit")).to_contain_text(["softmax"])
    press(widget, "Next decoding step")
    expect(widget.locator(".dn-form-so-far")).to_contain_text(
        "<features> is replaced by its alternative"
    )

    widget.locator(".dn-unit").last.click()
    widget.get_by_label("lr", exact=True).fill("0.0123")
    widget.get_by_label("lr", exact=True).press("Enter")
    expect(widget.locator(".node.marked")).to_contain_text("→ 0.0123")
    press(widget, "Add to the population")
    expect(widget.get_by_role("status")).to_contain_text("#18 has joined generation 2")


def test_the_sandbox_shows_what_an_operator_changed(show):
    widget = show("Sandbox(run, 0)")
    press(widget, "Change a real number")
    expect(widget.locator(".dn-verdict")).to_contain_text("changed from")
    expect(widget.locator(".dn-tile[data-mark=changed]")).to_have_count(1)
    press(widget, "Networks")
    expect(widget.locator(".dn-child .node.marked")).to_have_count(1)
    press(widget, "Bit-mask")
    expect(widget.locator(".dn-verdict")).to_contain_text("from the second parent")
    expect(widget.locator(".dn-child")).to_have_count(2)


def test_the_stepper_goes_by_phase_survives_a_reload_and_branches(lab, show):
    widget = show("Stepper(run)", delay=1)
    press(widget, "Next phase")
    expect(widget.locator(".dn-stages [aria-pressed=true]")).to_have_text("1. Selection")
    expect(widget.locator("[data-role=winner]").first).to_be_visible()
    widget.locator(".dn-term", has_text="tournament").hover()
    expect(widget.get_by_role("tooltip")).to_contain_text("A way to select a parent")
    press(widget, "Play")
    expect(widget.locator(".dn-live").first).to_contain_text("training")

    lab.command("docmanager:save")
    lab.page.reload()
    expect(widget.locator(".dn-live").first).to_contain_text("training")
    press(widget, "Stop")
    expect(widget.locator(".dn-frame")).to_have_attribute("data-busy", "false")

    widget.get_by_label("Generation", exact=True).fill("1")
    press(widget, "Settings")
    press(widget, "Limits on network size")
    widget.locator("[name=max_parameters]").fill("500")
    widget.locator("[name=max_parameters]").press("Enter")
    press(widget, "Branch from generation 1")
    expect(widget.locator("#misfits")).to_contain_text("ruled out")
    expect(widget.locator("#misfits")).to_contain_text("Too large")


def test_a_click_in_the_explorer_selects_everywhere(lab, show):
    show("display(Explorer(run)); display(Inspector(run))")
    explorer, inspector = lab.page.locator(".dn").first, lab.page.locator(".dn").last
    press(explorer, "Network")
    expect(explorer.locator("tbody tr").first).to_contain_text("0")
    press(explorer, "Family tree")
    explorer.locator('[data-individual="15"]').click()
    expect(explorer.locator("#comparison")).to_contain_text("Parent #")
    press(explorer, "Genes and operators")
    expect(explorer.locator("#plot-productions")).to_contain_text("<convolution>")
    expect(explorer.locator("#plot-diversity")).to_contain_text("distinct networks")
    press(explorer, "All networks")
    press(explorer.locator(".dn-chart-choice"), "Parameters")
    expect(explorer.locator("#plot-history")).to_contain_text("Pareto front")
    inspector.scroll_into_view_if_needed()
    expect(inspector.locator("h3")).to_have_text("Network #15")


def test_the_bench_queues_cancels_goes_further_and_tests(show):
    widget = show("workers.hold(after=3); RetrainBench(run)")  # Model 4 trains until cancelled
    boxes = widget.locator(".dn-choice td").get_by_role("checkbox")
    for box in boxes.all()[:2]:
        box.check()
    press(widget, "Retrain 2 networks")
    expect(widget.locator("#retraining-2")).to_have_attribute("data-status", "ok")
    press(widget.locator("#retraining-1"), "More")
    press(widget.locator("#retraining-1"), "Train 100 more epochs")
    expect(widget.locator("#retraining-3")).to_contain_text("200 epochs")
    expect(widget.locator("#plot-curves")).to_contain_text("Model 3")
    boxes.first.uncheck()
    widget.get_by_role("button", name="Retrain network #").click()
    press(widget.locator("#retraining-4"), "Cancel")
    expect(widget.locator("#retraining-4")).to_have_attribute("data-status", "cancelled")
    press(widget.locator("#retraining-3"), "Test")
    expect(widget.locator("#report")).to_contain_text("Test accuracy 75.0%")
    expect(widget.locator(".dn-mistakes img")).to_have_count(12)
    press(widget, "‹ Back")
    expect(widget.locator("#result")).to_contain_text("Result: Model 3")
    press(widget.locator("#retraining-4"), "More")
    press(widget, "Remove Model 4")
    press(widget.locator("#removal"), "Remove")
    expect(widget.locator("#retraining-4")).to_have_count(0)


def test_names_from_a_users_file_stay_text(lab, show):
    name = "<img/src=x/onerror=window.hit=1>"
    grammar = r"""TEXT.replace("<act>", r"<a&amp;\N'\"\l>")"""
    widget = show(
        f"Lab(grammar=Grammar.parse({grammar}, {name!r}), data=Data.from_arrays(*stripes(), name={name!r}))"
    )
    expect(widget.locator(".dn-survey")).to_contain_text(name)
    press(widget, "Diagram")
    expect(widget.locator(".dn-canvas")).to_contain_text(re.compile(re.escape(r"<a&amp;\N'")))
    assert lab.page.evaluate("window.hit") is None


def test_a_table_is_loaded_in_the_data_tab_and_brings_its_grammar(lab, show):
    (lab.folder / "pets.csv").write_text(
        "kind;size\n" + "".join(f"{'cd'[n % 2]};{n % 7},5\n" for n in range(40))
    )
    widget = show("Lab(folder='pets')")
    press(widget, "Data", "tab")
    expect(widget.locator(".dn-classes img")).to_have_count(60)
    widget.get_by_label("Data to load").select_option("pets.csv")
    widget.get_by_label("Column to predict").select_option("kind")
    press(widget, "Load")
    expect(widget.locator(".dn-problem")).to_contain_text("2 classes")
    press(widget, "Grammar", "tab")
    expect(widget.locator(".cm-content")).to_contain_text("Networks for tables")


def test_the_comparison_shows_curves_a_test_and_the_table(show):
    widget = show("from denser.notebooks import RECORDED\nRunComparison(RECORDED)")
    expect(widget.locator("#plot-groups")).to_contain_text("random (6 runs)")
    expect(widget).to_contain_text("95% confidence interval")
    expect(widget.locator("tbody tr")).to_have_count(12)


def test_a_contest_is_ranked_with_its_intervals_inside_the_axis(show):
    widget = show("import denser\nContestRanking(denser.Contest(evaluations=10, seeds=4), [])")
    expect(widget.locator(".dn-interval")).to_have_count(2)
    axis = widget.locator("td.dn-axis > div").first.bounding_box()
    line = widget.locator(".dn-interval").first.bounding_box()
    assert axis["x"] <= line["x"] < line["x"] + line["width"] <= axis["x"] + axis["width"] + 1
    press(widget, "Export (.csv)")
    expect(widget.locator("#download")).to_contain_text("ranking")


CUT_OFF = """frame => {
  const box = frame.getBoundingClientRect();
  const needed = frame.querySelectorAll("header button, footer button, th, .dn-card button, td.select, .dn-actions");
  return [...needed]
    .filter((one) => one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > Math.min(box.right, innerWidth))
    .map((one) => one.textContent.trim());
}"""


def test_nothing_essential_is_cut_off_at_1024_pixels_and_the_window_can_be_filled(lab, show):
    lab.page.set_viewport_size({"width": 1024, "height": 768})
    try:
        widget = show("run.evolve(20, progress=False); run.retrain(progress=False); Lab(run)")
        frame = widget.locator(".dn-frame")
        for tab in ("Data", "Evolve", "Explore", "Retrain"):
            press(widget, tab, "tab")
            assert frame.evaluate(CUT_OFF) == [], tab
        press(widget, "Evolve", "tab")
        expect(widget.locator(".dn-card .node").first).to_be_in_viewport()

        press(widget, "Full window")
        assert frame.bounding_box() == {"x": 0, "y": 0, "width": 1024, "height": 768}
        cell = lab.page.locator(".jp-Notebook .jp-Cell")
        for move_focus in (widget.locator("tbody td:last-child").first.click, cell.focus):
            move_focus()
            lab.page.keyboard.press("b")  # in the notebook, this key adds a cell
        lab.page.set_viewport_size({"width": 1920, "height": 1080})
        assert [round(size) for size in frame.bounding_box().values()] == [0, 0, 1920, 1080]
        assert widget.locator("footer").bounding_box()["height"] == 30 * 1.5
        cell.focus()
        lab.page.keyboard.press("Escape")
        assert frame.bounding_box()["width"] < 1920 and cell.count() == 1
    finally:
        lab.page.set_viewport_size({"width": 1280, "height": 800})


def test_a_widget_recovers_when_anywidget_has_given_up_on_it(lab):
    lab.open('from denser.widgets import Inspector\nInspector(data="mnist1d")')
    # As on a busy machine, the widget's script takes longer to load than anywidget waits for it.
    lab.page.evaluate("() => { AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 0) }")
    expect(lab.widget().locator(".node").first).to_be_visible()
