"""The grammar editor, and beside it a survey, the run's evidence, a diagram or a pasted network."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from denser import DenserError, Space
from denser.analysis.choices import numbers_of
from denser.analysis.evidence import FEWEST_NETWORKS
from denser.figures.network import colour_of
from denser.figures.rules import draw_rules
from denser.genotype import Lengths
from denser.grammar import shipped_grammars
from denser.layers import own_kinds
from denser.network import Phenotype
from denser.search import Survey, survey
from denser.search.extremes import Extremes, extremes

from ..buffers import Buffer, Document, Typed, copies, unsaved
from ..draft import analysed
from ..page import Page, digest
from ..workspace import Specimen
from .completions import completions
from .evidence import Findings
from .panel import Panel, action
from .pasted import Answer, answer_for

GALLERY = 4  # the number of random networks that are shown


class Editor(Panel):
    name, title = "editor", "Grammar"

    chosen_side = ""  # "survey", "evidence", "rules" or "network"
    first_sample = 0
    renamed = ("", "")  # a document's key, and the file name that was typed for it
    surveyed: tuple[Space, Survey] | None = None  # the survey that is shown
    findings: Findings | None = None
    pointed: list[Any] | None = None  # the key of the evidence's row that was clicked
    with_unclear = False  # whether the evidence lists the choices without a clear effect
    answer: Answer | None = None

    @property
    def pasted(self) -> str:
        """The text in the Paste box. It is in the draft, so it outlives the widget."""
        return self.workspace.draft.saved.pasted

    @property
    def side(self) -> str:
        """Until another is chosen: the evidence, once a run has enough networks for some."""
        run = self.workspace.run
        has_evidence = run and run.evaluations >= FEWEST_NETWORKS
        return self.chosen_side or ("evidence" if has_evidence else "survey")

    def context(self, page: Page) -> dict[str, Any]:
        workspace, draft = self.workspace, self.workspace.draft
        buffer = draft.buffer
        analysis = analysed(text := buffer.text)
        shape, outputs = workspace.info.shape, workspace.info.outputs
        diagnostics = draft.grammar.check(shape, outputs) if draft.sound else analysis.diagnostics
        sides = {"rules": self.rules, "evidence": self.evidence, "network": self.network}
        # With errors, nothing is shown at the side: it would describe an earlier text.
        errors = sum(found.severity == "error" for found in diagnostics)
        side = {} if errors else sides.get(self.side, self.survey)(page)
        findings = side.get("findings")
        state = {
            "folder": digest(str(draft.folder)),
            "key": buffer.document.key,
            "document": buffer.document.model_dump(),
            "text": text,
            "diagnostics": [[*d.span, d.severity, d.message] for d in diagnostics[:200]],
            "words": completions(analysis, shape),
            "chips": findings.chips() if findings and findings.grammar.text == text else [],
        }
        return {
            "state": page.blob(json.dumps(state)),
            "diagnostics": diagnostics,
            "errors": errors,
            "outdated": False,
            "buffer": buffer,
            "sources": self.sources(),
            "file_name": self.target,
        } | side

    def sources(self) -> dict[str, list[tuple[str, str]]]:
        """What Open offers, under headings: each one's value and label."""
        draft, shipped = self.workspace.draft, shipped_grammars()
        files = {path.name for path in draft.folder.iterdir() if path.suffix.lower() == ".grammar"}
        files |= {draft.original.file} if draft.original.file else set()
        given = draft.original
        listed = given.file or (given.name in shipped and not given.owner)
        return {
            "With unsaved edits": [(one.key, self.label(one)) for one in unsaved(draft.folder)],
            "Files": [(file, file) for file in sorted(files)],
            "Shipped": [(name, name) for name in shipped],
            "Given": [] if listed else [(given.key, self.label(given))],
            "Replaced before it was saved": [
                (one.key, f"{one.name}, {time:%d %b %H:%M:%S}")
                for one, time in copies(draft.folder)
            ],
        }

    def label(self, document: Document) -> str:
        if not document.owner:
            return document.title
        here = document.owner == self.workspace.draft.key
        return f"{document.name}, of {'this' if here else 'another'} run"

    def rules(self, page: Page) -> dict[str, Any]:
        """The diagram of the rules."""
        grammar = self.workspace.draft.grammar
        drawn = page.slowly("rules", grammar, lambda: (grammar, draw_rules(grammar)))
        if not drawn:
            return {"diagram": None}
        return {"diagram": page.svg(drawn[1]), "outdated": drawn[0] != grammar}

    def evidence(self, page: Page) -> dict[str, Any]:
        """What the run says about the choices in the grammar."""
        run, draft = self.workspace.run, self.workspace.draft
        if run and run.evaluations:
            key = run.version, draft.text
            self.findings = page.slowly("evidence", key, partial(Findings, run, draft.grammar))
        outdated = self.findings and self.findings.grammar.text != draft.text
        return {"findings": self.findings, "outdated": outdated}

    def network(self, page: Page) -> dict[str, Any]:
        """Whether the grammar can make the pasted network, and its graph if so."""
        workspace, run, space = self.workspace, self.workspace.run, self.workspace.space
        self.answer = None
        if self.pasted.strip():
            key = space, workspace.draft.text, self.pasted
            self.answer = page.slowly("pasted", key, partial(answer_for, space, self.pasted))
        outdated = self.answer and (self.answer.space, self.answer.text) != (space, self.pasted)
        if not (self.answer and self.answer.genotype):
            return {"network": None, "outdated": outdated}
        network = self.answer.space.network(self.answer.genotype)
        present = {one.phenotype for one in run.population()} if run else workspace.settings.initial
        taken = (str(network.phenotype) if run else self.answer.text.strip()) in present
        graph = page.network(network)
        return {"network": network, "graph": graph, "taken": taken, "outdated": outdated}

    def survey(self, page: Page) -> dict[str, Any]:
        """The survey of the grammar. The previous one stays, faded, until the new one is ready."""
        wanted, lengths = self.workspace.space, self.workspace.settings.lengths
        text = wanted.grammar.text  # comments count too, because the survey cites line numbers
        key: tuple = wanted, text, repr(lengths), own_kinds()
        self.surveyed = page.slowly("survey", key, partial(with_survey, wanted, lengths))
        if not self.surveyed:
            return {"survey": None}
        space, found = self.surveyed
        key = space, len(found.valid), found.log_size, found.samples[0].genotype
        samples = list(enumerate(found.samples))
        start = self.first_sample % len(samples)
        return {
            "survey": found,
            "outdated": space != wanted,
            "has_decimals": not all(one.whole for one in numbers_of(space.grammar).values()),
            "extremes": self.extremes(page, space) if len(found.valid) == len(samples) else None,
            "spreads": [
                page.plot(cost, key, lambda c, size, cost=cost: c.spread_chart(found, cost, size))  # type: ignore[misc]
                for cost in ("parameters", "flops")
            ],
            "gallery": samples[start : start + GALLERY],
            "colour_of": colour_of,
        }

    def extremes(self, page: Page, space: Space) -> Extremes | None:
        """What holds for all networks of the grammar, if they can all be checked."""
        known = page.slowly("extremes", space, lambda: (space, extremes(space)))
        return known[1] if known and known[0] == space else None

    @property
    def target(self) -> str:
        """The file that Save writes."""
        document = self.workspace.draft.buffer.document
        key, typed = self.renamed
        if typed and key == document.key:
            return typed
        name = document.name.removesuffix(" (edited)")
        file = Buffer(document.model_copy(update={"file": name}), self.workspace.draft.folder)
        if document.owner and Path(name).exists() and file.saved != document.text:
            # The file of that name has changed since the run took its own copy.
            return f"{name.removesuffix('.grammar')}-{self.workspace.the_run.path.stem}.grammar"
        return document.file or (name if name.endswith(".grammar") else f"my-{name}.grammar")

    @action
    def write(self, text: str, author: str, typed: dict[str, Any] | None = None) -> None:
        """Take what the editor `author` holds. `typed` names its document, shown or not."""
        draft = self.workspace.draft
        if not typed:
            draft.write(text)
            return
        origin = Typed.model_validate(typed)
        if Buffer(origin.document, draft.folder).type(text, author, origin):
            self.workspace.notice = "This was edited elsewhere too. That text is kept under Open."

    @action
    def open(self, source: str) -> None:
        """`source` is a file, a shipped grammar, or the key of a document that Open offers."""
        draft = self.workspace.draft
        last, folder = draft.buffer, draft.folder
        known = [draft.original, *unsaved(folder), *(one for one, _ in copies(folder))]
        document = next((one for one in known if one.key == source), None)
        draft.open(document := document or Document.of(source, folder))
        if not self.view.home.run and not document.owner:
            self.view.home.draft.open(document)  # the next new run begins with this grammar
        self.workspace.notice = f"Opened {document.title}."
        if last.edited and last.document.key != document.key:
            self.workspace.notice += f" Your edits to {last.document.title} are kept under Open."

    @action
    def revert(self) -> None:
        draft = self.workspace.draft
        edited = draft.buffer.edited
        draft.revert()
        to = " to the run's own copy of its grammar" if draft.buffer.document.owner else ""
        kept = " Your edits are kept under Open." if edited else ""
        self.workspace.notice = f"Reverted{to}.{kept}"

    @action
    def take_theirs(self) -> None:
        self.workspace.draft.buffer.revert()
        self.workspace.notice = "This is the text on disk. Your edits are kept under Open."

    @action
    def keep_mine(self) -> None:
        self.workspace.draft.buffer.overrule_the_disk()
        self.workspace.notice = "Save will replace the file. Its present text is kept under Open."

    @action
    def rename(self, name: str) -> None:
        document, name = self.workspace.draft.buffer.document, name.strip()
        if name and name != document.file:
            name = name.removesuffix(".grammar") + ".grammar"
        self.renamed = document.key, name

    @action
    def save(self) -> None:
        draft, home = self.workspace.draft, self.view.home.draft
        buffer = draft.buffer
        saved = buffer.save(self.target).document
        if home is not draft and home.buffer.place == buffer.place:
            home.open(saved)  # so that the next new run has the text too
        draft.open(saved)
        self.renamed = "", ""
        self.workspace.notice = f"Saved as {saved.title}."

    @action
    def turn(self, side: str) -> None:
        self.chosen_side = side

    @action
    def point(self, *key: Any) -> None:
        """Show or hide the details of the evidence's row with this `key`."""
        self.pointed = None if self.pointed == [*key] else [*key]

    @action
    def show_unclear(self, shown: bool) -> None:
        self.with_unclear = shown

    @action
    def accept(self, edit: str, and_branch: bool = False) -> None:
        """Make a suggested `edit` of the chosen row: "drop", "narrow" or "widen"."""
        workspace = self.workspace
        rows = self.findings.rows if self.findings else []
        offers = [one for row in rows if row.key == self.pointed for one in row.proposals]
        proposal = next((one for one in offers if one.action == edit), None)
        if not proposal or proposal.before.text != workspace.draft.text:
            return  # a second click, or the text has changed since the edit was suggested
        workspace.draft.write(proposal.grammar.text)
        workspace.notice, self.pointed = "The grammar is edited. The run stays as it is.", None
        if and_branch:
            workspace.later("Branching", self.branch)

    def branch(self) -> None:
        self.view.switch_to(self.workspace.branch())
        self.view.tab = "evolve" if self.view.has("evolve") else self.view.tab

    @action
    def paste(self, text: str) -> None:
        self.workspace.draft.change(pasted=text)

    @action
    def start_from_pasted(self) -> None:
        """Add the pasted network to the run's population, or to generation 0 of the next run."""
        workspace, run, text = self.workspace, self.workspace.run, self.pasted.strip()
        genotype = workspace.draft.grammar.encode(Phenotype.parse(text))
        if not run:
            initial = dict.fromkeys([*workspace.settings.initial, text])
            workspace.draft.change(
                settings=workspace.draft.saved.settings | {"initial": [*initial]}
            )
        elif workspace.draft.grammar != run.grammar:
            raise DenserError(
                "The run has another grammar. Make a branch first, and then add the network."
            )
        elif run.space.outline(genotype).phenotype not in {
            one.phenotype for one in run.population()
        }:
            workspace.insert(genotype, [], [])

    @action
    def forget_initial(self) -> None:
        draft = self.workspace.draft
        draft.change(settings=draft.saved.settings | {"initial": []})

    @action
    def inspect_pasted(self) -> None:
        if self.answer and self.answer.genotype:
            self.show(Specimen("Your network", self.answer.space, self.answer.genotype))

    @action
    def more_samples(self) -> None:
        self.first_sample += GALLERY

    @action
    def inspect(self, index: int) -> None:
        if self.surveyed:
            space, found = self.surveyed
            genotype = found.samples[index].genotype
            self.show(Specimen(f"Sample {index + 1}", space, genotype, number=index))

    def show(self, specimen: Specimen) -> None:
        self.workspace.chosen = specimen
        if self.view.has("inspect"):
            self.view.tab = "inspect"


def with_survey(space: Space, lengths: Lengths) -> tuple[Space, Survey]:
    return space, survey(space, lengths=lengths)
