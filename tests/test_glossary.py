"""The glossary is the only source of the Lab's help."""

import re
from importlib import resources

from asking import ask
from denser.widgets import Lab

from denser import Run, glossary


def test_every_term_that_a_template_names_is_defined():
    templates = (resources.files("denser.widgets") / "templates").iterdir()
    text = "".join(file.read_text("utf-8") for file in templates)
    used = set(re.findall(r"""\bterm\(["']([^"']+)["']""", text))
    assert used and used <= glossary.DEFINITIONS.keys()


def test_no_term_is_defined_under_two_topics():
    assert sum(map(len, glossary.TOPICS.values())) == len(glossary.DEFINITIONS)


def test_help_lists_the_terms_of_the_open_screen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = Run("run", evaluator="mnist1d")
    run.evolve(2, progress=False)
    lab = Lab(run)
    ask(lab, "controls.show_help", True)
    entry = f"<b>Tournament.</b> {glossary.DEFINITIONS['tournament']}"
    assert entry in ask(lab, "evolve.show_part", "child")
    assert entry not in ask(lab, "evolve.show_phase", "mutate")
