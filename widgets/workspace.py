"""What all widgets of one run share: the selection, the draft, and work in the background."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from denser import Data, DenserError, Grammar, Individual, Network, Run, Settings, Space
from denser.data import DEFAULT_DATA, Ambiguous, DataInfo, Options
from denser.data.photos import shape_for_stem
from denser.evaluation import Evaluator, EvaluatorSource, find_evaluator, needs_data
from denser.evaluation.defaults import default_grammar
from denser.evaluation.describing import defaults_for
from denser.evaluation.registry import suited_to
from denser.genotype import Change, Genotype, stream
from denser.layers import Shape
from denser.layers.pretrained import WEIGHTS
from denser.network import translate
from denser.runs import photos
from denser.runs.branching import free_folder
from denser.runs.run import open_runs
from denser.search import Search
from denser.search.random_search import newcomer
from denser.store.description import EvaluatorInfo
from denser.training.stem_weights import DOWNLOADING, NoWeights, cached_file, weights_file
from denser.wording import dimensions
from denser.workers import known_machine
from denser.workers.compute import Compute

from .buffers import Document
from .cells import Call, carry_over
from .draft import Draft
from .page import digest
from .question import Question

_workspaces: WeakValueDictionary[tuple[Path, str], "Workspace"] = WeakValueDictionary()


class Specimen(NamedTuple):
    """A network to look at: an individual, or a sample that belongs to no run."""

    name: str
    space: Space
    genotype: Genotype
    individual: Individual | None = None
    number: int = 0  # of a sample

    @classmethod
    def of(cls, individual: Individual) -> "Specimen":
        return cls(f"#{individual.id}", individual.space, individual.genotype, individual)

    @property
    def network(self) -> Network:
        return self.space.network(self.genotype)


def devices() -> dict[str, str]:
    """Those that a worker has seen, with their names."""
    gpus = enumerate(machine.gpus if (machine := known_machine()) else ())
    return {"auto": "automatic", "cpu": "CPU"} | {f"gpu:{n}": f"GPU {n}: {gpu}" for n, gpu in gpus}


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, DenserError) else f"{type(error).__name__}: {error}"


def is_training(run: Run) -> bool:
    return run.playing or any(one.job for one in run.retrainings)


class Workspace:
    def __init__(self, draft: Draft, folder: Path, settings: dict[str, Any]) -> None:
        self.draft, self.folder, self.original_settings = draft, folder, settings
        self.run: Run | None = None
        self.data: Data | None = None  # for the run to come
        self.evaluator: EvaluatorSource | None = None  # or None, to train on that data
        self.question: Question | None = None  # on data that is not loaded yet
        self.grammar_follows_data = False
        self.fell_back = False  # whether the run has the grammar image, because a download failed
        self._heir: Workspace | None = None  # of the run that was made here. This keeps it alive.
        self._compute = Compute()  # for the run to come
        self.chosen: Specimen | None = None  # None follows the best
        self.ticked: list[int] = []  # for retraining, or as the parents of a branch
        self.rewound: int | None = None  # the displayed generation; None follows the latest
        self.rival = "parent"  # whose episode stands beside the selected network's; or "first"
        self.episode = 0  # the number of the episode that they play
        self.generation_seconds: float | None = None  # estimated before a long search
        self.tasks: list[str] = []
        self.errors: list[str] = []
        self.notice = ""

    @classmethod
    def of(cls, run: Run | str | Path) -> "Workspace":
        run = run if isinstance(run, Run) else Run.open(run)
        key = digest(run.description.uid)
        if not (workspace := _workspaces.get((run.path, key))):
            own = Document.of(run.grammar, Path.cwd())
            draft = Draft(key, own.model_copy(update={"owner": key}))
            workspace = cls(draft, run.path.parent, {})
            workspace.run, _workspaces[run.path, key] = run, workspace
        return workspace

    @classmethod
    def blank(
        cls,
        grammar: Grammar | str | Path | None,
        data: Data | str | Path | None,
        folder: Path = Path("runs"),
        settings: dict[str, Any] | None = None,
        follow_cell: bool = False,
        evaluator: EvaluatorSource | None = None,
        can_ask: bool = False,
    ) -> "Workspace":
        """One without a run. The same arguments give the same workspace, with its edits.

        With `follow_cell`, so do other arguments in the same cell, as far as they allow.
        With `can_ask`, a file that can be read in several ways opens a question. The default data
        stands in for the file until the question is answered.
        """
        settings = settings or {}
        Settings.read(settings)
        given, question = bool(data), None
        try:
            examples = Data.load(data or DEFAULT_DATA) if data or needs_data(evaluator) else None
        except Ambiguous as doubt:
            if not can_ask:
                raise
            examples, question = Data.load(DEFAULT_DATA), Question(str(data), Options(), doubt)
        judge = find_evaluator(evaluator, examples.info if examples else None)
        fingerprint = question.version if question else judge.data.fingerprint
        suited = examples and not judge.info.uses_weights and default_grammar(examples.info)
        source = grammar or suited or judge.default_grammar()
        original = Document.of(source, Path.cwd())  # it may have faults
        arguments = [str(source), given, fingerprint, str(folder), sorted(settings.items())]
        if evaluator and examples:  # the fingerprint is that of the data alone
            arguments.append(str(evaluator))
        key = digest(repr(tuple(arguments)))
        workspace = _workspaces.get((Path.cwd(), key))
        draft = workspace.draft if workspace else Draft(key, original)
        loaded = draft.saved.data, draft.saved.options
        draft.original = original
        if follow_cell:
            call = Call(
                draft=key,
                grammar=original.key if grammar else "",
                original=original,
                data=fingerprint,
                settings={name: repr(value) for name, value in settings.items()},
            )
            carry_over(draft, call)
        if not workspace or loaded != (draft.saved.data, draft.saved.options):
            workspace = cls(draft, folder.absolute(), settings)
            workspace.data, saved = examples, draft.saved
            try:
                workspace.data = examples and Data.load(saved.data or examples, **saved.options)
            except DenserError as error:
                workspace.errors.append(str(error))
            _workspaces[Path.cwd(), key] = workspace
        if question and workspace.info.source == DEFAULT_DATA:  # It has not been answered before.
            workspace.question = question
        workspace.evaluator = evaluator
        workspace.grammar_follows_data = grammar is None and needs_data(evaluator)
        workspace.suit_grammar()
        return workspace

    def load_data(self, source: str, **options: Any) -> None:
        """Other data for the run to come."""
        self.data, self.chosen = Data.load(source, **options), None
        self.draft.change(data=self.data.source, options=options)
        buffer = self.draft.buffer
        if buffer.edited and not self.misfits_the_data():
            self.draft.change(opened=buffer.document)
        self.suit_grammar()
        if buffer.edited and buffer.place != self.draft.buffer.place:
            self.notice = f"Your edits to {buffer.document.title} are kept in the Open menu."

    def misfits_the_data(self) -> bool:
        """Whether the draft's grammar is for another kind of data."""
        found = (
            self.draft.grammar.check(self.info.shape, self.info.outputs) if self.draft.sound else []
        )
        return any(diagnostic.severity == "error" for diagnostic in found)

    def suit_grammar(self) -> None:
        """Take the default grammar for the data. A document that was opened stays open."""
        if self.grammar_follows_data:
            evaluator = find_evaluator(self.evaluator, self.info)
            source: str | Grammar = default_grammar(self.info)
            if evaluator.info.uses_weights:
                source = evaluator.default_grammar()
            elif self.data and evaluator.info.trains:
                source = photos.usual_grammar(self.data, self.original_settings)
            self.draft.original = Document.of(source, self.draft.folder)

    # The run to come: the first, or a branch

    def _evaluator(self) -> Evaluator:
        data = self.data.info if self.data else None
        is_for_a_table = data and len(data.shape) == 1 and self.draft.sound
        grammar = self.draft.grammar if is_for_a_table else None
        return find_evaluator(suited_to(grammar, self.evaluator), data)

    @property
    def info(self) -> DataInfo:
        if self.run:
            return self.run.description.data
        return self._evaluator().data

    @property
    def evaluator_info(self) -> EvaluatorInfo:
        if self.run:
            return self.run.description.evaluator
        return self._evaluator().info

    def values_with(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The settings that the run to come would be given, with these changes."""
        if self.run:
            return self.run.description.choices.changed(changes).values
        values = self.original_settings | changes
        return values | defaults_for(self.draft.grammar, values) if self.draft.sound else values

    def settings_with(self, changes: dict[str, Any]) -> Settings:
        try:
            return Settings.read(self.values_with(changes))
        except DenserError:  # its strategy is not registered in this kernel; Step says so
            stored = self.run.settings.model_dump() if self.run else self.original_settings
            return Settings.read_common(stored | changes)

    @property
    def settings(self) -> Settings:
        return self.settings_with(self.draft.saved.settings)

    @property
    def space(self) -> Space:
        return Space(self.draft.grammar, self.input_shape, self.info.outputs, self.settings.limits)

    @property
    def input_shape(self) -> Shape:
        """The shape of an example in the run to come, which may read a folder at another size."""
        return shape_for_stem(self.data) if self.data and self.plans_a_stem else self.info.shape

    @property
    def plans_a_stem(self) -> bool:
        """Whether the first run is still to come, and will train after a pretrained stem."""
        is_ready = not self.run and self.draft.sound and self.evaluator_info.trains
        return is_ready and self.draft.grammar.has_stem

    @property
    def stem_note(self) -> str:
        """What the first Step will do for a pretrained stem, or why a run has no such stem."""
        if self.fell_back:
            return photos.OFFLINE
        if not (self.data and self.plans_a_stem):
            return ""
        sentences = ["This grammar builds on a ResNet-18 that was pretrained on ImageNet."]
        if not cached_file():
            sentences.append(f"The first Step downloads its weights ({WEIGHTS.megabytes} MB).")
        if (shape := self.input_shape) != self.data.shape:
            new, old = dimensions(shape[:2]), dimensions(self.data.shape[:2])
            sentences.append(
                f"The run will read the images again, at {new} pixels instead of {old}."
            )
        return " ".join(sentences)

    @property
    def edits(self) -> list[str]:
        """How the draft differs from the run."""
        if not self.run:
            return []
        if not self.draft.sound:
            return ["the grammar has errors"]
        changes = self.draft.saved.settings
        cleared = [f"{name} is cleared" for name, value in changes.items() if value is None]
        try:
            return self.run.differences(self.draft.grammar, **changes) + cleared
        except DenserError as error:
            return [str(error)]

    @property
    def given(self) -> dict[str, Any]:
        """The settings that the run or the cell was given."""
        return self.run.description.choices.given if self.run else self.original_settings

    def has_changes(self, with_grammar: bool) -> bool:
        """Whether `discard` would do anything."""
        return bool(self.draft.saved.settings) or (with_grammar and self.has_own_grammar)

    @property
    def has_own_grammar(self) -> bool:
        """Whether the user has opened another grammar, or has edited the original one."""
        return bool(self.draft.saved.opened) or self.draft.buffer.edited

    def discard(self, with_grammar: bool) -> None:
        """Go back to the settings, and perhaps the grammar, that the run or the cell was given."""
        self.draft.change(settings={})
        if with_grammar:
            self.draft.open(self.draft.original)
            self.draft.revert()

    def forget_loaded_data(self, given: Data) -> None:
        """Show the data that was `given` to the cell, whatever has been loaded since."""
        self.data = given
        if self.draft.saved.data:
            self.draft.change(data=None, options={})

    def create(self) -> Run:
        settings = self.original_settings | self.draft.saved.settings
        where: dict[str, Any] = {"workers": self.compute.workers, "device": self.compute.device}
        grammar, data, fell_back = self.draft.grammar, self.data, False
        if data and self.plans_a_stem:
            try:
                self.download_weights()
                data = photos.sized_for(grammar, data, say=lambda text: None)  # `stem_note` has it
            except NoWeights:
                if not self.grammar_follows_data or self.has_own_grammar:
                    raise
                grammar, fell_back = Grammar.load(photos.WITHOUT_STEM), True
        folder = free_folder(self.folder, "run")
        run = Run(folder, grammar, data, evaluator=self.evaluator, **where, **settings)
        self._heir = Workspace.of(run)
        self._heir.fell_back = fell_back
        if not fell_back:
            self.draft.hand_over(self._heir.draft)
        return run

    def download_weights(self) -> None:
        """Get the weights of the pretrained stem. The status line shows the download."""
        self.tasks.insert(0, DOWNLOADING)
        try:
            weights_file()
        finally:
            self.tasks.remove(DOWNLOADING)

    @property
    def compute(self) -> Compute:
        return self.run.compute if self.run else self._compute

    def train_on(self, workers: Any = None, device: str | None = None) -> None:
        self._compute = self.compute.changed(workers, device)
        if self.run:
            self.run.train_on(workers, device)

    def branch(self, hand_picked: bool = False) -> Run:
        grammar, run = self.draft.grammar, self.stopped_run()
        branch = run.branch(
            generation=self.generation,
            parents=self.ticked if hand_picked else (),
            grammar=grammar,
            **self.draft.saved.settings,
        )
        self.draft.hand_over(Workspace.of(branch).draft)
        return branch

    @property
    def code_edits(self) -> list[str]:
        """How the user's registered code differs from the run's, one sentence for each."""
        if not self.run:
            return []
        parts = (part.split(" ", 1) for part in self.run.edited_code)
        found = [f"the {role} “{name}” has been edited" for role, name in parts]
        with suppress(DenserError):  # its strategy is not registered in this kernel
            defaults = self.run.differences(strategy=self.run.settings.strategy)
            found += [f"the default of {difference}" for difference in defaults]
        return found

    def start_again(self) -> Run:
        """An empty run with the present code, grammar and settings. The displayed run stops."""
        grammar, run = self.draft.grammar, self.stopped_run()
        new = run.start_again(grammar=grammar, **self.draft.saved.settings)
        self.draft.hand_over(Workspace.of(new).draft)
        return new

    def stopped_run(self) -> Run:
        """The run stops before another takes its place, or it would go on training out of sight."""
        run = self.the_run
        if run.playing:
            run.stop()
            run.wait()
        return run

    # The selection

    @property
    def the_run(self) -> Run:
        if not self.run:
            raise DenserError("There is no run yet. Press Step to begin one.")
        return self.run

    @property
    def generation(self) -> int:
        latest = self.run.latest_generation if self.run else -1
        return latest if self.rewound is None else self.rewound

    @property
    def individual(self) -> Individual | None:
        if self.chosen and self.chosen.individual:
            return self.chosen.individual
        if not self.run:
            return None
        return self.run.best_so_far or (self.run[0] if self.run.latest_generation >= 0 else None)

    @property
    def specimen(self) -> Specimen:
        chosen = self.chosen
        if chosen and not chosen.individual and self.draft.sound and chosen.space != self.space:
            self.chosen = self.sample(chosen.number)  # the grammar has been edited since
        if self.chosen:
            return self.chosen
        return Specimen.of(one) if (one := self.individual) else self.sample(0)

    def select(self, individual: int | Individual, stay: bool = False) -> None:
        """Select a network in all tabs. Unless it is to `stay`, Evolve moves to that generation."""
        one = self.the_run[individual]
        self.chosen = Specimen.of(one)
        if not stay:
            self.show_generation(one.generation)

    def show_generation(self, generation: int) -> None:
        """Show an earlier `generation`, or follow the run if it is the latest one."""
        is_earlier = generation < self.the_run.latest_generation
        self.rewound = max(generation, 0) if is_earlier else None

    def sample(self, number: int) -> Specimen:
        """A random network of the draft."""
        space = self.space
        settings = self.settings.model_copy(update={"seed": stream(number).getrandbits(31)})
        sample = newcomer(Search(space, settings), 0)
        return Specimen(f"Sample {number + 1}", space, sample.genotype, number=number)

    def insert(self, genotype: Genotype, parents: list[Specimen], changes: list[Change]) -> None:
        run = self.the_run
        if parents:
            genotype = translate(genotype, parents[0].space.grammar, run.grammar)
        phenotype = run.space.outline(genotype).phenotype
        if twin := next((one for one in run.pending if one.phenotype == phenotype), None):
            self.notice = (
                f"That network is already waiting as #{twin.id}. Press Step to evaluate it."
            )
            return
        added = run.insert(genotype, [p.individual for p in parents if p.individual], changes)
        self.select(added)
        self.notice = (
            f"Network #{added.id} has joined generation {added.generation}."
            " Press Step to evaluate it."
        )

    # Work in the background

    def later(self, label: str, work: Callable[[], object]) -> None:
        """Do `work` in a thread, and show `label` meanwhile. A second click adds nothing."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self.errors.append(explain(error))
            finally:
                self.tasks.remove(label)

        if label not in self.tasks:
            self.tasks.append(label)
            threading.Thread(target=guarded, name="denser-widget", daemon=True).start()

    def warm_up(self) -> None:
        """Let the workers load Keras while the user reads. A fault shows at the first Step."""
        with suppress(DenserError):
            if self.compute.local and self.evaluator_info.trains:
                self.compute.start(self.settings.population, self.settings.threads)

    @property
    def busy(self) -> bool:
        return bool(self.tasks or (self.run and is_training(self.run)))

    @property
    def others_training(self) -> list[Run]:
        """The runs beside this one that this process is evolving or retraining."""
        beside = (run for run in open_runs() if run.path.parent == self.folder.resolve())
        return [run for run in beside if run is not self.run and is_training(run)]

    def refresh(self) -> None:
        if self.run and not self.run.playing:  # a run that plays here keeps itself current
            self.run.refresh()

    def take_error(self) -> str:
        if self.run and (error := self.run.activity.take_error()):
            self.errors.append(explain(error))
        return self.errors.pop(0) if self.errors else ""
