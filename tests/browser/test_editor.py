"""Typed text outlives a busy kernel, a restart and a reload."""

from playwright.sync_api import expect
from samples import TEXT

from scripts.browser import press

CELL = "from denser.widgets import GrammarEditor\nGrammarEditor('typed.grammar')"
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"


def test_text_that_no_kernel_has_seen_outlives_a_restart_and_a_reload(lab):
    (file := lab.folder / "typed.grammar").write_text(TEXT)
    lab.open(CELL, "print('busy', flush=True); import time; time.sleep(600)")
    text = lab.widget().locator(".cm-content")
    expect(text).to_contain_text("<act>")
    lab.command("docmanager:save")

    lab.page.evaluate(
        "() => { jupyterapp.shell.currentWidget.content.activeCellIndex = 1;"
        " jupyterapp.commands.execute('notebook:run-cell') }"
    )
    expect(lab.page.locator(".jp-OutputArea").last).to_contain_text("busy")
    text.press("Control+Home")
    lab.page.keyboard.type("# busy,")
    lab.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    lab.page.keyboard.type(" restarted\n")
    lab.command("docmanager:save")
    lab.page.reload()
    lab.page.wait_for_function(IDLE)

    widget = lab.widget()
    expect(text).to_contain_text("# busy, restarted")
    expect(widget.locator("#unsaved")).to_have_text("Unsaved")
    text.focus()
    file.write_text("# from another program\n" + TEXT)
    expect(widget.locator("#conflict")).to_be_visible()
    expect(text).to_be_focused()
    press(widget, "Keep mine")
    text.press("ControlOrMeta+s")
    expect(widget.get_by_role("status")).to_contain_text("Saved as typed.grammar")
    assert file.read_text() == "# busy, restarted\n" + TEXT
    assert not lab.page.evaluate("Object.keys(localStorage).filter(k => k.startsWith('denser'))")
