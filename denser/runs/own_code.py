"""The user's own code that a run uses, and the rule for resuming after that code was edited.

A run stores a fingerprint of each function. It resumes with edited code only if that code gives
every stored result again, as it does after a crash was fixed. So a run never mixes two versions.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from denser.errors import DenserError
from denser.evaluation import EVALUATORS, Evaluator
from denser.fingerprints import fingerprint
from denser.genotype import OPERATORS
from denser.layers import own_augmentations, own_layers
from denser.network.phenotype import layer_names
from denser.runs import replay
from denser.search import STRATEGIES, Candidate
from denser.store.description import Description
from denser.store.history import History
from denser.store.individual import Individual
from denser.training.measurements import MEASUREMENTS
from denser.training.metrics import BASIC, METRICS

Role = Literal[
    "strategy", "operator", "schedule", "evaluator", "metric", "measurement", "layer",
    "augmentation",
]  # fmt: skip
OPENERS = {"layer": "layer", "augmentation": "augment"}  # how a phenotype names these two roles


class Part(NamedTuple):
    """A registered function. A run stores its fingerprint under a text such as "layer noise"."""

    role: Role
    name: str

    @classmethod
    def named(cls, text: str) -> "Part":
        """The inverse of `str(part)`."""
        role, _, name = text.partition(" ")
        return cls(role, name)  # type: ignore[arg-type]

    def __str__(self) -> str:
        return f"{self.role} {self.name}"

    def fingerprint(self) -> str | None:
        """Its fingerprint as it is registered now, or None if the user has registered none."""
        strategy, operator = STRATEGIES.get(self.name), OPERATORS.get(self.name)
        match self.role:
            case "strategy" if strategy and not strategy.shipped:
                return fingerprint(strategy.ask)
            case "schedule" if strategy and not strategy.shipped:
                schedule = strategy.schedule
                rules = schedule and (schedule.next_round, schedule.resumes, schedule.rounds)
                return fingerprint(rules) if rules else ""
            case "operator" if operator and not operator.shipped:
                return fingerprint(operator.function)
            case "evaluator" if self.name in EVALUATORS:
                return fingerprint(EVALUATORS[self.name].function)
            case "metric" if self.name in METRICS and self.name not in BASIC:
                return METRICS[self.name].fingerprint  # a user's can take a shipped one's name
            case "measurement" if self.name in MEASUREMENTS:
                return MEASUREMENTS[self.name].fingerprint
            case "layer" | "augmentation":
                kinds = own_layers() if self.role == "layer" else own_augmentations()
                return next((kind.fingerprint for kind in kinds if kind.name == self.name), None)
        return None

    def has_scored(self, one: Individual) -> bool:
        """Whether the individual's result depends on this function."""
        if self.role in OPENERS:
            uses_it = self.name in layer_names(one.phenotype, OPENERS[self.role])
            return uses_it and one.evaluation.was_attempted and bool(one.evaluations)
        return self.role in ("evaluator", "metric", "measurement") and bool(one.evaluations)


def parts_of(description: Description) -> Iterator[Part]:
    """All that a run's description names, whether it is the user's or shipped."""
    settings = description.settings
    yield Part("strategy", settings.strategy)
    yield from (Part("operator", name) for name in settings.operators)
    yield from (Part("layer", name) for name in description.own_layers)
    yield from (Part("augmentation", name) for name in description.own_augmentations)
    if description.evaluator.trains:
        yield Part("schedule", settings.strategy)
    if description.evaluator.has_data and not description.evaluator.is_own_code:
        for objective in description.needed:
            yield Part("measurement" if objective.is_measurement else "metric", objective.name)
    elif description.evaluator.is_own_code:
        yield Part("evaluator", description.evaluator.name)


def fingerprints_of(parts: Iterable[Part]) -> dict[str, str]:
    """The present fingerprints of those parts that the user has registered."""
    found = {str(part): part.fingerprint() for part in dict.fromkeys(parts)}
    return {name: value for name, value in found.items() if value is not None}


def edited_parts(history: History) -> list[Part]:
    """The functions that are registered with other code than the run's results came from."""
    stored = history.fingerprints if history.individuals else {}
    present = fingerprints_of(map(Part.named, stored))
    return [Part.named(name) for name in present if present[name] != stored[name]]


class CodeGuard:
    """Keeps a run from continuing with code that would not have given its results."""

    def __init__(self, history: History, evaluator: Callable[[], Evaluator]) -> None:
        self.history, self.evaluator = history, evaluator
        self._checked: dict[str, str] | None = None  # the fingerprints at the latest check

    def require_same_results(self) -> None:
        """Raise an error unless the code that is registered now gives the stored results.

        A fingerprint does not see everything, such as a file that a function reads. So the latest
        results are also checked when a process resumes a run for the first time.
        """
        history, stored = self.history, self.history.fingerprints
        present = fingerprints_of([*parts_of(history.description), *map(Part.named, stored)])
        for name, value in present.items() if history.individuals else ():
            part, is_same = Part.named(name), stored.get(name) == value
            if is_same and self._checked is not None:
                continue
            is_edited = name in stored and not is_same
            try:
                difference = self._first_difference(part, whole=not is_same)
            except replay.CannotTell as reason:
                difference = str(reason) if is_edited else ""
            if difference:
                raise DenserError(refusal(history, part, is_edited, difference, value))
        with suppress(DenserError):  # a packed run stays as it is, and a later write says why
            history.store_fingerprints(present)
        self._checked = present

    def _first_difference(self, part: Part, whole: bool) -> str:
        """A sentence on a stored result that the code does not give; empty if it gives them all."""
        if part.role in ("strategy", "operator"):
            return replay.of_breeding(self.history, whole)
        if part.role == "evaluator":
            return replay.of_evaluator(self.history, self.evaluator(), whole)
        if part.role == "schedule":
            return replay.of_schedule(self.history, whole)
        if whole and any(map(part.has_scored, self.history.individuals)):
            raise replay.CannotTell("Networks have been trained with the earlier code.")
        return ""

    def edited_since_check(self) -> str | None:
        """The name of a function that has been registered with other code since the last check."""
        checked = self._checked or {}
        present = fingerprints_of(map(Part.named, checked))
        return next((name for name in checked if present.get(name) != checked[name]), None)

    def note_operators(self, candidates: Sequence[Candidate]) -> None:
        """A strategy can call an operator by its name, without the run's settings naming it."""
        names = {change.operator for one in candidates for change in one.origin.changes}
        parts = [Part("operator", name) for name in sorted(names)]
        new = fingerprints_of(part for part in parts if str(part) not in self.history.fingerprints)
        self.history.store_fingerprints(new)
        self._checked = (self._checked or {}) | new


def refusal(history: History, part: Part, is_edited: bool, difference: str, present: str) -> str:
    """The message for a run that cannot resume with the code that is registered now."""
    folder = history.store.folder
    if not is_edited:
        cause = (
            f"The {part} does not repeat the results in {folder}. {difference} It may have been"
            " edited, or it remembers something outside search.state, or it has a random"
            " generator of its own."
        )
    elif history.fingerprints[str(part)].rpartition("-")[0] != present.rpartition("-")[0]:
        cause = (
            f"The {part} may have been edited since {folder} was made: code without a source file"
            f" can be recognised only in the same form and version of Python. {difference}"
        )
    else:
        cause = f"The {part} has been edited since {folder} was made. {difference}"
    return (
        f"{cause}\nThe run stays as it is. To use the new code, start a new run in another folder"
        " (press Start a new run, or call run.start_again()), or continue from this run's networks"
        " with run.branch()."
    )
