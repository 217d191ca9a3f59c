"""The newcomer's way, with real training."""

import re
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from denser import Run
from scripts.browser import press


def test_edit_step_twice_select_and_retrain(lab):
    lab.open()
    widget = lab.widget(1)
    status = widget.get_by_role("status")
    expect(widget.locator(".dn-primer")).to_contain_text("How a run goes")
    for end in ("header", "footer"):
        expect(widget.locator(end)).to_be_in_viewport(ratio=1)
    expect(lab.page.locator(".jp-FileBrowser").first).not_to_be_in_viewport()

    press(widget, "Grammar", "tab")
    widget.locator(".cm-line", has_text="<pooling> ::=").click()
    lab.page.keyboard.press("End")
    lab.page.keyboard.type("|layer:pool-mx1d")
    expect(widget.locator("#diagnostics")).to_contain_text("Did you mean pool-max1d?")
    press(widget, "Step")
    expect(widget.get_by_role("alert")).to_contain_text("The grammar has errors")
    widget.locator(".cm-line", has_text="<pooling> ::=").click()
    for key in ("End", *["Backspace"] * 3, "a", "x", "1", "d"):
        lab.page.keyboard.press(key)
    expect(widget.locator("#diagnostics")).to_contain_text("No errors")

    press(widget, "Evolve", "tab")
    widget.locator("[name=population]").fill("4")
    widget.locator("[name=population]").press("Enter")
    for done in ("Generation 0 is finished", "Generation 1 is finished"):
        press(widget, "Step")
        expect(status).to_contain_text(done)

    press(widget, "Select 6")
    expect(widget.locator(".dn-card h3")).to_have_text("Network #6")
    expect(widget.locator(".dn-card .node").last).to_contain_text("Training settings")
    press(widget, "Retrain")
    expect(widget.locator("#retraining-1")).to_have_attribute("data-status", "ok")
    expect(widget.locator("#retraining-1")).to_contain_text(re.compile(r"\d\d\.\d%"))

    run = Run.open(lab.folder / "runs" / "run-1")
    assert run.grammar.meaning["pooling"].count("pool-max") == 2
    assert run.generations == 2 and run.best.fitness > 0.3
    assert run.data_name == "mnist1d"
    assert run.retrainings[0].individual == 6


def test_the_lab_keeps_its_token_and_listens_on_loopback_only(lab):
    lab.open()
    port = urlsplit(lab.url).port
    connections = (c for child in psutil.Process().children() for c in child.net_connections())
    listening = {c.laddr.ip for c in connections if c.status == "LISTEN" and c.laddr.port == port}
    assert listening and listening <= {"127.0.0.1", "::1"}
    with closing(HTTPConnection("localhost", port)) as stranger:
        stranger.request("GET", "/api/contents")
        assert stranger.getresponse().status == 403
