"""The rows of the settings form. They come from the settings' own definitions."""

from typing import Any, NamedTuple

from denser import Settings
from denser.evaluation.describing import ONLY_FOR_TRAINING
from denser.genotype import OPERATORS
from denser.search import STRATEGIES, Setting
from denser.search.settings import COMMON
from denser.training import METRICS

from .workspace import Workspace

OPERATOR = "operators."  # the beginning of the name of an operator's row
EMPTY = {"seconds": "none", "max_flops": "none", "objectives": "only fitness"}


class Field(NamedTuple):
    """One row of the settings form."""

    name: str
    label: str
    value: Any
    help: str
    options: tuple[str, ...]
    changed: bool
    empty: str = "automatic"  # what an empty field means


def fields(workspace: Workspace) -> list[Field]:
    """The strategy with its own settings first, then the user's operators, then all the rest."""
    settings, changed = workspace.settings, workspace.draft.saved.settings
    strategy, trains = STRATEGIES.get(settings.strategy), workspace.evaluator_info.trains
    metrics = METRICS.values() if trains else ()
    suitable = [m.name for m in metrics if m.for_classes in (None, workspace.info.outputs > 1)]
    options = {
        "strategy": sorted({*STRATEGIES, settings.strategy}),
        "fitness": suitable,
        "lengths": ["short", "full"],
        "balance": ["", "False", "True"],
    }
    declared = {
        name: Setting(field.default, field.description or "", options=options.get(name, ()))
        for name, field in COMMON.items()
    }
    summary = strategy.summary if strategy else "not registered here"
    declared["strategy"] = Setting(
        "", summary or "a strategy of your own", options=options["strategy"]
    )
    declared |= strategy.settings if strategy else {}

    def row(name: str) -> Field:
        setting, value = declared.get(name, Setting(None)), getattr(settings, name)
        choices = tuple(setting.options or ("False", "True") * isinstance(value, bool))
        text = ", ".join(value) if name == "objectives" else value
        empty = EMPTY.get(name, "automatic")
        return Field(name, name, text, setting.description, choices, name in changed, empty)

    hidden = {"operators", "initial"} | ({"racing"} if strategy and strategy.schedule else set())
    if not trains:
        hidden |= {
            *ONLY_FOR_TRAINING,
            "max_gigabytes",
            *(name for name in declared if declared[name].needs_weights),
        }
    first = ["strategy", "population", *settings.own]
    rest = [name for name in COMMON if name not in first]
    above, below = ([row(n) for n in names if n not in hidden] for names in (first, rest))
    return [*above, *operator_rows(workspace, settings), *below]


def operator_rows(workspace: Workspace, settings: Settings) -> list[Field]:
    before = workspace.settings_with({}).operators
    own = [name for name, operator in OPERATORS.items() if not operator.shipped]
    return [
        Field(
            OPERATOR + name,
            name,
            settings.operators.get(name),
            "this operator's chance for each child, from 0 to 1",
            (),
            settings.operators.get(name) != before.get(name),
            "not used",
        )
        for name in dict.fromkeys([*settings.operators, *own])
    ]


def with_entry(workspace: Workspace, name: str, text: str) -> dict[str, Any]:
    """The draft's changes after `text` has been entered in a row.

    The original value takes the change back. So does an empty field, unless the setting can be
    empty: then that is the change.
    """
    entry: Any = text.strip() or None
    if name.startswith(OPERATOR):
        chances = workspace.settings.operators | {name.removeprefix(OPERATOR): entry}
        name, entry = "operators", {key: one for key, one in chances.items() if one is not None}
    others = {key: old for key, old in workspace.draft.saved.settings.items() if key != name}
    if name == "strategy":
        others = {key: old for key, old in others.items() if key in COMMON}
    if entry is None:
        can_be_empty = name in COMMON and COMMON[name].default in (None, ())
        return others | ({name: None} if can_be_empty and workspace.given.get(name) else {})
    value = Settings.read(workspace.values_with(others | {name: entry})).model_dump(mode="json")[
        name
    ]
    original = workspace.settings_with(others).model_dump(mode="json").get(name)
    return others if value == original else others | {name: value}
