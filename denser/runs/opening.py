"""Creating a run on disk, or checking that a stored run is the one that its arguments describe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from denser.data import DEFAULT_DATA, Data
from denser.errors import DenserError
from denser.evaluation import Evaluator, EvaluatorSource, find_evaluator, needs_data
from denser.evaluation.describing import describe
from denser.evaluation.registry import suited_to
from denser.grammar import Grammar
from denser.progress import say
from denser.runs import contradictions, photos
from denser.runs.inputs import Inputs
from denser.search import Settings
from denser.store.choices import Choices
from denser.store.database import Store
from denser.store.description import Description
from denser.workers import Compute


def stored_description(store: Store) -> Description | None:
    """The description of the run in this `store`, or None if it holds no run."""
    if (text := store.read_description()) is None:
        return None
    try:
        description = Description.model_validate_json(text)
        description.settings  # noqa: B018  Reading them checks them.
    except ValidationError:
        raise DenserError(f"{store.file} is damaged: its description cannot be read.") from None
    return description


def given_inputs(
    grammar: Grammar | None,
    data: Data | str | Path | None,
    evaluator: EvaluatorSource | None,
    stored: Inputs | None,
    has_begun: bool,
) -> tuple[Data | None, Evaluator | None]:
    """Load the data and the evaluator that `Run` was given. A `stored` run supplies the rest."""
    if stored and data is None and evaluator is None:
        return None, None
    if stored and evaluator is None and stored.info.has_data and not stored.info.trains:
        evaluator = stored.info.name
    evaluator = suited_to(grammar, evaluator)
    if data is None and not needs_data(evaluator):
        return None, find_evaluator(evaluator)
    if data is None and stored and stored.info.has_data:
        return stored.loaded, find_evaluator(evaluator, stored.history.description.data)
    source = data or DEFAULT_DATA
    loaded = stored.read_like_own(source, has_begun) if stored else Data.load(source)
    if stored and has_begun:
        loaded = photos.sized_as_stored(loaded, stored.history.description)
    return loaded, find_evaluator(evaluator, loaded.info)


def suited_inputs(
    grammar: Grammar | None,
    data: Data | None,
    evaluator: Evaluator | None,
    stored: Inputs | None,
    settings: Mapping[str, Any],
) -> tuple[Grammar | None, Data | None, Evaluator | None]:
    """For a run that has not begun: choose its grammar, and the size of a folder's images."""
    if not (data and evaluator and evaluator.info.trains):
        return grammar, data, evaluator
    if not grammar and not stored:
        grammar = photos.available_grammar(data, settings, say)
    if grammar and stored and not grammar.has_stem:
        data = photos.without_stem_size(data, stored.history.description)
    if planned := grammar or (stored and stored.history.space.grammar):
        data = photos.sized_for(planned, data, say)
    return grammar, data, find_evaluator(None, data.info)


def create_unless_same(
    store: Store,
    stored: Inputs | None,
    has_begun: bool,
    grammar: Grammar | None,
    evaluator: Evaluator | None,
    settings: Mapping[str, Any],
    compute: Compute,
    minutes: float | None,
) -> bool:
    """Write a new run, unless the `stored` one has these arguments. Returns whether it did.

    A run that has not begun has nothing to lose, and is replaced. Any other is never changed.
    """
    if stored:
        old = stored.history.description
        found = contradictions.differences(old, grammar, evaluator, settings, stored.evaluator)
        if not found:
            return False
        if has_begun:
            listed = "".join(f"\n  - {difference}" for difference in found)
            raise DenserError(
                f"{store.folder} already holds a different run:{listed}\nUse another folder, or"
                " continue from this one in a branch: Run.open(path).branch(grammar=...,"
                " epochs=...)."
            )
        grammar, evaluator = grammar or old.space.grammar, evaluator or stored.evaluator()

    def core_minutes(new: Settings) -> float:
        return minutes * compute.cores_worth(new.population, new.threads) if minutes else 0

    assert evaluator
    grammar = grammar or evaluator.default_grammar()
    description = describe(grammar, evaluator, Choices(given=dict(settings)), core_minutes)
    with store.creating(description.model_dump_json()):
        return True
